import { installSystemPackages, missingSandbox } from '../scripts/lib/system-packages.mjs'

/** The tests' rig, for the sections that run the real DSH. It is imported by its address, since it has no types. */
export async function loadRig() {
  const advice = installSystemPackages(missingSandbox())
  if (advice) throw new Error(advice)
  // The checkout is built by now: the rig is to link it, and not to pack it again.
  process.env.TURNBACK_LINK = '1'
  return import(new URL('../__test__/rig/index.mjs', import.meta.url).href)
}
