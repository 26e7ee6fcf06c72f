/**
 * Options for `cargo test --release`. The dependencies are those of the release build, so they are compiled once;
 * the engine itself is compiled as for debugging.
 */
export const RUST_TEST_PROFILE = ['opt-level=0', 'debug-assertions=true', 'overflow-checks=true'].map(
  (setting) => `--config=profile.release.package.turnback.${setting}`,
)
