//! Loading, discovering, saving and preparing, on real files.

mod discovery;
mod log;
mod preparation;
mod random;
mod startup;
mod state;

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use towpath_prompt_state::{
    Disk, Entry, FileSystem, Instructions, JsonlLog, LoadError, Options, PrepareError,
    ProjectInstructions, Prompt, Report, State, Tracker, Workspace,
};
use towpath_testkit::Home;

/// A home with a repository `r`, in which each of these folders has an `AGENTS.md` that names it.
fn project(folders: &[&str]) -> Home {
    let home = Home::new();
    home.folder("r/.git");
    for folder in folders {
        home.file(format!("{folder}/AGENTS.md"), format!("<{folder}>"));
    }
    home
}

fn budget(bytes: usize) -> Options {
    let mut options = Options::default();
    options.budget = NonZeroUsize::new(bytes).unwrap();
    options
}

fn load(home: &Home, folder: &str, options: Options) -> Result<Instructions, LoadError> {
    Instructions::load(&Disk, Workspace::at(&Disk, &home.path().join(folder))?, options)
}

fn texts(report: &Report) -> String {
    report.files.iter().map(|file| file.text.as_str()).collect()
}

/// The disk, with a list of what was asked of it.
#[derive(Clone, Default)]
struct Watched(Arc<Mutex<Vec<String>>>);

impl Watched {
    fn count(&self, end: &str) -> usize {
        self.0.lock().unwrap().iter().filter(|call| call.ends_with(end)).count()
    }
}

impl FileSystem for Watched {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        self.0.lock().unwrap().push(format!("{} looked at", path.display()));
        Disk.entry(path)
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.real_path(path)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.0
            .lock()
            .unwrap()
            .extend([format!("{} read", path.display()), format!("limit {limit}")]);
        std::thread::yield_now();
        Disk.read(path, limit)
    }
}

struct Session {
    tracker: Tracker,
    state: State<JsonlLog>,
}

impl Session {
    /// It resumes from `log`, if the home has that.
    fn open(home: &Home, folder: &str) -> Self {
        Self::with(Tracker::new(Disk, Options::default(), home.path().join(folder)), home)
    }

    fn with(tracker: Tracker, home: &Home) -> Self {
        Self { tracker, state: State::new(JsonlLog::new(home.path().join("log"))) }
    }

    fn touch(&mut self, path: &str) -> &mut Self {
        self.tracker.touch(path.as_ref()).unwrap();
        self
    }

    fn prepare(&mut self) -> Result<String, PrepareError> {
        let mut prompt = Prompt::new();
        prompt.add("instructions", ProjectInstructions).unwrap();
        pollster::block_on(prompt.prepare(&self.tracker, &mut self.state, &|| false))
    }

    /// The files' texts in the next request.
    fn request(&mut self) -> String {
        let prompt = self.prepare().unwrap();
        let report = self.tracker.report().unwrap();
        assert_eq!(prompt, report.render());
        texts(&report)
    }
}
