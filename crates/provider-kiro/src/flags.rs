//! The options of `kiro-cli chat`, as its documentation gives them.

use towpath_session_model::Flag;
use towpath_session_model::Values::{None as Switch, One};

pub(crate) const FLAGS: &[Flag] = &[
    Flag::replayed(&["--agent"], One),
    Flag::replayed(&["--model"], One),
    Flag::replayed(&["--wrap"], One),
    Flag::replayed(&["--classic", "--legacy-ui"], Switch),
    Flag::replayed(&["--require-mcp-startup"], Switch),
    Flag::widening(&["--trust-all-tools", "-a"], Switch),
    Flag::widening(&["--trust-tools"], One),
    Flag::once(&["--resume-id"], One),
    Flag::once(&["--resume", "-r", "--resume-picker", "--no-interactive"], Switch),
];
