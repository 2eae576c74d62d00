//! What a person typed, apart from what the client sends in the user's name.

use towpath_session_model::Text;

const OPENING_BYTES: usize = 80;

/// Openings of user-role messages that nobody typed, in the versions that have no prompt events.
const INJECTED_OPENINGS: [&str; 5] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<user_action>",
    "<user_shell_command>",
];

/// Editors put open files and selections first, under a heading, and the request after this.
const REQUEST_MARKER: &str = "## My request for Codex:";
const INIT_PROMPT: &str = "Generate a file named AGENTS.md that serves as a contributor guide";

pub(crate) fn is_injected(text: Text<'_>) -> bool {
    let opening = text.head(OPENING_BYTES);
    INJECTED_OPENINGS.iter().any(|start| opening.trim_start().starts_with(start))
}

/// What was typed to produce a prompt that is stored in several `parts`, or not as it was typed.
pub(crate) fn as_typed(parts: &[Text<'_>]) -> Option<String> {
    let Some(first) = parts.first() else { return Some("[Image]".to_owned()) };
    let opening = first.head(OPENING_BYTES);
    if opening.starts_with(INIT_PROMPT) {
        return Some("/init".to_owned());
    }
    if parts.len() == 1 && !opening.trim_start().starts_with('#') {
        return None;
    }
    let whole = parts.iter().map(|part| part.decode()).collect::<Vec<_>>().join("\n");
    Some(whole.split_once(REQUEST_MARKER).map_or(&*whole, |(_, request)| request).trim().to_owned())
}

/// The folder named in an `<environment_context>` message.
pub(crate) fn context_folder(text: Text<'_>) -> Option<String> {
    let text = text.head(8 << 10);
    let context = text.trim_start().strip_prefix("<environment_context>")?;
    let cwd = context.split_once("<cwd>")?.1.split_once("</cwd>")?.0;
    Some(cwd.to_owned())
}
