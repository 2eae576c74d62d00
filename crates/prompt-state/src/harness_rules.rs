//! How a harness treats instruction files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::{LoadError, Report, ToolKind, Workspace};

/// One harness's rules for instruction files. They change between its releases, so what they give is a
/// prediction.
pub trait InstructionRules: Send + Sync {
    /// What a client would load, going by the files and settings as they are now.
    fn predict(&self, client: &ClientContext) -> Result<Report, LoadError>;

    /// What one record of a transcript shows of the instructions that the model has.
    fn traces(&self, record: &[u8]) -> Vec<Trace>;

    /// The same for the last `most` bytes of the transcript that a hook is told of. By default that is a
    /// file with a record on each line.
    fn recent_traces(&self, transcript: &Path, most: u64) -> io::Result<Vec<Trace>> {
        let metadata = transcript.metadata()?;
        // Opening a pipe would hang the hook.
        if !metadata.is_file() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let mut file = File::open(transcript)?;
        file.seek(SeekFrom::Start(metadata.len().saturating_sub(most)))?;
        let mut tail = BufReader::with_capacity(64 << 10, file.take(most));
        let mut traces = Vec::new();
        let mut line = Vec::new();
        while tail.read_until(b'\n', &mut line)? > 0 {
            traces.extend(self.traces(&line));
            line.clear();
        }
        Ok(traces)
    }

    /// Whether the user has chosen to keep a file from the model, so that no hook may supply it.
    fn withholds(&self, _workspace: &Workspace, _file: &Path) -> bool {
        false
    }

    /// How its hooks are set up and what they are told, if they can add context.
    fn hooks(&self) -> Option<HookSupport> {
        None
    }

    /// The files that a tool call touched, from the JSON input that a hook is told of. Paths may be relative.
    fn touches(&self, _tool: &str, _input: &[u8]) -> Vec<(ToolKind, PathBuf)> {
        Vec::new()
    }
}

/// Where a client was launched, and what it has done since.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientContext {
    /// The folder that it was launched in.
    pub workspace: Workspace,
    /// What its tools touched, in order. Each path is [resolved](Workspace::resolve).
    pub touches: Vec<(ToolKind, PathBuf)>,
    /// Text that has the numbers of its version. None stands for the newest that is known.
    pub version: Option<String>,
}

impl ClientContext {
    /// The newest client, just launched.
    pub fn new(workspace: Workspace) -> Self {
        Self { workspace, touches: Vec::new(), version: None }
    }
}

/// A sign in a transcript of which instructions the model has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trace {
    /// The client began with these files.
    Launched(Vec<PathBuf>),
    /// It loaded this one later.
    Loaded(PathBuf),
    /// A hook added this text.
    FromHook(String),
    /// What came before is no longer in the model's context.
    Compacted,
    /// The context begins with that of the session with this id, whose records are not copied.
    ForkedFrom(String),
}

/// What a harness's session-start and after-tool hooks need.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookSupport {
    /// The user's file of hook settings.
    pub settings_file: PathBuf,
    /// A pattern for the names of the tools that touch files.
    pub tools: &'static str,
    /// The name of a file that takes the place of its folder's others.
    pub override_name: Option<&'static str>,
    /// The variable that gives a hook the folder that the client was launched in.
    pub launch_variable: Option<&'static str>,
    /// The one that has the client's version.
    pub version_variable: Option<&'static str>,
}

impl HookSupport {
    /// For a harness with no override and neither variable.
    pub fn new(settings_file: PathBuf, tools: &'static str) -> Self {
        Self {
            settings_file,
            tools,
            override_name: None,
            launch_variable: None,
            version_variable: None,
        }
    }
}
