//! Getting notes to their sessions, and dropping those that no longer hold.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use towpath_merge_engine::{
    Blocker, BranchName, MergeError, Outcome, Repository, Request, Standing, Status, Unattended,
};
use towpath_platform::store::StoreError;
use towpath_session_model::{Session, SessionKey, Timestamp};

use crate::{
    About, Board, Delivery, DeliveryMode, Note, NoteKind, NoteState, NoteStore, Paste, Undelivered,
};

/// What a [`Courier`] asks of the machine. Each answer must be fresh.
pub trait NoteContext: Sync {
    /// Opens the repository that a folder is in.
    fn open_repository(&self, folder: &Path) -> Result<Repository, MergeError>;

    /// The session that wrote a branch, if one is known to have.
    fn author_of(&self, about: &About) -> Option<SessionKey>;

    /// Has a session [take](crate::Recipient::take) some text, if that is safe.
    fn type_into(
        &self,
        session: &SessionKey,
        text: &str,
        mode: DeliveryMode,
        earlier: Option<&Paste>,
    ) -> Result<Delivery, Undelivered>;

    /// The time.
    fn time(&self) -> Timestamp;
}

/// The notes about a branch, and those for a session.
#[derive(Debug)]
pub struct NoteSelection {
    /// The git folder of the branch's repository, and the branch.
    pub branch: Option<(PathBuf, BranchName)>,
    /// The session.
    pub session: Option<Session>,
}

impl NoteSelection {
    fn has(&self, note: &Note) -> bool {
        let about = note.about.as_ref().zip(self.branch.as_ref());
        about.is_some_and(|(about, (repository, branch))| about.is(repository, branch.as_str()))
            || self.session.as_ref().is_some_and(|session| is_for(note, session))
    }
}

/// Looks after the stored notes.
#[derive(Clone, Copy)]
pub struct Courier<'a> {
    /// The notes.
    pub store: &'a NoteStore,
    /// The repositories and sessions that they are about.
    pub context: &'a dyn NoteContext,
}

impl Courier<'_> {
    /// The notes that still hold. The others are deleted.
    pub fn current(self) -> Result<Vec<Note>, StoreError> {
        let mut notes = self.store.read()?.notes;
        let stale: Vec<Note> = notes.extract_if(.., |note| !self.is_current(note)).collect();
        if !stale.is_empty() {
            self.store.change(|board| board.notes.retain(|note| !stale.contains(note)))?;
        }
        Ok(notes)
    }

    /// Whether any note is waiting, for whichever session.
    pub fn has_waiting(self) -> Result<bool, StoreError> {
        Ok(self.store.read()?.notes.iter().any(|note| note.state == NoteState::Waiting))
    }

    /// Those that are waiting for a session.
    pub fn waiting_for(self, session: &Session) -> Result<Vec<Note>, StoreError> {
        let mut notes = self.store.read()?.notes;
        notes.retain(|note| {
            note.state == NoteState::Waiting && is_for(note, session) && self.is_current(note)
        });
        Ok(notes)
    }

    /// Each session that has a note waiting, and when the oldest was written.
    pub fn undelivered(self) -> BTreeMap<SessionKey, Timestamp> {
        let notes = self.store.read().unwrap_or_default().notes;
        notes
            .into_iter()
            .rev()
            .filter(|note| note.state == NoteState::Waiting && self.is_current(note))
            .filter_map(|note| Some((note.session?, note.created_at)))
            .collect()
    }

    /// Delivers a note, or has it wait in place of any that says the same. Returns it as it is then.
    pub fn send(self, note: Note, mode: DeliveryMode) -> Result<Note, StoreError> {
        self.store.change(|board| {
            board.notes.retain(|old| old.session != note.session || old.text != note.text);
            board.post(note);
            self.deliver(board, board.notes.len() - 1, mode)
        })
    }

    /// Delivers a note if that is safe now, and stores none of it. Returns it as it is then.
    pub fn send_or_drop(self, note: Note, mode: DeliveryMode) -> Result<Note, StoreError> {
        self.store.change(|board| {
            board.notes.push(note);
            let note = self.deliver(board, board.notes.len() - 1, mode);
            board.forget_last();
            note
        })
    }

    /// Pastes those that are waiting, or else the last one. If a session is selected, its branch's
    /// note goes to it, whoever that was for.
    pub fn resend(self, selection: &NoteSelection) -> Result<Vec<Note>, StoreError> {
        self.store.change(|board| {
            board.notes.retain(|note| !selection.has(note) || self.is_current(note));
            let selected =
                || (0..board.notes.len()).filter(|&place| selection.has(&board.notes[place]));
            let mut places: Vec<usize> = selected()
                .filter(|&place| board.notes[place].state == NoteState::Waiting)
                .collect();
            if places.is_empty() {
                places.extend(selected().next_back());
            }
            let resend = |place: usize| {
                if let Some(session) = &selection.session {
                    board.notes[place].session = Some(session.key());
                }
                self.deliver(board, place, DeliveryMode::Append)
            };
            places.into_iter().map(resend).collect()
        })
    }

    /// Deletes notes, and returns them.
    pub fn dismiss(self, selection: &NoteSelection) -> Result<Vec<Note>, StoreError> {
        self.store.change(|board| board.notes.extract_if(.., |note| selection.has(note)).collect())
    }

    /// Writes down that the caller has given these to their agent.
    pub fn mark_sent(self, sent: &[Note]) -> Result<(), StoreError> {
        self.store.change(|board| {
            for note in &mut board.notes {
                if sent
                    .iter()
                    .any(|sent| sent.created_at == note.created_at && sent.text == note.text)
                {
                    note.state = NoteState::Sent;
                    note.reason = None;
                }
            }
        })
    }

    /// False once what a note says is known to be no longer so.
    pub(crate) fn is_current(self, note: &Note) -> bool {
        let Some(about) = &note.about else { return true };
        let mut request = Request::new(about.branch.as_str());
        request.base = Some(about.base.as_str().into());
        let repository = self.context.open_repository(&about.repository);
        let status =
            match repository.and_then(|repository| repository.status(&request, &Unattended)) {
                Ok(status) => status,
                Err(error) => return !matches!(error, MergeError::NoSuchBranch { .. }),
            };
        let is_unmoved = about.tip.as_deref() == Some(status.tip.as_str());
        match note.kind {
            NoteKind::Conflict => is_unmoved && is_syncing(&status),
            NoteKind::Collision => is_colliding(&status),
            NoteKind::FailedChecks
            | NoteKind::Reply
            | NoteKind::PullRequest
            | NoteKind::Message => is_unmoved && status.standing == Standing::Unlanded,
        }
    }

    /// Hands the note at `place` over if that is safe, and returns it as it is then.
    pub(crate) fn deliver(self, board: &mut Board, place: usize, mode: DeliveryMode) -> Note {
        let note = &mut board.notes[place];
        if note.session.is_none() {
            note.session = note.about.as_ref().and_then(|about| self.context.author_of(about));
        }
        let note = &board.notes[place];
        let delivery = match &note.session {
            Some(session) => {
                self.context.type_into(session, &note.text, mode, board.replaceable(place, mode))
            }
            None => Err(Undelivered::NoSession),
        };
        board.record(place, delivery);
        board.notes[place].clone()
    }
}

/// A note for nobody is for whoever works in its worktree.
fn is_for(note: &Note, session: &Session) -> bool {
    if let Some(key) = &note.session {
        return *key == session.key();
    }
    let worktree = note.about.as_ref().and_then(|about| about.worktree.as_ref());
    worktree
        .zip(session.resume_cwd.as_ref())
        .is_some_and(|(worktree, folder)| folder.starts_with(worktree))
}

fn is_syncing(status: &Status) -> bool {
    status.plan.blockers.iter().any(|blocker| matches!(blocker, Blocker::SyncUnresolved { .. }))
}

pub(crate) fn is_colliding(status: &Status) -> bool {
    status.outcome == Outcome::Conflicts
        && status.standing == Standing::Unlanded
        && !is_syncing(status)
}
