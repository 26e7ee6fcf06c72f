// Drives the timeline as the plugin does, for one session.
import { statesOf } from './scene.mjs'

/** `workspace` may be another handle or process. A turn's `seq` is ten times its number. */
export function session(scene, id = 'main', workspace = undefined) {
  const ws = () => workspace ?? scene.ws
  const own = { session: id }
  let calls = 0
  const self = {
    number: 0,
    begin: (more) => ws().beginTurn({ ...own, turn: ++self.number, seq: self.number * 10, ...more }),
    end: (more) => ws().endTurn({ ...own, turn: self.number, ...more }),
    /** Begins a call, and returns the function that ends it. */
    async open(kind, more) {
      const request = { ...own, turn: self.number, call: `call${++calls}`, tool: kind, kind, ...more }
      await ws().beginCall(request)
      return () => ws().endCall({ ...own, call: request.call })
    },
    async call(kind, work, more) {
      const end = await self.open(kind, more)
      await scene.write(work)
      await end()
    },
    shell: (work, more) => self.call('shell', work, more),
    writeTool: (work) => self.call('file', work, { paths: Object.keys(work) }),
    /** A whole turn of one shell call. */
    async turn(work) {
      await self.begin()
      await self.shell(work)
      return self.end()
    },
    list: async (more) => (await ws().timeline({ ...own, ...more })).checkpoints,
    turns: async () => (await self.list()).flatMap((point) => point.turn ?? []).reverse(),
    preview: (request) => ws().previewCheckpoints({ ...own, ...request }),
    states: async (request) => statesOf(await self.preview(request)),
    restore: async (request, more) =>
      ws().restore((await self.preview(request)).token, { ...own, seq: self.number * 10 + 5, ...more }),
  }
  return self
}
