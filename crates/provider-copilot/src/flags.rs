//! The client's options and variables, as of 1.0.102.

use towpath_session_model::Values::{Many, None as Switch, One};
use towpath_session_model::{Flag, Replay};

pub(crate) const FLAGS: &[Flag] = &[
    Flag::replayed(&["--model"], One),
    Flag::replayed(&["--reasoning-effort"], One),
    Flag::replayed(&["--context"], One),
    Flag::replayed(&["--agent"], One),
    Flag::replayed(&["--max-ai-credits"], One),
    Flag::replayed(&["--add-dir"], One).adding_up().with_paths(),
    Flag::replayed(&["--plugin-dir"], One).adding_up().with_paths(),
    Flag::replayed(&["--deny-tool"], Many).adding_up(),
    Flag::replayed(&["--deny-url"], Many).adding_up(),
    Flag::replayed(&["--available-tools"], Many),
    Flag::replayed(&["--excluded-tools"], Many).adding_up(),
    Flag::replayed(&["--secret-env-vars"], Many).adding_up(),
    Flag::replayed(&["--disable-mcp-server"], One).adding_up(),
    Flag::replayed(&["--disable-builtin-mcps"], Switch),
    Flag::replayed(&["--disallow-temp-dir"], Switch),
    Flag::replayed(&["--no-custom-instructions"], Switch),
    Flag::replayed(&["--no-auto-update"], Switch),
    Flag::replayed(&["--no-remote"], Switch),
    Flag::replayed(&["--no-remote-export"], Switch),
    Flag::replayed(&["--experimental"], Switch),
    Flag::replayed(&["--screen-reader"], Switch),
    Flag::replayed(&["--no-color"], Switch),
    Flag::new(
        &["--mode"],
        One,
        |mode, _| if mode == "autopilot" { Replay::WIDENS } else { Replay::Never },
    ),
    Flag::widening(&["--allow-all", "--yolo"], Switch),
    Flag::widening(&["--allow-all-tools"], Switch),
    Flag::widening(&["--allow-all-paths"], Switch),
    Flag::widening(&["--allow-all-urls"], Switch),
    Flag::widening(&["--allow-tool"], Many).adding_up(),
    Flag::widening(&["--allow-url"], Many).adding_up(),
    Flag::widening(&["--enable-all-github-mcp-tools"], Switch),
    Flag::widening(&["--assisted-approval"], Switch),
    Flag::widening(&["--autopilot"], Switch),
    Flag::widening(&["--trust-folder"], Switch),
    Flag::widening(&["--remote"], Switch),
    Flag::once(
        &["--interactive", "-i", "--prompt", "-p", "--name", "-n", "--session-id", "-C"],
        One,
    ),
    Flag::once(&["--attachment", "--output-format"], One),
    // Their values, if they have any, are passed over like a prompt.
    Flag::once(&["--resume", "-r", "--continue", "--plan", "--silent", "-s", "--banner"], Switch),
];

pub(crate) const TOOL_VARIABLES: &[&str] = &[
    "COPILOT_AGENT_SESSION_ID",
    "COPILOT_CLI",
    "COPILOT_CLI_BINARY_VERSION",
    "COPILOT_CLI_RESOLVED_DIST_DIR",
    "COPILOT_LOADER_PID",
    "GCM_INTERACTIVE",
    "GIT_ASKPASS",
    "GIT_OPTIONAL_LOCKS",
    "GIT_TERMINAL_PROMPT",
    "SSH_ASKPASS",
];
