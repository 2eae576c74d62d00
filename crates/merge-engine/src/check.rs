//! The result of running a hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One hook that was run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// Its path: absolute for the user's, and from the top of the checkout for the repository's.
    pub name: String,
    /// Whether it exited 0.
    pub passed: bool,
    /// Its exit status, unless it was killed or could not be started.
    pub exit_code: Option<i32>,
    /// Whether it was killed because the time was up.
    pub timed_out: bool,
    /// The last 8 KiB that it printed, on both streams, with secrets masked.
    pub output: String,
}

impl Check {
    /// How it ended, in words: `exited 1`.
    pub fn ending(&self) -> String {
        match self.exit_code {
            _ if self.timed_out => "timed out".to_owned(),
            Some(code) => format!("exited {code}"),
            None => "did not run to its end".to_owned(),
        }
    }
}
