//! The engine on real repositories. Most tests are of a way in which a plain git command destroys
//! work or reports a false success.

mod creating;
mod deleting;
mod gate;
mod git_hooks;
mod landing;
mod ordering;
mod previewing;
mod pushing;
mod random;
mod recovering;
mod removing;
mod stacks;
mod strategies;
mod submodules;
mod surveying;
mod syncing;
mod upstreams;
mod verifying;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::Mutex;

use towpath_merge_engine::{
    Git, GitCommand, GitProgram, MergeError, Merged, Progress, RepoPath, Repository, Request,
    Status, Surroundings, Unattended,
};
use towpath_platform::RunError;
use towpath_testkit::{Home, TestRepository as Checkout};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// A repository on `main` that has `a`, `b` and an ignored `.env`, and a worktree on `fix`.
struct World {
    home: Home,
    main: Checkout,
    fix: Checkout,
}

impl World {
    fn new() -> Self {
        Self::with_options(&[])
    }

    fn with_options(init: &[&str]) -> Self {
        let home = Home::new();
        let main = Checkout::init(&home.folder("api"), init);
        main.save(&[("a", LINES), ("b", LINES), (".gitignore", ".env\ntarget\n")]);
        let fix = main.worktree(&home.path().join("fix"), "fix");
        Self { home, main, fix }
    }

    /// `fix` has changed `a`, and `main` has gone on with another file.
    fn diverged() -> Self {
        let world = Self::new();
        world.fix.save(&[("a", "fixed\n")]);
        world.main.save(&[("c", "main\n")]);
        world
    }

    /// Both have changed `a`.
    fn conflicting() -> Self {
        let world = Self::new();
        world.fix.save(&[("a", "fixed\n")]);
        world.main.save(&[("a", "main\n")]);
        world
    }

    fn branch(&self, name: &str) -> Checkout {
        self.main.worktree(&self.home.path().join(name), name)
    }

    fn engine(&self) -> Repository {
        self.engine_with(GitProgram::new(self.home.programs()))
    }

    fn engine_with(&self, git: impl Git + 'static) -> Repository {
        Repository::open(git, self.main.path())
            .unwrap()
            .with_user_hooks(self.home.path().join("hooks"))
            .with_lifecycle_hooks(self.home.programs())
    }

    /// An engine that has `act` happen just before the first call with this argument.
    fn engine_racing(
        &self,
        argument: &'static str,
        act: impl FnOnce() + Send + 'static,
    ) -> Repository {
        let git = GitProgram::new(self.home.programs());
        self.engine_with(Racing { git, argument, act: Mutex::new(Some(Box::new(act))) })
    }

    fn preview(&self) -> Status {
        self.engine().preview(&Request::new("fix"), &Unattended).unwrap()
    }

    fn merge(&self) -> Result<Merged, MergeError> {
        self.engine().merge(&Request::new("fix"), &Unattended)
    }

    fn has_landed(&self) -> bool {
        self.main.git(&["rev-list", "refs/heads/main..refs/heads/fix"]).is_empty()
    }

    fn is_in_any_commit(&self, file: &str) -> bool {
        !self.main.git(&["log", "--all", "--format=%H", "--", file]).is_empty()
    }

    /// The error of a merge that must leave the base and its checkout exactly as they are.
    fn refusal(&self) -> String {
        let before = state(&self.main);
        let error = self.merge().unwrap_err();
        assert_eq!(state(&self.main), before, "{error}");
        self.describe(&error)
    }

    fn describe(&self, error: &MergeError) -> String {
        error.to_string().replace(self.home.path().to_str().unwrap(), "~")
    }

    /// What hooks have written to `~/log`.
    fn log(&self) -> String {
        fs::read_to_string(self.home.path().join("log"))
            .unwrap_or_default()
            .replace(self.home.path().to_str().unwrap(), "~")
    }

    fn script(&self, path: impl AsRef<Path>, body: &str) -> PathBuf {
        let file = self.home.file(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
        file
    }
}

/// Keeps all news, and consents to changed hooks if it is told to.
#[derive(Default)]
struct Heard {
    news: Mutex<String>,
    consents: bool,
}

impl Heard {
    fn of(&self, words: &str) -> bool {
        self.news.lock().unwrap().contains(words)
    }
}

impl Surroundings for Heard {
    fn report(&self, progress: Progress<'_>) {
        *self.news.lock().unwrap() += &format!("{progress:?}\n");
    }

    fn trusts_hooks(&self, _: &[RepoPath]) -> bool {
        self.consents
    }
}

struct Racing {
    git: GitProgram,
    argument: &'static str,
    act: Mutex<Option<Box<dyn FnOnce() + Send>>>,
}

impl Git for Racing {
    fn run(&self, call: GitCommand) -> Result<Output, RunError> {
        let act = self
            .act
            .lock()
            .unwrap()
            .take_if(|_| call.arguments.iter().any(|word| word == self.argument));
        act.into_iter().for_each(|act| act());
        self.git.run(call)
    }
}

/// Every file below a folder, with its contents.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let below = |entry: std::io::Result<fs::DirEntry>| match entry.unwrap().path() {
        path if path.ends_with(".git") => BTreeMap::new(),
        path if path.is_symlink() => {
            [(path.clone(), path.read_link().unwrap().into_os_string().into_encoded_bytes())].into()
        }
        path if path.is_dir() => files(&path),
        path => [(path.clone(), fs::read(path).unwrap())].into(),
    };
    folder.read_dir().unwrap().flat_map(below).collect()
}

/// A checkout's commit, index and files.
fn state(checkout: &Checkout) -> (String, String, BTreeMap<PathBuf, Vec<u8>>) {
    (checkout.head(), checkout.git(&["ls-files", "--stage"]), files(checkout.path()))
}

fn names(paths: &[RepoPath]) -> String {
    paths.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}
