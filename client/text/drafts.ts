export const drafts = {
  'draft.rewound': { en: 'The rewound prompt', zh: '已回退的消息' },
} as const
