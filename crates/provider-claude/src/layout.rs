//! Which files under `projects/` are transcripts, and whose.

use std::collections::HashSet;
use std::fs::DirEntry;
use std::path::{Component, Path};

use towpath_session_model::{Discovery, Role, SessionId, Storage, Transcript};

use crate::title_file;

/// The name of a project's folder is cut at this length, and then gets a hash.
const MAX_FOLDER_NAME: usize = 200;

/// The folders of the store in which an agent writes its plans, memories and lists of tasks.
const AGENT_FOLDERS: [&str; 5] = ["plans", "projects", "tasks", "teams", "todos"];

/// Workflows keep their agents a few folders below `subagents/`.
const SUBAGENT_FOLDER_DEPTH: u32 = 3;

/// The client's own background calls, which some versions store like subagents.
const HELPER_PREFIXES: [&str; 3] = ["acompact-", "aprompt_suggestion-", "aside_question-"];

pub(crate) fn discover(projects: &Path) -> Discovery {
    let mut found = Discovery::default();
    let mut folders = found.list(projects);
    drop_second_names(projects, &mut folders);
    for project in folders {
        for entry in found.list(&project.path()) {
            match transcript(&entry) {
                Some(transcript) => found.transcripts.push(transcript),
                None => add_session_folder(&mut found, &entry),
            }
        }
    }
    found
}

/// People link one project's folder to another's to share its sessions.
fn drop_second_names(projects: &Path, folders: &mut Vec<DirEntry>) {
    let mut targets = HashSet::new();
    folders.sort_by_cached_key(DirEntry::file_name);
    folders.retain(|folder| {
        if !folder.file_type().is_ok_and(|kind| kind.is_symlink()) {
            return true;
        }
        let Ok(target) = folder.path().canonicalize() else { return true };
        target.parent() != projects.canonicalize().ok().as_deref() && targets.insert(target)
    });
}

fn add_session_folder(found: &mut Discovery, folder: &DirEntry) {
    let name = folder.file_name();
    let Some(session) = name.to_str().and_then(|name| name.parse().ok()) else { return };
    let folder = folder.path();
    add_subagents(found, &folder.join("subagents"), &session, SUBAGENT_FOLDER_DEPTH);
    let title = folder.join(title_file::NAME);
    if title.is_file() {
        let transcript = Transcript::new(title, session, Role::Index);
        found.transcripts.push(transcript.stored_as(Storage::Document));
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

/// The name of a project's folder is the project's path, with a dash for each UTF-16 unit that is no
/// ASCII letter or digit.
pub(crate) fn is_stored_for(transcript: &Path, project: &Path) -> bool {
    let Some(name) = transcript.parent().and_then(Path::file_name) else { return false };
    let project = project.to_string_lossy();
    let expected = project
        .encode_utf16()
        .map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-'));
    let name = name.as_encoded_bytes().iter().copied();
    name.take(MAX_FOLDER_NAME).eq(expected.take(MAX_FOLDER_NAME))
}

/// In the temporary folder, each session has `claude-UID/PROJECT/ID/scratchpad` and `…/tasks`.
pub(crate) fn is_scratch(root: &Path, folder: &Path) -> bool {
    let Some(path) = folder.to_str() else { return false };
    if path.contains("/.claude/projects/") {
        return true;
    }
    let below_root = root.to_str().and_then(|root| path.strip_prefix(root)?.strip_prefix('/'));
    if let Some(below) = below_root {
        return below.split('/').next().is_some_and(|name| AGENT_FOLDERS.contains(&name));
    }
    if !path.contains("/claude") {
        return false;
    }
    let names = Vec::from_iter(folder.components().map(Component::as_os_str));
    let is_users = |name: &str| {
        let uid = name.strip_prefix("claude-");
        name == "claude" || uid.is_some_and(|uid| uid.parse::<u32>().is_ok())
    };
    let Some(top) = names.iter().position(|name| name.to_str().is_some_and(is_users)) else {
        return false;
    };
    let below = &names[top + 1..];
    below.first().is_some_and(|project| project.as_encoded_bytes().starts_with(b"-"))
        || below.iter().take(3).any(|name| *name == "scratchpad")
}
