/** `line 1`, `line 2` and so on, but for those that `replaced` has by their number. */
export const numbered = (replaced = {}, count = 20) =>
  Array.from({ length: count }, (_, n) => `${replaced[n + 1] ?? `line ${n + 1}`}\n`).join('')
