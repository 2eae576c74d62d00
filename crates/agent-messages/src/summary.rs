//! A model's summary of a session: `summaries/HARNESS/ID.json` in the state folder.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_git_evidence::Evidence;
use towpath_platform::store::{Folder, StoreError, Versioned};
use towpath_session_model::{Harness, Session, SessionId, SessionState, Timestamp, mask_secrets};

use crate::claims;

const MAX_ANSWER_CHARS: usize = 8000;

/// A label at the start of a line, in whatever Markdown a model dresses it.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let labels = "(goal)|((?:what was )?done)|((?:where it )?stopped)|(next(?: steps?)?)";
    Regex::new(&format!(r"(?im-u)^[-*#_\d. ]*(?:{labels})[*_ ]*(?::[*_]*|\r?$)"))
        .expect("it is a tested pattern")
});

/// What a model wrote about a session. It may be wrong, and nothing else is derived from it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Summary {
    /// Always true, for a reader that sees this object alone.
    pub model_written: bool,
    /// The program that was asked.
    pub written_by: String,
    /// When it answered.
    pub written_at: Timestamp,
    /// Whether the session has moved on since.
    pub stale: bool,
    /// What the user wanted. This and the next three are `null` where the answer lacks them.
    pub goal: Option<String>,
    /// What was done.
    pub done: Option<String>,
    /// Where it stopped.
    pub stopped: Option<String>,
    /// The next step.
    pub next_step: Option<String>,
    /// The first 8,000 characters of the whole answer, masked for secrets.
    pub text: String,
    /// The commits and pull requests that it names and that the session's evidence does not have.
    pub not_in_evidence: Vec<String>,
}

/// A stored format: every release must read what earlier ones wrote.
#[derive(Clone, Serialize, Deserialize)]
struct Record {
    text: String,
    written_by: String,
    written_at: Timestamp,
    /// The session's last activity when the prompt was made.
    covers_until: Option<Timestamp>,
}

impl Versioned for Record {
    const VERSION: u32 = 1;
}

/// The stored summaries.
#[derive(Clone, Debug)]
pub struct Summaries {
    path: PathBuf,
}

impl Summaries {
    /// Those in this state folder.
    pub fn new(state: &Path) -> Self {
        Self { path: state.join("summaries") }
    }

    fn folder(&self, harness: &Harness) -> Folder<Record> {
        Folder::new(self.path.join(harness.as_str()))
    }

    /// The text of each summary of a harness's sessions. One that cannot be read is left out.
    pub fn texts(&self, harness: &Harness) -> Vec<(SessionId, String)> {
        let folder = self.folder(harness);
        let read =
            |(name, _): (String, _)| Some((name.parse().ok()?, folder.read(&name).ok()??.text));
        folder.list().into_iter().flatten().filter_map(read).collect()
    }

    /// A session's summary, checked against the session and its evidence as they are now.
    pub fn read(
        &self,
        session: &Session,
        evidence: &Evidence,
    ) -> Result<Option<Summary>, StoreError> {
        let record = self.folder(&session.harness).read(session.id.as_str())?;
        Ok(record.map(|record| record.check(session, evidence)))
    }

    /// Fails if a summary could not be saved, so that no model need be asked in vain.
    pub fn check_writable(&self, session: &Session) -> Result<(), StoreError> {
        self.folder(&session.harness).lock()?.update(session.id.as_str(), |_| None)
    }

    /// Replaces the summary with `answer`. Give it the `session` that the prompt was made from.
    pub fn save(
        &self,
        (session, evidence): (&Session, &Evidence),
        answer: &str,
        written_by: &str,
        now: Timestamp,
    ) -> Result<Summary, StoreError> {
        let record = Record {
            text: mask_secrets(answer).chars().take(MAX_ANSWER_CHARS).collect(),
            written_by: written_by.to_owned(),
            written_at: now,
            covers_until: session.last_activity_at,
        };
        self.folder(&session.harness)
            .lock()?
            .update(session.id.as_str(), |_| Some(record.clone()))?;
        Ok(record.check(session, evidence))
    }
}

impl Record {
    fn check(self, session: &Session, evidence: &Evidence) -> Summary {
        let commits: Vec<&str> =
            evidence.commits.iter().map(|commit| commit.sha.as_str()).collect();
        let links: Vec<&str> =
            evidence.pull_requests.iter().map(|link| link.url.as_str()).collect();
        let [goal, done, stopped, next_step] = sections(&self.text);
        Summary {
            model_written: true,
            written_by: self.written_by,
            written_at: self.written_at,
            // Saved history has only the time of the last work, which is often earlier.
            stale: match session.state {
                SessionState::Expired => session.last_activity_at > self.covers_until,
                _ => session.last_activity_at != self.covers_until,
            },
            goal,
            done,
            stopped,
            next_step,
            not_in_evidence: claims::unsupported(&self.text, &commits, &links),
            text: self.text,
        }
    }
}

fn sections(text: &str) -> [Option<String>; 4] {
    let mut sections = [const { None }; 4];
    for (label, body) in LABEL.captures_iter(text).zip(LABEL.split(text).skip(1)) {
        let which = label.iter().skip(1).position(|group| group.is_some());
        if let Some(which) = which.filter(|_| !body.trim().is_empty()) {
            sections[which].get_or_insert_with(|| body.trim().to_owned());
        }
    }
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_four_parts_are_found_however_they_are_dressed() {
        let text = "Sure.\r\n**Goal:** a\r\n2. What was done: b\n  and more\n## Stopped\r\nc\n- **Next step**: d";
        assert_eq!(sections(text).map(Option::unwrap), ["a", "b\n  and more", "c", "d"]);
        assert_eq!(sections("The goal: unclear"), [const { None }; 4]);
    }
}
