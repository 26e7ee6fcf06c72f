//! Bounds the work of comparing texts. It is counted in bytes and steps, not in time, so a slow machine gives the
//! same answers.

use std::collections::HashSet;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// libgit2 compares this many differing lines in no time, whatever they are.
const FEW_LINES: usize = 1000;
/// Its cost grows faster than the number of lines, and is a few tenths of a second at worst for this many.
const MANY_LINES: usize = 50_000;
const MOST_TRIAL_STEPS: usize = 8_000_000;

/// What one operation may spend: a few seconds' worth.
pub struct Budget(AtomicI64);

impl Budget {
    pub fn for_counts() -> Self {
        Self(AtomicI64::new(300_000_000))
    }

    /// A merge that is not made is a conflict, so it is worth more than a count.
    pub fn for_merges() -> Self {
        Self(AtomicI64::new(2_000_000_000))
    }

    /// Returns whether there was anything left.
    pub fn spend(&self, work: usize) -> bool {
        self.0.fetch_sub(work as i64, Relaxed) > 0
    }

    /// Whether libgit2 may be given these two texts. It cannot be stopped once it has begun.
    pub fn allows_diff(&self, old: &[u8], new: &[u8]) -> bool {
        let [old, new] = differing_lines(old, new);
        let lines = old.len() + new.len();
        if lines <= FEW_LINES {
            return self.spend(lines * 16);
        }
        if let Some(steps) = trial(&old, &new, lines * 2) {
            return self.spend(steps + lines * 16);
        }
        // Like libgit2, it now sets aside the lines that the other side lacks.
        let shared = |own: &[u32], other: &[u32]| {
            let other: HashSet<u32> = other.iter().copied().collect();
            own.iter().copied().filter(|line| other.contains(line)).collect::<Vec<_>>()
        };
        match trial(&shared(&old, &new), &shared(&new, &old), MOST_TRIAL_STEPS) {
            Some(steps) => self.spend(steps + lines * 16),
            None => self.spend(MOST_TRIAL_STEPS) && lines <= MANY_LINES && self.spend(lines * 256),
        }
    }
}

/// Checksums of the lines between the start and the end that both texts share.
fn differing_lines(old: &[u8], new: &[u8]) -> [Vec<u32>; 2] {
    const CHUNK: usize = 64;
    let start =
        old.chunks_exact(CHUNK).zip(new.chunks_exact(CHUNK)).take_while(|(a, b)| a == b).count() * CHUNK;
    let (old, new) = (&old[start..], &new[start..]);
    let end =
        old.rchunks_exact(CHUNK).zip(new.rchunks_exact(CHUNK)).take_while(|(a, b)| a == b).count() * CHUNK;
    [old, new]
        .map(|text| text[..text.len() - end].split(|byte| *byte == b'\n').map(crc32fast::hash).collect())
}

/// The steps that Myers' algorithm takes to compare the two, unless they are too many.
fn trial(old: &[u32], new: &[u32], most_steps: usize) -> Option<usize> {
    // How far into `old` each diagonal has come, from the lowest to the highest.
    let (mut reached, mut next, mut steps) = (Vec::<usize>::new(), Vec::new(), 0);
    for edits in 0usize.. {
        for diagonal in 0..=edits {
            let by_deleting = diagonal.checked_sub(1).map(|lower| reached[lower] + 1);
            let x = by_deleting.max(reached.get(diagonal).copied()).unwrap_or(0);
            let y = (x + edits).saturating_sub(2 * diagonal);
            let rests = old.get(x..).zip(new.get(y..));
            let run = rests.map_or(0, |(old, new)| old.iter().zip(new).take_while(|(a, b)| a == b).count());
            steps += 1 + run;
            if x + run >= old.len() && y + run >= new.len() {
                return Some(steps);
            }
            if steps > most_steps {
                return None;
            }
            next.push(x + run);
        }
        std::mem::swap(&mut reached, &mut next);
        next.clear();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(count: usize, below: usize, seed: u64) -> String {
        let mut rng = fastrand::Rng::with_seed(seed);
        (0..count).map(|_| format!("{}\n", rng.usize(..below))).collect()
    }

    #[test]
    fn only_long_texts_that_differ_throughout_in_common_lines_are_refused() {
        let allows = |old: &str, new: &str| Budget::for_counts().allows_diff(old.as_bytes(), new.as_bytes());
        let long = numbers(60_000, 1000, 1);
        assert!(!allows(&long, &numbers(60_000, 1000, 2)));
        assert!(allows(&long, &format!("1\n{long}2\n")));
        assert!(allows(&numbers(60_000, usize::MAX, 1), &numbers(60_000, usize::MAX, 2)));
        assert!(allows(&numbers(10_000, 1000, 1), &numbers(10_000, 1000, 2)));
    }

    #[test]
    fn nothing_is_compared_once_the_budget_is_spent() {
        let budget = Budget::for_counts();
        assert!(budget.spend(1 << 30));
        assert!(!budget.allows_diff(b"a\n", b"b\n"));
    }
}
