//! The user's refs, read and written by libgit2. It runs no hook, and sees no config but the repository's own.

use std::io;
use std::path::Path;
use std::sync::Once;

use git2::{
    Config, ConfigLevel, ErrorCode, Reference, Repository, RepositoryOpenFlags as Open, Signature, opts,
};

use super::names::{BRANCHES, HEAD, STASH, TAGS, full_path};
use super::table::Rows;
use crate::error::{Doing, Result};
use crate::os::{Kind, disk};
use crate::path;

pub const CORRUPT: &str = "corrupt";
pub const UNREADABLE: &str = "unreadable";
pub const UNSUPPORTED: &str = "unsupported";
pub const TOO_MANY_REFS: &str = "too-many-refs";

/// About 30,000 refs. libgit2 reads them all again for each change.
pub const LARGEST_PACKED_REFS: u64 = 2 << 20;

fn set_up() {
    static ONCE: Once = Once::new();
    // SAFETY: this libgit2 is linked into the engine alone, and no repository is opened before this has run.
    ONCE.call_once(|| unsafe {
        for level in [ConfigLevel::ProgramData, ConfigLevel::System, ConfigLevel::XDG, ConfigLevel::Global] {
            let _ = opts::set_search_path(level, "");
        }
        // None of these changes how refs and objects are kept.
        let _ = opts::set_extensions(&["partialclone", "preciousobjects", "relativeworktrees"]);
        // That check guards against what a config makes git run, and nothing is run here.
        let _ = opts::set_verify_owner_validation(false);
        let _ = opts::set_mwindow_file_limit(64);
        libgit2_sys::git_libgit2_opts(libgit2_sys::GIT_OPT_ENABLE_FSYNC_GITDIR as _, 1);
    });
}

pub fn open(git_dir: &Path) -> std::result::Result<Repository, git2::Error> {
    set_up();
    // libgit2 would wait for ever on a FIFO.
    let is_special = |name| {
        disk::stat(&git_dir.join(name)).is_ok_and(|stat| stat.is_some_and(|stat| stat.kind == Kind::Special))
    };
    if ["HEAD", "commondir", "config", "packed-refs", "shallow"].into_iter().any(is_special) {
        return Err(git2::Error::from_str("one of its files is no regular file"));
    }
    // `open_bare` would not read where a shallow clone ends.
    Repository::open_ext(git_dir, Open::NO_SEARCH | Open::NO_DOTGIT | Open::BARE, [""; 0])
}

pub fn why_not_opened(error: &git2::Error) -> &'static str {
    match error.class() {
        git2::ErrorClass::Os => UNREADABLE,
        // A later format, or an extension that libgit2 does not know.
        git2::ErrorClass::Repository if error.message().starts_with("unsupported") => UNSUPPORTED,
        _ => CORRUPT,
    }
}

/// Why libgit2 cannot work with a repository that has this config, if it cannot.
pub fn foreign_format(config: &Path) -> Option<&'static str> {
    set_up();
    let config = config.is_file().then(|| Config::open(config).ok())??;
    let is = |key: &str, value: &str| config.get_string(key).is_ok_and(|own| own.eq_ignore_ascii_case(value));
    let formats = [("extensions.objectformat", "sha256"), ("extensions.refstorage", "reftable")];
    formats.into_iter().find(|(key, value)| is(key, value)).map(|(_, value)| value)
}

pub fn value(reference: &Reference) -> String {
    match reference.symbolic_target_bytes() {
        Some(target) => format!("ref: {}", path::to_text(target)),
        None => reference.target().map(|id| id.to_string()).unwrap_or_default(),
    }
}

pub fn has_row(name: &[u8]) -> bool {
    name.starts_with(BRANCHES) || name.starts_with(TAGS) || name == STASH
}

/// The refs that have rows, and the remote-tracking ones. `None` if `HEAD` or its commit cannot be read.
pub fn read(repository: &Repository, only_head: bool) -> Option<(Rows, Rows)> {
    let head = repository.find_reference("HEAD").ok()?;
    if head.resolve().ok().and_then(|tip| tip.target()).is_some_and(|id| !has_object(repository, id)) {
        return None;
    }
    let (mut refs, mut remotes) = (Rows::from([(HEAD.to_vec(), value(&head))]), Rows::new());
    for reference in (!only_head).then(|| repository.references()).transpose().ok()?.into_iter().flatten() {
        let reference = reference.ok()?;
        let name = reference.name_bytes();
        if has_row(name) {
            refs.insert(name.to_vec(), value(&reference));
        } else if name.starts_with(b"refs/remotes/") {
            remotes.insert(name.to_vec(), value(&reference));
        }
    }
    Some((refs, remotes))
}

fn has_object(repository: &Repository, id: git2::Oid) -> bool {
    repository.odb().is_ok_and(|odb| odb.exists(id))
}

pub fn current(repository: &Repository, name: &str) -> std::result::Result<Option<String>, git2::Error> {
    match repository.find_reference(name) {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        found => Ok(Some(value(&found?))),
    }
}

fn replace(
    git_dir: &Path,
    name: &str,
    from: Option<&str>,
    to: Option<&str>,
) -> std::result::Result<bool, git2::Error> {
    const MESSAGE: &str = "turnback: restore";
    let repository = open(git_dir)?;
    if name.as_bytes() == STASH {
        // Its log is the list of entries, and must not get a line. Without a config, a bare repository logs nothing.
        repository.set_config(&Config::new()?)?;
    }
    let Some(to) = to else {
        let mut reference = repository.find_reference(name)?;
        let is_expected = Some(&*value(&reference)) == from;
        return is_expected.then(|| reference.delete()).transpose().map(|done| done.is_some());
    };
    let (mut transaction, author) =
        (repository.transaction()?, Signature::now("dsh-turnback", "undo@localhost")?);
    transaction.lock_ref(name)?;
    if current(&repository, name)?.as_deref() != from {
        return Ok(false);
    }
    match to.strip_prefix("ref: ") {
        Some(target) => transaction.set_symbolic_target(name, target, Some(&author), MESSAGE)?,
        None if !has_object(&repository, to.parse()?) => return Ok(false),
        None => transaction.set_target(name, to.parse()?, Some(&author), MESSAGE)?,
    }
    transaction.commit().map(|()| true)
}

/// Under the ref's lock, with a line in its log. Returns false if it is not at `from`, or `to` does not exist.
pub fn set(git_dir: &Path, name: &[u8], from: Option<&str>, to: Option<&str>) -> Result<bool> {
    let file = full_path(git_dir, name);
    let write = || replace(git_dir, &path::to_text(name), from, to).map_err(as_io);
    let is_done = disk::through_library(&file, write).doing("write", &file)?;
    sync(git_dir, name).map(|()| is_done)
}

/// libgit2 syncs a ref's bytes, but neither its removal nor its new folders.
pub fn sync(git_dir: &Path, name: &[u8]) -> Result<()> {
    let folders = path::ancestors(name).rev().chain([&b""[..]]).map(|folder| full_path(git_dir, folder));
    folders.filter(|folder| folder.is_dir()).try_for_each(|folder| disk::sync_folder(&folder))
}

pub fn as_io(error: git2::Error) -> io::Error {
    // A message about the config may quote it.
    io::Error::other(match error.class() {
        git2::ErrorClass::Config => "the repository's config cannot be read",
        _ => error.message(),
    })
}
