//! What is worked out about a checkpoint and kept with it. Like all on the timeline, it may only gain fields.

use serde::{Deserialize, Serialize};

use crate::api::{FileDiff, Gap, Warning};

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
}

/// What undoing a checkpoint will not take back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Gaps {
    pub listed: Vec<Gap>,
    pub count: u64,
    pub lost: u64,
    pub git: Option<Warning>,
}

/// The checkpoints that a restore took back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Undid {
    pub wholly: Vec<String>,
    pub partly: Vec<String>,
}
