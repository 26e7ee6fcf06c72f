//! Turns that change a repository, made with libgit2 so that they need no git.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, io};

use git2::{ObjectType, Oid, Repository, RepositoryInitOptions, Signature, Time};
use serde_json::json;

use super::scene::{Picture, Scene, shape};
use crate::os::faults::intercept;

#[derive(Clone, Copy)]
pub enum GitTurn {
    /// Commits, drops a branch and prunes its commit, and changes the config.
    Rows,
    Replacement,
}

pub struct GitScene {
    pub scene: Scene,
    pub old: Picture,
    pub new: Picture,
}

fn init(root: &Path) -> Repository {
    Repository::init_opts(root, RepositoryInitOptions::new().external_template(false).initial_head("main"))
        .unwrap()
}

fn commit(repository: &Repository, onto: &str, message: &str) -> Oid {
    let mut index = repository.index().unwrap();
    index.add_path(Path::new("a")).and_then(|()| index.write()).unwrap();
    let tree = index.write_tree().and_then(|id| repository.find_tree(id)).unwrap();
    let (author, parent) = (Signature::new("a", "b", &Time::new(0, 0)).unwrap(), repository.head());
    let parents = Vec::from_iter(parent.and_then(|head| head.peel_to_commit()));
    repository.commit(Some(onto), &author, &author, message, &tree, &Vec::from_iter(&parents)).unwrap()
}

impl GitScene {
    pub fn new(turn: GitTurn) -> Self {
        let scene = Scene::new(json!({}));
        scene.write("a", "old");
        let repository = init(&scene.root);
        ["hooks", "info", "description"].iter().for_each(|name| scene.remove(&format!(".git/{name}")));
        commit(&repository, "HEAD", "First");
        let side = commit(&repository, "refs/heads/side", "Side").to_string();
        let old = picture(&scene);
        let work = || {
            scene.write("a", "new");
            match turn {
                GitTurn::Rows => {
                    commit(&repository, "HEAD", "Second");
                    repository.find_reference("refs/heads/side").unwrap().delete().unwrap();
                    scene.remove(&format!(".git/objects/{}/{}", &side[..2], &side[2..]));
                    repository.config().unwrap().set_str("turn.was", "here").unwrap();
                }
                GitTurn::Replacement => {
                    drop(repository);
                    fs::rename(scene.root.join(".git"), scene.home.join("old")).unwrap();
                    commit(&init(&scene.root), "HEAD", "Afresh");
                    ["hooks", "info"].iter().for_each(|name| scene.remove(&format!(".git/{name}")));
                }
            }
        };
        scene.turn(1, work).unwrap();
        Self { old, new: picture(&scene), scene }
    }

    pub fn undo_token(&self) -> String {
        let request = json!({ "session": "s", "fromTurn": 1, "scopes": ["repository"] });
        let preview = |engine: &mut crate::workspace::Engine| {
            engine.preview_checkpoints(shape(request.clone()), shape(request))
        };
        self.scene.workspace().locked(preview).unwrap().token
    }

    /// Leaves the undo cut off just before the timeline would call it done.
    pub fn interrupt_undo(&mut self) {
        let (token, store, has_crashed) = (self.undo_token(), self.scene.store(), AtomicBool::new(false));
        let crash = intercept(&self.scene.home, move |_, path| {
            let is_the_end = path == store.join("timeline") && store.join("journal").exists();
            if has_crashed.fetch_or(is_the_end, Relaxed) || is_the_end {
                Err(io::Error::other("crashed"))
            } else {
                Ok(())
            }
        });
        self.scene.restore(&token).unwrap_err();
        drop(crash);
        self.scene.restart();
        assert_eq!(picture(&self.scene), self.old);
    }
}

/// The files, with refs and index entries by what they lead to, and without objects and logs.
pub fn picture(scene: &Scene) -> Picture {
    let (mut picture, repository) = (scene.picture(), Repository::open(&scene.root).unwrap());
    let is_told_below = |path: &str| {
        ["objects", "logs", "refs", "index"].iter().any(|name| path.starts_with(&format!(".git/{name}")))
    };
    picture.retain(|path, _| !is_told_below(path) || path.ends_with(".lock") || path.ends_with(".tmp"));
    for reference in repository.references().unwrap().map(Result::unwrap) {
        let tree = reference.peel_to_tree().unwrap();
        repository.find_object(tree.get(0).unwrap().id(), Some(ObjectType::Blob)).unwrap();
        picture.insert(reference.name().unwrap().into(), reference.target().unwrap().to_string());
    }
    for entry in repository.index().unwrap().iter() {
        let contents = repository.find_blob(entry.id).unwrap().content().escape_ascii().to_string();
        picture.insert(format!("staged {}", entry.path.escape_ascii()), contents);
    }
    picture
}
