// A DSH plugin. The headless profile takes no commands from its prompt, so this runs one as each turn ends.
export const inject = ['commands']

export function apply(ctx) {
  ctx.on('agent/turn-stopping', async ({ agent, signal }) => {
    const { result } = await ctx.commands.execute(agent, process.env.COMMAND_TO_RUN, [], signal)
    process.stderr.write(`${result.kind}: ${result.text}\n`)
  })
}
