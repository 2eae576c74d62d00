use std::fs::File;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::json::Malformed;
use crate::reader::{Checkpoint, Source};
use crate::{
    Caller, Composer, Discovery, Export, Flag, Harness, Import, LiveSessions, McpSettings,
    Observer, ProcessTable, ResumeRequest, ResumeSpec, RunningProgram, Screen, Session,
    StartRequest, Storage, Transcript, Unknowable,
};

/// What a harness's client can be asked for on its command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    /// To go on in a copy of a session.
    pub can_fork: bool,
    /// To resume a session in another folder than its own.
    pub can_move: bool,
    /// To fork it into another folder.
    pub can_move_fork: bool,
    /// To run a command once a session has an id, and after each turn.
    pub takes_hooks: bool,
}

/// All that Towpath knows about one store of a harness. A provider only ever reads the harness's files.
pub trait Provider: Send + Sync {
    /// The harness.
    fn harness(&self) -> Harness;

    /// The folder that the harness keeps its sessions under. It need not exist.
    fn root(&self) -> &Path;

    /// Finds the transcripts. An unreadable folder becomes a warning and never ends the search.
    fn discover(&self) -> Discovery;

    /// The [rows](Storage::Rows) of one transcript, as JSON lines that its decoder reads. They are also
    /// what a kept copy holds. With the oldest first, a session that has only grown is decoded from where
    /// the last read ended.
    fn export_rows(&self, _transcript: &Transcript) -> io::Result<Vec<u8>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "its provider exports no rows"))
    }

    /// Whether a [sidecar](crate::Sidecar) says which folder the transcripts beside it belong to. A kept copy is
    /// not put back beside one that names another.
    fn is_folder_record(&self, _sidecar: &Path) -> bool {
        false
    }

    /// How the client takes back the [rows](Self::export_rows) of a session, as one of this folder, if it can.
    fn import_rows(&self, _rows: &[u8], _cwd: &Path) -> Option<Import> {
        None
    }

    /// One transcript's bytes, and nothing of any other.
    fn export(&self, transcript: &Transcript) -> io::Result<Export> {
        match transcript.storage {
            Storage::Lines | Storage::Document => File::open(&transcript.path).map(Export::File),
            Storage::Rows { .. } => self.export_rows(transcript).map(Cursor::new).map(Export::Rows),
        }
    }

    /// Opens a transcript, to read on from an `earlier` read if it has only grown since.
    fn open(&self, transcript: &Transcript, earlier: Option<&Checkpoint>) -> io::Result<Source> {
        Source::new(transcript, self.export(transcript)?, earlier)
    }

    /// Other files whose change shows that a transcript may have changed, such as a write-ahead log.
    fn watched_files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// A decoder for one transcript, ready for its first record.
    fn decoder(&self, transcript: &Transcript) -> Box<dyn Decoder>;

    /// What [`resume`](Self::resume) and [`start`](Self::start) can be asked for. The default is everything.
    fn abilities(&self) -> Abilities {
        Abilities { can_fork: true, can_move: true, can_move_fork: true, takes_hooks: true }
    }

    /// How to reopen a session. This describes a command and runs nothing.
    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec;

    /// How to start a new session, if the harness can be, and the request's arguments would not undo
    /// its hooks. This describes a command and runs nothing.
    fn start(&self, _request: &StartRequest) -> Option<ResumeSpec> {
        None
    }

    /// The name of its client's program, if a session can be started.
    fn program(&self) -> Option<String> {
        self.start(&StartRequest::new("/"))?.argv.into_iter().next()
    }

    /// The processes of its client.
    fn clients(&self, processes: &dyn ProcessTable) -> Result<Vec<RunningProgram>, Unknowable> {
        self.program().map_or(Ok(Vec::new()), |program| processes.running(&program))
    }

    /// Whether the caller is a command that this session's agent is running.
    fn is_called_by(&self, _session: &Session, _caller: Caller<'_>) -> bool {
        false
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

    /// Whether its client cuts turns off the end of a transcript when the user goes back.
    fn cuts_transcripts(&self) -> bool {
        false
    }

    /// Whether a turn is written only once it is over, so that a busy client looks like an idle one.
    fn writes_turns_late(&self) -> bool {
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

    /// The other files and folders that belong with this transcript of a session. They need not exist.
    fn companions(&self, _transcript: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether this transcript lies where the harness looks for the sessions of that folder. None if
    /// it does not file them by folder.
    fn is_stored_for(&self, _transcript: &Path, _folder: &Path) -> Option<bool> {
        None
    }

    /// Whether the harness gives its agents this folder for plans, memories or scratch files.
    fn is_scratch(&self, _folder: &Path) -> bool {
        false
    }

    /// Who makes a [model](crate::Event::Model), as models.dev names them, if that is known.
    fn model_maker(&self, _model: &str) -> Option<&'static str> {
        None
    }

    /// A command that answers one prompt from standard input on standard output, in `cwd`. It
    /// must change no file and save no session.
    fn one_shot(&self, _cwd: &Path) -> Option<ResumeSpec> {
        None
    }

    /// Where its client lists the user's MCP servers, if it takes any.
    fn mcp_settings(&self) -> Option<McpSettings> {
        None
    }

    /// The files and folders, at any depth, through which a project steers the harness: `NAME` or `FOLDER/NAME`.
    fn project_files(&self) -> &'static [&'static str] {
        &[]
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
