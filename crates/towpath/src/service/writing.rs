//! What the user has Towpath tell agents: notes again, one agent's reply, and the tray.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use towpath_agent_messages::{
    self as handoff, DeliveryMode, Note, NoteKind, NoteState, TrayError, TrayItem, reply_note,
};
use towpath_merge_engine::Repository;
use towpath_session_model::{MessageKind, Session, Timestamp};

use super::Towpath;
use super::noting::Outbox;
use super::targets::Target;
use crate::Error;
use crate::documents::{Notes, SCHEMA_VERSION, Tray};

/// Something to do to the tray. Its items are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TrayChange {
    /// Add the user's own words.
    Note(String),
    /// Add what these text files hold now.
    Files(Vec<PathBuf>),
    /// Add the last reply of the session with this id.
    Reply(String),
    /// Give the item of the first number the second.
    Move(usize, usize),
    /// Take an item out.
    Remove(usize),
    /// Take them all out.
    Clear,
    /// Put back what the last start or clearing took out.
    Restore,
}

impl Towpath {
    /// The notes that still hold: those that are waiting, or with `all`, those that were handed over too.
    /// First it looks for sessions of the environment's repository that their base has moved into
    /// conflict with. It types nothing.
    pub fn notes(&self, all: bool) -> Result<Notes, Error> {
        if let Ok(repository) = self.repository(self.environment.cwd()) {
            Outbox::new(self, &repository).warn_of_collisions();
        }
        let mut notes = self.notes.read()?.notes;
        let stale: Vec<Note> = notes.extract_if(.., |note| !self.is_current(note)).collect();
        if !stale.is_empty() {
            self.notes.change(|board| board.notes.retain(|note| !stale.contains(note)))?;
        }
        notes.retain(|note| all || note.state == NoteState::Waiting);
        Ok(self.notes_document(notes))
    }

    /// Pastes a branch's or a session's waiting notes, or else its last one. If a session is named,
    /// its branch's note goes to it, whoever that was for.
    pub fn resend_notes(&self, target: &str) -> Result<Notes, Error> {
        let (is_for, session) = self.notes_matcher(target)?;
        let notes = self.notes.change(|board| {
            board.notes.retain(|note| !is_for(note) || self.is_current(note));
            let mut own =
                Vec::from_iter((0..board.notes.len()).filter(|&place| is_for(&board.notes[place])));
            let is_waiting = |&place: &usize| board.notes[place].state == NoteState::Waiting;
            match own.iter().any(is_waiting) {
                true => own.retain(is_waiting),
                false => drop(own.drain(..own.len().saturating_sub(1))),
            }
            let resend = |place: usize| {
                let note = &mut board.notes[place];
                note.session = session.clone().or(note.session.take());
                self.deliver(board, place, DeliveryMode::Append)
            };
            Vec::from_iter(own.into_iter().map(resend))
        })?;
        self.some_notes(notes, target)
    }

    /// Deletes a branch's or a session's notes.
    pub fn dismiss_notes(&self, target: &str) -> Result<Notes, Error> {
        let (is_for, _) = self.notes_matcher(target)?;
        let notes = self
            .notes
            .change(|board| Vec::from_iter(board.notes.extract_if(.., |note| is_for(note))))?;
        self.some_notes(notes, target)
    }

    /// The notes that are waiting for a session, to offer when it is resumed.
    pub fn notes_for(&self, id: &str) -> Result<Vec<Note>, Error> {
        let mut notes = self.notes.read()?.notes;
        notes.retain(|note| note.state == NoteState::Waiting);
        if !notes.is_empty() {
            let session = self.look(|snapshot, _| snapshot.session(id))?;
            notes.retain(|note| is_for_session(note, &session) && self.is_current(note));
        }
        Ok(notes)
    }

    /// Each session that has a note waiting, and when the oldest was written.
    pub(super) fn undelivered_notes(&self) -> BTreeMap<String, Timestamp> {
        let notes = self.notes.read().unwrap_or_default().notes;
        let waiting = notes.into_iter().rev().filter(|note| note.state == NoteState::Waiting);
        let current = waiting.filter(|note| self.is_current(note));
        current.filter_map(|note| Some((note.session?, note.created_at))).collect()
    }

    /// Notes that the caller has given these to their agent.
    pub fn mark_sent(&self, sent: &[Note]) -> Result<(), Error> {
        let mark = |note: &mut Note| (note.state, note.reason) = (NoteState::Sent, None);
        let is_sent = |note: &&mut Note| {
            sent.iter().any(|own| (own.created_at, &own.text) == (note.created_at, &note.text))
        };
        Ok(self.notes.change(|board| board.notes.iter_mut().filter(is_sent).for_each(mark))?)
    }

    /// Pastes one session's last reply into another's composer. If that is not safe, it waits as a note.
    pub fn send(&self, from: &str, to: &str) -> Result<Notes, Error> {
        let ((sender, reply), recipient) =
            (self.last_reply(from)?, self.look(|snapshot, _| snapshot.session(to))?);
        let mut note = Note::new(NoteKind::Reply, reply_note(&sender.short_id, &reply), self.now());
        note.session = Some(recipient.full_id());
        Ok(self.notes_document(vec![self.post_to_session(note, DeliveryMode::Append)?]))
    }

    /// Delivers a note, or has it wait in place of any that says the same.
    pub(super) fn post_to_session(&self, note: Note, mode: DeliveryMode) -> Result<Note, Error> {
        Ok(self.notes.change(|board| {
            board.notes.retain(|old| (&old.session, &old.text) != (&note.session, &note.text));
            board.post(note);
            self.deliver(board, board.notes.len() - 1, mode)
        })?)
    }

    /// The tray of the environment's repository, after any change.
    pub fn tray(&self, change: Option<TrayChange>) -> Result<Tray, Error> {
        let tray = self.tray_of(&self.repository(self.environment.cwd())?);
        let file = |path: &Path| {
            let path = self.environment.cwd().join(path);
            TrayItem::file(&path.canonicalize().unwrap_or(path))
        };
        match change {
            Some(TrayChange::Note(text)) => tray.add(vec![TrayItem::Note { text }])?,
            Some(TrayChange::Files(paths)) => {
                tray.add(paths.iter().map(|path| file(path)).collect::<Result<_, TrayError>>()?)?
            }
            Some(TrayChange::Reply(id)) => {
                let (session, text) = self.last_reply(&id)?;
                tray.add(vec![TrayItem::Reply { session: session.short_id, text }])?;
            }
            Some(TrayChange::Move(number, to)) => tray.move_item(number, to)?,
            Some(TrayChange::Remove(number)) => tray.remove(number)?,
            Some(TrayChange::Clear) => tray.clear(&tray.items()?)?,
            Some(TrayChange::Restore) => tray.restore()?,
            None => {}
        }
        Ok(Tray {
            schema_version: SCHEMA_VERSION,
            items: tray.items()?,
            warnings: self.config_warnings.clone(),
        })
    }

    pub(super) fn tray_of(&self, repository: &Repository) -> handoff::TrayStore {
        handoff::TrayStore::new(&self.folders.state, repository.git_folder())
    }

    fn last_reply(&self, id: &str) -> Result<(Session, String), Error> {
        self.look(|snapshot, _| {
            let (session, mut last) = (snapshot.session(id)?, None);
            snapshot.read_dialogue(id, &mut |message| {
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

    /// Which notes a target has, and the session that it names, if it names one.
    fn notes_matcher(&self, name: &str) -> Result<(impl Fn(&Note) -> bool, Option<String>), Error> {
        let found = self.find_target(&Target::named(name));
        let is_branch = found.as_ref().is_ok_and(|own| {
            [own.request.branch.as_str(), own.request.branch.session_name()].contains(&name)
        });
        let session = self.look(|snapshot, _| snapshot.session(name)).ok().filter(|_| !is_branch);
        let found = if session.is_some() { found.ok() } else { Some(found?) };
        let id = session.as_ref().map(Session::full_id);
        let is_for = move |note: &Note| {
            let about = note.about.as_ref().zip(found.as_ref());
            about.is_some_and(|(about, own)| {
                about.is(own.repository.git_folder(), own.request.branch.as_str())
            }) || session.as_ref().is_some_and(|session| is_for_session(note, session))
        };
        Ok((is_for, id))
    }

    fn some_notes(&self, notes: Vec<Note>, target: &str) -> Result<Notes, Error> {
        if notes.is_empty() {
            Err(Error::NoNote { name: target.to_owned() })
        } else {
            Ok(self.notes_document(notes))
        }
    }

    fn notes_document(&self, notes: Vec<Note>) -> Notes {
        Notes { schema_version: SCHEMA_VERSION, notes, warnings: self.config_warnings.clone() }
    }
}

/// A note for nobody is for whoever works in its worktree.
fn is_for_session(note: &Note, session: &Session) -> bool {
    let worktree = note.about.as_ref().and_then(|about| about.worktree.as_ref());
    let is_there = || {
        worktree
            .zip(session.resume_cwd.as_ref())
            .is_some_and(|(worktree, folder)| folder.starts_with(worktree))
    };
    note.session.as_ref().map_or_else(is_there, |id| *id == session.full_id())
}
