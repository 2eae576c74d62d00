//! The attachments in which the client records the instructions that it loaded.

use std::path::PathBuf;

use memchr::memmem;
use serde::Deserialize;
use towpath_prompt_state::Trace;
use towpath_session_model::Text;
use towpath_session_model::json::{self, TextOr};

const HEADING: &str = "Contents of ";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    #[serde(borrow)]
    subtype: Text<'a>,
    attachment: Attachment<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    path: Text<'a>,
    files: Vec<File<'a>>,
    content: TextOr<'a, Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File<'a> {
    #[serde(borrow)]
    path: Text<'a>,
}

pub(super) fn of(record: &[u8]) -> Vec<Trace> {
    let has = |word: &str| memmem::find(record, word.as_bytes()).is_some();
    if !has(r#""attachment""#) && !has("compact_boundary") {
        return Vec::new();
    }
    let Record { subtype, attachment } = json::parse(record).unwrap_or_default();
    let path = |text: Text<'_>| PathBuf::from(&*text.decode());
    match attachment.kind.as_written() {
        _ if subtype.as_written() == b"compact_boundary" => vec![Trace::Compacted],
        b"instructions" => {
            vec![Trace::Launched(attachment.files.iter().map(|file| path(file.path)).collect())]
        }
        b"nested_memory" => vec![Trace::Loaded(path(attachment.path))],
        b"hook_additional_context" => {
            let texts =
                attachment.content.items.into_iter().chain(attachment.content.text.non_empty());
            texts.flat_map(|text| of_context(&text.decode())).collect()
        }
        _ => Vec::new(),
    }
}

/// The client loads a nested `AGENTS.md` through a hook of its own.
fn of_context(text: &str) -> Vec<Trace> {
    if !text.starts_with(HEADING) {
        return vec![Trace::FromHook(text.to_owned())];
    }
    let paths = text.lines().filter_map(|line| line.strip_prefix(HEADING)?.strip_suffix(':'));
    paths.map(|path| Trace::Loaded(path.into())).collect()
}
