export const chat = {
  'rewind.before': { en: 'Rewind to before turn {turn}', zh: '回退到第 {turn} 轮之前' },
  'rewind.afterReply': { en: 'Rewind to after this reply', zh: '回退到这条回复之后' },
  'rewind.store': { en: 'Checkpoints: {size} in {dir}', zh: '检查点共 {size}，存放在 {dir}' },

  'turn.undo': { en: 'Undo', zh: '撤销' },
  'turn.undoLabel': { en: 'Undo the file changes of turn {turn}', zh: '撤销第 {turn} 轮的文件改动' },
  'turn.undoRest': { en: 'Undo the rest', zh: '撤销其余' },
  'undone.wholly': { en: 'Undone', zh: '已撤销' },
  'undone.partly': { en: 'Partly undone', zh: '已部分撤销' },
  'turn.redo': { en: 'Redo', zh: '重做' },
  'turn.unprotected': {
    en: 'This turn’s file changes can’t be undone: {why}',
    zh: '这一轮的文件改动无法撤销：{why}',
  },

  'cut.rewound': {
    en: '{n} messages rewound here',
    one: '1 message rewound here',
    zh: '此处回退了 {n} 条消息',
  },
  'cut.reopen': { en: 'Reopen', zh: '重新打开' },

  'dock.rewound': { en: '{n} messages rewound', one: '1 message rewound', zh: '已回退 {n} 条消息' },
  'dock.files.restored': { en: 'Files went back too', zh: '文件已一并回退' },
  'dock.files.on-send': { en: 'Files go back when you send', zh: '文件将在发送时回退' },
  'dock.files.untouched': { en: 'Files are unchanged', zh: '文件未改动' },
  'dock.restoreAll': { en: 'Restore all', zh: '全部恢复' },
  'dock.restoreToHere': { en: 'Restore to here', zh: '恢复到这里' },
  'dock.commit': { en: 'Your next message continues from here.', zh: '发送下一条消息后，对话将从这里继续。' },
  'dock.commitFork': {
    en: 'This is a new session. Your next message continues here, in place of the old one.',
    zh: '这是一个新会话。发送下一条消息后，它将取代原会话。',
  },
  'dock.held': {
    en: '{n} notifications wait until you send or restore.',
    one: '1 notification waits until you send or restore.',
    zh: '有 {n} 条通知会等到你发送或恢复之后再送达。',
  },
  'dock.working': { en: 'Working…', zh: '正在处理…' },
  'dock.rewoundElsewhere': {
    en: 'This session was rewound in a new one',
    zh: '此会话已回退，并在新会话中继续',
  },
  'dock.open': { en: 'Open it', zh: '前往' },
  'dock.draft': { en: 'Your draft is kept', zh: '已保留你的草稿' },
  'dock.draftFiles': { en: '{n} attachments', one: '1 attachment', zh: '{n} 个附件' },
  'dock.draftPutBack': { en: 'Put back', zh: '放回输入框' },
  'dock.draftDiscard': { en: 'Discard the draft', zh: '丢弃草稿' },
  'prompt.none': { en: '(no text)', zh: '（无文字）' },

  'card.running': { en: 'Running…', zh: '正在执行…' },
  'card.review': { en: 'Review and apply', zh: '查看并执行' },

  'toast.restored': { en: '{n} files restored.', one: '1 file restored.', zh: '已还原 {n} 个文件。' },
  'toast.nothing': { en: 'No file needed to change.', zh: '没有需要改动的文件。' },

  'action.cancel': { en: 'Cancel', zh: '取消' },
  'action.close': { en: 'Close', zh: '关闭' },
  'action.dismiss': { en: 'Dismiss', zh: '知道了' },
  'action.retry': { en: 'Try again', zh: '重试' },
  'action.save': { en: 'Save', zh: '保存' },
  'action.takeBack': { en: 'Take back', zh: '撤销还原' },
  loading: { en: 'Loading…', zh: '正在加载…' },
} as const
