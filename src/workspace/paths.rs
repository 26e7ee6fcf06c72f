//! Turns the paths that callers type into paths from the workspace's root.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use crate::error::{Code, Result};
use crate::os;
use crate::path::{self, RelPath};

pub struct Root {
    /// Canonical.
    pub path: PathBuf,
}

fn to_path(text: &str) -> PathBuf {
    os::from_bytes(&path::from_text(text)).into()
}

/// The canonical spelling of a path whose last names need not exist yet.
pub fn canonical_so_far(path: &Path) -> PathBuf {
    let existing =
        path.ancestors().find_map(|start| Some((os::canonical(start).ok()?, path.strip_prefix(start).ok()?)));
    let Some((mut resolved, rest)) = existing else { return path.to_owned() };
    for component in rest.components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            other => resolved.push(other),
        }
    }
    resolved
}

/// A folder that an option names. A relative one is taken from the current directory.
pub fn resolve(option: &str, text: &str) -> Result<PathBuf> {
    let absolute = std::path::absolute(to_path(text)).ok().filter(|_| !text.contains('\0'));
    let absolute = absolute
        .ok_or_else(|| Code::BadRequest.error(format!("{option} must be a folder's path, not {text:?}.")))?;
    Ok(canonical_so_far(&absolute))
}

fn join_names<'a>(components: impl Iterator<Item = Component<'a>>) -> Option<RelPath> {
    let mut names = components.filter(|component| *component != Component::CurDir);
    names.try_fold(RelPath::new(), |path, component| match component {
        Component::Normal(name) => Some(path::join(&path, &os::to_bytes(name))),
        _ => None,
    })
}

impl Root {
    fn inside(&self, canonical: &Path) -> Option<RelPath> {
        join_names(canonical.strip_prefix(&self.path).ok()?.components())
    }

    /// Where the folders that must never be captured lie in the workspace.
    pub fn reserved(&self, folders: &[PathBuf]) -> Result<Vec<RelPath>> {
        let inside: Vec<_> = folders.iter().filter_map(|folder| self.inside(folder)).collect();
        if inside.iter().any(Vec::is_empty) {
            return Err(Code::BadRequest.error(format!(
                "The workspace {} is dataDir or DSH's home, which snapshots never cover.",
                self.path.display()
            )));
        }
        Ok(inside)
    }

    /// A path as a row names it: its last name is not followed if it is a link. `.` is the root.
    pub fn relative(&self, text: &str) -> Result<RelPath> {
        let typed = to_path(text);
        let found = match (typed.is_absolute(), typed.parent(), typed.file_name()) {
            _ if text.is_empty() || text.contains('\0') => None,
            (true, Some(parent), Some(name)) => self.inside(&canonical_so_far(parent).join(name)),
            _ => join_names(typed.components()),
        };
        found.ok_or_else(|| {
            let path = path::from_text(text);
            Code::BadRequest.error(format!("{text:?} is not a path inside the workspace.")).at(&path)
        })
    }

    pub fn relative_set(&self, texts: &[String]) -> Result<HashSet<RelPath>> {
        texts.iter().map(|text| self.relative(text)).collect()
    }

    /// The file that a write to `text` would change, if that is outside the workspace.
    pub fn outside_target(&self, text: &str) -> Option<RelPath> {
        let target = canonical_so_far(&self.path.join(to_path(text)));
        (!target.starts_with(&self.path) && !text.contains('\0')).then(|| os::to_bytes(target.as_os_str()))
    }

    /// The paths that a write to `text` can change: the name itself, and where its links lead. Any that
    /// are outside the workspace are left out.
    pub fn written_by(&self, text: &str) -> Vec<RelPath> {
        let full = self.path.join(to_path(text));
        let named =
            full.parent().zip(full.file_name()).map(|(parent, name)| canonical_so_far(parent).join(name));
        let both = named.into_iter().chain([canonical_so_far(&full)]);
        let mut paths: Vec<RelPath> =
            both.filter_map(|path| self.inside(&path)).filter(|path| !path.is_empty()).collect();
        paths.dedup();
        paths
    }
}
