//! The keys of `config.toml` that change what is loaded.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use towpath_prompt_state::{Disk, LoadError, Workspace};

const MAX_BYTES: u64 = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    project_doc_max_bytes: Option<u64>,
    project_doc_fallback_filenames: Option<Vec<String>>,
    project_root_markers: Option<Vec<String>>,
    projects: HashMap<PathBuf, Project>,
}

#[derive(Deserialize)]
struct Project {
    trust_level: Option<Trust>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Trust {
    Trusted,
    Untrusted,
}

impl Config {
    /// The one in a folder. The client does not start with one that is malformed.
    pub(super) fn read(folder: &Path) -> Result<Self, LoadError> {
        let path = folder.join("config.toml");
        let text = match path.metadata() {
            Ok(file) if file.len() > MAX_BYTES => Err(io::Error::other("it is over 16 MiB")),
            Ok(file) if file.is_file() => fs::read_to_string(&path),
            _ => return Ok(Self::default()),
        };
        let parse =
            |text: String| toml::from_str(&text).map_err(|error| io::Error::other(error.message()));
        text.and_then(parse).map_err(LoadError::at(&path))
    }

    /// Takes what a trusted project may set.
    pub(super) fn overlay(&mut self, project: Self) {
        self.project_doc_max_bytes = project.project_doc_max_bytes.or(self.project_doc_max_bytes);
        self.project_doc_fallback_filenames =
            project.project_doc_fallback_filenames.or(self.project_doc_fallback_filenames.take());
    }

    pub(super) fn budget(&self) -> u64 {
        self.project_doc_max_bytes.unwrap_or(32 << 10)
    }

    pub(super) fn fallback_names(&self) -> impl Iterator<Item = &str> {
        let names = self.project_doc_fallback_filenames.iter().flatten();
        names.map(|name| name.trim()).filter(|name| !name.is_empty())
    }

    pub(super) fn root_of<'p>(&self, cwd: &'p Path) -> &'p Path {
        let default = [".git".to_owned()];
        let markers = self.project_root_markers.as_deref().unwrap_or(&default);
        let is_root = |folder: &&Path| markers.iter().any(|marker| folder.join(marker).exists());
        cwd.ancestors().find(is_root).unwrap_or(cwd)
    }

    /// A worktree has the trust of its main checkout, unless the user has answered for it.
    pub(super) fn trust(&self, workspace: &Workspace) -> Option<Trust> {
        let main = workspace.main_checkout(&Disk);
        let folders: [&Path; 3] = [
            &workspace.cwd,
            self.root_of(&workspace.cwd),
            main.as_ref().unwrap_or(&workspace.root),
        ];
        folders.iter().find_map(|folder| self.projects.get(*folder)?.trust_level)
    }
}
