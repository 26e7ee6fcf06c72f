export const settings = {
  'settings.title': { en: 'Settings', zh: '设置' },
  'settings.live': { en: 'Changes apply at once.', zh: '修改立即生效。' },
  'settings.readOnly': {
    en: 'Settings can’t be changed from this page here.',
    zh: '当前环境不允许在页面中修改设置。',
  },
  'settings.refused': {
    en: 'DSH did not accept this value. Correct it and try again.',
    zh: 'DSH 未接受此值，请修改后重试。',
  },
  'settings.badPattern': { en: 'Not saved: {detail}', zh: '未保存：{detail}' },
  'settings.badNumber': {
    en: 'Enter a number above zero, or leave it empty for the default.',
    zh: '请输入大于零的数字；留空则使用默认值。',
  },
  'settings.badCount': {
    en: 'Enter a whole number above zero, or leave it empty for the default.',
    zh: '请输入大于零的整数；留空则使用默认值。',
  },

  'setting.enabled': { en: 'Protect each turn', zh: '保护每一轮对话' },
  'setting.enabled.hint': {
    en: 'Record what the agent changes, so that it can be undone.',
    zh: '记录智能体的改动，以便随时撤销。',
  },
  'setting.merge': { en: 'Merge around later edits', zh: '自动合并之后的修改' },
  'setting.merge.hint': {
    en: 'When off, every file edited since is a conflict.',
    zh: '关闭后，之后修改过的文件一律视为冲突。',
  },
  'setting.restoreFiles': { en: 'Restore files', zh: '还原文件的时机' },
  'setting.restoreFiles.hint': {
    en: 'When a rewind changes the files on disk.',
    zh: '回退时，何时改动磁盘上的文件。',
  },
  'setting.restoreFiles.now': { en: 'At once', zh: '立即' },
  'setting.restoreFiles.onSend': { en: 'On send', zh: '发送时' },
  'setting.conversation.mode': { en: 'Rewind the chat', zh: '回退对话的方式' },
  'setting.conversation.mode.hint': {
    en: 'In the same session, or in a new one that replaces it.',
    zh: '在原会话中回退，或用新会话取代它。',
  },
  'setting.conversation.mode.inPlace': { en: 'In place', zh: '原会话' },
  'setting.conversation.mode.fork': { en: 'New session', zh: '新会话' },
  'setting.keepTurns': { en: 'Turns kept per session', zh: '每个会话保留的轮数' },
  'setting.keepTurns.hint': {
    en: 'Older checkpoints are deleted, unless named.',
    zh: '更早的检查点会被删除，已命名的除外。',
  },
  'setting.keepDays': { en: 'Days kept', zh: '保留天数' },
  'setting.keepDays.hint': {
    en: 'Older checkpoints are deleted, unless named. With 0, none goes for its age.',
    zh: '更早的检查点会被删除，已命名的除外。0 表示不按时间删除。',
  },
  'setting.maxStoreBytes': { en: 'Space per workspace (MiB)', zh: '每个工作区的存储上限（MiB）' },
  'setting.maxStoreBytes.hint': {
    en: 'The oldest checkpoints make room first.',
    zh: '空间不足时，先删除最早的检查点。',
  },
  'setting.maxFileBytes': { en: 'Largest file (MiB)', zh: '单个文件上限（MiB）' },
  'setting.maxFileBytes.hint': {
    en: 'Larger ones are protected only as “Large files”, below.',
    zh: '更大的文件只按下方的“大文件”保护。',
  },
  'setting.maxFiles': { en: 'Most files in a workspace', zh: '工作区文件数上限' },
  'setting.maxFiles.hint': {
    en: 'A workspace with more is not protected.',
    zh: '文件数超出的工作区不受保护。',
  },
  'setting.timeoutMs': { en: 'Longest wait (seconds)', zh: '最长等待时间（秒）' },
  'setting.timeoutMs.hint': {
    en: 'After this, a tool runs without its snapshot.',
    zh: '超时后，工具不再等待快照，直接运行。',
  },
  'setting.exclude': { en: 'Never protect', zh: '不保护' },
  'setting.exclude.hint': { en: 'One .gitignore pattern per line.', zh: '每行一条，写法同 .gitignore。' },
  'setting.include': { en: 'Always protect', zh: '始终保护' },
  'setting.include.hint': {
    en: 'Patterns to treat as ordinary files, even though git ignores them.',
    zh: '即使被 git 忽略也按普通文件保护，写法同上。',
  },

  'stores.title': { en: 'Storage', zh: '存储' },
  'stores.place': { en: 'One store for each workspace, in {dir}', zh: '每个工作区一份，存放在 {dir}' },
  'stores.none': { en: 'Nothing is stored yet.', zh: '还没有存储任何内容。' },
  'stores.gone': { en: 'Folder is gone', zh: '文件夹已不存在' },
  'stores.displaced': { en: 'Replaced by an adopted store', zh: '已被接管的存储取代' },
  'stores.tidy': { en: 'Tidy', zh: '整理' },
  'stores.tidied': {
    en: 'Tidied: {before} before, {after} now.',
    zh: '整理完成：整理前 {before}，现在 {after}。',
  },
  'stores.delete': { en: 'Delete', zh: '删除' },
  'stores.deleteTitle': { en: 'Delete these checkpoints?', zh: '删除这些检查点？' },
  'stores.deleteWarning': {
    en: 'Every checkpoint of {root} ({size}) is deleted for good, named ones too. The files in the workspace stay as they are, and no undo can be taken back afterwards.',
    zh: '{root} 的全部检查点（{size}）将被永久删除，包括已命名的。工作区中的文件不受影响，但之前的撤销将无法反悔。',
  },
  'stores.deletePending': {
    en: 'A rewind is pending in {names}. The work that it took out of your files is only in these checkpoints, and would be lost for good. To keep it, choose “Restore all” there first.',
    zh: '会话 {names} 中有尚未提交的回退。被回退的文件内容只保存在这些检查点里，删除后将永久丢失。如需保留，请先在该会话中点击“全部恢复”。',
  },
  'stores.deleteOnlyCopy': {
    en: 'The folder is gone, so these checkpoints may be the only copy of its files.',
    zh: '该文件夹已不存在，这些检查点可能是其中文件的唯一副本。',
  },
  'stores.deleteForGood': { en: 'Delete for good', zh: '永久删除' },

  'forget.open': { en: 'Forget…', zh: '遗忘…' },
  'forget.title': { en: 'Forget files?', zh: '遗忘文件？' },
  'forget.about': {
    en: 'Every version of them in the store of {root} is erased for good, and they are no longer protected. The files in the workspace stay as they are.',
    zh: '它们在 {root} 的存储中的所有版本将被永久抹除，且不再受保护。工作区中的文件不受影响。',
  },
  'forget.paths': { en: 'Files or folders, one per line', zh: '文件或文件夹，每行一个' },
  'forget.check': { en: 'Show what goes', zh: '查看影响' },
  'forget.versions': {
    en: '{n} stored versions ({size}) of:',
    one: '{n} stored version ({size}) of:',
    zh: '以下路径的 {n} 个已存版本（{size}）：',
  },
  'forget.affects': {
    en: '{n} checkpoints can then no longer bring them back:',
    one: 'This checkpoint can then no longer bring them back:',
    zh: '以下 {n} 个检查点将无法再恢复它们：',
  },
  'forget.erase': { en: 'Erase for good', zh: '永久抹除' },
  'forget.done': { en: 'Erased.', zh: '已抹除。' },
  'forget.doneInPart': {
    en: 'Erased, but for the copies that were named.',
    zh: '已抹除，但列出的副本仍在。',
  },
  'forget.offer': { en: 'The store of {root} still holds {names}.', zh: '{root} 的存储中仍保存着 {names}。' },
  'forget.keep': { en: 'Keep', zh: '保留' },
  'forget.list': { en: 'Forgotten, and not protected', zh: '已遗忘，不再保护' },
  'forget.again': { en: 'Protect again', zh: '重新保护' },

  'errors.title': { en: 'Recent errors', zh: '最近的错误' },
  'errors.none': { en: 'None since DSH started.', zh: 'DSH 启动以来没有出错。' },
} as const
