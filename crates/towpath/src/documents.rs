//! What each command reports. These are also its `--json` output.
//!
//! Within one [`SCHEMA_VERSION`], fields and enum values are only ever added.

use std::path::PathBuf;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use towpath_catalog::{Exchange, Hit, Involved, StoreHealth};
use towpath_desk::{KeptCopy, Reason};
use towpath_git_evidence::Evidence;
use towpath_handoff::Summary;
use towpath_host::tmux::{Pane, SessionName};
use towpath_session_model::{
    Harness, Message, ResumeSpec, Session, SessionId, Timestamp, Warning, lossy_path, lossy_paths,
};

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

/// The output of `towpath resume --print`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Resume {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// What to run.
    #[serde(flatten)]
    pub command: ResumeSpec,
    /// The session that it reopens.
    pub session: Session,
    /// The tmux session that it was last in. The command itself does not involve tmux.
    pub tmux_session: Option<SessionName>,
    /// The files that were just put back from a kept copy.
    #[serde(serialize_with = "lossy_paths")]
    pub put_back: Vec<PathBuf>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath restore`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Restore {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The sessions that were open before a reboot or a crash, newest activity first.
    pub sessions: Vec<Restored>,
    /// Whether tmux is installed. Without it, running the commands is up to the caller.
    pub has_tmux: bool,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// A session that was open before a reboot or a crash.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Restored {
    /// The session, as it was before it was reopened.
    #[serde(flatten)]
    pub session: Session,
    /// The best evidence that it was open.
    pub reason: Reason,
    /// The last time at which it is known to have been open.
    pub open_at: Option<Timestamp>,
    /// The tmux session that it goes into.
    pub tmux_session: SessionName,
    /// What reopens it, unless it cannot be.
    pub command: Option<ResumeSpec>,
    /// What became of it.
    pub outcome: RestoreOutcome,
    /// Where it is now, if it is open.
    pub pane: Option<Pane>,
    /// Why it failed.
    pub problem: Option<String>,
}

/// What became of a session that was to be restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RestoreOutcome {
    /// Nothing yet.
    Planned,
    /// It has a new window.
    Opened,
    /// Another run had just opened it.
    AlreadyOpen,
    /// It is no longer offered.
    Dismissed,
    /// It cannot be reopened.
    Failed,
}

/// The output of `towpath keep`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Keep {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The sessions, those that were named first.
    pub sessions: Vec<KeptSession>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// A session that was to be kept or forgotten.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KeptSession {
    /// The program that wrote it.
    pub harness: Harness,
    /// That program's id for it.
    pub id: SessionId,
    /// The shortest start of the id that no other session has now.
    pub short_id: String,
    /// Its title.
    pub title: Option<String>,
    /// What became of it.
    pub outcome: KeepOutcome,
    /// The size of its copy, if it was kept.
    pub copy: Option<KeptCopy>,
    /// Whether the harness no longer has its transcript.
    pub is_only_copy: bool,
    /// Why it failed.
    pub problem: Option<String>,
}

/// What became of a session that was to be kept or forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum KeepOutcome {
    /// Its copy is up to date.
    Kept,
    /// Its copy is deleted.
    Forgotten,
    /// Neither could be done.
    Failed,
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
