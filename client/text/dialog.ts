export const dialog = {
  'title.after': { en: 'Rewind to after turn {turn}', zh: '回退到第 {turn} 轮之后' },
  'title.branchBefore': { en: 'Branch from before turn {turn}', zh: '从第 {turn} 轮之前新建分支' },
  'title.branchAfter': { en: 'Branch from after turn {turn}', zh: '从第 {turn} 轮之后新建分支' },
  'title.undoTurn': { en: 'Undo turn {turn}', zh: '撤销第 {turn} 轮' },
  'title.undoCall': { en: 'Undo one call of {tool}', zh: '撤销一次 {tool} 调用' },
  'title.undoRestore': { en: 'Take back the restore of {time}', zh: '撤销 {time} 的还原' },
  'title.save': { en: 'Go back to “{name}”', zh: '回到“{name}”' },
  'title.redoAll': { en: 'Restore all rewound messages', zh: '恢复全部已回退的消息' },
  'title.redoTo': { en: 'Restore up to turn {turn}', zh: '恢复到第 {turn} 轮' },
  'title.reopen': { en: 'Reopen the rewound turns', zh: '重新打开已回退的对话' },

  'will.two': { en: '{first} {second}', zh: '{first}{second}' },
  'will.check': { en: 'Checking what would change…', zh: '正在检查会有哪些改动…' },
  'will.cut': {
    en: '{n} messages will leave the chat.',
    one: '1 message will leave the chat.',
    zh: '对话将回退 {n} 条消息。',
  },
  'will.cutRest': { en: 'The chat will go back to that point.', zh: '对话将回退到那个位置。' },
  'will.fork': {
    en: 'The chat will go on from that point in a new session.',
    zh: '对话将在新会话中从那个位置继续。',
  },
  'will.branch': {
    en: 'A new session will open at that point, and this one keeps all its messages.',
    zh: '将从那个位置新建一个会话，当前会话的消息全部保留。',
  },
  'will.latest': {
    en: 'No message of yours follows this reply, so there is nothing to rewind. You can branch a new session from here.',
    zh: '这条回复之后你没有再发消息，没有可回退的内容。你可以从这里新建分支。',
  },
  'will.return': { en: 'The messages will return to the chat.', zh: '消息将回到对话中。' },
  'will.reopen': {
    en: 'A new session will open with those turns, and this one keeps all its messages.',
    zh: '将在新会话中打开这些对话，当前会话的消息全部保留。',
  },
  'will.keepChat': { en: 'The chat stays as it is.', zh: '对话保持不变。' },
  'will.keepFiles': { en: 'No file will change.', zh: '不会改动任何文件。' },
  'will.already': {
    en: 'There is nothing to restore: the files are already as this would leave them.',
    zh: '没有需要还原的内容：文件已经是还原后的样子。',
  },
  'will.restore': {
    en: '{n} files will be restored, and your own edits stay.',
    one: '1 file will be restored, and your own edits stay.',
    zh: '将还原 {n} 个文件，你自己的修改会保留。',
  },
  'will.overwrite': {
    en: '{n} files will be restored, replacing your edits where you chose to.',
    one: '1 file will be restored, replacing your edits where you chose to.',
    zh: '将还原 {n} 个文件，你选择覆盖的修改会被替换。',
  },
  'will.restoreUncertain': {
    en: '{n} files will be restored, including the uncertain changes that you ticked.',
    one: '1 file will be restored, including the uncertain changes that you ticked.',
    zh: '将还原 {n} 个文件，包括你勾选的来源不明的改动。',
  },
  'will.restoreExactly': {
    en: '{n} files will go back exactly as they were, whoever changed them since.',
    one: '1 file will go back exactly as it was, whoever changed it since.',
    zh: '{n} 个文件将完全还原成当时的样子，无论之后是谁改的。',
  },
  'will.restoreOnSend': {
    en: '{n} files will be restored when you send your next message.',
    one: '1 file will be restored when you send your next message.',
    zh: '{n} 个文件将在你发送下一条消息时还原。',
  },

  'outcome.lost': {
    en: '{n} files can’t be brought back.',
    one: '1 file can’t be brought back.',
    zh: '有 {n} 个文件无法找回。',
  },
  'outcome.leftAlone': {
    en: '{n} files were left alone.',
    one: '1 file was left alone.',
    zh: '有 {n} 个文件未改动。',
  },

  'mode.label': { en: 'What to take back', zh: '回退范围' },
  'mode.all': { en: 'Files and chat', zh: '文件和对话' },
  'mode.files': { en: 'Files only', zh: '仅文件' },
  'mode.chat': { en: 'Chat only', zh: '仅对话' },
  'option.branch': { en: 'Branch into a new session instead', zh: '改为新建分支' },
  'option.exact': { en: 'Exact restore: also undo my own edits', zh: '精确还原：连我自己的修改一起撤销' },
  'option.exactTurn': {
    en: 'Exact restore: also undo everything since',
    zh: '精确还原：连之后的所有改动一起撤销',
  },
  'option.beforeInstead': { en: 'Rewind to before turn {turn} instead', zh: '改为回退到第 {turn} 轮之前' },
  'option.chatInstead': { en: 'Rewind the chat only', zh: '仅回退对话' },
  'option.filesInstead': { en: 'Rewind the files only', zh: '仅回退文件' },
  'option.exactInstead': { en: 'Try an exact restore', zh: '尝试精确还原' },

  'confirm.rewind': { en: 'Rewind', zh: '回退' },
  'confirm.branch': { en: 'Branch', zh: '新建分支' },
  'confirm.undo': { en: 'Undo', zh: '撤销' },
  'confirm.restore': { en: 'Restore', zh: '还原' },
  'confirm.redo': { en: 'Restore', zh: '恢复' },
  'confirm.reopen': { en: 'Reopen', zh: '重新打开' },
  'stopAnd.rewind': { en: 'Stop and rewind', zh: '停止并回退' },
  'stopAnd.branch': { en: 'Stop and branch', zh: '停止并新建分支' },
  'stopAnd.undo': { en: 'Stop and undo', zh: '停止并撤销' },
  'stopAnd.restore': { en: 'Stop and restore', zh: '停止并还原' },
  'stopAnd.redo': { en: 'Stop and restore', zh: '停止并恢复' },
  'stopAnd.reopen': { en: 'Stop and reopen', zh: '停止并重新打开' },

  'hint.reversible': { en: 'You can take this back afterwards.', zh: '此操作可以撤销。' },
  'hint.conflicts': {
    en: 'Decide {n} conflicts first.',
    one: 'Decide 1 conflict first.',
    zh: '请先处理 {n} 处冲突。',
  },

  'note.stops': {
    en: 'The agent is still working. It will be stopped first.',
    zh: '智能体仍在工作，将先停止它。',
  },
  'note.stopped': {
    en: 'This will be stopped, and won’t restart if you take the rewind back:',
    zh: '以下工作将被停止，即使之后恢复也不会重新启动：',
  },
  'note.olderSubagents': {
    en: 'This is from an earlier turn, but has to stop before files can go back:',
    zh: '以下工作来自更早的轮次，但必须先停止才能还原文件：',
  },
  'work.job': { en: 'Job: {label}', zh: '后台任务：{label}' },
  'work.subagent': { en: 'Subagent: {label}', zh: '子智能体：{label}' },
  'note.stale': {
    en: 'Files changed after the preview, so nothing was applied. The list is now up to date: check it and confirm again.',
    zh: '预览之后文件又有变化，因此尚未执行。列表已更新，请核对后再次确认。',
  },
  'note.expired': {
    en: 'The preview was out of date, so nothing was applied. It is now renewed: check it and confirm again.',
    zh: '预览已过期，因此尚未执行。现已重新生成，请核对后再次确认。',
  },
  'note.fork.compacted': {
    en: 'That part of the chat was compacted, so it can only be rewound in a new session.',
    zh: '那部分对话已被压缩，只能在新会话中回退。',
  },
  'note.fork.host': {
    en: 'This version of DSH can only rewind a chat in a new session.',
    zh: '当前版本的 DSH 只能在新会话中回退对话。',
  },
  'warning.HEAD_MOVED': {
    en: 'Git is on another commit than it was then. An undo leaves it there.',
    zh: 'Git 当前所在的提交与当时不同，撤销不会把它移回去。',
  },
  'warning.MERGE_IN_PROGRESS': {
    en: 'Git is in the middle of a merge or rebase. Finish or abort it yourself.',
    zh: 'Git 正处于合并或变基过程中。请自行完成或中止该操作。',
  },
  'warning.LONG_COMMAND': {
    en: 'A command ran for a long time. If you edited a file meanwhile, that may count as the agent’s change: untick it to keep it.',
    zh: '有一条命令运行了很久。你在此期间做的修改可能被算作智能体的改动；如需保留，请取消勾选对应文件。',
  },
  'warning.OUTSIDE_WORKSPACE': {
    en: 'The agent also worked outside the workspace. What its commands changed there is not undone.',
    zh: '智能体还在工作区之外操作过，命令在那里造成的改动不会被撤销。',
  },
} as const
