//! The client's options and variables, as of 1.19.5.

use towpath_session_model::Flag;
use towpath_session_model::Values::{Many, None as Switch, One};

pub(crate) const FLAGS: &[Flag] = &[
    Flag::replayed(&["--model", "-m"], One),
    Flag::replayed(&["--agent"], One),
    Flag::replayed(&["--pure"], Switch),
    Flag::replayed(&["--mini"], Switch),
    Flag::replayed(&["--no-replay"], Switch),
    Flag::replayed(&["--replay-limit"], One),
    Flag::replayed(&["--log-level"], One),
    Flag::widening(&["--auto"], Switch),
    // These let other programs drive it.
    Flag::widening(&["--port"], One),
    Flag::widening(&["--hostname"], One),
    Flag::widening(&["--mdns"], Switch),
    Flag::widening(&["--mdns-domain"], One),
    Flag::widening(&["--cors"], Many).adding_up(),
    Flag::once(&["--session", "-s", "--prompt", "--title", "--format", "--dir"], One),
    Flag::once(&["--continue", "-c", "--fork", "--print-logs"], Switch),
];

pub(crate) const TOOL_VARIABLES: &[&str] = &["OPENCODE_PID", "OPENCODE", "AGENT"];
