//! Which files under `.kiro` are sessions, and which are locks.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use towpath_provider_support::{Clients, Reach, option_value};
use towpath_session_model::json::Json;
use towpath_session_model::{
    Discovery, ProcessTable, Role, RunningProgram, SessionId, Sidecar, Storage, Transcript,
    Unknowable,
};

use crate::PROGRAM;

const TERMINAL: &str = "sessions/cli";
const EDITOR_LOG: &str = "messages.jsonl";

/// Each of Kiro's interfaces has a store of its own.
pub(crate) enum Interface {
    Terminal,
    Editor,
    Classic,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lock<'a> {
    #[serde(borrow)]
    pid: Json<'a>,
}

pub(crate) fn discover(root: &Path) -> Discovery {
    let mut found = Discovery::default();
    for folder in found.list(&root.join("sessions")) {
        for path in found.list(&folder.path()).iter().map(|entry| entry.path()) {
            let session =
                if folder.file_name() == "cli" { in_terminal(path) } else { in_editor(&path) };
            found.transcripts.extend(session);
        }
    }
    found
}

fn in_terminal(log: PathBuf) -> Option<Transcript> {
    let id = id_of(&log, ".jsonl")?;
    let sidecar = Sidecar::at(log.with_extension("json"));
    let mut transcript = Transcript::new(log, id, Role::Main);
    transcript.sidecar = sidecar;
    Some(transcript)
}

fn in_editor(folder: &Path) -> Option<Transcript> {
    let id = id_of(folder, "").filter(|id| id.as_str().starts_with("sess_"))?;
    let log = Some(folder.join(EDITOR_LOG)).filter(|log| log.exists())?;
    let mut transcript = Transcript::new(log, id, Role::Main);
    transcript.sidecar = Sidecar::at(folder.join("session.json"));
    Some(transcript)
}

fn id_of(path: &Path, suffix: &str) -> Option<SessionId> {
    path.file_name()?.to_str()?.strip_suffix(suffix)?.parse().ok()
}

/// This holds for a kept copy too, which lies in the same folders as its original did.
pub(crate) fn interface_of(transcript: &Transcript) -> Interface {
    let path = &transcript.path;
    if matches!(transcript.storage, Storage::Rows { .. }) {
        Interface::Classic
    } else if path
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(EDITOR_LOG.as_bytes()))
    {
        Interface::Editor
    } else if path.parent().is_some_and(|folder| folder.ends_with(TERMINAL)) {
        Interface::Terminal
    } else {
        Interface::Classic
    }
}

pub(crate) fn clients<'p>(
    root: &Path,
    processes: &'p dyn ProcessTable,
    running: &[RunningProgram],
) -> Result<Clients<'p>, Unknowable> {
    let named_by = |arguments: &[String]| option_value(arguments, &["--resume-id"])?.parse().ok();
    let mut clients = Clients::new(processes, PROGRAM, Reach::Anywhere, running, named_by);
    for file in Discovery::default().list(&root.join(TERMINAL)).iter().map(|entry| entry.path()) {
        let Some(id) = id_of(&file, ".lock") else { continue };
        match pid_in(&file) {
            Some(pid) => clients.add_lock(id, pid, &file)?,
            None => clients.add_listed(id),
        }
    }
    Ok(clients)
}

fn pid_in(lock: &Path) -> Option<u32> {
    let text = Sidecar::at(lock.to_owned())?.read().ok()?;
    let lock = Json::from(&*text);
    lock.integer().or_else(|| lock.read::<Lock<'_>>().pid.integer())?.try_into().ok()
}
