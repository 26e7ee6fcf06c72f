export const scopes = {
  'section.files': { en: 'Files', zh: '文件' },
  'section.ignored': { en: 'Ignored files', zh: '被忽略的文件' },
  'section.repository': { en: 'Git', zh: 'Git' },
  'section.outside': { en: 'Outside this folder', zh: '此文件夹之外' },

  'changes.selected': {
    en: '{chosen} of {n} changes',
    one: '{chosen} of 1 change',
    zh: '已选 {chosen} / {n} 项改动',
  },
  'will.git': { en: 'Git will go back as listed.', zh: 'Git 将按列表还原。' },
  'will.gitToo': { en: 'Git goes back too.', zh: 'Git 也会一并还原。' },
  'will.gitOnSend': {
    en: 'Git will go back when you send your next message.',
    zh: 'Git 将在你发送下一条消息时还原。',
  },
  'outcome.gitLost': { en: 'Part of git can’t be brought back.', zh: 'Git 中有一部分无法找回。' },
  'outcome.gitLeftAlone': { en: 'Part of git was left alone.', zh: 'Git 中有一部分未改动。' },
  'toast.git': { en: 'Git restored.', zh: '已还原 Git。' },

  'unadvised.created': {
    en: 'The turn made it, and git ignores it, so it may hold your own data by now. Tick it to delete it.',
    zh: '它是这一轮新建的，且被 git 忽略，现在可能已存有你的数据。勾选后才会删除。',
  },
  'unadvised.outside': {
    en: 'It is outside this folder, so an exact restore leaves it unless you tick it.',
    zh: '它在此文件夹之外，勾选后精确还原才会改动它。',
  },
  'unadvised.other': { en: 'It stays unless you tick it.', zh: '勾选后才会撤销。' },
  'uncovered.not-copied': { en: 'its copy had not been made yet', zh: '它的副本当时还没有做好' },
  'uncovered.crowded': { en: 'it holds too many files', zh: '其中的文件太多' },
  'uncovered.off': { en: 'its protection is switched off', zh: '对应的保护已关闭' },
  'uncovered.budget': { en: 'it is past the budget for ignored files', zh: '它超出了被忽略文件的存储额度' },

  'diff.secret': { en: 'It may hold passwords or keys.', zh: '其中可能含有密码或密钥。' },
  'diff.conceal': { en: 'Hide the changes', zh: '隐藏改动' },
  'diff.reveal': { en: 'Show the changes', zh: '显示改动' },

  'warning.INSTALL_AGAIN': {
    en: 'Installed packages don’t go back. Install them again afterwards.',
    zh: '已安装的依赖不会被还原，请在之后重新安装。',
  },
  'warning.RESTART_SERVER': {
    en: 'Afterwards, restart any server that uses {names}.',
    zh: '还原之后，请重启用到 {names} 的服务。',
  },
  'warning.PUSHED': {
    en: 'A push can’t be recalled: the remote keeps those commits.',
    zh: '推送无法撤回：远端仍保留那些提交。',
  },
  'byHand.INSTALL_AGAIN': { en: 'Install your packages again.', zh: '请重新安装依赖。' },
  'byHand.RESTART_SERVER': {
    en: 'Restart any server that uses {names}.',
    zh: '请重启用到 {names} 的服务。',
  },
  'byHand.PUSHED': { en: 'The remote keeps what was pushed.', zh: '已推送的提交仍在远端。' },

  'upgrade.scopes': {
    en: 'Turnback can now also undo changes to git, large files and ignored files. For that it keeps copies of files such as .env in its store, which only your account can read. To turn this off, open Plugins → Turnback and switch off “Ignored files”.',
    zh: 'Turnback 现在还能撤销对 Git、大文件和被忽略文件的改动。为此，.env 等文件的副本会保存在只有你的账户能读取的存储中。如需关闭，请打开“插件 → Turnback”，关闭“被忽略的文件”。',
  },

  'settings.scopes': { en: 'Also protect', zh: '同时保护' },
  'settings.scopes.hint': {
    en: 'Switching one off stops new copies. Those already made stay until their checkpoints go.',
    zh: '关闭后不再保存新的副本；已有的副本会保留到对应的检查点被删除为止。',
  },
  'setting.protect.ignored': { en: 'Ignored files', zh: '被忽略的文件' },
  'setting.protect.ignored.hint': {
    en: 'Such as .env, notes and databases. Only your account can read the copies.',
    zh: '如 .env、笔记和数据库。副本只有你的账户能读取。',
  },
  'setting.protect.ignoredBytes': { en: 'Budget for ignored files (MiB)', zh: '被忽略文件的存储额度（MiB）' },
  'setting.protect.ignoredBytes.hint': {
    en: 'The smallest are stored first. The rest count as large files.',
    zh: '从最小的开始保存，超出的按大文件处理。',
  },
  'setting.protect.large': { en: 'Large files', zh: '大文件' },
  'setting.protect.large.hint': {
    en: 'Kept by a link, or copied in the background.',
    zh: '通过链接保留，或在后台复制。',
  },
  'setting.protect.repository': { en: 'Git', zh: 'Git' },
  'setting.protect.repository.hint': {
    en: 'Commits, branches, the staging area, the stash, and a deleted .git.',
    zh: '提交、分支、暂存区、贮藏，以及被删除的 .git。',
  },
  'setting.protect.outside': { en: 'Files outside the workspace', zh: '工作区之外的文件' },
  'setting.protect.outside.hint': {
    en: 'Only those that a file tool writes.',
    zh: '仅限文件工具写入的文件。',
  },

  'holdings.show': { en: 'Contents', zh: '内容' },
  'holdings.off': { en: 'Off', zh: '已关闭' },
  'holdings.none': { en: 'None', zh: '无' },
  'holdings.amount': { en: '{n} files, {size}', one: '1 file, {size}', zh: '{n} 个文件，{size}' },
  'holdings.repositories': {
    en: '{n} repositories',
    one: '1 repository',
    zh: '{n} 个版本库',
  },
  'holdings.reason.database': { en: 'it was being written while it was read', zh: '读取时它正在被写入' },
  'holdings.reason.not-copied': {
    en: 'it has no copy yet, or there is no room for one',
    zh: '还没有副本，或没有空间保存副本',
  },
  'holdings.leftOut': { en: '{n} left out', zh: '{n} 项未保护' },
} as const
