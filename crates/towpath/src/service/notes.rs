//! Notes for agents.

use std::path::Path;

use towpath_agent_messages::{
    About, Courier, Delivery, DeliveryMode, Note, NoteContext, NoteKind, NoteSelection, NoteState,
    Outbox, Paste, Recipient, Undelivered, first_message, message_note, reply_note,
};
use towpath_merge_engine::{MergeError, Repository};
use towpath_platform::store::StoreError;
use towpath_session_model::{
    MessageKind, Session, SessionKey, SessionQuery, Timestamp, mask_secrets,
};

use super::Towpath;
use super::targets::{Found, Target};
use crate::Error;
use crate::documents::{Notes, SCHEMA_VERSION};

impl Towpath {
    /// The notes that still hold: those that are waiting, or with `all`, those that were handed over too.
    /// First it looks for sessions of the environment's repository that their base has moved into
    /// conflict with. It types nothing.
    pub fn notes(&self, all: bool) -> Result<Notes, Error> {
        if let Ok(repository) = self.repository(self.environment.cwd()) {
            self.outbox(&repository).warn_of_collisions();
        }
        let mut notes = self.courier().current()?;
        notes.retain(|note| all || note.state == NoteState::Waiting);
        Ok(self.notes_document(notes))
    }

    /// Pastes a branch's or a session's waiting notes, or else its last one. If a session is named,
    /// its branch's note goes to it, whoever that was for.
    pub fn resend_notes(&self, target: &str) -> Result<Notes, Error> {
        self.with_notes(target, |selection| self.courier().resend(selection))
    }

    /// Deletes a branch's or a session's notes.
    pub fn dismiss_notes(&self, target: &str) -> Result<Notes, Error> {
        self.with_notes(target, |selection| self.courier().dismiss(selection))
    }

    /// Pastes one session's last reply into another's composer. If that is not safe, it waits as a note.
    pub fn send(
        &self,
        from: impl Into<SessionQuery>,
        to: impl Into<SessionQuery>,
    ) -> Result<Notes, Error> {
        let (sender, reply) = self.last_reply(from)?;
        let mut note = Note::new(NoteKind::Reply, reply_note(&sender.short_id, &reply), self.now());
        note.session = Some(self.find_session(to)?.key());
        Ok(self.notes_document(vec![self.courier().send(note, DeliveryMode::Append)?]))
    }

    /// Sends the user's own words to a session, or to the one that works on a branch or in a worktree. If that is
    /// not safe, they wait as a note, unless they hold a secret, which is never stored.
    pub fn send_message(&self, target: &str, text: &str) -> Result<Notes, Error> {
        let text = first_message(&[], Some(&message_note(text)))?;
        if text.is_empty() {
            return Err(Error::EmptyMessage);
        }
        if text.starts_with('!') {
            return Err(Error::ShellMessage);
        }
        let mut note = Note::new(NoteKind::Message, text, self.now());
        note.session = Some(self.addressee(target)?);
        let masked = mask_secrets(&note.text).into_owned();
        if masked == note.text {
            return Ok(self.notes_document(vec![self.courier().send(note, DeliveryMode::Send)?]));
        }
        let note = self.courier().send_or_drop(note, DeliveryMode::Send)?;
        if note.state == NoteState::Waiting {
            return Err(Error::SecretMessage { reason: note.reason.unwrap_or_default() });
        }
        Ok(self.notes_document(vec![Note { text: masked, ..note }]))
    }

    fn addressee(&self, target: &str) -> Result<SessionKey, Error> {
        let Ok(Found { repository, request, session: None }) =
            self.find_target(&Target::named(target))
        else {
            return Ok(self.find_session(target)?.key());
        };
        let branch = request.branch;
        let worktree = repository.worktree_of(&branch)?;
        self.look(|snapshot, _| {
            snapshot.session_on(repository.git_folder(), branch.as_str(), worktree.as_ref())
        })
        .ok_or_else(|| Error::NoSessionOn { branch: branch.to_string() })
    }

    pub(super) fn courier(&self) -> Courier<'_> {
        Courier { store: &self.notes, context: self }
    }

    pub(super) fn outbox<'a>(&'a self, repository: &'a Repository) -> Outbox<'a> {
        Outbox::new(self.courier(), repository)
    }

    pub(super) fn last_reply(
        &self,
        session: impl Into<SessionQuery>,
    ) -> Result<(Session, String), Error> {
        let query = self.resolve(session);
        self.look(|snapshot, _| {
            let session = snapshot.session(query)?;
            let mut last = None;
            snapshot.read_dialogue(session.key(), &mut |message| {
                if message.kind == MessageKind::Reply {
                    last = Some(message);
                }
            })?;
            match last {
                Some(reply) => Ok((session, reply.text)),
                None => Err(Error::NoReply { short_id: session.short_id }),
            }
        })
    }

    /// A name that is a branch's is not also taken for the start of a session's id.
    fn select_notes(&self, name: &str) -> Result<NoteSelection, Error> {
        let found = self.find_target(&Target::named(name));
        let is_branch = found.as_ref().is_ok_and(|found| found.session.is_none());
        let session =
            if is_branch { None } else { self.look(|snapshot, _| snapshot.session(name)).ok() };
        let found = if session.is_some() { found.ok() } else { Some(found?) };
        let branch =
            found.map(|found| (found.repository.git_folder().to_owned(), found.request.branch));
        Ok(NoteSelection { branch, session })
    }

    /// A branch with no note of its own stands for the session that a message to it goes to.
    fn with_notes(
        &self,
        target: &str,
        act: impl Fn(&NoteSelection) -> Result<Vec<Note>, StoreError>,
    ) -> Result<Notes, Error> {
        let mut notes = act(&self.select_notes(target)?)?;
        if notes.is_empty()
            && let Ok(session) = self.addressee(target).and_then(|key| self.find_session(key))
        {
            notes = act(&NoteSelection { branch: None, session: Some(session) })?;
        }
        if notes.is_empty() {
            return Err(Error::NoNote { name: target.to_owned() });
        }
        Ok(self.notes_document(notes))
    }

    fn notes_document(&self, notes: Vec<Note>) -> Notes {
        Notes { schema_version: SCHEMA_VERSION, notes, warnings: self.config_warnings.clone() }
    }
}

impl NoteContext for Towpath {
    fn open_repository(&self, folder: &Path) -> Result<Repository, MergeError> {
        self.repository(folder)
    }

    fn author_of(&self, about: &About) -> Option<SessionKey> {
        self.look(|snapshot, _| {
            snapshot.author_of(
                &about.repository,
                &about.branch,
                &about.base,
                about.worktree.as_ref(),
            )
        })
    }

    fn type_into(
        &self,
        session: &SessionKey,
        text: &str,
        mode: DeliveryMode,
        earlier: Option<&Paste>,
    ) -> Result<Delivery, Undelivered> {
        self.look(|snapshot, open| {
            let session = snapshot.session(session).map_err(|_| Undelivered::NotRunning)?;
            let place = self.launcher.tmux().ok().zip(open.pane_running(&session));
            Recipient::of(&session, snapshot.provider_of(&session), place)?
                .take(text, mode, earlier)
        })
    }

    fn time(&self) -> Timestamp {
        self.now()
    }
}
