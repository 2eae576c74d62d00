//! The wording and layout that the dashboard and the `towpath` command share, so that they say the same.
//!
//! Only Towpath uses this crate, and any of it may change.
#![expect(missing_docs, reason = "nobody else calls it")]

pub mod branches;
mod code;
pub mod dialogue;
pub mod diff;
pub mod export;
pub mod flow;
pub mod json;
pub mod links;
mod markdown;
pub mod notes;
pub mod order;
pub mod outcomes;
pub mod preview;
pub mod progress;
pub mod prs;
pub mod search;
pub mod sessions;
pub mod sheet;
pub mod style;
pub mod table;
pub mod text;
pub mod usage;
pub mod when;

use std::path::{Path, PathBuf};

use towpath::Environment;
use towpath::model::Timestamp;
use towpath::platform::Zone;

/// Where and when the reader is, which paths and ages are told from.
#[derive(Clone, Debug)]
pub struct Viewpoint {
    pub now: Timestamp,
    pub zone: Zone,
    home: Option<PathBuf>,
}

impl Viewpoint {
    pub fn of(environment: &Environment) -> Self {
        let home = environment.variable("HOME").map(PathBuf::from);
        Self {
            now: environment.now(),
            zone: environment.zone(),
            home: home.filter(|home| home.parent().is_some()),
        }
    }

    /// A path as it is shown: safe for a terminal, with `~` for the home folder.
    pub fn path(&self, path: &Path) -> String {
        let shown = match self.home.as_ref().and_then(|home| path.strip_prefix(home).ok()) {
            Some(rest) if rest.as_os_str().is_empty() => PathBuf::from("~"),
            Some(rest) => Path::new("~").join(rest),
            None => path.to_owned(),
        };
        text::printable(&shown.to_string_lossy()).into_owned()
    }
}
