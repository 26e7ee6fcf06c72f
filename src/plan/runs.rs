//! Texts as lines of bytes, the runs in which two of them differ, and where the lines of one are in the other.

use std::ops::Range;

use git2::{DiffOptions, Patch};

use super::budget::Budget;
use super::text::{Blobs, Contents, failed};
use crate::error::Result;
use crate::store::{Entry, Oid};

/// Lines are paired by likeness only where that takes at most this many comparisons.
const MOST_PAIRS: usize = 10_000;

/// Each line has its own line end, so nothing is decoded or normalised.
#[derive(Clone)]
pub struct Text {
    pub bytes: Vec<u8>,
    /// Where each line starts, and where the last one ends.
    starts: Vec<u32>,
}

/// The lines `old` of one text stand where the other has `new`.
pub struct Run {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// A text, and where the lines are that were put into it.
pub type Spliced = (Text, Vec<Range<usize>>);

impl Text {
    pub fn new(bytes: Vec<u8>) -> Self {
        let mut starts = vec![0];
        starts.extend(memchr::memchr_iter(b'\n', &bytes).map(|end| end as u32 + 1));
        starts.extend(bytes.last().filter(|last| **last != b'\n').map(|_| bytes.len() as u32));
        Self { bytes, starts }
    }

    /// No blob reads as empty. `None` if it is binary or too large.
    pub fn of_blob(blobs: Blobs, oid: Option<Oid>) -> Result<Option<Self>> {
        Ok(match blobs.load(oid)? {
            Contents::Text(bytes) => Some(Self::new(bytes)),
            _ => None,
        })
    }

    /// The same for a plain file, or its absence.
    pub fn of_file(blobs: Blobs, entry: Option<Entry>) -> Result<Option<Self>> {
        match entry {
            None | Some(Entry::File { .. }) => Self::of_blob(blobs, entry.and_then(Entry::blob)),
            _ => Ok(None),
        }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn lines(&self, lines: &Range<usize>) -> &[u8] {
        &self.bytes[self.starts[lines.start] as usize..self.starts[lines.end] as usize]
    }

    pub fn line(&self, number: usize) -> &[u8] {
        self.lines(&(number..number + 1))
    }

    /// With each range of lines replaced, in order, and where the replacements are in the result.
    pub fn spliced<'a>(&self, edits: impl IntoIterator<Item = (Range<usize>, &'a [u8])>) -> Spliced {
        let is_crlf = self.count() > 0 && self.line(0).ends_with(b"\r\n");
        let (mut bytes, mut count) = (Vec::with_capacity(self.bytes.len()), 0);
        let mut push = |piece: &[u8]| {
            // What was a last line without an end must not run into the next.
            if !piece.is_empty() && bytes.last().is_some_and(|last| *last != b'\n') {
                bytes.extend_from_slice(if is_crlf { b"\r\n" } else { b"\n" });
            }
            bytes.extend_from_slice(piece);
            let start = count;
            count += piece.split_inclusive(|byte| *byte == b'\n').count();
            start..count
        };
        let (mut done, mut places) = (0, Vec::new());
        for (lines, piece) in edits {
            push(self.lines(&(done..lines.start.max(done))));
            places.push(push(piece));
            done = lines.end.max(done);
        }
        push(self.lines(&(done..self.count())));
        (Self::new(bytes), places)
    }
}

/// In order, with at least one common line between any two. `None` if the budget does not allow it.
pub fn runs(budget: &Budget, old: &Text, new: &Text) -> Result<Option<Vec<Run>>> {
    if old.bytes == new.bytes {
        return Ok(Some(Vec::new()));
    }
    if old.count() == 0 || new.count() == 0 {
        return Ok(Some(vec![Run { old: 0..old.count(), new: 0..new.count() }]));
    }
    if !budget.allows_diff(&old.bytes, &new.bytes) {
        return Ok(None);
    }
    let mut options = DiffOptions::new();
    options.force_text(true).context_lines(0);
    let patch =
        Patch::from_buffers(&old.bytes, None, &new.bytes, None, Some(&mut options)).map_err(failed)?;
    // A side with no lines is given by the line before it.
    let lines = |start: u32, count: u32| {
        let start = (start - u32::from(count > 0)) as usize;
        start..start + count as usize
    };
    let run = |number| {
        let (hunk, _) = patch.hunk(number).map_err(failed)?;
        Ok(Run {
            old: lines(hunk.old_start(), hunk.old_lines()),
            new: lines(hunk.new_start(), hunk.new_lines()),
        })
    };
    (0..patch.num_hunks()).map(run).collect::<Result<_>>().map(Some)
}

/// Like `runs`, and much quicker for a small edit in a long text. Among repeated lines it may choose otherwise.
pub fn runs_of_middle(budget: &Budget, old: &Text, new: &Text) -> Result<Option<Vec<Run>>> {
    let shorter = old.count().min(new.count());
    let start = (0..shorter).take_while(|line| old.line(*line) == new.line(*line)).count();
    let is_common = |back: &usize| old.line(old.count() - back) == new.line(new.count() - back);
    let end = (1..=shorter - start).take_while(is_common).count();
    let [old, new] = [old, new].map(|text| Text::new(text.lines(&(start..text.count() - end)).to_vec()));
    let moved = |lines: Range<usize>| lines.start + start..lines.end + start;
    let in_whole = |Run { old, new }| Run { old: moved(old), new: moved(new) };
    Ok(runs(budget, &old, &new)?.map(|runs| runs.into_iter().map(in_whole).collect()))
}

/// Whether two ranges of lines overlap or are next to each other, which is what git calls a conflict.
pub fn touch(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start <= b.end && b.start <= a.end
}

/// Finds ranges of `old` in `new`. Ask for them in order.
pub struct Placer<'a> {
    old: &'a Text,
    new: &'a Text,
    runs: Vec<Run>,
    budget: &'a Budget,
    /// The run last looked into, and its `gaps`.
    inside: Option<(usize, Vec<Range<usize>>)>,
}

impl<'a> Placer<'a> {
    pub fn new(budget: &'a Budget, old: &'a Text, new: &'a Text) -> Result<Option<Self>> {
        Ok(runs(budget, old, new)?.map(|runs| Self { old, new, runs, budget, inside: None }))
    }

    /// The first run that touches these lines.
    pub fn touching(&self, lines: &Range<usize>) -> Option<&Run> {
        let first = self.runs.partition_point(|run| run.old.end < lines.start);
        self.runs.get(first).filter(|run| touch(&run.old, lines))
    }

    /// What has become of these lines, without what was put next to them. Of no lines: what was put there.
    pub fn place(&mut self, lines: &Range<usize>) -> Range<usize> {
        let start = self.gap(lines.start);
        if lines.is_empty() { start } else { start.end..self.gap(lines.end).start }
    }

    /// The new lines that stand between an old line and the one before it.
    fn gap(&mut self, line: usize) -> Range<usize> {
        let Some(number) = self.runs.partition_point(|run| run.old.start <= line).checked_sub(1) else {
            return line..line;
        };
        let run = &self.runs[number];
        if line > run.old.end {
            let moved = line - run.old.end + run.new.end;
            return moved..moved;
        }
        let known = self.inside.take().filter(|(known, _)| *known == number);
        let inside = known.unwrap_or_else(|| (number, self.gaps(run)));
        self.inside.insert(inside).1[line - run.old.start].clone()
    }

    /// `gap` for each line of a run, and for its end. Between lines that are alike, the rest pair off in order.
    fn gaps(&self, run: &Run) -> Vec<Range<usize>> {
        let (mut gaps, mut old, mut new) = (Vec::new(), run.old.start, run.new.start);
        for (old_end, new_end) in self.alike(run).into_iter().chain([(run.old.end, run.new.end)]) {
            gaps.extend((0..old_end - old).map(|offset| (new + offset).min(new_end)).map(|at| at..at));
            gaps.push(if old == old_end { new..new_end } else { new_end..new_end });
            (old, new) = (old_end + 1, new_end + 1);
        }
        gaps
    }

    /// The pairs of lines, in order, that have the most in common.
    fn alike(&self, Run { old, new }: &Run) -> Vec<(usize, usize)> {
        let (rows, columns) = (old.len(), new.len());
        if rows * columns > MOST_PAIRS || !self.budget.spend(self.old.lines(old).len() * columns) {
            return Vec::new();
        }
        let mut best = vec![vec![0; columns + 1]; rows + 1];
        for row in (0..rows).rev() {
            for column in (0..columns).rev() {
                let own = likeness(self.old.line(old.start + row), self.new.line(new.start + column));
                best[row][column] =
                    (best[row + 1][column + 1] + own).max(best[row + 1][column]).max(best[row][column + 1]);
            }
        }
        let (mut pairs, mut row, mut column) = (Vec::new(), 0, 0);
        while best[row][column] > 0 {
            if best[row][column] == best[row + 1][column] {
                row += 1;
            } else if best[row][column] == best[row][column + 1] {
                column += 1;
            } else {
                pairs.push((old.start + row, new.start + column));
                (row, column) = (row + 1, column + 1);
            }
        }
        pairs
    }
}

/// How much of two lines their common start and end make up, in percent, or 0 if under half.
fn likeness(a: &[u8], b: &[u8]) -> usize {
    let (a, b) = (a.trim_ascii(), b.trim_ascii());
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let end = a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    Some((start + end) * 200 / (a.len() + b.len()).max(1)).filter(|percent| *percent >= 50).unwrap_or(0)
}
