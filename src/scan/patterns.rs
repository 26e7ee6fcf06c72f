//! Gitignore patterns. The `ignore` crate matches them, after each line is respelled so that it means to
//! that crate what it means to git: the two read braces, classes and stars differently.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::path;

/// A hash that is the same in every process of one build, for keys that are kept in the stat cache.
pub fn key_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Default)]
pub struct Patterns {
    globs: Arc<[String]>,
    pub key: u64,
}

impl Patterns {
    fn new(globs: Vec<String>) -> Self {
        Self { key: key_of(&globs), globs: globs.into() }
    }

    /// Reads an ignore file as git does. Lines that can match nothing are dropped.
    pub fn from_file(bytes: &[u8]) -> Self {
        let text = path::to_text(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes));
        let lines = text.split('\n').map(|line| line.strip_suffix('\r').unwrap_or(line));
        let lines = lines.filter_map(|line| line.split('\0').next()).filter(|line| !line.starts_with('#'));
        Self::new(lines.filter_map(respell).collect())
    }

    /// Reads a setting, where people also type `./a`, stray spaces and Windows' `a\b`. What is wrong with
    /// the lines that it drops goes to `bad`.
    pub fn from_setting(setting: &str, values: &[String], bad: &mut Vec<String>) -> Self {
        let typed = values
            .iter()
            .flat_map(|value| value.split(['\n', '\r']))
            .map(|line| line.trim_start_matches('\u{feff}').trim());
        let read = |line: &str| {
            let refuse = |why: &str| format!("{setting} has the pattern {line:?}, which {why}.");
            let mut pattern = with_forward_slashes(line);
            if let Some(dot) = ["./", "!./"].iter().find(|start| pattern.starts_with(**start)) {
                pattern.remove(dot.len() - 2);
            }
            if pattern.get(1..3) == Some(":/") || pattern.split('/').any(|name| name == "..") {
                return Err(refuse("is not relative to the workspace's root"));
            }
            respell(&pattern).ok_or_else(|| refuse("can match nothing: check its brackets"))
        };
        let lines = typed.filter(|line| !line.is_empty() && !line.starts_with('#'));
        Self::new(lines.filter_map(|line| read(line).map_err(|why| bad.push(why)).ok()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    /// Whether something inside `folder` might match. It may say yes wrongly, but never no.
    pub fn may_match_inside(&self, folder: &[u8]) -> bool {
        self.globs.iter().filter(|glob| !glob.starts_with('!')).any(|glob| {
            let mut parts = glob.split('/').filter(|part| !part.is_empty());
            for name in path::names(folder) {
                match parts.next() {
                    Some("**") => return true,
                    Some(part) if part.contains(['*', '?', '[', '\\']) => {}
                    Some(part) if path::fold(part.as_bytes()) == path::fold(name) => {}
                    _ => return false,
                }
            }
            parts.next().is_some()
        })
    }
}

/// Takes `\` for a separator wherever it escapes nothing, and on Windows also before a star.
fn with_forward_slashes(line: &str) -> String {
    let escapable = |c: char| "[]?!# ".contains(c) || (!cfg!(windows) && "*\\".contains(c));
    let (mut out, mut chars) = (String::new(), line.chars().peekable());
    while let Some(c) = chars.next() {
        match (c, chars.next_if(|next| c == '\\' && escapable(*next))) {
            (_, Some(escaped)) => out.extend([c, escaped]),
            ('\\', None) => out.push('/'),
            _ => out.push(c),
        }
    }
    out
}

/// `None` if git would match nothing with this line.
fn respell(line: &str) -> Option<String> {
    let trimmed = line.trim_end_matches(' ');
    let backslashes = trimmed.bytes().rev().take_while(|byte| *byte == b'\\').count();
    let line = &line[..line.len().min(trimmed.len() + backslashes % 2)];
    let (negation, line) = line.strip_prefix('!').map_or(("", line), |rest| ("!", rest));
    let (folders_only, line) = line.strip_suffix('/').map_or(("", line), |rest| ("/", rest));
    let anchored = line.contains('/');
    let mut rest = line.strip_prefix('/').unwrap_or(line);
    let mut glob = String::from(if anchored { "/" } else { "**/" });
    while let Some(c) = take(&mut rest) {
        match c {
            '*' => {
                let doubled = rest.starts_with('*');
                rest = rest.trim_start_matches('*');
                let whole_name = glob.ends_with('/') && (rest.is_empty() || rest.starts_with('/'));
                glob += if doubled && anchored && whole_name { "**" } else { "*" };
            }
            '?' => glob.push('?'),
            '[' => glob += &respell_class(&mut rest)?,
            _ => match if c == '\\' { take(&mut rest)? } else { c } {
                '\\' => glob += "[\\]",
                special @ ('*' | '?' | '[' | ']' | '{' | '}' | ' ') => glob.extend(['\\', special]),
                plain => glob.push(plain),
            },
        }
    }
    (!glob.ends_with('/') && !glob.contains("//")).then(|| format!("{negation}{glob}{folders_only}"))
}

fn take(rest: &mut &str) -> Option<char> {
    let c = rest.chars().next()?;
    *rest = &rest[c.len_utf8()..];
    Some(c)
}

fn named_class(name: &str) -> Option<fn(&char) -> bool> {
    Some(match name {
        "alnum" => char::is_ascii_alphanumeric,
        "alpha" => char::is_ascii_alphabetic,
        "blank" => |c| matches!(c, ' ' | '\t'),
        "cntrl" => char::is_ascii_control,
        "digit" => char::is_ascii_digit,
        "graph" => char::is_ascii_graphic,
        "lower" => char::is_ascii_lowercase,
        "print" => |c| matches!(c, ' '..='~'),
        "punct" => char::is_ascii_punctuation,
        "space" => |c| matches!(c, ' ' | '\t' | '\n' | '\r'),
        "upper" => char::is_ascii_uppercase,
        "xdigit" => char::is_ascii_hexdigit,
        _ => return None,
    })
}

/// Reads a class from after its `[`, and lists its members one by one. In git it never matches `/`.
fn respell_class(rest: &mut &str) -> Option<String> {
    let negated = rest.starts_with(['!', '^']);
    *rest = &rest[usize::from(negated)..];
    let (mut members, mut previous) = (std::collections::BTreeSet::new(), None);
    let mut wide_ranges = Vec::new();
    loop {
        let c = take(rest)?;
        let named = rest.strip_prefix(':').and_then(|name| name.split_once(']')).filter(|_| c == '[');
        previous = match (c, previous, named.and_then(|(name, after)| Some((name.strip_suffix(':')?, after))))
        {
            (_, _, Some((name, after))) => {
                members.extend(('\0'..='\x7f').filter(named_class(name)?));
                *rest = after;
                None
            }
            ('-', Some(low), _) if !rest.starts_with(']') => {
                let high = take(rest).and_then(|high| if high == '\\' { take(rest) } else { Some(high) })?;
                members.extend(low..=high.min('\x7f'));
                if !high.is_ascii() {
                    // Both match bytes, so the range runs from the last byte of one to the first of the other.
                    let from = if low.is_ascii() { 0x80 } else { 0x80 | (low as u8 & 0x3f) };
                    wide_ranges.extend([char::from(from).min(high), '-', high]);
                }
                None
            }
            _ => {
                let member = if c == '\\' { take(rest)? } else { c };
                members.insert(member);
                Some(member)
            }
        };
        if let Some(after) = rest.strip_prefix(']') {
            *rest = after;
            break;
        }
    }
    members.remove(&'/');
    let (bracket, dash) = (members.take(&']'), members.take(&'-'));
    // No name holds a NUL. It stands first, so that no member is taken for a negation.
    let opening = if negated { "[!" } else { "[" };
    let members = bracket.into_iter().chain(['\0']).chain(negated.then_some('/')).chain(members);
    Some(opening.chars().chain(members).chain(wide_ranges).chain(dash).chain([']']).collect())
}

/// Patterns that are compiled when first needed. A scan that meets no new name compiles none.
pub struct Matcher {
    patterns: Patterns,
    folds_case: bool,
    compiled: OnceLock<Gitignore>,
}

impl Matcher {
    pub fn new(patterns: Patterns, folds_case: bool) -> Self {
        Self { patterns, folds_case, compiled: OnceLock::new() }
    }

    /// What the last matching line says: `true` unless it is negated. `None` if no line matches.
    pub fn decide(&self, path: &str, is_folder: bool) -> Option<bool> {
        if self.patterns.is_empty() {
            return None;
        }
        let compiled = self.compiled.get_or_init(|| {
            let mut builder = GitignoreBuilder::new(".");
            // A rule that is lost to an error only makes a snapshot cover more.
            let _ = builder.case_insensitive(self.folds_case);
            for glob in self.patterns.globs.iter() {
                let _ = builder.add_line(None, glob);
            }
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        });
        match compiled.matched(path, is_folder) {
            Match::None => None,
            found => Some(found.is_ignore()),
        }
    }
}
