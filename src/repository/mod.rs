//! The `repository` scope: git's own state as rows of the one plan.
//!
//! A snapshot keeps each git folder as a *unit*, and links its objects into the *pool*. Two states of all units
//! differ in *steps*, which are the rows. An undo takes a history's steps back from the state of now, and the
//! restore makes the disk show the difference between its journal's two states.

mod advice;
mod barred;
mod capture;
mod checksums;
mod choice;
mod commits;
mod description;
mod erasing;
mod folders;
mod history;
mod index;
mod listing;
mod locks;
mod names;
mod obstacles;
mod pool;
mod reader;
pub mod refs;
mod revert;
mod rows;
mod sections;
mod shift;
mod steps;
mod supply;
mod table;
mod undo;
mod unit;
mod upkeep;
mod whole;

use std::path::PathBuf;
use std::sync::Arc;

pub use capture::Repositories;
pub use description::describe;
pub use erasing::{Tracer, can_forget, erase};
pub use history::differences;
pub use names::is_row_above;
pub use pool::{Pool, Unlinked};
pub use shift::Shift;
pub use undo::Undo;
pub use upkeep::release_links;

use crate::os::Volume;
use crate::scan::PathSet;
use crate::store::Layout;

const NOT_COPIED: &str = "not-copied";

/// Where a workspace's repositories and their links are.
#[derive(Clone)]
pub struct Site {
    pub root: PathBuf,
    pub volume: Volume,
    pub pool: Pool,
    /// The paths that are never captured, in any scope.
    pub forgotten: Arc<PathSet>,
}

impl Site {
    pub fn new(layout: &Layout, volume: Volume) -> Self {
        Self {
            root: layout.root.clone(),
            volume,
            pool: Pool::new(layout.repositories()),
            forgotten: Arc::default(),
        }
    }

    fn path(&self, place: &str) -> PathBuf {
        names::full_path(&self.root, crate::path::from_text(place))
    }
}

/// Each `.git` and bare repository that a scan has met.
#[derive(Default)]
pub struct Found {
    pub paths: Vec<PathBuf>,
    pub quick: bool,
}

pub fn id_bytes(problem: Option<&str>) -> usize {
    if problem == Some("sha256") { 32 } else { 20 }
}
