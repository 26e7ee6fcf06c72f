//! What a search of the timeline matches: every word, each in the prompt, the label or a changed path.

use unicode_normalization::UnicodeNormalization;

use super::record::Details;

pub struct Query {
    /// The ways to read what was typed. One of them must match with all its terms.
    readings: Vec<Vec<Term>>,
}

struct Term {
    text: String,
    /// The same as the start of a line of `Query::index`, if it names a place in the workspace.
    from_root: Option<String>,
}

/// Letter case, Unicode composition and the direction of a slash make no difference.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase().replace('\\', "/");
    }
    text.nfc().flat_map(char::to_lowercase).collect::<String>().replace('\\', "/").replace('ς', "σ")
}

impl Query {
    /// `root` is the workspace's path. `locate` gives the path from there of any other spelling of a place in it.
    /// `None` if nothing was typed.
    pub fn new(typed: &str, root: &str, locate: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let root = format!("{}/", fold(root).trim_start_matches("//?/").trim_end_matches('/'));
        let term = |word: &str| {
            // Paths are pasted with their quotes, and mentioned with an @.
            let path = word.trim_matches(['"', '\'', '`']).trim_start_matches('@').replace('\\', "/");
            let inside = fold(&path).strip_prefix(&root).map(str::to_owned);
            let from_root = locate(&path).or(inside).map(|path| format!("\n{}", fold(&path)));
            Term { text: fold(word), from_root }
        };
        let words: Vec<Term> = typed.split_whitespace().map(term).collect();
        if words.is_empty() {
            return None;
        }
        // A path may have spaces in it, and so may the root.
        let mut readings = vec![words, vec![term(typed.trim())]];
        if root.contains(char::is_whitespace) {
            readings.push(fold(typed).replace(&root, "./").split_whitespace().map(term).collect());
        }
        Some(Self { readings })
    }

    /// Paths in the form that `matches` searches.
    pub fn index(paths: impl Iterator<Item = impl AsRef<str>>) -> String {
        paths.flat_map(|path| ["\n".into(), fold(path.as_ref())]).collect()
    }

    /// `paths` is asked only for what the checkpoint's own text lacks.
    pub fn matches<'a>(&self, details: &Details, paths: impl Fn() -> &'a str) -> bool {
        let texts = [&details.prompt, &details.more_words, &details.label];
        let text = Self::index(texts.into_iter().flatten());
        let is_found = |term: &Term| {
            text.contains(&term.text)
                || [Some(&term.text), term.from_root.as_ref()]
                    .into_iter()
                    .flatten()
                    .any(|part| paths().contains(part))
        };
        self.readings.iter().any(|terms| terms.iter().all(is_found))
    }
}
