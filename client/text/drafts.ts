export const drafts = {
  'draft.rewound': { en: 'The rewound prompt', zh: '已回退的消息' },
  'toast.elsewhere': {
    en: 'Done. The chat goes on in another session.',
    zh: '已完成，对话将在另一个会话中继续。',
  },
  'toast.open': { en: 'Open it', zh: '前往' },
} as const
