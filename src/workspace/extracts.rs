//! A checkpoint's files in another folder: once for an export, and state after state for a bisection.

use std::sync::Arc;

use super::snapshots::{Purpose, Take};
use super::{Engine, Workspace, paths};
use crate::api::terminal::{BisectAnswer, BisectRequest, BisectStep, ExportRequest, Exported, Verdict};
use crate::api::{Scopes, Skipped};
use crate::error::{Code, Doing, Result};
use crate::extract::{Contents, Item, Lender, Likenesses, Scratch, Target};
use crate::os::{Dir, disk};
use crate::path;
use crate::store::{Oid, Reason, Snapshot};
use crate::timeline::bisect::{Next, Search};

pub struct Bisection {
    search: Search,
    lender: Lender,
    scratch: Scratch,
    /// The snapshot that is in the copy, and awaits its verdict.
    testing: Option<Oid>,
}

impl Engine {
    fn contents_of(&self, snapshot: Oid, view: Scopes) -> Result<Contents> {
        let objects = &self.store.objects.in_view(view);
        Contents::of(objects, Snapshot::read(objects, snapshot)?.root)
    }

    /// If it fails, the folder is left as it was.
    pub fn export(&mut self, ExportRequest { id, folder, before }: ExportRequest) -> Result<Exported> {
        let details = &self.by_prefix(&id)?.checkpoint.details;
        let snapshot = if before == Some(true) { details.before } else { details.after };
        let snapshot = snapshot.ok_or_else(|| Code::NoPoint.error("This checkpoint has no snapshot."))?;
        let (contents, to) = (self.contents_of(snapshot, Scopes::ALL)?, paths::resolve("folder", &folder)?);
        let was_there = to.symlink_metadata().is_ok();
        if was_there && !(to.is_dir() && disk::list(&to)?.is_empty()) {
            return Err(Code::BadRequest
                .error(format!("{folder:?} is taken. An export needs a new or an empty folder.")));
        }
        disk::create_folders(&to)?;
        let mut target = Target::new(Dir::open(&to).doing("open", &to)?);
        let written = target.write(&contents, &self.store.objects, &self.progress);
        if let Err(error) = written.and_then(|()| target.close_folders(&contents)) {
            target.prune(&Contents::default())?;
            drop(target);
            return if was_there { Err(error) } else { disk::remove_tree(&to).and(Err(error)) };
        }
        let files =
            contents.items.values().filter(|item| !matches!(item, Item::Folder { .. })).count() as u64;
        let left_out = contents.lacking.iter().filter(|(_, reason)| *reason != Reason::Reserved);
        let named = |(path, reason): &(Vec<u8>, Reason)| Skipped {
            path: path::to_text(path),
            reason: reason.name().into(),
        };
        Ok(Exported { files, left_out: left_out.map(named).collect() })
    }

    fn prepare_bisection(
        &mut self,
        BisectRequest { temporary, good, bad }: BisectRequest,
    ) -> Result<Bisection> {
        let temporary = paths::resolve("temporary", &temporary)?;
        if temporary.starts_with(&self.root.path) {
            return Err(Code::BadRequest
                .error("The temporary folder is inside the workspace. Set TMPDIR to another."));
        }
        let now = self.take(Take { purpose: Purpose::Undo, ..Take::default() })?;
        let whole =
            |typed: Option<String>| typed.map(|id| Ok(&*self.by_prefix(&id)?.checkpoint.id)).transpose();
        let mut likenesses = Likenesses::new(self.store.objects.in_view(Scopes::ALL));
        let search = Search::new(&self.timeline.state, now, whole(good)?, whole(bad)?, |snapshot| {
            likenesses.of(snapshot)
        })?;
        let lender = Lender {
            root: self.root.path.clone(),
            uncovered: self.contents_of(now, Scopes::default())?.lacking,
            reserved: self.reserved.clone(),
            resolve: paths::canonical_so_far,
        };
        let scratch = Scratch::create(&temporary, self.root.path.file_name().unwrap_or("root".as_ref()))?;
        Ok(Bisection { search, lender, scratch, testing: None })
    }
}

impl Workspace {
    pub fn begin_bisect(self: &Arc<Self>, request: BisectRequest) -> Result<BisectStep> {
        self.advance(self.locked(|engine| engine.prepare_bisection(request))?)
    }

    pub fn continue_bisect(self: &Arc<Self>, BisectAnswer { verdict }: BisectAnswer) -> Result<BisectStep> {
        let taken = self.engine.lock().bisection.take();
        let mut bisection = taken.ok_or_else(|| Code::BadRequest.error("No bisection is under way."))?;
        bisection.testing.take().into_iter().for_each(|snapshot| bisection.search.record(snapshot, verdict));
        self.advance(bisection)
    }

    /// The bisection is kept, and its copy with it, only while it waits for a verdict.
    fn advance(self: &Arc<Self>, mut bisection: Bisection) -> Result<BisectStep> {
        let folder = bisection.scratch.path.display().to_string();
        loop {
            match bisection.search.next()? {
                Next::Found { good, bad } => return Ok(BisectStep { stop: bad, folder, good: Some(good) }),
                Next::Test(snapshot, stop) if self.reset(&mut bisection, snapshot)? => {
                    self.engine.lock().bisection = Some(Bisection { testing: Some(snapshot), ..bisection });
                    return Ok(BisectStep { stop, folder, good: None });
                }
                Next::Test(snapshot, _) => bisection.search.record(snapshot, Verdict::Skip),
            }
        }
    }

    /// False if the snapshot has expired meanwhile. An agent's tools wait only while the store is read.
    fn reset(
        self: &Arc<Self>,
        Bisection { lender, scratch, .. }: &mut Bisection,
        snapshot: Oid,
    ) -> Result<bool> {
        let (contents, progress) = self.locked(|engine| {
            let is_kept = engine.timeline.state.snapshots.contains_key(&snapshot);
            Ok((
                is_kept.then(|| engine.contents_of(snapshot, Scopes::ALL)).transpose()?,
                engine.progress.clone(),
            ))
        })?;
        let Some(mut contents) = contents else { return Ok(false) };
        lender.complete(&mut contents, &scratch.path, &progress)?;
        scratch.target.prune(&contents)?;
        self.locked(|engine| scratch.target.write(&contents, &engine.store.objects, &progress))?;
        let lent = self.pool.install(|| lender.lend(&contents, &mut scratch.target, &progress));
        progress.stop();
        lent.and_then(|()| scratch.settle()).map(|()| true)
    }
}
