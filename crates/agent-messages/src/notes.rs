//! The notes that are waiting or were handed over: `notes/board.json` in the state folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_platform::store::{Folder, StoreError, Versioned};
use towpath_session_model::{SessionKey, Timestamp, lossy_optional_path, lossy_path};

use crate::{Delivery, DeliveryMode, NoteState, Paste, Undelivered};

const FILE: &str = "board";
const HANDED_OVER_KEPT: usize = 200;

/// Text for an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    /// What it is for.
    pub kind: NoteKind,
    /// The session that it is for, as `harness:id`, if that is known.
    pub session: Option<SessionKey>,
    /// The branch that it is about.
    pub about: Option<About>,
    /// What it says.
    pub text: String,
    /// When it was written.
    pub created_at: Timestamp,
    /// Whether the land order wrote it, and so will send it.
    pub from_land_order: bool,
    /// How far it has got.
    pub state: NoteState,
    /// Why it is still waiting.
    pub reason: Option<String>,
}

/// What a note is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    /// A merge is open in the worktree.
    Conflict,
    /// The branch failed its checks.
    FailedChecks,
    /// The base has moved into conflict with the branch.
    Collision,
    /// It passes on another session's reply.
    Reply,
    /// It asks for a look at a pull request.
    PullRequest,
    /// It is the user's own words.
    Message,
}

/// A branch, as it was when a note was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct About {
    /// Its repository's git folder.
    #[serde(serialize_with = "lossy_path")]
    pub repository: PathBuf,
    /// Its name.
    pub branch: String,
    /// Its base.
    pub base: String,
    /// The commit that it was at.
    pub tip: Option<String>,
    /// Where it was checked out.
    #[serde(serialize_with = "lossy_optional_path")]
    pub worktree: Option<PathBuf>,
    /// The paths that conflicted.
    pub files: BTreeSet<String>,
}

impl About {
    /// A branch of which nothing more is known yet.
    pub fn new(repository: &Path, branch: impl Into<String>, base: impl Into<String>) -> Self {
        let repository = repository.to_owned();
        Self {
            repository,
            branch: branch.into(),
            base: base.into(),
            tip: None,
            worktree: None,
            files: BTreeSet::new(),
        }
    }

    /// Whether it is this branch of this repository.
    pub fn is(&self, repository: &Path, branch: &str) -> bool {
        self.repository == repository && self.branch == branch
    }
}

impl Note {
    /// A waiting note for nobody yet.
    pub fn new(kind: NoteKind, text: String, created_at: Timestamp) -> Self {
        Self {
            kind,
            session: None,
            about: None,
            text,
            created_at,
            from_land_order: false,
            state: NoteState::Waiting,
            reason: None,
        }
    }

    fn wait(&mut self, reason: impl ToString) {
        self.state = NoteState::Waiting;
        self.reason = Some(reason.to_string());
    }
}

/// All the notes, oldest first. This is a stored format: every release must read what earlier ones wrote.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Board {
    /// The notes.
    pub notes: Vec<Note>,
    /// The conflicts that each branch's agent has been told of.
    warned: Vec<About>,
    /// For each session, the last note that was left in its composer.
    #[serde(default)]
    pastes: BTreeMap<SessionKey, Paste>,
}

impl Versioned for Board {
    const VERSION: u32 = 2;
}

impl Board {
    /// Adds a note. One about a branch takes the place of any other about it, and a collision is left
    /// out if that branch has had a note about the same files.
    pub fn post(&mut self, note: Note) {
        if let Some(about) = &note.about {
            let is_same = |other: &About| other.is(&about.repository, &about.branch);
            let is_known =
                self.warned.iter().any(|other| is_same(other) && other.files == about.files);
            if is_known && note.kind == NoteKind::Collision && !note.from_land_order {
                return;
            }
            self.warned
                .extend((!is_known && note.kind != NoteKind::FailedChecks).then(|| about.clone()));
            self.notes.retain(|other| !other.about.as_ref().is_some_and(is_same));
        }
        self.notes.push(note);
        let is_handed_over = |note: &Note| note.state != NoteState::Waiting;
        let excess = self
            .notes
            .iter()
            .filter(|note| is_handed_over(note))
            .count()
            .saturating_sub(HANDED_OVER_KEPT);
        self.notes.extract_if(.., |note| is_handed_over(note)).take(excess).for_each(drop);
    }

    /// The earlier paste that the note at `place` may erase from its session's composer: itself, or
    /// one that is no longer on the board. A note that is to be sent may erase any.
    pub fn replaceable(&self, place: usize, mode: DeliveryMode) -> Option<&Paste> {
        let note = &self.notes[place];
        let paste = self.pastes.get(note.session.as_ref()?)?;
        let still_holds = self.notes.iter().any(|other| is_pasted(other, note, paste));
        (mode == DeliveryMode::Send || paste.text == note.text || !still_holds).then_some(paste)
    }

    /// Writes down how far the note at `place` has got. One that it erased waits again.
    pub fn record(&mut self, place: usize, delivery: Result<Delivery, Undelivered>) {
        let Delivery { state, has_replaced, paste } = match delivery {
            Ok(delivery) => delivery,
            Err(reason) => return self.notes[place].wait(reason),
        };
        let note = self.notes[place].clone();
        if let Some(session) = &note.session {
            if let Some(erased) = self.pastes.remove(session).filter(|_| has_replaced) {
                for other in self.notes.iter_mut().filter(|other| is_pasted(other, &note, &erased))
                {
                    other.wait("a later note took its place in the composer");
                }
            }
            self.pastes.extend(paste.map(|paste| (session.clone(), paste)));
        }
        self.notes[place].state = state;
        self.notes[place].reason = None;
        let excess = self.pastes.len().saturating_sub(HANDED_OVER_KEPT);
        let has_note = |session: &SessionKey| {
            self.notes.iter().any(|note| note.session.as_ref() == Some(session))
        };
        self.pastes.extract_if(.., |session, _| !has_note(session)).take(excess).for_each(drop);
    }

    /// Drops the newest note, and what is remembered of pasting it.
    pub fn forget_last(&mut self) {
        if let Some(note) = self.notes.pop() {
            self.pastes.retain(|_, paste| paste.text != note.text);
        }
    }

    /// Forgets the warnings to all of a repository's branches but these, since a name can be used again.
    pub fn keep_warnings_of(&mut self, repository: &Path, branches: &[&str]) {
        self.warned.retain(|about| {
            about.repository != repository || branches.contains(&about.branch.as_str())
        });
    }
}

/// Whether `other` is the note that `paste` left in the composer of `note`'s session.
fn is_pasted(other: &Note, note: &Note, paste: &Paste) -> bool {
    other.state == NoteState::Pasted && other.session == note.session && other.text == paste.text
}

/// Where the [`Board`] is stored.
#[derive(Debug)]
pub struct NoteStore(Folder<Board>);

impl NoteStore {
    /// The notes in this state folder.
    pub fn new(state: &Path) -> Self {
        Self(Folder::new(state.join("notes")))
    }

    /// The board as it is now.
    pub fn read(&self) -> Result<Board, StoreError> {
        Ok(self.0.read(FILE)?.unwrap_or_default())
    }

    /// Changes the board. No other process does meanwhile, so none can hand the same note over.
    pub fn change<T>(&self, change: impl FnOnce(&mut Board) -> T) -> Result<T, StoreError> {
        let lock = self.0.lock()?;
        let old = self.read()?;
        let mut board = old.clone();
        let answer = change(&mut board);
        lock.update(FILE, |_| (board != old).then_some(board)).map(|()| answer)
    }
}
