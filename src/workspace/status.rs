//! How a workspace and its store stand.

use std::path::Path;

use super::Engine;
use crate::api::{Protection, Status};
use crate::error::Result;
use crate::os::disk;

impl Engine {
    pub fn status(&mut self) -> Result<Status> {
        let (skipped, mut warnings) = self.scanner.report();
        let upkeep = self.upkeep();
        warnings.extend(self.settings.warnings.iter().cloned().chain(upkeep.warnings));
        let text = |path: &Path| path.display().to_string();
        Ok(Status {
            root: text(&self.root.path),
            git_dir: text(&self.store.layout.git()),
            bytes: disk::tree_bytes(&self.store.layout.dir),
            interrupted: self.is_interrupted()?,
            checkpoints: self.timeline.state.points.len() as u64,
            watching: self.scanner.is_watching(),
            turns_since_maintenance: upkeep.turns_since_maintenance,
            bytes_after_repack: upkeep.bytes_after_repack,
            protection: if skipped.is_empty() { Protection::Protected } else { Protection::Partial },
            covered: self.scanner.file_count(),
            ignored: 0,
            problem: None,
            skipped,
            warnings,
        })
    }
}
