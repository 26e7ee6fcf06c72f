export const dock = {
  'dock.files.partly': {
    en: 'Files went back, except {n}',
    zh: '文件已回退，{n} 个除外',
  },
  'dock.files.elsewhere': { en: 'Files are as before turn {turn}', zh: '文件处于第 {turn} 轮之前的状态' },
  'dock.files.mixed': { en: 'Another restore changed the files', zh: '文件已被另一次还原改动' },
  'dock.left': { en: 'Not restored: {paths}', zh: '未还原：{paths}' },
  'dock.mismatch': { en: 'The files may not match the chat.', zh: '文件可能与对话不一致。' },
  'dock.reviewFiles': { en: 'Review files', zh: '查看文件' },
  'dock.branchFiles': { en: 'The files were restored for a branch.', zh: '文件已为新分支还原。' },
  'dock.unsent': { en: 'Not sent', zh: '未发出' },
  'dock.unsentDiscard': { en: 'Discard the message', zh: '丢弃这条消息' },
  'alert.FILES_WAITING': {
    en: 'Restoring the files is taking too long, so your message is waiting. If it stays so, restart DSH. The message is kept.',
    zh: '文件还原耗时过长，你的消息尚未发出。如果一直如此，请重启 DSH，消息不会丢失。',
  },
} as const
