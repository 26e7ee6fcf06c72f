//! The thread that takes the samples. It exists only while a command or a job runs, and keeps to a share of one core by
//! sampling less often. That makes the evidence coarser, and never wrong.

use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::family::{Cue, Family, Look};
use super::touches::{Ear, Touches};
use super::trace::{Sample, Trace};
use crate::api::CallKind;
use crate::os::processes::{self, Host};
use crate::os::{self, Helper, counters::Pid};
use crate::timeline::record::CallInfo;

const PACE: Duration = Duration::from_millis(10);
const PACE_BESIDE_JOBS: Duration = Duration::from_millis(50);
/// For so long after a call has begun, until its processes are found.
const SEARCH: (i64, Duration) = (100_000_000, Duration::from_millis(4));
/// It rests this many times as long as it works.
const REST: u32 = 70;
/// How far it may be ahead of that, so that one costly sample leaves no gap.
const CREDIT: Duration = Duration::from_millis(150);

/// The calls whose processes bear one mark.
pub struct Watch {
    pub mark: Option<String>,
    /// Each with its session.
    pub calls: Vec<(String, CallInfo)>,
    pub family: Family,
    pub trace: Trace,
}

#[derive(Default)]
pub struct Shared {
    pub watches: Vec<Watch>,
    pub ear: Option<Ear>,
    pub touches: Touches,
    /// `/proc` does not show which processes are new.
    pub is_misled: bool,
    pub samples: u64,
    pub watched: Duration,
    pub cpu: Duration,
}

impl Shared {
    pub fn sample(&mut self, host: &Host, is_last: bool) {
        let is_touched = self.ear.as_ref().is_some_and(|ear| self.touches.listen(ear, !is_last));
        let cue = match () {
            () if is_last => Cue::Snapshot,
            () if is_touched => Cue::Touch,
            () => Cue::Timer,
        };
        for Watch { family, trace, .. } in &mut self.watches {
            let began = os::now_ns();
            // A file's time comes from a clock that lags, and so does the CPU time of a process that is running.
            let covers = if is_last { began } else { os::file_clock() - processes::tick() };
            let Look { activity, is_complete, served_since } = family.look(host, trace.end(), began, cue);
            let counted = if is_complete { began } else { 0 };
            trace.push(Sample { covers, counted, ended: os::now_ns(), activity });
            served_since.into_iter().for_each(|time| trace.blind_since(time));
        }
    }

    fn pace(&self) -> Duration {
        let pace = |Watch { calls, family, trace, .. }: &Watch| match () {
            () if calls.iter().all(|(_, call)| call.kind == CallKind::Job) => PACE_BESIDE_JOBS,
            () if !family.is_found && trace.end() - trace.start() < SEARCH.0 => SEARCH.1,
            () => PACE,
        };
        self.watches.iter().map(pace).min().unwrap_or(PACE)
    }
}

/// It must be woken for a new call, which may need a quicker pace.
pub fn start(host: Arc<Host>, shared: Arc<Mutex<Shared>>) -> Option<Helper> {
    let newest: Option<Pid> = host.newest_pid();
    Helper::start("turnback-sample", move |woken| {
        // This very thread has taken an id.
        shared.lock().is_misled = host.newest_pid() == newest;
        let (mut last, mut worked, mut owed) = (Instant::now(), Duration::ZERO, Duration::ZERO);
        let mut pause = Duration::ZERO;
        loop {
            let is_over = woken.recv_timeout(pause) == Err(RecvTimeoutError::Disconnected);
            let shared = &mut *shared.lock();
            if !is_over {
                shared.sample(&host, false);
                shared.samples += 1;
            }
            let (now, cpu) = (Instant::now(), processes::own_cpu_time());
            let (passed, work) = (now - last, cpu.saturating_sub(worked));
            (shared.watched, shared.cpu) = (shared.watched + passed, shared.cpu + work);
            (last, worked, owed) = (now, cpu, owed.saturating_sub(passed) + work * REST);
            pause = shared.pace().max(owed.saturating_sub(CREDIT));
            if is_over {
                return;
            }
        }
    })
}
