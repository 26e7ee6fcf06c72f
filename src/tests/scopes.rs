//! A turn that loses a file of each scope but the repository's.

use std::fs;

use serde_json::json;

use super::scene::{Picture, Scene, picture_of, shape};

const NEXT_DOOR: &str = "../sibling/lib";

pub struct Disaster {
    pub scene: Scene,
    pub old: [Picture; 2],
}

impl Disaster {
    pub fn new() -> Self {
        let scene = Scene::new(json!({ "maxFileBytes": 20 }));
        for (path, contents) in [(".gitignore", "notes"), ("notes/plan", "plan"), (NEXT_DOOR, "old")] {
            scene.write(path, contents);
        }
        scene.write("copied", "a large file of which there is a copy");
        scene.snapshot().unwrap();
        scene.maintain().unwrap();
        scene.write("linked", "a large file of which there is a link");
        let mut disaster = Self { scene, old: Default::default() };
        disaster.old = disaster.picture();

        let (scene, workspace) = (&disaster.scene, disaster.scene.workspace());
        let call = json!({ "session": "s", "turn": 1, "seq": 1, "call": "w", "tool": "write", "kind": "file", "paths": [NEXT_DOOR] });
        let work = || {
            workspace.begin_call(shape(call.clone()), &|| ()).unwrap();
            scene.write(NEXT_DOOR, "new");
            workspace.end_call(shape(call.clone()), &|| ()).unwrap();
            scene.remove("notes");
            fs::rename(scene.root.join("linked"), scene.root.join("renamed")).unwrap();
            scene.write("copied", "another large file, written in place");
        };
        scene.turn(1, work).unwrap();
        disaster
    }

    pub fn picture(&self) -> [Picture; 2] {
        [self.scene.picture(), picture_of(&self.scene.home.join("sibling"))]
    }

    pub fn undo_token(&self) -> String {
        let request = json!({ "session": "s", "fromTurn": 1, "scopes": ["ignored", "large", "outside"] });
        let preview = self
            .scene
            .workspace()
            .locked(|engine| engine.preview_checkpoints(shape(request.clone()), shape(request)));
        preview.unwrap().token
    }
}
