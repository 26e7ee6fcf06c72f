//! Finds a command's processes, and sums up what they have done since the last look.
//!
//! A parent inherits the counters of each child that it waits for, so the sum misses nothing of a child that was never
//! seen. Where that chain breaks, the look is *blind*: the processes may have done anything.

use std::collections::HashSet;
use std::time::Duration;

use super::trace::Activity;
use crate::os::counters::{Pid, Status, Written};
use crate::os::processes::{self, Connections, Host, Process};

/// Each costs two descriptors.
const MOST_MEMBERS: usize = 200;
/// With more new ids than this, walking down from the host is quicker than trying each.
const MOST_NEW_IDS: usize = 4096;
/// An id is given out before its process can be seen, so it is tried at each look for this long.
const LONGEST_FORK: i64 = 250_000_000;
/// A child of the host that is gone sooner may have been the command, though it never showed its mark.
const LONGEST_UNSEEN: i64 = 1_000_000_000;
const SOCKETS_EVERY: i64 = 100_000_000;
const EDITORS: [&str; 7] = ["vi", "vim", "nvim", "ex", "vim.basic", "vim.tiny", "emacs"];

pub fn is_editor(name: &str) -> bool {
    EDITORS.contains(&name)
}

/// The ids that were given out after `last`, up to `newest`. They start over at the `limit`.
fn ids_between(last: Pid, newest: Pid, limit: Pid) -> impl Iterator<Item = Pid> + Clone {
    let (end, after_wrap) = if newest < last { (limit, newest) } else { (newest + 1, 0) };
    (last + 1..end).chain(1..=after_wrap)
}

struct Member {
    pid: Pid,
    process: Process,
    /// It is known to be the command's. The others are the host's helpers, which may work for any command.
    is_own: bool,
    found: i64,
    cpu: Duration,
    has_run: bool,
    status: Status,
    written: Written,
    has_server: bool,
    /// When its sockets were last looked at, and since when it has run after that.
    looked: i64,
    runs_since: Option<i64>,
}

pub struct Family {
    /// A variable's name and value.
    mark: Option<(String, String)>,
    /// Parents first.
    members: Vec<Member>,
    /// New ids that no process has had so far, oldest first, each with the time of its first try.
    unseen: Vec<(Pid, i64)>,
    newest: Pid,
    must_walk: bool,
    is_crowded: bool,
    reaped: u64,
    connections: Connections,
    /// What the last look found written, and how many faults inherited.
    latest: (Written, u64),
    pub is_found: bool,
    /// The host has waited for a child, and whether any process that has ended was seen for long.
    has_reaped: bool,
    has_outlived: bool,
    pub ran_editor: bool,
}

pub struct Look {
    pub activity: Activity,
    /// All that they had written when it began is counted.
    pub is_complete: bool,
    /// Since when a server may have been at work for the command, if that is news.
    pub served_since: Option<i64>,
}

/// The occasion of a look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cue {
    Timer,
    /// A file has just been touched, so it does not trust CPU times, which lag.
    Touch,
    /// Nor can it leave anything to a later look.
    Snapshot,
}

impl Family {
    pub fn new(host: &Host, mark: Option<&str>) -> Self {
        Self {
            mark: mark.and_then(|mark| mark.split_once('=')).map(|(name, value)| (name.into(), value.into())),
            members: Vec::new(),
            unseen: Vec::new(),
            newest: host.newest_pid().unwrap_or(0),
            must_walk: true,
            is_crowded: false,
            reaped: host.reaped(),
            connections: Connections::default(),
            latest: Default::default(),
            is_found: false,
            has_reaped: false,
            has_outlived: false,
            ran_editor: false,
        }
    }

    /// Forgets what only the last interval needed.
    pub fn start_over(&mut self) {
        self.is_found = self.members.iter().any(|member| member.is_own);
        (self.has_reaped, self.has_outlived) = (false, false);
        self.ran_editor = self.members.iter().any(|member| is_editor(&member.status.name));
    }

    /// Whether the command was found, or was over too soon for that.
    pub fn is_accounted_for(&self) -> bool {
        self.is_found || (self.has_reaped && !self.has_outlived)
    }

    /// `None` if the process does not say. One that has yet to `exec` still has the host's own environment.
    fn bears_mark(&self, pid: Pid) -> Option<bool> {
        let Some((name, value)) = &self.mark else { return Some(true) };
        let own = processes::variable(pid, name)?;
        (std::env::var(name).ok().as_ref() != Some(&own)).then_some(own == *value)
    }

    /// `None` for a stranger, else whether it is known to be the command's.
    fn kinship(&self, host: &Host, pid: Pid, status: &Status) -> Option<bool> {
        if let Some(parent) = self.members.iter().find(|member| member.pid == status.parent) {
            return Some(parent.is_own);
        }
        if status.parent == host.pid {
            return self.bears_mark(pid).map_or(Some(false), |is_own| is_own.then_some(true));
        }
        let is_kin = |Member { status: own, is_own, .. }: &Member| {
            *is_own
                && (own.group == status.group
                    || (own.session == status.session && own.session != host.session))
        };
        let is_orphan = host.ancestors.contains(&status.parent)
            && (self.members.iter().any(is_kin)
                || (self.mark.is_some() && self.bears_mark(pid) == Some(true)));
        is_orphan.then_some(true)
    }

    /// Returns whether it is a member now.
    fn consider(&mut self, host: &Host, pid: Pid, now: i64) -> bool {
        if self.members.iter().any(|member| member.pid == pid) {
            return true;
        }
        let Some(process) = Process::open(pid) else { return false };
        let Some(status) = process.status() else { return false };
        let Some(is_own) = self.kinship(host, pid, &status) else { return false };
        self.is_found |= is_own;
        self.is_crowded |= self.members.len() == MOST_MEMBERS;
        if !self.is_crowded {
            self.members.push(Member {
                pid,
                process,
                is_own,
                found: now,
                cpu: Duration::MAX,
                has_run: true,
                status: Status { faults: 0, reaped_faults: 0, has_exited: false, ..status },
                written: Written::default(),
                has_server: false,
                looked: 0,
                runs_since: None,
            });
        }
        !self.is_crowded
    }

    /// Returns whether an orphan may have been missed.
    fn discover(&mut self, host: &Host, now: i64) -> bool {
        let newest = host.newest_pid().unwrap_or(0);
        let given = ids_between(self.newest, newest, host.pid_limit);
        let has_lost_count = given.clone().nth(MOST_NEW_IDS).is_some();
        if std::mem::take(&mut self.must_walk) || has_lost_count {
            let mut parents: Vec<Pid> = self.members.iter().map(|member| member.pid).collect();
            parents.push(host.pid);
            let mut walked = HashSet::new();
            while let Some(parent) = parents.pop() {
                let children = if walked.insert(parent) { processes::children(parent) } else { Vec::new() };
                parents.extend(children.into_iter().filter(|pid| self.consider(host, *pid, now)));
            }
        }
        let mut unseen = std::mem::take(&mut self.unseen);
        unseen.extend(given.take(if has_lost_count { 0 } else { MOST_NEW_IDS }).map(|pid| (pid, now)));
        unseen.retain(|(pid, tried)| {
            let is_there = processes::cpu_time(*pid).is_some();
            if is_there {
                self.consider(host, *pid, now);
            }
            !is_there && now - tried < LONGEST_FORK
        });
        (self.unseen, self.newest) = (unseen, newest);
        has_lost_count
    }

    /// A child of the host shows whose it is only once it has become the command. Returns whether one was another's.
    fn sort_out(&mut self, host: &Host) -> bool {
        let mut strangers = Vec::new();
        for position in 0..self.members.len() {
            let Member { pid, is_own, has_run, ref status, .. } = self.members[position];
            let is_own = match self.members[..position].iter().find(|member| member.pid == status.parent) {
                _ if is_own => Some(true),
                Some(parent) if strangers.contains(&parent.pid) => Some(false),
                Some(parent) => parent.is_own.then_some(true),
                None => (has_run && status.parent == host.pid).then(|| self.bears_mark(pid)).flatten(),
            };
            self.members[position].is_own = is_own == Some(true);
            self.is_found |= is_own == Some(true);
            strangers.extend((is_own == Some(false)).then_some(pid));
        }
        self.members.retain(|member| !strangers.contains(&member.pid));
        !strangers.is_empty()
    }

    fn totals(&self) -> [u64; 4] {
        self.members.iter().fold([0; 4], |[sent, dirtied, own, reaped], Member { written, status, .. }| {
            [
                sent + written.sent,
                dirtied + written.dirtied,
                own + status.faults,
                reaped + status.reaped_faults,
            ]
        })
    }

    /// Reads the counters of those that have run, or of `all`. Returns whether it got all of them.
    fn read_counters(&mut self, host: &Host, all: bool, activity: &mut Activity) -> bool {
        let mut is_complete = all;
        for member in &mut self.members {
            if all || member.has_run {
                match (member.process.written(), member.process.status()) {
                    (Some(written), Some(status)) => {
                        // A sandbox ends without waiting for its child, whose counters are lost. The host may be slow to notice.
                        activity.is_blind |=
                            status.parent == host.pid && status.has_exited && !member.status.has_exited;
                        (member.written, member.status) = (written, status);
                    }
                    (None, Some(status)) if !status.has_exited => {
                        activity.is_blind |= member.has_run || status.is_active;
                        member.status = status;
                    }
                    // It has gone, and a later look finds its counters with its parent.
                    _ => {
                        (activity.ran, activity.is_midway, is_complete) = (true, true, false);
                        member.status.is_active = true;
                    }
                }
                self.ran_editor |= is_editor(&member.status.name);
            }
            activity.is_midway |= member.status.is_active && !member.has_run;
        }
        is_complete
    }

    /// Notes who has run, and returns those that are gone.
    fn take_roll(&mut self, cue: Cue) -> Vec<Member> {
        let is_gone = |member: &mut Member| {
            let Some(cpu) = processes::cpu_time(member.pid) else { return true };
            member.has_run = std::mem::replace(&mut member.cpu, cpu) != cpu;
            false
        };
        let gone: Vec<Member> = self.members.extract_if(.., is_gone).collect();
        let seems_idle = gone.is_empty() && !self.members.iter().any(|member| member.has_run);
        if cue == Cue::Snapshot || (cue == Cue::Touch && seems_idle) {
            for member in self.members.iter_mut().filter(|member| !member.has_run) {
                member.has_run = processes::has_active_thread(member.pid);
            }
        }
        gone
    }

    /// Returns since when a newly found connection may have been open.
    fn find_servers(&mut self, previous: i64, now: i64, cue: Cue) -> Option<i64> {
        let (pids, mut since): (Vec<Pid>, _) = (self.members.iter().map(|member| member.pid).collect(), None);
        for member in self.members.iter_mut().filter(|member| member.is_own) {
            member.runs_since = member.runs_since.or(member.has_run.then_some(previous));
            let Some(from) = member.runs_since else { continue };
            // A client connects and then waits, so one that is busy can be looked at later.
            let is_due = now - if member.status.is_active { from } else { member.looked } >= SOCKETS_EVERY;
            let is_urgent = cue == Cue::Snapshot || (cue == Cue::Touch && !member.status.is_active);
            if !(is_due || is_urgent) {
                continue;
            }
            member.looked = now;
            if let Some(has_server) = self.connections.has_server(member.pid, &pids, is_urgent) {
                since = since.into_iter().chain(has_server.then_some(from)).min();
                (member.has_server, member.runs_since) = (has_server, None);
            }
        }
        since
    }

    /// Whether the counters of those that are `gone` have come to members, who have inherited so many `faults`.
    fn has_inherited(&self, gone: &[Member], faults: u64) -> bool {
        let is_kin = |pid| self.members.iter().chain(gone).any(|member| member.pid == pid);
        let bequest = |Member { status, .. }: &Member| (status.faults + status.reaped_faults).max(1);
        gone.iter().all(|member| is_kin(member.status.parent)) && faults >= gone.iter().map(bequest).sum()
    }

    /// `previous` is the time of the last look.
    pub fn look(&mut self, host: &Host, previous: i64, now: i64, cue: Cue) -> Look {
        let (before, had_server) = (self.totals(), self.members.iter().any(|member| member.has_server));
        let mut activity = Activity { is_blind: self.discover(host, now), ..Activity::default() };
        let (gone, inherited) = (self.take_roll(cue), self.totals()[3]);
        activity.ran = !gone.is_empty() || self.members.iter().any(|member| member.has_run);
        let is_complete = self.read_counters(host, cue != Cue::Timer || !gone.is_empty(), &mut activity);
        let after = self.totals();
        // A child that went in the middle of the last look was counted twice then, which must not be taken off now.
        let grown = |n: usize, latest: u64, own: fn(&Written) -> u64| {
            let twice = latest.min(gone.iter().map(|member| own(&member.written)).sum());
            (after[n] + twice).saturating_sub(before[n])
        };
        activity.written = Written {
            sent: grown(0, self.latest.0.sent, |written| written.sent),
            dirtied: grown(1, self.latest.0.dirtied, |written| written.dirtied),
        };
        let inherited = after[3].saturating_sub(inherited);
        let is_inherited = self.has_inherited(&gone, inherited + self.latest.1);
        self.latest = (activity.written, inherited);
        activity.faulted = after[2] + after[3] != before[2] + before[3];
        let served_since = self.find_servers(previous, now, cue);
        let reaped = host.reaped();
        let has_reaped = std::mem::replace(&mut self.reaped, reaped) != reaped;
        self.has_reaped |= has_reaped;
        self.has_outlived |= gone.iter().any(|member| previous - member.found > LONGEST_UNSEEN);
        activity.is_blind |=
            self.sort_out(host) || self.is_crowded || had_server || has_reaped || !is_inherited;
        Look { activity, is_complete, served_since }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_id_is_missed_when_they_start_over() {
        let ids = |last, newest| super::ids_between(last, newest, 10).collect::<Vec<_>>();
        assert_eq!([ids(3, 3), ids(3, 5), ids(7, 2)], [vec![], vec![4, 5], vec![8, 9, 1, 2]]);
    }
}
