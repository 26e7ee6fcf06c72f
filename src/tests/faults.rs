//! Fails every I/O step of each operation in turn, in each of several ways, and checks what is left.
//! `cargo test faults -- --nocapture` prints the number of fault points.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::json;

use super::damage::stride;
use super::forgetting::Leak;
use super::repositories::{self, GitScene, GitTurn};
use super::scene::{Played, Scene, shape};
use super::scopes::Disaster;
use crate::error::{Code, Result};
use crate::os::Step;
use crate::os::faults::intercept;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// The one step fails.
    Error(ErrorKind),
    /// Neither that step nor any later one happens, and the process starts afresh.
    Crash,
}

const FAULTS: [Fault; 3] =
    [Fault::Error(ErrorKind::StorageFull), Fault::Error(ErrorKind::PermissionDenied), Fault::Crash];

struct Trial {
    fault: Fault,
    step: usize,
    struck: bool,
    counts_reads: bool,
}

impl Trial {
    fn run<T>(&mut self, scene: &mut Scene, operation: impl FnOnce(&Scene) -> Result<T>) -> Result<T> {
        let (steps, fault, step) = (Arc::new(AtomicUsize::new(0)), self.fault, self.step);
        let (counter, counts_reads) = (steps.clone(), self.counts_reads);
        let interception = intercept(&scene.home, move |kind, _| {
            let counts = counts_reads || !matches!(kind, Step::Read);
            match (fault, counter.fetch_add(counts.into(), Relaxed)) {
                (Fault::Error(kind), now) if counts && now == step => Err(kind.into()),
                (Fault::Crash, now) if now + usize::from(counts) > step => Err(io::Error::other("crashed")),
                _ => Ok(()),
            }
        });
        let result = operation(scene);
        drop(interception);
        self.struck = steps.load(Relaxed) > step;
        assert!(self.struck || result.is_ok(), "it fails with no fault: {:?}", result.err());
        if fault == Fault::Crash {
            scene.restart();
        }
        result
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("with {:?} at step {}", self.fault, self.step);
        }
    }
}

/// Repeats a test with the fault at each step, until the operation ends before reaching it.
fn at_every_step(operation: &str, test: impl Fn(&mut Trial)) {
    let points = sweep(&FAULTS, true, test);
    assert!(points * stride() > 100, "the faults do not reach {operation}");
    println!("{operation}: {points} fault points");
}

/// For operations that read so much that all their steps take minutes. `FAULT_READS=1` tries them all.
fn at_every_write(operation: &str, faults: &[Fault], test: impl Fn(&mut Trial)) {
    if std::env::var_os("FAULT_READS").is_some() {
        return at_every_step(operation, test);
    }
    let points = sweep(faults, false, test);
    assert!(points * stride() > 20, "the faults do not reach {operation}");
    println!("{operation}: {points} fault points");
}

fn sweep(faults: &[Fault], counts_reads: bool, test: impl Fn(&mut Trial)) -> usize {
    let mut points = 0;
    for (nth, &fault) in faults.iter().enumerate() {
        let strikes = |step: &usize| {
            let mut trial = Trial { fault, step: *step, struck: false, counts_reads };
            test(&mut trial);
            trial.struck
        };
        // In a sample, each kind of fault strikes other steps.
        points += (nth * stride() / faults.len()..).step_by(stride()).take_while(strikes).count();
    }
    points
}

#[test]
fn a_first_snapshot() {
    at_every_step("first snapshot", |trial| {
        let mut scene = Scene::new(json!({}));
        scene.before_the_turn();
        let old = scene.picture();
        // A step that may not read a file makes it uncovered, which must never lead to its deletion.
        if let Ok(id) = trial.run(&mut scene, Scene::snapshot) {
            assert_eq!(scene.go_to(&id).unwrap().deleted, [""; 0]);
        }
        assert_eq!(scene.picture(), old);
        let id = scene.snapshot().unwrap();
        scene.the_turn();
        scene.go_to(&id).unwrap();
        assert_eq!(scene.picture(), old);
    });
}

#[test]
fn the_snapshots_of_a_turn() {
    at_every_step("turn", |trial| {
        let mut scene = Scene::new(json!({}));
        scene.write("a", "0");
        let first = scene.snapshot().unwrap();
        let recorded = trial.run(&mut scene, |scene| scene.turn(1, || scene.write("a", "1")));
        scene.snapshot().unwrap();
        scene.write("by-hand", "mine");

        // Undoing the turn is refused or right. It never takes the later edit, and never silently does nothing.
        let request = json!({ "session": "s", "fromTurn": 1 });
        match scene.workspace().locked(|engine| engine.preview_checkpoints(shape(request), shape(json!({}))))
        {
            Ok(preview) => {
                let paths: Vec<_> = preview.files.iter().map(|file| &*file.path).collect();
                let cut_off_before_the_call = trial.fault == Fault::Crash && paths.is_empty();
                assert!(paths == ["a"] || cut_off_before_the_call, "{paths:?} after {recorded:?}");
            }
            Err(error) => assert!(error.code == Code::NoPoint && recorded.is_err(), "{error}"),
        }
        scene.go_to(&first).unwrap();
        assert_eq!(std::fs::read(scene.root.join("a")).unwrap(), b"0");
    });
}

#[test]
fn a_restore() {
    at_every_step("restore", |trial| {
        let played = Played::new();
        let token = played.undo_token();
        let Played { mut scene, old, new, before, after } = played;
        let restored = trial.run(&mut scene, |scene| scene.restore(&token));
        if scene.is_interrupted() {
            assert_eq!(trial.fault, Fault::Crash, "a single error is rolled back at once");
            assert_eq!(scene.restore("any").unwrap_err().code, Code::RecoveryNeeded);
            assert_eq!(scene.recover().unwrap().spared, [""; 0]);
        }
        let listed = scene.workspace().locked(|engine| engine.timeline(shape(json!({})))).unwrap().total;
        assert!(listed == u64::from(restored.is_ok()) || trial.fault == Fault::Crash);
        // All or nothing, and the timeline knows which.
        assert_eq!(&scene.picture(), if listed == 1 { &old } else { &new });
        scene.go_to(if listed == 1 { &after } else { &before }).unwrap();
        assert_eq!(&scene.picture(), if listed == 1 { &new } else { &old });
    });
}

#[test]
fn a_restore_of_ignored_large_and_outside_files() {
    at_every_write("restore with scopes", &FAULTS, |trial| {
        let mut disaster = Disaster::new();
        let (token, new) = (disaster.undo_token(), disaster.picture());
        let _ = trial.run(&mut disaster.scene, |scene| scene.restore(&token));
        if disaster.scene.is_interrupted() {
            assert_eq!(disaster.scene.recover().unwrap().spared, [""; 0]);
        }
        let listed =
            disaster.scene.workspace().locked(|engine| engine.timeline(shape(json!({})))).unwrap().total;
        if listed == 1 {
            assert_eq!(disaster.picture(), new);
            disaster.scene.restore(&disaster.undo_token()).unwrap();
        }
        assert_eq!(disaster.picture(), disaster.old);
    });
}

#[test]
fn the_migration_and_the_keeping_of_a_large_file() {
    at_every_write("migration and large file", &FAULTS, |trial| {
        let mut scene = Scene::new(json!({ "maxFileBytes": 20 }));
        scene.write("small", "as in format 1");
        let first = scene.snapshot().unwrap();
        let marker = scene.store().join("turnback.json");
        std::fs::write(&marker, json!({ "format": 1, "root": scene.root }).to_string()).unwrap();
        scene.write("large", "more than twenty bytes of it");
        let old = scene.picture();
        let _ = trial.run(&mut scene, |scene| scene.snapshot().and_then(|_| scene.maintain()));
        assert_eq!(scene.picture(), old);
        let id = scene.snapshot().unwrap();
        assert!(std::fs::read_to_string(marker).unwrap().contains(r#""upgradedFrom":1"#));
        scene.maintain().unwrap();
        ["small", "large"].iter().for_each(|path| scene.remove(path));
        scene.go_to(&first).unwrap();
        scene.restore(&scene.preview(json!({ "to": id, "scopes": ["large"] })).unwrap()).unwrap();
        assert_eq!(scene.picture(), old);
    });
}

#[test]
fn a_restore_of_a_repository() {
    for turn in [GitTurn::Rows, GitTurn::Replacement] {
        at_every_write("restore of a repository", &[FAULTS[0], Fault::Crash], |trial| {
            let mut played = GitScene::new(turn);
            let token = played.undo_token();
            let _ = trial.run(&mut played.scene, |scene| scene.restore(&token));
            if played.scene.is_interrupted() {
                assert_eq!(trial.fault, Fault::Crash, "a single error is rolled back at once");
                assert_eq!(played.scene.recover().unwrap().spared, [""; 0]);
            }
            let listed =
                played.scene.workspace().locked(|engine| engine.timeline(shape(json!({})))).unwrap().total;
            assert_eq!(
                &repositories::picture(&played.scene),
                if listed == 1 { &played.new } else { &played.old }
            );
        });
    }
}

#[test]
fn a_recovery_of_a_repository() {
    for turn in [GitTurn::Rows, GitTurn::Replacement] {
        at_every_write("recovery of a repository", &[Fault::Crash], |trial| {
            let mut played = GitScene::new(turn);
            played.interrupt_undo();
            if trial.run(&mut played.scene, Scene::recover).is_err() {
                played.scene.recover().unwrap();
            }
            assert!(!played.scene.is_interrupted());
            assert_eq!(repositories::picture(&played.scene), played.new);
        });
    }
}

#[test]
fn a_recovery() {
    at_every_step("recovery", |trial| {
        let mut played = Played::new();
        played.interrupt_undo(4);
        let Played { mut scene, mut new, .. } = played;
        assert_ne!(scene.picture(), new);
        scene.write("edited", "by hand, after the crash");
        new.insert("edited".into(), scene.picture()["edited"].clone());
        if trial.run(&mut scene, Scene::recover).is_err() {
            scene.recover().unwrap();
        }
        assert!(!scene.is_interrupted());
        assert_eq!(scene.picture(), new);
    });
}

#[test]
fn maintenance() {
    let text = |turn: u64| format!("{}{turn}\n", "a line that stays\n".repeat(40));
    at_every_step("maintenance", |trial| {
        let mut scene = Scene::new(json!({ "keepTurns": 2 }));
        scene.write("folder/a", &text(0));
        let ids = [1, 2, 3].map(|turn| scene.turn(turn, || scene.write("folder/a", &text(turn))).unwrap());
        if trial.run(&mut scene, Scene::maintain).is_err() {
            scene.go_to(&ids[2]).unwrap();
            scene.maintain().unwrap();
        }
        assert_eq!(scene.go_to(&ids[0]).unwrap_err().code, Code::NoPoint);
        for turn in [1, 2] {
            scene.go_to(&ids[turn as usize]).unwrap();
            assert_eq!(std::fs::read_to_string(scene.root.join("folder/a")).unwrap(), text(turn));
        }
    });
}

#[test]
fn a_panic_is_an_error_and_the_next_call_works() {
    let played = Played::new();
    let (token, root) = (played.undo_token(), played.scene.root.join("edited"));
    let interception = intercept(&played.scene.home, move |step, path| {
        assert!(!matches!(step, Step::Rename { .. }) || path != root, "a planted bug");
        Ok(())
    });
    let reply = crate::binding::queue::answer(|| played.scene.restore(&token).map(|_| String::new()));
    drop(interception);
    assert!(reply.contains(r#""code":"INTERNAL""#) && reply.contains("a planted bug"), "{reply}");
    assert!(played.scene.is_interrupted());
    played.scene.recover().unwrap();
    assert_eq!(played.scene.picture(), played.new);
}

#[test]
fn an_edit_that_lands_during_a_restore_is_kept_and_the_rest_rolled_back() {
    let Played { scene, mut new, before, .. } = Played::new();
    let (token, edited) = (scene.preview(json!({ "to": before })).unwrap(), scene.root.join("edited"));
    let removed = scene.root.join("new").join("file");
    let interception = intercept(&scene.home, move |step, path| match step {
        Step::Remove if path == removed => std::fs::write(&edited, "just in time"),
        _ => Ok(()),
    });
    let error = scene.restore(&token).unwrap_err();
    drop(interception);
    assert_eq!((error.code, error.path.as_deref()), (Code::PreviewStale, Some("edited")));
    assert!(scene.picture()["edited"].ends_with("just in time"));
    new.insert("edited".into(), scene.picture()["edited"].clone());
    assert_eq!(scene.picture(), new);
}

#[test]
fn forgetting() {
    at_every_write("forgetting", &[FAULTS[0], Fault::Crash], |trial| {
        let mut leak = Leak::new();
        assert!(leak.is_in_store());
        let is_done = trial.run(&mut leak.scene, Leak::forget).is_ok();
        let status = leak.scene.workspace().locked(|engine| engine.status()).unwrap();
        // It has not begun, or it has ended, or the status says that it has not.
        if status.forgotten.is_empty() {
            assert!(!is_done);
            Leak::forget(&leak.scene).unwrap();
        } else if status.warnings.iter().any(|warning| warning.code == "FORGET_UNFINISHED") {
            assert!(!is_done);
            leak.scene.workspace().maintain_if_due(&<_>::default()).unwrap();
        }
        assert!(!leak.is_in_store() && leak.has_rest_of_pack());
        assert_eq!(leak.scene.go_to(&leak.first).unwrap().written, ["a"]);
        assert!(!leak.is_in_store() && leak.scene.root.join("keys/large").exists());
    });
}

/// Under Wine a folder's birth time changes with its names.
#[cfg(unix)]
#[test]
fn the_claim_of_a_moved_folder() {
    let points = sweep(&FAULTS, true, |trial| {
        let mut scene = Scene::new(json!({}));
        scene.write("a", "0");
        let first = scene.snapshot().unwrap();
        let old = std::mem::replace(&mut scene.root, scene.home.join("moved"));
        std::fs::rename(old, &scene.root).unwrap();
        scene.restart();
        let _ = trial.run(&mut scene, |scene| scene.workspace().locked(|_| Ok(())));
        scene.write("a", "1");
        assert_eq!(scene.go_to(&first).unwrap().written, ["a"]);
    });
    assert!(points * stride() > 20, "the faults do not reach the claim");
}
