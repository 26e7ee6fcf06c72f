//! Which checkpoints a damaged stretch of the timeline may have been about. None of it is believed: what can
//! still be made out only says whom to distrust.

use std::collections::{HashMap, HashSet};

use super::state::{Point, State};
use crate::api::CheckpointKind;

/// Keys that only a checkpoint has, far enough apart that one spot of damage leaves some.
const CHECKPOINT_KEYS: [&str; 3] = ["\"seq\":", "\"outcome\":", "\"data\":"];
const CHANGE_KEYS: [&str; 2] = ["\"change\":", "\"after\":"];
/// Keys whose values are free text, of any length.
const TEXT_KEYS: [&str; 5] = ["\"prompt", "\"moreWords", "\"label", "\"summary", "\"message"];
/// No checkpoint or change is shorter than this.
const SHORTEST_RECORD: usize = 150;

/// Damaged lines that follow each other.
pub struct Damage {
    pub text: String,
    /// The turns that were under way there.
    at_risk: Vec<String>,
    /// Checkpoints with a lower order came before it.
    next_order: u64,
}

impl Damage {
    /// `state` is that of the lines before.
    pub fn after(state: &State) -> Self {
        Self { text: String::new(), at_risk: state.at_risk(), next_order: state.next_order }
    }

    fn values_of(&self, key: &str) -> HashSet<&str> {
        let values = self.text.split(key).skip(1);
        values.filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric()).next()).collect()
    }

    fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.text.contains(key))
    }

    /// Whether so much is overwritten that a whole record could have been there.
    fn is_wiped(&self) -> bool {
        let is_noise = |c: &char| *c < ' ' || *c == char::REPLACEMENT_CHARACTER;
        let parts: Vec<&str> = std::iter::once("").chain(self.text.split("\":")).collect();
        let hides_a_record = |pair: &[&str]| {
            !TEXT_KEYS.iter().any(|key| pair[0].ends_with(key))
                && pair[1].split("\",").any(|stretch| stretch.len() > SHORTEST_RECORD)
        };
        self.text.chars().filter(is_noise).count() > 8 || parts.windows(2).any(hides_a_record)
    }

    /// `state` is that of the whole file, where a later line may have said again what this one did.
    pub fn suspects(&self, state: &State) -> Vec<String> {
        let (ids, times) = (self.values_of("\"id\":\""), self.values_of("\"time\":"));
        let has_checkpoints = self.has_any(&CHECKPOINT_KEYS);
        let is_restated = |Point { checkpoint, .. }: &&Point| {
            has_checkpoints
                && (ids.contains(&*checkpoint.id) || times.contains(&*checkpoint.time.to_string()))
        };
        let mut points: Vec<&Point> = state.points.values().filter(is_restated).collect();
        let counts = CHECKPOINT_KEYS.map(|key| self.text.matches(key).count());
        let is_one_lost = points.len() < counts[0].max(counts[1]).max(usize::from(has_checkpoints));
        points.extend(self.values_of("\"checkpoint\":\"").into_iter().filter_map(|id| state.get(id)));

        let earlier = || state.points.range(..self.next_order).map(|(_, point)| point);
        if self.is_wiped() || is_one_lost {
            points.extend(self.last_turns(earlier()));
        }
        if self.is_wiped() || (points.is_empty() && self.has_any(&CHANGE_KEYS)) {
            // Version 0.1 compacts each change onto a line of its own, after its checkpoint.
            points.extend(earlier().next_back());
        }
        points.iter().map(|point| point.checkpoint.id.clone()).chain(self.at_risk.clone()).collect()
    }

    /// A checkpoint may be missing here, so no rewind may pass: each one that would includes one of these turns.
    fn last_turns<'a>(&self, earlier: impl Iterator<Item = &'a Point>) -> Vec<&'a Point> {
        let turns = earlier.filter(|point| point.checkpoint.kind == CheckpointKind::Turn);
        let mut last: HashMap<&String, &Point> = turns
            .flat_map(|point| point.checkpoint.members.iter().map(move |session| (session, point)))
            .collect();
        let is_named = |session: &String| self.text.contains(&serde_json::json!(session).to_string());
        if !self.is_wiped() && last.keys().any(|session| is_named(session)) {
            last.retain(|session, _| is_named(session));
        }
        last.into_values().collect()
    }
}
