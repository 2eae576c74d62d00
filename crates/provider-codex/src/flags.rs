//! The client's options and variables, as of 0.177.3.

use std::path::Path;

use towpath_session_model::Values::{None as Switch, One};
use towpath_session_model::{Flag, Replay};

const PERMISSIONS: &[&str] = &["--sandbox", "--ask-for-approval"];

pub(crate) const FLAGS: &[Flag] = &[
    Flag::replayed(&["--profile", "-p"], One),
    Flag::replayed(&["--model", "-m"], One),
    Flag::replayed(&["--oss"], Switch),
    Flag::replayed(&["--local-provider"], One),
    Flag::replayed(&["--add-dir"], One).adding_up().with_paths(),
    Flag::replayed(&["--enable"], One).adding_up(),
    Flag::new(&["--disable"], One, |feature, _| {
        unless_it_widens(&format!("features.{feature}"), "false")
    })
    .adding_up(),
    Flag::replayed(&["--strict-config"], Switch),
    Flag::replayed(&["--no-alt-screen"], Switch),
    Flag::replayed(&["--no-daemon"], Switch),
    Flag::new(&["--sandbox", "-s"], One, |mode, _| unless_it_widens("sandbox_mode", mode)),
    Flag::new(&["--ask-for-approval", "-a"], One, |policy, _| {
        unless_it_widens("approval_policy", policy)
    }),
    Flag::new(&["--config", "-c"], One, setting).adding_up(),
    Flag::widening(&["--dangerously-bypass-approvals-and-sandbox", "--yolo"], Switch)
        .excluding(PERMISSIONS),
    Flag::widening(&["--dangerously-bypass-hook-trust"], Switch),
    Flag::widening(&["--approve-for-me"], Switch).excluding(PERMISSIONS),
    Flag::widening(&["--full-auto"], Switch).excluding(PERMISSIONS),
    Flag::widening(&["--search"], Switch),
    // Their values, if they have any, are passed over like a prompt.
    Flag::once(&["--cd", "-C", "--image", "-i", "--worktree", "--last", "--all"], Switch),
    Flag::once(&["--json", "--skip-git-repo-check", "--include-non-interactive"], Switch),
];

pub(crate) const TOOL_VARIABLES: &[&str] = &[
    "CODEX_THREAD_ID",
    "CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS",
    "CODEX_CI",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_SESSION_ID",
    "CODEX_TOOL_CALL_ID",
    "CODEX_VERSION",
    "COLORTERM",
    "GH_PAGER",
    "GIT_PAGER",
    "NO_COLOR",
    "PAGER",
];

/// Parts of the keys whose values are prompts or secrets, in any shape.
const PRIVATE: [&str; 8] =
    ["args", "env", "set", "headers", "query_params", "bearer_token", "instructions", "prompt"];

fn setting(setting: &str, _: &Path) -> Replay {
    let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
    let mut parts = setting.split(['.', '=', '{', ',', ' ']);
    let is_private = |part: &str| {
        PRIVATE.iter().any(|word| part == *word || part.ends_with(&format!("_{word}")))
    };
    let defines_server =
        key.starts_with("mcp_servers") && !key.ends_with("_tools") && !key.ends_with(".enabled");
    if defines_server || parts.any(is_private) {
        return Replay::PRIVATE;
    }
    unless_it_widens(key.trim(), value.trim().trim_matches(['"', '\'']))
}

/// Only what is known to be harmless is given again unasked.
fn unless_it_widens(key: &str, value: &str) -> Replay {
    let is_harmless = match key {
        "sandbox_mode" => matches!(value, "read-only" | "workspace-write"),
        "approval_policy" => matches!(value, "untrusted" | "on-request"),
        "web_search" => matches!(value, "disabled" | "cached"),
        "shell_environment_policy.inherit" => value != "all",
        "shell_environment_policy.exclude" | "shell_environment_policy.include_only" => true,
        // They may be guards.
        "features.hooks" => value == "true",
        "personality" | "service_tier" | "profile" => true,
        _ if key.starts_with("sandbox_workspace_write.exclude_") => value == "true",
        _ if key.starts_with("model")
            || key.starts_with("tui.")
            || key.ends_with("abled_tools") =>
        {
            true
        }
        _ => value == "false",
    };
    if is_harmless { Replay::Always } else { Replay::WIDENS }
}
