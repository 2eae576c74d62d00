//! Who is behind a `user` record: a person, or the client speaking in the user's name.

use towpath_session_model::Text;

use crate::record::Content;

/// Enough of a message to hold any opening that is looked for.
const OPENING_BYTES: usize = 64;
/// Enough to hold a command with its arguments.
const COMMAND_BYTES: usize = 16 << 10;

const PLAN_OPENING: &str = "Implement the following plan:";

/// Openings of what the client writes by itself, for versions that do not record an origin.
const INJECTED_OPENINGS: [&str; 10] = [
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<bash-notification>",
    "<agent-notification>",
    "<user-prompt-submit-hook>",
    "<user-memory-input>",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
];

/// Openings of what another agent or an automation sends.
const RELAYED_OPENINGS: [&str; 9] = [
    "<teammate-message",
    "<cross-session-message",
    "<agent-message",
    "<channel source=",
    "<scheduled-task",
    "<tick>",
    "Another Claude session sent a message",
    "A peer session sent a message",
    "Activity was observed in the bound conversation",
];

/// What `/goal` takes that sets no goal.
const GOAL_VERBS: [&str; 6] = ["clear", "stop", "off", "reset", "none", "cancel"];

const EDITOR_CONTEXT_TAGS: &[&str] = &["ide_opened_file", "ide_selection", "ide_diagnostics"];
const REMINDER_TAG: &str = "system-reminder";

/// What the record says about its own author.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Claim {
    /// A person typed exactly this text, whatever it looks like.
    Typed,
    /// The client wrote it.
    Client,
    /// Only the text can tell.
    None,
}

impl Claim {
    pub(crate) fn new(origin: Text<'_>, prompt_source: Text<'_>) -> Self {
        match (origin.as_written(), prompt_source.as_written()) {
            (b"" | b"human", b"typed" | b"queued") => Self::Typed,
            // A custom command is human too, but is stored in tags that have to be undone.
            (b"human", _) => Self::None,
            (b"", source) if source != b"system" => Self::None,
            _ => Self::Client,
        }
    }
}

pub(crate) enum Input<'a> {
    Prompt(Said<'a>),
    /// A built-in slash command or a `!` command.
    Command(String),
    /// An accepted plan, which the client opens a fresh session with.
    Plan(String),
    /// What a teammate or an automation said, without the tag around it.
    Relayed(String),
    Interruption,
    TaskNotification(String),
    Injected,
}

/// A prompt, left undecoded where it needed no editing.
pub(crate) enum Said<'a> {
    AsWritten(Text<'a>),
    Edited(String),
}

impl Said<'_> {
    pub(crate) fn text(&self) -> Text<'_> {
        match self {
            Self::AsWritten(text) => *text,
            Self::Edited(text) => text.as_str().into(),
        }
    }
}

pub(crate) fn classify<'a>(content: &Content<'a>, claim: Claim) -> Input<'a> {
    let Some(said) = without_context(content, claim) else { return Input::Injected };
    if claim == Claim::Typed {
        return Input::Prompt(said);
    }
    let text = said.text();
    let opening = text.head(OPENING_BYTES);
    let opens = |with: &str| opening.trim_start().starts_with(with);
    if opens("<task-notification>") {
        Input::TaskNotification(text.decode().into_owned())
    } else if RELAYED_OPENINGS.into_iter().any(opens) {
        Input::Relayed(relayed(&text.decode()))
    } else if claim == Claim::Client || INJECTED_OPENINGS.into_iter().any(opens) {
        Input::Injected
    } else if opens("[Request interrupted by user") {
        Input::Interruption
    } else if opens("<command-message>") {
        // A command that expands to a prompt leads with its message; a built-in, with its name.
        Input::Prompt(slash_command(text).map_or(said, Said::Edited))
    } else if opens("<command-name>") {
        slash_command(text).map_or(Input::Injected, built_in)
    } else if opens("<bash-input>") {
        let command = text.head(COMMAND_BYTES);
        Input::Command(format!("! {}", element(&command, "bash-input").unwrap_or_default()))
    } else if opens(PLAN_OPENING) {
        Input::Plan(text.decode().trim_start().trim_start_matches(PLAN_OPENING).to_owned())
    } else {
        Input::Prompt(said)
    }
}

/// The message's text without what an editor or the client put before it, if any is left.
fn without_context<'a>(content: &Content<'a>, claim: Claim) -> Option<Said<'a>> {
    if content.items.is_empty() {
        return strip_context(content.text, claim != Claim::Typed);
    }
    let strips_reminders = claim != Claim::Typed || content.items.len() > 1;
    let mut parts: Vec<Said<'a>> = content
        .items
        .iter()
        .filter_map(|block| strip_context(block.text, strips_reminders))
        .collect();
    if parts.len() > 1 {
        let parts: Vec<_> = parts.iter().map(|part| part.text().decode()).collect();
        return Some(Said::Edited(parts.join("\n")));
    }
    let has_image = content.items.iter().any(|block| block.kind.as_written() == b"image");
    parts.pop().or(has_image.then(|| Said::AsWritten("[Image]".into())))
}

fn strip_context(text: Text<'_>, strips_reminders: bool) -> Option<Said<'_>> {
    let tags =
        || EDITOR_CONTEXT_TAGS.iter().copied().chain(strips_reminders.then_some(REMINDER_TAG));
    let leading_tag = |text: &str| {
        let name = text.trim_start().strip_prefix('<')?.split_once('>')?.0;
        tags().find(|tag| *tag == name)
    };
    if leading_tag(&text.non_empty()?.head(OPENING_BYTES)).is_none() {
        return Some(Said::AsWritten(text));
    }
    let whole = text.decode();
    let mut rest = whole.trim();
    while let Some((_, after)) =
        leading_tag(rest).and_then(|tag| rest.split_once(&format!("</{tag}>")))
    {
        rest = after.trim_start();
    }
    (!rest.is_empty()).then(|| Said::Edited(rest.to_owned()))
}

/// A slash command as the person typed it.
pub(crate) fn slash_command(text: Text<'_>) -> Option<String> {
    let text = text.head(COMMAND_BYTES);
    let name = element(&text, "command-name")?.trim_start_matches('/');
    let arguments = element(&text, "command-args").unwrap_or_default();
    Some(format!("/{name} {arguments}").trim_end().to_owned())
}

/// `/goal TEXT` sets the model to work, and the other built-in commands speak only to the client.
pub(crate) fn built_in<'a>(command: String) -> Input<'a> {
    match command.strip_prefix("/goal ") {
        Some(goal) if !GOAL_VERBS.contains(&goal) => Input::Prompt(Said::Edited(command)),
        _ => Input::Command(command),
    }
}

fn relayed(message: &str) -> String {
    let in_tag = || {
        let (tag, rest) = message.split_once('<')?.1.split_once('>')?;
        Some(rest.rsplit_once(&format!("</{}>", tag.split(' ').next()?))?.0)
    };
    in_tag().unwrap_or(message).trim().to_owned()
}

pub(crate) fn plan_heading(plan: &str) -> &str {
    let heading = plan.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    heading.trim_start_matches('#').trim()
}

/// What the first `<tag>` holds, up to its end tag or the end of the text.
pub(crate) fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, contents) = text.split_once(&format!("<{tag}>"))?;
    contents.split(&format!("</{tag}>")).next().map(str::trim)
}
