//! What happens in the middle of an operation: files change between the walk and the capture, and callers cancel.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::json;

use super::scene::{Played, Scene, shape};
use crate::error::Code;
use crate::os::faults::intercept;
use crate::os::{self, Step};
use crate::progress::{CALLER, Cancellation};

/// The reasons for which a snapshot skips paths, if `meddle` runs just as `path` is opened.
fn skipped_with(scene: &Scene, path: &str, meddle: impl Fn() + Send + Sync + 'static) -> Vec<String> {
    let (file, looks) = (scene.root.join(path), AtomicUsize::new(0));
    let interception = intercept(&scene.home, move |step, path| {
        if matches!(step, Step::Read) && path == file && looks.fetch_add(1, Relaxed) == 1 {
            meddle();
        }
        Ok(())
    });
    let snapshot = scene.workspace().locked(|engine| engine.snapshot(shape(json!({})))).unwrap();
    drop(interception);
    snapshot.skipped.into_iter().map(|skipped| format!("{} {}", skipped.path, skipped.reason)).collect()
}

#[test]
fn a_file_that_outgrows_the_cap_before_it_is_read_is_skipped() {
    let scene = Scene::new(json!({ "maxFileBytes": 1000 }));
    scene.write("download", "small");
    let file = scene.root.join("download");
    assert_eq!(
        skipped_with(&scene, "download", move || std::fs::write(&file, [0; 5000]).unwrap()),
        ["download too-large"]
    );
}

#[test]
fn a_database_that_is_written_while_it_is_read_is_read_again_or_skipped() {
    let database = |filler: &str| format!("SQLite format 3\0{}", filler.repeat(496));
    for written in ["app.db", "app.db-wal", "app.db-journal"] {
        let scene = Scene::new(json!({}));
        scene.write("app.db", &database("1"));
        scene.write("app.db-wal", "log");
        let (file, bytes) = (scene.root.join(written), database("2") + &"more".repeat(128));
        let skipped = skipped_with(&scene, "app.db", move || {
            std::fs::write(&file, &bytes).unwrap();
            // The file clock moves in ticks, and a file written in this one is not trusted.
            let written = os::file_clock();
            while os::disk::stamp(&file).unwrap().unwrap().changed.max(written) >= os::file_clock() {}
        });
        if written == "app.db-journal" {
            assert_eq!(skipped, ["app.db database"]);
        } else {
            assert_eq!(skipped, [""; 0]);
            let packs = os::disk::list(&scene.store().join("git/objects/pack")).unwrap();
            scene.snapshot().unwrap();
            assert_eq!(
                os::disk::list(&scene.store().join("git/objects/pack")).unwrap(),
                packs,
                "it has the new bytes"
            );
        }
        assert_eq!(skipped_with(&scene, "app.db", || {}), [""; 0]);
    }
}

#[test]
fn an_undo_that_is_cancelled_at_any_step_happens_wholly_or_not_at_all() {
    let mut cancelled = 0;
    for at in (0..).step_by(5) {
        let (played, cancellation, steps) = (Played::new(), Cancellation::default(), AtomicUsize::new(0));
        played.scene.write("untouched", "so that the preview has something to read");
        let (old, new) = (played.old["edited"].clone(), played.scene.picture());
        CALLER.set(cancellation.clone());
        let interception = intercept(&played.scene.home, move |_, _| {
            cancellation.fetch_or(steps.fetch_add(1, Relaxed) == at, Relaxed);
            Ok(())
        });
        let request = json!({ "undo": [{ "before": played.before, "after": played.after }] });
        let undone = played.scene.preview(request).and_then(|token| played.scene.restore(&token));
        drop(interception);
        CALLER.set(Cancellation::default());
        if let Err(error) = &undone {
            assert_eq!((error.code, played.scene.picture()), (Code::Cancelled, new), "at step {at}");
            played.scene.restore(&played.undo_token()).unwrap();
            cancelled += 1;
        }
        assert_eq!(played.scene.picture()["edited"], old);
        if undone.is_ok() {
            break;
        }
    }
    assert!(cancelled > 10, "it could be cancelled at only {cancelled} steps");
}
