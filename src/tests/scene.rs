//! A workspace and a data folder on the real disk, with one turn's worth of every kind of change.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::api::{Recovered, Restored};
use crate::error::Result;
use crate::os;
use crate::settings::Settings;
use crate::workspace::Workspace;

/// Each path's kind, mode and bytes.
pub type Picture = BTreeMap<String, String>;

pub struct Scene {
    workspace: Option<Arc<Workspace>>,
    settings: Value,
    pub home: PathBuf,
    pub root: PathBuf,
    _temporary: tempfile::TempDir,
}

pub fn shape<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

pub fn picture_of(root: &Path) -> Picture {
    let (mut picture, mut pending) = (Picture::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let metadata = path.symlink_metadata().unwrap();
            #[cfg(unix)]
            let mode = std::os::unix::fs::MetadataExt::mode(&metadata);
            #[cfg(not(unix))]
            let mode = u32::from(metadata.permissions().readonly());
            let contents = match metadata.file_type() {
                kind if kind.is_symlink() => format!("-> {}", path.read_link().unwrap().display()),
                kind if kind.is_dir() => "folder".into(),
                _ => fs::read(&path).unwrap().escape_ascii().to_string(),
            };
            let name = path.strip_prefix(root).unwrap().display().to_string().replace('\\', "/");
            picture.insert(name, format!("{mode:o} {contents}"));
            pending.extend(metadata.is_dir().then_some(path));
        }
    }
    picture
}

impl Scene {
    pub fn new(settings: Value) -> Self {
        let temporary = tempfile::tempdir().unwrap();
        let home = os::canonical(temporary.path()).unwrap();
        let root = home.join("work");
        fs::create_dir(&root).unwrap();
        let mut scene = Self { workspace: None, settings, home, root, _temporary: temporary };
        scene.restart();
        scene
    }

    /// Forgets all that is in memory, without closing: as after a crash.
    pub fn restart(&mut self) {
        self.workspace = None;
        let location = shape(json!({ "root": self.root, "dataDir": self.home.join("data") }));
        let settings = Settings::new(shape(self.settings.clone())).unwrap();
        self.workspace = Some(Workspace::open(location, settings, Arc::default()).unwrap());
    }

    pub fn workspace(&self) -> &Arc<Workspace> {
        self.workspace.as_ref().unwrap()
    }

    pub fn store(&self) -> PathBuf {
        fs::read_dir(self.home.join("data")).unwrap().next().unwrap().unwrap().path()
    }

    pub fn write(&self, path: &str, contents: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn remove(&self, path: &str) {
        let path = self.root.join(path);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    pub fn picture(&self) -> Picture {
        picture_of(&self.root)
    }

    pub fn before_the_turn(&self) {
        for path in
            ["edited", "deleted", "untouched", "gone/deep/file", "to-folder", "to-file/inner", "svc/code"]
        {
            self.write(path, &format!("old {path}\n"));
        }
        self.write(".gitignore", "*.log\n");
        self.write("ignored.log", "log\n");
        self.write("svc/carried.log", "the only copy\n");
        fs::create_dir(self.root.join("empty")).unwrap();
        #[cfg(unix)]
        {
            use std::os::unix::fs::{PermissionsExt, symlink};
            symlink("edited", self.root.join("link")).unwrap();
            fs::set_permissions(self.root.join("gone"), PermissionsExt::from_mode(0o750)).unwrap();
            fs::set_permissions(self.root.join("deleted"), PermissionsExt::from_mode(0o600)).unwrap();
        }
    }

    pub fn the_turn(&self) {
        ["deleted", "gone", "to-folder", "to-file", "empty"].iter().for_each(|path| self.remove(path));
        fs::rename(self.root.join("svc"), self.root.join("backend")).unwrap();
        for path in ["edited", "new/file", "to-folder/inner", "to-file"] {
            self.write(path, &format!("the turn wrote {path}\n"));
        }
        #[cfg(unix)]
        {
            self.remove("link");
            std::os::unix::fs::symlink("..", self.root.join("link")).unwrap();
        }
    }

    pub fn snapshot(&self) -> Result<String> {
        Ok(self.workspace().locked(|engine| engine.snapshot(shape(json!({}))))?.id)
    }

    pub fn preview(&self, request: Value) -> Result<String> {
        Ok(self.workspace().locked(|engine| engine.preview(shape(request.clone()), shape(request)))?.token)
    }

    pub fn restore(&self, token: &str) -> Result<Restored> {
        let request = json!({ "token": token, "record": { "session": "s", "seq": 1 } });
        self.workspace().locked(|engine| engine.restore(shape(request), shape(json!({}))))
    }

    pub fn go_to(&self, id: &str) -> Result<Restored> {
        self.restore(&self.preview(json!({ "to": id }))?)
    }

    pub fn recover(&self) -> Result<Recovered> {
        self.workspace().locked(|engine| engine.recover(shape(json!({}))))
    }

    pub fn maintain(&self) -> Result<()> {
        self.workspace().maintain(shape(json!({})), &<_>::default()).map(drop)
    }

    pub fn is_interrupted(&self) -> bool {
        self.workspace().locked(|engine| engine.status()).unwrap().interrupted
    }

    /// Records a turn in which one shell call does `work`, and returns the snapshot before it.
    pub fn turn(&self, turn: u64, work: impl FnOnce()) -> Result<String> {
        let request = json!({ "session": "s", "turn": turn, "seq": turn, "call": "c", "tool": "bash", "kind": "shell" });
        let workspace = self.workspace();
        let begun = workspace.begin_turn(shape(request.clone()));
        let called = workspace.begin_call(shape(request.clone()), &|| ());
        work();
        let returned = workspace.end_call(shape(request.clone()), &|| ());
        let ended = workspace.close_turn(shape(request)).and_then(|id| workspace.summarize(&id));
        called.and(returned).and(ended).and(begun).map(|checkpoint| checkpoint.before.unwrap())
    }
}

/// A scene after the turn, with the states and snapshots on both sides of it.
pub struct Played {
    pub scene: Scene,
    pub old: Picture,
    pub new: Picture,
    pub before: String,
    pub after: String,
}

impl Played {
    pub fn new() -> Self {
        let scene = Scene::new(json!({}));
        scene.before_the_turn();
        let (old, before) = (scene.picture(), scene.snapshot().unwrap());
        scene.the_turn();
        let (new, after) = (scene.picture(), scene.snapshot().unwrap());
        Self { scene, old, new, before, after }
    }

    pub fn undo_token(&self) -> String {
        self.scene.preview(json!({ "undo": [{ "before": self.before, "after": self.after }] })).unwrap()
    }

    /// Leaves the undo cut off after it has renamed this many files into the workspace.
    pub fn interrupt_undo(&mut self, renames: usize) {
        use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
        let (token, root, seen) = (self.undo_token(), self.scene.root.clone(), AtomicUsize::new(0));
        let crash = os::faults::intercept(&self.scene.home, move |step, path| {
            let is_rename = matches!(step, os::Step::Rename { .. }) && path.starts_with(&root);
            if seen.fetch_add(usize::from(is_rename), Relaxed) + usize::from(is_rename) > renames {
                return Err(std::io::Error::other("crashed"));
            }
            Ok(())
        });
        self.scene.restore(&token).unwrap_err();
        drop(crash);
        self.scene.restart();
    }
}
