//! How a result says that its call went.

use std::borrow::Cow;

use serde::Deserialize;
use towpath_session_model::json::Json;
use towpath_session_model::{Text, ToolOutcome};

/// More than a result's header ever takes.
pub(crate) const HEADER_BYTES: usize = 512;

const HEADER_OPENINGS: [&str; 6] =
    ["Chunk ID:", "Command:", "Exit code:", "Process ", "Script ", "Wall time"];

#[derive(Clone, Copy)]
pub(crate) enum Status {
    Ended(ToolOutcome),
    /// The process with this number outlived the call.
    Running(i64),
    /// There is output, and no word of how it went.
    Printed,
}

impl Status {
    pub(crate) fn exited(code: i64) -> Self {
        Self::Ended(if code == 0 { ToolOutcome::Succeeded } else { ToolOutcome::Failed })
    }

    /// Reads only up to `Output:`, since a command can print anything after it.
    fn from_header(result: &str) -> Self {
        let number = |line: &str, label: &str| line.strip_prefix(label)?.trim().parse().ok();
        for line in result.lines().take_while(|line| *line != "Output:") {
            if let Some(code) =
                number(line, "Exit code:").or_else(|| number(line, "Process exited with code"))
            {
                return Self::exited(code);
            } else if let Some(process) = number(line, "Process running with session ID") {
                return Self::Running(process);
            } else if line.contains("rejected by user") {
                return Self::Ended(ToolOutcome::Refused);
            } else if line.starts_with("aborted") {
                return Self::Ended(ToolOutcome::Stopped);
            } else if line.starts_with("Success. Updated the following files") {
                return Self::Ended(ToolOutcome::Succeeded);
            } else if line.starts_with("error:") || line.contains(" failed") {
                return Self::Ended(ToolOutcome::Failed);
            }
        }
        // A patch sent as a heredoc ran no process, and its own result is the whole output.
        match result.split_once("\nOutput:\n") {
            Some((header, patch))
                if header.starts_with("Wall time") && header.lines().count() == 1 =>
            {
                Self::from_header(patch)
            }
            _ => Self::Ended(ToolOutcome::Unknown),
        }
    }
}

/// The result of the `shell` tool, and of patches up to 0.125.
#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonResult<'a> {
    #[serde(borrow)]
    output: Text<'a>,
    metadata: Metadata<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata<'a> {
    #[serde(borrow)]
    exit_code: Json<'a>,
}

/// Gives `answer` the status and the output in the result of a direct call.
pub(crate) fn read_result(text: Text<'_>, answer: impl FnOnce(Status, Text<'_>)) {
    let json = if text.as_written().starts_with(b"{") { text.decode() } else { Cow::Borrowed("") };
    let result: JsonResult<'_> = Json::from(&*json).read();
    match result.metadata.exit_code.integer() {
        Some(code) => answer(Status::exited(code), result.output),
        None => {
            let has_header = HEADER_OPENINGS
                .iter()
                .any(|opening| text.as_written().starts_with(opening.as_bytes()));
            let output =
                text.after_line("Output:", HEADER_BYTES).filter(|_| has_header).unwrap_or(text);
            answer(Status::from_header(&text.head(HEADER_BYTES)), output);
        }
    }
}
