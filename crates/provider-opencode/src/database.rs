//! Sessions in `opencode.db`.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use towpath_provider_support::database::{self, Cell, Reader};
use towpath_session_model::{Role, Storage, Timestamp, Transcript, Version};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::export::{Info, Lines, Row, Times};

/// Reading every part would take as long as reading the database. The client counts each change to a
/// session in `event_sequence`. Versions that do not are known by the newest rows, where their changes are.
const VERSIONS: &str = "
    SELECT id, parent_id, time_archived, time_updated, title, directory, revert, {counter},
        (SELECT time_updated || ' ' || octet_length(data) || id FROM message
            WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1),
        (SELECT time_updated || ' ' || octet_length(data) || id FROM part
            WHERE session_id = session.id ORDER BY rowid DESC LIMIT 1)
    FROM session";
const COUNTER: &str = "(SELECT seq FROM event_sequence WHERE aggregate_id = session.id)";

const INFO: &str = "
    SELECT slug, project_id, directory, parent_id, title, version, permission, revert, time_created, time_archived
    FROM session WHERE id = ?";

/// A fork copies messages with their times. Its parent is the one that made the last of those.
const PARENT: &str = "
    WITH copied AS MATERIALIZED (
        SELECT max(message.time_created) AS at FROM session JOIN message ON session_id = session.id
        WHERE session.id = ? AND message.time_created < session.time_created)
    SELECT session.id FROM copied CROSS JOIN session CROSS JOIN message
    WHERE at IS NOT NULL AND session.time_created <= at AND session_id = session.id AND message.time_created = at
    LIMIT 1";

pub(crate) fn sessions(path: &Path) -> io::Result<Vec<Transcript>> {
    database::read(path, |reader| {
        let counter = if reader.has_table("event_sequence")? { COUNTER } else { "NULL" };
        // A layout that cannot be exported is one problem, and not one for each session.
        reader.for_each(INFO, &[""], |[]| ())?;
        let mut transcripts = Vec::new();
        reader.for_each(&VERSIONS.replace("{counter}", counter), &[], |cells| {
            transcripts.extend(transcript(path, cells));
        })?;
        Ok(transcripts)
    })
}

fn transcript(path: &Path, cells: [Cell<'_>; 10]) -> Option<Transcript> {
    let [id, parent, archived, updated, ..] = cells;
    let fingerprint = cells.iter().fold(0, |hash: u64, cell| {
        xxh3_64_with_seed(
            cell.bytes(),
            hash.wrapping_add_signed(cell.integer().unwrap_or_default()),
        )
    });
    let updated = Timestamp::from_unix_millis(updated.integer().unwrap_or_default());
    let key = id.text()?.to_owned();
    let role = if parent.text().is_some() { Role::Subagent } else { Role::Main };
    let mut transcript = Transcript::new(path.to_owned(), key.parse().ok()?, role);
    transcript.parent = parent.text().and_then(|parent| parent.parse().ok());
    transcript.is_archived = archived.integer().is_some_and(|at| at > 0);
    Some(
        transcript.stored_as(Storage::Rows { key, version: Version::new(0, updated, fingerprint) }),
    )
}

pub(crate) fn export(transcript: &Transcript) -> io::Result<Vec<u8>> {
    let id = transcript.id.as_str();
    let row = |id: Cell<'_>, data: Cell<'_>| Row {
        id: id.text().unwrap_or_default().to_owned(),
        data: data.bytes().to_owned(),
    };
    database::read(&transcript.path, |reader| {
        let mut parent = None;
        reader.for_each(PARENT, &[id], |[id]| parent = id.text().map(str::to_owned))?;
        let mut lines = Lines::new(&info(reader, id)?, parent.as_deref());

        let mut parts = HashMap::<Vec<u8>, Vec<Row>>::new();
        let query = "SELECT message_id, id, data FROM part WHERE session_id = ?";
        reader.for_each(query, &[id], |[message, id, data]| {
            parts.entry(message.bytes().to_owned()).or_default().push(row(id, data));
        })?;
        let query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id";
        reader.for_each(query, &[id], |[id, data]| {
            let mut parts = parts.remove(id.bytes()).unwrap_or_default();
            parts.sort_by(|left, right| left.id.cmp(&right.id));
            lines.push(&row(id, data), &parts);
        })?;
        Ok(lines.0)
    })
}

fn info(reader: &Reader<'_>, id: &str) -> io::Result<Info> {
    let text = |cell: Cell<'_>| String::from_utf8_lossy(cell.bytes()).into_owned();
    let mut info = None;
    reader.for_each(INFO, &[id], |cells| {
        let [
            slug,
            project,
            directory,
            parent,
            title,
            version,
            permission,
            revert,
            created,
            archived,
        ] = cells;
        info = Some(Info {
            id: id.to_owned(),
            slug: text(slug),
            project: text(project),
            directory: text(directory),
            parent: parent.text().map(str::to_owned),
            title: text(title),
            version: text(version),
            permission: serde_json::from_slice(permission.bytes()).ok(),
            revert: serde_json::from_slice(revert.bytes()).ok(),
            time: Times {
                created: created.integer().unwrap_or_default(),
                archived: archived.integer(),
            },
        });
    })?;
    info.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the session has just been deleted"))
}
