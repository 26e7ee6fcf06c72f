//! The requests and replies that are about what is protected beside ordinary files.

use super::shapes::shapes;
use super::{FileDiff, Skipped};

shapes! {
    /// Ignored files, files too large to read, git's own state, and files outside the workspace.
    enum Scope { Ignored, Large, Repository, Outside }
    ;
    /// Each scope is captured unless it is set to false.
    struct Protect {}
    optional {
        ignored: bool,
        large: bool,
        repository: bool,
        outside: bool,
        /// How much of the ignored files is stored, the smallest first. The rest are treated as large.
        ignored_bytes: u64,
    }

    struct Scoped {
        /// The first 100.
        files: Vec<FileDiff>,
        count: u64,
        /// How many of the checkpoint's `fileCount` need no scope.
        ordinary: u64,
    }
    optional {
        /// How many commits it made or dropped.
        commits: u64,
    }

    struct SizedFile { path: String, bytes: u64, }
    /// What a scope covers, as of the last scan.
    struct ScopeStatus {
        scope: Scope,
        on: bool,
        files: u64,
        bytes: u64,
        /// The ten largest.
        largest: Vec<SizedFile>,
        /// The first 100.
        left_out: Vec<Skipped>,
        left_out_count: u64,
    }
}

impl Scope {
    pub const ALL: [Self; 4] = [Self::Ignored, Self::Large, Self::Repository, Self::Outside];
}

/// One bit for each, in their order. Journals store it so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Scopes(u8);

impl Scopes {
    pub const ALL: Self = Self(0b1111);

    pub fn has(self, scope: Scope) -> bool {
        self.0 & 1 << scope as u8 != 0
    }
}

impl FromIterator<Scope> for Scopes {
    fn from_iter<I: IntoIterator<Item = Scope>>(scopes: I) -> Self {
        Self(scopes.into_iter().fold(0, |bits, scope| bits | 1 << scope as u8))
    }
}
