//! Everything that can happen to the dashboard.

use std::path::PathBuf;
use std::sync::mpsc::Sender;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use towpath::Error;
use towpath::documents::{Branches, DaemonStatus, Land, Preview, Prs, Search, Show};
use towpath::index::ReadProgress;
use towpath_render::progress::News;
use towpath_render::sheet::Sheet;

use crate::views::listing::Listing;
use crate::work::{Errand, Outcome};

pub(crate) enum Message {
    Key(Key),
    Paste(String),
    Reading(ReadProgress),
    Sessions(Result<Listing, Error>),
    Found(Result<Search, Error>),
    Shown(Box<Result<Show, Error>>),
    Repositories(Vec<PathBuf>),
    Branches(PathBuf, Result<Branches, Error>),
    Order(PathBuf, Result<Land, Error>),
    Previewed(Box<Result<Preview, Error>>),
    Prs(Result<Prs, Error>),
    Daemon(Box<Result<DaemonStatus, Error>>),
    /// From the change that is running.
    Progress(News),
    Question(String, Sender<bool>),
    Changed(Sheet),
    Ran(Errand, Result<Outcome, Error>),
    Signal(i32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Key {
    Char(char),
    Control(char),
    Enter,
    Escape,
    Backspace,
    Tab,
    BackTab,
    Up,
    Down,
    PageUp,
    PageDown,
    Home,
    End,
    Left,
    Right,
}

impl Key {
    pub(crate) fn of(event: KeyEvent) -> Option<Self> {
        Some(match event.code {
            KeyCode::Char(letter) if event.modifiers.contains(KeyModifiers::CONTROL) => {
                match letter {
                    'h' => Self::Backspace,
                    'j' => Self::Enter,
                    'n' => Self::Down,
                    'p' => Self::Up,
                    _ => Self::Control(letter),
                }
            }
            KeyCode::Char(_) if event.modifiers.contains(KeyModifiers::ALT) => return None,
            KeyCode::Char(character) => Self::Char(character),
            KeyCode::Enter => Self::Enter,
            KeyCode::Esc => Self::Escape,
            KeyCode::Backspace => Self::Backspace,
            KeyCode::Tab => Self::Tab,
            KeyCode::BackTab => Self::BackTab,
            KeyCode::Up => Self::Up,
            KeyCode::Down => Self::Down,
            KeyCode::PageUp => Self::PageUp,
            KeyCode::PageDown => Self::PageDown,
            KeyCode::Home => Self::Home,
            KeyCode::End => Self::End,
            KeyCode::Left => Self::Left,
            KeyCode::Right => Self::Right,
            _ => return None,
        })
    }
}
