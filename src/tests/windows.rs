//! What is particular to Windows. `scripts/windows/unjudged.mjs` names those that need the real thing.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::{FileTypeExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::json;
use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;

use super::scene::{Scene, picture_of, shape};
use crate::error::Code;
use crate::os::{self, Dir, Kind, Step};
use crate::settings::Settings;
use crate::workspace::Workspace;

fn scene_with(files: &[&str]) -> Scene {
    let scene = Scene::new(json!({}));
    files.iter().for_each(|file| scene.write(file, "old"));
    scene
}

/// The spelling under which Windows takes names as they are.
fn literal(scene: &Scene) -> PathBuf {
    format!(r"\\?\{}", scene.root.display()).into()
}

fn set_read_only(path: &Path, read_only: bool) {
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(read_only);
    fs::set_permissions(path, permissions).unwrap();
}

/// Opens a file as Word does: others may read it, and nothing more.
fn hold(path: &Path) -> File {
    File::options().write(true).share_mode(FILE_SHARE_READ).open(path).unwrap()
}

/// Checks that `turn` is undone and redone exactly.
fn round_trip(scene: &Scene, turn: impl FnOnce()) {
    let (old, before) = (picture_of(&literal(scene)), scene.snapshot().unwrap());
    turn();
    let (new, after) = (picture_of(&literal(scene)), scene.snapshot().unwrap());
    assert_ne!(old, new);
    for (id, picture) in [(&before, old), (&after, new)] {
        scene.go_to(id).unwrap();
        assert_eq!(picture_of(&literal(scene)), picture);
    }
}

#[test]
fn a_rewrite_that_keeps_size_and_time_is_seen() {
    let scene = scene_with(&["a"]);
    let modified = scene.root.join("a").metadata().unwrap().modified().unwrap();
    let stamp = || Dir::open(&scene.root).unwrap().stat(b"a").unwrap().stamp;
    let old = stamp();
    while os::file_clock() <= old.changed + 20_000_000 {
        thread::yield_now();
    }
    round_trip(&scene, || {
        scene.write("a", "new");
        File::options().write(true).open(scene.root.join("a")).unwrap().set_modified(modified).unwrap();
        assert_eq!((stamp().inode, stamp().modified), (old.inode, old.modified));
    });
}

#[test]
fn a_change_of_case_is_undone() {
    let scene = scene_with(&["readme.md", "src/a"]);
    round_trip(&scene, || {
        for (from, to) in [("readme.md", "README.md"), ("src", "Src")] {
            fs::rename(scene.root.join(from), scene.root.join("between")).unwrap();
            fs::rename(scene.root.join("between"), scene.root.join(to)).unwrap();
        }
    });
}

#[test]
fn reserved_names_and_trailing_dots_are_ordinary_files() {
    let scene = scene_with(&["x"]);
    let names = ["nul", "aux.c", "x.", "x ", "con.d"].map(|name| literal(&scene).join(name));
    names.iter().for_each(|path| fs::write(path, "odd").unwrap());
    round_trip(&scene, || names.iter().for_each(|path| fs::remove_file(path).unwrap()));
}

#[test]
fn any_utf16_name_survives_as_bytes() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let units = [0x61, 0xE9, 0x4E2D, 0xD7FF, 0xD83D, 0xDBFF, 0xDC00, 0xDE00, 0xEF80];
        let name = OsString::from_wide(&[(); 4].map(|()| random.choice(units).unwrap()));
        assert_eq!(os::from_bytes(&os::to_bytes(&name)), name);
    }
    assert_eq!(os::from_bytes(b"a\xff\xedb"), "a\u{fffd}\u{fffd}b");
}

#[test]
fn no_name_leads_out_of_its_folder_or_into_a_repository() {
    let scene = scene_with(&["inner/staged", "inner/a", "inner/.git/config", "outer"]);
    let (picture, dir) = (scene.picture(), Dir::open(&scene.root.join("inner")).unwrap());
    let escapes = [r"..\outer", "../outer", "..", ".", "", r"C:\outer", "C:outer", "a:stream", "a\0", "a*"];
    let aliases = [".git", ".GIT", ".git.", ".git . ", "GIT~1", ".git::$INDEX_ALLOCATION", r".git\config"];
    for name in escapes.into_iter().chain(aliases).map(str::as_bytes) {
        let outcomes = [
            dir.child(name).map(drop),
            dir.open_file(name).map(drop),
            dir.create_file(name).map(drop),
            dir.create_folder(name),
            dir.create_link(name, b"a"),
            dir.rename(b"staged", &dir, name),
            dir.remove_file(name),
            dir.remove_folder(name),
        ];
        let kinds = outcomes.map(|outcome| outcome.map_err(|error| error.kind()));
        assert_eq!(kinds, [Err(ErrorKind::InvalidFilename); 8], "{}", name.escape_ascii());
    }
    assert_eq!(scene.picture(), picture);
    assert!(!os::is_git_name(b".github", true));
}

#[test]
fn read_only_files_are_replaced_removed_and_brought_back() {
    let scene = scene_with(&["edited", "deleted", "locked-later"]);
    let mark = |name: &str, read_only| set_read_only(&scene.root.join(name), read_only);
    ["edited", "deleted"].iter().for_each(|name| mark(name, true));
    round_trip(&scene, || {
        ["edited", "deleted"].iter().for_each(|name| mark(name, false));
        scene.remove("deleted");
        ["edited", "created"].iter().for_each(|name| scene.write(name, "new"));
        ["edited", "created", "locked-later"].iter().for_each(|name| mark(name, true));
    });
}

#[test]
fn a_file_that_stays_open_is_named_and_nothing_changes() {
    for held in ["edited", "created"] {
        let scene = scene_with(&["edited", "other"]);
        let before = scene.snapshot().unwrap();
        ["edited", "created", "other"].iter().for_each(|name| scene.write(name, "new"));
        let (picture, _holder) = (scene.picture(), hold(&scene.root.join(held)));
        let error = scene.go_to(&before).unwrap_err();
        assert_eq!((error.code, error.path.as_deref()), (Code::Io, Some(held)), "{error}");
        assert_eq!(scene.picture(), picture);
        assert!(!scene.is_interrupted());
    }
}

/// Restores a file while another program holds it, writes `late` to it and then lets go.
fn restore_against_holder(late: &'static str) -> (Result<(), Code>, String) {
    let scene = scene_with(&["a"]);
    let (before, path) = (scene.snapshot().unwrap(), scene.root.join("a"));
    scene.write("a", "new");
    let holder = parking_lot::Mutex::new(Some(hold(&path)));
    let _hook = os::faults::intercept(&scene.root, move |step, _| {
        if let Some(mut file) = holder.lock().take_if(|_| matches!(step, Step::Rename { .. })) {
            thread::spawn(move || {
                thread::sleep(Duration::from_millis(400));
                file.write_all(late.as_bytes()).unwrap();
            });
        }
        Ok(())
    });
    (scene.go_to(&before).map(drop).map_err(|error| error.code), fs::read_to_string(path).unwrap())
}

#[test]
fn a_file_that_is_open_for_a_moment_is_waited_for() {
    assert_eq!(restore_against_holder(""), (Ok(()), "old".into()));
}

#[test]
fn what_is_saved_during_that_wait_is_kept() {
    assert_eq!(restore_against_holder("saved"), (Err(Code::PreviewStale), "saved".into()));
}

#[test]
fn a_file_that_nobody_may_read_is_skipped_and_not_taken_for_deleted() {
    let scene = scene_with(&["a", "b"]);
    let holder = File::options().write(true).share_mode(0).open(scene.root.join("a")).unwrap();
    let taken = scene.workspace().locked(|engine| engine.snapshot(shape(json!({})))).unwrap();
    assert_eq!(json!(taken.skipped), json!([{ "path": "a", "reason": "unreadable" }]));
    drop(holder);
    let picture = scene.picture();
    scene.go_to(&taken.id).unwrap();
    assert_eq!(scene.picture(), picture);
}

#[test]
fn long_paths_work_in_the_workspace_and_in_the_store() {
    let mut scene = scene_with(&[]);
    let long = ["a-folder-with-a-long-name"; 12].join(r"\");
    scene.home.push(&long);
    scene.root = scene.home.join("work");
    scene.write(&format!(r"{long}\file"), "old");
    scene.restart();
    round_trip(&scene, || scene.remove("a-folder-with-a-long-name"));
    scene.maintain().unwrap();
    let git_dir = scene.workspace().locked(|engine| engine.status()).unwrap().git_dir;
    assert_eq!(Path::new(&git_dir), scene.store().join("git"));
    assert_eq!(&git_dir[1..3], r":\");
}

#[test]
fn a_folder_has_one_store_however_it_is_spelled() {
    let scene = scene_with(&["Sub/a"]);
    let typed = scene.root.display().to_string();
    let spellings = [
        typed.to_uppercase(),
        typed.to_lowercase().replace('\\', "/"),
        format!(r"{typed}\"),
        format!("{typed}."),
        format!(r"{typed}\sub\.."),
        format!(r"\\?\{typed}"),
    ];
    let expected = scene.workspace().locked(|engine| engine.status()).unwrap().git_dir;
    for root in spellings {
        let location = shape(json!({ "root": root, "dataDir": scene.home.join("DATA") }));
        let workspace = Workspace::open(location, Settings::new(shape(json!({}))).unwrap(), <_>::default());
        let status = workspace.unwrap().locked(|engine| engine.status()).unwrap();
        assert_eq!((&status.root, &status.git_dir), (&typed, &expected), "{root}");
    }
}

#[test]
fn paths_and_patterns_may_be_typed_the_windows_way() {
    let scene = Scene::new(json!({ "exclude": [r"logs\*.txt"] }));
    let files = ["logs/a.txt", "Secret/one", "Secret/two", "Secret/three", "Secret/four"];
    files.iter().for_each(|file| scene.write(file, "old"));
    scene.write(".gitignore", "secret/\n");
    let root = scene.root.display().to_string();
    let include = [
        r"Secret\one".into(),
        format!(r"{}\secret\two", root.to_lowercase()),
        format!(r"\\?\{root}\Secret\three"),
    ];
    let before =
        scene.workspace().locked(|engine| engine.snapshot(shape(json!({ "include": include })))).unwrap();
    files.iter().for_each(|file| scene.write(file, "new"));
    scene.go_to(&before.id).unwrap();
    let contents = files.map(|file| fs::read_to_string(scene.root.join(file)).unwrap());
    assert_eq!(contents, ["new", "old", "old", "old", "new"]);
    for outside in [r"..\x", "C:x", r"\x", r"Q:\x"] {
        let refused = scene.preview(json!({ "to": before.id, "paths": [outside] })).unwrap_err();
        assert_eq!(refused.code, Code::BadRequest, "{outside}");
    }
}

#[test]
fn a_link_is_made_or_refused_but_never_faked() {
    let scene = scene_with(&["target"]);
    let dir = Dir::open(&scene.root).unwrap();
    match dir.create_link(b"link", b"target") {
        Ok(()) => assert_eq!(scene.root.join("link").read_link().unwrap(), Path::new("target")),
        Err(error) => {
            assert!(error.to_string().contains("symbolic links"), "{error}");
            assert_eq!(dir.list().unwrap(), [(b"target".to_vec(), Kind::File)]);
        }
    }
}

#[test]
fn links_come_back_as_links_of_the_same_kind() {
    let scene = scene_with(&["folder/a", "file"]);
    let at = |name: &str| scene.root.join(name);
    symlink_dir("folder", at("to-folder")).unwrap();
    symlink_file("file", at("to-file")).unwrap();
    let before = scene.snapshot().unwrap();
    round_trip(&scene, || {
        fs::remove_dir(at("to-folder")).unwrap();
        ["folder", "to-file"].iter().for_each(|name| scene.remove(name));
        symlink_dir("..", at("to-file")).unwrap();
    });
    scene.go_to(&before).unwrap();
    assert!(at("to-folder").symlink_metadata().unwrap().file_type().is_symlink_dir());
    assert!(at("to-file").symlink_metadata().unwrap().file_type().is_symlink_file());
}

#[test]
fn a_junction_is_never_followed() {
    let scene = scene_with(&["folder/a"]);
    let (before, outside) = (scene.snapshot().unwrap(), scene.home.join("outside"));
    fs::create_dir(&outside).unwrap();
    scene.remove("folder");
    let mut mklink = Command::new("cmd");
    mklink.args(["/c", "mklink", "/j"]).args([&scene.root.join("folder"), &outside]);
    assert!(mklink.status().unwrap().success());
    let taken = scene.workspace().locked(|engine| engine.snapshot(shape(json!({})))).unwrap();
    assert_eq!(json!(taken.skipped), json!([{ "path": "folder", "reason": "special" }]));
    assert!(Dir::open(&scene.root).unwrap().child(b"folder").is_err_and(|error| os::is_gone(&error)));
    // Whether this is refused or leaves the junction alone, nothing may appear behind it.
    let _ = scene.go_to(&before);
    assert_eq!(fs::read_dir(outside).unwrap().count(), 0);
}
