//! What is worked out about a checkpoint and kept with it. Like all on the timeline, it may only gain fields.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::state::State;
use crate::api::{CheckpointKind, FileDiff, Gap, PreviewFile, Scoped, Undone, Warning};
use crate::store::Oid;

/// What a checkpoint changed, worked out once so that listing it reads no objects.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// How many of the checkpoint's changes this takes in.
    pub changes: usize,
    pub files: Vec<FileDiff>,
    pub file_count: u64,
    pub additions: u64,
    pub deletions: u64,
    /// Missing from a summary that version 0.1 made.
    pub gaps: Option<Gaps>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scoped: Option<Scoped>,
}

/// What undoing a checkpoint will not take back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Gaps {
    pub listed: Vec<Gap>,
    pub count: u64,
    pub lost: u64,
    pub git: Option<Warning>,
    /// The checkpoint's last snapshot, if it had one when `git` was worked out.
    pub until: Option<Oid>,
}

/// The checkpoints that a restore took back, and what its files do not show of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Undid {
    pub wholly: Vec<String>,
    pub partly: Vec<String>,
    /// The first 100 that it undid by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunks: Option<Vec<crate::api::review::Rejected>>,
    /// The first 40 rows of git's that went back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub git: Vec<PreviewFile>,
    /// Those of its preview, each with only its code and its message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

impl Undid {
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.wholly.iter().chain(&self.partly)
    }
}

impl State {
    /// For each checkpoint that stands undone, how far, and by which restore. A restore that has itself been taken
    /// back counts for no more than is left of it.
    pub fn undone(&self) -> HashMap<String, (Undone, String)> {
        let mut undone: HashMap<String, (Undone, String)> = HashMap::new();
        let checkpoints = self.points.values().rev().map(|point| &point.checkpoint);
        for restore in checkpoints.filter(|checkpoint| checkpoint.kind == CheckpointKind::Restore) {
            let most = match undone.get(&restore.id) {
                Some((Undone::Wholly, _)) => continue,
                Some((Undone::Partly, _)) => Undone::Partly,
                None => Undone::Wholly,
            };
            // Version 0.1 kept only what the plugin put in `data`.
            let named = || {
                let undo =
                    restore.details.data.as_ref()?.get("undo").filter(|undo| undo["kind"] != "save")?;
                let id = vec![undo["id"].as_str()?.to_owned()];
                Some(if undo["call"].is_string() {
                    Undid { partly: id, ..Undid::default() }
                } else {
                    Undid { wholly: id, ..Undid::default() }
                })
            };
            let Undid { wholly, partly, .. } =
                restore.details.undid.clone().or_else(named).unwrap_or_default();
            for (ids, how) in [(wholly, most), (partly, Undone::Partly)] {
                for id in ids {
                    let known = undone.entry(id).or_insert((how, restore.id.clone()));
                    known.0 = if how == Undone::Wholly { how } else { known.0 };
                }
            }
        }
        undone
    }
}
