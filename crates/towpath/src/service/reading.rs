//! Reading what was said and changed in one session.

use std::ops::ControlFlow;

use towpath_session_index::{DialogueOptions, DialoguePage, FileDiff, PageSeek};
use towpath_session_model::{Message, SessionId, SessionQuery};

use super::Towpath;
use crate::Error;
use crate::documents::Show;

impl Towpath {
    /// Like [`show`](Self::show), with the session's whole dialogue.
    pub fn show_with_transcript(&self, session: impl Into<SessionQuery>) -> Result<Show, Error> {
        let query = self.resolve(session);
        self.look(|snapshot, open| {
            let mut transcript = Vec::new();
            snapshot.read_dialogue(&query, &mut |message| transcript.push(message))?;
            Ok(Show { transcript: Some(transcript), ..self.describe(snapshot, open, query)? })
        })
    }

    /// Hands `listen` that dialogue one message at a time, so that its length costs no memory.
    pub fn read_dialogue(
        &self,
        session: impl Into<SessionQuery>,
        listen: &mut dyn FnMut(Message),
    ) -> Result<(), Error> {
        let query = self.resolve(session);
        self.look(|snapshot, _| Ok(snapshot.read_dialogue(query, listen)?))
    }

    /// The same for a part of it, which is all that is read. Reading stops soon after `listen` breaks.
    pub fn read_dialogue_with(
        &self,
        session: impl Into<SessionQuery>,
        options: &DialogueOptions,
        listen: &mut dyn FnMut(Message) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let query = self.resolve(session);
        self.look(|snapshot, _| Ok(snapshot.read_dialogue_with(query, options, listen)?))
    }

    /// The first page met that has a message which `is_wanted`, of a session or of one of its subagents.
    pub fn dialogue_page(
        &self,
        session: impl Into<SessionQuery>,
        subagent: Option<&SessionId>,
        seek: PageSeek,
        is_wanted: &dyn Fn(&Message) -> bool,
    ) -> Result<Option<DialoguePage>, Error> {
        let query = self.resolve(session);
        self.look(|snapshot, _| Ok(snapshot.dialogue_page(query, subagent, seek, is_wanted)?))
    }

    /// Hands `listen` each edit that a session and its subagents made with a file tool or a patch.
    pub fn read_edits(
        &self,
        session: impl Into<SessionQuery>,
        listen: &mut dyn FnMut(FileDiff),
    ) -> Result<(), Error> {
        let query = self.resolve(session);
        self.look(|snapshot, _| Ok(snapshot.read_edits(query, listen)?))
    }
}
