//! What the timeline file holds. `docs/store.md` specifies it, and it must stay readable for ever:
//! fields may be added, with a default, but none renamed.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::summary::{Summary, Undid};
use crate::api::authors::{Doubt, Party, Watch};
use crate::api::{CallKind, CheckpointKind, CheckpointState, Failure};
use crate::error::{Error, Result};
use crate::store::Oid;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Record {
    /// The first line, which is random.
    Generation {
        id: String,
    },
    /// A snapshot exists. One that is `pinned` stays without a checkpoint, until a quota needs the room.
    Snapshot {
        id: Oid,
        time: u64,
        pinned: bool,
    },
    Unpin {
        id: Oid,
    },
    /// The workspace was last seen as this snapshot.
    Head {
        id: Option<Oid>,
    },
    /// Ignored paths to capture from now on.
    Include {
        paths: Vec<String>,
        /// The ignore rules matched them at the time.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        secret: bool,
    },
    /// Files outside the workspace to capture from now on, by their absolute paths.
    Outside {
        paths: Vec<String>,
    },
    /// A preview's token needs these snapshots until then.
    Lease {
        snapshots: Vec<Oid>,
        until: u64,
    },
    /// Adds a checkpoint, or replaces all of it but its changes.
    Checkpoint(Box<Checkpoint>),
    Change {
        checkpoint: String,
        change: OwnedChange,
    },
    /// A person has said who changed these paths, in the changes with these orders, or has taken that back.
    Claim {
        checkpoint: String,
        changes: Vec<u64>,
        paths: Vec<String>,
        party: Option<Party>,
    },
    Expire {
        checkpoint: String,
    },
    Open(Writer),
    Close {
        session: String,
        call: String,
    },
    Hold {
        session: String,
        checkpoints: Vec<String>,
    },
    /// The restore with this number has finished, even if its journal is still there.
    Restored {
        restore: String,
    },
    Upkeep(Upkeep),
    /// The file's hunks that restores have undone by name, and that none may have brought back.
    Hunks {
        path: String,
        undone: Vec<super::UndoneHunk>,
    },
    /// For each file, the order of the session's last change to it that a person has read. Null takes that away.
    Reviewed {
        session: String,
        files: std::collections::BTreeMap<String, Option<u64>>,
    },
    Erasure(Erasure),
    /// A snapshot had these ids before something was erased from it.
    Alias {
        id: Oid,
        former: Vec<Oid>,
    },
    /// Written by a later version.
    #[serde(other)]
    Unknown,
}

/// What the store knows of its own maintenance.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Upkeep {
    pub is_maintained: bool,
    /// How many turns have ended since the last maintenance. Each that ends after this record adds one.
    pub turns: u64,
    pub bytes_after_repack: u64,
    pub eviction: Option<Eviction>,
}

/// What has been erased on request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Erasure {
    /// Goes up with each change to `paths` or to history, by which every process knows to drop what it remembers.
    pub edition: u64,
    /// These are not captured.
    pub paths: Vec<String>,
    /// Nor are the git objects and LFS files with these ids, which are versions of them.
    pub objects: Vec<String>,
    /// Nothing names the erased bytes any more, but they may still be on the disk.
    pub is_unfinished: bool,
}

/// History that was dropped for want of room.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Eviction {
    /// When it last happened, and under which `maxStoreBytes`.
    pub time: u64,
    pub quota: u64,
    pub checkpoints: u64,
    /// Those that only a caller of the engine held.
    pub snapshots: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkpoint {
    pub id: String,
    /// Checkpoints and changes are numbered together, in the order in which they were made.
    pub order: u64,
    pub kind: CheckpointKind,
    pub state: CheckpointState,
    pub time: u64,
    /// The session that made it.
    pub session: String,
    pub seq: u64,
    /// The sessions whose history it is part of: its own, and forks.
    pub members: Vec<String>,
    /// Forks that began with this restore. They lack the turns that it undid, so their rewinds pass over it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guests: Vec<String>,
    #[serde(flatten)]
    pub details: Details,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    pub turn: Option<u64>,
    pub prompt: Option<String>,
    /// The words of a long prompt that `prompt` lacks, each once, for searches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_words: Option<String>,
    pub label: Option<String>,
    pub outcome: Option<String>,
    pub unprotected: Option<Failure>,
    pub before: Option<Oid>,
    pub after: Option<Oid>,
    /// The process that has it open.
    pub owner: Option<String>,
    pub summary: Option<Summary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undid: Option<Undid>,
    pub data: Option<Value>,
}

/// The share of the difference between two snapshots that belongs to a checkpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OwnedChange {
    pub order: u64,
    pub before: Oid,
    pub after: Oid,
    #[serde(default, skip_serializing_if = "Share::is_all")]
    pub share: Share,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uncertain: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<CallInfo>,
    /// Why it is probably not the call's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
    /// How well others' saves were told from the call's own work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watch: Option<Watch>,
    /// Sorted paths, each with the second at which it and those up to the next were last written, or 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<(String, u64)>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub claims: BTreeMap<String, Party>,
    /// For one stage of a file that the call and someone else wrote in turn: the two snapshots that were really taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part_of: Option<[Oid; 2]>,
    /// Set when it is selected, from the kind of its checkpoint.
    #[serde(skip)]
    pub by_restore: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Share {
    #[default]
    All,
    Only(Vec<String>),
    Except(Vec<String>),
}

impl OwnedChange {
    /// All that differs between two snapshots, by no tool call.
    pub fn whole(order: u64, before: Oid, after: Oid) -> Self {
        let (share, uncertain, call, doubt, watch, written, claims, part_of, by_restore) = Default::default();
        Self {
            order,
            before,
            after,
            share,
            uncertain,
            call,
            doubt,
            watch,
            written,
            claims,
            part_of,
            by_restore,
        }
    }

    /// A person's word goes before all else.
    pub fn is_uncertain(&self, path: &[u8]) -> bool {
        let claim = (!self.claims.is_empty()).then(|| self.claims.get(&crate::path::to_text(path))).flatten();
        claim.map_or(self.uncertain, |party| *party == Party::Person)
    }

    /// When one of its paths was last written, in milliseconds.
    pub fn written_at(&self, text: &str) -> Option<u64> {
        let path = crate::path::from_text(text);
        let runs = self.written.partition_point(|(first, _)| crate::path::from_text(first) <= path);
        Some(self.written[..runs].last()?.1.saturating_mul(1000)).filter(|time| *time > 0)
    }
}

/// Prompts and summaries are for lists. The session's own log has them whole.
pub fn shortened(text: Option<String>) -> Option<String> {
    text.map(|text| text.chars().take(2000).collect())
}

impl Details {
    pub fn set_prompt(&mut self, prompt: Option<String>) {
        const MOST_CHARACTERS: usize = 1 << 20;
        let Some(whole) = prompt else { return };
        self.prompt = shortened(Some(whole.clone()));
        let mut seen: HashSet<&str> = self.prompt.iter().flat_map(|start| start.split_whitespace()).collect();
        let words: Vec<&str> = whole.split_whitespace().filter(|word| seen.insert(word)).collect();
        self.more_words =
            (!words.is_empty()).then(|| words.join(" ").chars().take(MOST_CHARACTERS).collect());
    }
}

impl Share {
    fn is_all(&self) -> bool {
        matches!(self, Self::All)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallInfo {
    pub id: String,
    pub tool: String,
    pub summary: Option<String>,
    pub kind: CallKind,
    pub started: u64,
    /// How long it had run when this was recorded.
    pub ms: u64,
}

/// A tool call or background job that is under way.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Writer {
    pub session: String,
    pub checkpoint: String,
    pub owner: String,
    pub call: CallInfo,
    /// All that a file tool can change.
    pub paths: Vec<String>,
}

impl Checkpoint {
    pub fn sessions(&self) -> impl Iterator<Item = &String> {
        self.members.iter().chain(&self.guests)
    }

    pub fn belongs_to(&self, session: &str) -> bool {
        self.sessions().any(|member| member == session)
    }

    /// The same, marked as unprotected. The first reason stands.
    pub fn unprotected_by(&self, error: &Error) -> Self {
        let mut checkpoint = self.clone();
        let code = serde_json::json!(error.code).as_str().unwrap_or_default().into();
        checkpoint.details.unprotected.get_or_insert(Failure { code, message: error.message.clone() });
        checkpoint
    }

    /// The same, no longer open: at its last snapshot, or without one.
    pub fn ended(&self, state: CheckpointState, at: &Result<Oid>) -> Self {
        let mut checkpoint = at.as_ref().map_or_else(|error| self.unprotected_by(error), |_| self.clone());
        (checkpoint.details.after, checkpoint.details.owner) = (at.as_ref().ok().copied(), None);
        Self { state, ..checkpoint }
    }
}

impl From<Checkpoint> for Record {
    fn from(checkpoint: Checkpoint) -> Self {
        Self::Checkpoint(Box::new(checkpoint))
    }
}
