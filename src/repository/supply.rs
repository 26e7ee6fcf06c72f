//! Finds the object files that a row needs, and that git has pruned or repacked since.

use std::collections::{BTreeSet, HashSet};

use git2::{ObjectType, Odb, OdbLookupFlags, Oid, Repository};

use super::commits::Commits;
use super::index::{INTENT_TO_ADD, Line};
use super::revert::{self, Blobs};
use super::steps::Item;
use super::table::Table;
use super::unit::Unit;
use super::{Site, checksums, names, refs};
use crate::error::{Doing, Result};
use crate::os::disk;
use crate::path::RelPath;
use crate::store::{Browser, Objects};

const SUBMODULE: u32 = 0o160000;

pub struct Supply<'a> {
    site: &'a Site,
    objects: &'a Objects,
    /// What the repository had earlier, and has no more.
    gone: BTreeSet<RelPath>,
    /// The repository as it is, and with the pool.
    live: Repository,
    both: Commits,
    /// The commits that its refs have, whose objects it has too.
    whole: Vec<Oid>,
    /// A partial clone fetches trees and blobs when it needs them.
    is_partial: bool,
    /// Trees of which all is in the repository.
    complete: HashSet<Oid>,
}

/// What these listings have and the unit's own has not.
pub fn gone_since(objects: &Objects, unit: &Unit, listings: &[Table]) -> Result<BTreeSet<RelPath>> {
    let mut gone = BTreeSet::new();
    for listing in listings {
        let changes = listing.changes(objects, &unit.objects)?;
        gone.extend(changes.into_iter().filter(|(.., now)| now.is_none()).map(|(name, ..)| name));
    }
    Ok(gone)
}

pub fn ids_in(text: &[u8]) -> impl Iterator<Item = Oid> {
    let words = text.split(|byte| !byte.is_ascii_hexdigit()).filter(|word| word.len() == 40);
    words.filter_map(|word| str::from_utf8(word).ok()?.parse().ok())
}

impl<'a> Supply<'a> {
    /// `None` if the repository still has all that it had.
    pub fn new(site: &'a Site, objects: &'a Objects, now: &Unit, listings: &[Table]) -> Result<Option<Self>> {
        let (gone, git_dir) = (gone_since(objects, now, listings)?, site.path(&now.about.place));
        if gone.is_empty() {
            return Ok(None);
        }
        let live = refs::open(&git_dir).map_err(refs::as_io).doing("read", &git_dir)?;
        let both = Commits::open(site, &now.about.place).ok_or(std::io::ErrorKind::InvalidFilename.into());
        let both = both.doing("read", &site.pool.dir)?;
        let tips = now.refs.rows(objects)?.into_values().chain(now.remotes.rows(objects)?.into_values());
        let whole = tips.filter_map(|value| Some(live.find_commit(value.parse().ok()?).ok()?.id())).collect();
        let is_partial = now.objects.rows(objects)?.keys().any(|name| name.ends_with(b".promisor"));
        Ok(Some(Self { site, objects, gone, live, both, whole, is_partial, complete: HashSet::new() }))
    }

    /// The objects that `wanted` names in this item, where `now` does not.
    fn tips(&self, item: &Item, now: Option<&Unit>, wanted: &Unit, blobs: &Blobs) -> Result<Vec<Oid>> {
        let (objects, is_whole, mut tips) = (self.objects, *item == Item::Whole, Vec::new());
        if let Some(name) = item.ref_name().or(is_whole.then_some(names::HEAD)) {
            tips.extend(wanted.value_of(objects, name)?.and_then(|value| value.parse::<Oid>().ok()));
        }
        if *item == Item::Stash {
            let entries = revert::stash_entries(objects, blobs, wanted)?;
            tips.extend(entries.iter().flat_map(|entry| ids_in(&entry[..40])));
        }
        if is_whole || *item == Item::Index {
            let changes =
                now.map(|now| now.index.clone()).unwrap_or_default().changes(objects, &wanted.index)?;
            let lines = changes
                .iter()
                .flat_map(|change| &change.2)
                .flat_map(|value| value.lines().filter_map(Line::parse));
            let stored = lines.filter(|line| line.mode != SUBMODULE && line.flags & INTENT_TO_ADD == 0);
            tips.extend(stored.filter_map(|line| Oid::from_bytes(&line.id).ok()));
        }
        // What logs and an operation's files name. Not every word of hex digits in them is an object.
        let log = Browser::new(objects, wanted.files).get(b"logs/HEAD")?.filter(|_| is_whole);
        let is_read =
            |path: &RelPath| if is_whole { names::belongs_to_operation(path) } else { item.owns(path) };
        let files = wanted.own.iter().filter(|(path, _)| is_read(path) && !matches!(item, Item::File(_)));
        for entry in files.map(|(_, entry)| entry).chain(&log) {
            let text = revert::blob(objects, blobs, Some(entry))?;
            tips.extend(ids_in(&text).filter(|id| self.both.0.find_object(*id, None).is_ok()));
        }
        Ok(tips)
    }

    /// All that the tips lead to and the repository lacks. Fails if the pool lacks a commit or tree too.
    fn absent(&mut self, mut pending: Vec<Oid>) -> std::result::Result<Vec<Oid>, git2::Error> {
        let (live, both) = (self.live.odb()?, &self.both.0);
        let has = |odb: &Odb, id| odb.exists_ext(id, OdbLookupFlags::NO_REFRESH);
        let (mut walk, mut trees, mut absent, all) =
            (both.revwalk()?, Vec::new(), HashSet::new(), both.odb()?);
        let mut has_commits = false;
        while let Some(id) = pending.pop() {
            match all.read_header(id).map(|(_, kind)| kind) {
                Err(_) if self.is_partial => continue,
                Err(error) => return Err(error),
                Ok(ObjectType::Tag) => pending.push(both.find_tag(id)?.target_id()),
                Ok(ObjectType::Commit) => has_commits = walk.push(id).map(|()| true)?,
                Ok(ObjectType::Tree) => trees.push(id),
                Ok(_) => {}
            }
            absent.extend((!has(&live, id)).then_some(id));
        }
        self.whole.iter().filter(|_| has_commits).try_for_each(|id| walk.hide(*id))?;
        for id in walk {
            let commit = both.find_commit(id?)?;
            absent.extend((!has(&live, commit.id())).then_some(commit.id()));
            trees.push(commit.tree_id());
        }
        let mut seen = HashSet::new();
        while let Some(id) = trees.pop() {
            if self.complete.contains(&id) || !seen.insert(id) || (self.is_partial && !has(&all, id)) {
                continue;
            }
            let tree = both.find_tree(id)?;
            absent.extend((!has(&live, id)).then_some(id));
            for entry in &tree {
                match entry.kind() {
                    Some(ObjectType::Tree) => trees.push(entry.id()),
                    Some(ObjectType::Blob) if !has(&live, entry.id()) => _ = absent.insert(entry.id()),
                    _ => {}
                }
            }
        }
        if absent.is_empty() {
            self.complete.extend(seen);
        }
        Ok(absent.into_iter().filter(|id| !self.is_partial || has(&all, *id)).collect())
    }

    /// The files to put back for this item. `None` if some object is nowhere. With `checks`, one that fails its
    /// checksum counts as that.
    pub fn files_for(
        &mut self,
        item: &Item,
        [now, wanted]: [Option<&Unit>; 2],
        blobs: &Blobs,
        checks: bool,
    ) -> Result<Option<Vec<RelPath>>> {
        let tips = wanted.map_or(Ok(Vec::new()), |wanted| self.tips(item, now, wanted, blobs))?;
        if tips.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let Ok(mut absent) = self.absent(tips) else { return Ok(None) };
        let (pool, mut files) = (&self.site.pool, Vec::new());
        let is_good = |name: &[u8]| if checks { pool.is_sound(name, 20) } else { Ok(pool.has(name)) };
        for id in std::mem::take(&mut absent) {
            let hex = id.to_string();
            let name = format!("objects/{}/{}", &hex[..2], &hex[2..]).into_bytes();
            if self.gone.contains(&name) && is_good(&name)? { files.push(name) } else { absent.push(id) }
        }
        for index in self.gone.iter().filter(|name| name.ends_with(b".idx")) {
            let index = pool.stand_in(index).unwrap_or_else(|| index.clone());
            let stem = &index[..index.len() - "idx".len()];
            let [index, pack, promisor] =
                ["idx", "pack", "promisor"].map(|ending| [stem, ending.as_bytes()].concat());
            let Some(file) = disk::open(&pool.path(&index))?.filter(|_| !absent.is_empty()) else { continue };
            let rest = checksums::not_listed(file, &absent).unwrap_or_else(|_| absent.clone());
            if rest.len() < absent.len() && is_good(&index)? && is_good(&pack)? {
                files.extend([index, pack].into_iter().chain(pool.has(&promisor).then_some(promisor)));
                absent = rest;
            }
        }
        // Which LFS files a commit needs is written in its blobs. One too many does no harm.
        for name in self.gone.iter().filter(|name| name.starts_with(b"lfs/")) {
            files.extend(is_good(name)?.then(|| name.clone()));
        }
        // Git knows the empty tree without having it, though `fsck` misses it.
        Ok(absent.iter().all(|id| id.as_bytes() == crate::store::Oid::EMPTY_TREE.0).then_some(files))
    }
}
