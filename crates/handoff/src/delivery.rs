//! Putting text into the composer of an agent in a tmux pane.

use std::thread;
use std::time::Duration;

use towpath_host::tmux::{Multiplexer, Pane, TmuxError};
use towpath_session_model::{Composer, Provider};

use crate::NoteState;

const LOOKS: usize = 40;
const BETWEEN_LOOKS: Duration = Duration::from_millis(75);

/// How far to go with a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Manner {
    /// Paste it into an empty composer.
    Paste,
    /// Paste it, even into a draft. This is for text that the user has just asked for.
    Append,
    /// Paste it into an empty composer, and press Enter.
    Send,
}

/// Why nothing was typed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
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

    /// Text counts as sent only once it has been seen to enter the composer and to leave it.
    pub fn take(self, text: &str, manner: Manner) -> Result<NoteState, Undelivered> {
        match self.composer()? {
            Composer::Empty => {}
            Composer::Filled if manner == Manner::Append => {}
            Composer::Filled => return Err(Undelivered::Draft),
            Composer::NewConversation => return Err(Undelivered::MovedOn),
            _ => return Err(Undelivered::NoComposer),
        }
        self.tmux.paste(self.pane, text)?;
        let is_sent = manner == Manner::Send
            && self.shows(|composer| composer == Composer::Filled)
            && self.tmux.press_enter(self.pane).is_ok()
            && self.shows(|composer| composer != Composer::Filled);
        Ok(if is_sent { NoteState::Sent } else { NoteState::Pasted })
    }

    fn composer(self) -> Result<Composer, TmuxError> {
        Ok(self
            .tmux
            .screen(self.pane)?
            .map_or(Composer::NotSeen, |screen| self.provider.composer(&screen)))
    }

    fn shows(self, is_wanted: impl Fn(Composer) -> bool) -> bool {
        (0..LOOKS).any(|_| {
            thread::sleep(BETWEEN_LOOKS);
            self.composer().is_ok_and(&is_wanted)
        })
    }
}
