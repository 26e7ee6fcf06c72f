// Each shell's script only hands over the words so far. Where it gets no candidate back, it completes file names.
/** @import { Form } from '../grammar.mjs' */
/** @import { Action, Invocation } from '../types.js' */
import { SCOPES } from '../../words/scopes.mjs'
import { excerpt } from '../../words/text.mjs'
import { COMMANDS, EVERYWHERE, misuse, namesIn, OPTIONS, runsCommand, SHELLS, takenBy } from '../grammar.mjs'
import { createInvocation } from '../invocation.mjs'

const OFFERED_IDS = 50

/** The word under the cursor has a `:` before it, because PowerShell drops an empty argument. @type {Record<string, string>} */
const SCRIPTS = {
  bash: `_turnback() {
  local IFS=$'\\n'
  COMPREPLY=($(turnback complete -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" ":\${COMP_WORDS[COMP_CWORD]}" 2>/dev/null | cut -f1))
}
complete -o default -F _turnback turnback`,
  zsh: `#compdef turnback
_turnback() {
  local -a found
  found=(\${(f)"$(turnback complete -- "\${(@Q)words[2,CURRENT-1]}" ":$PREFIX" 2>/dev/null)"})
  found=("\${(@)found/$'\\t'/:}")
  if (( $#found )); then _describe -V turnback found; else _files; fi
}
if [[ $funcstack[1] == _turnback ]]; then
  _turnback "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
  compdef _turnback turnback
fi`,
  fish: `function __turnback_candidates
  set -l current (commandline -ct)
  turnback complete -- (commandline -opc)[2..] ":$current" 2>/dev/null
end
complete -c turnback -k -f -n 'count (__turnback_candidates) >/dev/null' -a '(__turnback_candidates)'`,
  powershell: `Register-ArgumentCompleter -Native -CommandName turnback -ScriptBlock {
  param($current, $line, $cursor)
  $words = @($line.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor } |
    ForEach-Object { if ($_.Value -is [string]) { $_.Value } else { $_.Extent.Text } })
  turnback complete '--' @words ":$current" 2>$null | ForEach-Object {
    $word, $about = $_ -split "\`t"
    [System.Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', "$word $about")
  }
}`,
}

/** @type {Action} */
export async function completions({ words }) {
  const shell = words[0].toLowerCase().replace('pwsh', 'powershell')
  if (!SHELLS.includes(shell))
    throw misuse(`The usage is: turnback completions ${COMMANDS.completions.usage}`)
  return { text: () => [SCRIPTS[shell]] }
}

/** @type {(invocation: Invocation, values: Map<string, string>) => Promise<string[][]>} */
async function newestIds(invocation, values) {
  const typed = createInvocation({
    ...invocation,
    options: { C: values.get('-C'), dataDir: values.get('--data-dir') },
  })
  if (!(await typed.find()).hasStore) return []
  const { workspace } = await typed.open()
  const { checkpoints } = await workspace.timeline({ limit: OFFERED_IDS }).finally(typed.close)
  return checkpoints.map(({ id, label, prompt, kind }) => [id, excerpt(label ?? prompt ?? kind, 60)])
}

/** @type {(invocation: Invocation, before: string[], current: string) => Promise<string[][]>} Each with its description. */
async function candidates(invocation, before, current) {
  const { say } = invocation
  const values = new Map(before.map((word, at) => [word, before[at + 1]]))
  const [name, ...words] = namesIn(before)
  const form = /** @type {Record<string, Form | undefined>} */ (COMMANDS)[name]
  if (before.includes('--') || (form && runsCommand(form) && words.length > 0)) return []

  const awaited = takenBy(before.at(-1))
  if (awaited === '<list>') return ['all', 'none', ...SCOPES].map((scope) => [scope])
  if (awaited) return awaited === '<id>' ? newestIds(invocation, values) : []
  if (current.startsWith('-')) {
    const flags = [...(form?.options ?? []), ...EVERYWHERE].flatMap((option) =>
      (OPTIONS[option].match(/-[\w-]+/g) ?? []).map((flag) => [flag, say(`option.${option}`)]),
    )
    return [...flags, ['--help', say('option.help')], ...(name ? [] : [['--version', say('option.version')]])]
  }
  if (!name || name === 'help')
    return Object.keys(COMMANDS).map((own) => [own, say.ifKnown(`about.${own}`) ?? ''])
  if (name === 'completions') return SHELLS.map((shell) => [shell])
  return form?.usage.split(' ')[words.length]?.includes('<id>') ? newestIds(invocation, values) : []
}

/** @type {Action} */
export async function complete(invocation) {
  const { rest = [] } = invocation
  const current = rest.at(-1)?.slice(1) ?? ''
  // Bash gives `--flag=value` as three words, and the others as one.
  const before = rest
    .slice(0, -1)
    .flatMap((word) => word.match(/^(--[\w-]+)=(.*)/)?.slice(1) ?? (word === '=' ? [] : word))
  const all = await candidates(invocation, before, current)
  return { text: () => all.filter(([word]) => word.startsWith(current)).map((parts) => parts.join('\t')) }
}
