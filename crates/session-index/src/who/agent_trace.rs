//! The open Agent Trace format, version 0.1.0.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use towpath_session_model::{Timestamp, Warning, lossy_path};
use xxhash_rust::xxh3::xxh3_128;

use super::{FileBlame, Involvement, Provenance};

/// A record of which conversation is behind which lines. It holds no prompt, title or line of code.
#[derive(Clone, Debug, Serialize)]
pub struct AgentTrace {
    version: &'static str,
    id: String,
    timestamp: Timestamp,
    /// Ranges are places in this revision, so a file with uncommitted changes has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    vcs: Option<Revision>,
    tool: Tool,
    files: Vec<TracedFile>,
    /// The problems met, for which the format has no place.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Serialize)]
struct Revision {
    r#type: &'static str,
    revision: String,
}

#[derive(Clone, Debug, Serialize)]
struct Tool {
    name: &'static str,
    version: &'static str,
}

#[derive(Clone, Debug, Serialize)]
struct TracedFile {
    #[serde(serialize_with = "lossy_path")]
    path: PathBuf,
    conversations: Vec<Conversation>,
}

#[derive(Clone, Debug, Serialize)]
struct Conversation {
    url: String,
    contributor: Contributor,
    ranges: Vec<Range>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Contributor {
    r#type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    model_id: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
struct Range {
    start_line: u32,
    end_line: u32,
}

impl AgentTrace {
    /// The record of these lines, made `now`. Those with no session are left out.
    pub fn new(provenance: &Provenance, now: Timestamp) -> Self {
        let files = Vec::from_iter(provenance.files.iter().map(TracedFile::of));
        let revision = provenance.revision.clone();
        Self {
            version: "0.1.0",
            id: uuid(
                &postcard::to_stdvec(&(now, &revision, &files)).expect("a record is plain data"),
            ),
            timestamp: now,
            vcs: revision.map(|revision| Revision { r#type: "git", revision }),
            tool: Tool { name: "towpath", version: env!("CARGO_PKG_VERSION") },
            files,
            warnings: provenance.warnings.clone(),
        }
    }
}

impl TracedFile {
    fn of(file: &FileBlame) -> Self {
        let mut ranges = BTreeMap::<_, Vec<Range>>::new();
        for run in &file.runs {
            let Some(session) = &run.session else { continue };
            // A session that made the commit may have committed a person's lines.
            let r#type = if run.involvement == Some(Involvement::Wrote) { "ai" } else { "unknown" };
            let contributor = Contributor { r#type, model_id: run.model.clone() };
            let ranges = ranges.entry((session, contributor)).or_default();
            match ranges.last_mut().filter(|last| last.end_line + 1 == run.start_line) {
                Some(last) => last.end_line = run.end_line,
                None => ranges.push(Range { start_line: run.start_line, end_line: run.end_line }),
            }
        }
        let conversations =
            ranges.into_iter().map(|((session, contributor), ranges)| Conversation {
                url: format!("towpath://session/{}/{}", session.harness, session.id),
                contributor,
                ranges,
            });
        Self { path: file.path.clone(), conversations: conversations.collect() }
    }
}

/// Version 8, which is for ids made from a hash.
fn uuid(contents: &[u8]) -> String {
    let hex = format!("{:032x}", xxh3_128(contents));
    format!("{}-{}-8{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
