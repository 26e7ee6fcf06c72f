//! Keeps a `.git` that comes or goes in step with the plan for its folder.

use super::names::{self};
use super::rows::Review;
use super::steps::{self, Item};
use super::unit::{self, Shape, State};
use crate::error::Result;
use crate::path::{self};
use crate::plan::{self, Plan};
use crate::store::{Browser, Difference, Entry, Objects, Reason, Snapshot};
use std::sync::Arc;

pub fn edit_at<'a>(plan: &'a Plan, path: &[u8]) -> Option<&'a Difference> {
    plan.edits.binary_search_by(|edit| edit.path[..].cmp(path)).ok().map(|n| &plan.edits[n])
}

/// A `.git` can only come back into a folder that will be there.
pub fn require_folders(review: &mut Review, plan: &Plan) {
    let (wanted, now) = (&review.reverted.wanted, &review.now);
    for row in review
        .rows
        .iter_mut()
        .filter(|row| row.step.item == Item::Whole && wanted.contains_key(&row.step.place))
    {
        let (place, folder) = (&row.step.place, names::parent(&row.step.place));
        let is_moved = |own: &crate::store::Move| path::is_within(&row.path, &own.from) || own.to == row.path;
        let will_be_there = match edit_at(plan, &path::from_text(folder)) {
            _ if plan.moves.iter().any(is_moved) => false,
            Some(edit) => edit.after.is_some_and(Entry::is_folder),
            None => {
                folder.is_empty()
                    || review.site.path(folder).is_dir()
                    || now.keys().any(|outer| outer != place && names::is_within(place, outer))
            }
        };
        if !will_be_there {
            row.uncovered.get_or_insert("no-folder".into());
        }
    }
}

/// Tells the plan of each `.git` that comes or goes, and removes the new folders that are empty without it.
pub fn edit_folders(
    objects: &Objects,
    now: &Snapshot,
    [from, to]: [&State; 2],
    plan: &mut Plan,
    files: &plan::History,
) -> Result<()> {
    let objects = &objects.in_view(plan.view);
    let mut browser = Browser::new(objects, now.root);
    let insert = |plan: &mut Plan, edit: Difference| {
        if let Err(position) = plan.edits.binary_search_by(|other| other.path.cmp(&edit.path)) {
            plan.edits.insert(position, edit);
        }
    };
    for place in steps::wholes(from, to) {
        let path = path::from_text(&place);
        let folder = path::split(&path).0;
        let parent = edit_at(plan, folder).map_or_else(|| browser.get(folder), |edit| Ok(edit.after))?;
        if !parent.is_some_and(Entry::is_folder) || from.contains_key(&place) == to.contains_key(&place) {
            continue;
        }
        let is_folder = |unit: &Arc<unit::Unit>| unit.about.shape != Shape::Gitfile;
        let after = to.get(&place).map(|unit| Entry::Uncovered {
            reason: Reason::Repository,
            folder: is_folder(unit),
            mark: 0,
            seen: None,
        });
        insert(plan, Difference { path: path.clone(), before: browser.get(&path)?, after });
        for folder in path::ancestors(&path).rev().take_while(|_| after.is_none()) {
            let is_removed = |name: &[u8]| {
                edit_at(plan, &path::join(folder, name)).is_some_and(|edit| edit.after.is_none())
            };
            let is_filled =
                plan.edits.iter().any(|edit| edit.after.is_some() && path::is_within(&edit.path, folder));
            if is_filled
                || !files.chains.get(folder).is_some_and(|chain| chain.creates_folder())
                || !browser.list(folder)?.names().all(is_removed)
            {
                break;
            }
            insert(
                plan,
                Difference {
                    path: folder.to_vec(),
                    before: browser.get(folder)?.map(Entry::bare),
                    after: None,
                },
            );
        }
    }
    Ok(())
}
