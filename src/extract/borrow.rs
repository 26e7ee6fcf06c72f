//! What a copy needs and no snapshot has: the workspace's dependencies and other uncovered files, as they are now.

use std::io::{self, BufReader};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Contents, Item, Target};
use crate::error::{Doing, Result};
use crate::os::{self, Dir, Kind, Stamp};
use crate::path::{self, RelPath};
use crate::progress::Progress;
use crate::sqlite;
use crate::store::Reason;

pub struct Lender {
    pub root: PathBuf,
    /// What a snapshot of now leaves out, with no scope in view.
    pub uncovered: Vec<(RelPath, Reason)>,
    pub reserved: Vec<RelPath>,
    /// Where a path really leads, though its last names may not exist.
    pub resolve: fn(&Path) -> PathBuf,
}

/// What has gone meanwhile, or may not be read, is passed over.
fn if_there<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if os::is_gone(&error) || os::is_unreadable(&error) => Ok(None),
        other => other.map(Some),
    }
}

impl Lender {
    fn open(&self) -> Result<Dir> {
        Dir::open(&self.root).doing("open the workspace", &self.root)
    }

    /// A repository's data names its worktrees, so none is lent. Nor is a log to another version of its database.
    fn is_barred(&self, path: &RelPath, contents: &Contents) -> bool {
        let database = sqlite::owner_of(path).and_then(|owner| contents.items.get(owner));
        os::is_git_name(path::split(path).1, true)
            || self.reserved.contains(path)
            || matches!(database, Some(Item::Stored(_)))
    }

    /// Adds them where the snapshot has nothing, and makes every link stay out of the workspace.
    pub fn complete(&self, contents: &mut Contents, copy: &Path, progress: &Progress) -> Result<()> {
        let has_folder =
            |path: &[u8]| path.is_empty() || matches!(contents.items.get(path), Some(Item::Folder { .. }));
        let is_wanted = |(path, reason): &&(RelPath, Reason)| {
            !matches!(reason, Reason::Repository | Reason::Reserved) && has_folder(path::split(path).0)
        };
        let mut paths: Vec<_> = self
            .uncovered
            .iter()
            .chain(&contents.lacking)
            .filter(is_wanted)
            .map(|(path, _)| path.clone())
            .collect();
        paths.sort_unstable();
        paths.dedup();
        let root = self.open()?;
        while let Some(path) = paths.pop() {
            progress.check()?;
            let look = || {
                let (folder, name) = path::split(&path);
                let dir = root.descend(folder)?;
                let stat = dir.stat(name)?;
                Ok(match stat.kind {
                    Kind::Folder => Some((Item::Folder { mode: stat.stamp.mode }, dir.child(name)?.list()?)),
                    Kind::Link => Some((Item::Link { target: dir.read_link(name)? }, Vec::new())),
                    Kind::File => Some((Item::Borrowed(stat.stamp), Vec::new())),
                    Kind::Special | Kind::Placeholder => None,
                })
            };
            if !self.is_barred(&path, contents)
                && let Some(Some((item, inside))) = if_there(look()).doing_to("read", &path)?
                && let Item::Folder { .. } = contents.items.entry(path.clone()).or_insert(item)
            {
                paths.extend(inside.iter().map(|(name, _)| path::join(&path, name)));
            }
        }
        contents.items.retain(|path, item| match item {
            Item::Link { target } => self.redirect(path, target, copy).map(|new| *target = new).is_some(),
            _ => true,
        });
        Ok(())
    }

    /// The target that a link has in the copy. One to a folder above the workspace gets none.
    fn redirect(&self, link: &[u8], target: &[u8], copy: &Path) -> Option<Vec<u8>> {
        let (folder, typed) = (path::split(link).0, PathBuf::from(os::from_bytes(target)));
        let mut rest = typed.components().filter(|part| *part != Component::CurDir).peekable();
        let ups = std::iter::from_fn(|| rest.next_if_eq(&Component::ParentDir)).count();
        if ups <= path::names(folder).count() && rest.all(|part| matches!(part, Component::Normal(_))) {
            return Some(target.to_vec());
        }
        let place = (self.resolve)(&self.root.join(os::from_bytes(folder)).join(typed));
        let place = match place.strip_prefix(&self.root) {
            Ok(inside) => copy.join(inside),
            Err(_) if self.root.starts_with(&place) => return None,
            Err(_) => place,
        };
        // On Windows a final slash marks a link to a folder.
        Some(
            [os::to_bytes(place.as_os_str()), Vec::from_iter(target.ends_with(b"/").then_some(b'/'))]
                .concat(),
        )
    }

    /// Copies keep their times, so that a build takes the snapshot's files for newer than what was built from others.
    pub fn lend(&self, contents: &Contents, target: &mut Target, progress: &Progress) -> Result<()> {
        let (root, can_reflink) = (self.open()?, AtomicBool::new(true));
        let copy = |dir: &Dir, path: &[u8], stamp: &Stamp| {
            let (folder, name) = path::split(path);
            let opened = if_there(root.descend(folder).and_then(|from| from.read_file(name, stamp.size)))?;
            let Some((source, _)) = opened.filter(|(_, stat)| stat.kind == Kind::File) else { return Ok(()) };
            let output = match can_reflink.load(Relaxed).then(|| dir.reflink(&source, name)) {
                Some(Ok(clone)) => clone,
                _ => {
                    can_reflink.store(false, Relaxed);
                    let mut output = dir.create_file(name)?;
                    io::copy(&mut BufReader::with_capacity(256 << 10, source), &mut output)?;
                    output
                }
            };
            output.set_modified(stamp.modified).and_then(|()| output.set_access(stamp.mode, None))
        };
        let make = |dir: &Dir, path: &[u8], item: &Item| match item {
            Item::Borrowed(stamp) => copy(dir, path, stamp).doing_to("copy", path),
            _ => Ok(()),
        };
        target.fill(contents, |item| matches!(item, Item::Borrowed(_)), progress, make)
    }
}
