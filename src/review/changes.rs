//! What some changes did to each file, and how that stands on the disk now.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::api::review::{HunkState, Place, Side};
use crate::api::{FileDiff, FileStatus, flag};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::plan::{
    self, Blobs, Budget, History, Lines, Merged, Named, Outline, Presenter, Run, Showing, Text, Weave,
};
use crate::progress::Progress;
use crate::store::folder::alike;
use crate::store::{Browser, Entry, Objects, Oid, Snapshot, outside};
use crate::timeline::{OwnedChange, UndoneHunk};

/// All that it takes to compare, so that it can be done without the store's lock.
pub struct Comparison {
    pub objects: Objects,
    pub changes: Vec<OwnedChange>,
    pub now: Option<Oid>,
    /// What has been undone is left out, and so is a file that only restores have changed.
    pub is_net: bool,
    pub undone: HashMap<RelPath, Vec<UndoneHunk>>,
    pub paths: Option<Named>,
}

/// One row.
pub struct Compared {
    pub outline: Outline,
    /// Of a text file.
    pub weave: Option<Weave>,
}

fn mode_and_kind(entry: Option<Entry>) -> Option<(Option<u16>, bool)> {
    entry.map(|entry| match entry {
        Entry::File { mode, .. } => (Some(mode), true),
        _ => (None, false),
    })
}

impl Comparison {
    fn outlines(&self) -> Result<Vec<Outline>> {
        let objects = &self.objects;
        let history = History::of(objects, &self.changes)?;
        let mut outlines = plan::outline(objects, &history, self.paths.as_ref())?;
        let Some(now) = self.now.map(|id| Snapshot::read(objects, id)).transpose()? else {
            return Ok(outlines);
        };
        let (mut inside, outside) =
            (Browser::new(objects, now.root), outside::read(objects, now.annex.outside)?);
        let mut standing = Vec::with_capacity(outlines.len());
        for mut outline in outlines.drain(..) {
            let Outline { file, trail, changes, has_log, .. } = &mut outline;
            let (path, old_path) =
                (path::from_text(&file.path), file.old_path.as_deref().map(path::from_text));
            let now = match outside::is_outside(&path) {
                true => outside.get(&path).copied().unwrap_or(trail.now),
                false => inside.get(&path)?,
            };
            let mut is_back = match &old_path {
                Some(old_path) => {
                    now.is_none() && (trail.first().is_none() || inside.get(old_path)?.is_some())
                }
                None => alike(now, trail.first()) && !*has_log && file.status != FileStatus::Uncovered,
            };
            // What cannot be read now is shown as the changes left it.
            match now {
                _ if is_back && old_path.is_some() => {
                    trail.now = inside.get(old_path.as_ref().unwrap_or(&path))?
                }
                None | Some(Entry::File { .. }) => trail.now = now,
                _ => trail.is_contested |= !alike(now, trail.last()) && file.status != FileStatus::Uncovered,
            }
            // Only its name has been taken back, by hand. An undo finds that file in its way.
            let is_edited = |entry| matches!(entry, Some(Entry::File { .. })) && !alike(entry, trail.first());
            if self.is_net
                && is_back
                && trail.first().is_some()
                && is_edited(trail.last())
                && is_edited(trail.now)
                && let Some(old_path) = file.old_path.take()
            {
                (file.path, file.status) = (old_path, FileStatus::Modified);
                (is_back, trail.is_contested) = (false, true);
            }
            trail.undone = history.undone_since(changes, self.undone.get(&path));
            let by_turns =
                changes.iter().map(|position| &self.changes[*position]).filter(|own| !own.by_restore);
            file.stamp = by_turns.map(|change| change.order).max().filter(|_| self.is_net);
            if !self.is_net || (file.stamp.is_some() && !is_back) {
                standing.push(outline);
            }
        }
        Ok(standing)
    }

    /// Hands each row to `finish`, so that only a few files are held at a time.
    pub fn each<T: Send>(
        &self,
        progress: &Progress,
        finish: impl Fn(Blobs, Compared) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let blobs = Blobs { objects: &self.objects, merged: &Merged::new(), budget: &Budget::for_merges() };
        let compare = |outline: Outline| {
            progress.check()?;
            let Outline { file, trail, is_database, .. } = &outline;
            let mut weave = if *is_database { None } else { trail.weave(blobs)? };
            // A new file that is gone again collides with nothing.
            if trail.first().is_none() && trail.now.is_none() {
                for hunk in weave.iter_mut().flat_map(|weave| &mut weave.hunks) {
                    hunk.state = HunkState::Undone;
                }
            }
            if self.is_net {
                weave = weave.map(Weave::without_undone);
                let [first, last, now] = [trail.first(), trail.last(), trail.now].map(mode_and_kind);
                let has_more = file.old_path.is_some() || (first != last && first != now);
                if !has_more && weave.as_ref().is_some_and(|weave| weave.hunks.is_empty()) {
                    return Ok(None);
                }
            }
            finish(blobs, Compared { outline, weave }).map(Some)
        };
        let outlines = self.outlines()?;
        let _packs = self.objects.keep_open(outlines.len());
        outlines.into_par_iter().map(compare).filter_map(Result::transpose).collect()
    }
}

impl Compared {
    /// The file before and after, but for the bytes of a text, which are its weave's.
    pub fn entries(&self) -> [Option<Entry>; 2] {
        let trail = &self.outline.trail;
        [trail.first(), trail.last()].map(|entry| entry.filter(|entry| !entry.is_folder()))
    }

    pub fn text(&self, side: Side) -> Option<&Text> {
        self.weave.as_ref().map(|weave| if side == Side::Before { &weave.before } else { &weave.after })
    }

    /// Where on the disk now its hunks are, but for those that are undone.
    pub fn places(&self) -> Vec<Place> {
        let Outline { file, trail, .. } = &self.outline;
        let hunks = self.weave.iter().filter(|_| !trail.is_deleted_since()).flat_map(Weave::open);
        let places = hunks.map(|hunk| Place {
            path: file.path.clone(),
            line: hunk.now.start as u64 + 1,
            lines: hunk.now.len() as u64,
        });
        places.collect()
    }

    /// With its counts, and given `showing` with its patch and hunks.
    pub fn described(self, blobs: Blobs, showing: Option<Showing>) -> Result<FileDiff> {
        let [first, last] = self.entries();
        let Self { outline: Outline { mut file, trail, is_database, .. }, weave } = self;
        let (new, old) =
            (path::from_text(&file.path), path::from_text(file.old_path.as_ref().unwrap_or(&file.path)));
        let mut sides = [first.map(|_| &old[..]), last.map(|_| &new[..])];
        let mut lines = Lines { hunks: showing.map(|_| Vec::new()), binary: is_database, ..Lines::default() };
        if let Some(weave) = &weave {
            let runs: Vec<Run> = weave
                .hunks
                .iter()
                .map(|hunk| Run { old: hunk.before.clone(), new: hunk.after.clone() })
                .collect();
            lines.deletions = runs.iter().map(|run| run.old.len() as u64).sum();
            lines.additions = runs.iter().map(|run| run.new.len() as u64).sum();
            file.conflict = flag(weave.hunks.iter().any(|hunk| hunk.state == HunkState::Conflict));
            if let Some(showing) = showing.filter(|_| !runs.is_empty()) {
                sides[0] = sides[0].or((weave.before.count() > 0).then_some(&old[..]));
                let (old, new) = (&weave.before, &weave.after);
                lines.hunks = Some(plan::blocks(old, new, &runs));
                lines.latin1 = showing.is_latin1(weave.texts());
                let (room, latin1) = ([showing.max_chars; 2], lines.latin1);
                let mut presenter = Presenter { trail: &trail, weave, old, new, sides, room, latin1 };
                file.hunks = Some(
                    weave.hunks.iter().zip(runs).map(|(hunk, run)| presenter.present(hunk, run)).collect(),
                );
            }
        } else if file.status != FileStatus::Uncovered {
            if !is_database {
                lines.add_entries(blobs, first, last)?;
            }
            let is_as_known = alike(trail.now, trail.last()) || alike(trail.now, trail.first());
            file.conflict = flag(trail.is_contested || trail.has_others_between() || !is_as_known);
        }
        Ok(plan::with_lines(file, lines, sides, showing.map_or(0, |showing| showing.max_chars)))
    }
}
