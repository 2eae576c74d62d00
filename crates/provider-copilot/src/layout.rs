//! Which files under `.copilot` are sessions.

use std::io;
use std::path::{Path, PathBuf};

use towpath_session_model::{Discovery, Role, SessionId, Storage, Transcript};

pub(crate) const SESSIONS: &str = "session-state";
const EVENTS: &str = "events.jsonl";
const WORKSPACE: &str = "workspace.yaml";

pub(crate) fn discover(root: &Path) -> Discovery {
    let mut found = Discovery::default();
    for entry in found.list(&root.join(SESSIONS)) {
        let path = entry.path();
        let Some(id) = id_of(&path) else { continue };
        // The first versions had one file, and no folder.
        if path.extension().is_some_and(|extension| extension == "jsonl") {
            found.transcripts.push(Transcript::new(path, id, Role::Main));
        } else if may_exist(&path.join(EVENTS)) {
            found.transcripts.push(Transcript::new(path.join(EVENTS), id.clone(), Role::Main));
            if path.join(WORKSPACE).is_file() {
                found.transcripts.push(
                    Transcript::new(path.join(WORKSPACE), id, Role::Index)
                        .stored_as(Storage::Document),
                );
            }
        }
    }
    found
}

pub(crate) fn id_of(entry: &Path) -> Option<SessionId> {
    entry.file_name()?.to_str()?.trim_end_matches(".jsonl").parse().ok()
}

/// One that cannot be looked at is to be warned of.
fn may_exist(file: &Path) -> bool {
    let is_absent = |error: io::Error| {
        matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
    };
    !file.metadata().is_err_and(is_absent)
}

/// Not its locks, nor its snapshots of the project's files.
pub(crate) fn companions(transcript: &Path) -> Vec<PathBuf> {
    if !transcript.ends_with(EVENTS) {
        return Vec::new();
    }
    [WORKSPACE, "plan.md", "checkpoints", "files", "research"]
        .map(|name| transcript.with_file_name(name))
        .into()
}
