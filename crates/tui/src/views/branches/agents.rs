//! Starting an agent, and writing to one.

use std::path::Path;

use ratatui::Frame;
use ratatui::layout::Rect;
use towpath::documents::BranchStatus;
use towpath::model::SessionKey;

use crate::errand::Errand;
use crate::key::Key;
use crate::tab::Hints;
use crate::widgets::Input;
use crate::work::{Change, ChangeKind, Job};

/// Words that are being typed for an agent.
pub(super) struct Draft {
    /// The session and its branch. With none, it is the first prompt of a new one.
    addressee: Option<(SessionKey, String)>,
    pub(super) input: Input,
}

impl Draft {
    pub(super) fn for_new_agent() -> Self {
        Self { addressee: None, input: Input::default() }
    }

    pub(super) fn for_agent_on(branch: &BranchStatus) -> Result<Self, &'static str> {
        let addressee = Some((running_on(branch)?, branch.status.branch.to_string()));
        Ok(Self { addressee, input: Input::default() })
    }

    pub(super) fn hints(&self) -> Hints {
        match self.addressee {
            Some(_) => &[("Enter", "send"), ("Esc", "cancel")],
            None => &[("Enter", "start"), ("Esc", "cancel")],
        }
    }

    /// What Enter asks for. Other keys edit it.
    pub(super) fn press(&mut self, key: Key, repository: &Path) -> Option<Job> {
        let text = self.input.text.trim().to_owned();
        if key != Key::Enter || text.is_empty() {
            self.input.press(key);
            return None;
        }
        Some(match &self.addressee {
            Some((session, _)) => Job::Errand(Errand::Message(session.clone(), text)),
            None => {
                Job::Change(Change::new(repository, ChangeKind::Start(text), Default::default()))
            }
        })
    }

    pub(super) fn draw(&self, frame: &mut Frame<'_>, area: Rect) {
        match &self.addressee {
            Some((_, branch)) => {
                self.input.draw(frame, area, "Message: ", &format!("for the agent on {branch}"), 0)
            }
            None => self.input.draw(
                frame,
                area,
                "Start: ",
                "the first prompt of an agent on a new branch",
                0,
            ),
        }
    }
}

/// With a marked branch, its agent's last reply goes to the selected one's. Else that gets its own note again.
pub(super) fn hand_over(
    repository: &Path,
    selected: &BranchStatus,
    marked: Option<&BranchStatus>,
) -> Result<Errand, &'static str> {
    let Some(marked) = marked.filter(|marked| marked.status.branch != selected.status.branch)
    else {
        return Ok(Errand::ResendNote(repository.to_owned(), selected.status.branch.to_string()));
    };
    let from = marked
        .sessions
        .first()
        .ok_or("No session is known to have worked on the marked branch.")?;
    Ok(Errand::PassReply { from: from.key(), to: running_on(selected)? })
}

fn running_on(branch: &BranchStatus) -> Result<SessionKey, &'static str> {
    match Vec::from_iter(branch.sessions.iter().filter(|session| session.activity.is_some()))[..] {
        [session] => Ok(session.key()),
        [] => Err("No agent is running on this branch; g resumes its last."),
        _ => Err("Several agents are running on this branch; `towpath send` can name one."),
    }
}
