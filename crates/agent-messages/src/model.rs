//! Sending one prompt to a model through a command.

use std::process::ExitStatus;
use std::time::Duration;

use towpath_platform::{Programs, RunError};
use towpath_session_model::{ResumeSpec, mask_secrets};

const COMPLAINT_CHARS: usize = 300;

/// No answer came.
#[derive(Debug, thiserror::Error)]
pub enum AskError {
    /// The command could not be run, or ran out of time.
    #[error(transparent)]
    Run(#[from] RunError),
    /// It reported failure.
    #[error("`{program}` failed ({status}){}{complaint}", if complaint.is_empty() { "" } else { ": " })]
    Failed {
        /// Its name.
        program: String,
        /// How it ended.
        status: ExitStatus,
        /// The last line that it printed, masked.
        complaint: String,
    },
    /// It reported success, and printed nothing.
    #[error("`{program}` gave no answer")]
    Empty {
        /// Its name.
        program: String,
    },
}

/// Gives `command` the prompt on standard input, and returns what it prints. At the deadline, or
/// once `is_cancelled` says so, it is killed with all that it started.
pub fn ask(
    programs: &Programs,
    command: &ResumeSpec,
    prompt: &str,
    deadline: Duration,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<String, AskError> {
    let program = command.argv.first().cloned().unwrap_or_default();
    let mut process = programs.command(&program)?;
    command.prepare(&mut process).args(command.argv.iter().skip(1));
    let input = towpath_platform::input_for(&process, prompt.as_bytes())?;
    let output = towpath_platform::run_until(&mut process, input, deadline, is_cancelled)?;
    let [answer, aside] =
        [&output.stdout, &output.stderr].map(|stream| String::from_utf8_lossy(stream));
    if !output.status.success() {
        // Claude Code says on standard output that it is signed out.
        let last = [&answer, &aside]
            .into_iter()
            .flat_map(|text| text.lines())
            .rfind(|line| !line.trim().is_empty());
        let complaint =
            mask_secrets(last.unwrap_or_default().trim()).chars().take(COMPLAINT_CHARS).collect();
        return Err(AskError::Failed { program, status: output.status, complaint });
    }
    match answer.trim_start_matches('\u{FEFF}').trim() {
        "" => Err(AskError::Empty { program }),
        answer => Ok(answer.to_owned()),
    }
}
