//! How two states differ, by what git would show.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::names::{self, HEAD, STASH, STASH_LOG, is_within};
use super::refs::{CORRUPT, TOO_MANY_REFS, UNREADABLE};
use super::unit::{Shape, State, Unit};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::store::Objects;

/// More refs than this at once are a fetch or an import, and get one row that leaves them alone.
const MOST_REFS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    /// With all the git folders in it.
    Whole,
    /// Something has changed that cannot go back, for this reason.
    Opaque(String),
    /// `HEAD`, a branch or a tag.
    Ref(RelPath),
    Stash,
    Index,
    Operation,
    /// Config, or a hook.
    File(RelPath),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub place: String,
    pub item: Item,
}

impl Item {
    pub fn owns(&self, path: &[u8]) -> bool {
        match self {
            Self::Stash => path == STASH_LOG,
            Self::Operation => names::belongs_to_operation(path),
            Self::File(own) => path == own,
            _ => false,
        }
    }

    pub fn ref_name(&self) -> Option<&[u8]> {
        match self {
            Self::Ref(name) => Some(name),
            Self::Stash => Some(STASH),
            _ => None,
        }
    }

    /// Each worktree has its own.
    pub fn is_private(&self) -> bool {
        match self {
            Self::Ref(name) => name == HEAD,
            Self::File(path) => names::is_worktree_setting(path),
            other => matches!(other, Self::Index | Self::Operation),
        }
    }

    pub fn is_same(&self, objects: &Objects, a: &Unit, b: &Unit) -> Result<bool> {
        let [ours, theirs] = [a, b].map(|unit| unit.own.iter().filter(|(path, _)| self.owns(path)));
        Ok(ours.eq(theirs)
            && (*self != Self::Index || a.index == b.index)
            && match self.ref_name().filter(|_| a.refs != b.refs) {
                Some(name) => a.value_of(objects, name)? == b.value_of(objects, name)?,
                None => true,
            })
    }
}

pub fn family<'a>(state: &'a State, place: &'a str) -> impl Iterator<Item = (&'a String, &'a Arc<Unit>)> {
    state.iter().filter(move |(own, _)| is_within(own, place))
}

pub fn are_alike(a: &State, b: &State, place: &str) -> bool {
    family(a, place).count() == family(b, place).count()
        && family(a, place).zip(family(b, place)).all(|(a, b)| a.0 == b.0 && a.1.is_like(b.1))
}

impl Step {
    /// Makes this one thing in `state` as it is in `source`.
    pub fn copy(&self, objects: &Objects, source: &State, state: &mut State) -> Result<()> {
        if self.item == Item::Whole {
            state.retain(|place, _| !is_within(place, &self.place));
            state.extend(family(source, &self.place).map(|(place, unit)| (place.clone(), unit.clone())));
        } else if let Some((from, unit)) = source.get(&self.place).zip(state.get_mut(&self.place)) {
            let unit = Arc::make_mut(unit);
            unit.is_edited = true;
            unit.own.retain(|path, _| !self.item.owns(path));
            unit.own.extend(
                from.own.iter().filter(|own| self.item.owns(own.0)).map(|own| (own.0.clone(), *own.1)),
            );
            if let Some(name) = self.item.ref_name() {
                unit.refs.edit(objects, [(name.to_vec(), from.value_of(objects, name)?)])?;
            } else if self.item == Item::Index {
                unit.index = from.index.clone();
            }
        }
        Ok(())
    }

    /// The path of its row.
    pub fn path(&self, before: &State, after: &State) -> RelPath {
        let mut sides =
            [after, before].into_iter().filter_map(|state| Some((state, &**state.get(&self.place)?)));
        let name = match &self.item {
            Item::Whole => return path::from_text(&self.place),
            Item::Opaque(_) => None,
            Item::Ref(name) | Item::File(name) => Some(&name[..]),
            Item::Stash => Some(STASH),
            Item::Index => Some(&b"index"[..]),
            Item::Operation => {
                let sign = sides.clone().find_map(|(_, unit)| names::operation(&unit.own));
                Some(sign.map_or("MERGE_MSG", |(sign, _)| sign).as_bytes())
            }
        };
        let named =
            sides.clone().find(|(state, unit)| names::known_as(state, unit) != self.place).or(sides.next());
        let git = path::from_text(named.map_or(&self.place, |(state, unit)| names::known_as(state, unit)));
        name.map_or(git.clone(), |name| path::join(&git, name))
    }
}

pub fn is_corrupt(unit: &Unit) -> bool {
    unit.about.problem.as_deref() == Some(CORRUPT)
}

fn is_replaced(a: &Unit, b: &Unit) -> bool {
    let is_other = a.about.shape != b.about.shape
        || is_corrupt(a) != is_corrupt(b)
        || (a.about.born != b.about.born && a.about.lineage != b.about.lineage)
        || (a.about.shape == Shape::Gitfile && a.own != b.own);
    is_other && [a, b].iter().all(|unit| unit.about.problem.as_deref() != Some(UNREADABLE))
}

/// The outermost git folders and gitfiles in the workspace that have come, gone or been replaced.
pub fn wholes(before: &State, after: &State) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for place in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let is_whole = before.get(place).zip(after.get(place)).is_none_or(|(a, b)| is_replaced(a, b));
        if is_whole && !names::is_outside(place) && !found.iter().any(|outer| is_within(place, outer)) {
            found.push(place.clone());
        }
    }
    found
}

/// The units that both states have, and that are not part of a whole.
pub fn pairs<'a>(before: &'a State, after: &'a State, wholes: &[String]) -> Vec<(&'a Unit, &'a Unit)> {
    let both = before.iter().filter_map(|(place, unit)| Some((place, unit, after.get(place)?)));
    let both = both
        .filter(|(place, a, b)| !Arc::ptr_eq(a, b) && !wholes.iter().any(|whole| is_within(place, whole)));
    both.map(|(_, a, b)| (&**a, &**b)).collect()
}

fn items(objects: &Objects, a: &Unit, b: &Unit) -> Result<BTreeSet<Item>> {
    let mut found = BTreeSet::new();
    if a.is_like(b) {
        return Ok(found);
    }
    if let Some(problem) = b.about.problem.as_ref().or(a.about.problem.as_ref()) {
        return Ok([Item::Opaque(problem.clone())].into());
    }
    if is_replaced(a, b) {
        return Ok([Item::Opaque("outside".into())].into());
    }
    let mut refs: Vec<_> = a.refs.changes(objects, &b.refs)?.into_iter().map(|(name, ..)| name).collect();
    if refs.len() > MOST_REFS {
        let branches = [a.branch(objects)?, b.branch(objects)?];
        refs.retain(|name| {
            matches!(&name[..], HEAD | STASH) || branches.iter().flatten().any(|own| own == name)
        });
        found.insert(Item::Opaque(TOO_MANY_REFS.into()));
    }
    found.extend(refs.into_iter().map(|name| if name == STASH { Item::Stash } else { Item::Ref(name) }));
    found.extend((a.index != b.index).then_some(Item::Index));
    let forgotten = a.own.iter().chain(&b.own).filter(|(_, entry)| entry.uncovered().is_some());
    let is_known = |path: &&RelPath| !forgotten.clone().any(|(own, _)| path::is_within(path, own));
    for path in
        a.own.keys().chain(b.own.keys()).filter(|path| a.own.get(*path) != b.own.get(*path)).filter(is_known)
    {
        let item = [Item::Stash, Item::Operation].into_iter().find(|item| item.owns(path));
        found.insert(item.unwrap_or_else(|| Item::File(path.clone())));
    }
    Ok(found)
}

/// Sorted.
pub fn between(objects: &Objects, before: &State, after: &State) -> Result<Vec<Step>> {
    let (wholes, mut steps) = (wholes(before, after), Vec::new());
    for (a, b) in pairs(before, after, &wholes) {
        steps.extend(
            items(objects, a, b)?.into_iter().map(|item| Step { place: a.about.place.clone(), item }),
        );
    }
    steps.extend(wholes.into_iter().map(|place| Step { place, item: Item::Whole }));
    steps.sort();
    Ok(steps)
}
