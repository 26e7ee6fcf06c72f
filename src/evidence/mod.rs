//! Tells what a command can have changed from what others saved while it ran. One thread samples the counters of the
//! command's processes, and each snapshot holds its differences against them. `docs/authorship.md` has the rules.
//!
//! Evidence only ever makes a change `uncertain`, and any failure here only means that there is none.

mod family;
mod sampler;
mod touches;
mod trace;
mod verdict;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use family::Family;
use parking_lot::Mutex;
use rayon::prelude::*;
use sampler::{Shared, Watch};
pub use touches::Ear;
use touches::Touches;
use trace::Trace;
use verdict::Judge;
pub use verdict::Part;

use crate::api::CallKind;
use crate::api::authors::{Doubt, EvidenceState, EvidenceStatus};
use crate::os::processes::{self, Host};
use crate::os::{self, Helper, Stamp, Volume};
use crate::path::RelPath;
use crate::store::{Difference, Entry, Objects, Oid};
use crate::timeline::authorship::{Findings, Stage};
use crate::timeline::record::Writer;

/// If another's save could have passed for the command's for longer than this in all, the promise is hedged.
const LONGEST_EXPOSURE: i64 = 500_000_000;
/// A command that is over sooner may well be missed.
const SURE_TO_BE_FOUND: i64 = 250_000_000;

/// Whether a command names an editor, or does as one: `sed -i~ …; rm *~`.
fn acts_as_editor(command: &str) -> bool {
    let mut words = command.split(|letter: char| letter.is_whitespace() || ";&|()'\"".contains(letter));
    words.clone().any(family::is_editor)
        || (words.clone().any(|word| word.len() > 1 && word.ends_with('~'))
            && words.any(|word| matches!(word, "rm" | "-delete")))
}

pub struct Evidence {
    volume: Volume,
    /// Made for the first command.
    host: Option<Result<Arc<Host>, EvidenceState>>,
    shared: Arc<Mutex<Shared>>,
    sampler: Option<Helper>,
    was_lost: bool,
}

impl Evidence {
    pub fn new(volume: Volume) -> Self {
        Self { volume, host: None, shared: Arc::default(), sampler: None, was_lost: false }
    }

    fn host(&mut self) -> Result<Arc<Host>, EvidenceState> {
        let host = self.host.get_or_insert_with(|| Host::new().map(Arc::new)).clone()?;
        if self.shared.lock().is_misled {
            return Err(EvidenceState::Hidden);
        }
        self.volume.local.then_some(host).ok_or(EvidenceState::Remote)
    }

    pub fn status(&mut self) -> EvidenceStatus {
        let found = if self.was_lost { EvidenceState::NotFound } else { EvidenceState::On };
        let state = self.host().err().unwrap_or(found);
        let Shared { samples, watched, cpu, .. } = *self.shared.lock();
        EvidenceStatus {
            state,
            samples,
            watched_ms: watched.as_millis() as u64,
            cpu_micros: cpu.as_micros() as u64,
        }
    }

    pub fn is_watching(&self) -> bool {
        self.sampler.is_some()
    }

    /// The snapshot that the interval began with.
    pub fn base(&self) -> Option<Oid> {
        self.shared.lock().ear.as_ref().map(|ear| ear.base)
    }

    /// Follows a call's processes from now on. A snapshot has just been taken, which `ear` has.
    pub fn watch(&mut self, writer: &Writer, mark: Option<String>, ear: Option<Ear>) {
        let Ok(host) = self.host() else { return };
        let mut shared = self.shared.lock();
        let position = shared.watches.iter().position(|watch| watch.mark == mark).unwrap_or_else(|| {
            let (family, trace) = (Family::new(&host, mark.as_deref()), Trace::new(os::now_ns()));
            shared.watches.push(Watch { mark, calls: Vec::new(), family, trace });
            shared.watches.len() - 1
        });
        shared.watches[position].calls.push((writer.session.clone(), writer.call.clone()));
        if self.sampler.is_none() {
            shared.ear = ear;
        }
    }

    /// Must follow `watch`, though the command may have started by then: a late first sample is only a coarser one.
    pub fn keep_sampling(&mut self) {
        let is_needed = self.sampler.is_none() && !self.shared.lock().watches.is_empty();
        if let Some(host) = is_needed.then(|| self.host().ok()).flatten() {
            self.sampler = sampler::start(host, self.shared.clone());
        }
        self.sampler.iter().for_each(Helper::wake);
    }

    /// Stops following the calls that are no longer `open`.
    pub fn keep_to(&mut self, open: &[Writer]) {
        let mut shared = self.shared.lock();
        for Watch { calls, .. } in &mut shared.watches {
            calls.retain(|(session, call)| {
                open.iter().any(|own| own.session == *session && own.call.id == call.id)
            });
        }
        shared.watches.retain(|watch| !watch.calls.is_empty());
        if shared.watches.is_empty() {
            // What is still queued for it must not reach the next listener.
            shared.ear.take().and_then(|ear| ear.listener?.listen());
            shared.touches = Touches::default();
            drop(shared);
            self.sampler = None;
        }
    }

    /// What the evidence says of the interval that has just been scanned. Each difference comes with its file's stamp.
    /// `store` gives a file's parts their snapshots.
    pub fn findings(
        &mut self,
        objects: &Objects,
        differences: &[(&Difference, Option<Stamp>)],
        mut store: impl FnMut(&Difference, &[Part]) -> Option<Vec<Stage>>,
    ) -> Vec<Findings> {
        let Some(host) = self.is_watching().then(|| self.host().ok()).flatten() else { return Vec::new() };
        let shared = &mut *self.shared.lock();
        shared.sample(&host, true);
        let Shared { watches, touches, ear: Some(Ear { root, .. }), .. } = &*shared else {
            return Vec::new();
        };
        let Some(device) = processes::inode_of(root).map(|inode| inode.device) else { return Vec::new() };
        let gone: HashSet<_> =
            differences.iter().filter_map(|(own, _)| own.before.and_then(Entry::blob)).collect();
        let paging = processes::paging(root);
        let mut all = Vec::new();
        for Watch { calls, family, trace, .. } in watches {
            let ids = calls.iter().map(|(session, call)| (session.clone(), call.id.clone())).collect();
            if !family.is_found || trace.is_broken {
                let is_exposed = trace.end() - trace.start() > LONGEST_EXPOSURE;
                let nothing = Findings { calls: ids, is_exposed, ..Findings::default() };
                all.extend(family.is_accounted_for().then_some(nothing));
                continue;
            }
            let mut commands = calls.iter().flat_map(|(_, call)| &call.summary);
            let ran_editor = family.ran_editor || commands.any(|text| acts_as_editor(text));
            let judge = Judge { trace, touches, objects, root, device, paging, gone: &gone, ran_editor };
            let mut doubts: HashMap<RelPath, Doubt> = HashMap::new();
            let mut stages = HashMap::new();
            if trace.was_always_idle() {
                doubts.extend(differences.iter().map(|(own, _)| (own.path.clone(), Doubt::Idle)));
            } else {
                let verdicts = differences
                    .par_iter()
                    .filter_map(|(own, stamp)| Some((*own, judge.verdict(own, *stamp)?)));
                for (difference, verdict) in verdicts.collect::<Vec<_>>() {
                    doubts.insert(difference.path.clone(), verdict.doubt);
                    let stored =
                        (!verdict.parts.is_empty()).then(|| store(difference, &verdict.parts)).flatten();
                    stages.extend(stored.map(|stored| (difference.path.clone(), stored)));
                }
            }
            all.push(Findings {
                calls: ids,
                is_exposed: trace.exposure() > LONGEST_EXPOSURE,
                doubts,
                stages,
            });
        }
        all
    }

    /// Begins the next interval, at the snapshot that `ear` has. Its scan began at `scanned`.
    pub fn start_over(&mut self, ear: Option<Ear>, scanned: i64) {
        let shared = &mut *self.shared.lock();
        let now = os::now_ns();
        for Watch { family, trace, calls, .. } in &mut shared.watches {
            let is_command = calls.iter().all(|(_, call)| call.kind == CallKind::Shell);
            if family.is_found || (is_command && now - trace.start() > SURE_TO_BE_FOUND) {
                self.was_lost = !family.is_accounted_for();
            }
            family.start_over();
            *trace = trace.next(scanned, now);
        }
        shared.touches.start_over(scanned);
        shared.ear = ear;
    }
}
