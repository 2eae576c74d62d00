//! The `@path` imports of an instruction file.

use std::path::Path;

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

const TEXT_EXTENSIONS: &str = "adoc bash c cfg cjs conf cpp cs css csv env go graphql h hpp htm html ini \
    java js json jsx kt lock log lua md mjs org php proto py rb rs rst scss sh sql swift tex text toml ts \
    tsx txt vue xml yaml yml zsh";

/// What may follow a path in a sentence.
const PUNCTUATION: [char; 9] = ['.', ',', ':', ';', '!', '?', ')', ']', '}'];

/// The paths as they are written. Code and comments have none.
pub(super) fn named_in(markdown: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut is_in_code = false;
    for event in TextMergeStream::new(Parser::new(markdown)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_code = true,
            Event::End(TagEnd::CodeBlock) => is_in_code = false,
            Event::Text(text) if !is_in_code => paths.extend(paths_in(&text)),
            // Markdown takes the rest of a comment's last line for HTML too.
            Event::Html(html) => {
                paths.extend(html.rsplit_once("-->").iter().flat_map(|(_, rest)| paths_in(rest)))
            }
            _ => {}
        }
    }
    paths
}

fn paths_in(text: &str) -> Vec<String> {
    // An escaped space is part of a path. No Markdown text holds a NUL.
    text.replace("\\ ", "\0").split_whitespace().filter_map(path_of).collect()
}

fn path_of(word: &str) -> Option<String> {
    let path = word.strip_prefix('@')?.split('#').next()?.trim_end_matches(PUNCTUATION);
    let is_path =
        path.starts_with(|first: char| first.is_ascii_alphanumeric() || "._-/~".contains(first));
    is_path.then(|| path.replace('\0', " "))
}

pub(super) fn is_text(path: &Path) -> bool {
    path.extension().is_none_or(|extension| {
        TEXT_EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
    })
}
