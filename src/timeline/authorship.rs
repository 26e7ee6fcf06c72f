//! Who changed it. Each new snapshot ends an interval, and what differs across that interval is shared out
//! among the tool calls that were open during it, in any session and any process.

use std::collections::{BTreeSet, HashSet};

use super::record::{CallInfo, OwnedChange, Record, Share, Writer};
use super::state::State;
use crate::api::CallKind;
use crate::path::{self, RelPath};
use crate::store::{Difference, Entry, Oid, Reason, outside};

pub struct Interval<'a> {
    pub before: Oid,
    pub after: Oid,
    pub differences: &'a [Difference],
    /// Files and whole folders that may have changed at any time since the last full scan.
    pub unannounced: &'a [RelPath],
    /// The edits, sorted by path, of a restore that ran in this interval.
    pub restored: Option<&'a [Difference]>,
    /// Writers whose process has died, and the paths that changed after it did.
    pub dead: &'a [String],
    pub after_death: &'a HashSet<RelPath>,
    pub folds_case: bool,
    pub now: u64,
}

/// One checkpoint's claim, through one of its calls or through none.
struct Claim<'a> {
    checkpoint: &'a str,
    call: Option<&'a CallInfo>,
    uncertain: bool,
    paths: BTreeSet<&'a [u8]>,
}

impl Interval<'_> {
    /// Whether a restore wrote this path, or may have changed its coverage by way of an ignore file.
    fn is_by_restore(&self, Difference { path, before, after }: &Difference) -> bool {
        self.restored.is_some_and(|edits| {
            let edit_of =
                |path: &[u8]| edits.binary_search_by(|edit| edit.path[..].cmp(path)).ok().map(|n| &edits[n]);
            let is_moved =
                |edit: &Difference| edit.before.or(edit.after).and_then(Entry::uncovered).is_some();
            edit_of(path).is_some()
                || path::ancestors(path).filter_map(edit_of).any(is_moved)
                || [before, after].iter().any(|side| side.and_then(Entry::uncovered).is_some())
        })
    }

    /// Whether a file tool can have made this difference: to one of its paths, or a new folder above one.
    fn is_by(&self, tool: &Writer, difference: &Difference) -> bool {
        let spell = |path: &[u8]| if self.folds_case { path::fold(path) } else { path.to_vec() };
        let changed = spell(&difference.path);
        let is_new_folder = difference.before.is_none() && difference.after.is_some_and(Entry::is_folder);
        tool.paths.iter().map(|text| spell(&path::from_text(text))).any(|own| {
            own == changed || (is_new_folder && path::ancestors(&own).any(|folder| folder == changed))
        })
    }
}

/// A path that has come into view because a file tool is about to write it has not changed.
fn is_only_included(state: &State, Difference { path, before, after }: &Difference) -> bool {
    let inside = [path, &b"/"[..]].concat()..[path, &b"0"[..]].concat();
    before.and_then(Entry::uncovered).is_some_and(Reason::is_by_rule)
        && after.is_some_and(|entry| entry.uncovered().is_none())
        && (state.included.contains(path) || state.included.range(inside).next().is_some())
}

/// DSH's file tools prepare each write in a folder `.<name>.<pid>.<uuid>.tmpdir` beside the file. A snapshot
/// for another call may catch one, and that call must not be taken to have made or removed it.
fn is_in_staging_folder(path: &[u8]) -> bool {
    let is_staging = |name: &[u8]| {
        let mut parts = name.strip_prefix(b".")?.strip_suffix(b".tmpdir")?.rsplit(|byte| *byte == b'.');
        let (uuid, pid) = (parts.next()?, parts.next()?);
        Some(uuid.len() == 36 && pid.iter().all(u8::is_ascii_digit))
    };
    path::names(path).any(|name| is_staging(name) == Some(true))
}

fn by_session<'a>(writers: &[&'a Writer]) -> Vec<&'a Writer> {
    let mut seen = HashSet::new();
    writers.iter().rev().filter(|writer| seen.insert(&writer.session)).copied().collect()
}

/// The shell calls that may have made a change. Of each session they are those of its newest checkpoint, but for
/// one that only runs others: DSH gives such a call's parts its id, a colon and more.
fn working_shells<'a>(shells: &[&'a Writer]) -> Vec<&'a Writer> {
    let newest = by_session(shells);
    let runs = |outer: &Writer, inner: &Writer| {
        inner.session == outer.session
            && inner.call.id.strip_prefix(&outer.call.id).is_some_and(|rest| rest.starts_with(':'))
    };
    let is_working = |shell: &&Writer| {
        newest.iter().any(|own| (&own.session, &own.checkpoint) == (&shell.session, &shell.checkpoint))
            && !shells.iter().any(|inner| runs(shell, inner))
    };
    shells.iter().copied().filter(is_working).collect()
}

/// The records that give each difference to its author. What nobody claims is someone else's.
pub fn attribute(state: &State, interval: &Interval) -> Vec<Record> {
    let of_kind = |kind| state.writers.iter().filter(|writer| writer.call.kind == kind).collect::<Vec<_>>();
    let (tools, shells, jobs) = (of_kind(CallKind::File), of_kind(CallKind::Shell), of_kind(CallKind::Job));
    // Calls of one turn that overlap each get the change. The turn's claim to it is still certain.
    let mut suspects = working_shells(&shells);
    let others = jobs.iter().filter(|job| shells.iter().all(|shell| shell.session != job.session));
    let jobs: Vec<&Writer> = others.copied().collect();
    let shared = by_session(&shells).len() != 1 || !jobs.is_empty();
    suspects.extend(jobs);
    let unannounced: HashSet<&[u8]> = interval.unannounced.iter().map(Vec::as_slice).collect();
    let was_missed = |path: &[u8]| {
        !unannounced.is_empty() && path::ancestors(path).chain([path]).any(|own| unannounced.contains(own))
    };

    let mut claims: Vec<Claim> = Vec::new();
    let is_nobodys = |difference: &Difference| {
        is_only_included(state, difference)
            || interval.is_by_restore(difference)
            || is_in_staging_folder(&difference.path)
    };
    for difference in interval.differences.iter().filter(|difference| !is_nobodys(difference)) {
        let doubted = |writer: &Writer| {
            interval.dead.contains(&writer.owner) && interval.after_death.contains(&difference.path)
        };
        let own_tools = by_session(
            &tools.iter().filter(|tool| interval.is_by(tool, difference)).copied().collect::<Vec<_>>(),
        );
        let authors: Vec<(&str, Option<&CallInfo>, bool)> = if !own_tools.is_empty() {
            own_tools
                .iter()
                .map(|tool| (&*tool.checkpoint, Some(&tool.call), own_tools.len() > 1 || doubted(tool)))
                .collect()
        } else if outside::is_outside(&difference.path) {
            // Out there, other programs and other people's agents are at work.
            Vec::new()
        } else if was_missed(&difference.path) {
            let turns = state.open_points().map(|point| &*point.checkpoint.id);
            let turns: BTreeSet<&str> =
                turns.chain(suspects.iter().map(|writer| &*writer.checkpoint)).collect();
            turns.into_iter().map(|checkpoint| (checkpoint, None, true)).collect()
        } else {
            suspects
                .iter()
                .map(|writer| (&*writer.checkpoint, Some(&writer.call), shared || doubted(writer)))
                .collect()
        };
        for (checkpoint, call, uncertain) in authors {
            let same = |claim: &Claim| {
                (claim.checkpoint, claim.call.map(|c| &c.id), claim.uncertain)
                    == (checkpoint, call.map(|c| &c.id), uncertain)
            };
            let position = claims.iter().position(same).unwrap_or_else(|| {
                claims.push(Claim { checkpoint, call, uncertain, paths: BTreeSet::new() });
                claims.len() - 1
            });
            claims[position].paths.insert(&difference.path);
        }
    }
    let record = |(claim, order): (Claim, u64)| {
        let call =
            claim.call.map(|call| CallInfo { ms: interval.now.saturating_sub(call.started), ..call.clone() });
        let share = share_of(&claim.paths, interval.differences);
        let change = OwnedChange {
            order,
            before: interval.before,
            after: interval.after,
            share,
            uncertain: claim.uncertain,
            call,
            by_restore: false,
        };
        Record::Change { checkpoint: claim.checkpoint.into(), change }
    };
    claims.into_iter().zip(state.next_order..).map(record).collect()
}

/// The shortest way to say which of the differences these paths are.
fn share_of(paths: &BTreeSet<&[u8]>, differences: &[Difference]) -> Share {
    let rest = differences.iter().map(|difference| &difference.path[..]).filter(|path| !paths.contains(path));
    match differences.len() - paths.len() {
        0 => Share::All,
        others if others < paths.len() => Share::Except(rest.map(path::to_text).collect()),
        _ => Share::Only(paths.iter().map(|path| path::to_text(path)).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn writer(session: &str, id: &str, kind: CallKind) -> Writer {
        let call = CallInfo { id: id.into(), tool: id.into(), summary: None, kind, started: 0, ms: 0 };
        let paths = if kind == CallKind::File { vec!["d/own".into()] } else { Vec::new() };
        Writer { session: session.into(), checkpoint: session.into(), owner: "us".into(), call, paths }
    }

    /// Who gets a new file at `path`, each followed by `?` if that is uncertain.
    fn authors(writers: &[(&str, &str, CallKind)], path: &str, unannounced: &[RelPath]) -> Vec<String> {
        let mut state = State::default();
        state.writers = writers.iter().map(|(session, id, kind)| writer(session, id, *kind)).collect();
        let after = Some(Entry::File { oid: Oid::EMPTY_TREE, mode: 0o644, origin: 0 });
        let interval = Interval {
            before: Oid::EMPTY_TREE,
            after: Oid::EMPTY_TREE,
            differences: &[Difference { path: path.into(), before: None, after }],
            unannounced,
            restored: None,
            dead: &[],
            after_death: &HashSet::new(),
            folds_case: false,
            now: 0,
        };
        let author = |record| match record {
            Record::Change { checkpoint, change } => {
                change.call.map_or(checkpoint, |call| call.id) + if change.uncertain { "?" } else { "" }
            }
            _ => unreachable!("only changes are attributed"),
        };
        attribute(&state, &interval).into_iter().map(author).collect()
    }

    #[test]
    fn a_change_goes_to_those_who_can_have_made_it() {
        use CallKind::{File, Job, Shell};
        let staged = "d/.own.12.01234567-89ab-cdef-0123-456789abcdef.tmpdir/own";
        let cases: [(&[_], _, &[&str]); 9] = [
            (&[("s", "write", File)], "d/own", &["write"]),
            (&[("s", "write", File)], "other", &[]),
            (&[("s", "write", File), ("t", "bash", Shell)], "d/own", &["write"]),
            (&[("s", "one", Shell), ("s", "two", Shell)], "other", &["one", "two"]),
            (&[("s", "run", Shell), ("s", "run:ptc:1", Shell)], "other", &["run:ptc:1"]),
            (&[("s", "one", Shell), ("t", "two", Shell)], "other", &["one?", "two?"]),
            (&[("s", "job", Job)], "other", &["job?"]),
            (&[("s", "job", Job), ("s", "bash", Shell)], "other", &["bash"]),
            (&[("s", "bash", Shell)], staged, &[]),
        ];
        for (writers, path, expected) in cases {
            assert_eq!(authors(writers, path, &[]), expected, "{writers:?} {path}");
        }
    }

    #[test]
    fn all_in_a_folder_that_the_watcher_missed_is_the_turns_but_uncertain() {
        assert_eq!(authors(&[("s", "bash", CallKind::Shell)], "new/file", &[b"new".to_vec()]), ["s?"]);
    }
}
