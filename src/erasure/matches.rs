//! Finds what a store holds that some patterns would exclude.

use std::collections::{BTreeSet, HashSet};

use super::census;
use crate::error::{Code, Result};
use crate::path::{self, RelPath};
use crate::scan::{Matcher, Patterns};
use crate::store::{Objects, Oid, outside};

pub fn patterns(lines: &[String]) -> Result<Patterns> {
    let mut bad = Vec::new();
    let patterns = Patterns::from_setting("matching", lines, &mut bad);
    bad.pop().map_or(Ok(patterns), |why| Err(Code::BadRequest.error(why)))
}

/// The outermost such paths.
pub fn find(
    objects: &Objects,
    snapshots: &[Oid],
    [exclude, include]: [&Patterns; 2],
    folds_case: bool,
) -> Result<BTreeSet<RelPath>> {
    let [excluded, included] = [exclude, include].map(|own| Matcher::new(own.clone(), folds_case));
    // It is asked of each file, so that a folder which holds nothing is not offered.
    let (mut files, mut found) = (HashSet::new(), BTreeSet::new());
    census::walk(objects, snapshots, &mut |path, entry| {
        if entry.has_contents() && !files.contains(path) {
            files.insert(path.to_vec());
        }
        true
    })?;
    for file in &files {
        let outermost = |matcher: &Matcher| {
            let text = |own: &[u8]| path::to_text(own.strip_prefix(b"/").unwrap_or(own));
            let mut way = path::ancestors(file).chain([&file[..]]).filter(|own| !own.is_empty());
            way.find(|own| matcher.decide(&text(own), own.len() < file.len()) == Some(true))
        };
        if let Some(top) = outermost(&excluded).filter(|_| outermost(&included).is_none()) {
            let is_whole = !outside::is_outside(top) && !include.may_match_inside(top);
            found.insert(if is_whole { top } else { file }.to_vec());
        }
    }
    Ok(found)
}
