// `failure.<code>` says what happened and `remedy.<code>` what to do next.
export const trouble = {
  language: { en: 'en', zh: 'zh' },
  'names.separator': { en: ', ', zh: '、' },
  'names.andMore': { en: '{list} and {n} more', zh: '{list}，以及另外 {n} 项' },
  'names.more': { en: '{n} more', zh: '另外 {n} 项' },

  'gaps.lost': { en: 'Lost, and can’t be brought back: {names}', zh: '已丢失，无法找回：{names}' },
  'gaps.uncovered': { en: 'Changed, and can’t be undone: {names}', zh: '有改动，但无法撤销：{names}' },
  'gaps.reason': { en: '{path}: {reason}', zh: '{path}：{reason}' },

  'git.moved': {
    en: 'Git moved from {from} to {to}. An undo leaves it there.',
    zh: 'Git 已从 {from} 变为 {to}，撤销不会把它移回去。',
  },
  'git.branchAt': { en: '{branch} ({at})', zh: '{branch}（{at}）' },
  'git.noCommit': { en: 'no commit', zh: '无提交' },

  'warning.REFS_CHANGED': {
    en: 'Git’s branches, tags or stash changed. An undo leaves them as they are.',
    zh: 'Git 的分支、标签或 stash 有变动，撤销不会还原它们。',
  },
  'warning.OUTER_RULES_UNUSED': {
    en: 'Ignore rules from above this folder would leave nothing in it protected, so they are not applied.',
    zh: '上级目录的忽略规则会让这里没有任何文件受保护，因此未采用这些规则。',
  },
  'warning.NOTHING_COVERED': {
    en: 'No file in this folder is protected. Check its ignore files, and “Never protect” in the plugin’s settings.',
    zh: '此文件夹中没有任何文件受保护。请检查忽略文件，以及插件设置中的“不保护”。',
  },
  'warning.MAYBE_MOVED': {
    en: 'This folder may have been moved from {names}, whose history is in the store {store}. If so, adopt it by running this in a terminal: {command}',
    zh: '此文件夹可能是从 {names} 移动而来，其历史保存在存储 {store} 中。如果是这样，请在终端中运行此命令接管：{command}',
  },
  'warning.BAD_PATTERN': {
    en: '{detail} It is passed over, and the other settings apply.',
    zh: '{detail}已跳过这一条，其他设置照常生效。',
  },

  'progress.scan': { en: 'Looking through the workspace', zh: '正在扫描工作区' },
  'progress.store': { en: 'Saving a checkpoint', zh: '正在保存检查点' },
  'progress.restore': { en: 'Restoring files', zh: '正在还原文件' },

  'recover.action': { en: 'Recover', zh: '修复' },
  'recover.done': {
    en: 'Recovered: {n} files rolled back.',
    one: 'Recovered: 1 file rolled back.',
    zh: '修复完成：已回滚 {n} 个文件。',
  },
  'recover.spared': {
    en: 'Edited since, so left as they are: {names}.',
    zh: '以下文件之后被修改过，未改动：{names}。',
  },

  'alert.FILES_KEPT': {
    en: 'These files were edited since, so the rewind left them alone: {paths}',
    zh: '以下文件之后被修改过，回退时未改动：{paths}',
  },
  'alert.FILES_NOT_RESTORED': {
    en: 'The chat was rewound, but the files could not be restored. Undo those turns from the time machine.',
    zh: '对话已回退，但文件未能还原。请在时光机中撤销那几轮的改动。',
  },
  'alert.REWIND_DROPPED': {
    en: 'A turn ran while the plugin was off, so the rewind was dropped. Rewind again if you still want it.',
    zh: '插件停用期间有新的对话，之前的回退已取消。如仍需要，请重新回退。',
  },
  'alert.CUT_FAILED': {
    en: 'The chat could not be rewound, so your message is waiting. Choose “Restore all”, then send again.',
    zh: '对话未能回退，你的消息尚未发出。请先点击“全部恢复”，再重新发送。',
  },
  'alert.INTERRUPTED': {
    en: 'DSH ended in the middle of a rewind, and the chat is as it was. Check your files, then rewind again.',
    zh: 'DSH 在回退过程中退出，对话未改动。请检查文件后重新回退。',
  },

  'failure.details': { en: 'Details', zh: '详情' },
  'failure.path': { en: 'File: {path}', zh: '文件：{path}' },
  'failure.aftermath': {
    en: 'The page could not catch up ({detail}). Reload it to see where things stand.',
    zh: '页面未能同步更新（{detail}）。请刷新页面查看当前状态。',
  },
  'failure.noPointForTurn': {
    en: 'Turn {turn} has no checkpoint: it expired, or went unprotected.',
    zh: '第 {turn} 轮没有检查点：它已过期，或当时未受保护。',
  },
  'failure.agents': {
    en: 'Still at work in this folder: {names}.',
    zh: '以下会话仍在此文件夹中工作：{names}。',
  },
  'failure.thisSession': { en: 'this session', zh: '当前会话' },
  'remedy.stop': {
    en: 'Stop it to go on, or wait until it has finished.',
    zh: '可以停止它后继续，或等它完成。',
  },

  'failure.INTERNAL': { en: 'Something went wrong in the plugin.', zh: '插件内部出错。' },
  'remedy.INTERNAL': {
    en: 'Try again. If it keeps happening, report it with the details.',
    zh: '请重试。若反复出现，请附上详情反馈。',
  },
  'failure.BAD_REQUEST': { en: 'That can’t be done as things stand.', zh: '当前状态下无法执行此操作。' },
  'remedy.BAD_REQUEST': { en: 'The details say why.', zh: '原因见详情。' },
  'failure.BAD_PATTERN': {
    en: 'A pattern in the settings is passed over.',
    zh: '设置中有一条规则无效，已被跳过。',
  },
  'remedy.BAD_PATTERN': { en: 'The details name it.', zh: '具体是哪一条见详情。' },
  'failure.NO_POINT': { en: 'That checkpoint is no longer there.', zh: '该检查点已不存在。' },
  'remedy.NO_POINT': {
    en: 'Files can only go back to a later point.',
    zh: '文件只能回退到更晚的位置。',
  },
  'failure.CONFLICT': {
    en: 'Something was edited since, or another program is using it.',
    zh: '有内容之后又被修改过，或正被其他程序占用。',
  },
  'remedy.CONFLICT': {
    en: 'Nothing was changed. Let that program finish, then try again.',
    zh: '尚未做任何改动。请等该程序结束后重试。',
  },
  'failure.PREVIEW_EXPIRED': { en: 'The preview is out of date.', zh: '预览已过期。' },
  'remedy.PREVIEW_EXPIRED': { en: 'Open it again.', zh: '请重新打开。' },
  'failure.PREVIEW_STALE': { en: 'Files changed after the preview.', zh: '预览之后文件又有变化。' },
  'remedy.PREVIEW_STALE': { en: 'Open it again.', zh: '请重新打开。' },
  'failure.RECOVERY_NEEDED': {
    en: 'A restore was interrupted, so files may be half restored.',
    zh: '上一次还原被中断，文件可能只还原了一部分。',
  },
  'remedy.RECOVERY_NEEDED': {
    en: 'Recover rolls it back, and spares files edited since.',
    zh: '点击“修复”可回滚那次还原，之后修改过的文件不受影响。',
  },
  'failure.LIMIT_EXCEEDED': { en: 'A size limit was reached.', zh: '已达到容量上限。' },
  'remedy.LIMIT_EXCEEDED': {
    en: 'Exclude large folders or raise the limit in the plugin’s settings, or free some disk space.',
    zh: '请在插件设置中排除大文件夹或调高上限，或腾出磁盘空间。',
  },
  'failure.STORE_CORRUPT': { en: 'The stored checkpoints are damaged.', zh: '检查点存储已损坏。' },
  'remedy.STORE_CORRUPT': {
    en: 'Your files are untouched, and new turns are protected again by themselves.',
    zh: '你的文件未受影响，之后的对话会自动恢复保护。',
  },
  'failure.IO': { en: 'A file could not be read or written.', zh: '读写文件失败。' },
  'remedy.IO': {
    en: 'Close any program that holds it, check permissions and free space, then try again.',
    zh: '请关闭占用它的程序，检查权限和磁盘空间，然后重试。',
  },
  'failure.READ_ONLY_SESSION': { en: 'This session is read-only.', zh: '此会话为只读。' },
  'remedy.READ_ONLY_SESSION': {
    en: 'To restore files, give it write access below the message box.',
    zh: '如需还原文件，请在输入框下方为它开启写入权限。',
  },
  'failure.SESSION_RUNNING': {
    en: 'An agent is still at work in this folder.',
    zh: '仍有智能体在此文件夹中工作。',
  },
  'remedy.SESSION_RUNNING': {
    en: 'Stop it where it runs, or wait for it, then try again.',
    zh: '请到它运行的地方停止它，或等它完成后重试。',
  },
  'failure.CONVERSATION_UNAVAILABLE': { en: 'The chat can’t be rewound here.', zh: '此处无法回退对话。' },
  'remedy.CONVERSATION_UNAVAILABLE': { en: 'The files still can.', zh: '文件仍然可以回退。' },
  'failure.NO_SESSION': { en: 'DSH no longer has this session.', zh: 'DSH 中已找不到此会话。' },
  'remedy.NO_SESSION': { en: 'Reload the page.', zh: '请刷新页面。' },
  'failure.DISABLED': { en: 'Checkpoints are switched off.', zh: '检查点功能已关闭。' },
  'remedy.DISABLED': { en: 'Switch them on in the plugin’s settings.', zh: '请在插件设置中开启。' },
  'failure.REMOTE_WORKSPACE': { en: 'The workspace is on another machine.', zh: '工作区位于另一台机器上。' },
  'remedy.REMOTE_WORKSPACE': {
    en: 'Run DSH there to protect its files.',
    zh: '如需保护其中的文件，请在那台机器上运行 DSH。',
  },
  'failure.ENGINE_UNAVAILABLE': {
    en: 'The plugin’s engine does not load on this system.',
    zh: '插件引擎无法在此系统上加载。',
  },
  'remedy.ENGINE_UNAVAILABLE': {
    en: 'After an upgrade, restart DSH. Otherwise install the plugin again, or build it as the details say.',
    zh: '如果刚升级过，请重启 DSH；否则请重新安装插件，或按详情中的说明自行构建。',
  },
  'failure.TIMEOUT': { en: 'The snapshot took too long.', zh: '创建快照超时。' },
  'remedy.TIMEOUT': {
    en: 'Exclude large folders, or allow a longer wait, in the plugin’s settings.',
    zh: '请在插件设置中排除大文件夹，或延长等待时间。',
  },
  'failure.CANCELLED': { en: 'It was cancelled, and nothing changed.', zh: '操作已取消，没有任何改动。' },
  'remedy.CANCELLED': { en: 'Try again.', zh: '请重试。' },
  'failure.OFFLINE': { en: 'DSH did not answer.', zh: '无法连接 DSH。' },
  'remedy.OFFLINE': { en: 'Check that it is running, then try again.', zh: '请确认它仍在运行，然后重试。' },
  'failure.NOT_SERVED': { en: 'The plugin is not answering the page.', zh: '插件未响应页面的请求。' },
  'remedy.NOT_SERVED': {
    en: 'Check that it is enabled, and that its http.enabled setting is on.',
    zh: '请确认插件已启用，且 http.enabled 设置已开启。',
  },
} as const
