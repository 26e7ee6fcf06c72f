//! Which changes to uncovered paths destroyed something, and which are worth telling at all.

use std::collections::HashSet;

use super::chain::Chain;
use super::hidden;
use super::history::Chains;
use super::origins::origin;
use crate::error::Result;
use crate::store::folder::differ;
use crate::store::{Entry, Objects, Oid, Reason, mark, snapshot};

/// Whether something that was not covered is gone when the one entry becomes the other.
pub fn is_loss(objects: &Objects, before: Option<Entry>, after: Option<Entry>) -> Result<bool> {
    let Some(old @ Entry::Uncovered { reason, folder, .. }) = before else { return Ok(false) };
    let Some(new) = after else { return Ok(true) };
    if folder != matches!(new, Entry::Folder { .. } | Entry::Uncovered { folder: true, .. }) {
        return Ok(true);
    }
    match (old.inside(), new) {
        (Some(old), Entry::Uncovered { seen: Some(_), .. }) => {
            let inner = snapshot::compare(objects, old, new.inside().unwrap_or(old))?;
            inner.iter().try_fold(false, |lost, own| Ok(lost || is_loss(objects, own.before, own.after)?))
        }
        (_, Entry::Uncovered { .. }) if reason == Reason::Forgotten => Ok(differ(before, after)),
        // The mark of a repository or a crowded folder also changes when something is added.
        _ if folder || reason == Reason::Repository => Ok(false),
        (_, Entry::Uncovered { .. }) => Ok(differ(before, after)),
        _ => Ok(reason == Reason::TooLarge || hidden::held(objects, before, after)? == Some(false)),
    }
}

/// What tells an uncovered thing from any other, if anything does.
pub fn identity(entry: Option<Entry>) -> Option<(u64, Option<Oid>)> {
    match entry? {
        Entry::Uncovered { mark: 0, seen: None | Some(Oid::EMPTY_TREE), .. } => None,
        Entry::Uncovered { mark, reason: Reason::Ignored, folder: false, .. }
            if mark::size(mark) == Some(0) =>
        {
            None
        }
        Entry::Uncovered { mark, seen, .. } => Some((mark, seen)),
        _ => None,
    }
}

/// What has only got another name is not lost.
pub fn acquit_moved(objects: &Objects, chains: &mut Chains) -> Result<()> {
    if !chains.values().any(|chain| chain.lost) {
        return Ok(());
    }
    let (mut uncovered, mut stored) = (HashSet::new(), HashSet::new());
    let mut pending: Vec<_> = chains.values().map(Chain::after).collect();
    while let Some(after) = pending.pop() {
        if let Some(seen) = after.filter(|entry| !entry.is_folder()).and_then(Entry::inside) {
            pending.extend(objects.listing(seen)?.entries().map(Some));
        }
        uncovered.extend(identity(after));
        stored.extend(
            after.and_then(Entry::blob).filter(|_| origin(after) != 0).map(|oid| mark::of_blob(oid, 0) >> 32),
        );
    }
    for chain in chains.values_mut().filter(|chain| chain.lost) {
        chain.lost = !identity(chain.before())
            .is_some_and(|own| uncovered.contains(&own) || stored.contains(&(own.0 >> 32)));
    }
    Ok(())
}

/// Why undoing the chain leaves something of it, if that is worth telling. A new log or cache is not.
pub fn gap(chain: &Chain) -> Option<Reason> {
    let reason = chain.uncovered();
    let is_worth_telling = match (chain.before(), chain.after()) {
        _ if chain.lost => return reason.or(Some(Reason::Ignored)),
        _ if chain.hides() => false,
        (None, Some(Entry::Uncovered { reason, mark: 0, seen: None, .. })) => !reason.is_by_rule(),
        (Some(Entry::Uncovered { reason, .. }), Some(after)) if after.uncovered().is_none() => {
            !reason.is_by_rule()
        }
        _ => true,
    };
    reason.filter(|_| is_worth_telling)
}
