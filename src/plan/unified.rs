//! Runs of lines as the body of a unified diff, and hunks as callers see them.

use std::ops::Range;

use super::diff::{cut, header};
use super::runs::{Run, Text};
use super::text::shown;
use super::weave::{Hunk, Trail, Weave};
use crate::api::flag;
use crate::api::review::{self, HunkState};

const CONTEXT: usize = 3;

fn print(out: &mut Vec<u8>, sign: u8, text: &Text, lines: Range<usize>) {
    for line in lines.map(|number| text.line(number)) {
        out.push(sign);
        out.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            out.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}

fn extent(start: usize, count: usize) -> String {
    match count {
        0 => format!("{start},0"),
        1 => format!("{}", start + 1),
        _ => format!("{},{count}", start + 1),
    }
}

/// The `@@` blocks that make these runs, and no others, in `old`. Only the runs' own lines are read from `new`.
pub fn blocks(old: &Text, new: &Text, runs: &[Run]) -> Vec<u8> {
    let (mut out, mut added, mut removed) = (Vec::new(), 0, 0);
    for near in runs.chunk_by(|a, b| b.old.start <= a.old.end + 2 * CONTEXT) {
        let start = near[0].old.start.saturating_sub(CONTEXT);
        let end = (near[near.len() - 1].old.end + CONTEXT).min(old.count());
        let new_start = start + added - removed;
        added += near.iter().map(|run| run.new.len()).sum::<usize>();
        removed += near.iter().map(|run| run.old.len()).sum::<usize>();
        let sides = [extent(start, end - start), extent(new_start, end + added - removed - new_start)];
        out.extend(format!("@@ -{} +{} @@\n", sides[0], sides[1]).bytes());
        let mut done = start;
        for run in near {
            print(&mut out, b' ', old, done..run.old.start);
            print(&mut out, b'-', old, run.old.clone());
            print(&mut out, b'+', new, run.new.clone());
            done = run.old.end;
        }
        print(&mut out, b' ', old, done..end);
    }
    out
}

/// Shows the hunks of one file, each as a run from `old` to `new`.
pub struct Presenter<'a> {
    pub trail: &'a Trail,
    pub weave: &'a Weave,
    pub old: &'a Text,
    pub new: &'a Text,
    /// The paths that the two sides have, where they exist.
    pub sides: [Option<&'a [u8]>; 2],
    /// How many more characters the patches may have, and likewise the versions of conflicts.
    pub room: [usize; 2],
    pub latin1: bool,
}

impl Presenter<'_> {
    pub fn present(&mut self, hunk: &Hunk, run: Run) -> review::Hunk {
        let Weave { before, after, now, .. } = self.weave;
        let mut truncated = false;
        let mut fit = |room: &mut usize, mut text: String| {
            if cut(&mut text, *room) {
                (truncated, *room) = (true, 0);
            }
            *room = room.saturating_sub(text.chars().count());
            text
        };
        let body = blocks(self.old, self.new, std::slice::from_ref(&run));
        let patch = fit(&mut self.room[0], header(self.sides) + &shown(&body, self.latin1));
        let present = if self.trail.is_deleted_since() { &[][..] } else { now.lines(&hunk.now) };
        let [agent, earlier, present] =
            [after.lines(&hunk.after), before.lines(&hunk.before), present].map(|lines| {
                (hunk.state == HunkState::Conflict).then(|| fit(&mut self.room[1], shown(lines, self.latin1)))
            });
        review::Hunk {
            id: hunk.id.clone(),
            state: hunk.state,
            patch,
            old_start: run.old.start as u64 + 1,
            old_lines: run.old.len() as u64,
            new_start: run.new.start as u64 + 1,
            new_lines: run.new.len() as u64,
            truncated: flag(truncated),
            left_alone: None,
            agent,
            earlier,
            present,
        }
    }
}
