//! Banners on the user's desktop.

#[cfg(target_os = "linux")]
mod freedesktop;
#[cfg(any(test, target_os = "macos"))]
mod macos;

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use towpath_session_model::is_unsafe_character;

use crate::Programs;

const DEADLINE: Duration = Duration::from_secs(5);
const LINE_CHARS: usize = 160;

/// Something to tell the user. Its text is shown as it is, and never read as markup or as an option.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Banner {
    /// One with the same key is replaced.
    pub key: String,
    /// Its first line.
    pub title: String,
    /// The others.
    pub lines: Vec<String>,
    /// The absolute program, and its arguments, that a click runs. It must hold no outside text.
    pub on_click: Vec<String>,
    /// Whether a person is waiting to see it, and so can answer a request for permission. It need not stay.
    pub is_test: bool,
}

impl Banner {
    /// One with no other line, that a click does nothing to.
    pub fn new(key: impl Into<String>, title: impl Into<String>) -> Self {
        Self { key: key.into(), title: title.into(), ..Self::default() }
    }

    fn plain_title(&self) -> String {
        plain(&self.title)
    }

    fn plain_body(&self) -> String {
        Vec::from_iter(self.lines.iter().map(|line| plain(line))).join("\n")
    }
}

fn plain(line: &str) -> String {
    line.chars()
        .map(|character| if is_unsafe_character(character) { ' ' } else { character })
        .take(LINE_CHARS)
        .collect()
}

/// A banner was not shown, for this reason.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotifyError(pub String);

/// A way to show banners. Each call gives up after five seconds, except for a test.
pub trait Notifier: Send {
    /// What it is, for a person to read.
    fn name(&self) -> String;

    /// Shows one, in place of any with its key.
    fn show(&mut self, banner: &Banner) -> Result<(), NotifyError>;

    /// Takes away all of its banners but those with these keys, where that can be done.
    fn keep_only(&mut self, keys: &[&str]) -> Result<(), NotifyError>;

    /// True once what it was showing them with has ended, and taken them with it. Detect another then.
    fn is_gone(&self) -> bool {
        false
    }
}

/// The notifier of the desktop session that the user is logged in to. `variable` reads the environment, and
/// `memory` is a file through which it takes over the banners of one that was killed.
pub fn detect<'v>(
    programs: &Programs,
    memory: &Path,
    variable: impl Fn(&str) -> Option<&'v OsStr>,
) -> Result<Box<dyn Notifier>, NotifyError> {
    #[cfg(target_os = "linux")]
    return freedesktop::detect(programs, memory, variable);
    #[cfg(target_os = "macos")]
    {
        _ = (memory, variable);
        macos::detect(programs)
    }
}
