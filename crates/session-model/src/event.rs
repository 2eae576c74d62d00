use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::json::Json;
use crate::{ContextFill, FileEdit, ModelCall, Role, Text, Timestamp, TitleSource, TurnEnd};

/// Receives what a [`Decoder`](crate::Decoder) finds, in file order.
pub trait Observer {
    /// Takes one event. `at` is the time that the record gives it, if any.
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>);
}

impl<F: FnMut(Option<Timestamp>, Event<'_>)> Observer for F {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        self(at, event);
    }
}

/// One fact from a transcript. Its text borrows from the record and is not masked.
///
/// A decoder leaves out what it knows to be inherited from another session. Where that shows only
/// by comparing files, it reports each record's [`TranscriptEntry`] and the catalog does the rest.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The file holds a session or a subagent, even if no prompt or call is reported. A subagent
    /// with none of the three, which nobody [delegated](Self::Delegated) to, counts as a helper.
    Opened,
    /// A record of the conversation. It comes before that record's other events.
    Entry(TranscriptEntry<'a>),
    /// The session was forked from the one with this id.
    ForkedFrom(Text<'a>),
    /// A client in the background has taken the conversation over, under this id.
    ContinuedIn(Text<'a>),
    /// The file is not a session of its own, but a thread of the one with this id.
    ThreadOf(Text<'a>, Role),
    /// Whether a script or an SDK is driving the harness, rather than someone in its interface.
    Headless(bool),
    /// The harness's desktop app has the session.
    InDesktopApp,
    /// A client has the session, and will report [`Detached`](Self::Detached) unless it is killed.
    Attached,
    /// The client let go of the session in good order: it quit, lost its terminal, or went on to another.
    Detached,
    /// The version of the harness that is writing.
    Version(Text<'a>),
    /// The model that makes the calls that follow.
    Model(Text<'a>),
    /// A call to a model used these tokens.
    Used(ModelCall<'a>),
    /// The conversation's context is now this full. None after it was compacted to a size that is not recorded.
    Filled(Option<ContextFill>),
    /// The folder that the agent is in. The first one is the launch folder.
    Folder(Text<'a>),
    /// The harness moved the session to this folder, and expects to resume it there.
    Relocated(Text<'a>),
    /// The branch that the harness recorded for the session's project; empty if it was on none.
    Branch(Text<'a>),
    /// A name for a session. An empty one withdraws the name from that source.
    Title(Named<'a>, TitleSource, Text<'a>),
    /// A person typed this prompt.
    Prompt(Text<'a>),
    /// A person typed or picked this for the harness or the shell rather than for the model.
    Command(Text<'a>),
    /// Another agent or an automation sent this to the model.
    Relayed(Text<'a>),
    /// The model said this.
    Reply(Text<'a>),
    /// The model proposed this plan or list of steps, or the session began with it.
    Plan(Text<'a>),
    /// The harness summed up the conversation so far, as it does to compact it.
    Summary(Text<'a>),
    /// The subagent in this file was given this to do.
    Assigned(Text<'a>),
    /// A subagent answered with this.
    Reported(Text<'a>),
    /// Something happened in the conversation, as opposed to opening or renaming it.
    Activity,
    /// The model has something to answer.
    TurnStarted,
    /// The turn is over.
    TurnEnded(TurnEnd),
    /// The model called a tool.
    Call(ToolCall<'a>),
    /// A call changes the lines of a file. This comes before the call's receipt.
    Edit(FileEdit<'a>),
    /// A tool call has an outcome.
    Receipt(Receipt<'a>),
    /// The session started the subagent with this id.
    Delegated(Text<'a>),
    /// A record of this type, which the provider does not know, was ignored.
    Unrecognized(Text<'a>),
    /// This record may hold a part of the conversation, in a shape that the provider does not know.
    UnknownShape,
}

impl Event<'_> {
    /// Whether someone gives the model something new to do.
    pub fn begins_turn(&self) -> bool {
        matches!(self, Self::Prompt(_) | Self::Relayed(_) | Self::Assigned(_))
    }
}

/// Which session an [`Event::Title`] names.
#[derive(Clone, Copy, Debug)]
pub enum Named<'a> {
    /// The one in this file.
    This,
    /// The one with this id.
    Session(Text<'a>),
    /// The one that has a turn ending at the entry with this id.
    EndingAt(Text<'a>),
}

/// The identity of a record that a fork may have copied.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct TranscriptEntry<'a> {
    /// The record's id, which copies keep.
    pub id: Text<'a>,
    /// The session that the record itself says it came from, if that is another one.
    pub copied_from: Option<Text<'a>>,
    /// Whether a copy may begin here rather than at the start of the file, as after compaction.
    pub is_restart: bool,
}

impl<'a> TranscriptEntry<'a> {
    /// An entry with no sign of being a copy.
    pub fn new(id: Text<'a>) -> Self {
        Self { id, ..Self::default() }
    }
}

/// The start of a tool call.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ToolCall<'a> {
    /// What its [`Receipt`] will refer to.
    pub id: Text<'a>,
    /// The harness's name for the tool.
    pub tool: Text<'a>,
    /// What the call is meant to do.
    pub action: ToolAction<'a>,
    /// A few words on what it is for or is given, where the action does not say.
    pub subject: Text<'a>,
    /// All that it is given, where neither the action nor the subject has that.
    pub arguments: Json<'a>,
    /// The folder it starts in; empty if the record does not say.
    pub cwd: Text<'a>,
    /// Whether it is a step of a script or of a subagent, so that the turn does not wait on it.
    pub is_nested: bool,
    /// Whether it starts together with the call before it, so that neither is the later one.
    pub joins_previous: bool,
}

impl<'a> ToolCall<'a> {
    /// A call that the model made directly.
    pub fn new(id: Text<'a>, tool: Text<'a>, action: ToolAction<'a>, cwd: Text<'a>) -> Self {
        Self {
            id,
            tool,
            action,
            subject: Text::default(),
            arguments: Json::default(),
            cwd,
            is_nested: false,
            joins_previous: false,
        }
    }
}

/// What a tool call does to the machine. Paths may be relative to the call's folder.
#[derive(Clone, Copy, Debug)]
pub enum ToolAction<'a> {
    /// Runs this shell script.
    Shell(Text<'a>),
    /// Runs this shell script in a folder, or on a machine, that the record does not name.
    ShellElsewhere(Text<'a>),
    /// Runs this program with these arguments, with no shell in between.
    Exec(&'a [Text<'a>]),
    /// Reads this file.
    Read(Text<'a>),
    /// Creates, changes, moves or deletes these files.
    Write(&'a [Text<'a>]),
    /// Opens a pull request, whose URL is in the result.
    OpenPullRequest,
    /// Something in a workspace that cannot be read off the record.
    Unknown,
    /// Nothing in a workspace, such as a web search or a question.
    Other,
}

impl ToolAction<'_> {
    /// The script or the arguments, if it runs something.
    pub fn command(&self) -> &[Text<'_>] {
        match self {
            Self::Shell(script) | Self::ShellElsewhere(script) => std::slice::from_ref(script),
            // The shell that a script is handed to says nothing.
            Self::Exec([_, flag, script]) if matches!(flag.as_written(), b"-c" | b"-lc") => {
                std::slice::from_ref(script)
            }
            Self::Exec(arguments) => arguments,
            _ => &[],
        }
    }
}

/// The answer to a tool call. One that is [`ToolOutcome::Pending`] may be followed by another.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Receipt<'a> {
    /// The id of the [`ToolCall`].
    pub call: Text<'a>,
    /// How the call went.
    pub outcome: ToolOutcome,
    /// What it printed since its last receipt, as far as the record has it.
    pub output: Text<'a>,
    /// A commit id that the harness saw in output that the record may have lost. Only a hint.
    pub commit_hint: Text<'a>,
}

impl<'a> Receipt<'a> {
    /// A receipt for the call with this id.
    pub fn new(call: Text<'a>, outcome: ToolOutcome, output: Text<'a>) -> Self {
        Self { call, outcome, output, commit_hint: Text::default() }
    }
}

/// How a tool call went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolOutcome {
    /// It ran to its end and reported success.
    Succeeded,
    /// It reported failure, perhaps after doing part of its work.
    Failed,
    /// A person, a rule or a hook did not let it run.
    Refused,
    /// It was interrupted.
    Stopped,
    /// It goes on in the background.
    Pending,
    /// It is over, and the record does not say how it went.
    Unknown,
}
