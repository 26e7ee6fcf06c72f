/** @import { Dsh } from './host/types.js' */
import { registerCommand } from './host/fronts/command.mjs'
import { registerRoutes } from './host/fronts/routes.mjs'
import { registerTools } from './host/fronts/tools.mjs'
import { startHost } from './host/host.mjs'
import { createOperations } from './host/operations.mjs'

export { Config } from './host/config.mjs'

export const name = 'turnback'

export const inject = ['agents']

/**
 * Each front waits for its own service, since a profile may lack one: headless has no `connection`.
 * @param {Dsh} ctx
 * @param {Dsh} config
 */
export function apply(ctx, config) {
  const host = startHost(ctx, config)
  const operations = createOperations(host)
  ctx.inject(['commands'], (/** @type {Dsh} */ front) => registerCommand(front, host, operations))
  ctx.inject(['tools'], (/** @type {Dsh} */ front) => registerTools(front, host, operations))
  ctx.inject(['connection'], (/** @type {Dsh} */ front) => registerRoutes(front, host, operations))
}
