//! The text that is collected for a new session's first message.

use std::path::{Path, PathBuf};

use towpath_agent_messages::{TrayError, TrayItem, TrayStore};
use towpath_merge_engine::Repository;
use towpath_session_model::SessionQuery;

use super::Towpath;
use crate::Error;
use crate::documents::{SCHEMA_VERSION, Tray};

/// Something to do to the tray. Its items are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrayChange {
    /// Add the user's own words.
    Note(String),
    /// Add what these text files hold now.
    Files(Vec<PathBuf>),
    /// Add the last reply of this session.
    Reply(SessionQuery),
    /// Give the item of the first number the second.
    Move(usize, usize),
    /// Take an item out.
    Remove(usize),
    /// Take them all out.
    Clear,
    /// Put back what the last start or clearing took out.
    Restore,
}

impl Towpath {
    /// The tray of the environment's repository, after any change.
    pub fn tray(&self, change: Option<TrayChange>) -> Result<Tray, Error> {
        let tray = self.tray_of(&self.repository(self.environment.cwd())?);
        let file = |path: &Path| {
            let path = self.environment.cwd().join(path);
            TrayItem::file(&path.canonicalize().unwrap_or(path))
        };
        match change {
            Some(TrayChange::Note(text)) => tray.add(vec![TrayItem::Note { text }])?,
            Some(TrayChange::Files(paths)) => {
                tray.add(paths.iter().map(|path| file(path)).collect::<Result<_, TrayError>>()?)?
            }
            Some(TrayChange::Reply(session)) => {
                let (session, text) = self.last_reply(session)?;
                tray.add(vec![TrayItem::Reply { session: session.short_id, text }])?;
            }
            Some(TrayChange::Move(number, to)) => tray.move_item(number, to)?,
            Some(TrayChange::Remove(number)) => tray.remove(number)?,
            Some(TrayChange::Clear) => tray.clear(&tray.items()?)?,
            Some(TrayChange::Restore) => tray.restore()?,
            None => {}
        }
        Ok(Tray {
            schema_version: SCHEMA_VERSION,
            items: tray.items()?,
            warnings: self.config_warnings.clone(),
        })
    }

    pub(super) fn tray_of(&self, repository: &Repository) -> TrayStore {
        TrayStore::new(&self.folders.state, repository.git_folder())
    }
}
