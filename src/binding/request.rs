//! A request's JSON: read into one or more shapes, with a word on the fields that none of them has.

use std::collections::BTreeSet;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_ignored::Path;

use crate::api::Warning;
use crate::error::{Code, Error, Result};
use crate::settings::Settings;

/// What `restore` returns is a change too, and is passed on as one with these fields.
const OF_A_RESTORE: [&str; 4] = ["written", "deleted", "checkpoint", "outcome"];

pub struct Request {
    json: String,
    /// The fields that every shape so far has passed over, each as the names that lead to it.
    unknown: Option<BTreeSet<Vec<String>>>,
}

fn names(path: &Path) -> Vec<String> {
    match path {
        Path::Root => Vec::new(),
        Path::Map { parent, key } => [names(parent), vec![key.clone()]].concat(),
        Path::Seq { parent, .. }
        | Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => names(parent),
    }
}

fn refusal(error: serde_path_to_error::Error<serde_json::Error>) -> Error {
    let (field, cause) = (error.path().to_string(), error.inner().to_string());
    let cause = cause.split(" at line ").next().unwrap_or_default();
    let cause = cause.replace("u64", "a whole number that is not negative");
    Code::BadRequest.error(if field == "." {
        format!("Bad request: {cause}.")
    } else {
        format!("Bad {field}: {cause}.")
    })
}

impl Request {
    pub fn new(json: String) -> Self {
        Self { json, unknown: None }
    }

    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T> {
        let (mut source, mut ignored) = (serde_json::Deserializer::from_str(&self.json), BTreeSet::new());
        let mut note = |path: Path| _ = ignored.insert(names(&path));
        let shape =
            serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut source, &mut note));
        let earlier = self.unknown.take().unwrap_or_else(|| ignored.clone());
        let by_both = |field: &&Vec<String>| {
            [&earlier, &ignored]
                .iter()
                .all(|passed_over| passed_over.iter().any(|outer| field.starts_with(outer)))
        };
        self.unknown = Some(earlier.union(&ignored).filter(by_both).cloned().collect());
        shape.map_err(refusal)
    }

    /// Comes after any other shape. Nothing is returned for settings, so `status` names their unknown fields.
    pub fn settings(&mut self) -> Result<Settings> {
        let mut settings = Settings::new(self.read()?)?;
        settings.warnings.extend(self.warnings());
        Ok(settings)
    }

    fn warnings(&self) -> impl Iterator<Item = Warning> {
        let is_stray =
            |field: &&Vec<String>| field.last().is_some_and(|name| !OF_A_RESTORE.contains(&name.as_str()));
        self.unknown.iter().flatten().filter(is_stray).map(|field| {
            Warning::new(
                "UNKNOWN_FIELD",
                format!("The field {:?} is unknown, and was ignored.", field.join(".")),
            )
        })
    }

    /// The reply's JSON. If it is an object, its `warnings` name the unknown fields.
    pub fn reply(&self, reply: impl Serialize) -> Result<String> {
        let mut warnings = self.warnings().map(|warning| serde_json::json!(warning)).peekable();
        if warnings.peek().is_none() {
            return Ok(serde_json::to_string(&reply).expect("our replies have only string keys"));
        }
        let mut reply = serde_json::json!(reply);
        let list =
            reply.as_object_mut().map(|fields| fields.entry("warnings").or_insert(serde_json::json!([])));
        list.and_then(|list| list.as_array_mut()).into_iter().for_each(|list| list.extend(&mut warnings));
        Ok(reply.to_string())
    }
}
