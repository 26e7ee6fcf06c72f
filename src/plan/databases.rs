//! An SQLite database and its logs are one row: they go back together, or are left alone together.

use std::collections::{BTreeMap, HashMap};

use super::chain::{Chain, Step};
use super::history::History;
use super::standing::Standing;
use crate::error::{Code, Result};
use crate::path::RelPath;
use crate::sqlite;
use crate::store::folder::{alike, differ};
use crate::store::{Browser, Entry, FolderId, ObjectKind, Objects, Oid, Reason, mark};

/// The database, its logs and its index.
pub type Members = [Option<Entry>; 4];

pub struct Database {
    pub paths: [RelPath; 4],
    /// One step, of the database's own file.
    pub chain: Chain,
    pub before: Members,
    pub after: Members,
    pub now: Members,
    /// Someone else wrote to it between two of the changes.
    pub interrupted: bool,
}

fn start_of(objects: &Objects, oid: Oid) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    let streamed = objects.stream(oid, &mut |bytes| {
        start.extend(bytes.iter().take(sqlite::HEADER.len() - start.len()));
        if start.len() < sqlite::HEADER.len() { Ok(()) } else { Err(Code::Io.error("That is enough of it.")) }
    });
    if start.len() < sqlite::HEADER.len() { streamed.map(|()| start) } else { Ok(start) }
}

pub fn is_database(objects: &Objects, oid: Oid) -> Result<bool> {
    Ok(start_of(objects, oid)? == sqlite::HEADER)
}

/// The log, if there is anything in it.
fn live(log: Option<Entry>) -> Option<Entry> {
    log.filter(|log| match *log {
        Entry::Uncovered { reason: Reason::Ignored, mark, .. } => mark::size(mark) != Some(0),
        stored => stored.blob() != Some(Oid::of(ObjectKind::Blob, b"")),
    })
}

/// The files that make up its contents.
fn essence([database, wal, journal, _]: Members) -> [Option<Entry>; 3] {
    [database, live(wal), live(journal)]
}

pub fn are_same(a: Members, b: Members) -> bool {
    essence(a).into_iter().zip(essence(b)).all(|(a, b)| !differ(a, b))
}

pub fn is_stored(members: Members) -> bool {
    essence(members).into_iter().flatten().all(|member| member.uncovered().is_none())
}

/// Whether this is part of a database that was written as well as renamed, and is stored under both names. It goes
/// back as two rows, each whole.
pub fn was_rewritten(databases: &BTreeMap<RelPath, Database>, new: &[u8], old: &[u8]) -> bool {
    let [new, old] = [new, old].map(|path| databases.get(sqlite::owner_of(path).unwrap_or(path)));
    new.zip(old).is_some_and(|(new, old)| {
        old.before[0].is_some()
            && [new, old].iter().all(|own| own.uncovered().is_none())
            && !are_same(old.before, new.after)
    })
}

impl Database {
    pub fn has_live_log(&self) -> bool {
        [self.before, self.after, self.now].iter().any(|side| essence(*side)[1..].iter().any(Option::is_some))
    }

    pub fn has_changed(&self) -> bool {
        self.interrupted || !are_same(self.before, self.after)
    }

    /// Why it cannot go back from how it is now, if it cannot.
    pub fn uncovered(&self) -> Option<Reason> {
        let own = self.before[0].and_then(Entry::uncovered).or(self.now[0].and_then(Entry::uncovered));
        own.or((!is_stored(self.before) || !is_stored(self.now)).then_some(Reason::Database))
    }

    /// Names alone do not tell: a diary may be called `trip-journal`.
    fn is_real(&self, objects: &Objects) -> Result<bool> {
        let sides = [self.before, self.after, self.now];
        let files = sides.iter().filter_map(|side| side[0]);
        if files.clone().any(|file| file.blob().is_some()) {
            let mut blobs = files.filter_map(Entry::blob);
            return blobs.try_fold(false, |found, oid| Ok(found || is_database(objects, oid)?));
        }
        let mut logs = sides.iter().flat_map(|side| &side[1..3]).filter_map(|log| live(*log)?.blob());
        let is_file = files
            .into_iter()
            .any(|file| matches!(file, Entry::Large { .. } | Entry::Uncovered { folder: false, .. }));
        logs.try_fold(is_file, |real, oid| Ok(real && sqlite::starts_log(&start_of(objects, oid)?)))
    }
}

/// Whether the file at `path` is a database that has a log or an index beside it.
pub fn has_companions(objects: &Objects, root: FolderId, path: &[u8]) -> Result<bool> {
    let paths = sqlite::family(path);
    let now = members_in(&mut Browser::new(objects, root), &paths)?;
    let chain = Chain::default();
    Ok(now[1..] != [None; 3]
        && Database { paths, chain, before: now, after: now, now, interrupted: false }.is_real(objects)?)
}

fn members_in(browser: &mut Browser, paths: &[RelPath; 4]) -> Result<Members> {
    let mut members = Members::default();
    for (member, path) in members.iter_mut().zip(paths) {
        let is_file = |entry: &Entry| {
            matches!(entry, Entry::File { .. } | Entry::Large { .. } | Entry::Uncovered { folder: false, .. })
        };
        *member = browser.get_seen(path)?.filter(is_file);
    }
    Ok(members)
}

/// The databases in a history that have a log or an index beside them, then or now.
pub fn find(objects: &Objects, history: &History, now: FolderId) -> Result<BTreeMap<RelPath, Database>> {
    let mut browsers = HashMap::new();
    let mut found = BTreeMap::new();
    for (path, _) in history.chains.iter().filter(|(_, chain)| chain.kind() == crate::api::FileKind::File) {
        let own = sqlite::owner_of(path).unwrap_or(path);
        let paths = sqlite::family(own);
        let chains = paths.each_ref().map(|path| history.chains.get(path));
        let mut changes: Vec<usize> =
            chains.iter().flatten().flat_map(|chain| &chain.changes).copied().collect();
        changes.sort_unstable();
        let (Some(first), Some(last)) = (changes.first(), changes.last()) else { continue };
        let roots = [history.sides[*first][0], history.sides[*last][1], now];
        // Nearly every file is ruled out by one look in each.
        let (stem, mut may_have_log) = (sqlite::beside(own, sqlite::SEPARATOR), false);
        for root in roots {
            may_have_log |= browsers
                .entry(root)
                .or_insert_with(|| Browser::new(objects, root))
                .has_name_starting(&stem)?;
        }
        if !may_have_log {
            continue;
        }
        let [before, after, now] =
            roots.map(|root| members_in(browsers.get_mut(&root).expect("it was just used"), &paths));
        let (before, after, now) = (before?, after?, now?);
        if found.contains_key(own) || [before, after, now].iter().all(|side| side[1..] == [None; 3]) {
            continue;
        }
        let is_broken = |n: usize| match chains[n] {
            Some(chain) => {
                chain.steps.len() > 1 || differ(chain.before(), before[n]) || differ(chain.after(), after[n])
            }
            None => differ(essence(before)[n], essence(after)[n]),
        };
        let is_written = |n: usize| {
            chains[n].is_some_and(|chain| {
                n == 0 || chain.steps.iter().any(|step| !alike(live(step.before), live(step.after)))
            })
        };
        let uncertain = chains[..3].iter().flatten().any(|chain| chain.is_uncertain());
        let lost = before[0].is_some() && !is_stored(before) && !are_same(before, after);
        let is_large = before.iter().chain(&after).flatten().any(|member| member.large().is_some());
        let scope = chains[..3].iter().flatten().find_map(|chain| chain.standing.scope);
        let scope = is_large.then_some(crate::api::Scope::Large).or(scope);
        let standing =
            Standing { scope, is_remade: false, ..chains[0].map(|chain| chain.standing).unwrap_or_default() };
        let chain =
            Chain { lost, changes, standing, ..Chain::single(Step::new(before[0], after[0], uncertain)) };
        // If the changes wrote none of it, whatever differs is someone else's.
        let (before, interrupted) =
            if (0..3).any(is_written) { (before, (0..3).any(is_broken)) } else { (after, false) };
        let database = Database { paths, chain, before, after, now, interrupted };
        if database.is_real(objects)? {
            found.insert(own.to_vec(), database);
        }
    }
    Ok(found)
}
