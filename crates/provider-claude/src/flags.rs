//! The client's options and variables, as of 2.1.358.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use towpath_session_model::Values::{Many, None as Switch, One};
use towpath_session_model::{Flag, Replay, mask_secrets};

const MAX_SETTINGS_BYTES: u64 = 1 << 20;

pub(crate) const FLAGS: &[Flag] = &[
    Flag::new(&["--disallowedTools", "--disallowed-tools"], Many, |list, _| {
        tools(list, Replay::Always)
    })
    .adding_up(),
    Flag::new(&["--tools"], Many, |list, _| tools(list, Replay::Always)),
    Flag::replayed(&["--restricted"], Switch),
    Flag::replayed(&["--safe-mode"], Switch),
    Flag::replayed(&["--strict-mcp-config"], Switch),
    Flag::replayed(&["--setting-sources"], One),
    Flag::replayed(&["--disable-slash-commands"], Switch),
    Flag::replayed(&["--no-chrome"], Switch),
    Flag::new(&["--add-dir"], Many, path).adding_up().with_paths(),
    Flag::replayed(&["--plugin-dir"], One).adding_up().with_paths(),
    Flag::replayed(&["--system-prompt-file"], One).with_paths(),
    Flag::replayed(&["--append-system-prompt-file"], One).with_paths(),
    Flag::replayed(&["--model"], One),
    Flag::replayed(&["--fallback-model"], One),
    Flag::replayed(&["--effort"], One),
    Flag::replayed(&["--agent"], One),
    Flag::replayed(&["--betas"], Many),
    Flag::replayed(&["--autocompact"], One),
    Flag::replayed(&["--ax-screen-reader"], Switch),
    Flag::replayed(&["--brief"], Switch),
    Flag::replayed(&["--ide"], Switch),
    Flag::replayed(&["--verbose"], Switch),
    Flag::new(&["--permission-mode"], One, |mode, _| {
        if asks_no_less(mode) { Replay::Always } else { Replay::WIDENS }
    }),
    Flag::new(&["--settings"], One, settings).with_paths(),
    Flag::new(&["--mcp-config"], Many, path).adding_up().with_paths(),
    Flag::new(&["--agents"], One, path).with_paths(),
    Flag::new(&["--system-prompt"], One, |_, _| Replay::PRIVATE),
    Flag::new(&["--append-system-prompt"], One, |_, _| Replay::PRIVATE),
    Flag::new(&["--allowedTools", "--allowed-tools"], Many, |list, _| tools(list, Replay::WIDENS))
        .adding_up(),
    Flag::widening(&["--dangerously-skip-permissions"], Switch).excluding(&["--permission-mode"]),
    Flag::widening(&["--allow-dangerously-skip-permissions"], Switch),
    // It skips the hooks, which may be guards.
    Flag::widening(&["--bare"], Switch),
    Flag::widening(&["--chrome"], Switch),
    Flag::widening(&["--remote-control"], Switch),
    Flag::widening(&["--plugin-url"], One).adding_up(),
    // Their values, if they have any, are passed over like a prompt.
    Flag::once(
        &["--resume", "-r", "--continue", "-c", "--fork-session", "--session-id", "--from-pr"],
        Switch,
    ),
    Flag::once(
        &[
            "--name",
            "-n",
            "--worktree",
            "-w",
            "--tmux",
            "--teleport",
            "--file",
            "--bg",
            "--background",
        ],
        Switch,
    ),
    Flag::once(
        &["--print", "-p", "--input-format", "--output-format", "--debug", "-d", "--debug-file"],
        Switch,
    ),
];

pub(crate) const TOOL_VARIABLES: &[&str] = &[
    "CLAUDECODE",
    "AI_AGENT",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
    "CLAUDE_EFFORT",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "GIT_EDITOR",
];

fn asks_no_less(mode: &str) -> bool {
    matches!(mode, "default" | "manual" | "plan" | "dontAsk")
}

fn is_inline(value: &str) -> bool {
    value.trim_start().starts_with('{')
}

/// Variables and headers hold keys in any shape, and a hook can be a prompt.
fn may_hold_secret(value: &str) -> bool {
    let has_member =
        ["\"env\"", "\"headers\"", "\"prompt\""].iter().any(|member| value.contains(member));
    is_inline(value) && (has_member || mask_secrets(value) != value)
}

/// The client takes a prompt that follows a list for one more item of it.
fn tools(list: &str, replay: Replay) -> Replay {
    let outside_rules = list.split(')').map(|rule| rule.split('(').next().unwrap_or_default());
    let mut names = outside_rules.flat_map(str::split_whitespace);
    let is_word = |name: &str| {
        name.starts_with(char::is_lowercase) && !name.starts_with("mcp_") && name != "default"
    };
    if list.contains(' ') && names.any(is_word) { Replay::Never } else { replay }
}

/// JSON in place of a path defines servers, with their keys, or agents, with their prompts.
fn path(value: &str, folder: &Path) -> Replay {
    if is_inline(value) {
        Replay::PRIVATE
    } else if value.contains(' ')
        && !value.starts_with(['/', '.', '~'])
        && !folder.join(value).exists()
    {
        Replay::Never
    } else {
        Replay::Always
    }
}

fn settings(value: &str, folder: &Path) -> Replay {
    let file = folder.join(value);
    let text = if is_inline(value) {
        value.to_owned()
    } else if file.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_SETTINGS_BYTES) {
        fs::read_to_string(file).unwrap_or_default()
    } else {
        // The client refuses to start, which is better than starting without its rules.
        return Replay::Always;
    };
    let settings: Value =
        serde_json::from_str(text.trim_start_matches('\u{FEFF}')).unwrap_or_default();
    if may_hold_secret(value) {
        Replay::Private { instead: restrictions(&settings) }
    } else if widens(&settings) {
        Replay::WithConsent { instead: restrictions(&settings) }
    } else {
        Replay::Always
    }
}

fn widens(settings: &Value) -> bool {
    let permissions = &settings["permissions"];
    permissions["allow"].as_array().is_some_and(|rules| !rules.is_empty())
        || permissions["defaultMode"].as_str().is_some_and(|mode| !asks_no_less(mode))
        || settings["disableAllHooks"] == true
        || settings["enableAllProjectMcpServers"] == true
        || loosens(&settings["sandbox"])
}

fn loosens(sandbox: &Value) -> bool {
    sandbox["enabled"] == false
        || sandbox["allowUnsandboxedCommands"] == true
        || !sandbox["excludedCommands"].is_null()
}

fn restrictions(settings: &Value) -> Option<String> {
    let mut kept = json!({});
    let is_storable = |value: &Value| {
        let text = value.to_string();
        !value.is_null() && !may_hold_secret(&text) && mask_secrets(&text) == text
    };
    if let Some(mode) =
        settings["permissions"]["defaultMode"].as_str().filter(|mode| asks_no_less(mode))
    {
        kept["permissions"]["defaultMode"] = mode.into();
    }
    for rules in ["deny", "ask", "disableBypassPermissionsMode"] {
        if is_storable(&settings["permissions"][rules]) {
            kept["permissions"][rules] = settings["permissions"][rules].clone();
        }
    }
    if is_storable(&settings["hooks"]) {
        kept["hooks"] = settings["hooks"].clone();
    }
    if settings["sandbox"]["enabled"] == true && is_storable(&settings["sandbox"]) {
        let sandbox = &settings["sandbox"];
        kept["sandbox"] =
            if loosens(sandbox) { json!({ "enabled": true }) } else { sandbox.clone() };
    }
    (kept != json!({})).then(|| kept.to_string())
}
