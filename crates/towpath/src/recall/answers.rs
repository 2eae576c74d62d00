//! The answers about sessions. What is unknown or empty is left out, to save a model's context.

use schemars::JsonSchema;
use serde::Serialize;
use towpath_git_evidence::{Commit, CommitStatus};
use towpath_session_index::{Field, Hit, Involved, Involvement};
use towpath_session_model::{
    ContextFill, Harness, MessageKind, Session, SessionId, SessionKey, SessionState, Timestamp,
    ToolOutcome, TurnEnd, Usage,
};

use super::PageEnd;
use super::page::{clip, name, path};

const SNIPPET_BYTES: usize = 800;
const PROMPT_BYTES: usize = 2400;

/// A session, in short.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionLine {
    /// What the other tools take.
    pub id: SessionId,
    /// The program that wrote it.
    pub harness: Harness,
    /// Its title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The folder that it resumes in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The branch that it last worked on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// When it last did anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_activity_at: Option<Timestamp>,
    /// Whether it is running.
    pub state: SessionState,
}

impl From<&Session> for SessionLine {
    fn from(session: &Session) -> Self {
        Self {
            id: session.id.clone(),
            harness: session.harness.clone(),
            title: session.title.as_deref().map(name),
            folder: session.resume_cwd.as_deref().map(path),
            branch: session.branch.as_deref().map(name),
            last_activity_at: session.last_activity_at,
            state: session.state,
        }
    }
}

/// Some sessions.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionList {
    /// Newest activity first.
    pub sessions: Vec<SessionLine>,
    /// How many there are on all pages.
    pub total: usize,
    /// The cursor and the notice.
    #[serde(flatten)]
    pub end: PageEnd,
}

/// A session that matches a query.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FoundSession {
    /// The session.
    #[serde(flatten)]
    pub session: SessionLine,
    /// Its best match. Give a few words of it to `read_session` as `around`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
    /// The kind of text that this is from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found_in: Option<Field>,
    /// The subagent whose transcript has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<SessionId>,
    /// The words of the query that it lacks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

impl From<&Hit> for FoundSession {
    fn from(Hit { session, snippet, missing, .. }: &Hit) -> Self {
        let snippet = snippet.as_ref();
        let text = snippet
            .map(|snippet| String::from_iter(snippet.parts.iter().map(|part| part.text.as_str())));
        Self {
            session: session.into(),
            snippet: text.map(|text| clip(&text, SNIPPET_BYTES)),
            found_in: snippet.map(|snippet| snippet.field),
            subagent: snippet.and_then(|snippet| snippet.subagent.clone()),
            missing: missing.iter().take(8).map(|word| clip(word, 80)).collect(),
        }
    }
}

/// The sessions that match a query.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FoundSessions {
    /// Best first.
    pub sessions: Vec<FoundSession>,
    /// How many there are on all pages.
    pub total: usize,
    /// Whether none has every word as it was given, so that these are the nearest.
    pub approximate: bool,
    /// The cursor and the notice.
    #[serde(flatten)]
    pub end: PageEnd,
}

/// What one session did. Its lists go on in later pages, which leave out its prompts and its reply.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionReport {
    /// The session.
    #[serde(flatten)]
    pub session: SessionLine,
    /// When it began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Timestamp>,
    /// How many turns `read_session` has for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turns: Option<u32>,
    /// How the last one ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_turn: Option<TurnEnd>,
    /// The start of its first prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_prompt: Option<String>,
    /// The start of its last, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_prompt: Option<String>,
    /// The start of the answer to that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_reply: Option<String>,
    /// The session that has the conversation before this one's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forked_from: Option<SessionId>,
    /// The session whose brief it began with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carried_from: Option<SessionKey>,
    /// The models that it used most.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<String>,
    /// Its tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// How full its context was at the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_fill: Option<ContextFill>,
    /// Those that it opened or worked on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pull_requests: Vec<String>,
    /// Those that it made, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<CommitLine>,
    /// The files that it changed with a file tool or a patch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files_modified: Vec<String>,
    /// The cursor and the notice.
    #[serde(flatten)]
    pub end: PageEnd,
}

/// A commit that a session made.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CommitLine {
    /// The start of its id.
    pub sha: String,
    /// The first line of its message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// What has become of it.
    pub status: CommitStatus,
    /// Whether someone else may have made it instead.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ambiguous: bool,
}

impl From<&Commit> for CommitLine {
    fn from(commit: &Commit) -> Self {
        Self {
            sha: format!("{:.12}", commit.sha),
            subject: commit.subject.as_deref().map(name),
            status: commit.status,
            ambiguous: commit.ambiguous,
        }
    }
}

/// A stretch of a conversation.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DialoguePart {
    /// In order.
    pub messages: Vec<DialogueLine>,
    /// How many turns the whole conversation has.
    pub turns: u32,
    /// The cursor and the notice.
    #[serde(flatten)]
    pub end: PageEnd,
}

/// One message.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DialogueLine {
    /// The turn that it is in.
    pub turn: u32,
    /// What sort it is. Only a `prompt` was typed by a person for the model.
    pub kind: MessageKind,
    /// When it was typed, for a prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    /// What was said, or the tool and what it was given.
    pub text: String,
    /// How a tool call went, unless it succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<ToolOutcome>,
    /// The subagent that starts here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<SessionId>,
    /// Whether the text began before this.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cut_before: bool,
    /// Whether it goes on in the next page.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cut_after: bool,
}

/// The sessions behind a line, a file, a commit, a branch or a pull request.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Authors {
    /// The commit that was named, or that last changed the line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// A line's writer first, and then the closest tie.
    pub sessions: Vec<Author>,
    /// How many more there are that belong to other projects, and cannot be read from here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_other_projects: Option<usize>,
    /// The cursor and the notice.
    #[serde(flatten)]
    pub end: PageEnd,
}

/// A session that is tied to something.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Author {
    /// The session.
    #[serde(flatten)]
    pub session: SessionLine,
    /// How closely it is tied.
    pub involvement: Involvement,
    /// Why.
    pub reason: String,
    /// What it was told before it wrote the line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<PromptLine>,
}

/// The prompt that led to a line.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PromptLine {
    /// Give this to `read_session` as `from_turn` for the conversation around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
    /// Whether a person typed it.
    pub kind: MessageKind,
    /// Its start.
    pub text: String,
}

impl From<&Involved> for Author {
    fn from(Involved { session, involvement, reason, prompt, .. }: &Involved) -> Self {
        let prompt = prompt.as_ref().map(|prompt| PromptLine {
            turn: prompt.turn,
            kind: prompt.kind,
            text: clip(&prompt.text, PROMPT_BYTES),
        });
        Self {
            session: session.into(),
            involvement: *involvement,
            reason: clip(reason, SNIPPET_BYTES),
            prompt,
        }
    }
}
