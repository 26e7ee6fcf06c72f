//! A killed process keeps its page cache, so killing one cannot show that syncs come in the right order.
//! These tests record every I/O step, and check the order against what a power cut may take.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;

use super::repositories::{GitScene, GitTurn};
use super::scene::{Played, Scene, shape};
use super::scopes::Disaster;
use crate::os::Step;
use crate::os::faults::intercept;

#[derive(Clone, Debug, PartialEq)]
enum Event {
    Create,
    Change,
    Sync,
    SyncVolume,
    Rename(PathBuf),
    Remove,
}

type Trace = Vec<(Event, PathBuf)>;

fn record(scene: &Scene, operation: impl FnOnce()) -> Trace {
    let trace = Arc::new(Mutex::new(Trace::new()));
    let sink = trace.clone();
    let _interception = intercept(&scene.home, move |step, path| {
        let event = match step {
            Step::Read => return Ok(()),
            Step::Remove if path.symlink_metadata().is_err() => return Ok(()),
            Step::Create => Event::Create,
            Step::Write | Step::SetMode => Event::Change,
            Step::Sync => Event::Sync,
            Step::SyncVolume => Event::SyncVolume,
            Step::Rename { from } => Event::Rename(from.to_owned()),
            Step::Remove => Event::Remove,
        };
        sink.lock().push((event, path.to_owned()));
        Ok(())
    });
    operation();
    trace.lock().clone()
}

/// What a power cut could still take.
struct Volatile<'a> {
    root: &'a Path,
    store: PathBuf,
    contents: BTreeSet<PathBuf>,
    /// Names that were made or removed since their folder was last synced.
    names: BTreeSet<PathBuf>,
    has_journal: bool,
}

impl Volatile<'_> {
    fn require(&self, durable: &Path, why: &str) -> Result<(), String> {
        let mut at_risk = self.contents.iter().chain(&self.names);
        let found = at_risk.find(|path| path.starts_with(durable) || durable.starts_with(path));
        found.map_or(Ok(()), |path| Err(format!("{} is not durable, and {why}", path.display())))
    }

    /// The same for what has been added to `large/`.
    fn require_large(&self, endings: &[&str], why: &str) -> Result<(), String> {
        let is_kept = |path: &&PathBuf| {
            path.parent() == Some(&self.store.join("large"))
                && path.extension().is_some_and(|own| endings.iter().any(|ending| own == *ending))
        };
        self.names.iter().filter(is_kept).try_for_each(|path| self.require(path, why))
    }

    fn step(&mut self, event: &Event, path: &Path) -> Result<(), String> {
        let (packs, timeline, journal) =
            (self.store.join("git/objects/pack"), self.store.join("timeline"), self.store.join("journal"));
        let next_door = self.root.with_file_name("sibling");
        let is_users = path.starts_with(self.root) || path.starts_with(&next_door);
        let is_precious = is_users
            || path.starts_with(&packs)
            || [&timeline, &journal, &self.store.join("turnback.json")].iter().any(|own| path == *own)
            || path.extension().is_some_and(|ending| ending == "copy" || ending == "is");
        if let Event::Rename(from) = event
            && is_users
        {
            let inner = self
                .contents
                .iter()
                .chain(&self.names)
                .find(|inner| inner.starts_with(from) && *inner != from);
            inner.map_or(Ok(()), |inner| {
                Err(format!("{} is not durable, and its folder moves", inner.display()))
            })?;
            if from.ends_with(".git") {
                self.require(&self.store.join("repositories"), "a repository is removed")?;
            }
        }
        if *event == Event::Create && path.starts_with(self.root.join(".git/refs")) {
            self.require(&self.root.join(".git/objects"), "a ref names its objects")?;
        }
        match event {
            Event::Rename(from) if is_precious && self.contents.contains(from) => {
                return Err(format!("{} gets its name before its bytes are durable", path.display()));
            }
            Event::Sync | Event::SyncVolume => {}
            _ if is_users => {
                if matches!(event, Event::Rename(_)) {
                    self.require_large(&["is"], "a restored large file has its name")?;
                }
                self.has_journal.then_some(()).ok_or("the workspace is written without a journal")?;
                [&packs, &timeline, &journal]
                    .iter()
                    .try_for_each(|needed| self.require(needed, "the workspace is written"))?;
            }
            Event::Change if path == timeline => {
                self.require(&packs, "the timeline names its objects")?;
                self.require_large(&["link", "copy"], "the timeline names it")?;
                self.require(self.root, "the timeline calls the restore done")?;
                self.require(&next_door, "the timeline calls the restore done")?;
            }
            Event::Remove if path.extension().is_some_and(|ending| ending == "link") => {
                self.require_large(&["copy"], "its link is removed")?;
                // Should the link come back after a power cut, nothing is the worse for it.
                return Ok(());
            }
            Event::Remove if path == journal => {
                self.require(self.root, "the journal is removed")?;
                self.require(&timeline, "the journal is removed")?;
            }
            Event::Remove if path.starts_with(&packs) => {
                self.names.retain(|name| !name.starts_with(&packs) || name.exists());
                self.require(&packs, "an old pack is removed")?;
                self.require(&timeline, "an old pack is removed")?;
            }
            _ => {}
        }
        match event {
            Event::Sync => {
                self.contents.remove(path);
                self.names.retain(|name| name.parent() != Some(path));
            }
            Event::SyncVolume => {
                self.contents.retain(|inner| !inner.starts_with(path));
                self.names.retain(|inner| !inner.starts_with(path));
            }
            Event::Change => self.contents.extend([path.to_owned()]),
            Event::Create => self.names.extend([path.to_owned()]),
            Event::Rename(from) => {
                let dirty = self.contents.remove(from);
                self.contents.remove(path);
                self.contents.extend(dirty.then(|| path.to_owned()));
                self.names.insert(path.to_owned());
            }
            Event::Remove => {
                self.contents.retain(|inner| !inner.starts_with(path));
                self.names.retain(|inner| !inner.starts_with(path));
                self.names.insert(path.to_owned());
            }
        }
        if path == journal {
            self.has_journal = *event != Event::Remove;
        }
        Ok(())
    }
}

fn check(scene: &Scene, trace: &Trace, has_journal: bool) -> Result<(), String> {
    let (contents, names) = Default::default();
    let mut volatile = Volatile { root: &scene.root, store: scene.store(), contents, names, has_journal };
    trace.iter().try_for_each(|(event, path)| volatile.step(event, path))?;
    volatile.require(&volatile.store.join("timeline"), "the caller has its answer")?;
    if has_journal {
        volatile.require(&volatile.store.join("journal"), "the caller hears that it has recovered")?;
    }
    volatile.require(&scene.root, "the caller has its answer")
}

/// The trace is in order, and would not be without the syncs of any one of `needed`.
fn assert_ordered(scene: &Scene, trace: &Trace, has_journal: bool, needed: &[&str]) {
    assert_eq!(check(scene, trace, has_journal), Ok(()));
    for ending in needed {
        let is_that = |path: &Path| path.to_string_lossy().replace('\\', "/").ends_with(ending);
        let careless: Trace = trace
            .iter()
            .filter(|(event, path)| !matches!(event, Event::Sync | Event::SyncVolume) || !is_that(path))
            .cloned()
            .collect();
        assert!(check(scene, &careless, has_journal).is_err(), "nothing misses the sync of {ending}");
    }
}

#[test]
fn a_snapshot_is_durable_before_its_id_is_known() {
    let scene = Scene::new(json!({}));
    scene.before_the_turn();
    let trace = record(&scene, || drop(scene.snapshot().unwrap()));
    let needed = ["incoming.tmp", "incoming.idx", "objects/pack", "git/objects", "/data", "/timeline"];
    assert_ordered(&scene, &trace, false, &needed);
}

#[test]
fn an_unchanged_workspace_writes_nothing() {
    let played = Played::new();
    assert_eq!(record(&played.scene, || assert_eq!(played.scene.snapshot().unwrap(), played.after)), []);
}

#[test]
fn a_call_that_changes_nothing_syncs_nothing() {
    let scene = Scene::new(json!({}));
    let workspace = scene.workspace();
    workspace.begin_turn(shape(json!({ "session": "s", "turn": 1, "seq": 1 }))).unwrap();
    let call = |id: &str| {
        let request = json!({ "session": "s", "turn": 1, "call": id, "tool": "bash", "kind": "shell" });
        workspace.begin_call(shape(request.clone()), &|| ()).unwrap();
        workspace.end_call(shape(request), &|| ()).unwrap();
    };
    let trace = record(&scene, || ["first", "second"].into_iter().for_each(call));
    assert!(trace.iter().all(|(event, _)| *event == Event::Change), "{trace:?}");
}

#[test]
fn the_way_back_is_durable_before_a_restore_writes() {
    let played = Played::new();
    played.scene.write("untouched", "so that the preview has something to store");
    let trace = record(&played.scene, || drop(played.scene.restore(&played.undo_token()).unwrap()));
    let needed = ["objects/pack", "/timeline", "journal.tmp", "-0.tmp", "/work", "gone/deep"];
    assert_ordered(&played.scene, &trace, false, &needed);
}

#[test]
fn so_it_is_with_ignored_large_and_outside_files() {
    let disaster = Disaster::new();
    let Disaster { scene, .. } = &disaster;
    let trace = record(scene, || drop(scene.restore(&disaster.undo_token()).unwrap()));
    assert_ordered(scene, &trace, false, &["-0.tmp", "work/notes", "/sibling", "/large"]);
}

#[test]
fn a_large_file_is_kept_durably_and_its_link_outlasts_the_making_of_its_copy() {
    let scene = Scene::new(json!({ "maxFileBytes": 20 }));
    scene.write("large", "more than twenty bytes of it");
    let trace = record(&scene, || drop(scene.snapshot().unwrap()));
    assert_ordered(&scene, &trace, false, &["/large"]);
    let trace = record(&scene, || scene.maintain().unwrap());
    assert_ordered(&scene, &trace, false, &["/large"]);
}

#[test]
fn the_migration_replaces_the_marker_in_one_durable_step() {
    let Played { scene, .. } = Played::new();
    std::fs::write(scene.store().join("turnback.json"), r#"{"format":1}"#).unwrap();
    let trace = record(&scene, || drop(scene.snapshot().unwrap()));
    assert_ordered(&scene, &trace, false, &["turnback.tmp"]);
}

#[test]
fn so_it_is_with_the_rows_of_a_repository() {
    let mut played = GitScene::new(GitTurn::Rows);
    played.interrupt_undo();
    let trace = record(&played.scene, || drop(played.scene.recover().unwrap()));
    assert_ordered(&played.scene, &trace, true, &["/.git", "refs/heads"]);
    let played = GitScene::new(GitTurn::Rows);
    let trace = record(&played.scene, || drop(played.scene.restore(&played.undo_token()).unwrap()));
    let object = trace
        .iter()
        .find(|(event, path)| *event == Event::Create && path.iter().any(|name| name == "objects"));
    let (index, folder) =
        (format!("-{}.tmp", usize::MAX - 1), object.unwrap().1.parent().unwrap().file_name().unwrap());
    assert_ordered(&played.scene, &trace, false, &["/.git", "refs/heads", &index, folder.to_str().unwrap()]);
}

#[test]
fn a_repository_is_durable_in_the_store_before_it_goes_and_on_the_disk_before_it_comes() {
    let played = GitScene::new(GitTurn::Replacement);
    let trace = record(&played.scene, || {
        played
            .scene
            .turn(2, || played.scene.write(&format!(".git/objects/pack/pack-{}.keep", "0".repeat(40)), ""))
            .unwrap();
        played.scene.restore(&played.undo_token()).unwrap();
    });
    let staged = format!("-{}.tmp", usize::MAX / 2);
    assert_ordered(
        &played.scene,
        &trace,
        false,
        &["repositories/objects/pack", &staged, ".tmp/objects", "/work"],
    );
}

#[test]
fn so_it_is_when_many_files_are_synced_at_once() {
    let scene = Scene::new(json!({}));
    (0..200).for_each(|n| scene.write(&format!("{}/{n}", n % 7), &n.to_string()));
    let (picture, id) = (scene.picture(), scene.snapshot().unwrap());
    (0..7).for_each(|n| scene.remove(&n.to_string()));
    let trace = record(&scene, || drop(scene.go_to(&id).unwrap()));
    assert_ordered(&scene, &trace, false, &["/work"]);
    assert_eq!(scene.picture(), picture);
}

#[test]
fn a_recovery_is_durable_before_its_journal_goes() {
    let mut played = Played::new();
    played.interrupt_undo(4);
    let trace = record(&played.scene, || drop(played.scene.recover().unwrap()));
    assert_ordered(&played.scene, &trace, true, &["-0.tmp", "/work", "work/new"]);
}

#[test]
fn a_new_pack_is_durable_before_the_old_ones_go() {
    let scene = Scene::new(json!({ "keepTurns": 1 }));
    for turn in 1..=3 {
        scene.turn(turn, || scene.write("a", &turn.to_string())).unwrap();
    }
    let trace = record(&scene, || scene.maintain().unwrap());
    assert_ordered(&scene, &trace, false, &["repack.tmp", "repack.idx", "objects/pack", "timeline.tmp"]);
}
