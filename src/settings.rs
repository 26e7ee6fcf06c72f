//! The file settings, checked and with their defaults.

use crate::api::store::BadPattern;
use crate::api::{self, Scope, Scopes};
use crate::error::{Code, Result};
use crate::scan::Patterns;

#[derive(Clone)]
pub struct Settings {
    pub include: Patterns,
    pub exclude: Patterns,
    pub max_file_bytes: u64,
    pub max_files: u64,
    pub max_store_bytes: u64,
    pub max_records: usize,
    pub keep_turns: usize,
    pub keep_days: Option<u64>,
    pub max_diff_chars: usize,
    pub preview_ttl_ms: u64,
    pub merge: bool,
    /// The scopes that are captured.
    pub protect: Scopes,
    pub ignored_bytes: u64,
    /// The patterns that were passed over.
    pub warnings: Vec<api::Warning>,
    pub given: api::Settings,
}

impl Settings {
    pub fn new(given: api::Settings) -> Result<Self> {
        let positive = |name: &str, value: Option<u64>, default: u64| match value {
            Some(0) => {
                Err(Code::BadRequest.error(format!("{name} must be a whole number of at least 1, not 0.")))
            }
            value => Ok(value.unwrap_or(default)),
        };
        let mut bad = Vec::new();
        let include =
            Patterns::from_setting("include", given.include.as_deref().unwrap_or_default(), &mut bad);
        let exclude =
            Patterns::from_setting("exclude", given.exclude.as_deref().unwrap_or_default(), &mut bad);
        if let Some(first) = bad.first().filter(|_| given.skip_bad_patterns != Some(true)) {
            return Err(Code::BadRequest.error(first));
        }
        let is_on = |scope: &Scope| {
            let switch = given.protect.as_ref().and_then(|protect| match scope {
                Scope::Ignored => protect.ignored,
                Scope::Large => protect.large,
                Scope::Repository => protect.repository,
                Scope::Outside => protect.outside,
            });
            switch != Some(false)
        };
        let ignored_bytes = given.protect.as_ref().and_then(|protect| protect.ignored_bytes);
        Ok(Self {
            protect: Scope::ALL.into_iter().filter(is_on).collect(),
            ignored_bytes: ignored_bytes.unwrap_or(256 << 20),
            include,
            exclude,
            warnings: bad.into_iter().map(|message| api::Warning::new("BAD_PATTERN", message)).collect(),
            max_file_bytes: positive("maxFileBytes", given.max_file_bytes, 64 << 20)?,
            max_files: positive("maxFiles", given.max_files, 500_000)?,
            max_store_bytes: positive("maxStoreBytes", given.max_store_bytes, 4 << 30)?,
            max_records: positive("maxRecords", given.max_records, 20_000)? as usize,
            keep_turns: positive("keepTurns", given.keep_turns, 200)? as usize,
            keep_days: given.keep_days.filter(|days| *days > 0),
            max_diff_chars: positive("maxDiffChars", given.max_diff_chars, 60_000)? as usize,
            preview_ttl_ms: positive("previewTtlMs", given.preview_ttl_ms, 300_000)?,
            merge: given.merge.unwrap_or(true),
            given,
        })
    }
}

pub fn bad_patterns(given: &api::Settings) -> Vec<BadPattern> {
    let mut found = Vec::new();
    for (setting, patterns) in [("include", &given.include), ("exclude", &given.exclude)] {
        for pattern in patterns.iter().flatten() {
            let mut objections = Vec::new();
            Patterns::from_setting(setting, std::slice::from_ref(pattern), &mut objections);
            let bad = |message| BadPattern { setting: setting.into(), pattern: pattern.clone(), message };
            found.extend(objections.into_iter().next().map(bad));
        }
    }
    found
}
