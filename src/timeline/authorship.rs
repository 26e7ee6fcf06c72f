//! Who changed it. Each new snapshot ends an interval, and what differs across that interval is shared out
//! among the tool calls that were open during it, in any session and any process.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::record::{CallInfo, OwnedChange, Record, Share, Writer};
use super::state::State;
use crate::api::CallKind;
use crate::api::authors::{Doubt, Watch};
use crate::os::Stamp;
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
    pub findings: &'a [Findings],
    /// Of the files that differ and are there now.
    pub stamps: &'a HashMap<RelPath, Stamp>,
    pub folds_case: bool,
    pub now: u64,
}

/// What the evidence says about some calls, whose processes were watched.
#[derive(Default)]
pub struct Findings {
    /// By session and id.
    pub calls: Vec<(String, String)>,
    /// For more than a moment, another's save could have passed for theirs.
    pub is_exposed: bool,
    pub doubts: HashMap<RelPath, Doubt>,
    /// Of the files that they and others wrote in turn, oldest first.
    pub stages: HashMap<RelPath, Vec<Stage>>,
}

pub struct Stage {
    /// A snapshot that has the file as this left it.
    pub after: Oid,
    pub doubt: Option<Doubt>,
    /// `None` for the last, which ends with the interval.
    pub stamp: Option<Stamp>,
}

/// One checkpoint's part in a difference, through one of its calls or through none.
#[derive(Clone, Copy)]
struct Author<'a> {
    checkpoint: &'a str,
    call: Option<&'a CallInfo>,
    uncertain: bool,
    doubt: Option<Doubt>,
    watch: Option<Watch>,
    /// If it is only one stage of a file: the snapshot before that, and the stage.
    stage: Option<(Oid, &'a Stage)>,
}

impl<'a> Author<'a> {
    fn new(checkpoint: &'a str, call: Option<&'a CallInfo>, uncertain: bool) -> Self {
        Self { checkpoint, call, uncertain, doubt: None, watch: None, stage: None }
    }

    fn is_same(&self, other: &Self) -> bool {
        let key = |own: &Self| (own.checkpoint, own.call.map(|call| &call.id), own.uncertain, own.doubt);
        key(self) == key(other) && self.stage.or(other.stage).is_none()
    }
}

impl<'a> Interval<'a> {
    fn findings_of(&self, writer: &Writer) -> Option<&'a Findings> {
        let is_it = |(session, id): &(String, String)| *session == writer.session && *id == writer.call.id;
        self.findings.iter().find(|findings| findings.calls.iter().any(is_it))
    }

    fn outlived(&self, writer: &Writer, path: &[u8]) -> bool {
        self.dead.contains(&writer.owner) && self.after_death.contains(path)
    }

    /// Which of the shell calls and jobs get a path that no file tool wrote. `working` are those of `shells` that count.
    fn by_commands(&self, [shells, working, jobs]: [&[&'a Writer]; 3], path: &[u8]) -> Vec<Author<'a>> {
        let doubt_of = |writer: &&Writer| self.findings_of(writer)?.doubts.get(path).copied();
        // A job that did not run is no suspect. A command stays one, so that a wrong doubt still has its row.
        let jobs: Vec<&Writer> =
            jobs.iter().copied().filter(|job| doubt_of(job) != Some(Doubt::Idle)).collect();
        let others = jobs.iter().filter(|job| shells.iter().all(|shell| shell.session != job.session));
        let suspects: Vec<&Writer> = working.iter().chain(others).copied().collect();
        let is_shared = by_session(shells).len() != 1 || suspects.len() > working.len();
        let is_doubted = shells.iter().chain(&jobs).all(|writer| doubt_of(writer).is_some());
        let watch_of = |writer: &&Writer| {
            Some(if self.findings_of(writer)?.is_exposed { Watch::Partial } else { Watch::Close })
        };
        let watch = shells.iter().map(watch_of).min().flatten();
        let author = |writer: &&'a Writer| {
            let uncertain = is_shared || is_doubted || self.outlived(writer, path);
            Author {
                doubt: doubt_of(writer).filter(|_| is_doubted),
                watch,
                ..Author::new(&writer.checkpoint, Some(&writer.call), uncertain)
            }
        };
        let authors: Vec<Author> = suspects.iter().map(author).collect();
        let stages = match self.findings {
            [only] if is_doubted && !is_shared => only.stages.get(path),
            _ => None,
        };
        let Some(stages) = stages else { return authors };
        let starts = std::iter::once(self.before).chain(stages.iter().map(|stage| stage.after));
        let staged = starts.zip(stages).flat_map(|(before, stage)| {
            let (doubt, uncertain, stage) = (stage.doubt, stage.doubt.is_some(), Some((before, stage)));
            authors.iter().map(move |author| Author { uncertain, doubt, stage, ..*author })
        });
        staged.collect()
    }

    /// When each path was last written, as `OwnedChange` keeps it.
    fn times(&self, author: &Author, paths: &BTreeSet<&[u8]>) -> Vec<(String, u64)> {
        const SECOND: i64 = 1_000_000_000;
        let Some(call) = author.call.filter(|call| call.kind != CallKind::File) else { return Vec::new() };
        let second = |path: &[u8]| {
            let stamp = author.stage.and_then(|(_, stage)| stage.stamp).or(self.stamps.get(path).copied())?;
            let [modified, changed] =
                [stamp.modified, stamp.changed].map(|time| (time / SECOND).max(0) as u64);
            // A file that was moved, or given another mode or time, has an earlier or a made-up one.
            Some(if (call.started / 1000..=changed).contains(&modified) { modified } else { changed })
        };
        let mut runs: Vec<(&[u8], u64)> =
            paths.iter().map(|path| (*path, second(path).unwrap_or(0))).collect();
        runs.dedup_by_key(|(_, second)| *second);
        runs.into_iter().map(|(path, second)| (path::to_text(path), second)).collect()
    }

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
    let working = working_shells(&shells);
    let unannounced: HashSet<&[u8]> = interval.unannounced.iter().map(Vec::as_slice).collect();
    let was_missed = |path: &[u8]| {
        !unannounced.is_empty() && path::ancestors(path).chain([path]).any(|own| unannounced.contains(own))
    };

    let mut claims: Vec<(Author, BTreeSet<&[u8]>)> = Vec::new();
    let is_nobodys = |difference: &Difference| {
        is_only_included(state, difference)
            || interval.is_by_restore(difference)
            || is_in_staging_folder(&difference.path)
    };
    for difference in interval.differences.iter().filter(|difference| !is_nobodys(difference)) {
        let own_tools = by_session(
            &tools.iter().filter(|tool| interval.is_by(tool, difference)).copied().collect::<Vec<_>>(),
        );
        let authors: Vec<Author> = if !own_tools.is_empty() {
            let is_uncertain = |tool| own_tools.len() > 1 || interval.outlived(tool, &difference.path);
            own_tools
                .iter()
                .map(|tool| Author::new(&tool.checkpoint, Some(&tool.call), is_uncertain(tool)))
                .collect()
        } else if outside::is_outside(&difference.path) {
            // Out there, other programs and other people's agents are at work.
            Vec::new()
        } else if was_missed(&difference.path) {
            let turns = state.open_points().map(|point| &*point.checkpoint.id);
            let others = jobs.iter().filter(|job| shells.iter().all(|shell| shell.session != job.session));
            let turns: BTreeSet<&str> =
                turns.chain(working.iter().chain(others).map(|writer| &*writer.checkpoint)).collect();
            turns.into_iter().map(|checkpoint| Author::new(checkpoint, None, true)).collect()
        } else {
            interval.by_commands([&shells, &working, &jobs], &difference.path)
        };
        for author in authors {
            let position = claims.iter().position(|(other, _)| author.is_same(other)).unwrap_or_else(|| {
                claims.push((author, BTreeSet::new()));
                claims.len() - 1
            });
            claims[position].1.insert(&difference.path);
        }
    }
    let record = |((author, paths), order): ((Author, BTreeSet<&[u8]>), u64)| {
        let Author { checkpoint, call, uncertain, doubt, watch, stage } = author;
        let call =
            call.map(|call| CallInfo { ms: interval.now.saturating_sub(call.started), ..call.clone() });
        let (before, after) =
            stage.map_or((interval.before, interval.after), |(before, own)| (before, own.after));
        let change = OwnedChange {
            share: share_of(&paths, interval.differences),
            part_of: stage.map(|_| [interval.before, interval.after]),
            written: interval.times(&author, &paths),
            uncertain,
            call,
            doubt,
            watch,
            ..OwnedChange::whole(order, before, after)
        };
        Record::Change { checkpoint: checkpoint.into(), change }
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
            findings: &[],
            stamps: &HashMap::new(),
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
