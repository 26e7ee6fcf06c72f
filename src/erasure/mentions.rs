//! Finds the checkpoints whose own text repeats a secret, as `echo KEY=… > .env` does.

use std::collections::HashSet;

use crate::error::Result;
use crate::store::{Objects, Oid};
use crate::timeline::{Point, State};

/// Secrets are kept in small files. Only so much is read, of each and of all.
const MOST_READ: (u64, usize) = (64 << 10, 4 << 20);

/// The words that are long, and have both letters and digits.
fn keys(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_'));
    let has = |word: &str, kind: fn(&u8) -> bool| word.as_bytes().iter().any(kind);
    words.filter(move |word| {
        word.len() >= 10 && has(word, u8::is_ascii_digit) && has(word, u8::is_ascii_alphabetic)
    })
}

/// Their ids, newest first.
pub fn find(objects: &Objects, blobs: impl Iterator<Item = Oid>, state: &State) -> Result<Vec<String>> {
    let (mut secrets, mut read) = (HashSet::new(), 0);
    for oid in blobs.filter(|oid| objects.contains(*oid)) {
        let bytes = objects.read_up_to(oid, MOST_READ.0)?.unwrap_or_default();
        secrets.extend(keys(&String::from_utf8_lossy(&bytes)).map(str::to_owned));
        read += bytes.len();
        if read > MOST_READ.1 {
            break;
        }
    }
    let mentions = |Point { checkpoint, changes, .. }: &&Point| {
        let (details, calls) = (&checkpoint.details, changes.iter().flat_map(|change| &change.call));
        let texts = [&details.prompt, &details.more_words, &details.label].into_iter();
        let mut texts = texts.chain(calls.map(|call| &call.summary)).flatten();
        texts.any(|text| keys(text).any(|word| secrets.contains(word)))
    };
    Ok(state.points.values().rev().filter(mentions).map(|point| point.checkpoint.id.clone()).collect())
}
