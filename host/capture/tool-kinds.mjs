// DSH's tools do not say whether they write, so any tool not named here is taken to write anywhere.

/** They write only the files that they announce through `fs/*-intent`. */
const FILE_TOOLS = new Set(['write', 'edit', 'str_replace_editor', 'apply_patch'])

/** They change no file themselves. A restore is a checkpoint of its own, and a subagent's calls are captured one by one. */
const PASSIVE_TOOLS = new Set(
  [
    [
      'read',
      'read_image',
      'glob',
      'grep',
      'web_search',
      'web_fetch',
      'skill',
      'present',
      'working_directory',
    ],
    ['list_mcp_resources', 'list_mcp_resource_templates', 'read_mcp_resource'],
    ['cordis_inspect_list', 'cordis_inspect_query'],
    ['session_search', 'session_trace', 'session_event_read', 'session_event_search', 'session_event_trace'],
    ['ask_user_question', 'exit_plan_mode', 'todo_write', 'get_goal', 'create_goal', 'update_goal'],
    ['schedule_create', 'schedule_list', 'schedule_update', 'schedule_delete'],
    ['job_list', 'job_output', 'job_kill', 'terminal_list', 'terminal_read'],
    ['subagent', 'subagent_fork', 'workflow', 'ralph', 'spawn_teammate', 'list_subagent_models'],
    ['send_message', 'interrupt_agent', 'list_agents', 'wait_agent'],
    ['team_task_create', 'team_task_get', 'team_task_list', 'team_task_update'],
    ['rewind_status', 'rewind_list', 'rewind_restore', 'rewind_prune'],
  ].flat(),
)

/** While one of these runs inside `run_code`, what changes is a person's or a restore's, and not the program's. */
export const PAUSING_TOOLS = new Set(['ask_user_question', 'exit_plan_mode', 'rewind_restore'])

/** @param {string} name */
export function kindOfTool(name) {
  if (FILE_TOOLS.has(name)) return 'file'
  return PASSIVE_TOOLS.has(name) ? 'passive' : 'shell'
}

/** They do all their work in child processes. Any other tool may write from DSH itself, or through a server. */
const SPAWNING_TOOLS = new Set(['bash', 'pwsh', 'run_code'])

/** How the engine knows the processes of a tool or a job. @type {(name: string, sessionId: string) => { mark: string } | undefined} */
export const processesOf = (name, sessionId) =>
  SPAWNING_TOOLS.has(name) ? { mark: `DSH_SESSION_ID=${sessionId}` } : undefined
