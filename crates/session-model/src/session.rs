use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Abandoned, Activity, Client, ContextFill, Harness, Liveness, PossibleClients, PullRequest,
    SessionId, SessionKey, Timestamp, Usage, WorkContext, lossy_path, lossy_paths,
};

/// One conversation with a coding agent. A field is `null` when the records do not say.
///
/// Its text is masked for secrets, but is otherwise as it was written: escape it for wherever it
/// is shown. Titles and prompts are `null` unless content was asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Session {
    /// The program that wrote it.
    pub harness: Harness,
    /// The folder of the store that it is in, and resumes under.
    #[serde(serialize_with = "lossy_path")]
    pub store: PathBuf,
    /// A short name for that store, if the harness has several.
    pub store_name: Option<String>,
    /// That program's id for it.
    pub id: SessionId,
    /// The shortest start of the id, four characters or more, that no other session has now.
    pub short_id: String,
    /// The user's name for it, else the harness's, else its first prompt that says something, on one line.
    pub title: Option<String>,
    /// Where the title came from.
    pub title_source: Option<TitleSource>,
    /// The first 400 characters of the first prompt that a person typed in it.
    pub first_prompt: Option<String>,
    /// The first 400 characters of the last one.
    pub last_prompt: Option<String>,
    /// The folder that it was started in. This never changes.
    pub launch_cwd: Option<PathBuf>,
    /// The folder that it resumes in: where the harness last moved it, else `launch_cwd`. If that is
    /// gone, it is the one that `resume --cwd` was last given.
    pub resume_cwd: Option<PathBuf>,
    /// Whether `resume_cwd` is not there any more.
    pub folder_gone: bool,
    /// Where that folder seems to be now, going by where another session from it was resumed.
    pub moved_to: Option<PathBuf>,
    /// The branch that it was on when it last worked. `context` says how that is known.
    pub branch: Option<String>,
    /// Where it last worked.
    pub context: WorkContext,
    /// The pull requests that it created or referenced, oldest first.
    pub pull_requests: Vec<PullRequest>,
    /// When its first record of its own was written.
    pub created_at: Option<Timestamp>,
    /// The last time recorded for anything that it or its subagents did.
    pub last_activity_at: Option<Timestamp>,
    /// When a person last typed a prompt.
    pub last_human_at: Option<Timestamp>,
    /// How its last turn ended.
    pub last_turn: Option<TurnEnd>,
    /// Whether it is running.
    pub state: SessionState,
    /// Why the state is `unknown`.
    pub state_reason: Option<String>,
    /// What it is doing, if it is running.
    pub activity: Option<Activity>,
    /// The processes that have it open.
    pub clients: Vec<Client>,
    /// Those that may have, if that is why the state is unknown.
    #[serde(skip)]
    pub possible_clients: PossibleClients,
    /// What a client that was killed left behind, if it was not prompted since.
    pub abandoned: Option<Abandoned>,
    /// The session that it was forked from. That one's prompts and work are not counted here.
    pub forked_from: Option<SessionId>,
    /// The session whose brief it began with, as `harness:id`.
    pub carried_from: Option<SessionKey>,
    /// The models that it and its subagents used, the one with the most tokens first.
    pub models: Vec<String>,
    /// The tokens that it and all its threads used.
    pub usage: Option<Usage>,
    /// How full its context was at the end.
    pub context_fill: Option<ContextFill>,
    /// How many agents it handed work to, at any depth.
    pub subagents: u32,
    /// How many threads the harness ran on the side: warm-ups, reviews and side questions.
    pub helper_threads: u32,
    /// Whether the user put it away in its harness.
    pub archived: bool,
    /// Whether the user gave it a star with `towpath star`.
    pub starred: bool,
    /// Whether the user put it away with `towpath hide`.
    pub hidden: bool,
    /// Whether a script or an SDK drove it, as with `claude -p` and `codex exec`.
    pub headless: bool,
    /// When the harness may delete its transcript, unless it is written to again.
    pub expires_at: Option<Timestamp>,
    /// Whether that is within a week, and no kept copy has all of it.
    pub expiring: bool,
    /// Whether `towpath keep` has a copy of it.
    pub kept: Option<Kept>,
    /// The version of the harness that last wrote to it.
    pub harness_version: Option<String>,
    /// The files that hold the conversation, oldest first.
    #[serde(serialize_with = "lossy_paths")]
    pub transcripts: Vec<PathBuf>,
}

impl Session {
    /// A session of which nothing more is known yet.
    pub fn new(harness: Harness, id: SessionId) -> Self {
        Self {
            harness,
            store: PathBuf::new(),
            store_name: None,
            short_id: id.to_string(),
            id,
            title: None,
            title_source: None,
            first_prompt: None,
            last_prompt: None,
            launch_cwd: None,
            resume_cwd: None,
            folder_gone: false,
            moved_to: None,
            branch: None,
            context: WorkContext::default(),
            pull_requests: Vec::new(),
            created_at: None,
            last_activity_at: None,
            last_human_at: None,
            last_turn: None,
            state: SessionState::Unknown,
            state_reason: None,
            activity: None,
            clients: Vec::new(),
            possible_clients: PossibleClients::default(),
            abandoned: None,
            forked_from: None,
            carried_from: None,
            models: Vec::new(),
            usage: None,
            context_fill: None,
            subagents: 0,
            helper_threads: 0,
            archived: false,
            starred: false,
            hidden: false,
            headless: false,
            expires_at: None,
            expiring: false,
            kept: None,
            harness_version: None,
            transcripts: Vec::new(),
        }
    }

    /// What names this session and no other, now and later.
    pub fn key(&self) -> SessionKey {
        SessionKey { harness: self.harness.clone(), id: self.id.clone() }
    }

    /// That of the session that it was forked from.
    pub fn parent_key(&self) -> Option<SessionKey> {
        Some(SessionKey { harness: self.harness.clone(), id: self.forked_from.clone()? })
    }

    /// Its [key](Self::key) as text: `harness:id`.
    pub fn full_id(&self) -> String {
        self.key().to_string()
    }

    /// The pids of the terminal programs that may be showing it.
    pub fn terminals(&self) -> impl Iterator<Item = u32> {
        let known = self.clients.iter().flat_map(|client| &client.terminals);
        known.chain(&self.possible_clients.likely_terminals).copied()
    }

    /// Sets the state, and corrects a last turn that looked cut off but is still going on.
    pub fn set_liveness(&mut self, liveness: Liveness) {
        self.state_reason = None;
        self.clients.clear();
        self.possible_clients = PossibleClients::default();
        match liveness {
            Liveness::Running(clients) => {
                self.state = SessionState::Running;
                self.clients = clients;
            }
            Liveness::Stopped => self.state = SessionState::Resumable,
            Liveness::Unknown(reason) => {
                self.state = SessionState::Unknown;
                self.state_reason = Some(reason);
            }
            Liveness::Possible(clients) => {
                let pids = Vec::from_iter(clients.pids.iter().map(u32::to_string)).join(", ");
                self.state = SessionState::Unknown;
                self.state_reason = Some(format!(
                    "{} is running (pid {pids}) and does not say which session it has",
                    self.harness
                ));
                self.possible_clients = clients;
            }
        }
        self.activity = self.clients.iter().map(|client| client.activity).max();
        if self.last_turn.is_some_and(TurnEnd::is_cut_off) {
            match (self.state, self.activity) {
                (SessionState::Unknown, _) => self.last_turn = Some(TurnEnd::Unknown),
                (_, None | Some(Activity::Idle)) => {}
                _ => self.last_turn = Some(TurnEnd::InProgress),
            }
        }
    }
}

/// Where a title came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TitleSource {
    /// The user named the session.
    User,
    /// The harness named it, or does not record who did.
    Harness,
    /// It is the first thing that a person typed, leaving aside greetings and bare commands.
    Prompt,
    /// It is the title of the session that this one was forked from.
    Parent,
}

/// How a kept copy stands to the harness's own files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kept {
    /// It has all of them.
    Current,
    /// They have grown since it was made.
    Behind,
    /// The harness no longer has the transcript. Resuming puts it back.
    OnlyCopy,
}

/// Whether a session is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "State")]
pub enum SessionState {
    /// A live process has it open.
    Running,
    /// No process has it open.
    Resumable,
    /// Its transcript is gone, and only its saved history is left.
    Expired,
    /// It cannot be known from here.
    Unknown,
}

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TurnEnd {
    /// The model finished its answer.
    Finished,
    /// The user stopped it.
    Interrupted,
    /// The model's service answered with an error.
    Failed,
    /// The client stopped while a tool call had no answer.
    DiedMidTool,
    /// The client stopped while it waited for the model.
    DiedMidTurn,
    /// It has not ended.
    InProgress,
    /// No end is recorded, and the client may still be running.
    Unknown,
}

impl TurnEnd {
    /// Whether the transcript stops in the middle of the turn.
    pub fn is_cut_off(self) -> bool {
        matches!(self, Self::DiedMidTool | Self::DiedMidTurn)
    }
}
