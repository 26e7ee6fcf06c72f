// Who made a row's change.
export const authors = {
  'author.during': { en: 'While {command} ran.', zh: '发生在 {command} 运行期间。' },
  'author.doubt': {
    en: 'Saved while {command} ran, probably not by it.',
    zh: '在 {command} 运行期间保存，很可能不是它改的。',
  },
  'author.removed': {
    en: 'Removed while {command} ran, probably not by it.',
    zh: '在 {command} 运行期间被删除，很可能不是它删的。',
  },
  'author.mixed': {
    en: 'Written by {command}, and probably by someone else while it ran.',
    zh: '{command} 写过此文件，运行期间很可能还有别人写过。',
  },
  'author.written': { en: 'Last written {time}.', zh: '最后写入于 {time}。' },
  'state.yours': { en: 'Yours', zh: '你的改动' },
  'claim.person': { en: 'This was me', zh: '这是我改的' },
  'claim.agent': { en: 'This was the agent', zh: '这是智能体改的' },
  'will.restoreUnwatched': {
    en: '{n} files will be restored. Anything you saved in them while a command ran goes back too: check the rows.',
    one: '1 file will be restored. Anything you saved in it while a command ran goes back too: check its row.',
    zh: '将还原 {n} 个文件。你在命令运行期间保存到其中的内容也会一并还原，请逐项检查。',
  },
  'will.restoreHedged': {
    en: '{n} files will be restored, and your own edits stay, except perhaps those saved while a command was busy writing.',
    one: '1 file will be restored, and your own edits stay, except perhaps one saved while a command was busy writing.',
    zh: '将还原 {n} 个文件，你自己的修改会保留，但在命令大量写入期间保存的内容可能例外。',
  },
} as const
