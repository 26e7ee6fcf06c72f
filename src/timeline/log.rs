//! The timeline on disk: a file that only grows, of lines `<crc32> <JSON array of records>`. A line counts
//! wholly or not at all. Every process reads what the others have added, under the store's lock.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::damage::Damage;
use super::foreign::{self, Foreign};
use super::record::Record;
use super::state::State;
use crate::error::{Doing, Result};
use crate::os;
use crate::os::disk::{self, Output};
use crate::store::Oid;

pub struct Timeline {
    path: PathBuf,
    /// The file's first line, which is random. Another one means that the file has been replaced.
    generation: Vec<u8>,
    /// Where the last whole line ends.
    end: u64,
    /// The last line is whole but for its newline, which the next one must bring.
    lacks_newline: bool,
    /// Checkpoints that a damaged line may have been about.
    damaged: HashSet<String>,
    /// Lines from another process, or that we wrote in haste, may not be durable yet.
    unsynced: bool,
    /// Some of them are another process's.
    has_foreign: bool,
    pub state: State,
}

/// The checksummed form of a JSON value, with its newline. The journal uses it too.
pub fn seal(value: &impl serde::Serialize) -> Vec<u8> {
    let json = serde_json::to_string(value).expect("our records have only string keys");
    format!("{:08x} {json}\n", crc32fast::hash(json.as_bytes())).into_bytes()
}

pub fn unseal<T: serde::de::DeserializeOwned>(line: &[u8]) -> Option<T> {
    let (crc, json) = line.trim_ascii_end().split_at_checked(9)?;
    (crc == format!("{:08x} ", crc32fast::hash(json)).as_bytes())
        .then(|| serde_json::from_slice(json).ok())?
}

/// The sessions that have a hold in a timeline, sorted. It needs no lock, and passes over what it cannot read.
pub fn holders(path: &Path) -> Vec<String> {
    let (bytes, mut state) = (disk::read(path).ok().flatten().unwrap_or_default(), State::default());
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().filter(|line| line.contains(r#""type":"hold""#));
    lines
        .filter_map(|line| unseal::<Vec<Record>>(line.as_bytes()))
        .flatten()
        .for_each(|record| state.apply(record));
    state.holds.into_keys().collect()
}

impl Timeline {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            generation: Vec::new(),
            end: 0,
            lacks_newline: false,
            damaged: HashSet::new(),
            unsynced: false,
            has_foreign: false,
            state: State::default(),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.end
    }

    pub fn refresh(&mut self) -> Result<()> {
        let Some((file, length)) = disk::open_sized(&self.path)? else {
            *self = Self::new(self.path.clone());
            return Ok(());
        };
        let (mut reader, mut line) = (BufReader::new(file), Vec::new());
        reader.read_until(b'\n', &mut line).doing("read", &self.path)?;
        if line != self.generation || length < self.end {
            *self = Self { generation: line.clone(), ..Self::new(self.path.clone()) };
        }
        reader.seek(SeekFrom::Start(self.end)).doing("read", &self.path)?;
        let (is_from_start, mut damages, mut is_in_damage) = (self.end == 0, Vec::new(), false);
        while self.end < length {
            line.clear();
            reader.read_until(b'\n', &mut line).doing("read", &self.path)?;
            let Some((&last, rest)) = line.split_last() else { break };
            // A line without its end is a write that a crash cut off. The next append overwrites it.
            if last != b'\n' && unseal::<Vec<Value>>(rest).is_none() {
                break;
            }
            (self.end, self.unsynced, self.lacks_newline) =
                (self.end + line.len() as u64, true, last != b'\n');
            self.has_foreign = true;
            let was_in_damage = std::mem::replace(&mut is_in_damage, line != b"\n" && !self.take_in(&line));
            if is_in_damage {
                damages.extend((!was_in_damage).then(|| Damage::after(&self.state)));
                damages
                    .last_mut()
                    .into_iter()
                    .for_each(|damage| damage.text += &String::from_utf8_lossy(&line));
            }
        }
        self.damaged.extend(damages.iter().flat_map(|damage| damage.suspects(&self.state)));
        if is_from_start {
            self.damaged.extend(self.state.short_of_changes());
        }
        self.damaged.iter().for_each(|id| self.state.mark_damaged(id));
        Ok(())
    }

    /// Applies a line. False if it is damaged.
    fn take_in(&mut self, line: &[u8]) -> bool {
        let leniently = || {
            let mut read = |raw: &Value| {
                let record = foreign::read(raw);
                self.damaged
                    .extend(raw["checkpoint"].as_str().filter(|_| record.is_none()).map(str::to_owned));
                record
            };
            Some(unseal::<Vec<Value>>(line)?.iter().filter_map(&mut read).collect())
        };
        let Some(records) = unseal::<Vec<Record>>(line).or_else(leniently) else { return false };
        for record in records {
            // The line that began its checkpoint is gone, so this change is lost to it.
            if let Record::Change { checkpoint, .. } = &record
                && self.state.get(checkpoint).is_none()
            {
                self.damaged.insert(checkpoint.clone());
            }
            self.state.apply(record);
        }
        true
    }

    /// Adds records, and makes them and all before them durable.
    pub fn append(&mut self, records: Vec<Record>) -> Result<()> {
        self.write(records, true)
    }

    /// Makes durable what another process has added, since it may have died before it could.
    pub fn sync_foreign(&mut self) -> Result<()> {
        self.write(Vec::new(), self.has_foreign)
    }

    /// Adds records that a power cut may take, since it also ends the work that they are about.
    pub fn append_unsynced(&mut self, records: Vec<Record>) -> Result<()> {
        self.write(records, false)
    }

    fn write(&mut self, records: Vec<Record>, sync: bool) -> Result<()> {
        if records.is_empty() && !(sync && self.unsynced) {
            return Ok(());
        }
        if self.end == 0 {
            self.replace(Vec::new())?;
        }
        let mut line = Vec::from_iter(self.lacks_newline.then_some(b'\n'));
        if !records.is_empty() {
            line.extend(seal(&records));
        }
        let mut output = Output::open(&self.path)?;
        let written = output.truncate(self.end).and_then(|()| output.write_all(&line));
        if let Err(error) = written.and_then(|()| if sync { output.sync() } else { Ok(()) }) {
            // If this fails too, the next refresh reads the line or passes over its stump. Either is sound.
            let _ = output.truncate(self.end);
            return Err(error).doing("write", &self.path);
        }
        (self.end, self.unsynced, self.lacks_newline) = (self.end + line.len() as u64, !sync, false);
        self.has_foreign &= !sync;
        records.into_iter().for_each(|record| self.state.apply(record));
        Ok(())
    }

    fn replace(&mut self, mut lines: Vec<Vec<u8>>) -> Result<()> {
        lines.insert(0, seal(&[Record::Generation { id: format!("{:016x}", os::random()) }]));
        disk::replace_durably(&self.path, &lines.concat())?;
        self.refresh()?;
        self.unsynced = false;
        Ok(())
    }

    /// Rewrites the file without what has expired, and forgets every snapshot that is not `live`.
    pub fn compact(&mut self, live: &HashSet<Oid>) -> Result<()> {
        let foreign = Foreign::of(&disk::read(&self.path)?.unwrap_or_default());
        let ours = self.state.to_lines(live, os::now_ms()).into_iter().map(|records| foreign.seal(&records));
        self.replace(ours.chain(foreign.records.iter().map(|record| seal(&[record]))).collect())
    }
}
