//! How a workspace and its store stand.

use std::path::Path;

use super::Engine;
use crate::api::store::StoreSummary;
use crate::api::{
    CheckpointKind, Failure, Protection, Scope, ScopeStatus, SizedFile, Skipped, Status, StatusRequest,
    Warning,
};
use crate::error::{Error, Result};
use crate::os::disk;
use crate::path;
use crate::store::Reason;

/// How many files of a scope are named as its largest, and as left out.
const NAMED: (usize, usize) = (10, 100);
/// A snapshot that succeeds says nothing about these.
const LASTING_FAULTS: [&str; 2] = ["TIMEOUT", "INTERNAL"];

fn failure(error: Error) -> Failure {
    Failure {
        code: serde_json::json!(error.code).as_str().unwrap_or_default().into(),
        message: error.message,
    }
}

impl Engine {
    fn scopes(&self) -> Vec<ScopeStatus> {
        let objects = &self.store.objects;
        let mut found = self.scanner.inventory(self.settings.protect, &objects.large);
        for (path, entry) in self.scanner.outside.files() {
            let size = entry.map(|entry| {
                entry
                    .blob()
                    .and_then(|oid| objects.size(oid).ok())
                    .ok_or(entry.uncovered().map_or("unreadable", Reason::name))
            });
            found.extend(size.map(|size| (Scope::Outside, path, size)));
        }
        let status = |scope: Scope| {
            let own = || found.iter().filter(move |(own, ..)| *own == scope);
            let mut covered: Vec<_> = own().filter_map(|(_, path, size)| Some((size.ok()?, path))).collect();
            covered.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
            let left_out = || own().filter_map(|(_, path, size)| Some((path, size.err()?)));
            ScopeStatus {
                scope,
                on: self.settings.protect.has(scope),
                files: covered.len() as u64,
                bytes: covered.iter().map(|(size, _)| size).sum(),
                largest: covered
                    .iter()
                    .take(NAMED.0)
                    .map(|(bytes, path)| SizedFile { path: path::to_text(path), bytes: *bytes })
                    .collect(),
                left_out: left_out()
                    .take(NAMED.1)
                    .map(|(path, reason)| Skipped { path: path::to_text(path), reason: reason.into() })
                    .collect(),
                left_out_count: left_out().count() as u64,
            }
        };
        [Scope::Ignored, Scope::Large, Scope::Outside].map(status).into()
    }

    fn lasting_fault(&self, session: &str) -> Option<Failure> {
        let last =
            self.timeline.state.of_session(session).rfind(|own| own.checkpoint.kind == CheckpointKind::Turn);
        last?.checkpoint.details.unprotected.clone().filter(|own| LASTING_FAULTS.contains(&&*own.code))
    }

    pub fn report(&mut self, StatusRequest { afresh, session, limit }: StatusRequest) -> Result<Status> {
        let failed = if afresh == Some(true) { self.warm_up().err() } else { None };
        self.progress.check()?;
        let mut status = self.status()?;
        status.problem = failed.map(failure).or(status.problem).or_else(|| self.lasting_fault(&session?));
        if status.problem.is_some() {
            status.protection = Protection::Unprotected;
        }
        for list in [&mut status.skipped, &mut status.uncovered] {
            list.truncate(limit.unwrap_or(u64::MAX) as usize);
        }
        Ok(status)
    }

    pub fn status(&mut self) -> Result<Status> {
        let (skipped, mut warnings) = self.scanner.report();
        let upkeep = self.upkeep();
        warnings.extend(self.settings.warnings.iter().cloned().chain(upkeep.warnings));
        warnings.extend(self.move_warnings()?.into_iter().chain(self.unfinished_warning()));
        if self.marker.upgraded_from.is_some() && self.settings.protect.has(Scope::Ignored) {
            let message = "Ignored files such as .env are now kept in the store too, which only your account can read. \
                To turn that off, set protect.ignored to false.";
            warnings.push(Warning::new("SCOPES_ADDED", message));
        }
        let mut scopes = self.scopes();
        let (git, not_copied) =
            self.repositories.status(&self.store.objects, self.settings.protect.has(Scope::Repository));
        scopes.insert(Scope::Repository as usize, git);
        warnings.extend(not_copied);
        let has_all_large = scopes.iter().all(|own| own.scope != Scope::Large || own.left_out_count == 0);
        let is_kept = |file: &Skipped| has_all_large && file.reason == Reason::TooLarge.name();
        let uncovered: Vec<_> = skipped.iter().filter(|file| !is_kept(file)).cloned().collect();
        let (totals, limit) = (self.scanner.totals(), self.settings.max_files);
        // A turn may end past the limit, but the next cannot begin there.
        let refusal = self
            .problem
            .clone()
            .or_else(|| (totals.files > limit).then(|| self.scanner.too_many_files(limit)));
        let mut problem = refusal.map(failure);
        if problem.is_none() && totals.files == 0 && totals.has_left_out {
            let message =
                "Every file in this folder is ignored or excluded, so no change to one can be undone.";
            warnings.push(Warning::new("NOTHING_COVERED", message));
            problem = Some(Failure { code: "NOTHING_COVERED".into(), message: message.into() });
        }
        let protection = match problem {
            Some(_) => Protection::Unprotected,
            None if uncovered.is_empty() => Protection::Protected,
            None => Protection::Partial,
        };
        let text = |path: &Path| path.display().to_string();
        let (dir, checkpoints) = (&self.store.layout.dir, self.timeline.state.points.len() as u64);
        let bytes = disk::tree_bytes(dir);
        Ok(Status {
            store: StoreSummary { dir: text(dir), bytes, checkpoints },
            root: text(&self.root.path),
            git_dir: text(&self.store.layout.git()),
            bytes,
            interrupted: self.is_interrupted()?,
            checkpoints,
            evidence: self.evidence.status(),
            watching: self.scanner.is_watching(),
            turns_since_maintenance: upkeep.turns_since_maintenance,
            bytes_after_repack: upkeep.bytes_after_repack,
            covered: totals.files,
            ignored: totals.noted,
            forgotten: self.timeline.state.erasure.paths.clone(),
            scopes,
            protection,
            problem,
            skipped_count: skipped.len() as u64,
            uncovered_count: uncovered.len() as u64,
            skipped,
            uncovered,
            warnings,
        })
    }
}
