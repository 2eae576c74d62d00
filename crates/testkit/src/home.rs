use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use towpath_platform::Programs;

use crate::files::write;
use crate::{ClaudeSession, CodexSession, SampleSession, TestRepository};

/// A folder that stands in for a user's home.
pub struct Home {
    path: PathBuf,
    _deleted_on_drop: Option<TempDir>,
}

impl Home {
    /// An empty temporary home, deleted when it is dropped.
    #[expect(clippy::new_without_default, reason = "it makes a folder, which a default should not")]
    pub fn new() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("towpath-")
            .tempdir()
            .expect("a temporary folder can be made");
        let home = Self::at(folder.path());
        Self { _deleted_on_drop: Some(folder), ..home }
    }

    /// A home in an existing folder, which is left behind.
    pub fn at(folder: &Path) -> Self {
        Self { path: folder.canonicalize().expect("the folder exists"), _deleted_on_drop: None }
    }

    /// The folder, with symbolic links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes a folder in the home.
    pub fn folder(&self, relative: impl AsRef<Path>) -> PathBuf {
        let path = self.path.join(relative);
        fs::create_dir_all(&path).expect("the home is writable");
        path
    }

    /// Writes a file in the home.
    pub fn file(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        write(&self.path.join(relative), contents.as_ref())
    }

    /// The programs in this home's `bin` and on this process's `PATH`, for tests that run only git
    /// and the shell. They get this home, and no system-wide git settings.
    pub fn programs(&self) -> Programs {
        let path =
            format!("{}/bin:{}", self.path.display(), std::env::var("PATH").unwrap_or_default())
                .into();
        let variables = [
            ("PATH", path),
            ("HOME", self.path.clone().into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        Programs::with_variables(variables.map(|(name, value)| (name.into(), value)).into())
    }

    /// Starts a Claude Code session that was launched in `cwd`.
    pub fn claude(&self, id: &str, cwd: impl AsRef<Path>) -> ClaudeSession {
        ClaudeSession::new(&self.path.join(".claude"), id, cwd.as_ref())
    }

    /// Makes a Claude Code session look open in this process, as `idle`, `busy` or `waiting`. Returns the record.
    pub fn claude_client(&self, id: &str, status: &str) -> PathBuf {
        let pid = std::process::id();
        let mark = towpath_platform::processes().start_mark(pid).expect("a process can see itself");
        let record =
            serde_json::json!({ "pid": pid, "procStart": mark, "sessionId": id, "status": status });
        self.file(format!(".claude/sessions/{id}.json"), record.to_string())
    }

    /// Starts a Codex session that was launched in `cwd`.
    pub fn codex(&self, id: &str, cwd: impl AsRef<Path>) -> CodexSession {
        CodexSession::new(&self.path.join(".codex"), id, cwd.as_ref())
    }

    /// Starts a session of any harness that was launched in `cwd`.
    pub fn session(&self, harness: &str, id: &str, cwd: impl AsRef<Path>) -> SampleSession<'_> {
        SampleSession::new(self, harness, id, cwd.as_ref())
    }

    /// Makes a repository in the home, on `main`, with one commit.
    pub fn repository(&self, relative: impl AsRef<Path>) -> TestRepository {
        TestRepository::init(&self.folder(relative), &[])
    }
}
