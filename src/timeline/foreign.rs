//! What a later version wrote on the timeline and this one does not know. It is read as well as can be, and
//! a compaction carries it over.

use std::collections::HashMap;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::log::{seal, unseal};
use super::record::Record;
use super::summary::Summary;
use crate::api::{CallKind, CheckpointKind, CheckpointState};

fn stand_in<T: DeserializeOwned>(record: &mut Value, pointer: &str, nearest: Value) {
    if let Some(value) = record.pointer_mut(pointer).filter(|value| T::deserialize(&**value).is_err()) {
        *value = nearest;
    }
}

/// A record, with the nearest value that we know in place of each that we do not.
pub fn read(raw: &Value) -> Option<Record> {
    let mut record = raw.clone();
    stand_in::<CheckpointKind>(
        &mut record,
        "/kind",
        json!(if raw["turn"].is_u64() { "turn" } else { "restore" }),
    );
    stand_in::<CheckpointState>(&mut record, "/state", json!("closed"));
    stand_in::<Option<Summary>>(&mut record, "/summary", Value::Null);
    stand_in::<CallKind>(&mut record, "/call/kind", json!("job"));
    stand_in::<CallKind>(&mut record, "/change/call/kind", json!("shell"));
    serde_json::from_value(record).ok()
}

/// What a record is about: a later one with the same subject replaces it.
fn subject(record: &Record) -> String {
    match record {
        Record::Snapshot { id, .. } => format!("snapshot {id}"),
        Record::Checkpoint(checkpoint) => format!("checkpoint {}", checkpoint.id),
        Record::Change { change, .. } => format!("change {}", change.order),
        Record::Open(writer) => format!("open {} {}", writer.session, writer.call.id),
        Record::Hold { session, .. } => format!("hold {session}"),
        Record::Hunks { path, .. } => format!("hunks {path}"),
        Record::Reviewed { session, .. } => format!("reviewed {session}"),
        Record::Lease { until, .. } => format!("lease {until}"),
        other => format!("{:?}", std::mem::discriminant(other)),
    }
}

/// Whether `raw` says anything that `known`, our reading of it, does not.
fn says_more(raw: &Value, known: &Value) -> bool {
    match (raw, known) {
        (Value::Object(raw), Value::Object(known)) => {
            raw.iter().any(|(key, value)| says_more(value, known.get(key).unwrap_or(&Value::Null)))
        }
        (Value::Array(raw), Value::Array(known)) if raw.len() == known.len() => {
            raw.iter().zip(known).any(|(raw, known)| says_more(raw, known))
        }
        _ => raw != known,
    }
}

/// Gives `current` what was lost in reading `raw` as `known`, wherever we have not changed it since.
fn graft(current: &mut Value, known: &Value, raw: &Value) {
    if current == known {
        *current = raw.clone();
    } else if let (Value::Object(current), Value::Object(raw)) = (current, raw) {
        for (key, raw) in raw {
            match (current.get_mut(key), known.get(key)) {
                (Some(current), Some(known)) => graft(current, known, raw),
                (None, None) => _ = current.insert(key.clone(), raw.clone()),
                _ => {}
            }
        }
    }
}

#[derive(Default)]
pub struct Foreign {
    /// Records that we cannot read at all, in their order.
    pub records: Vec<Value>,
    /// By subject, the last record that said more than we know: as we read it, and as it is.
    richer: HashMap<String, (Value, Value)>,
}

impl Foreign {
    pub fn of(timeline: &[u8]) -> Self {
        let is_ours = |line: &[u8]| unseal::<Vec<Record>>(line).is_some_and(|records| seal(&records) == line);
        let others = timeline.split_inclusive(|byte| *byte == b'\n').filter(|line| !is_ours(line));
        let mut found = Self::default();
        for raw in others.filter_map(unseal::<Vec<Value>>).flatten() {
            match read(&raw) {
                Some(Record::Generation { .. }) => {}
                None | Some(Record::Unknown) => found.records.push(raw),
                Some(record) => {
                    let known = json!(record);
                    if says_more(&raw, &known) {
                        found.richer.insert(subject(&record), (known, raw));
                    }
                }
            }
        }
        found
    }

    /// The line for these records, with all that was said of their subjects before.
    pub fn seal(&self, records: &[Record]) -> Vec<u8> {
        if self.richer.is_empty() {
            return seal(&records);
        }
        let enriched = |record: &Record| {
            let mut current = json!(record);
            if let Some((known, raw)) = self.richer.get(&subject(record)) {
                graft(&mut current, known, raw);
            }
            current
        };
        seal(&records.iter().map(enriched).collect::<Vec<_>>())
    }
}
