use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use towpath_session_model::Timestamp;

use crate::transcript::time;

/// Before [`START`](crate::START), so that a new repository is older than any sample session.
const FOUNDED: &str = "2026-01-05T08:00:00Z";

/// A checkout, driven by the git program with no configuration and a clock of its own.
#[derive(Clone, Debug)]
pub struct TestRepository {
    path: PathBuf,
    now: Timestamp,
}

impl TestRepository {
    /// Makes a repository on `main` with one commit, passing `options` to `git init`.
    pub fn init(folder: &Path, options: &[&str]) -> Self {
        let repository = Self::at_path(folder);
        repository.git(&[&["init", "--quiet", "--initial-branch=main"], options].concat());
        repository.commit("README.md", "Start the project");
        repository
    }

    /// A handle for running git in a folder.
    pub fn at_path(folder: &Path) -> Self {
        Self { path: folder.to_owned(), now: time(FOUNDED) }
    }

    /// The checkout's root.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The same checkout, with commits and reflog entries dated `when`.
    pub fn at(&self, when: impl ToString) -> Self {
        Self { path: self.path.clone(), now: time(when) }
    }

    fn run(&self, arguments: &[&str]) -> Output {
        let date = format!("@{} +0000", self.now.unix_millis() / 1000);
        let mut git = Command::new("git");
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "Sample")
                .env(format!("GIT_{role}_EMAIL"), "sample@example.com");
            git.env(format!("GIT_{role}_DATE"), &date);
        }
        git.current_dir(&self.path).args(arguments).output().expect("git is installed")
    }

    /// Runs git, and says whether it succeeded.
    pub fn succeeds(&self, arguments: &[&str]) -> bool {
        self.run(arguments).status.success()
    }

    /// Runs git, which must succeed, and returns what it printed.
    pub fn git(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "git {arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// Adds `message` as a line of `file` and commits it. Returns what `git commit` printed.
    pub fn commit(&self, file: &str, message: &str) -> String {
        let path = self.path.join(file);
        std::fs::create_dir_all(path.parent().expect("a file has a folder"))
            .expect("the checkout is writable");
        crate::append(&path, format!("{message}\n"));
        self.git(&["add", "--", file]);
        self.git(&["commit", "--message", message])
    }

    /// Writes a file, and commits nothing.
    pub fn write(&self, file: &str, text: &str) -> &Self {
        crate::files::write(&self.path.join(file), text.as_bytes());
        self
    }

    /// The text of a file.
    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path.join(file)).expect("the file is there")
    }

    /// Writes these files, and commits everything that is not ignored.
    pub fn save(&self, files: &[(&str, &str)]) {
        for (file, text) in files {
            self.write(file, text);
        }
        self.git(&["add", "--all"]);
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.git(&["commit", "--quiet", "--allow-empty", "--message", &format!("Work in {name}")]);
    }

    /// What `git status --short` prints.
    pub fn status(&self) -> String {
        self.git(&["status", "--short", "--no-renames"])
    }

    /// The full id of the commit that is checked out.
    pub fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"])
    }

    /// Adds a worktree on a new branch.
    pub fn worktree(&self, folder: &Path, branch: &str) -> Self {
        self.git(&["worktree", "add", "--quiet", "-b", branch, &folder.to_string_lossy()]);
        Self { path: folder.to_owned(), now: self.now }
    }
}
