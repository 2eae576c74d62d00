//! Which files under `projects/` are transcripts, and whose.

use std::fs::DirEntry;
use std::path::Path;

use towpath_session_model::{Discovery, Role, SessionId, Transcript};

/// Workflows keep their agents a few folders below `subagents/`.
const SUBAGENT_FOLDER_DEPTH: u32 = 3;

/// The client's own background calls, which some versions store like subagents.
const HELPER_PREFIXES: [&str; 3] = ["acompact-", "aprompt_suggestion-", "aside_question-"];

pub(crate) fn discover(projects: &Path) -> Discovery {
    let mut found = Discovery::default();
    for project in found.list(projects) {
        for entry in found.list(&project.path()) {
            match transcript(&entry) {
                Some(transcript) => found.transcripts.push(transcript),
                None => add_session_folder(&mut found, &entry),
            }
        }
    }
    found
}

fn add_session_folder(found: &mut Discovery, folder: &DirEntry) {
    if let Some(session) = folder.file_name().to_str().and_then(|name| name.parse().ok()) {
        add_subagents(found, &folder.path().join("subagents"), &session, SUBAGENT_FOLDER_DEPTH);
    }
}

fn add_subagents(found: &mut Discovery, folder: &Path, session: &SessionId, depth: u32) {
    for entry in found.list(folder) {
        if let Some(mut thread) = transcript(&entry).filter(|file| file.role != Role::Main) {
            thread.parent = Some(session.clone());
            found.transcripts.push(thread);
        } else if depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_subagents(found, &entry.path(), session, depth - 1);
        }
    }
}

fn transcript(entry: &DirEntry) -> Option<Transcript> {
    let name = entry.file_name();
    let stem = name.to_str()?.strip_suffix(".jsonl")?;
    let (id, role) = match stem.strip_prefix("agent-") {
        Some(id) if HELPER_PREFIXES.iter().any(|prefix| id.starts_with(prefix)) => {
            (id, Role::Helper)
        }
        Some(id) => (id, Role::Subagent),
        None => (stem, Role::Main),
    };
    Some(Transcript::new(entry.path(), id.parse().ok()?, role))
}
