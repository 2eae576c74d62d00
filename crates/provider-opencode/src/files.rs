//! Sessions as versions up to 1.1 stored them: a file for each session, message and part.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use towpath_session_model::json::{self, Json};
use towpath_session_model::{Discovery, Role, SessionId, Storage, Transcript, Version, Warning};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::export::{Info, Lines, Row};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dated<'a> {
    #[serde(borrow)]
    time: Created<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Created<'a> {
    #[serde(borrow)]
    created: Json<'a>,
}

pub(crate) fn is_session(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// Adds those that are not among the `known` ones.
pub(crate) fn add_sessions(found: &mut Discovery, root: &Path, known: &HashSet<SessionId>) {
    for project in found.list(&root.join("storage/session")) {
        for path in json_files(found, &project.path()) {
            let Some(id) = name_of(&path).parse().ok().filter(|id| !known.contains(id)) else {
                continue;
            };
            match transcript(found, root, &path, id) {
                Ok(transcript) => found.transcripts.push(transcript),
                Err(error) => found.warnings.push(Warning::unreadable(path, &error)),
            }
        }
    }
}

fn transcript(
    found: &mut Discovery,
    root: &Path,
    path: &Path,
    id: SessionId,
) -> io::Result<Transcript> {
    let info = read_info(path)?;
    // Changes are to the last message, or add a file to the folder of messages.
    let messages = folder_of(root, "message", id.as_str());
    let last = json_files(found, &messages).pop();
    let parts =
        last.iter().flat_map(|last| json_files(found, &folder_of(root, "part", name_of(last))));
    let session = Version::from(&path.metadata()?);
    let fingerprint = Vec::from_iter(parts)
        .iter()
        .chain(&last)
        .chain([&messages])
        .filter_map(|file| Some(Version::from(&file.metadata().ok()?).fingerprint()))
        .fold(session.fingerprint(), |hash, file| xxh3_64_with_seed(&file.to_le_bytes(), hash));

    let key = id.to_string();
    let role = if info.parent.is_some() { Role::Subagent } else { Role::Main };
    let mut transcript = Transcript::new(path.to_owned(), id, role);
    transcript.parent = info.parent.and_then(|parent| parent.parse().ok());
    transcript.is_archived = info.time.archived.is_some_and(|at| at > 0);
    let version = Version::new(0, session.modified_at(), fingerprint);
    Ok(transcript.stored_as(Storage::Rows { key, version }))
}

pub(crate) fn export(root: &Path, transcript: &Transcript) -> io::Result<Vec<u8>> {
    let info = read_info(&transcript.path)?;
    let mut messages = rows(&folder_of(root, "message", transcript.id.as_str()))?;
    messages.sort_by_cached_key(time_of);
    let last_copied = messages.iter().filter_map(time_of).rfind(|&at| at < info.time.created);
    let parent = last_copied.and_then(|at| maker_of(root, transcript.path.parent()?, at));
    let mut lines = Lines::new(&info, parent.as_deref());
    for message in &messages {
        lines.push(message, &rows(&folder_of(root, "part", &message.id))?);
    }
    Ok(lines.0)
}

/// The session of a project that made a message at this time.
fn maker_of(root: &Path, project: &Path, at: i64) -> Option<String> {
    let files = json_files(&mut Discovery::default(), project);
    let mut older = Vec::from_iter(
        files.iter().filter_map(|file| Some((read_info(file).ok()?.time.created, file))),
    );
    older.retain(|&(created, _)| created <= at);
    older.sort();
    let has_it = |id: &&str| {
        let messages = rows(&folder_of(root, "message", id)).unwrap_or_default();
        messages.iter().any(|message| time_of(message) == Some(at))
    };
    older.iter().rev().map(|(_, file)| name_of(file)).find(has_it).map(str::to_owned)
}

fn time_of(message: &Row) -> Option<i64> {
    json::parse::<Dated<'_>>(&message.data).ok()?.time.created.integer()
}

fn read_info(path: &Path) -> io::Result<Info> {
    Ok(serde_json::from_slice(&read(path)?)?)
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let bytes = fs::read(path)?;
    Ok(bytes.strip_prefix("\u{FEFF}".as_bytes()).map(<[u8]>::to_vec).unwrap_or(bytes))
}

fn rows(folder: &Path) -> io::Result<Vec<Row>> {
    let mut listing = Discovery::default();
    let files = json_files(&mut listing, folder);
    if let Some(warning) = listing.warnings.first() {
        return Err(io::Error::other(warning.to_string()));
    }
    files.iter().map(|file| Ok(Row { id: name_of(file).to_owned(), data: read(file)? })).collect()
}

fn folder_of(root: &Path, kind: &str, owner: &str) -> PathBuf {
    root.join("storage").join(kind).join(owner)
}

/// In the order of their names, which for messages and parts is that of their times.
fn json_files(found: &mut Discovery, folder: &Path) -> Vec<PathBuf> {
    let paths = found.list(folder).into_iter().map(|entry| entry.path());
    let mut files = Vec::from_iter(paths.filter(|path| is_session(path)));
    files.sort();
    files
}

fn name_of(file: &Path) -> &str {
    file.file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}
