//! The rows that could go back, and had better not.

use super::history::History;
use super::revert::{self};
use super::rows::{Review, Row};
use super::steps::{self, Item};
use super::unit::Shelf;
use crate::api::{FileState, FileStatus};
use crate::error::Result;
use crate::plan::{Plan, PlannedRow, Request};
use crate::timeline::OwnedChange;

/// A stash entry may be the only copy of what was in a file that does not go back.
pub fn spare_stashed_work(review: &mut Review, plan: &Plan, request: &Request) {
    let stays = |PlannedRow { file, .. }: &PlannedRow| {
        file.left_alone.is_some() && file.scope.is_none() && file.state != FileState::Uncovered
    };
    if request.paths.as_ref().is_some_and(|named| !named.cover(b"")) || plan.rows.iter().any(stays) {
        let drops = |row: &&mut Row| {
            row.step.item == Item::Stash
                && row.git.added > Some(0)
                && review.history.by_calls.contains(&row.step)
        };
        review.rows.iter_mut().filter(drops).for_each(|row| _ = row.unadvised.get_or_insert("holds-work"));
    }
}

/// Advises against the rows that would take away what the agent's own changes do not account for.
pub fn spare_others_work(review: &mut Review, shelf: &mut Shelf, by_agent: &[OwnedChange]) -> Result<()> {
    let (objects, exact) = (review.objects, &review.reverted.wanted);
    let undone = revert::Reverted::of(objects, &History::of(objects, shelf, by_agent)?, &review.now, true)?;
    let rest = steps::between(objects, exact, &undone.wanted)?;
    for row in &mut review.rows {
        let takes_away = row.git.added.map_or(row.status != FileStatus::Deleted, |count| count > 0)
            || row.status == FileStatus::Added;
        if takes_away
            && row.step.item != Item::Index
            && (rest.contains(&row.step) || undone.note(&row.step).conflict.is_some())
        {
            row.unadvised.get_or_insert("yours");
        }
    }
    Ok(())
}
