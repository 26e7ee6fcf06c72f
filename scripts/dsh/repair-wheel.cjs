// Preloaded into the pinned DSH wheel, whose web UI does not boot without it: the workspace controller
// imports a package that the wheel holds only beneath another one.
const { registerHooks } = require('node:module')

const MISPLACED = '@deepseek-ai/dsh-host-directory-picker'

// Programs that the agent starts inherit NODE_OPTIONS, and their Node may be older or unable to see this file.
delete process.env.NODE_OPTIONS

registerHooks?.({
  resolve(specifier, context, nextResolve) {
    if (specifier !== MISPLACED || !context.parentURL?.includes('/dsh-api-workspace-controller/')) {
      return nextResolve(specifier, context)
    }
    const copy = `dsh-host-directory-picker-browse/node_modules/${MISPLACED}/lib/index.js`
    return { url: context.parentURL.replace(/dsh-web-app\/.*/, copy), format: 'module', shortCircuit: true }
  },
})
