//! A secret in every scope, and a search of all that a store holds.

use std::fs;
use std::io::Read;

use serde_json::json;

use super::scene::{Scene, shape};
use crate::error::Result;

const SECRET: &str = "the secret";

pub struct Leak {
    pub scene: Scene,
    pub first: String,
}

/// Tries to inflate from every offset, so that it also finds what no index lists.
fn holds_secret(bytes: &[u8]) -> bool {
    let has = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(SECRET);
    let inflated = |start: usize| {
        let mut out = Vec::new();
        let _ = flate2::bufread::ZlibDecoder::new(&bytes[start..]).read_to_end(&mut out);
        out
    };
    has(bytes) || (0..bytes.len()).filter(|start| bytes[*start] == 0x78).any(|start| has(&inflated(start)))
}

impl Leak {
    pub fn new() -> Self {
        let scene = Scene::new(json!({ "maxFileBytes": 20 }));
        let repository = git2::Repository::init_opts(
            &scene.root,
            git2::RepositoryInitOptions::new().external_template(false),
        )
        .unwrap();
        let blobs = [SECRET, "harmless"].map(|text| repository.blob(text.as_bytes()).unwrap());
        let mut builder = repository.packbuilder().unwrap();
        blobs.iter().for_each(|blob| builder.insert_object(*blob, None).unwrap());
        builder.write(&scene.root.join(".git/objects/pack"), 0).unwrap();
        for (path, text) in
            [("a", "0"), ("keys/small", SECRET), ("keys/large", "the secret, and more than that")]
        {
            scene.write(path, text);
        }
        let first = scene.turn(1, || scene.write("a", "1")).unwrap();
        Self { scene, first }
    }

    pub fn forget(scene: &Scene) -> Result<()> {
        scene.workspace().forget(shape(json!({ "paths": ["keys"] })), &<_>::default()).map(drop)
    }

    pub fn is_in_store(&self) -> bool {
        let mut pending = vec![self.scene.store()];
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) if holds_secret(&fs::read(path).unwrap()) => return true,
                Err(_) => {}
            }
        }
        false
    }

    /// Whether the store still has the other object of git's pack, in a pack.
    pub fn has_rest_of_pack(&self) -> bool {
        let (odb, objects) = (git2::Odb::new().unwrap(), self.scene.store().join("repositories/objects"));
        let harmless = git2::Oid::hash_object(git2::ObjectType::Blob, b"harmless").unwrap();
        fs::remove_dir_all(objects.join(&harmless.to_string()[..2])).unwrap();
        odb.add_disk_alternate(objects.to_str().unwrap()).unwrap();
        odb.read(harmless).is_ok()
    }
}
