//! What a person typed, apart from what the client sends in the user's name.

use towpath_session_model::Text;

const OPENING_BYTES: usize = 80;
/// Enough for the lines that name an automation.
const HEADER_BYTES: usize = 512;

/// Openings of user-role messages that nobody typed, in the versions that have no prompt events.
const INJECTED_OPENINGS: [&str; 5] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<user_action>",
    "<user_shell_command>",
];

/// Openings of what another agent or an automation sends as a prompt.
const RELAYED_OPENINGS: [&str; 5] = [
    "<heartbeat>",
    "<codex_delegation>",
    "<realtime_delegation>",
    "<subagent_notification>",
    "<hook_prompt",
];

/// Editors and the desktop app put open files and selections first, and the request after one of these.
const REQUEST_MARKERS: [&str; 2] = ["## My request for Codex:", "## My request:"];
const BROWSER_OPENING: &str = "<in-app-browser-context";
const BROWSER_CLOSING: &str = "</in-app-browser-context>";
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
    let opening = opening.trim_start();
    let has_browser = opening.starts_with(BROWSER_OPENING);
    if parts.len() == 1 && !opening.starts_with('#') && !has_browser {
        return None;
    }
    let whole = parts.iter().map(|part| part.decode()).collect::<Vec<_>>().join("\n");
    let context = whole.split_once(BROWSER_CLOSING).filter(|_| has_browser);
    let rest = context.map_or(&*whole, |(_, rest)| rest);
    let markers =
        REQUEST_MARKERS.iter().filter_map(|marker| Some((rest.find(marker)?, marker.len())));
    let request = markers.min().map_or(rest, |(start, length)| rest[start + length..].trim());
    // With nothing typed, the context is the request, as with comments on a diff.
    Some(if request.is_empty() { rest } else { request }.trim().to_owned())
}

/// What an automation or another agent said, if this prompt is from one.
pub(crate) fn relayed(prompt: Text<'_>) -> Option<String> {
    let opening = prompt.head(HEADER_BYTES);
    let opening = opening.trim_start();
    let is_scheduled = opening.starts_with("Automation: ") && opening.contains("\nAutomation ID: ");
    if !is_scheduled && !RELAYED_OPENINGS.iter().any(|start| opening.starts_with(start)) {
        return None;
    }
    let whole = prompt.decode();
    let instructions =
        || Some(whole.split_once("<instructions>")?.1.rsplit_once("</instructions>")?.0);
    Some(instructions().unwrap_or(&whole).trim().to_owned())
}

/// The folder named in an `<environment_context>` message.
pub(crate) fn context_folder(text: Text<'_>) -> Option<String> {
    let text = text.head(8 << 10);
    let context = text.trim_start().strip_prefix("<environment_context>")?;
    let cwd = context.split_once("<cwd>")?.1.split_once("</cwd>")?.0;
    Some(cwd.to_owned())
}
