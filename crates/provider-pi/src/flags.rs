//! The client's options and variables, as of 1.11.0.

use towpath_session_model::Flag;
use towpath_session_model::Values::{None as Switch, One};

pub(crate) const FLAGS: &[Flag] = &[
    Flag::replayed(&["--provider"], One),
    Flag::replayed(&["--model"], One),
    Flag::replayed(&["--models"], One),
    Flag::replayed(&["--thinking"], One),
    Flag::replayed(&["--tools", "-t"], One),
    Flag::replayed(&["--exclude-tools", "-xt"], One),
    Flag::replayed(&["--no-tools", "-nt"], Switch),
    Flag::replayed(&["--no-builtin-tools", "-nbt"], Switch),
    Flag::replayed(&["--no-mcp"], Switch),
    Flag::replayed(&["--no-skills", "-ns"], Switch),
    Flag::replayed(&["--no-prompt-templates", "-np"], Switch),
    Flag::replayed(&["--no-context-files", "-nc"], Switch),
    Flag::replayed(&["--no-approve", "-na"], Switch),
    Flag::replayed(&["--offline"], Switch),
    Flag::replayed(&["--tui-mode"], One),
    Flag::replayed(&["--use-theme"], One),
    Flag::replayed(&["--skill"], One).adding_up().with_paths(),
    Flag::replayed(&["--prompt-template"], One).adding_up().with_paths(),
    // Its only guards are extensions, so one that was added stays, and none goes unasked.
    Flag::replayed(&["--extension", "-e"], One).adding_up().with_paths(),
    Flag::widening(&["--no-extensions", "-ne"], Switch),
    Flag::widening(&["--approve", "-a"], Switch).excluding(&["--no-approve"]),
    Flag::once(&["--session", "--session-id", "--fork", "--name", "-n", "--mode"], One),
    Flag::once(&["--continue", "-c", "--resume", "-r", "--print", "-p", "--verbose"], Switch),
];

pub(crate) const TOOL_VARIABLES: &[&str] = &[
    "PI_SESSION_ID",
    "AI_AGENT",
    "PI_CODING_AGENT",
    "PI_MODEL",
    "PI_PROVIDER",
    "PI_REASONING_LEVEL",
    "PI_SESSION_FILE",
];
