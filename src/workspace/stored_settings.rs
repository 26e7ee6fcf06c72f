//! The settings that a store keeps, so that a front without DSH covers and expires what DSH's plugin would.

use serde::{Deserialize, Serialize};

use super::Engine;
use crate::api;
use crate::error::{Code, Result};
use crate::os::disk;
use crate::settings::Settings;
use crate::store::Layout;

const FILE: &str = "settings.json";

#[derive(Serialize, Deserialize)]
struct Stored {
    never: Vec<String>,
    settings: api::Settings,
}

/// Fills in what was not given. A damaged file is refused, since the defaults could capture what was excluded.
pub fn read(layout: &Layout, never: &mut Vec<String>, given: Settings) -> Result<Settings> {
    let path = layout.dir.join(FILE);
    let Some(bytes) = disk::read(&path)? else { return Ok(given) };
    let damaged = |_| Code::StoreCorrupt.error(format!("{} is damaged. Delete it.", path.display()));
    let stored: Stored = serde_json::from_slice(&bytes).map_err(damaged)?;
    never.extend(stored.never);
    let mut fields = serde_json::json!(stored.settings);
    for (name, value) in serde_json::json!(given.given).as_object().into_iter().flatten() {
        fields[name] = value.clone();
    }
    let mut settings = Settings::new(serde_json::from_value(fields).map_err(damaged)?)?;
    settings.warnings.extend(given.warnings.into_iter().filter(|warning| warning.code == "UNKNOWN_FIELD"));
    Ok(settings)
}

/// Of a workspace that was opened to write them.
pub struct Writing {
    pub never: Vec<String>,
    pub is_done: bool,
}

impl Writing {
    /// For when the store may have been deleted and made again.
    pub fn doubt(&mut self, layout: &Layout) {
        self.is_done &= layout.dir.join(FILE).exists();
    }
}

impl Engine {
    pub(super) fn write_settings(&mut self) -> Result<()> {
        let Some(writing) = self.writing.as_mut().filter(|writing| !writing.is_done) else { return Ok(()) };
        let stored = Stored { never: writing.never.clone(), settings: self.settings.given.clone() };
        let (path, text) = (self.store.layout.dir.join(FILE), format!("{:#}\n", serde_json::json!(stored)));
        if disk::read(&path)?.as_deref() != Some(text.as_bytes()) {
            disk::replace_durably(&path, text.as_bytes())?;
        }
        writing.is_done = true;
        Ok(())
    }
}
