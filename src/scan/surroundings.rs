//! The rules that reach the root from the repository that it is in. They are read again only when their files change.

use std::path::{Path, PathBuf};

use super::repository::{Repository, Tracked};
use super::rules::Scope;
use crate::error::Result;
use crate::os::{Sources, Volume};

#[derive(Default)]
pub struct Surroundings {
    tracked: Option<Tracked>,
    last: Option<Reading>,
}

struct Reading {
    /// With its top folder.
    around: Option<(Repository, PathBuf)>,
    sources: Sources,
    scope: Scope,
}

impl Surroundings {
    /// The root's scope, before its own `.gitignore`.
    pub fn read(
        &mut self,
        root: &Path,
        around: Option<&(Repository, &Path)>,
        volume: Volume,
    ) -> Result<Scope> {
        let owned = around.map(|(repository, top)| (repository.clone(), top.to_path_buf()));
        if let Some(last) = self.last.as_ref().filter(|last| last.around == owned && last.sources.hold()) {
            return Ok(last.scope.clone());
        }
        let mut sources = Sources::new(volume);
        if let Some((repository, top)) = around {
            let above = root.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
            for file in above
                .map(|folder| folder.join(".gitignore"))
                .chain([repository.index(), repository.exclude_file()])
            {
                sources.add(file);
            }
        }
        let scope = Scope::of_root(root, around, &mut self.tracked, volume.folds_case)?;
        Ok(self.last.insert(Reading { around: owned, sources, scope }).scope.clone())
    }

    /// As of the last scan.
    pub fn scope(&self) -> Option<&Scope> {
        self.last.as_ref().map(|last| &last.scope)
    }
}
