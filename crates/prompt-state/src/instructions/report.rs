//! What was loaded, cut and passed over, as data and as text for a model.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

const PREAMBLE: &str = "# Project instructions\n\n\
    Each file governs its own folder and all below it. Where two disagree, the one nearer to the file \
    that you are working on wins.";

/// The instruction files of a workspace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The top of the project.
    #[serde(serialize_with = "lossy")]
    pub root: PathBuf,
    /// The files that apply, in the order that they are rendered.
    pub files: Vec<InstructionFile>,
    /// The files that were found, and do not.
    pub skipped: Vec<Skipped>,
}

/// A file that applies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct InstructionFile {
    /// Where it was found. It may be a link.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// Its size in bytes.
    pub size: u64,
    /// How many of them the model gets.
    pub kept: u64,
    /// Why it applies.
    pub origin: Origin,
    /// What the budget did to it.
    pub fate: Fate,
    /// What the model gets.
    #[serde(skip)]
    pub text: String,
}

/// Why a file applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// It is in the workspace's folder, or above it.
    Startup,
    /// It governs a file that was touched.
    Nested,
    /// It is the user's own, for every project.
    User,
    /// A file before it imports it.
    Import,
}

/// What the budget did to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// Nothing.
    Whole,
    /// Only its start fits.
    Cut,
    /// Other files have used it up.
    LeftOut,
}

/// A file that does not apply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Skipped {
    /// Where it is.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// Why not.
    #[serde(flatten)]
    pub reason: Skip,
}

/// Why a file does not apply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum Skip {
    /// It has nothing but white space.
    Empty,
    /// It is a link, and not to a regular file inside the root.
    BadLink,
    /// It is a file that is already loaded.
    Duplicate {
        /// That file's other path.
        #[serde(serialize_with = "lossy")]
        of: PathBuf,
    },
    /// The harness takes another file instead.
    Hidden {
        /// That file.
        #[serde(serialize_with = "lossy")]
        by: PathBuf,
    },
    /// A rule or a setting of the harness leaves it out.
    Refused {
        /// Which, for a person to read.
        because: String,
    },
}

fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

impl InstructionFile {
    /// A file of `size` bytes, of which the model gets the first `kept`, and those read as `text`.
    pub fn new(path: PathBuf, origin: Origin, (kept, size): (u64, u64), text: String) -> Self {
        let fate = match kept {
            _ if kept >= size => Fate::Whole,
            0 => Fate::LeftOut,
            _ => Fate::Cut,
        };
        Self { path, size, kept, origin, fate, text }
    }
}

impl Report {
    /// One with no file.
    pub fn new(root: PathBuf) -> Self {
        Self { root, files: Vec::new(), skipped: Vec::new() }
    }

    /// Notes a file that does not apply, unless that is known.
    pub fn skip(&mut self, path: PathBuf, reason: Skip) {
        if self.skipped.iter().all(|known| known.path != path) {
            self.skipped.push(Skipped { path, reason });
        }
    }

    /// The files' text with nothing added, for a harness that words its own headings.
    pub fn render_bare(&self) -> String {
        let texts = self.files.iter().filter(|file| file.kept > 0).map(|file| file.text.trim_end());
        Vec::from_iter(texts).join("\n\n")
    }

    /// The text for the model, which is empty if there is no file.
    pub fn render(&self) -> String {
        let name = |file: &InstructionFile| {
            file.path
                .strip_prefix(&self.root)
                .unwrap_or(&file.path)
                .to_string_lossy()
                .replace(char::is_control, "\u{FFFD}")
        };
        let part = |file: &InstructionFile| {
            let name = name(file);
            let text = file.text.trim_end();
            match file.fate {
                Fate::Whole => format!("## {name}\n\n{text}"),
                Fate::Cut => format!(
                    "## {name}\n\n{text}\n\n[Cut after {} of {} bytes. The file has the rest.]",
                    file.kept, file.size
                ),
                Fate::LeftOut => format!(
                    "## {name}\n\n[Left out for lack of room. Read the file before you work under it.]"
                ),
            }
        };
        let preamble = self.files.first().map(|_| PREAMBLE.to_owned());
        Vec::from_iter(preamble.into_iter().chain(self.files.iter().map(part))).join("\n\n")
    }
}
