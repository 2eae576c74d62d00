//! Which files under the Codex home are rollouts.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;

use towpath_session_model::{Discovery, Role, SessionId, Transcript};

/// Rollouts are filed by year, month and day.
const FOLDER_DEPTH: u32 = 3;

pub(crate) fn discover(root: &Path) -> Discovery {
    let mut found = Discovery::default();
    add_rollouts(&mut found, &root.join("sessions"), FOLDER_DEPTH, false);
    add_rollouts(&mut found, &root.join("archived_sessions"), FOLDER_DEPTH, true);
    let index = root.join("session_index.jsonl");
    if index.exists() {
        let id = "session_index".parse().expect("the name is a valid id");
        found.transcripts.push(Transcript::new(index, id, Role::Index));
    }
    found
}

fn add_rollouts(found: &mut Discovery, folder: &Path, depth: u32, is_archived: bool) {
    let entries = found.list(folder);
    let names: Vec<_> = entries.iter().map(std::fs::DirEntry::file_name).collect();
    let present: HashSet<&OsStr> = names.iter().map(AsRef::as_ref).collect();
    for (entry, name) in entries.iter().zip(&names) {
        let Some(name) = name.to_str() else { continue };
        let plain = name.strip_suffix(".zst");
        // Resuming unpacks a rollout, and for a moment both files exist.
        if plain.is_some_and(|plain| present.contains(OsStr::new(plain))) {
            continue;
        }
        if let Some(id) = thread_id(plain.unwrap_or(name)) {
            let mut transcript = Transcript::new(entry.path(), id, Role::Main);
            transcript.is_archived = is_archived;
            found.transcripts.push(transcript);
        } else if depth > 0 {
            add_rollouts(found, &entry.path(), depth - 1, is_archived);
        }
    }
}

/// The thread that a file named `rollout-<time>-<thread id>[_<rollout id>].jsonl` belongs to.
pub(crate) fn thread_id(name: &str) -> Option<SessionId> {
    let stem = name.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
    let ids = stem.get("2026-01-31T09-30-00-".len()..)?;
    ids.split('_').next()?.parse().ok()
}
