//! The timeline: which snapshots exist, the checkpoints of every session, who changed what, and what may
//! be dropped. It reads no objects and no workspace files.

mod aliases;
pub mod authorship;
pub mod bisect;
mod compaction;
mod damage;
mod foreign;
pub mod log;
pub mod owners;
mod query;
pub mod record;
mod retention;
mod review;
mod selection;
mod state;
pub mod summary;

pub use log::Timeline;
pub use query::Query;
pub use record::{OwnedChange, Record, Share};
pub use retention::Retention;
pub use review::UndoneHunk;
pub use selection::{Selection, require_protected};
pub use state::{Point, State};
