//! Putting text into the composer of an agent in a tmux pane.

use std::thread;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_platform::tmux::{Multiplexer, Pane, TmuxError};
use towpath_session_model::{Activity, Composer, Provider, Screen, Session, SessionState};

const LOOKS: usize = 40;
const BETWEEN_LOOKS: Duration = Duration::from_millis(75);

/// How far to go with a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeliveryMode {
    /// Paste it into an empty composer.
    Paste,
    /// Paste it, even into a draft. This is for text that the user has just asked for.
    Append,
    /// Paste it into an empty composer, and press Enter.
    Send,
}

/// Why nothing was typed.
#[derive(Debug, thiserror::Error)]
pub enum Undelivered {
    /// It is not known which session it is for.
    #[error("no one session is known to have written the branch")]
    NoSession,
    /// The session is not open.
    #[error("its session is not running")]
    NotRunning,
    /// The session is mid-turn, or does not say that it is not.
    #[error("its session is not idle")]
    NotIdle,
    /// A permission prompt or a dialog is open.
    #[error("its session is waiting for an answer from you")]
    AtPrompt,
    /// No pane is certainly the session's.
    #[error("its session is in no known tmux pane")]
    NoPane,
    /// Keys may go to something else.
    #[error("its pane does not show the composer")]
    NoComposer,
    /// The text would begin another session.
    #[error("its pane has gone on to a new conversation")]
    MovedOn,
    /// Someone has begun to write there.
    #[error("its composer has a draft in it")]
    Draft,
    /// tmux did not answer.
    #[error(transparent)]
    Tmux(#[from] TmuxError),
}

/// A note that was pasted into an empty composer, and left there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Paste {
    pub(crate) text: String,
    pane_pid: u32,
    /// The composer's [draft](Screen::draft): the text, or the label that a harness folds it into.
    shown: String,
}

impl Paste {
    /// None if the draft is more than the text, as when someone was typing at the same moment.
    fn recognize(text: &str, pane: &Pane, shown: String) -> Option<Self> {
        let label = shown.strip_prefix("[Pasted").and_then(|label| label.strip_suffix(']'));
        let is_label = label.is_some_and(|inside| !inside.contains(['[', ']']));
        let paste = Self { text: text.to_owned(), pane_pid: pane.pid, shown };
        (is_label || paste.is_shown_whole()).then_some(paste)
    }

    fn is_shown_whole(&self) -> bool {
        self.text.chars().filter(|character| !character.is_whitespace()).eq(self.shown.chars())
    }

    /// A label goes with one.
    fn backspaces(&self) -> usize {
        if self.is_shown_whole() { self.text.trim_end().chars().count() } else { 1 }
    }
}

/// What became of text that was typed.
#[derive(Debug)]
pub struct Delivery {
    /// How far it got.
    pub state: NoteState,
    /// Whether it took the place of an earlier paste.
    pub has_replaced: bool,
    /// How to know it again, if it is all that the composer holds now.
    pub paste: Option<Paste>,
}

/// An idle session, in the pane that it is known to run in.
#[derive(Clone, Copy)]
pub struct Recipient<'a> {
    tmux: &'a dyn Multiplexer,
    pane: &'a Pane,
    provider: &'a dyn Provider,
}

impl<'a> Recipient<'a> {
    /// A session of this provider's, in this pane.
    pub fn new(tmux: &'a dyn Multiplexer, pane: &'a Pane, provider: &'a dyn Provider) -> Self {
        Self { tmux, pane, provider }
    }

    /// The session as a recipient, if it is safe to type into. `place` is the pane that it is certainly in.
    pub fn of(
        session: &Session,
        provider: &'a dyn Provider,
        place: Option<(&'a dyn Multiplexer, &'a Pane)>,
    ) -> Result<Self, Undelivered> {
        expect_idle(session)?;
        let (tmux, pane) = place.ok_or(Undelivered::NoPane)?;
        Ok(Self::new(tmux, pane, provider))
    }

    /// Text counts as sent only once it has been seen to enter the composer and to leave it. An
    /// `earlier` paste is erased first, if it is still just as it was left.
    pub fn take(
        self,
        text: &str,
        mode: DeliveryMode,
        earlier: Option<&Paste>,
    ) -> Result<Delivery, Undelivered> {
        let has_replaced = earlier.map_or(Ok(false), |paste| self.erase(paste))?;
        let was_empty = match self.composer()? {
            Composer::Empty => true,
            Composer::Filled if mode == DeliveryMode::Append => false,
            Composer::Filled => return Err(Undelivered::Draft),
            Composer::NewConversation => return Err(Undelivered::MovedOn),
            _ => return Err(Undelivered::NoComposer),
        };
        self.tmux.paste(self.pane, text)?;
        let is_sent = mode == DeliveryMode::Send
            && self.shows(|composer| composer == Composer::Filled)
            && self.tmux.press_enter(self.pane).is_ok()
            && self.shows(|composer| composer != Composer::Filled);
        if is_sent {
            return Ok(Delivery { state: NoteState::Sent, has_replaced, paste: None });
        }
        let recognize = || Paste::recognize(text, self.pane, self.draft().ok()??);
        let paste = if was_empty { soon(recognize) } else { None };
        Ok(Delivery { state: NoteState::Pasted, has_replaced, paste })
    }

    fn erase(self, paste: &Paste) -> Result<bool, TmuxError> {
        if paste.pane_pid != self.pane.pid || self.draft()?.as_ref() != Some(&paste.shown) {
            return Ok(false);
        }
        self.tmux.press_backspace(self.pane, paste.backspaces())?;
        Ok(self.shows(|composer| composer == Composer::Empty))
    }

    fn draft(self) -> Result<Option<String>, TmuxError> {
        let is_filled = |screen: &Screen| self.provider.composer(screen) == Composer::Filled;
        Ok(self.tmux.screen(self.pane)?.filter(is_filled).and_then(|screen| screen.draft()))
    }

    fn composer(self) -> Result<Composer, TmuxError> {
        Ok(self
            .tmux
            .screen(self.pane)?
            .map_or(Composer::NotSeen, |screen| self.provider.composer(&screen)))
    }

    fn shows(self, is_wanted: impl Fn(Composer) -> bool) -> bool {
        soon(|| self.composer().ok().filter(|&composer| is_wanted(composer))).is_some()
    }
}

/// A client takes a moment to draw what was typed.
fn soon<T>(look: impl Fn() -> Option<T>) -> Option<T> {
    (0..LOOKS).find_map(|_| {
        thread::sleep(BETWEEN_LOOKS);
        look()
    })
}

/// How far a note has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoteState {
    /// It has not reached its session.
    Waiting,
    /// It was put in the composer, for the user to send.
    Pasted,
    /// The agent has it.
    Sent,
}

/// At a permission prompt, a key would be taken for the answer.
fn expect_idle(session: &Session) -> Result<(), Undelivered> {
    if session.state != SessionState::Running {
        return Err(Undelivered::NotRunning);
    }
    match session.activity {
        Some(Activity::Idle) => Ok(()),
        Some(Activity::Waiting) => Err(Undelivered::AtPrompt),
        Some(Activity::Busy | Activity::Unknown) | None => Err(Undelivered::NotIdle),
    }
}

#[cfg(test)]
mod tests {
    use towpath_session_model::{Client, Harness, Liveness};

    use super::*;

    fn verdict(liveness: Liveness) -> Result<(), Undelivered> {
        let mut session = Session::new(Harness::new("jot"), "e721".parse().unwrap());
        session.set_liveness(liveness);
        expect_idle(&session)
    }

    fn running(activities: &[Activity]) -> Liveness {
        Liveness::Running(activities.iter().map(|&activity| Client::new(1, activity)).collect())
    }

    #[test]
    fn only_a_session_that_says_it_is_idle_is_typed_into() {
        assert!(verdict(running(&[Activity::Idle])).is_ok());
        assert!(matches!(
            verdict(running(&[Activity::Idle, Activity::Waiting])),
            Err(Undelivered::AtPrompt)
        ));
        for activity in [Activity::Busy, Activity::Unknown] {
            assert!(matches!(verdict(running(&[activity])), Err(Undelivered::NotIdle)));
        }
        for liveness in [Liveness::Stopped, Liveness::Unknown("in a sandbox".to_owned())] {
            assert!(matches!(verdict(liveness), Err(Undelivered::NotRunning)));
        }
    }
}
