// Builds all that the package ships and git does not hold. npm runs this as `prepare`.
import { buildEngine } from './build/engine.mjs'
import { writeNotices } from './build/notices.mjs'
import { installDependencies } from './lib/dependencies.mjs'
import { capture, run, TO_STDERR } from './lib/run.mjs'

installDependencies()
buildEngine()
run(process.execPath, ['scripts/build-client.mjs'], TO_STDERR)
run(process.execPath, ['scripts/build/installer.mjs'], TO_STDERR)
run(process.execPath, ['scripts/build/command.mjs'], TO_STDERR)
writeNotices([capture('rustc', ['--print', 'host-tuple']).trim()])
