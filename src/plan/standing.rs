//! Which scope a path's changes belong to, and whether undoing them is advised.

use std::collections::HashMap;

use super::chain::{Chain, is_ignored};
use super::history::History;
use crate::api::{Scope, Scopes};
use crate::error::Result;
use crate::path;
use crate::scan::names;
use crate::store::folder::alike;
use crate::store::{Browser, Entry, FolderId, Objects, Reason};

/// An ignored file that the changes made. It may be the only record of a key or of a long job's result.
const CREATED: &str = "created";
/// An exact restore would also take back what others have done to a file outside.
pub const OUTSIDE: &str = "outside";

#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    pub scope: Option<Scope>,
    pub unadvised: Option<&'static str>,
    /// It was ignored when the changes began.
    pub was_ignored: bool,
    /// It is made again by itself, so it gets no row.
    pub is_remade: bool,
}

fn is_remade(path: &[u8], chain: &Chain) -> bool {
    let name = path::split(path).1;
    let is_remade = |entry| match entry {
        Entry::Uncovered { reason: Reason::Remade | Reason::Generated | Reason::Special, .. } => true,
        Entry::Uncovered { reason: Reason::Ignored, folder, mark: 0, seen: None } => {
            names::is_remade(name, folder) || (folder && names::is_output(name))
        }
        other => other.is_folder(),
    };
    chain.uncovered().is_some()
        && chain.steps.iter().flat_map(|step| [step.before, step.after]).flatten().all(is_remade)
}

impl Chain {
    fn set_standing(&mut self, standing: Standing) {
        self.standing = standing;
        self.known.iter_mut().for_each(|known| known.standing = standing);
    }
}

impl History {
    /// `by_restore` says for each change whether a restore made it.
    pub(super) fn assign_scopes(&mut self, objects: &Objects, by_restore: &[bool]) -> Result<()> {
        for chain in self.outside.values_mut() {
            chain.set_standing(Standing { scope: Some(Scope::Outside), ..Standing::default() });
        }
        if !objects.view.has(Scope::Ignored) && !objects.view.has(Scope::Large) {
            return Ok(());
        }
        let (plain, mut browsers) = (objects.in_view(Scopes::default()), HashMap::new());
        let mut is_ignored_in = |root: FolderId, path: &[u8]| -> Result<bool> {
            let browser =
                root.notes.map(|_| browsers.entry(root).or_insert_with(|| Browser::new(&plain, root)));
            Ok(is_ignored(browser.map(|browser| browser.get(path)).transpose()?.flatten()))
        };
        for (path, chain) in &mut self.chains {
            let (Some(&first), Some(&last)) = (chain.changes.first(), chain.changes.last()) else { continue };
            let (was_there, is_stored) = (chain.before().is_some(), chain.uncovered().is_none());
            let was_ignored = is_stored && is_ignored_in(self.sides[first][0], path)?;
            let made_ignored = is_stored && !was_there && is_ignored_in(self.sides[last][1], path)?;
            let is_large = chain
                .steps
                .iter()
                .flat_map(|step| [step.before, step.after])
                .flatten()
                .any(|entry| entry.large().is_some());
            let of_ignored = ((was_ignored && was_there) || made_ignored).then_some(Scope::Ignored);
            chain.set_standing(Standing {
                scope: is_large.then_some(Scope::Large).or(of_ignored),
                unadvised: (made_ignored && !by_restore[first]).then_some(CREATED),
                was_ignored,
                is_remade: objects.view.has(Scope::Ignored) && is_remade(path, chain),
            });
        }
        // What only went along with its folder needs no scope.
        for (new, old) in &self.renames.files {
            let [was, became] = [old, new].map(|path| self.chains.get(path));
            if path::ancestors(new).any(|folder| self.renames.folders.contains_key(folder))
                && alike(was.and_then(Chain::before), became.and_then(Chain::after))
            {
                for path in [old, new] {
                    self.chains.entry(path.clone()).and_modify(|chain| chain.standing.scope = None);
                }
            }
        }
        let held = self
            .chains
            .values()
            .filter(|chain| chain.standing.was_ignored)
            .filter_map(|chain| chain.before()?.blob());
        self.ignored_contents = held.collect();
        Ok(())
    }
}
