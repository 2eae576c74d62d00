//! From a workspace and the paths that were touched in it to the files that apply.

mod report;
mod workspace;

use std::collections::{HashMap, HashSet};
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};

use crate::file_system::look;
use crate::{Entry, FileSystem};

pub use report::{Fate, InstructionFile, Origin, Report, Skip, Skipped};
pub use workspace::Workspace;

const VERSION: u32 = 1;
/// A file that begins with this much white space is taken to have nothing else.
const MAX_BLANK_BYTES: u64 = 1 << 20;

/// Which files are instructions, and how much of them is used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The file names to look for in each folder. All that are there load, in this order.
    pub names: Vec<String>,
    /// The bytes of text for the startup files. Nested files get as many again.
    pub budget: NonZeroUsize,
}

impl Default for Options {
    /// `AGENTS.md`, and 32 KiB.
    fn default() -> Self {
        Self {
            names: vec!["AGENTS.md".to_owned()],
            budget: NonZeroUsize::new(32 << 10).expect("it is not zero"),
        }
    }
}

/// Instructions could not be loaded. Going on without them would hide that from everyone.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// Something is there, and cannot be read as a file of instructions or as a workspace.
    #[error("{}: {source}", path.display())]
    Unreadable {
        /// What.
        path: PathBuf,
        /// Why not.
        source: io::Error,
    },
    /// What was saved is of this version, which only a newer program knows.
    #[error("the saved instruction state is of version {0}, from a newer program")]
    Newer(u32),
}

impl LoadError {
    /// For `map_err`: the error for this path.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Unreadable { path: path.to_owned(), source }
    }
}

/// What is saved of [`Instructions`]: paths, and never text. Every release reads what earlier ones wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SavedInstructions {
    #[serde(default)]
    version: u32,
    /// The workspace's folder.
    pub cwd: String,
    /// Its root.
    pub root: String,
    /// The nested files from the root, in the order that they were discovered.
    pub paths: Vec<String>,
}

impl SavedInstructions {
    /// Whether they were saved in this workspace.
    pub fn is_of(&self, workspace: &Workspace) -> bool {
        self.cwd == workspace.cwd.to_string_lossy() && self.root == workspace.root.to_string_lossy()
    }
}

/// The files that apply in one workspace, as they were when each was read.
#[derive(Clone, Debug)]
pub struct Instructions {
    workspace: Workspace,
    options: Options,
    report: Report,
    checked: HashSet<PathBuf>,
    /// For the real path of each loaded file, where it was found.
    loaded: HashMap<PathBuf, PathBuf>,
    nested_room: usize,
}

/// A file whose start has been read, and that has no share of a budget yet.
struct Found {
    path: PathBuf,
    size: u64,
    start: Vec<u8>,
}

impl Instructions {
    /// Reads the files from the root down to the workspace. The nearest get the budget first.
    pub fn load(
        files: &dyn FileSystem,
        workspace: Workspace,
        options: Options,
    ) -> Result<Self, LoadError> {
        let report = Report::new(workspace.root.clone());
        let mut room = options.budget.get();
        let mut instructions = Self {
            workspace: workspace.clone(),
            options,
            report,
            checked: Default::default(),
            loaded: Default::default(),
            nested_room: room,
        };
        let by_folder = workspace
            .folders_to(&workspace.cwd)
            .into_iter()
            .map(|folder| instructions.check(files, folder));
        for found in by_folder.collect::<Result<Vec<_>, _>>()?.into_iter().rev() {
            instructions
                .report
                .files
                .splice(..0, found.into_iter().map(|file| file.spend(&mut room, Origin::Startup)));
        }
        Ok(instructions)
    }

    /// Discovers the files that govern a path, and returns those that are new. A path outside the root,
    /// or in a repository inside it, has none of its own.
    pub fn touch(
        &mut self,
        files: &dyn FileSystem,
        path: &Path,
    ) -> Result<&[InstructionFile], LoadError> {
        let path = self.workspace.resolve(files, path);
        let known = self.report.files.len();
        let is_folder = files.entry(&path).is_ok_and(|entry| entry == Entry::Folder);
        for folder in
            self.workspace.folders_to(path.parent().filter(|_| !is_folder).unwrap_or(&path))
        {
            if self.checked.contains(folder) {
                continue;
            }
            if workspace::is_root(files, folder)? {
                break;
            }
            let found = self.check(files, folder)?;
            self.report.files.extend(
                found.into_iter().map(|file| file.spend(&mut self.nested_room, Origin::Nested)),
            );
        }
        Ok(&self.report.files[known..])
    }

    /// Discovers each saved path again, unless they were saved in another workspace.
    pub fn restore(
        &mut self,
        files: &dyn FileSystem,
        saved: &SavedInstructions,
    ) -> Result<(), LoadError> {
        if saved.version > VERSION {
            return Err(LoadError::Newer(saved.version));
        }
        let root = self.workspace.root.clone();
        let is_here = saved.is_of(&self.workspace);
        if !is_here {
            return Ok(());
        }
        saved.paths.iter().try_for_each(|path| self.touch(files, &root.join(path)).map(drop))
    }

    /// What to give to [`restore`](Self::restore).
    pub fn saved(&self) -> SavedInstructions {
        let Workspace { cwd, root } = &self.workspace;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let nested = self.report.files.iter().filter(|file| file.origin == Origin::Nested);
        let paths = nested.filter_map(|file| file.path.strip_prefix(root).ok()).map(text).collect();
        SavedInstructions { version: VERSION, cwd: text(cwd), root: text(root), paths }
    }

    /// Its workspace.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// The files, and what became of each.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// A folder that fails is left as if it had not been looked at.
    fn check(&mut self, files: &dyn FileSystem, folder: &Path) -> Result<Vec<Found>, LoadError> {
        let read = |name: &String| {
            let path = folder.join(name);
            self.read(files, &path)
                .map_err(LoadError::at(&path))
                .map(|read| read.map(|read| (path, read)))
        };
        let mut found = Vec::new();
        for (path, read) in self
            .options
            .names
            .iter()
            .map(read)
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
        {
            match read {
                Err(reason) => self.report.skip(path, reason),
                Ok((real, _)) if self.loaded.contains_key(&real) => {
                    self.report.skip(path, Skip::Duplicate { of: self.loaded[&real].clone() })
                }
                Ok((real, file)) => {
                    self.loaded.insert(real, path);
                    found.push(file);
                }
            }
        }
        self.checked.insert(folder.to_owned());
        Ok(found)
    }

    /// A file with its real path, or why it is passed over. None if there is no such file.
    fn read(
        &self,
        files: &dyn FileSystem,
        path: &Path,
    ) -> io::Result<Option<Result<(PathBuf, Found), Skip>>> {
        let Some(entry) = look(files, path)? else { return Ok(None) };
        let real = files.real_path(path).ok().filter(|real| real.starts_with(&self.workspace.root));
        let (real, size) =
            match (entry, real.and_then(|real| Some((files.entry(&real).ok()?, real)))) {
                (Entry::Folder | Entry::Special, _) => {
                    return Err(io::Error::other("it is not a regular file"));
                }
                (_, Some((Entry::File(size), real))) => (real, size),
                _ => return Ok(Some(Err(Skip::BadLink))),
            };
        // Enough that even UTF-16 gives more text than the budget, with any broken character beyond it.
        let start = files
            .read(&real, (self.options.budget.get() as u64).saturating_add(8).saturating_mul(2))?;
        let is_blank = |bytes: &[u8]| UTF_8.decode(bytes).0.trim().is_empty();
        let is_empty = is_blank(&start) && is_blank(&files.read(&real, MAX_BLANK_BYTES)?);
        Ok(Some(if is_empty {
            Err(Skip::Empty)
        } else {
            Ok((real, Found { path: path.to_owned(), size, start }))
        }))
    }
}

impl Found {
    fn spend(self, room: &mut usize, origin: Origin) -> InstructionFile {
        let (whole, encoding, _) = UTF_8.decode(&self.start);
        let text = &whole[..whole.floor_char_boundary(*room)];
        *room -= text.len();
        let mark = Encoding::for_bom(&self.start).map_or(0, |(_, length)| length);
        // The budget is of text, and what is reported is of the file's own bytes.
        let kept = match () {
            () if text.is_empty() => 0,
            () if text.len() == whole.len() => self.start.len(),
            () if encoding != UTF_8 => mark + 2 * text.encode_utf16().count(),
            () => {
                mark + character_widths(&self.start[mark..])
                    .take(text.chars().count())
                    .sum::<usize>()
            }
        };
        InstructionFile::new(self.path, origin, (kept as u64, self.size), text.to_owned())
    }
}

/// The bytes behind each character of their lossy reading as UTF-8.
fn character_widths(bytes: &[u8]) -> impl Iterator<Item = usize> {
    bytes.utf8_chunks().flat_map(|chunk| {
        let broken = Some(chunk.invalid().len()).filter(|&length| length > 0);
        chunk.valid().chars().map(char::len_utf8).chain(broken)
    })
}
