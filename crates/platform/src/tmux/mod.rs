//! Panes and windows: the [`Multiplexer`] seam, and [`Tmux`] behind it.

mod launcher;
mod program;
mod servers;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use towpath_session_model::Screen;

use crate::RunError;
pub use program::Tmux;
pub use servers::Server;

/// What Towpath needs of tmux.
pub trait Multiplexer: Send + Sync {
    /// Every pane that has a live program. With no server running there are none.
    fn panes(&self) -> Result<Vec<Pane>, TmuxError>;

    /// The user's servers, and those that have ended and left their socket.
    fn servers(&self) -> Vec<Server>;

    /// Opens a window without switching to it, and first its session if there is none of that name.
    ///
    /// tmux allows duplicates, so hold a lock from looking for a tag until this returns.
    fn open(&self, window: &Window) -> Result<Pane, TmuxError>;

    /// Sets a pane's [`item`](Pane::item), which must be one line.
    fn mark(&self, pane: &Pane, item: &str) -> Result<(), TmuxError>;

    /// What a pane's program shows. None if it takes no input now, as while someone scrolls back.
    fn screen(&self, pane: &Pane) -> Result<Option<Screen>, TmuxError>;

    /// Pastes text into a pane, without its control characters or a last newline.
    fn paste(&self, pane: &Pane, text: &str) -> Result<(), TmuxError>;

    /// Presses Backspace this many times in that pane and no other.
    fn press_backspace(&self, pane: &Pane, times: usize) -> Result<(), TmuxError>;

    /// Presses Enter in that pane and no other.
    fn press_enter(&self, pane: &Pane) -> Result<(), TmuxError>;
}

/// tmux did not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum TmuxError {
    /// It could not be run, or did not answer in time.
    #[error(transparent)]
    Run(#[from] RunError),
    /// It refused, in these words.
    #[error("tmux failed: {0}")]
    Refused(String),
}

/// A pane of the tmux server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Pane {
    /// Its id, such as `%7`, which is the only safe way to name it to tmux.
    pub id: String,
    /// The session that it is in.
    pub session: SessionName,
    /// The pid of the program that was started in it.
    pub pid: u32,
    /// The pid of the server.
    pub server_pid: u32,
    /// What Towpath opened it for, if Towpath did.
    #[serde(skip)]
    pub tag: Option<String>,
    /// What its agent was last asked to look into.
    #[serde(skip)]
    pub item: Option<String>,
    /// Whether a terminal is showing its window.
    #[serde(skip)]
    pub is_in_view: bool,
}

impl Pane {
    /// A pane with no tag.
    pub fn new(id: impl Into<String>, session: SessionName, pid: u32, server_pid: u32) -> Self {
        Self { id: id.into(), session, pid, server_pid, tag: None, item: None, is_in_view: false }
    }
}

/// A window to open. No part of it is expanded by a shell or by tmux, or is among tmux's arguments but its names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    /// The session to open it in.
    pub session: SessionName,
    /// The name to show.
    pub name: String,
    /// The program's absolute path, and its arguments.
    pub argv: Vec<String>,
    /// The folder to run it in.
    pub cwd: PathBuf,
    /// Its variables, besides those that describe its pane.
    pub env: BTreeMap<OsString, OsString>,
    /// If set, it has the server's variables too, except for these.
    pub inherits_except: Option<Vec<String>>,
    /// What to know its pane by later. Unlike a name, this survives renaming.
    pub tag: Option<String>,
}

impl Window {
    /// A window with no name, variables or tag.
    pub fn new(session: SessionName, argv: Vec<String>, cwd: PathBuf) -> Self {
        Self {
            session,
            name: String::new(),
            argv,
            cwd,
            env: BTreeMap::new(),
            inherits_except: None,
            tag: None,
        }
    }
}

/// The name of a tmux session. It has `_` in place of each `.` and `:`, and no `\` before a `$`, so that it is the same in every version of tmux.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct SessionName(String);

/// Text that cannot be a [`SessionName`].
#[derive(Debug, thiserror::Error)]
#[error("the name of a tmux session is 1 to 256 bytes, with no control character")]
pub struct InvalidSessionName;

impl SessionName {
    /// The name as a person would type it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether someone chose it. tmux numbers the others, anew for each server.
    pub fn is_chosen(&self) -> bool {
        !self.0.bytes().all(|byte| byte.is_ascii_digit())
    }

    /// The session in a target such as `work:@1.%2`, as tmux prints it.
    pub fn of_target(target: &str) -> Option<Self> {
        Self::as_printed(target.rsplit_once(':')?.0)
    }

    /// tmux stores a name with `\` doubled. Some versions put `\` before a `$`, and 3.4 does so twice.
    fn as_printed(name: &str) -> Option<Self> {
        name.replace(r"\\", r"\").parse().ok()
    }
}

impl TryFrom<String> for SessionName {
    type Error = InvalidSessionName;

    fn try_from(name: String) -> Result<Self, InvalidSessionName> {
        let is_valid = (1..=256).contains(&name.len()) && !name.contains(char::is_control);
        if !is_valid {
            return Err(InvalidSessionName);
        }
        let mut pieces = Vec::from_iter(name.split('$'));
        let last = pieces.len() - 1;
        pieces[..last].iter_mut().for_each(|piece| *piece = piece.trim_end_matches('\\'));
        Ok(Self(without_separators(&pieces.join("$"))))
    }
}

/// These divide the parts of a target. Versions of tmux replace them in a name, keep them or refuse them.
fn without_separators(name: &str) -> String {
    name.replace(['.', ':'], "_")
}

impl FromStr for SessionName {
    type Err = InvalidSessionName;

    fn from_str(name: &str) -> Result<Self, InvalidSessionName> {
        name.to_owned().try_into()
    }
}

impl fmt::Display for SessionName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_the_same_typed_and_printed() {
        assert_eq!(SessionName::of_target(r"a\\b_\$c:@1.%2"), r"a\b.$c".parse().ok());
        assert_eq!(SessionName::of_target(r"a.b:\\$c:@1.%2"), "a.b:$c".parse().ok());
        assert!(["", "a\nb"].iter().all(|name| name.parse::<SessionName>().is_err()));
        assert!(!SessionName::of_target("12:@1.%2").unwrap().is_chosen());
    }
}
