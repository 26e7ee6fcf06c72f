//! The steps that one path took through a list of changes.

use super::standing::Standing;
use crate::api::{FileKind, FileStatus};
use crate::store::folder::{alike, differ};
use crate::store::{Entry, Reason};

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub before: Option<Entry>,
    pub after: Option<Entry>,
    pub uncertain: bool,
    pub by_restore: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Chain {
    /// Oldest first; at least one. Between two steps someone else changed the path. A step with an uncovered
    /// side stands alone, unless it `hides` the file.
    pub steps: Vec<Step>,
    /// The steps that are not uncertain, if there are both kinds.
    pub known: Option<Box<Chain>>,
    /// Something that no snapshot covered was removed or overwritten on the way.
    pub lost: bool,
    /// The positions of the changes that touched the path.
    pub changes: Vec<usize>,
    pub standing: Standing,
}

fn reason(entry: Option<Entry>) -> Option<Reason> {
    entry.and_then(Entry::uncovered)
}

fn is_covered(entry: Option<Entry>) -> bool {
    entry.is_some() && reason(entry).is_none()
}

/// Left out by what is in the workspace, which a turn can change.
pub fn is_ignored(entry: Option<Entry>) -> bool {
    matches!(reason(entry), Some(Reason::Ignored | Reason::Generated | Reason::Remade))
}

impl Step {
    pub fn new(before: Option<Entry>, after: Option<Entry>, uncertain: bool) -> Self {
        Self { before, after, uncertain, by_restore: false }
    }

    pub fn uncovered(&self) -> Option<Reason> {
        reason(self.before).or(reason(self.after))
    }

    /// Whether a stored file became an ignored one. It can still go back, if it is now as this left it.
    pub fn hides(&self) -> bool {
        self.before.and_then(Entry::blob).is_some()
            && is_ignored(self.after)
            && matches!(self.after, Some(Entry::Uncovered { folder: false, .. }))
    }

    /// This and `next` as one step, if nobody else is known to have changed the path between them.
    fn joined(&self, next: &Self) -> Option<Self> {
        let is_same = alike(self.after, next.before);
        let is_sure = is_same && !matches!(self.after, Some(Entry::Uncovered { mark: 0, .. }));
        let stays_uncovered = reason(self.after).is_some() && reason(next.before).is_some();
        let meets = match (reason(self.before), stays_uncovered) {
            // What came after a path was first covered can be undone, so it must stay apart from that.
            (Some(_), _) if is_covered(self.after) || is_covered(next.after) => false,
            // If it went and something else came in its place, that is a loss to be told.
            (Some(_), false) => is_same && (next.by_restore || self.before == next.after),
            (Some(_), true) => !differ(self.after, next.before),
            (None, false) => is_same,
            (None, true) if next.after.is_none() => true,
            (None, true) if is_ignored(self.after) => {
                self.before.is_some() || (is_sure && !is_covered(next.after))
            }
            (None, true) => is_sure,
        };
        let unseen = stays_uncovered
            && !is_sure
            && self.before.and_then(Entry::blob).is_some()
            && next.after.is_some();
        meets.then(|| Self::new(self.before, next.after, self.uncertain || next.uncertain || unseen))
    }
}

/// Steps that meet collapse into one, and those that end where they began drop out.
fn collapsed(steps: impl IntoIterator<Item = Step>) -> Vec<Step> {
    let mut chain: Vec<Step> = Vec::with_capacity(1);
    for mut step in steps {
        if let Some(joined) = chain.last().and_then(|last| last.joined(&step)) {
            chain.pop();
            step = joined;
        }
        chain.extend(differ(step.before, step.after).then_some(step));
    }
    chain
}

/// A restore that returned the path to an earlier state has settled all that lies between, edits that it
/// overwrote included. Those must not count as conflicts a second time.
fn without_undone(raw: Vec<Step>) -> Vec<Step> {
    let (mut steps, mut unbroken_from): (Vec<Step>, usize) = (Vec::new(), 0);
    // First the restores that overwrote nothing, so that a redo cancels the restore that it took back.
    for step in raw {
        if steps.last().is_some_and(|last| !alike(last.after, step.before)) {
            unbroken_from = steps.len();
        }
        let began_there = |n: &usize| alike(steps[*n].before, step.after);
        match step.by_restore.then(|| (unbroken_from..steps.len()).rfind(began_there)).flatten() {
            Some(start) => {
                steps.truncate(start);
                let is_break = |n: &usize| !alike(steps[n - 1].after, steps[*n].before);
                unbroken_from = (1..steps.len()).rfind(is_break).unwrap_or(0);
            }
            None => steps.push(step),
        }
    }
    // A restore that cancels nothing may have merged such edits back in, so none before it is looked at.
    while let Some(last) = steps.iter().rposition(|step| step.by_restore) {
        let state = steps[last].after;
        let was_there =
            |n: &usize| alike(steps[*n].before, state) || (*n > 0 && alike(steps[n - 1].after, state));
        let Some(start) = (0..last).rfind(was_there) else { break };
        steps.drain(start..=last);
    }
    steps
}

impl Chain {
    pub fn single(step: Step) -> Self {
        Self { steps: vec![step], ..Self::default() }
    }

    /// `None` if the steps add up to nothing. `is_loss` is asked about those with an uncovered side.
    pub fn of<E>(
        mut raw: Vec<Step>,
        changes: Vec<usize>,
        mut is_loss: impl FnMut(&Step) -> Result<bool, E>,
    ) -> Result<Option<Self>, E> {
        if raw.iter().any(|step| step.by_restore) && raw.iter().all(|step| step.uncovered().is_none()) {
            raw = without_undone(raw);
        }
        let (mut steps, mut lost) = (collapsed(raw.iter().copied()), false);
        for step in steps.iter().filter(|step| reason(step.before).is_some()) {
            lost |= is_loss(step)?;
        }
        // A folder that has only become ignored has not changed. Its files have steps of their own.
        steps.pop_if(|last| {
            last.before.is_some_and(Entry::is_folder)
                && is_ignored(last.after)
                && matches!(last.after, Some(Entry::Uncovered { folder: true, .. }))
        });
        let Some(last) = steps.last() else { return Ok(None) };
        // Nothing can be undone past a time when the path was not covered.
        let open = steps.len() - usize::from(last.hides());
        if let Some(position) = steps[..open].iter().rposition(|step| step.uncovered().is_some()) {
            steps.drain(..(position + 1).min(steps.len() - 1));
        }
        let is_mixed =
            steps.iter().any(|step| step.uncertain) && raw.iter().all(|step| step.uncovered().is_none());
        let known = is_mixed.then(|| collapsed(raw.into_iter().filter(|step| !step.uncertain)));
        let known =
            known.filter(|steps| !steps.is_empty()).map(|steps| Box::new(Self { steps, ..Self::default() }));
        Ok(Some(Self { steps, known, lost, changes, standing: Standing::default() }))
    }

    pub fn before(&self) -> Option<Entry> {
        self.steps.first().and_then(|step| step.before)
    }

    pub fn after(&self) -> Option<Entry> {
        self.steps.last().and_then(|step| step.after)
    }

    pub fn uncovered(&self) -> Option<Reason> {
        self.steps.iter().find_map(Step::uncovered)
    }

    pub fn is_uncertain(&self) -> bool {
        self.steps.iter().any(|step| step.uncertain)
    }

    pub fn hides(&self) -> bool {
        self.steps.last().is_some_and(Step::hides)
    }

    pub fn creates_folder(&self) -> bool {
        self.before().is_none() && self.after().is_some_and(Entry::is_folder)
    }

    pub fn removes_folder(&self) -> bool {
        self.before().is_some_and(Entry::is_folder) && self.after().is_none()
    }

    pub fn status(&self) -> FileStatus {
        match (self.uncovered(), self.before(), self.after()) {
            (Some(_), ..) => FileStatus::Uncovered,
            (_, None, Some(_)) => FileStatus::Added,
            (_, Some(_), None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        }
    }

    pub fn kind(&self) -> FileKind {
        match self.after().or(self.before()) {
            Some(Entry::Folder { .. } | Entry::Uncovered { folder: true, .. }) => FileKind::Folder,
            Some(Entry::Link { .. }) => FileKind::Link,
            _ => FileKind::File,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{ObjectKind, Oid};

    /// `-` is absent, a digit an ignored file with that mark, and a letter a stored file.
    fn entry(state: u8) -> Option<Entry> {
        match state {
            b'-' => None,
            b'0'..=b'9' => Some(Entry::Uncovered {
                reason: Reason::Ignored,
                folder: false,
                mark: (state - b'0').into(),
                seen: None,
            }),
            _ => Some(Entry::File { oid: Oid::of(ObjectKind::Blob, &[state]), mode: 0o644, origin: 0 }),
        }
    }

    /// Steps such as `ab`, followed by `?` if uncertain, or by `!` for a restore's.
    fn chain(steps: &str) -> Option<Chain> {
        let step = |text: &[u8]| Step {
            before: entry(text[0]),
            after: entry(text[1]),
            uncertain: text.ends_with(b"?"),
            by_restore: text.ends_with(b"!"),
        };
        let steps = steps.split(' ').map(|text| step(text.as_bytes())).collect();
        Chain::of(steps, Vec::new(), |step| Ok::<_, ()>(step.after.is_none())).unwrap()
    }

    fn spelled(chain: Option<&Chain>) -> String {
        let letter = |own| *b"-0123abcde".iter().find(|state| entry(**state) == own).unwrap() as char;
        let step = |step: &Step| {
            format!("{}{}{}", letter(step.before), letter(step.after), if step.uncertain { "?" } else { "" })
        };
        chain.iter().flat_map(|chain| &chain.steps).map(step).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn steps_collapse_where_nobody_else_came_between() {
        for (steps, expected) in [
            ("ab bc", "ac"),
            ("ab cd", "ab cd"),
            ("ab ba", ""),
            ("ab bc?", "ac?"),
            ("a1 12", "a2"),
            ("a1 2-", "a-"),
            ("a1 23", "a3?"),
            ("ab c1", "ab c1"),
            ("1a ab", "ab"),
            ("-1 1a", "1a"),
            ("-0 0-", ""),
            ("1- -1", ""),
        ] {
            assert_eq!(spelled(chain(steps).as_ref()), expected, "{steps}");
        }
    }

    #[test]
    fn a_restore_settles_what_it_overwrote_unless_it_was_taken_back() {
        for (steps, expected) in [
            ("ab bc db!", "ab"),
            ("ab bc db! bd!", "ac"),
            ("ab bc db! be eb! bd!", "ac"),
            ("ab cd!", "ab cd"),
            ("ab bc db! ae!", "ac db ae"),
        ] {
            assert_eq!(spelled(chain(steps).as_ref()), expected, "{steps}");
        }
    }

    #[test]
    fn the_known_steps_are_kept_apart_from_the_uncertain() {
        for (steps, expected) in [("ab bc?", "ab"), ("ab? bc cd de?", "bd"), ("ab?", ""), ("ab bc", "")] {
            assert_eq!(spelled(chain(steps).unwrap().known.as_deref()), expected, "{steps}");
        }
    }

    #[test]
    fn a_loss_outlasts_the_step_that_caused_it() {
        assert_eq!(["1- -2", "1- -a", "1a ab"].map(|steps| chain(steps).unwrap().lost), [true, true, false]);
    }
}
