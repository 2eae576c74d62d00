//! What each command reports. These are also its `--json` output.
//!
//! Within one [`SCHEMA_VERSION`], fields and enum values are only ever added.

mod attention;
mod branches;
mod desk;
mod fleet;
mod instructions;
mod pulls;

use std::path::PathBuf;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use towpath_catalog::{Exchange, Hit, Involved, StoreHealth};
use towpath_git_evidence::Evidence;
use towpath_handoff::Summary;
use towpath_host::tmux::SessionName;
use towpath_pr_queue::{Link, Problem};
use towpath_session_model::{Harness, Message, Session, Warning, lossy_path};

pub use attention::{DaemonStatus, Investigate, Investigation, Next, WaitingAgent, WaitingFor};
pub use branches::{BranchSession, BranchStatus, Branches, Merge, Preview, Sync, Undo, Verify};
pub use desk::{Keep, KeepOutcome, KeptSession, Restore, RestoreOutcome, Restored, Resume};
pub use fleet::{Land, Notes, Removal, Remove, Start, Tray};
pub use instructions::{Instructions, SessionAudit};
pub use pulls::{Prs, QueuedPull};

/// The `schema_version` of every document.
pub const SCHEMA_VERSION: u32 = 1;

/// The JSON Schema of each command's document, with the command's name.
pub fn schemas() -> impl Iterator<Item = (&'static str, fn() -> serde_json::Value)> {
    let schemas: [(_, fn() -> _); _] = [
        ("sessions", schema::<Sessions>),
        ("search", schema::<Search>),
        ("show", schema::<Show>),
        ("who", schema::<Who>),
        ("resume", schema::<Resume>),
        ("restore", schema::<Restore>),
        ("keep", schema::<Keep>),
        ("summarize", schema::<Summarize>),
        ("preview", schema::<Preview>),
        ("branches", schema::<Branches>),
        ("sync", schema::<Sync>),
        ("verify", schema::<Verify>),
        ("merge", schema::<Merge>),
        ("undo", schema::<Undo>),
        ("start", schema::<Start>),
        ("remove", schema::<Remove>),
        ("land", schema::<Land>),
        ("notes", schema::<Notes>),
        ("send", schema::<Notes>),
        ("tray", schema::<Tray>),
        ("instructions", schema::<Instructions>),
        ("prs", schema::<Prs>),
        ("daemon", schema::<DaemonStatus>),
        ("investigate", schema::<Investigate>),
        ("next", schema::<Next>),
        ("doctor", schema::<Doctor>),
    ];
    schemas.into_iter()
}

fn schema<T: JsonSchema>() -> serde_json::Value {
    SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

/// The output of `towpath sessions`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Sessions {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The sessions that pass the filters, newest activity first.
    pub sessions: Vec<Session>,
    /// How many sessions there are before filtering.
    pub total: usize,
    /// How many more would pass the filters if archived ones were included.
    pub archived_not_shown: usize,
    /// How many are `expiring`, whatever the filters.
    pub expiring: usize,
    /// Where sessions were looked for.
    pub stores: Vec<Store>,
    /// Whether titles and prompts are included.
    pub content: bool,
    /// The files that could not be read in full.
    pub warnings: Vec<Warning>,
}

/// A folder that sessions are looked for in.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Store {
    /// The harness that writes there.
    pub harness: Harness,
    /// The folder.
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
}

/// The output of `towpath search`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Search {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The sessions that match and pass the filters, best first.
    pub sessions: Vec<Hit>,
    /// How many there would be with no limit.
    pub matched: usize,
    /// How many more there would be if archived ones were included.
    pub archived_not_shown: usize,
    /// How many more match, and are left out by the other filters.
    pub filtered_out: usize,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath show`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Show {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The session.
    pub session: Session,
    /// Whether the folder that it resumes in exists.
    pub folder_exists: bool,
    /// The last thing that was said in it.
    pub last_exchange: Exchange,
    /// What it did.
    pub evidence: Evidence,
    /// Its pull requests as they were last seen, open and draft first.
    pub pull_requests: Vec<Link>,
    /// What `--refresh` could not look up.
    pub lookup_problems: Vec<Problem>,
    /// The tmux session that it was last in, and that it resumes in.
    pub tmux_session: Option<SessionName>,
    /// What a model wrote about it, if `towpath summarize` has been run.
    pub summary: Option<Summary>,
    /// Its whole dialogue, if that was asked for.
    pub transcript: Option<Vec<Message>>,
    /// Whether titles, prompts and replies are included.
    pub content: bool,
    /// Its files that could not be read in full.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath who`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Who {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The full id of the commit that was asked about, or that last changed the line, if git has it.
    pub commit: Option<String>,
    /// The sessions, the maker first.
    pub sessions: Vec<Involved>,
    /// The files that could not be read in full.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath summarize`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Summarize {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The session.
    pub session: Session,
    /// What would be sent, if that is all that was asked for.
    pub prompt: Option<String>,
    /// The model's answer, if one was asked.
    pub summary: Option<Summary>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath doctor`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Doctor {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// Towpath's version.
    pub version: String,
    /// Where the configuration is read from, if the file exists.
    #[serde(serialize_with = "lossy_path")]
    pub config_file: PathBuf,
    /// The cache folder, which can be deleted at any time.
    #[serde(serialize_with = "lossy_path")]
    pub cache_folder: PathBuf,
    /// The state folder, which is the user's data.
    #[serde(serialize_with = "lossy_path")]
    pub state_folder: PathBuf,
    /// Whether titles, prompts and replies are read and cached.
    pub content: bool,
    /// What is in each harness's folder.
    pub stores: Vec<StoreHealth>,
    /// The programs that Towpath runs.
    pub programs: Vec<Program>,
    /// Every problem met.
    pub warnings: Vec<Warning>,
}

/// A program that Towpath runs.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Program {
    /// Its name.
    pub name: String,
    /// Where it is, or `null` if it is not on the `PATH`.
    pub path: Option<String>,
    /// What does not work without it.
    pub needed_for: String,
}
