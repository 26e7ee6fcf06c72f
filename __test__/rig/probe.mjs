// A plugin for tests only. It runs a test's function inside the host, behind DSH's login.
export const name = 'turnback-test-probe'
export const inject = ['connection']

export function apply(ctx) {
  ctx.connection.fetch.register({
    path: '/api/test-probe/run',
    methods: ['POST'],
    requestBody: 'buffered',
    async fetch(request) {
      const { source, argument } = await request.json()
      try {
        return Response.json({ value: await new Function(`return ${source}`)()(ctx, argument) })
      } catch (error) {
        return Response.json({ error: error.stack })
      }
    },
  })
}
