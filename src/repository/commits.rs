//! What the commits say about a ref's row: their subjects, how many come and go, and whether they were pushed.

use git2::{Odb, Oid, Repository};

use super::Site;
use super::refs;

/// Commits are counted up to this many.
const MOST_COUNTED: usize = 1000;
const LONGEST_SUBJECT: usize = 200;

/// A repository's commits, with those that only the pool has.
pub struct Commits(pub Repository);

impl Commits {
    pub fn open(site: &Site, place: &str) -> Option<Self> {
        let repository = refs::open(&site.path(place)).or_else(|_| Repository::from_odb(Odb::new()?)).ok()?;
        repository.odb().ok()?.add_disk_alternate(site.pool.path(b"objects").to_str()?).ok()?;
        Some(Self(repository))
    }

    /// The commit that a ref's value leads to.
    pub fn peel(&self, value: &str) -> Option<Oid> {
        Some(self.0.find_object(value.parse().ok()?, None).ok()?.peel_to_commit().ok()?.id())
    }

    pub fn subject(&self, id: Oid) -> Option<String> {
        let commit = self.0.find_commit(id).ok()?;
        let subject = String::from_utf8_lossy(commit.summary_bytes()?);
        Some(
            subject
                .chars()
                .map(|c| if c.is_control() { '\u{fffd}' } else { c })
                .take(LONGEST_SUBJECT)
                .collect(),
        )
    }

    /// Those that `tip` has and none of `others`.
    pub fn only_in(&self, tip: Oid, others: impl IntoIterator<Item = Oid>) -> Option<Vec<Oid>> {
        let mut walk = self.0.revwalk().ok()?;
        walk.push(tip).ok()?;
        others.into_iter().for_each(|other| _ = walk.hide(other));
        walk.take(MOST_COUNTED).collect::<Result<_, _>>().ok()
    }
}

/// The last commit that was pushed to a remote-tracking ref, by its log. Without a log, all of it may have been.
pub fn last_push<'a>(log: &'a [u8], value: &'a str) -> Option<&'a str> {
    let push = log.split(|byte| *byte == b'\n').rfind(|line| line.ends_with(b"\tupdate by push"));
    if log.is_empty() { Some(value) } else { str::from_utf8(push?.get(41..81)?).ok() }
}
