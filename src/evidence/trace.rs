//! What a command's processes did, over time. Each answer errs on the side of their having done more.

use crate::os::counters::Written;

/// Beyond this, neighbours are joined.
const MOST_SAMPLES: usize = 50_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    /// Some process was on a core.
    pub ran: bool,
    pub written: Written,
    /// A write through a mapping begins with a page fault.
    pub faulted: bool,
    /// They may have done anything.
    pub is_blind: bool,
    /// At its end some process was held up, perhaps in a write that is not counted yet.
    pub is_midway: bool,
}

impl Activity {
    pub fn is_idle(self) -> bool {
        !self.ran && !self.is_blind
    }

    fn then(self, next: Self) -> Self {
        Self {
            ran: self.ran || next.ran,
            written: Written {
                sent: self.written.sent + next.written.sent,
                dirtied: self.written.dirtied + next.written.dirtied,
            },
            faulted: self.faulted || next.faulted,
            is_blind: self.is_blind || next.is_blind,
            is_midway: next.is_midway,
        }
    }
}

/// What happened since the sample before. Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// All that a file's time puts before this is counted by now.
    pub covers: i64,
    /// Every write that had returned by this time is counted by now.
    pub counted: i64,
    /// Nothing after this is counted yet.
    pub ended: i64,
    pub activity: Activity,
}

pub struct Trace {
    /// The first marks the start.
    samples: Vec<Sample>,
    /// How many were taken, and in how many of them the processes may have written.
    taken: (u64, u64),
    /// The clock was set back.
    pub is_broken: bool,
}

impl Trace {
    pub fn new(now: i64) -> Self {
        let start = Sample { covers: now, counted: 0, ended: now, activity: Activity::default() };
        Self { samples: vec![start], taken: (0, 0), is_broken: false }
    }

    /// The trace of the next interval. What they did since the scan began at `scanned` may show only in that one.
    pub fn next(&self, scanned: i64, now: i64) -> Self {
        let mut next = Self::new(now);
        next.samples[0].activity =
            sum(&self.samples[self.samples.partition_point(|own| own.ended <= scanned)..]);
        next
    }

    pub fn start(&self) -> i64 {
        self.samples[0].ended
    }

    pub fn end(&self) -> i64 {
        self.samples[self.samples.len() - 1].ended
    }

    pub fn push(&mut self, mut sample: Sample) {
        self.is_broken |= sample.ended < self.end();
        let Sample { covers, counted, .. } = self.samples[self.samples.len() - 1];
        (sample.covers, sample.counted) = (sample.covers.max(covers), sample.counted.max(counted));
        self.taken = (self.taken.0 + 1, self.taken.1 + u64::from(may_have_written(&sample)));
        // Of a quiet stretch the last two are kept, so that no window has to reach far past a moment near its end.
        if let [_, .., a, b, c] = &mut self.samples[..]
            && [&*a, &*b, &*c, &sample].iter().all(|own| own.activity == Activity::default())
        {
            (*b, *c) = (*c, sample);
            return;
        }
        self.samples.push(sample);
        if self.samples.len() > MOST_SAMPLES {
            let join = |pair: &[Sample]| Sample { activity: sum(pair), ..pair[pair.len() - 1] };
            self.samples =
                self.samples[..1].iter().copied().chain(self.samples[1..].chunks(2).map(join)).collect();
        }
    }

    pub fn blind_since(&mut self, time: i64) {
        let later = self.samples.iter_mut().rev().take_while(|sample| sample.ended > time);
        later.for_each(|sample| sample.activity.is_blind = true);
    }

    /// The first and last samples that cover these times.
    fn around(&self, from: i64, to: i64) -> Option<(usize, usize)> {
        let first = self.samples.partition_point(|sample| sample.ended <= from);
        let last = self.samples.partition_point(|sample| sample.covers <= to).max(first);
        (first > 0 && last < self.samples.len()).then_some((first, last))
    }

    pub fn was_idle(&self, from: i64, to: i64) -> bool {
        let is_idle = |(first, last)| self.samples[first..=last].iter().all(|own| own.activity.is_idle());
        self.around(from, to).is_some_and(is_idle)
    }

    pub fn was_always_idle(&self) -> bool {
        sum(&self.samples).is_idle()
    }

    /// What they did between these times, with the rest of any write that was under way. `None` if that is unknown.
    /// `returned` is a time by which the write in question is known to have been over.
    pub fn work(&self, from: i64, to: i64, returned: Option<i64>) -> Option<Activity> {
        let (first, covering) = self.around(from, to)?;
        let is_done = |n: &usize| {
            let (activity, is_final) = (self.samples[*n].activity, *n + 1 == self.samples.len());
            (*n > covering || is_final || !activity.ran) && !activity.is_midway
        };
        let last = match returned.filter(|time| *time >= to) {
            Some(time) => self.samples.partition_point(|sample| sample.counted < time),
            None => (covering..self.samples.len()).find(is_done)?,
        };
        Some(sum(self.samples.get(first..=last.max(first))?)).filter(|activity| !activity.is_blind)
    }

    /// For how long another's write could have passed for theirs.
    pub fn exposure(&self) -> i64 {
        let open = self.samples.windows(2).filter(|pair| may_have_written(&pair[1]));
        open.map(|pair| pair[1].ended - pair[0].ended).sum()
    }

    /// Whether they wrote so seldom that a file written at such a moment is theirs, and no coincidence.
    pub fn writes_seldom(&self) -> bool {
        self.taken.1 * 4 <= self.taken.0
    }
}

fn may_have_written(Sample { activity, .. }: &Sample) -> bool {
    activity.is_blind || activity.written != Written::default()
}

fn sum(samples: &[Sample]) -> Activity {
    samples.iter().fold(Activity::default(), |sum, sample| sum.then(sample.activity))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A sample every 10 ns: `.` idle, `r` ran, `w` wrote a byte, `m` held up, `b` blind.
    fn trace(samples: &str) -> Trace {
        let mut trace = Trace::new(0);
        for (letter, n) in samples.chars().zip(1..) {
            let activity = Activity {
                ran: "rw".contains(letter),
                written: Written { sent: (letter == 'w').into(), dirtied: 0 },
                is_blind: letter == 'b',
                is_midway: letter == 'm',
                ..Activity::default()
            };
            trace.push(Sample { covers: n * 10 - 4, counted: n * 10 - 1, ended: n * 10, activity });
        }
        trace
    }

    #[test]
    fn a_moment_is_idle_only_if_the_samples_on_both_sides_say_so() {
        let trace = trace("r........r..b..");
        let idle = [-1, 9, 10, 50, 85, 86, 99, 100, 125, 135, 146].map(|time| trace.was_idle(time, time));
        assert_eq!(idle, [false, false, true, true, true, false, false, true, false, true, false]);
        assert!(trace.samples.len() < 12);
    }

    #[test]
    fn a_write_that_was_held_up_still_counts() {
        let sent = |samples| trace(samples).work(1, 2, None).map(|work| work.written.sent);
        assert_eq!(
            ["rw..", "rmmw.", "r.w.", "rrw.", "rb.", "rmm"].map(sent),
            [Some(1), Some(1), Some(0), Some(0), None, None]
        );
    }

    #[test]
    fn a_write_counts_until_it_is_known_to_have_returned() {
        let sent = |returned| trace("r..ww").work(1, 2, Some(returned)).map(|work| work.written.sent);
        assert_eq!([9, 29, 30, 49, 50].map(sent), [Some(0), Some(0), Some(1), Some(2), None]);
    }

    #[test]
    fn a_long_trace_gets_coarser_and_loses_nothing() {
        let trace = trace(&"w".repeat(3 * MOST_SAMPLES));
        assert!(trace.samples.len() <= MOST_SAMPLES);
        assert_eq!(sum(&trace.samples).written.sent, 3 * MOST_SAMPLES as u64);
    }
}
