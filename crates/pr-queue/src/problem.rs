//! Why GitHub gave no answer, or only part of one.

use std::fmt::Display;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_session_model::{Timestamp, mask_secrets};

use crate::Host;

const DETAIL_CHARS: usize = 200;

/// Why an answer is missing, and what to do about that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Problem {
    /// What went wrong.
    pub kind: ProblemKind,
    /// The same as a sentence.
    pub message: String,
    /// What the user can do.
    pub next_step: String,
    /// The time before which GitHub must not be asked again.
    pub retry_at: Option<Timestamp>,
    /// The site that it was met at, if it was one's.
    pub host: Option<Host>,
}

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    /// `gh` is not installed.
    NoGh,
    /// It has no token, or GitHub refuses the one that it has.
    SignedOut,
    /// The token lacks a scope.
    Scopes,
    /// GitHub cannot be reached.
    Offline,
    /// The hour's points are spent.
    RateLimited,
    /// GitHub has asked for fewer requests at once.
    Throttled,
    /// GitHub failed, even on the smallest request.
    Overloaded,
    /// An organization hides its repositories from this token.
    Saml,
    /// No answer came in time.
    TimedOut,
    /// GitHub does not have it, or does not show it to this account.
    NotFound,
    /// A list did not come whole.
    Truncated,
    /// It is on a host that `gh` is not signed in to.
    OtherHost,
    /// Too many look-ups are waiting.
    Busy,
    /// What was asked about changed before the answer came.
    Changed,
    /// GitHub would not make a change.
    Refused,
    /// Something else.
    Other,
}

impl Problem {
    /// One that puts no time on the next try.
    pub fn new(
        kind: ProblemKind,
        message: impl Into<String>,
        next_step: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            message: message.into(),
            next_step: next_step.into(),
            retry_at: None,
            host: None,
        }
    }

    /// The same as one host's. Its words are for github.com until then.
    #[must_use]
    pub fn on(mut self, host: &Host) -> Self {
        if self.host.is_none() && !host.is_public() {
            let named = self.message.replace("github.com", host.as_str());
            self.message =
                if named.contains(host.as_str()) { named } else { format!("{host}: {named}") };
            for command in ["`gh auth login", "`gh auth refresh", "`gh api graphql"] {
                self.next_step =
                    self.next_step.replace(command, &format!("{command} --hostname {host}"));
            }
        }
        self.host.get_or_insert_with(|| host.clone());
        self
    }

    /// Whether any other request would meet it too.
    pub(crate) fn is_general(&self) -> bool {
        use ProblemKind::*;
        matches!(self.kind, NoGh | SignedOut | Offline | RateLimited | Throttled | TimedOut | Busy)
    }

    pub(crate) fn no_gh() -> Self {
        Self::new(
            ProblemKind::NoGh,
            "`gh` is not on the PATH",
            "install the GitHub CLI from https://cli.github.com, and run `gh auth login`",
        )
    }

    pub(crate) fn signed_out() -> Self {
        Self::new(
            ProblemKind::SignedOut,
            "`gh` is not signed in to github.com",
            "run `gh auth login`",
        )
    }

    pub(crate) fn bad_token() -> Self {
        let next_step = "run `gh auth login`, or correct GH_TOKEN if that is set";
        Self::new(
            ProblemKind::SignedOut,
            "GitHub refuses the credentials that `gh` is signed in with (401)",
            next_step,
        )
    }

    pub(crate) fn scopes() -> Self {
        Self::new(
            ProblemKind::Scopes,
            "the token of `gh` may not read teams or repositories",
            "run `gh auth refresh --scopes repo,read:org`",
        )
    }

    pub(crate) fn offline(said: &str) -> Self {
        let message =
            format!("GitHub cannot be reached, so this machine may be offline ({})", detail(said));
        Self::new(ProblemKind::Offline, message, "check the network connection, and try again")
    }

    pub(crate) fn rate_limited(until: Timestamp) -> Self {
        let message = "GitHub's hourly rate limit, which all your tools share, is used up";
        Self::new(ProblemKind::RateLimited, message, "").until(until)
    }

    pub(crate) fn throttled(until: Timestamp) -> Self {
        Self::new(ProblemKind::Throttled, "GitHub's secondary rate limit asks for a pause", "")
            .until(until)
    }

    fn until(self, time: Timestamp) -> Self {
        let next_step = format!(
            "wait until it resets at {} UTC; GitHub is not asked before then",
            &time.to_string()[11..19]
        );
        Self { next_step, retry_at: Some(time), ..self }
    }

    pub(crate) fn overloaded(status: u16) -> Self {
        let message =
            format!("GitHub failed to answer (HTTP {status}), even with smaller requests");
        Self::new(
            ProblemKind::Overloaded,
            message,
            "try again later, and see https://www.githubstatus.com",
        )
    }

    pub(crate) fn saml() -> Self {
        let next_step = "authorize the token for that organization: run `gh auth refresh`, and sign on when asked";
        Self::new(
            ProblemKind::Saml,
            "an organization's SAML single sign-on hides some pull requests",
            next_step,
        )
    }

    pub(crate) fn timed_out(deadline: Duration) -> Self {
        let message = format!("`gh` timed out, with no answer in {} s", deadline.as_secs());
        Self::new(
            ProblemKind::TimedOut,
            message,
            "check the connection and any proxy, or raise `timeout_seconds` under [prs]",
        )
    }

    pub(crate) fn not_found(what: impl Display) -> Self {
        let next_step =
            "check the name, and that `gh auth status` shows an account that can see it";
        Self::new(
            ProblemKind::NotFound,
            format!("GitHub does not show {what} to this account"),
            next_step,
        )
    }

    pub(crate) fn truncated(why: impl Display) -> Self {
        Self::new(
            ProblemKind::Truncated,
            format!("a list from GitHub is not whole: {why}"),
            "try again later",
        )
    }

    pub(crate) fn other_host(host: &str) -> Self {
        let host = detail(host);
        Self::new(
            ProblemKind::OtherHost,
            format!("{host} is not looked up, since `gh` is not signed in to it"),
            format!("if it runs GitHub Enterprise, run `gh auth login --hostname {host}`"),
        )
    }

    pub(crate) fn refused(said: &str) -> Self {
        Self::new(
            ProblemKind::Refused,
            format!("GitHub refused: {}", detail(said)),
            "deal with that, and run the same command again",
        )
    }

    pub(crate) fn busy() -> Self {
        Self::new(
            ProblemKind::Busy,
            "too many look-ups are waiting for their turn",
            "try again in a moment",
        )
    }

    pub(crate) fn changed(branch: &str) -> Self {
        let message = format!(
            "the answer for {branch} is dropped, since the branch or its checkout changed meanwhile"
        );
        Self::new(ProblemKind::Changed, message, "refresh again")
    }

    pub(crate) fn other(said: impl Display) -> Self {
        let next_step = "see whether `gh api graphql -f query='{viewer{login}}'` works";
        Self::new(
            ProblemKind::Other,
            format!("GitHub's answer cannot be used: {}", detail(&said.to_string())),
            next_step,
        )
    }
}

fn detail(said: &str) -> String {
    mask_secrets(said.trim().lines().next().unwrap_or_default().trim_end_matches('.'))
        .chars()
        .take(DETAIL_CHARS)
        .collect()
}

/// Many requests of one pass fail for the same reason.
pub(crate) fn note(problems: &mut Vec<Problem>, problem: Problem) {
    if problems.iter().all(|known| known.message != problem.message) {
        problems.push(problem);
    }
}
