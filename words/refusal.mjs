/** @import { Refusal } from '../host/wire.js' */

/**
 * An error that fronts report by its code.
 * @param {import('../host/wire.js').ErrorCode} code
 * @param {string} message
 * @param {Omit<Refusal, 'code' | 'message'>} [details]
 */
export function refusal(code, message, details) {
  return Object.assign(new Error(message), { code }, details)
}

/**
 * Anything thrown, as plain data.
 * @param {unknown} error
 * @returns {Refusal}
 */
export function describe(error) {
  const { code, message, path, turn, agents } = Object(error)
  return {
    code: typeof code === 'string' ? code : 'INTERNAL',
    message: typeof message === 'string' ? message : String(error),
    ...(typeof path === 'string' && { path }),
    ...(typeof turn === 'number' && { turn }),
    ...(Array.isArray(agents) && { agents }),
  }
}

/**
 * Only the code and the message of anything thrown.
 * @param {unknown} error
 * @returns {import('../host/wire.js').Failure}
 */
export function asFailure(error) {
  const { code, message } = describe(error)
  return { code, message }
}
