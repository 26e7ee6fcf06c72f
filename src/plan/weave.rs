//! The hunks of one file's steps: what they add up to without what others did between them, and how each stands now.

use std::collections::HashSet;
use std::ops::Range;

use super::budget::Budget;
use super::chain::Step;
use super::runs::{Placer, Run, Spliced, Text, runs, touch};
use super::text::Blobs;
use crate::api::review::HunkState;
use crate::error::Result;
use crate::store::{Entry, ObjectKind, Oid};

/// How many readings of a text as "some hunks undone" are followed at once. Only repeated lines give more than one.
const MOST_READINGS: usize = 64;
const BOM: &[u8] = b"\xef\xbb\xbf";

/// Gives up on the hunks of a file that is no text, or that the budget does not cover.
macro_rules! or_none {
    ($attempt:expr) => {
        match $attempt? {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

/// All that a file's hunks follow from.
#[derive(Clone)]
pub struct Trail {
    /// Oldest first; at least one.
    pub(super) steps: Vec<Step>,
    pub now: Option<Entry>,
    /// Every hunk is a conflict, whatever the lines say.
    pub is_contested: bool,
    /// The ids of the hunks that restores have undone by name.
    pub undone: HashSet<String>,
}

/// Its lines in each of the weave's three texts.
pub struct Hunk {
    pub id: String,
    pub state: HunkState,
    pub before: Range<usize>,
    pub after: Range<usize>,
    pub now: Range<usize>,
}

pub struct Weave {
    /// `after` without the hunks. It has what others did between the steps.
    pub before: Text,
    pub after: Text,
    /// For a file that someone has deleted, the same as `after`.
    pub now: Text,
    pub hunks: Vec<Hunk>,
    /// Nobody else has edited the file since the first step.
    pub is_pure: bool,
}

impl Trail {
    pub fn first(&self) -> Option<Entry> {
        self.steps[0].before
    }

    pub fn last(&self) -> Option<Entry> {
        self.steps[self.steps.len() - 1].after
    }

    pub fn has_others_between(&self) -> bool {
        self.steps.len() > 1
    }

    pub fn is_deleted_since(&self) -> bool {
        self.now.is_none() && self.last().is_some()
    }

    /// `None` unless every version is text, and the budget covers them.
    pub fn weave(&self, blobs: Blobs) -> Result<Option<Weave>> {
        let mut before = or_none!(Text::of_file(blobs, self.first()));
        let mut after = or_none!(Text::of_file(blobs, self.steps[0].after));
        // The lines of `after` at which others have collided with an earlier step.
        let mut disputed = Vec::new();
        for pair in self.steps.windows(2) {
            let left = or_none!(Text::of_file(blobs, pair[1].after));
            if pair[1].before.is_none() {
                // Where the file was new, its deletion has undone no more than the steps.
                let is_afresh = self.first().is_none() && before.count() == 0;
                (disputed, after) = (Vec::from_iter((!is_afresh).then_some(0..left.count())), left);
                continue;
            }
            let found = or_none!(Text::of_file(blobs, pair[1].before));
            let weave = or_none!(Weave::of(blobs.budget, [before, after, found], &disputed, &HashSet::new()));
            before = weave.undoing(weave.open()).0;
            (after, disputed) = or_none!(weave.followed_by(blobs.budget, &left));
        }
        let now = match self.is_deleted_since() || (self.now == self.last() && disputed.is_empty()) {
            true => after.clone(),
            false => or_none!(Text::of_file(blobs, self.now)),
        };
        if self.is_contested || self.is_deleted_since() {
            disputed = Vec::from_iter(Some(0..after.count()));
        }
        let weave = or_none!(Weave::of(blobs.budget, [before, after, now], &disputed, &self.undone));
        Ok(Some(Weave { is_pure: weave.is_pure && !self.has_others_between(), ..weave }))
    }
}

/// It outlasts the undoing of other hunks, and edits made since.
fn id_of(line: usize, earlier: &[u8], agent: &[u8]) -> String {
    let place = format!("{line} {} ", earlier.len());
    hex::encode(&Oid::of(ObjectKind::Blob, &[place.as_bytes(), earlier, agent].concat()).0[..6])
}

impl Weave {
    fn of(
        budget: &Budget,
        [before, after, now]: [Text; 3],
        disputed: &[Range<usize>],
        undone: &HashSet<String>,
    ) -> Result<Option<Self>> {
        // In the direction in which a merge compares them, so that both see the same runs.
        let hunk = |Run { old, new }: Run| Hunk {
            id: id_of(new.start, before.lines(&new), after.lines(&old)),
            state: HunkState::Clean,
            before: new,
            now: old.clone(),
            after: old,
        };
        let hunks = or_none!(runs(budget, &after, &before)).into_iter().map(hunk).collect();
        let mut weave = Self { before, after, now, hunks, is_pure: false };
        weave.is_pure = weave.now.bytes == weave.after.bytes || weave.read_as_partly_undone();
        if !weave.is_pure {
            let Self { before, after, now, hunks, .. } = &mut weave;
            let mut placer = or_none!(Placer::new(budget, after, now));
            for hunk in hunks {
                hunk.now = placer.place(&hunk.after);
                let Some(run) = placer.touching(&hunk.after) else { continue };
                let is_back = run.old == hunk.after && now.lines(&run.new) == before.lines(&hunk.before);
                // Next to someone's edit, only the record tells an undone hunk from one that was edited.
                let was_undone =
                    undone.contains(&hunk.id) && now.lines(&hunk.now) != after.lines(&hunk.after);
                hunk.state = if is_back || was_undone { HunkState::Undone } else { HunkState::Conflict };
            }
        }
        for hunk in weave.hunks.iter_mut().filter(|hunk| hunk.state == HunkState::Clean) {
            let nearest = disputed.partition_point(|lines| lines.end < hunk.after.start);
            if disputed.get(nearest).is_some_and(|lines| touch(lines, &hunk.after)) {
                hunk.state = HunkState::Conflict;
            }
        }
        Ok(Some(weave))
    }

    /// Places the hunks, if `now` is exactly `after` with some of them undone. Among repeated lines, a comparison could
    /// put those elsewhere.
    fn read_as_partly_undone(&mut self) -> bool {
        let follow = |at: usize, text: &Text, lines: &Range<usize>| {
            let end = at + lines.len();
            (end <= self.now.count() && self.now.lines(&(at..end)) == text.lines(lines)).then_some(end)
        };
        // For each hunk, where it may be in `now`, whether as undone, and after which reading of the one before.
        let mut readings = vec![vec![(0..0, false, 0)]];
        let mut done = 0;
        for hunk in &self.hunks {
            let mut next: Vec<(Range<usize>, bool, usize)> = Vec::new();
            for (number, (last, ..)) in readings[readings.len() - 1].iter().enumerate() {
                let Some(start) = follow(last.end, &self.after, &(done..hunk.after.start)) else { continue };
                let ends =
                    [follow(start, &self.after, &hunk.after), follow(start, &self.before, &hunk.before)];
                for (end, is_undone) in ends.into_iter().zip([false, true]) {
                    let is_new = |end: &usize| next.iter().all(|(other, ..)| other.end != *end);
                    let reading = end.filter(is_new).map(|end| (start..end, is_undone, number));
                    next.extend(reading);
                }
            }
            if !(1..=MOST_READINGS).contains(&next.len()) {
                return false;
            }
            readings.push(next);
            done = hunk.after.end;
        }
        let is_whole = |(last, ..): &(Range<usize>, bool, usize)| {
            follow(last.end, &self.after, &(done..self.after.count())) == Some(self.now.count())
        };
        let Some(mut number) = readings[readings.len() - 1].iter().position(is_whole) else { return false };
        for (hunk, readings) in self.hunks.iter_mut().rev().zip(readings.iter().rev()) {
            let is_undone;
            (hunk.now, is_undone, number) = readings[number].clone();
            hunk.state = if is_undone { HunkState::Undone } else { HunkState::Clean };
        }
        true
    }

    /// The next `after` and its disputed lines, once a further step has turned `now` into `left`. Where others replaced
    /// a hunk and that step left their lines alone, the hunk's own stand.
    fn followed_by(&self, budget: &Budget, left: &Text) -> Result<Option<Spliced>> {
        let mut collided = self.open().filter(|hunk| hunk.state == HunkState::Conflict).peekable();
        if collided.peek().is_none() {
            return Ok(Some((left.clone(), Vec::new())));
        }
        let mut placer = or_none!(Placer::new(budget, &self.now, left));
        Ok(Some(left.spliced(collided.map(|hunk| {
            let lines = placer.place(&hunk.now);
            let is_untouched = left.lines(&lines) == self.now.lines(&hunk.now);
            let own = if is_untouched { self.after.lines(&hunk.after) } else { left.lines(&lines) };
            (lines, own)
        }))))
    }

    pub fn texts(&self) -> [&Vec<u8>; 3] {
        [&self.before.bytes, &self.after.bytes, &self.now.bytes]
    }

    /// Those that are not undone.
    pub fn open(&self) -> impl Iterator<Item = &Hunk> + Clone {
        self.hunks.iter().filter(|hunk| hunk.state != HunkState::Undone)
    }

    /// `now` with these hunks undone, and where their earlier lines are in that.
    pub fn undoing<'a>(&'a self, hunks: impl Iterator<Item = &'a Hunk>) -> Spliced {
        self.now.spliced(hunks.map(|hunk| {
            let lines = self.before.lines(&hunk.before);
            // Someone may have put lines above what was the first.
            let has_moved = hunk.before.start == 0 && hunk.now.start > 0;
            (hunk.now.clone(), lines.strip_prefix(BOM).filter(|_| has_moved).unwrap_or(lines))
        }))
    }

    /// As if the hunks that are undone had never been made.
    pub fn without_undone(mut self) -> Self {
        if self.open().count() < self.hunks.len() {
            self.hunks.retain(|hunk| hunk.state != HunkState::Undone);
            let edits = self.hunks.iter().map(|hunk| (hunk.before.clone(), self.after.lines(&hunk.after)));
            let (after, places) = self.before.spliced(edits);
            self.hunks.iter_mut().zip(places).for_each(|(hunk, lines)| hunk.after = lines);
            self.after = after;
        }
        self
    }
}
