//! What each command reports. These are also its `--json` output.
//!
//! Within one [`SCHEMA_VERSION`], fields and enum values are only ever added.

#[cfg(feature = "merge")]
mod branches;
#[cfg(feature = "merge")]
mod fleet;
mod instructions;
#[cfg(all(feature = "github", feature = "merge"))]
mod investigation;
#[cfg(all(feature = "github", feature = "merge"))]
mod proposal;
#[cfg(feature = "github")]
mod pulls;
mod reopening;

use std::path::PathBuf;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use towpath_agent_messages::Summary;
use towpath_git_evidence::Evidence;
use towpath_harness_setup::SetupItem;
use towpath_platform::tmux::SessionName;
#[cfg(feature = "github")]
use towpath_pr_queue::{Link, Problem};
use towpath_session_index::{
    BlamedSession, Correction, Exchange, Field, FileBlame, FileDiff, Hit, Involved, StoreHealth,
    UsageTotals,
};
use towpath_session_model::{Harness, Message, Session, SessionKey, Warning, lossy_path};
use towpath_session_restore::LaunchArguments;

#[cfg(feature = "merge")]
pub use branches::{BranchStatus, Branches, Diff, Location, Merge, Preview, Sync, Undo, Verify};
#[cfg(feature = "merge")]
pub use fleet::{Land, Notes, Remove, Start, Tray};
pub use instructions::{InstructionsReport, SessionAudit};
#[cfg(all(feature = "github", feature = "merge"))]
pub use investigation::{Investigate, Investigation};
#[cfg(all(feature = "github", feature = "merge"))]
pub use proposal::{Pr, PrAction};
#[cfg(feature = "github")]
pub use pulls::{DaemonHealth, DaemonStatus, Prs, QueuedPull};
pub use reopening::{Keep, Next, Restore, Resume};
pub use towpath_session_index::Update;

/// The `schema_version` of every document.
pub const SCHEMA_VERSION: u32 = 1;

/// The JSON Schema of each command's document, with the command's name.
pub fn schemas() -> impl Iterator<Item = (&'static str, fn() -> serde_json::Value)> {
    let schemas: [(_, fn() -> _); _] = [
        ("sessions", schema::<Sessions>),
        ("watch", schema::<Update<Sessions>>),
        ("search", schema::<Search>),
        ("show", schema::<Show>),
        ("rename", schema::<Labelled>),
        ("star", schema::<Labelled>),
        ("hide", schema::<Labelled>),
        ("who", schema::<Who>),
        ("blame", schema::<Blame>),
        ("usage", schema::<Usage>),
        ("setup", schema::<Setup>),
        ("resume", schema::<Resume>),
        ("restore", schema::<Restore>),
        ("keep", schema::<Keep>),
        ("summarize", schema::<Summarize>),
        #[cfg(feature = "merge")]
        ("preview", schema::<Preview>),
        #[cfg(feature = "merge")]
        ("branches", schema::<Branches>),
        #[cfg(feature = "merge")]
        ("diff", schema::<Diff>),
        #[cfg(feature = "merge")]
        ("path", schema::<Location>),
        #[cfg(feature = "merge")]
        ("sync", schema::<Sync>),
        #[cfg(feature = "merge")]
        ("verify", schema::<Verify>),
        #[cfg(feature = "merge")]
        ("merge", schema::<Merge>),
        #[cfg(feature = "merge")]
        ("undo", schema::<Undo>),
        #[cfg(feature = "merge")]
        ("start", schema::<Start>),
        #[cfg(feature = "merge")]
        ("remove", schema::<Remove>),
        #[cfg(feature = "merge")]
        ("land", schema::<Land>),
        #[cfg(feature = "merge")]
        ("notes", schema::<Notes>),
        #[cfg(feature = "merge")]
        ("send", schema::<Notes>),
        #[cfg(feature = "merge")]
        ("tray", schema::<Tray>),
        ("instructions", schema::<InstructionsReport>),
        #[cfg(feature = "github")]
        ("prs", schema::<Prs>),
        #[cfg(feature = "github")]
        ("daemon", schema::<DaemonStatus>),
        #[cfg(all(feature = "github", feature = "merge"))]
        ("investigate", schema::<Investigate>),
        #[cfg(all(feature = "github", feature = "merge"))]
        ("pr", schema::<Pr>),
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
    /// The `--offset` of the next page, if the limit left some out.
    pub next_offset: Option<usize>,
    /// How many sessions there are before filtering.
    pub total: usize,
    /// How many more would pass the filters if archived ones were included.
    pub archived_not_shown: usize,
    /// The same for hidden ones.
    pub hidden_not_shown: usize,
    /// How many are `expiring`, whatever the filters.
    pub expiring: usize,
    /// How many `restore` offers. It is 0 if all of those were most likely closed on purpose.
    pub restorable: usize,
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
    /// The `--offset` of the next page, if the limit left some out.
    pub next_offset: Option<usize>,
    /// Whether no session that passes the filters has every word as it was typed, so that these are the nearest.
    pub approximate: bool,
    /// The typos that were corrected to find them.
    pub corrections: Vec<Correction>,
    /// The kinds of text that were searched. Output and edits are left out when the rest has a close match.
    pub searched: Vec<Field>,
    /// If nothing was found, how many sessions that pass the filters were searched.
    pub sessions_searched: Option<usize>,
    /// How many more there would be if archived ones were included.
    pub archived_not_shown: usize,
    /// The same for hidden ones.
    pub hidden_not_shown: usize,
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
    #[cfg(feature = "github")]
    pub pull_requests: Vec<Link>,
    /// What `--refresh` could not look up.
    #[cfg(feature = "github")]
    pub lookup_problems: Vec<Problem>,
    /// The tmux session that it was last in, and that it resumes in.
    pub tmux_session: Option<SessionName>,
    /// What it was last launched with, or null if that is unknown.
    pub launch: Option<LaunchArguments>,
    /// The sessions that began with its brief, as `harness:id`.
    pub carried_on_in: Vec<SessionKey>,
    /// What a model wrote about it, if `towpath summarize` has been run.
    pub summary: Option<Summary>,
    /// Its dialogue, or the part of it that was asked for.
    pub transcript: Option<Vec<Message>>,
    /// Its edits and then its subagents', if those were asked for.
    pub edits: Option<Vec<FileDiff>>,
    /// Whether titles, prompts and replies are included.
    pub content: bool,
    /// Its files that could not be read in full.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath rename`, `star` and `hide`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Labelled {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The sessions, after the change. Git is not asked for their branches.
    pub sessions: Vec<Session>,
}

/// The output of `towpath who`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Who {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The full id of the commit that was asked about, or that last changed the line, if git has it.
    pub commit: Option<String>,
    /// The sessions: a line's writer first, and then the closest tie.
    pub sessions: Vec<Involved>,
    /// The files that could not be read in full.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath blame`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Blame {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The commit in which the lines have these numbers. It is null if the file has uncommitted changes.
    pub revision: Option<String>,
    /// The file.
    #[serde(flatten)]
    pub file: FileBlame,
    /// Every session that a run names, the one with the most lines first.
    pub sessions: Vec<BlamedSession>,
    /// The problems that did not stop it.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath usage`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
#[schemars(rename = "UsageReport")]
pub struct Usage {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The totals.
    #[serde(flatten)]
    pub totals: UsageTotals,
    /// The files that could not be read in full.
    pub warnings: Vec<Warning>,
}

/// The output of `towpath setup`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Setup {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// Each part that an installed harness can have.
    pub items: Vec<SetupItem>,
    /// The problems that did not stop it.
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
    /// Whether each installed harness has the MCP server and the instruction hook.
    pub setup: Vec<SetupItem>,
    /// Whether the daemon answers.
    #[cfg(feature = "github")]
    pub daemon: DaemonHealth,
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
