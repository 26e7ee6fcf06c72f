//! The repositories' part in a snapshot and in maintenance.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Engine, Workspace};
use crate::error::Result;
use crate::os::disk::Lock;
use crate::repository::Unlinked;
use crate::timeline::Retention;
use crate::{os, repository};

impl Engine {
    /// The disk is to have `wanted` bytes free beside its reserve.
    pub(super) fn release_git_objects(&self, wanted: u64) -> Result<()> {
        let (objects, retention) = (&self.store.objects, Retention::new(&self.timeline.state, os::now_ms()));
        let snapshots =
            [[retention.protected(), self.needed_now()?].concat(), retention.live().into_iter().collect()];
        let quota = self.settings.max_store_bytes.saturating_sub(objects.bytes());
        repository::release_links(&self.repositories.site.pool, objects, snapshots, [quota, wanted])
    }
}

impl Workspace {
    /// Copies git's objects that could not be linked. Tests that count I/O steps do without.
    pub(super) fn copy_objects_if_due(self: &Arc<Self>, engine: &mut Engine) {
        let files = std::mem::take(&mut engine.repositories.to_copy);
        if !files.is_empty() && !cfg!(test) && !self.closing.load(Relaxed) {
            // What is not copied is reported by `status`, and tried again after the next start.
            let _ = self.in_background(move |workspace| drop(workspace.copy_objects(files)));
        }
    }

    fn copy_objects(self: &Arc<Self>, files: Vec<Unlinked>) -> Result<()> {
        // Nothing is forgotten while this is held, so what the pool bars stays true.
        let Some(_lock) = Lock::wait_unless(&self.layout().copying_lock(), &self.closing)? else {
            return Ok(());
        };
        let (pool, quota) = self
            .locked(|engine| Ok((engine.repositories.site.pool.clone(), engine.settings.max_store_bytes)))?;
        pool.copy_in(files, quota, &self.closing)
    }
}
