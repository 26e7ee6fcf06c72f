//! For tests: sees every I/O step under a folder, and can fail it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::RwLock;

use super::Step;

type Hook = Arc<dyn Fn(Step, &Path) -> io::Result<()> + Send + Sync>;

/// By folder, so that tests can run side by side.
static HOOKS: RwLock<Vec<(PathBuf, Hook)>> = RwLock::new(Vec::new());

pub struct Interception(PathBuf);

/// Runs `hook` before each step under `folder`, until the result is dropped.
pub fn intercept(
    folder: &Path,
    hook: impl Fn(Step, &Path) -> io::Result<()> + Send + Sync + 'static,
) -> Interception {
    HOOKS.write().push((folder.to_owned(), Arc::new(hook)));
    Interception(folder.to_owned())
}

impl Drop for Interception {
    fn drop(&mut self) {
        HOOKS.write().retain(|(folder, _)| *folder != self.0);
    }
}

pub(super) fn step(step: Step, path: impl FnOnce() -> PathBuf) -> io::Result<()> {
    let path = path();
    let hook = HOOKS.read().iter().find(|(folder, _)| path.starts_with(folder)).map(|(_, hook)| hook.clone());
    hook.map_or(Ok(()), |hook| hook(step, &path))
}
