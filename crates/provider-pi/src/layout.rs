//! Which files are sessions.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use towpath_session_model::json::Json;
use towpath_session_model::{Discovery, Role, SessionId, Sidecar, Text, Transcript};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings<'a> {
    #[serde(borrow)]
    session_dir: Text<'a>,
}

/// They are in a folder for each project, unless they have been moved.
pub(crate) fn discover(sessions: &Path) -> Discovery {
    let mut found = Discovery::default();
    for entry in found.list(sessions) {
        let path = entry.path();
        let paths = match id_of(&path) {
            Some(_) => vec![path],
            None => found.list(&path).iter().map(|entry| entry.path()).collect(),
        };
        let session = |path: PathBuf| id_of(&path).map(|id| Transcript::new(path, id, Role::Main));
        found.transcripts.extend(paths.into_iter().filter_map(session));
    }
    found
}

/// The id of the session in `<time>_<id>.jsonl`. A user may choose one with a dot, which is a dash here.
pub(crate) fn id_of(file: &Path) -> Option<SessionId> {
    let (_, id) = file.file_name()?.to_str()?.strip_suffix(".jsonl")?.split_once('_')?;
    id.replace('.', "-").parse().ok()
}

/// None also for a relative one, which is another folder in each project.
pub(crate) fn folder_in_settings(root: &Path, home: Option<&Path>) -> Option<PathBuf> {
    let text = Sidecar::at(root.join("settings.json"))?.read().ok()?;
    let folder = Json::from(&*text).read::<Settings<'_>>().session_dir.decode();
    match folder.strip_prefix("~/") {
        Some(below) => Some(home?.join(below)),
        None => Some(PathBuf::from(&*folder)).filter(|folder| folder.is_absolute()),
    }
}
