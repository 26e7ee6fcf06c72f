// Git's rows. A phrase says where something goes, so that it suits a change and its undo alike.
export const git = {
  'git.name.head': { en: 'Checked out', zh: '当前检出' },
  'git.name.tag': { en: 'Tag {name}', zh: '标签 {name}' },
  'git.name.index': { en: 'Staging area', zh: '暂存区' },
  'git.name.stash': { en: 'Stash', zh: '贮藏（stash）' },
  'git.name.config': { en: 'Git settings', zh: 'Git 配置' },
  'git.name.hook': { en: 'Hook {name}', zh: '钩子 {name}' },
  'git.name.worktree': { en: 'Worktree or submodule', zh: '工作树或子模块' },
  'git.name.repository': { en: 'Repository', zh: '版本库' },
  'git.name.operation': { en: 'Unfinished {name}', zh: '未完成的 {name}' },
  'git.in': { en: '{name} in {folder}', zh: '{folder} 中的{name}' },
  'git.colon': { en: ': ', zh: '：' },

  'git.back': {
    en: 'back {n} commits to {at}',
    one: 'back 1 commit to {at}',
    zh: '后退 {n} 个提交，到 {at}',
  },
  'git.forward': {
    en: 'forward {n} commits to {at}',
    one: 'forward 1 commit to {at}',
    zh: '前进 {n} 个提交，到 {at}',
  },
  'git.across': {
    en: '{n} commits off and {gained} on, to {at}',
    one: '1 commit off and {gained} on, to {at}',
    zh: '去掉 {n} 个提交、加上 {gained} 个，到 {at}',
  },
  'git.to': { en: 'to {at}', zh: '移到 {at}' },
  'git.at': { en: 'at {at}', zh: '位于 {at}' },
  'git.branch': { en: 'branch at {at}', zh: '分支，位于 {at}' },
  'git.instead': { en: '{to}, in place of {from}', zh: '从 {from} 切换到 {to}' },
  'git.entries': { en: '{n} files', one: '1 file', zh: '{n} 个文件' },
  'git.stashGains': { en: 'gains {n} entries', one: 'gains 1 entry', zh: '增加 {n} 条' },
  'git.stashRegains': { en: '{n} entries come back', one: '1 entry comes back', zh: '找回 {n} 条' },
  'git.stashLoses': { en: 'loses {n} entries', one: 'loses 1 entry', zh: '移除 {n} 条' },
  'git.underWay': { en: 'under way', zh: '进行中' },
  'git.over': { en: 'no longer under way', zh: '不再进行' },
  'git.whole': { en: 'all of .git, with its history', zh: '整个 .git，连同全部历史' },

  'git.commits': { en: '{n} commits', one: '1 commit', zh: '{n} 个提交' },

  'git.conflict.committed-since': {
    en: 'Someone has committed here since. Overwriting takes those commits off too.',
    zh: '之后又有人在这里提交过。选择覆盖会连那些提交一起撤下。',
  },
  'git.conflict.edited': { en: 'Changed again since.', zh: '之后又有变动。' },
  'git.conflict.checked-out': {
    en: 'You have switched to this branch since.',
    zh: '你之后切换到了这个分支。',
  },
  'git.conflict.deleted': {
    en: 'Deleted since. Overwriting brings it back.',
    zh: '之后被删除了。选择覆盖会把它找回来。',
  },

  'git.unadvised.pushed': {
    en: 'These commits were pushed, and would stay on the remote. Tick to take them back here all the same.',
    zh: '这些提交已经推送，远端仍会保留。勾选后才会在本地撤销。',
  },
  'git.unadvised.created': {
    en: 'The turn made this repository. Tick it to delete it, with its history.',
    zh: '这个版本库是这一轮新建的。勾选后才会连同历史一起删除。',
  },
  'git.unadvised.holds-work': {
    en: 'A file does not go back, and this stash may be the only copy of what it held. Tick to drop it all the same.',
    zh: '有文件不会被还原，这条贮藏可能是其原有内容的唯一副本。勾选后才会丢弃。',
  },
  'git.unadvised.yours': {
    en: 'This would take away something that the agent did not make. Tick to do it all the same.',
    zh: '这会移除并非由智能体产生的内容。勾选后才会执行。',
  },
  'git.unadvised.above': {
    en: 'This repository holds more than this folder. Tick to take it back all the same.',
    zh: '这个版本库的范围超出了当前文件夹。勾选后才会一并撤销。',
  },

  'uncovered.other-worktree': {
    en: 'it is checked out in another worktree',
    zh: '它已在另一个工作树中检出',
  },
  'uncovered.reftable': {
    en: 'this repository keeps its refs in a reftable, which can’t be restored',
    zh: '这个版本库使用 reftable 格式，无法还原',
  },
  'uncovered.sha256': {
    en: 'a SHA-256 repository can’t be restored',
    zh: '无法还原 SHA-256 格式的版本库',
  },
  'uncovered.pushed': { en: 'a push can’t be recalled', zh: '推送无法撤回' },
  'uncovered.in-the-way': { en: 'something else now has its name', zh: '它的名称已被占用' },
  'uncovered.cannot-store': { en: 'what is there now can’t be backed up', zh: '现有内容无法备份' },
  'uncovered.no-folder': { en: 'its folder does not come back', zh: '它所在的文件夹不会被找回' },
  'uncovered.outside': { en: 'it lies outside this folder', zh: '它在此文件夹之外' },
  'uncovered.deleted': { en: 'the repository has been deleted since', zh: '这个版本库之后被删除了' },
  'uncovered.corrupt': { en: 'the repository could not be read', zh: '无法读取这个版本库' },
  'uncovered.too-many-refs': {
    en: 'the repository has too many branches and tags',
    zh: '这个版本库的分支和标签太多',
  },
  'uncovered.objects-missing': { en: 'the commits that it needs are gone', zh: '它需要的提交已不存在' },
} as const
