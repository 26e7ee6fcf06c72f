export const files = {
  'files.count': { en: '{n} files', one: '1 file', zh: '{n} 个文件' },
  'files.countBeforeLines': { en: '{n} files, ', one: '1 file, ', zh: '{n} 个文件，' },
  'files.label': { en: 'Files', zh: '文件' },
  'files.selected': {
    en: '{chosen} of {n} files',
    one: '{chosen} of 1 file',
    zh: '已选 {chosen} / {n} 个文件',
  },
  'files.tick': { en: 'Restore {path}', zh: '还原 {path}' },
  'files.alsoUncertain': { en: 'Undo the uncertain part too', zh: '连来源不明的部分一起撤销' },
  'files.renamedFrom': { en: 'Was {path}', zh: '原名 {path}' },
  'files.renameBack': { en: 'Goes back to {path}', zh: '将改回 {path}' },

  'did.added': { en: 'Added', zh: '新增' },
  'did.deleted': { en: 'Deleted', zh: '删除' },
  'did.modified': { en: 'Edited', zh: '修改' },
  'did.renamed': { en: 'Renamed', zh: '重命名' },
  'did.uncovered': { en: 'Not covered', zh: '未保护' },

  'undoes.added': { en: 'Delete', zh: '删除' },
  'undoes.deleted': { en: 'Bring back', zh: '找回' },
  'undoes.modified': { en: 'Revert', zh: '还原' },
  'undoes.renamed': { en: 'Rename', zh: '改回原名' },
  'undoes.uncovered': { en: 'Not covered', zh: '未保护' },
  'undoes.nothing': { en: 'Leave', zh: '不改动' },

  'state.merged': { en: 'Merge', zh: '合并' },
  'state.conflict': { en: 'Conflict', zh: '冲突' },
  'state.uncertain': { en: 'Uncertain', zh: '来源不明' },
  'state.lost': { en: 'Lost', zh: '无法找回' },

  'why.merged': {
    en: 'Edited again since. Those edits stay; only this change is taken out.',
    zh: '之后又被修改过。那些修改会保留，只撤销这次改动。',
  },
  'why.uncertain': {
    en: 'You or another agent may have made this change. Tick it to undo it too.',
    zh: '这处改动也可能出自你或其他智能体。勾选后才会一并撤销。',
  },
  'why.keepsUncertain': {
    en: 'Only the agent’s own edits go back. The rest may be yours or a background job’s, and stays.',
    zh: '只撤销确定出自智能体的修改。其余部分可能出自你或后台任务，会保留。',
  },
  'why.takesUncertain': {
    en: 'The uncertain part goes back too, even if it was yours.',
    zh: '来源不明的部分也会撤销，即使那是你改的。',
  },
  'why.carried': {
    en: 'Moves back to {path} with its folder, as it is now.',
    zh: '将按现状随所在文件夹移回 {path}。',
  },
  'why.uncovered': { en: 'Left alone: {reason}.', zh: '不会改动：{reason}。' },
  'why.partlyLost': {
    en: 'What it held before was not covered, and can’t be brought back.',
    zh: '它原来的内容不在保护范围内，无法找回。',
  },
  'why.lost': {
    en: 'It was deleted or overwritten, and there is no copy: {reason}.',
    zh: '它已被删除或覆盖，且没有备份：{reason}。',
  },

  'conflict.edited': {
    en: 'Edited again since, in a way that won’t merge.',
    zh: '之后又被修改过，无法自动合并。',
  },
  'conflict.deleted': {
    en: 'Deleted since. Overwriting brings it back.',
    zh: '之后被删除了。选择覆盖会把它找回来。',
  },
  'conflict.in-the-way': {
    en: 'Something else now stands in its place.',
    zh: '原位置已被其他文件或文件夹占用。',
  },
  'conflict.moved-in': {
    en: 'It was moved here from an ignored place, so undoing deletes the only copy on disk.',
    zh: '它是从被忽略的位置移过来的，撤销会删掉磁盘上唯一的一份。',
  },
  'conflict.cannot-store': {
    en: 'What is there now can’t be backed up, so it can only be kept.',
    zh: '现有内容无法备份，因此只能保留。',
  },
  'conflict.refused': {
    en: 'Something that you are leaving alone stands in its place. Tick that too, or keep this as it is.',
    zh: '原位置被你选择不改动的内容占用。请一并勾选它，或保留现状。',
  },
  'conflict.in-use': {
    en: 'A program has this database open. Close it and open this dialog again, or keep the database as it is.',
    zh: '有程序正打开着这个数据库。请先关闭它再重新打开此对话框，或保留数据库现状。',
  },
  'conflict.heldBy': {
    en: '{holder} has this database open. Close it and open this dialog again, or keep the database as it is.',
    zh: '{holder} 正打开着这个数据库。请先关闭它再重新打开此对话框，或保留数据库现状。',
  },
  'conflict.mounted': {
    en: 'It is a mount point, which can’t be replaced, so it can only be kept.',
    zh: '它是挂载点，无法替换，因此只能保留。',
  },
  'conflict.keep': { en: 'Keep mine', zh: '保留我的' },
  'conflict.overwrite': { en: 'Overwrite', zh: '覆盖' },
  'conflict.keepAll': { en: 'Keep all mine', zh: '全部保留我的' },
  'conflict.overwriteAll': { en: 'Overwrite all', zh: '全部覆盖' },

  'uncovered.other': { en: 'checkpoints don’t cover it', zh: '它不在检查点的保护范围内' },
  'uncovered.ignored': { en: 'git ignores it', zh: '它被 git 忽略' },
  'uncovered.forgotten': { en: 'you had it forgotten', zh: '它已按你的要求被遗忘' },
  'uncovered.excluded': { en: 'your settings exclude it', zh: '它已在设置中排除' },
  'uncovered.generated': { en: 'it holds dependencies or build output', zh: '它属于依赖或构建产物' },
  'uncovered.too-large': { en: 'it is over the size limit', zh: '它超过了大小上限' },
  'uncovered.too-deep': { en: 'it is nested too deeply', zh: '它的目录层级太深' },
  'uncovered.unreadable': { en: 'it could not be read', zh: '无法读取它' },
  'uncovered.special': { en: 'it is not a regular file', zh: '它不是普通文件' },
  'uncovered.repository': { en: 'it is a repository’s own data', zh: '它是版本库自己的数据' },
  'uncovered.database': {
    en: 'it is a database, and restoring it without its log would damage it',
    zh: '它是数据库，脱离日志单独还原会损坏它',
  },
  'uncovered.reserved': { en: 'it belongs to DSH or to the checkpoints', zh: '它属于 DSH 或检查点存储' },
  'uncovered.unsupported': { en: 'this system can’t restore it', zh: '当前系统无法还原它' },
  'uncovered.placeholder': {
    en: 'it is a cloud file that is not on this disk',
    zh: '它是尚未下载的云端文件',
  },

  'diff.label': { en: 'Changes in {path}', zh: '{path} 的改动' },
  'diff.ifOverwritten': { en: 'What overwriting would do:', zh: '覆盖后的变化：' },
  'diff.binary': {
    en: 'A binary file, so there are no lines to show.',
    zh: '这是二进制文件，无法按行显示。',
  },
  'diff.oversized': { en: 'Too large to show.', zh: '文件太大，无法显示。' },
  'diff.folder': { en: 'A folder, so there are no lines to show.', zh: '这是文件夹，没有可显示的内容。' },
  'diff.permissions': { en: 'Only its permissions change.', zh: '只有权限发生变化。' },
  'diff.name': { en: 'It has another name, and the same lines.', zh: '名称变了，内容相同。' },
  'diff.empty': { en: 'An empty file.', zh: '这是空文件。' },
  'diff.none': { en: 'No lines change.', zh: '内容没有变化。' },
  'diff.truncated': { en: 'The rest is too long to show.', zh: '其余内容太长，未显示。' },
} as const
