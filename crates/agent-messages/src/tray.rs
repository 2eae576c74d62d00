//! What is being collected for a new session's first message: a file for each project in `trays/`.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_platform::store::{Folder, StoreError, Versioned};
use xxhash_rust::xxh3::xxh3_128;

use crate::data::as_text;
use crate::reply_note;

/// A first message is one argument of a command, and Linux allows those 128 KiB.
pub const MAX_MESSAGE_BYTES: usize = 120 << 10;

/// One thing in a tray.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TrayItem {
    /// The user's own words.
    Note {
        /// The words.
        text: String,
    },
    /// A file, as it was when it was added.
    File {
        /// Where it was.
        path: String,
        /// What it held.
        text: String,
    },
    /// What another session's agent said.
    Reply {
        /// That session's short id.
        session: String,
        /// What it said.
        text: String,
    },
}

/// Why a tray is as it was.
#[derive(Debug, thiserror::Error)]
pub enum TrayError {
    /// A file cannot be read.
    #[error("{}: {source}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// A file is binary, or in an old encoding.
    #[error("{} is not text in UTF-8 or UTF-16", path.display())]
    NotText {
        /// The file.
        path: PathBuf,
    },
    /// It would be too much to start a session with.
    #[error("a first message is limited to 120 KiB")]
    TooLong,
    /// There is no item of this number.
    #[error("the tray has no item {0}")]
    NoItem(usize),
    /// There is nothing in it.
    #[error("the tray is empty")]
    Empty,
    /// It cannot be read or saved.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl TrayItem {
    /// Reads a text file.
    pub fn file(path: &Path) -> Result<Self, TrayError> {
        // UTF-16 takes twice the room.
        let mut bytes = Vec::new();
        let limit = 2 * MAX_MESSAGE_BYTES;
        File::open(path)
            .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
            .map_err(|source| TrayError::Unreadable { path: path.to_owned(), source })?;
        match encoding_rs::UTF_8.decode(&bytes) {
            _ if bytes.len() > limit => Err(TrayError::TooLong),
            (text, _, false) if !text.contains('\0') => Ok(Self::File {
                path: path.to_string_lossy().into_owned(),
                text: text.into_owned(),
            }),
            _ => Err(TrayError::NotText { path: path.to_owned() }),
        }
    }

    fn render(&self) -> String {
        match self {
            Self::Note { text } => text.trim().to_owned(),
            Self::Reply { session, text } => reply_note(session, text).trim_end().to_owned(),
            Self::File { path, text } => {
                let text = as_text(text);
                let longest_run = text
                    .split(|character| character != '`')
                    .map(str::len)
                    .max()
                    .unwrap_or_default();
                let fence = "`".repeat(3.max(longest_run + 1));
                format!(
                    "The file {}:\n\n{fence}\n{text}\n{fence}",
                    as_text(path).replace('\n', " ")
                )
            }
        }
    }
}

/// The items in order, and then the prompt.
pub fn first_message(items: &[TrayItem], prompt: Option<&str>) -> Result<String, TrayError> {
    let parts: Vec<String> =
        items.iter().map(TrayItem::render).chain(prompt.map(str::to_owned)).collect();
    Some(parts.join("\n\n"))
        .filter(|message| message.len() <= MAX_MESSAGE_BYTES)
        .ok_or(TrayError::TooLong)
}

/// A stored format: every release must read what earlier ones wrote.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Saved {
    items: Vec<TrayItem>,
    /// What was last taken out all at once.
    last: Vec<TrayItem>,
}

impl Versioned for Saved {
    const VERSION: u32 = 1;
}

/// One project's tray. Its items are numbered from 1.
#[derive(Debug)]
pub struct TrayStore {
    folder: Folder<Saved>,
    file: String,
}

impl TrayStore {
    /// The tray in a state folder for the project that this path stands for.
    pub fn new(state: &Path, project: &Path) -> Self {
        let file = format!("{:032x}", xxh3_128(project.as_os_str().as_bytes()));
        Self { folder: Folder::new(state.join("trays")), file }
    }

    /// What is in it.
    pub fn items(&self) -> Result<Vec<TrayItem>, TrayError> {
        Ok(self.folder.read(&self.file)?.unwrap_or_default().items)
    }

    /// Puts items at the end.
    pub fn add(&self, items: Vec<TrayItem>) -> Result<(), TrayError> {
        self.change(|saved| {
            saved.items.extend(items);
            first_message(&saved.items, None).map(drop)
        })
    }

    /// Gives an item another number, or else the last.
    pub fn move_item(&self, number: usize, to: usize) -> Result<(), TrayError> {
        self.change(|saved| {
            let item = saved.take(number)?;
            saved.items.insert(to.saturating_sub(1).min(saved.items.len()), item);
            Ok(())
        })
    }

    /// Takes an item out.
    pub fn remove(&self, number: usize) -> Result<(), TrayError> {
        self.change(|saved| saved.take(number).map(drop))
    }

    /// Takes out those of its items that are among `used`, and keeps them for [`restore`](Self::restore).
    pub fn clear(&self, used: &[TrayItem]) -> Result<(), TrayError> {
        self.change(|saved| {
            let taken: Vec<TrayItem> =
                saved.items.extract_if(.., |item| used.contains(item)).collect();
            if !taken.is_empty() {
                saved.last = taken;
            }
            Ok(())
        })
    }

    /// Puts back what was last cleared, before what is there now.
    pub fn restore(&self) -> Result<(), TrayError> {
        self.change(|saved| {
            saved.items.splice(..0, saved.last.drain(..));
            Ok(())
        })
    }

    fn change(
        &self,
        change: impl FnOnce(&mut Saved) -> Result<(), TrayError>,
    ) -> Result<(), TrayError> {
        let lock = self.folder.lock()?;
        let mut saved = self.folder.read(&self.file)?.unwrap_or_default();
        change(&mut saved)?;
        Ok(lock.update(&self.file, |_| Some(saved))?)
    }
}

impl Saved {
    fn take(&mut self, number: usize) -> Result<TrayItem, TrayError> {
        let is_there = (1..=self.items.len()).contains(&number);
        is_there.then(|| self.items.remove(number - 1)).ok_or(TrayError::NoItem(number))
    }
}
