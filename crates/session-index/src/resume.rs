//! When a session may be reopened, and where.

use std::path::{Path, PathBuf};

use towpath_platform::store::StoreError;
use towpath_session_model::{
    Abilities, Client, Harness, Kept, ResumeRequest, Session, SessionQuery, SessionState, Warning,
    WarningKind,
};

use crate::{LookupError, Snapshot};

/// How to reopen a session. The default resumes it in its own folder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ResumeOptions {
    /// An absolute folder to use instead of the session's own.
    pub cwd: Option<PathBuf>,
    /// Go on in a new session, and leave this one as it is.
    pub fork: bool,
    /// More arguments for the harness.
    pub arguments: Vec<String>,
    /// Leave out the arguments that it was launched with.
    pub skips_replay: bool,
    /// A message to send once it is open.
    pub prompt: Option<String>,
}

impl ResumeOptions {
    /// The folder that was asked for, else the session's own, if it is there.
    pub fn folder_for(&self, session: &Session) -> Result<PathBuf, ResumeError> {
        let short_id = session.short_id.clone();
        let is_folder = |path: &Path| path.is_absolute() && path.is_dir();
        match (self.cwd.clone(), session.resume_cwd.clone()) {
            (Some(folder), _) | (None, Some(folder)) if is_folder(&folder) => Ok(folder),
            (Some(folder), _) => Err(ResumeError::NotAFolder { folder }),
            (None, Some(folder)) => Err(ResumeError::FolderGone {
                short_id,
                folder,
                moved_to: session.moved_to.clone(),
            }),
            (None, None) => Err(ResumeError::FolderUnknown { short_id }),
        }
    }
}

/// Why a session is not reopened.
#[derive(Debug, thiserror::Error)]
pub enum ResumeError {
    /// The id does not name exactly one session.
    #[error(transparent)]
    Lookup(#[from] LookupError),
    /// A second client would write to the same transcript.
    #[error("session {short_id} is already running: {}", describe(clients))]
    Running {
        /// The session.
        short_id: String,
        /// Where it runs.
        clients: Vec<Client>,
    },
    /// Only its saved history is left.
    #[error("the transcript of session {short_id} is gone")]
    Expired {
        /// The session.
        short_id: String,
    },
    /// Its own folder is not there any more.
    #[error("the folder of session {short_id} is gone: {}", folder.display())]
    FolderGone {
        /// The session.
        short_id: String,
        /// The folder.
        folder: PathBuf,
        /// Where it seems to be now.
        moved_to: Option<PathBuf>,
    },
    /// None of its records names a folder.
    #[error("session {short_id} does not record its folder")]
    FolderUnknown {
        /// The session.
        short_id: String,
    },
    /// Its transcript cannot be read, so its folder is unknown and the harness would fail too.
    #[error("{0}")]
    Unreadable(Warning),
    /// A fork was asked for.
    #[error("{harness} cannot be started on a fork of a session")]
    CannotFork {
        /// The session's harness.
        harness: Harness,
    },
    /// Another folder was asked for.
    #[error("{harness} resumes session {short_id} only in its own folder")]
    CannotMove {
        /// The session.
        short_id: String,
        /// Its harness.
        harness: Harness,
        /// Whether a fork could go there.
        can_fork: bool,
    },
    /// The folder that was asked for is not one.
    #[error("{} is not a folder", folder.display())]
    NotAFolder {
        /// What was asked for.
        folder: PathBuf,
    },
}

fn describe(clients: &[Client]) -> String {
    let describe = |client: &Client| {
        let pane = client.tmux.as_ref().map(|pane| format!(", tmux pane {pane}"));
        let cwd = client.cwd.as_ref().map(|cwd| format!(", in {}", cwd.display()));
        let shown_in = client.shown_in.as_ref().map(|place| format!(", in {place}"));
        format!(
            "pid {}{}",
            client.pid,
            String::from_iter([pane, cwd, shown_in].into_iter().flatten())
        )
    };
    clients.iter().map(describe).collect::<Vec<_>>().join("; and ")
}

impl Snapshot<'_> {
    /// The session that a query names and the request that reopens it, unless that would be unsafe, or
    /// would be in another folder than its own.
    pub fn resume(
        &self,
        query: impl Into<SessionQuery>,
        options: &ResumeOptions,
    ) -> Result<(Session, ResumeRequest), ResumeError> {
        let index = self.find(&query.into())?;
        let mut session = self.assemble(index);
        let newest =
            self.groups[index].mains.last().map(|&file| self.files[file].transcript.locator());
        let is_unreadable = |warning: &Warning| {
            warning.kind == WarningKind::Unreadable && newest.as_deref() == Some(&warning.path)
        };
        if let Some(warning) = self.warnings().into_iter().find(is_unreadable) {
            return Err(ResumeError::Unreadable(warning));
        }
        // Its rows may only be out of reach, and must not be imported over.
        if let Some(warning) = &self.unread_databases[self.groups[index].provider]
            && session.kept == Some(Kept::OnlyCopy)
        {
            return Err(ResumeError::Unreadable(warning.clone()));
        }
        let request = plan(&session, options)?;
        check_abilities(self.provider(index).abilities(), &session, &request)?;
        self.place(index, &mut session, |_, _| ());
        Ok((session, request))
    }

    /// Has a session whose own folder is gone resume in this one from now on.
    pub fn remember_folder(&self, session: &Session, folder: &Path) -> Result<(), StoreError> {
        self.moves.remember(session, folder)
    }
}

fn plan(session: &Session, options: &ResumeOptions) -> Result<ResumeRequest, ResumeError> {
    let short_id = session.short_id.clone();
    if session.state == SessionState::Expired {
        return Err(ResumeError::Expired { short_id });
    }
    // A fork only reads the transcript, so it is safe beside a running client.
    if !options.fork && session.clients.iter().any(|client| !client.can_rejoin) {
        return Err(ResumeError::Running { short_id, clients: session.clients.clone() });
    }
    let mut request = ResumeRequest::new(options.folder_for(session)?);
    request.fork = options.fork;
    request.prompt = options.prompt.clone();
    request.arguments.clone_from(&options.arguments);
    Ok(request)
}

/// A client that is asked for what it cannot do would quietly do something else.
fn check_abilities(
    Abilities { can_fork, can_move, can_move_fork, .. }: Abilities,
    session: &Session,
    request: &ResumeRequest,
) -> Result<(), ResumeError> {
    let harness = session.harness.clone();
    if request.fork && !can_fork {
        return Err(ResumeError::CannotFork { harness });
    }
    let can_move = if request.fork { can_move_fork } else { can_move };
    let is_elsewhere = |own: &PathBuf| own.canonicalize().ok() != request.cwd.canonicalize().ok();
    // With no fork to offer for a folder that is gone, the client is left to say what it can do.
    let has_other_way = can_move_fork || !session.folder_gone;
    if !can_move && has_other_way && session.resume_cwd.as_ref().is_some_and(is_elsewhere) {
        let short_id = session.short_id.clone();
        return Err(ResumeError::CannotMove { short_id, harness, can_fork: can_move_fork });
    }
    Ok(())
}
