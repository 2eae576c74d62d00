//! Which files under `.gemini` are chats, and which folder each was launched in.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use towpath_session_model::json::{Json, Members};
use towpath_session_model::{Discovery, Role, SessionId, Sidecar, Storage, Text, Transcript};

/// A project is named after the last part of its folder's path, and this file has all of it.
pub(crate) const FOLDER_RECORD: &str = ".project_root";

/// The id is the first thing in a chat.
const HEADER_BYTES: u64 = 256;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Registry<'a> {
    #[serde(borrow)]
    projects: Members<'a, Text<'a>>,
}

pub(crate) fn discover(root: &Path) -> Discovery {
    let mut found = Discovery::default();
    for project in found.list(&root.join("tmp")) {
        let project = project.path();
        let paths = HashSet::<PathBuf>::from_iter(
            found.list(&project.join("chats")).iter().map(|entry| entry.path()),
        );
        let sidecar = Sidecar::at(project.join(FOLDER_RECORD))
            .or_else(|| Sidecar::at(root.join("projects.json")));
        let mut chats = Vec::new();
        for path in &paths {
            // Resuming a document copies all of it into lines, and leaves it.
            if paths.contains(&path.with_extension("jsonl"))
                && storage_of(path) == Some(Storage::Document)
            {
                continue;
            }
            if storage_of(path).is_some() {
                chats.extend(chat(path, None));
            } else if let Some(parent) =
                name_of(path).and_then(|name| name.parse::<SessionId>().ok())
            {
                chats.extend(
                    found
                        .list(path)
                        .iter()
                        .filter_map(|entry| chat(&entry.path(), Some(parent.clone()))),
                );
            }
        }
        chats.iter_mut().for_each(|chat| chat.sidecar.clone_from(&sidecar));
        found.transcripts.extend(chats);
    }
    found
}

fn storage_of(path: &Path) -> Option<Storage> {
    match path.extension()?.to_str()? {
        "jsonl" => Some(Storage::Lines),
        "json" => Some(Storage::Document),
        _ => None,
    }
}

fn name_of(path: &Path) -> Option<&str> {
    path.file_stem()?.to_str()
}

fn chat(path: &Path, parent: Option<SessionId>) -> Option<Transcript> {
    let storage = storage_of(path)?;
    let name = name_of(path)?;
    let mut transcript = if parent.is_some() {
        Transcript::new(path.to_owned(), name.parse().ok()?, Role::Subagent)
    } else {
        // The name has only the start of the id. That must do for a file whose header is lost.
        let start = name.strip_prefix("session-")?.rsplit('-').next()?;
        Transcript::new(path.to_owned(), id_in(path).or_else(|| start.parse().ok())?, Role::Main)
    };
    transcript.parent = parent;
    Some(transcript.stored_as(storage))
}

fn id_in(path: &Path) -> Option<SessionId> {
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return None;
    }
    let mut head = Vec::with_capacity(HEADER_BYTES as usize);
    File::open(path).ok()?.take(HEADER_BYTES).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(&head);
    head.split_once("\"sessionId\"")?.1.split('"').nth(1)?.parse().ok()
}

/// The folder that a chat was launched in. It is empty if the store does not say.
pub(crate) fn folder_of(transcript: &Transcript) -> String {
    let text =
        transcript.sidecar.as_ref().and_then(|sidecar| sidecar.read().ok()).unwrap_or_default();
    if !text.starts_with('{') {
        return text;
    }
    let chats = transcript.path.ancestors().find(|folder| folder.ends_with("chats"));
    let Some(project) = chats.and_then(Path::parent) else { return String::new() };
    let Members(projects) = Json::from(&*text).read::<Registry<'_>>().projects;
    let entry = projects
        .into_iter()
        .find(|(_, name)| project.file_name() == Some((*name.decode()).as_ref()));
    entry.map(|(folder, _)| folder.decode().into_owned()).unwrap_or_default()
}
