//! One file's part of a patch that `git apply` takes, forwards and with `-R`.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::changes::Compared;
use crate::api::{FileDiff, FileStatus, Scope};
use crate::error::Result;
use crate::os;
use crate::path::{self, RelPath};
use crate::plan::{self, Blobs, Placer, Run, Text, Weave};
use crate::scan::repository::Repository;
use crate::store::{Entry, ObjectKind, Oid};

pub const LARGEST_PATCH: u64 = 64 << 20;
const LINK: u32 = 0o120000;
const BASE85: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

pub struct Section {
    pub file: FileDiff,
    /// Empty if git cannot tell the two sides apart. Else, if there is none, the reason.
    pub bytes: std::result::Result<Vec<u8>, &'static str>,
}

/// The two sides' bytes, and for a text its blocks.
type Contents = ([Vec<u8>; 2], Option<Vec<u8>>);

#[derive(Clone, Copy)]
struct Version<'a> {
    path: &'a [u8],
    mode: u32,
    bytes: &'a [u8],
}

/// The way from the top of the repository around `root` down to it. Git reads a patch's paths from that top, and
/// passes in silence over those that lie outside the folder in which it runs.
pub fn prefix_of(root: &Path) -> Result<RelPath> {
    let top = Repository::around(root)?.map_or(root, |(_, top)| top);
    let names = root.strip_prefix(top).into_iter().flatten();
    Ok(names.fold(RelPath::new(), |prefix, name| path::join(&prefix, &os::to_bytes(name))))
}

/// As git quotes it, and also if it has a space, which leaves no doubt where it ends.
fn quoted(prefix: &str, path: &[u8]) -> String {
    let needs_escape = |c: char| c.is_control() || matches!(c, '"' | '\\');
    match str::from_utf8(path) {
        Ok(text) if !text.contains(|c| c == ' ' || needs_escape(c)) => format!("{prefix}{text}"),
        Ok(text) if !text.contains(needs_escape) => format!("\"{prefix}{text}\""),
        _ => {
            let escaped = path.iter().map(|byte| match byte {
                b' '..=b'~' if !needs_escape(*byte as char) => (*byte as char).to_string(),
                _ => format!("\\{byte:03o}"),
            });
            format!("\"{prefix}{}\"", escaped.collect::<String>())
        }
    }
}

fn literal(out: &mut Vec<u8>, bytes: &[u8]) {
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::fast());
    let packed = packer.write_all(bytes).and_then(|()| packer.finish()).expect("memory takes any write");
    out.extend(format!("literal {}\n", bytes.len()).bytes());
    for line in packed.chunks(52) {
        // The letters count its bytes, from 1 to 52.
        out.push(BASE85[9 + line.len()]);
        for group in line.chunks(4) {
            let number = (0..4).fold(0u32, |number, n| number << 8 | u32::from(*group.get(n).unwrap_or(&0)));
            out.extend((0..5).rev().map(|digit| BASE85[(number / 85u32.pow(digit) % 85) as usize]));
        }
        out.push(b'\n');
    }
    out.push(b'\n');
}

/// Without `blocks`, the contents go as a binary patch.
fn section(sides: [Option<Version>; 2], blocks: Option<Vec<u8>>) -> Vec<u8> {
    let (Some(old), Some(new)) = (sides[0].or(sides[1]), sides[1].or(sides[0])) else { return Vec::new() };
    let mut head = match sides {
        [None, _] => format!("new file mode {:o}\n", new.mode),
        [_, None] => format!("deleted file mode {:o}\n", old.mode),
        _ if old.mode != new.mode => format!("old mode {:o}\nnew mode {:o}\n", old.mode, new.mode),
        _ => String::new(),
    };
    let mode = if head.is_empty() { format!(" {:o}", old.mode) } else { String::new() };
    if old.path != new.path {
        head += &format!("rename from {}\nrename to {}\n", quoted("", old.path), quoted("", new.path));
    }
    let ids = sides.map(|side| side.map_or(Oid([0; 20]), |side| Oid::of(ObjectKind::Blob, side.bytes)));
    if ids[0] != ids[1] {
        head += &format!("index {}..{}{mode}\n", ids[0], ids[1]);
    }
    if head.is_empty() {
        return Vec::new();
    }
    let names = [quoted("a/", old.path), quoted("b/", new.path)];
    let mut out = format!("diff --git {} {}\n{head}", names[0], names[1]).into_bytes();
    let contents = sides.map(|side| side.map_or(&[][..], |side| side.bytes));
    match blocks {
        _ if contents[0] == contents[1] => {}
        Some(blocks) => {
            let [old, new] = [0, 1].map(|n| sides[n].map_or("/dev/null", |_| &names[n]));
            out.extend(format!("--- {old}\n+++ {new}\n").bytes().chain(blocks));
        }
        None => {
            out.extend(b"GIT binary patch\n");
            contents.iter().rev().for_each(|bytes| literal(&mut out, bytes));
        }
    }
    out
}

/// The weave's hunks made in `start`, the file before anyone changed it. `None` if one needs lines that others wrote.
fn on_start(blobs: Blobs, weave: &Weave, start: &Text) -> Result<Option<(Text, Vec<Run>)>> {
    let Some(mut placer) = Placer::new(blobs.budget, &weave.before, start)? else { return Ok(None) };
    let mut edits = Vec::new();
    for hunk in &weave.hunks {
        let lines = placer.place(&hunk.before);
        let lines = if hunk.before.is_empty() { lines.start..lines.start } else { lines };
        if start.lines(&lines) != weave.before.lines(&hunk.before) {
            return Ok(None);
        }
        edits.push((lines, weave.after.lines(&hunk.after)));
    }
    let (end, _) = start.spliced(edits);
    Ok(plan::runs(blobs.budget, start, &end)?.map(|runs| (end, runs)))
}

impl Compared {
    /// `None` if they are more than `room`.
    fn contents(&self, blobs: Blobs, room: u64) -> Result<Option<Contents>> {
        let ids = self.entries().map(|entry| entry.and_then(Entry::blob));
        let as_text = |old: &Text, new: &Text, runs: &[Run]| {
            Ok(Some(([old.bytes.clone(), new.bytes.clone()], Some(plan::blocks(old, new, runs)))))
        };
        if let Some(weave) = &self.weave {
            if self.outline.trail.has_others_between()
                && let Some(start) = Text::of_blob(blobs, ids[0])?
                && let Some((end, runs)) = on_start(blobs, weave, &start)?
            {
                return as_text(&start, &end, &runs);
            }
            let runs =
                weave.hunks.iter().map(|hunk| Run { old: hunk.before.clone(), new: hunk.after.clone() });
            return as_text(&weave.before, &weave.after, &runs.collect::<Vec<_>>());
        }
        if ids[0] == ids[1] && !self.changes_kind() {
            return Ok(Some(Default::default()));
        }
        if let (Some(old), Some(new)) = (Text::of_blob(blobs, ids[0])?, Text::of_blob(blobs, ids[1])?)
            && let Some(runs) = plan::runs(blobs.budget, &old, &new)?
        {
            return as_text(&old, &new, &runs);
        }
        let [old, new] =
            ids.map(|id| id.map_or(Ok(Some(Vec::new())), |id| blobs.objects.read_up_to(id, room / 2)));
        Ok(old?.zip(new?).map(|(old, new)| ([old, new], None)))
    }

    fn changes_kind(&self) -> bool {
        use Entry::{File, Link};
        matches!(
            self.entries(),
            [Some(File { .. }), Some(Link { .. })] | [Some(Link { .. }), Some(File { .. })]
        )
    }

    fn obstacle(&self) -> Option<&'static str> {
        let (file, entries) = (&self.outline.file, self.entries());
        match () {
            _ if file.scope == Some(Scope::Outside) => Some("outside"),
            _ if entries.iter().flatten().any(|entry| entry.large().is_some()) => Some("too-large"),
            _ if file.status == FileStatus::Uncovered
                || entries.iter().flatten().any(|own| own.blob().is_none()) =>
            {
                Some("uncovered")
            }
            _ if self.outline.has_log => Some("database"),
            _ if entries == [None, None] => Some("folder"),
            _ => None,
        }
    }

    /// Its paths start with `prefix`. `used` counts the bytes of all sections, so that memory stays bounded.
    pub fn section(self, blobs: Blobs, prefix: &[u8], used: &AtomicU64) -> Result<Section> {
        let room = LARGEST_PATCH.saturating_sub(used.load(Relaxed));
        let obstacle = self.obstacle().or((room == 0).then_some("too-large"));
        let contents = if obstacle.is_none() { self.contents(blobs, room)? } else { None };
        let Some((contents, blocks)) = contents else {
            return Ok(Section { file: self.outline.file, bytes: Err(obstacle.unwrap_or("too-large")) });
        };
        let file = &self.outline.file;
        let paths = [file.old_path.as_ref().unwrap_or(&file.path), &file.path]
            .map(|text| path::join(prefix, &path::from_text(text)));
        let entries = self.entries();
        let [old, new] = [0, 1].map(|n| {
            // A new file in which others have written between two turns is patched as they left it.
            let mode = match entries[n].or(entries[1 - n].filter(|_| !contents[n].is_empty()))? {
                Entry::File { mode, .. } if mode & 0o100 != 0 => 0o100755,
                Entry::File { .. } => 0o100644,
                _ => LINK,
            };
            Some(Version { path: &paths[n], mode, bytes: &contents[n] })
        });
        let bytes = match self.changes_kind() {
            true => [section([old, None], None), section([None, new], None)].concat(),
            false => section([old, new], blocks),
        };
        used.fetch_add(bytes.len() as u64, Relaxed);
        Ok(Section { file: self.outline.file, bytes: Ok(bytes) })
    }
}
