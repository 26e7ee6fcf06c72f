//! Git's `index.lock` and `config.lock`, taken so that a recovery can tell ours from git's.

use std::io::{self, Write};
use std::path::Path;

use super::names::full_path;
use super::unit::{State, Unit};
use super::{Site, steps};
use crate::error::{Code, Doing, Error, Result};
use crate::os::{Dir, disk};
use crate::path::{self, RelPath};
use crate::store::Objects;

pub const INDEX: &str = "index.lock";
const CONFIG: &str = "config.lock";
/// The number of a temporary file that is there while a lock has been made and is not yet signed.
const CLAIM: usize = usize::MAX;

fn signature(restore: u64) -> String {
    format!("dsh-turnback holds this for the restore {restore:016x}. If that was cut off, run recover.\n")
}

pub fn refusal(git: &str, name: &[u8]) -> Error {
    let path = path::join(&path::from_text(git), name);
    let message = format!(
        "Git is at work, or was cut off: {} is there. Wait for it, or remove that file. Nothing was changed.",
        path::quoted(&path)
    );
    Code::Conflict.error(message).at(&path)
}

pub fn of_files(from: &Unit, to: &Unit) -> impl Iterator<Item = &'static str> + use<> {
    [INDEX].into_iter().chain((from.own.get(&b"config"[..]) != to.own.get(&b"config"[..])).then_some(CONFIG))
}

/// Those that libgit2 takes.
pub fn of_refs(objects: &Objects, from: &Unit, to: &Unit) -> Result<Vec<RelPath>> {
    let changes = from.refs.changes(objects, &to.refs)?;
    let packed =
        changes.iter().any(|(_, old, new)| old.is_none() || new.is_none()).then(|| b"packed-refs".to_vec());
    Ok(changes
        .into_iter()
        .map(|(name, ..)| name)
        .chain(packed)
        .map(|name| [&name[..], b".lock"].concat())
        .collect())
}

pub fn require_free(site: &Site, objects: &Objects, from: &State, to: &State) -> Result<()> {
    let wholes = steps::wholes(from, to);
    let removed =
        wholes.iter().flat_map(|place| steps::family(from, place)).map(|(_, unit)| (&**unit, &**unit));
    for (from, to) in steps::pairs(from, to, &wholes).into_iter().chain(removed) {
        let mut names = of_files(from, to).map(RelPath::from).chain(of_refs(objects, from, to)?);
        if let Some(name) = names.find(|name| full_path(&site.path(&from.about.place), name).exists()) {
            return Err(refusal(&from.about.place, &name));
        }
    }
    Ok(())
}

/// Returns false if someone holds it.
pub fn take(dir: &Dir, name: &str, restore: u64) -> Result<bool> {
    let claim = path::staged_name(restore, CLAIM);
    let attempt = || {
        dir.create_file(&claim)?;
        let is_taken = match dir.create_file(name.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => false,
            output => output?.write_all(signature(restore).as_bytes()).map(|()| true)?,
        };
        dir.remove_file(&claim).map(|()| is_taken)
    };
    attempt().doing("lock", &dir.path().join(name))
}

/// Removes the locks that are ours, and returns whether there were any.
pub fn release(git_dir: &Path, restore: u64) -> Result<bool> {
    let claim = git_dir.join(crate::os::from_bytes(&path::staged_name(restore, CLAIM)));
    let (signature, mut had_any) = (signature(restore), false);
    for file in [CONFIG, INDEX].map(|name| git_dir.join(name)) {
        let is_ours = |text: Vec<u8>| {
            signature.as_bytes().starts_with(&text) && (text.len() == signature.len() || claim.exists())
        };
        if disk::read(&file)?.is_some_and(is_ours) {
            disk::remove(&file)?;
            had_any = true;
        }
    }
    disk::remove(&claim)?;
    Ok(had_any)
}
