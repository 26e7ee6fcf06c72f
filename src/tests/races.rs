//! Files that change between the walk that stats them and the capture that reads them.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::json;

use super::scene::{Scene, shape};
use crate::os::Step;
use crate::os::faults::intercept;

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
fn a_database_that_is_written_while_it_is_read_is_skipped_until_the_next_snapshot() {
    let database = |filler: &str| format!("SQLite format 3\0{}", filler.repeat(496));
    for written in ["app.db", "app.db-wal", "app.db-journal"] {
        let scene = Scene::new(json!({}));
        scene.write("app.db", &database("1"));
        scene.write("app.db-wal", "log");
        let (file, bytes) = (scene.root.join(written), database("2") + &"more".repeat(128));
        assert_eq!(
            skipped_with(&scene, "app.db", move || std::fs::write(&file, &bytes).unwrap()),
            ["app.db database"]
        );
        assert_eq!(skipped_with(&scene, "app.db", || {}), [""; 0]);
    }
}
