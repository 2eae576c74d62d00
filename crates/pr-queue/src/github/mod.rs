//! One GitHub site, through the user's own `gh`.

mod changes;
mod checks;
mod logs;
mod paging;
mod queries;
mod questions;
mod reply;
mod wire;

use std::process::Output;
use std::sync::atomic::AtomicU32;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use towpath_platform::{Programs, RunError};
use towpath_session_model::Timestamp;

use crate::{Host, Problem, ProblemKind, Readers};
pub use changes::{NewPull, PullChange};
use reply::{Head, Reply};

/// These colour its output, add to it, or keep it from saying that it is signed out.
const DISTURBING: [&str; 5] = ["GH_HOST", "GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG"];

/// A [`Forge`](crate::Forge) that runs `gh api graphql`, and never sees a token.
///
/// Make one for each piece of work. After a failure that any request would meet, such as a rate limit or
/// a hang, it gives that answer to every question without asking.
pub struct GitHub<'a> {
    host: Host,
    programs: &'a Programs,
    readers: &'a Readers,
    clock: &'a (dyn Fn() -> Timestamp + Sync),
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
    ends_at: Option<Instant>,
    stopped: OnceLock<Problem>,
    give_ups: AtomicU32,
    points_left: Mutex<Option<u32>>,
}

impl<'a> GitHub<'a> {
    /// Asks a host through the `gh` among these programs, in turn with other readers.
    pub fn new(
        host: Host,
        programs: &'a Programs,
        readers: &'a Readers,
        clock: &'a (dyn Fn() -> Timestamp + Sync),
    ) -> Self {
        Self {
            host,
            programs,
            readers,
            clock,
            is_cancelled: &|| false,
            ends_at: None,
            stopped: Default::default(),
            give_ups: Default::default(),
            points_left: Default::default(),
        }
    }

    /// Ends the request in hand, and makes no more, once this says so.
    #[must_use]
    pub fn until(self, is_cancelled: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { is_cancelled, ..self }
    }

    /// Gives all of its requests together this long.
    #[must_use]
    pub fn within(self, deadline: Duration) -> Self {
        Self { ends_at: Instant::now().checked_add(deadline), ..self }
    }

    fn ask<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: &Value,
    ) -> Result<Reply<T>, Problem> {
        let go_on = || self.stopped.get().cloned().map_or(Ok(()), Err);
        let request = json!({ "query": query, "variables": variables }).to_string();
        let run = || go_on().and_then(|()| self.run(&request));
        go_on().and_then(|()| self.readers.in_turn(run)?).inspect_err(|problem| {
            if problem.is_general() {
                self.stopped.get_or_init(|| problem.clone());
            }
        })
    }

    fn call(&self, endpoint: &str, options: &[&str], request: &str) -> Result<Output, Problem> {
        let run = || {
            let mut gh = self.programs.command("gh")?;
            gh.args(["api", endpoint, "--hostname", self.host.as_str()]).args(options);
            DISTURBING.iter().fold(&mut gh, |gh, name| gh.env_remove(name));
            gh.env("GH_NO_UPDATE_NOTIFIER", "1").env("GH_PROMPT_DISABLED", "1").current_dir("/");
            let input = towpath_platform::input_for(&gh, request.as_bytes())?;
            let is_over =
                || (self.is_cancelled)() || self.ends_at.is_some_and(|end| Instant::now() > end);
            towpath_platform::run_until(&mut gh, input, self.readers.deadline, &is_over)
        };
        run().map_err(|error| match error {
            RunError::NotFound { .. } => Problem::no_gh(),
            RunError::TimedOut { deadline, .. } => Problem::timed_out(deadline),
            RunError::Cancelled { .. } => Problem::new(
                ProblemKind::TimedOut,
                "GitHub had not answered when the time for the pass was up",
                "try again, or raise `pass_timeout_seconds` under [daemon]",
            ),
            error => Problem::other(error),
        })
    }

    fn run<T: DeserializeOwned>(&self, request: &str) -> Result<Reply<T>, Problem> {
        let output = self.call("graphql", &["--include", "--input", "-"], request)?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let (head, body) = Head::split(&printed);
        if let Some(left) = head.number("x-ratelimit-remaining") {
            *self.points_left.lock().unwrap_or_else(PoisonError::into_inner) = Some(left);
        }
        reply::read(&output, &head, body, (self.clock)())
    }
}
