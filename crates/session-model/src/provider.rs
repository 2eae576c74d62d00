use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::json::Malformed;
use crate::{
    Composer, Flag, Harness, InstructionRules, Kept, LiveSessions, Observer, ProcessTable,
    ResumeRequest, ResumeSpec, Screen, Session, SessionId, StartRequest, Unknowable, Warning,
};

/// All that Towpath knows about one harness. A provider only ever reads the harness's files.
pub trait Provider: Send + Sync {
    /// The harness.
    fn harness(&self) -> Harness;

    /// The folder that the harness keeps its sessions under. It need not exist.
    fn root(&self) -> &Path;

    /// Finds the transcripts. An unreadable folder becomes a warning and never ends the search.
    fn discover(&self) -> Discovery;

    /// A decoder for one transcript, ready for its first record.
    fn decoder(&self, transcript: &Transcript) -> Box<dyn Decoder>;

    /// How to reopen a session. This describes a command and runs nothing.
    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec;

    /// How to start a new session, if the harness can be, and the request's arguments would not undo
    /// its hooks. This describes a command and runs nothing.
    fn start(&self, _request: &StartRequest) -> Option<ResumeSpec> {
        None
    }

    /// The options of its client. One that is not here is never stored or given again.
    fn flags(&self) -> &'static [Flag] {
        &[]
    }

    /// The variables that it sets for the commands that an agent runs, which a new client must not
    /// inherit. Only a command that it runs has the first.
    fn tool_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a fork's transcript only points at its parent's, and so cannot be resumed without it.
    fn fork_needs_parent(&self) -> bool {
        false
    }

    /// The shortest [retention](Discovery::retention) that one of these projects sets for the whole store.
    fn project_retention(&self, _folders: &[&Path]) -> Option<Duration> {
        None
    }

    /// What a client's screen shows of its composer. The default never sees it, so nothing is typed.
    fn composer(&self, _screen: &Screen) -> Composer {
        Composer::NotSeen
    }

    /// Looks at which of this harness's clients are running. The default cannot tell.
    fn live_sessions<'p>(&self, _processes: &'p dyn ProcessTable) -> Box<dyn LiveSessions + 'p> {
        Box::new(Unknowable("the harness does not say".to_owned()))
    }

    /// The folder of other files that belong with this transcript of a session. It need not exist.
    fn companion_folder(&self, _transcript: &Path) -> Option<PathBuf> {
        None
    }

    /// A command that answers one prompt from standard input on standard output, in `cwd`. It
    /// must change no file and save no session.
    fn one_shot(&self, _cwd: &Path) -> Option<ResumeSpec> {
        None
    }

    /// The names of the files and folders, at any depth, through which a project steers the harness.
    fn project_files(&self) -> &'static [&'static str] {
        &[]
    }

    /// How the harness treats instruction files, if that is known.
    fn instructions(&self) -> Option<&dyn InstructionRules> {
        None
    }

    /// Raise this whenever the decoder changes what it reports or saves, so that caches start over.
    fn revision(&self) -> u32 {
        0
    }
}

/// Turns one transcript's records into [`Event`](crate::Event)s.
pub trait Decoder {
    /// Reports what one record says. On an error it must have reported and changed nothing.
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed>;

    /// What must be remembered to go on later. It is cached, so keep prompts and commands out.
    fn save(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Goes on from what [`save`](Self::save) returned. On an error the file is read again.
    fn restore(&mut self, _saved: &[u8]) -> Result<(), Malformed> {
        Ok(())
    }
}

/// What a transcript is to the session it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Role {
    /// The conversation itself, or one of the files that it runs over.
    Main,
    /// An agent that the session handed work to.
    Subagent,
    /// A thread that the harness ran on the side, such as a warm-up or a review.
    Helper,
    /// No conversation, but a file that names sessions.
    Index,
}

/// A file of JSON lines that a harness appends to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transcript {
    /// Where it is.
    pub path: PathBuf,
    /// The id of the session or thread in it.
    pub id: SessionId,
    /// What it is, as far as its path tells. Its records may say otherwise.
    pub role: Role,
    /// The session that it is a thread of, if its path tells.
    pub parent: Option<SessionId>,
    /// Whether the user put it away.
    pub is_archived: bool,
    /// Whether Towpath has a copy. If that is the only one, `path` is the copy's.
    pub kept: Option<Kept>,
}

impl Transcript {
    /// A transcript that is not archived and has no known parent.
    pub fn new(path: PathBuf, id: SessionId, role: Role) -> Self {
        Self { path, id, role, parent: None, is_archived: false, kept: None }
    }
}

/// The transcripts of one store, and the folders that could not be searched.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Discovery {
    /// The files, in any order.
    pub transcripts: Vec<Transcript>,
    /// How long after a transcript was last written the harness deletes it, if it does.
    pub retention: Option<Duration>,
    /// How long one that was [in its desktop app](crate::Event::InDesktopApp) lasts at least. None is for ever.
    pub desktop_retention: Option<Duration>,
    /// The problems met on the way.
    pub warnings: Vec<Warning>,
}

impl Discovery {
    /// Lists a folder. One that is not there is empty; any other failure becomes a warning.
    pub fn list(&mut self, folder: &Path) -> Vec<DirEntry> {
        let mut entries = Vec::new();
        let listed = fs::read_dir(folder).and_then(|mut listing| {
            listing.try_for_each(|entry| entry.map(|entry| entries.push(entry)))
        });
        if let Err(error) = listed
            && !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
        {
            self.warnings.push(Warning::unreadable(folder, &error));
        }
        entries
    }
}
