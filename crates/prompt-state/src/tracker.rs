//! One session's instructions, from its first request to its last.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{
    FileSystem, Instructions, LoadError, Options, Report, SavedInstructions, Section, SectionError,
    Workspace,
};

/// What a tool call did to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolKind {
    /// It read the file.
    Read,
    /// It changed it.
    Edit,
    /// It wrote it whole.
    Write,
    /// Anything else, such as a search or a shell command.
    Other,
}

/// One session's instructions. Its tools may call it from any number of threads, and share one load.
pub struct Tracker {
    files: Box<dyn FileSystem>,
    options: Options,
    now: Mutex<Now>,
}

struct Now {
    folder: PathBuf,
    loaded: Option<Instructions>,
    /// Whether `loaded` is to be read again before it is next used.
    is_stale: bool,
    /// Whether what the log holds is still to be taken up.
    is_resuming: bool,
    /// The paths that were touched since the last request. The calls of one batch end in any order, so
    /// one of these may be in a workspace that another is about to switch to.
    batch: Vec<PathBuf>,
}

impl Tracker {
    /// For a session in an absolute folder. Nothing is read until it is needed.
    pub fn new(
        files: impl FileSystem + 'static,
        options: Options,
        workspace: impl Into<PathBuf>,
    ) -> Self {
        let now = Now {
            folder: workspace.into(),
            loaded: None,
            is_stale: false,
            is_resuming: true,
            batch: Vec::new(),
        };
        Self { files: Box::new(files), options, now: Mutex::new(now) }
    }

    /// Takes the news of a tool call, also of one that a script made. Only a read, an edit or a write
    /// that succeeded discovers anything.
    pub fn observe(&self, kind: ToolKind, path: &Path, succeeded: bool) -> Result<(), LoadError> {
        if succeeded && kind != ToolKind::Other { self.touch(path) } else { Ok(()) }
    }

    /// Discovers the files that govern any path, such as a patch's target.
    pub fn touch(&self, path: &Path) -> Result<(), LoadError> {
        let mut now = self.lock();
        let path = now.folder.join(path);
        self.current(&mut now)?.touch(&*self.files, &path)?;
        now.batch.push(path);
        Ok(())
    }

    /// Moves the session to another absolute folder, and forgets what it discovered before this batch.
    pub fn switch_workspace(&self, workspace: impl Into<PathBuf>) {
        let mut now = self.lock();
        let folder = workspace.into();
        if now.folder != folder {
            now.folder = folder;
            now.loaded = None;
            now.is_resuming = false;
        }
    }

    /// Has every file read again before it is next used. Call this for a compaction.
    pub fn refresh(&self) {
        self.lock().is_stale = true;
    }

    /// Forgets what was discovered, for a new conversation.
    pub fn reset(&self) {
        let mut now = self.lock();
        now.loaded = None;
        now.is_resuming = false;
        now.batch = Vec::new();
    }

    /// The files as they were last read, if they have been. This reads nothing.
    pub fn report(&self) -> Option<Report> {
        self.lock().loaded.as_ref().map(|loaded| loaded.report().clone())
    }

    fn lock(&self) -> MutexGuard<'_, Now> {
        self.now.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn current<'n>(&self, now: &'n mut Now) -> Result<&'n mut Instructions, LoadError> {
        if now.loaded.is_none() || now.is_stale {
            self.load(now, None)?;
        }
        Ok(now.loaded.as_mut().expect("it has just been loaded"))
    }

    /// A failure changes nothing, so the next call tries again.
    fn load(&self, now: &mut Now, earlier: Option<&SavedInstructions>) -> Result<(), LoadError> {
        let files = &*self.files;
        let mut fresh =
            Instructions::load(files, Workspace::at(files, &now.folder)?, self.options.clone())?;
        let known = now.loaded.as_ref().map(Instructions::saved);
        earlier.into_iter().chain(&known).try_for_each(|saved| fresh.restore(files, saved))?;
        now.batch.iter().try_for_each(|path| fresh.touch(files, path).map(drop))?;
        now.loaded = Some(fresh);
        now.is_stale = false;
        Ok(())
    }

    fn prepare(&self, saved: Option<SavedInstructions>) -> Result<SavedInstructions, LoadError> {
        let mut now = self.lock();
        if now.is_resuming && saved.is_some() {
            self.load(&mut now, saved.as_ref())?;
        }
        let saved = self.current(&mut now)?.saved();
        now.is_resuming = false;
        now.batch = Vec::new();
        Ok(saved)
    }
}

impl AsRef<Self> for Tracker {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// The section for sessions that have a [`Tracker`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ProjectInstructions;

impl<S: AsRef<Tracker> + Sync> Section<S> for ProjectInstructions {
    type State = SavedInstructions;

    fn text(&self, session: &S) -> String {
        session
            .as_ref()
            .lock()
            .loaded
            .as_ref()
            .map(|loaded| loaded.report().render())
            .unwrap_or_default()
    }

    async fn prepare(
        &self,
        session: &S,
        saved: Option<SavedInstructions>,
    ) -> Result<Option<SavedInstructions>, SectionError> {
        Ok(Some(session.as_ref().prepare(saved)?))
    }
}
