//! What `gh api --include` prints, and what its many ways of failing mean.

use std::process::Output;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use towpath_session_model::Timestamp;

use crate::{Problem, ProblemKind};

const NOT_SIGNED_IN: i32 = 4;
const DEFAULT_PAUSE: Duration = Duration::from_secs(60);
/// No window of GitHub's is longer, so a later time comes from a wrong clock.
const LONGEST_PAUSE: Duration = Duration::from_secs(3660);

/// Data, which may have holes.
pub(super) struct Reply<T> {
    pub(super) data: T,
    pub(super) holes: Vec<Fault>,
}

#[derive(Deserialize)]
struct Body<T> {
    data: Option<T>,
    #[serde(default)]
    errors: Vec<Fault>,
    #[serde(default)]
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fault {
    #[serde(rename = "type")]
    kind: String,
    message: String,
    pub(super) path: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Step {
    Index(usize),
    Field(String),
}

impl Fault {
    /// A fine-grained token cannot read a private repository's check runs. The rest of the answer is good.
    fn hides_a_check(&self) -> bool {
        let is_checks =
            |step: &Step| matches!(step, Step::Field(field) if field == "statusCheckRollup");
        self.kind == "FORBIDDEN"
            && self.problem().kind != ProblemKind::Saml
            && self.path.iter().any(is_checks)
    }

    pub(super) fn problem(&self) -> Problem {
        match self.kind.as_str() {
            "FORBIDDEN" if self.message.contains("SAML") => Problem::saml(),
            "NOT_FOUND" => Problem::not_found("a pull request or a repository"),
            "UNPROCESSABLE" => Problem::refused(&self.message),
            "INSUFFICIENT_SCOPES" => Problem::scopes(),
            "RESOURCE_LIMITS_EXCEEDED" | "MAX_NODE_LIMIT_EXCEEDED" => Problem::overloaded(200),
            "" if self.message.starts_with("Something went wrong") => Problem::overloaded(200),
            _ => Problem::other(&self.message),
        }
    }
}

/// The status line and the headers.
pub(super) struct Head<'a>(&'a str);

impl<'a> Head<'a> {
    pub(super) fn split(printed: &'a str) -> (Self, &'a str) {
        let lines = printed.split_inclusive('\n').take_while(|line| !line.trim().is_empty());
        let length = if printed.starts_with("HTTP/") { lines.map(str::len).sum() } else { 0 };
        (Self(&printed[..length]), &printed[length..])
    }

    pub(super) fn number(&self, name: &str) -> Option<u32> {
        let mut headers = self.0.lines().filter_map(|line| line.split_once(':'));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.trim().parse().ok()
    }

    fn status(&self) -> Option<u16> {
        self.0.split_whitespace().nth(1)?.parse().ok()
    }
}

/// `gh` exits 1 for partial data too, so what it printed counts for more than its exit status.
pub(super) fn read<T: DeserializeOwned>(
    output: &Output,
    head: &Head<'_>,
    body: &str,
    now: Timestamp,
) -> Result<Reply<T>, Problem> {
    let said = String::from_utf8_lossy(&output.stderr);
    match head.status() {
        Some(401) => return Err(Problem::bad_token()),
        // With a slow keychain, or a login for another host only, `gh` sends no token.
        Some(403) if head.number("x-ratelimit-limit") == Some(0) => {
            return Err(Problem::signed_out());
        }
        Some(status @ 500..) => return Err(Problem::overloaded(status)),
        None if output.status.code() == Some(NOT_SIGNED_IN) => return Err(Problem::signed_out()),
        None if body.trim().is_empty() => {
            let is_offline = ["Post \"", "error connecting"].iter().any(|sign| said.contains(sign));
            return Err(if is_offline {
                Problem::offline(&said)
            } else {
                Problem::other(format!("`gh` ended with {}. {said}", output.status))
            });
        }
        _ => {}
    }
    let within_reason = |time: Timestamp| time.min(now.plus(LONGEST_PAUSE));
    let retry_at = head
        .number("retry-after")
        .map(|seconds| within_reason(now.plus(Duration::from_secs(seconds.into()))));
    let Body { data, mut errors, message } = serde_json::from_str::<Body<T>>(body)
        .map_err(|error| retry_at.map_or_else(|| Problem::other(error), Problem::throttled))?;

    let is_secondary = |message: &String| message.contains("secondary rate limit");
    if errors.iter().map(|fault| &fault.message).chain([&message]).any(is_secondary)
        || (retry_at.is_some() && data.is_none())
    {
        return Err(Problem::throttled(retry_at.unwrap_or(now.plus(DEFAULT_PAUSE))));
    }
    if errors.iter().any(|fault| fault.kind.starts_with("RATE_LIMIT"))
        || message.contains("rate limit")
    {
        let reset = head
            .number("x-ratelimit-reset")
            .map(|seconds| Timestamp::from_unix_millis(i64::from(seconds) * 1000));
        return Err(Problem::rate_limited(
            reset.filter(|&reset| reset > now).map_or(now.plus(DEFAULT_PAUSE), within_reason),
        ));
    }
    errors.retain(|fault| data.is_none() || !fault.hides_a_check());
    // A fault that names no place may be anywhere, and one of size is worth a smaller try.
    let spoils_all = |fault: &&Fault| {
        data.is_none() || fault.path.is_empty() || fault.problem().kind == ProblemKind::Overloaded
    };
    if let Some(fault) = errors.iter().find(spoils_all) {
        return Err(fault.problem());
    }
    data.map(|data| Reply { data, holes: errors })
        .ok_or_else(|| Problem::other(format!("{message} {said}")))
}
