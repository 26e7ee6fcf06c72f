//! Whether a command's processes can have made a change. Each rule names something that they must have done to make
//! it, and doubts the change only if they are known not to have done that.

use std::collections::HashSet;
use std::path::Path;

use super::touches::{Touches, Version, Way};
use super::trace::Trace;
use crate::api::authors::Doubt;
use crate::os::counters::{Inode, Paging};
use crate::os::{self, Dir, Stamp, processes};
use crate::path;
use crate::store::{Difference, Entry, Objects, Oid};

/// How soon after a save an editor has removed its backup.
const BACKUP_LIFE: i64 = 1_000_000_000;
const LARGEST_COMPARED: u64 = 64 << 20;

pub struct Judge<'a> {
    pub trace: &'a Trace,
    pub touches: &'a Touches,
    pub objects: &'a Objects,
    pub root: &'a Path,
    pub device: u64,
    pub paging: Paging,
    /// The contents that the interval has removed or replaced. A reflink of one no longer shows as such.
    pub gone: &'a HashSet<Oid>,
    pub ran_editor: bool,
}

/// A run of one file's versions that have the same verdict.
pub struct Part<'a> {
    /// `None` is the file as the snapshot has it.
    pub end: Option<&'a Version>,
    pub doubt: Option<Doubt>,
}

pub struct Verdict<'a> {
    pub doubt: Doubt,
    /// Oldest first, if the command's writes can be told from the others.
    pub parts: Vec<Part<'a>>,
}

#[derive(Clone, Copy)]
enum Contents<'a> {
    Absent,
    Stored(Oid),
    Read(&'a [u8]),
}

/// One write of a file, or several that were not seen apart.
struct Step<'a> {
    since: i64,
    /// A time by which it was over.
    returned: Option<i64>,
    stamp: Stamp,
    inode: Option<Inode>,
    way: Way,
    is_flushed: bool,
    old: Contents<'a>,
    new: Contents<'a>,
}

/// The fewest bytes to write into `old` to get `new`. Cutting it short and adding zeros take none.
fn least_written(old: &[u8], new: &[u8]) -> u64 {
    let earlier = old.iter().chain(std::iter::repeat(&0));
    new.iter().zip(earlier).filter(|(new, old)| new != old && **new != 0).count() as u64
}

impl<'a> Judge<'a> {
    /// `stamp` is that of the file that the new snapshot has.
    pub fn verdict(&self, difference: &Difference, stamp: Option<Stamp>) -> Option<Verdict<'a>> {
        let Difference { path, before, after } = difference;
        let whole = |doubt| Verdict { doubt, parts: Vec::new() };
        let (Some(Entry::File { oid, .. }), Some(stamp)) = (*after, stamp) else {
            return self.is_strangers_move(difference).then(|| whole(Doubt::Idle));
        };
        if before.and_then(Entry::blob) == Some(oid) {
            return self.was_touched_while_idle(path).then(|| whole(Doubt::Idle));
        }
        let touch = self.touches.of(path);
        let versions = touch.map_or(&[][..], |touch| &touch.versions);
        let last_event = touch.and_then(|touch| touch.spans.last()).map(|(_, to)| *to);
        let old = before.and_then(Entry::blob).map_or(Contents::Absent, Contents::Stored);
        let unknown = Way { has_arrived: true, modified_from: None };
        let mut step = Step {
            since: self.trace.start(),
            returned: None,
            stamp,
            inode: None,
            way: unknown,
            is_flushed: false,
            old,
            new: old,
        };
        let (mut parts, mut latest) = (Vec::<Part>::new(), before.and_then(Entry::blob));
        // What was read after the scan belongs to the next interval.
        let earlier = versions.iter().take_while(|version| version.stamp.changed <= stamp.changed);
        for version in earlier.map(Some).chain([None]) {
            let id = version.map_or(oid, |own| Oid::of(crate::store::ObjectKind::Blob, &own.contents));
            step = Step {
                stamp: version.map_or(stamp, |own| own.stamp),
                returned: version.map(|own| own.read.1).or(last_event),
                inode: version.map(|own| own.inode),
                way: version.map(|own| own.way).or(touch.map(|touch| touch.way)).unwrap_or(unknown),
                is_flushed: version.is_some_and(|own| own.is_flushed),
                old: step.new,
                new: version.map_or(Contents::Stored(oid), |own| Contents::Read(&own.contents)),
                ..step
            };
            if latest.replace(id) != Some(id) {
                let doubt = self.doubt(path, &step);
                parts.pop_if(|last| last.doubt == doubt);
                parts.push(Part { end: version, doubt });
            }
            step.since = version.map_or(step.since, |own| own.read.0);
        }
        parts.last_mut()?.end = None;
        let doubt = parts.iter().filter_map(|part| part.doubt).find(|own| *own != Doubt::Idle);
        if parts.iter().all(|part| part.doubt.is_some()) {
            return Some(whole(doubt.unwrap_or(Doubt::Idle)));
        }
        parts.iter().find_map(|part| part.doubt)?;
        // Beside a command that writes all the time, a version that it can have written may still be another's.
        let parts = if self.trace.writes_seldom() { parts } else { Vec::new() };
        Some(Verdict { doubt: Doubt::Mixed, parts })
    }

    fn was_touched_while_idle(&self, path: &[u8]) -> bool {
        let is_idle = |(from, to): &(i64, i64)| self.trace.was_idle(*from, *to);
        self.touches.of(path).is_some_and(|touch| touch.spans.iter().all(is_idle))
    }

    /// A removal, a folder, a link or a file that is not stored. No counter sees these, but they take a running process.
    fn is_strangers_move(&self, Difference { path, after, .. }: &Difference) -> bool {
        let has_moved = |own: &&[u8]| self.touches.of(own).is_some_and(|touch| touch.is_gone.is_some());
        let mut above = path::ancestors(path).filter(has_moved).peekable();
        match after {
            // What happens inside it raises no event for the folder.
            Some(Entry::Uncovered { folder: true, .. }) => false,
            None if self.touches.of(path).is_none() => {
                above.peek().is_some() && above.all(|own| self.was_touched_while_idle(own))
            }
            _ => self.was_touched_while_idle(path) && above.all(|own| self.was_touched_while_idle(own)),
        }
    }

    fn doubt(&self, path: &[u8], step: &Step) -> Option<Doubt> {
        let Step { since, stamp: Stamp { modified, changed, size, .. }, way, .. } = *step;
        if !(since..=changed).contains(&modified) {
            return self.was_touched_while_idle(path).then_some(Doubt::Idle);
        }
        let is_by_editor = self.had_backup(path, modified);
        let is_idle = self.trace.was_idle(modified, modified) && self.trace.was_idle(changed, changed);
        // Most of a command's own files end here, at no cost.
        let has_written_all = || {
            let work = self.trace.work(modified, changed, step.returned);
            work.is_none_or(|work| work.written.sent.min(work.written.dirtied) >= size)
        };
        if !is_by_editor && !is_idle && has_written_all() {
            return None;
        }
        let inode = step.inode.or_else(|| processes::inode_of(&self.root.join(os::from_bytes(path))))?;
        if (inode.device, inode.number) != (self.device, step.stamp.inode) {
            return None;
        }
        // Its time has been set back, as by `cp -p`.
        if inode.birth.is_some_and(|birth| birth > modified) {
            return self.was_touched_while_idle(path).then_some(Doubt::Idle);
        }
        let birth = inode.birth.filter(|birth| *birth >= since);
        if is_idle || birth.is_some_and(|birth| self.trace.was_idle(birth, birth)) {
            return Some(if is_idle { Doubt::Idle } else { Doubt::Mixed });
        }
        // An old file that was moved here, or written through a mapping, may have taken no bytes at all.
        let from = birth.or(way.modified_from.filter(|_| !way.has_arrived && !self.has_moved_folder(path)));
        let is_unwritten =
            from.is_some_and(|from| self.is_unwritten(path, step, from, birth.and(Some(inode))));
        is_unwritten.then_some(Doubt::Unwritten).or(is_by_editor.then_some(Doubt::Editor))
    }

    fn has_moved_folder(&self, path: &[u8]) -> bool {
        path::ancestors(path).any(|own| self.touches.of(own).is_some_and(|touch| touch.is_gone.is_some()))
    }

    /// Vim and the JetBrains editors keep `name~` for the moment of a save. A command that makes a backup leaves it.
    fn had_backup(&self, path: &[u8], saved: i64) -> bool {
        let backup = self.touches.of(&[path, b"~"].concat());
        let is_near = |(from, to): &(i64, i64)| *to >= saved && *from <= saved + BACKUP_LIFE;
        !self.ran_editor
            && backup.is_some_and(|own| {
                own.way.has_arrived && own.is_gone == Some(true) && own.spans.iter().any(is_near)
            })
    }

    fn load(&self, contents: Contents) -> Option<Vec<u8>> {
        match contents {
            Contents::Absent => None,
            Contents::Stored(oid) => self.objects.read_up_to(oid, LARGEST_COMPARED).ok()?,
            Contents::Read(bytes) => Some(bytes.to_vec()),
        }
    }

    /// Whether they have written too little since `from`, for a `new` inode or for the old one.
    fn is_unwritten(&self, path: &[u8], step: &Step, from: i64, new: Option<Inode>) -> bool {
        let judge = || {
            let work = self.trace.work(from.min(step.stamp.modified), step.stamp.changed, step.returned)?;
            let contents = (work.written.dirtied < step.stamp.size).then(|| self.load(step.new))??;
            let old = if new.is_some() { Vec::new() } else { self.load(step.old)? };
            let is_rewritten = step.is_flushed && !contents.starts_with(&old);
            let has_new_pages =
                new.or(step.inode.filter(|_| is_rewritten)).is_some_and(|inode| inode.has_pages)
                    && self.paging == Paging::Counted;
            // New pages are all counted, and what a command prints is not.
            let most = work.written.dirtied.max(if has_new_pages { 0 } else { work.written.sent });
            // A mapped write to a page that is dirty already shows only as a fault. Editors save text.
            let may_be_mapped = self.paging == Paging::Uncounted || (!has_new_pages && contents.contains(&0));
            let is_copy = matches!(step.new, Contents::Stored(oid) if self.gone.contains(&oid));
            if most >= least_written(&old, &contents) || (work.faulted && may_be_mapped) || is_copy {
                return None;
            }
            let (folder, name) = path::split(path);
            let dir = Dir::open(self.root).ok()?.descend(folder).ok()?;
            Some(!processes::shares_blocks(&dir, name, step.stamp.size))
        };
        judge() == Some(true)
    }
}
