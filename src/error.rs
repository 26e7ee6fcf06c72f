//! The one error type: a code that callers branch on, and a message for people.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    BadRequest,
    NoPoint,
    Conflict,
    PreviewExpired,
    PreviewStale,
    RecoveryNeeded,
    LimitExceeded,
    StoreCorrupt,
    Io,
    /// Another process has a turn under way.
    SessionRunning,
    Cancelled,
    /// A fault in the engine itself.
    Internal,
}

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<u64>,
    /// With `SessionRunning`, whose.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub sessions: Box<[String]>,
    /// A pack holds wrong bytes, so the store needs a repair.
    #[serde(skip)]
    pub needs_repair: bool,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Code {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error {
            code: self,
            message: message.into(),
            path: None,
            turn: None,
            sessions: Box::default(),
            needs_repair: false,
        }
    }
}

impl Error {
    /// The message with a full stop, for a sentence to follow.
    pub fn sentence(&self) -> String {
        format!("{}.", self.message.trim_end_matches('.'))
    }

    /// Names the workspace path that the error is about.
    pub fn at(self, path: &[u8]) -> Self {
        Self { path: Some(crate::path::to_text(path)), ..self }
    }
}

pub fn corrupt(what: impl std::fmt::Display) -> Error {
    Code::StoreCorrupt
        .error(format!("The snapshot store is damaged: {what}. New snapshots are not affected."))
}

/// Turns an I/O failure into an `IO` error that says what was being done to which file.
pub trait Doing<T> {
    /// For a file outside the workspace, by its full path.
    fn doing(self, verb: &str, path: &Path) -> Result<T>;
    /// For a workspace file, by its path from the root.
    fn doing_to(self, verb: &str, path: &[u8]) -> Result<T>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error {
            path: Some(path.display().to_string()),
            ..Code::Io.error(format!("Could not {verb} {}: {cause}", path.display()))
        })
    }

    fn doing_to(self, verb: &str, path: &[u8]) -> Result<T> {
        self.map_err(|cause| {
            Code::Io.error(format!("Could not {verb} {}: {cause}", crate::path::quoted(path))).at(path)
        })
    }
}
