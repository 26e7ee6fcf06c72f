//! What only a test inside the engine can see: each I/O step, and the parsers of stored bytes.
//! Behaviour is tested through the public API, in `__test__/engine`.

mod damage;
mod faults;
mod forgetting;
mod formats;
mod races;
mod repositories;
mod scene;
mod scopes;
mod sync_order;
pub mod types;
#[cfg(windows)]
mod windows;
