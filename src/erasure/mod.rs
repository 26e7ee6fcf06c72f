//! What forgetting does to snapshots, and what it finds on the way. It deletes nothing itself.

pub mod census;
mod eraser;
pub mod matches;
pub mod mentions;

pub use eraser::Eraser;
