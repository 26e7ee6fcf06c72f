//! The search for the first state of the files that fails: both ends, then the ends of checkpoints, then the calls between.

use std::collections::HashMap;

use super::state::State;
use crate::api::terminal::{BisectStop, Verdict};
use crate::error::{Code, Error, Result};
use crate::store::Oid;

#[derive(Clone)]
struct Stop {
    snapshot: Oid,
    /// The same for all snapshots that give the copy the same files.
    likeness: u64,
    shown: BisectStop,
    ends_checkpoint: bool,
}

pub struct Search {
    /// Oldest first. Neighbours differ.
    stops: Vec<Stop>,
    verdicts: HashMap<u64, Verdict>,
    good: Option<usize>,
    bad: Option<usize>,
    /// The last stop is the workspace as it is, which someone may have mended by hand since.
    may_be_mended: bool,
}

pub enum Next {
    Test(Oid, BisectStop),
    Found { good: BisectStop, bad: BisectStop },
}

fn refusal(message: impl Into<String>) -> Error {
    Code::NoPoint.error(message)
}

/// Every state that the timeline knows, and for each checkpoint the position of its last.
fn stops_of(
    state: &State,
    now: Oid,
    mut likeness_of: impl FnMut(Oid) -> u64,
) -> (Vec<Stop>, HashMap<&str, usize>) {
    let mut events = Vec::new();
    for point in state.points.values() {
        events.push((point.checkpoint.order, point, None));
        events.extend(point.changes.iter().map(|change| (change.order, point, Some(change))));
    }
    events.sort_by_key(|(order, ..)| *order);
    let (mut stops, mut ends, mut last_pair) = (Vec::<Stop>::new(), HashMap::new(), None);
    let mut previous = None;
    let mut reach = |snapshot, previous: Option<&String>, checkpoint, call| {
        let likeness = likeness_of(snapshot);
        if stops.last().is_none_or(|last| last.likeness != likeness) {
            let follows = stops.last().and(previous).cloned();
            let shown = BisectStop { snapshot: snapshot.to_string(), checkpoint, call, follows };
            stops.push(Stop { snapshot, likeness, shown, ends_checkpoint: false });
        }
        stops.len() - 1
    };
    for (_, point, change) in events {
        let id = &point.checkpoint.id;
        let position = match change {
            None => point.checkpoint.details.before.map(|before| reach(before, previous, None, None)),
            Some(change) => {
                // Calls that overlapped each have a share of the same pair.
                if last_pair.replace((change.before, change.after)) != Some((change.before, change.after)) {
                    reach(change.before, previous, None, None);
                }
                Some(reach(
                    change.after,
                    previous,
                    Some(id.clone()),
                    change.call.as_ref().map(|call| call.id.clone()),
                ))
            }
        };
        ends.extend(position.map(|position| (&**id, position)));
        previous = Some(id);
    }
    reach(now, previous, None, None);
    ends.values().for_each(|position| stops[*position].ends_checkpoint = true);
    (stops, ends)
}

/// The way to the last stop, on which each state is reached as it was the first time. So neither what has been undone
/// nor a redo gets the blame.
fn without_detours(stops: &[Stop]) -> Vec<Stop> {
    let firsts: HashMap<_, _> =
        stops.iter().enumerate().rev().map(|(at, stop)| (stop.likeness, at)).collect();
    let before = |at: &usize| Some(firsts[&stops[at.checked_sub(1)?].likeness]);
    let mut way: Vec<_> =
        std::iter::successors(before(&stops.len()), before).map(|at| stops[at].clone()).collect();
    way.reverse();
    way
}

fn fails_at_both_ends() -> Error {
    refusal("The command fails at the older end too. If it passed later, name that checkpoint with --good.")
}

impl Search {
    /// `good` and `bad` are whole ids.
    pub fn new(
        state: &State,
        now: Oid,
        good: Option<&str>,
        bad: Option<&str>,
        likeness_of: impl FnMut(Oid) -> u64,
    ) -> Result<Self> {
        let (stops, ends) = stops_of(state, now, likeness_of);
        let end_of =
            |id: &str| ends.get(id).copied().ok_or_else(|| refusal("This checkpoint has no snapshot."));
        let (first, last) = (good.map_or(Ok(0), end_of)?, bad.map_or(Ok(stops.len() - 1), end_of)?);
        if first >= last {
            return Err(refusal(
                "No change was recorded between the two ends, so there is nothing to search.",
            ));
        }
        let may_be_mended = !stops[last].ends_checkpoint;
        let stops = stops[first..=last].to_vec();
        Ok(Self { stops, verdicts: HashMap::new(), good: None, bad: None, may_be_mended })
    }

    pub fn record(&mut self, snapshot: Oid, verdict: Verdict) {
        let tested = self.stops.iter().find(|stop| stop.snapshot == snapshot);
        self.verdicts.extend(tested.map(|stop| (stop.likeness, verdict)));
    }

    /// The position to know about next. None once the two ends are as close as they can get.
    fn candidate(&self) -> Result<Option<usize>> {
        let range = self.good.map_or(0, |good| good + 1)..self.bad.unwrap_or(self.stops.len());
        let is_open = |at: &usize| self.verdicts.get(&self.stops[*at].likeness) != Some(&Verdict::Skip);
        let open: Vec<usize> = range.filter(is_open).collect();
        let untestable = || refusal("The command skipped too many states to tell where it begins to fail.");
        if self.bad.is_none() || self.good.is_none() {
            let end = if self.bad.is_none() { open.last() } else { open.first() };
            return end.map(|end| Some(*end)).ok_or_else(untestable);
        }
        let ends: Vec<usize> = open.iter().copied().filter(|at| self.stops[*at].ends_checkpoint).collect();
        let choice = if ends.is_empty() { open } else { ends };
        Ok(choice.get(choice.len() / 2).copied())
    }

    pub fn next(&mut self) -> Result<Next> {
        while let Some(at) = self.candidate()? {
            let Stop { snapshot, likeness, shown, .. } = &self.stops[at];
            match (self.verdicts.get(likeness), self.good, self.bad) {
                (None, ..) => return Ok(Next::Test(*snapshot, shown.clone())),
                (Some(Verdict::Good), _, None)
                    if self.may_be_mended && at + 1 == self.stops.len() && at > 1 =>
                {
                    self.stops.pop();
                    self.may_be_mended = false;
                }
                (Some(Verdict::Good), _, None) => {
                    return Err(refusal(
                        "The command passes at the newer end. If it failed earlier, name that checkpoint with --bad.",
                    ));
                }
                (Some(Verdict::Good), ..) => self.good = Some(at),
                (_, None, Some(_)) => return Err(fails_at_both_ends()),
                (_, _, None) => {
                    self.stops = without_detours(&self.stops[..=at]);
                    if at > 0 && self.stops.len() == 1 {
                        return Err(fails_at_both_ends());
                    }
                    self.bad = Some(self.stops.len() - 1);
                }
                _ => self.bad = Some(at),
            }
        }
        let (good, bad) = self.good.zip(self.bad).expect("there is a candidate until both are known");
        // All but the last of them were skipped.
        let (suspects, mut found) = (&self.stops[good + 1..=bad], self.stops[bad].shown.clone());
        if suspects.iter().any(|stop| stop.shown.checkpoint != found.checkpoint) {
            let mut ids: Vec<_> = suspects.iter().filter_map(|stop| stop.shown.checkpoint.clone()).collect();
            ids.dedup();
            return Err(refusal(format!(
                "Because of skipped states, the cause may be in or between any of {}.",
                ids.join(", ")
            )));
        }
        found.call.take_if(|call| suspects.iter().any(|stop| stop.shown.call.as_ref() != Some(call)));
        Ok(Next::Found { good: self.stops[good].shown.clone(), bad: found })
    }
}
