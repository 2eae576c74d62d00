//! The client's options and variables, as of 0.72.0.

use towpath_session_model::Values::{Many, None as Switch, One};
use towpath_session_model::{Flag, Replay};

pub(crate) const FLAGS: &[Flag] = &[
    Flag::replayed(&["--model", "-m"], One),
    Flag::replayed(&["--sandbox", "-s"], Switch),
    Flag::replayed(&["--screen-reader"], Switch),
    Flag::replayed(&["--extensions", "-e"], Many).adding_up(),
    Flag::replayed(&["--allowed-mcp-server-names"], Many).adding_up(),
    Flag::replayed(&["--include-directories"], Many).adding_up().with_paths(),
    Flag::new(&["--approval-mode"], One, |mode, _| {
        if matches!(mode, "default" | "plan") { Replay::Always } else { Replay::WIDENS }
    }),
    Flag::widening(&["--yolo", "-y"], Switch).excluding(&["--approval-mode"]),
    Flag::widening(&["--skip-trust"], Switch),
    Flag::widening(&["--allowed-tools"], Many).adding_up(),
    // A policy may allow as well as deny.
    Flag::widening(&["--policy"], Many).adding_up().with_paths(),
    Flag::widening(&["--admin-policy"], Many).adding_up().with_paths(),
    Flag::widening(&["--raw-output"], Switch),
    Flag::widening(&["--accept-raw-output-risk"], Switch),
    Flag::once(&["--prompt", "-p", "--prompt-interactive", "-i", "--output-format", "-o"], One),
    // Their values, if they have any, are passed over like a prompt.
    Flag::once(&["--resume", "-r", "--session-id", "--session-file", "--worktree", "-w"], Switch),
    Flag::once(&["--debug", "-d", "--acp", "--experimental-acp"], Switch),
];

pub(crate) const TOOL_VARIABLES: &[&str] =
    &["GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GIT_PAGER", "PAGER"];
