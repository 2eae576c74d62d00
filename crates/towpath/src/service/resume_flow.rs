//! Resuming a session, with the questions that a person may have to answer first.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::OnceLock;

use towpath_agent_messages::{Note, first_message};
use towpath_merge_engine::Surroundings;
use towpath_session_index::{ResumeError, ResumeOptions};
use towpath_session_model::{Session, SessionQuery, Warning};
use towpath_session_restore::{Reopened, ResumePlan, TmuxChoice};

use super::{LostWorktree, Towpath};
use crate::Error;

/// A resume that is being got ready. Put each of its [questions](Self::next_question) to the user, or
/// none of them, and then [open](Self::open) it. A question that gets no answer is declined.
pub struct ResumeFlow {
    towpath: Towpath,
    query: SessionQuery,
    /// Found only when it is needed, since that takes a pass over every store.
    session: OnceLock<Session>,
    options: ResumeOptions,
    notes: Result<Vec<Note>, Warning>,
    sends_notes: bool,
    topics: VecDeque<Topic>,
}

/// Something to ask before a resume. Each names the call that says yes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ResumeQuestion {
    /// Notes are waiting for the session: [`send_notes`](ResumeFlow::send_notes).
    SendNotes(Vec<Note>),
    /// Its folder is gone, and another session from there has moved: [`use_folder`](ResumeFlow::use_folder).
    FollowMove {
        /// Its own folder.
        gone: PathBuf,
        /// Where that seems to be now.
        moved_to: PathBuf,
    },
    /// Its worktree is gone, and its branch is not: [`recreate_worktree`](ResumeFlow::recreate_worktree).
    RecreateWorktree(LostWorktree),
    /// This folder is gone, and the user may know another: [`use_folder`](ResumeFlow::use_folder).
    ChooseFolder(PathBuf),
    /// It ran with these arguments, which widen its permissions: [`replay_permissions`](ResumeFlow::replay_permissions).
    ReplayPermissions(Vec<String>),
}

#[derive(Clone, Copy)]
enum Topic {
    Notes,
    Move,
    Worktree,
    Folder,
    Permissions,
}

impl Towpath {
    /// Begins to resume a session. Nothing is changed yet. A query that names none may fail only later.
    pub fn begin_resume(
        &self,
        session: impl Into<SessionQuery>,
        options: ResumeOptions,
    ) -> Result<ResumeFlow, Error> {
        let mut flow = ResumeFlow {
            towpath: self.clone(),
            query: self.resolve(session),
            session: OnceLock::new(),
            options,
            notes: Ok(Vec::new()),
            sends_notes: false,
            topics: [Topic::Notes, Topic::Move, Topic::Worktree, Topic::Folder, Topic::Permissions]
                .into(),
        };
        flow.notes = match flow.read_notes() {
            Err(Error::State(error)) => Err(error.into_warning("its notes cannot be read")),
            notes => Ok(notes?),
        };
        Ok(flow)
    }
}

impl ResumeFlow {
    /// The session, as it was when the flow first needed it.
    pub fn session(&self) -> Result<&Session, Error> {
        if let Some(session) = self.session.get() {
            return Ok(session);
        }
        let session = self.towpath.find_session(self.query.clone())?;
        Ok(self.session.get_or_init(|| session))
    }

    /// The notes that are waiting for it. If they cannot be read, it can still be resumed without them.
    pub fn notes(&self) -> Result<&[Note], &Warning> {
        self.notes.as_deref()
    }

    /// Whether those will be its next message.
    pub fn sends_notes(&self) -> bool {
        self.sends_notes
    }

    /// What [`command`](Self::command) would answer. This puts back and remembers nothing.
    pub fn plan(&self) -> Result<ResumePlan, Error> {
        Ok(self.towpath.with_reopener(|reopener| reopener.plan(self.query(), &self.options))?)
    }

    /// The next question that the answers so far leave open.
    pub fn next_question(&mut self) -> Result<Option<ResumeQuestion>, Error> {
        let session = self.session()?.clone();
        let plan = self.plan();
        let gone = self.gone_folder(&plan)?;
        while let Some(topic) = self.topics.pop_front() {
            let question = match (topic, gone.clone()) {
                (Topic::Notes, _) if !self.sends_notes && session.clients.is_empty() => {
                    let notes = self.notes().unwrap_or_default();
                    (!notes.is_empty()).then(|| ResumeQuestion::SendNotes(notes.to_vec()))
                }
                (Topic::Move, Some(gone)) => session
                    .moved_to
                    .clone()
                    .map(|moved_to| ResumeQuestion::FollowMove { gone, moved_to }),
                (Topic::Worktree, Some(_)) => {
                    self.lost_worktree()?.map(ResumeQuestion::RecreateWorktree)
                }
                (Topic::Folder, Some(gone)) => Some(ResumeQuestion::ChooseFolder(gone)),
                (Topic::Permissions, _) => {
                    let words = plan.as_ref().map_or(&[][..], |plan| &plan.not_replayed.widening);
                    (!words.is_empty()).then(|| ResumeQuestion::ReplayPermissions(words.to_vec()))
                }
                _ => None,
            };
            if question.is_some() {
                return Ok(question);
            }
        }
        Ok(None)
    }

    /// Makes the waiting notes its next message. A fork has none.
    pub fn send_notes(&mut self) -> Result<(), Error> {
        let notes = self.read_notes()?;
        if !notes.is_empty() {
            let texts: Vec<&str> = notes.iter().map(|note| note.text.as_str()).collect();
            self.options.prompt = Some(first_message(&[], Some(&texts.join("\n")))?);
            self.sends_notes = true;
        }
        self.notes = Ok(notes);
        Ok(())
    }

    /// Resumes it in this absolute folder, which is remembered if its own is gone.
    pub fn use_folder(&mut self, folder: PathBuf) {
        self.options.cwd = Some(folder);
    }

    /// Checks its branch out again where its worktree was, if that is what stands in the way.
    pub fn recreate_worktree(&mut self, surroundings: &dyn Surroundings) -> Result<(), Error> {
        if self.gone_folder(&self.plan())?.is_some()
            && let Some(lost) = self.lost_worktree()?
        {
            self.towpath.recreate(&lost, surroundings)?;
        }
        Ok(())
    }

    /// Gives it again the arguments that widened its permissions.
    pub fn replay_permissions(&mut self) {
        self.towpath = self.towpath.replaying_permissions();
    }

    /// As [`Towpath::resume`]. The notes stay waiting, since the command may never be run.
    pub fn command(&self) -> Result<ResumePlan, Error> {
        let plan =
            self.towpath.with_reopener(|reopener| reopener.resume(self.query(), &self.options));
        plan.map_err(|error| self.explain(error.into()))
    }

    /// As [`Towpath::reopen`]. No note is sent to a session that was open already.
    pub fn open(&self, choice: &TmuxChoice) -> Result<Reopened, Error> {
        let reopened = self
            .towpath
            .reopen(self.query(), &self.options, choice)
            .map_err(|error| self.explain(error))?;
        if self.sends_notes && !matches!(reopened, Reopened::InPane(..)) {
            self.towpath.courier().mark_sent(self.notes().unwrap_or_default())?;
        }
        Ok(reopened)
    }

    /// Once the session is found, every later step is about that one, whatever has started since.
    fn query(&self) -> SessionQuery {
        self.session.get().map_or_else(|| self.query.clone(), |session| session.key().into())
    }

    fn read_notes(&self) -> Result<Vec<Note>, Error> {
        let courier = self.towpath.courier();
        // A fork is another session, which the notes are not for.
        if self.options.fork || !courier.has_waiting()? {
            return Ok(Vec::new());
        }
        Ok(courier.waiting_for(self.session()?)?)
    }

    /// A session that is open in a pane is switched to, wherever its folder is.
    fn gone_folder(&self, plan: &Result<ResumePlan, Error>) -> Result<Option<PathBuf>, Error> {
        let Err(Error::Resume(ResumeError::FolderGone { folder, .. })) = plan else {
            return Ok(None);
        };
        let needs_folder = self.options.fork || self.session()?.clients.is_empty();
        Ok(needs_folder.then(|| folder.clone()))
    }

    fn lost_worktree(&self) -> Result<Option<LostWorktree>, Error> {
        self.towpath.lost_worktree(self.query())
    }

    fn explain(&self, error: Error) -> Error {
        let Error::Resume(gone @ ResumeError::FolderGone { .. }) = error else { return error };
        match self.lost_worktree() {
            Ok(Some(lost)) => Error::WorktreeGone { gone, branch: lost.branch },
            _ => Error::Resume(gone),
        }
    }
}
