// Preloaded into DSH, since NODE_OPTIONS refuses this flag. No test runs long enough for V8's top compiler to pay.
require('node:v8').setFlagsFromString('--no-turbofan')
