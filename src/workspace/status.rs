//! How a workspace and its store stand.

use std::path::Path;

use super::Engine;
use crate::api::{Failure, Protection, Status, Warning};
use crate::error::Result;
use crate::os::disk;

impl Engine {
    pub fn status(&mut self) -> Result<Status> {
        let (skipped, mut warnings) = self.scanner.report();
        let upkeep = self.upkeep();
        warnings.extend(self.settings.warnings.iter().cloned().chain(upkeep.warnings));
        let (totals, limit) = (self.scanner.totals(), self.settings.max_files);
        // A turn may end past the limit, but the next cannot begin there.
        let refusal = self
            .problem
            .clone()
            .or_else(|| (totals.files > limit).then(|| self.scanner.too_many_files(limit)));
        let mut problem = refusal.map(|error| Failure {
            code: serde_json::json!(error.code).as_str().unwrap_or_default().into(),
            message: error.message,
        });
        if problem.is_none() && totals.files == 0 && totals.has_left_out {
            let message =
                "Every file in this folder is ignored or excluded, so no change to one can be undone.";
            warnings.push(Warning::new("NOTHING_COVERED", message));
            problem = Some(Failure { code: "NOTHING_COVERED".into(), message: message.into() });
        }
        let protection = match problem {
            Some(_) => Protection::Unprotected,
            None if skipped.is_empty() => Protection::Protected,
            None => Protection::Partial,
        };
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
            covered: totals.files,
            ignored: totals.noted,
            scopes: Vec::new(),
            protection,
            problem,
            skipped,
            warnings,
        })
    }
}
