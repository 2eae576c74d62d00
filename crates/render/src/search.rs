//! The words for what a search found, and for what it did not.

use towpath::documents::Search;
use towpath::index::{Field, Hit, Snippet};
use towpath::model::words::series;

use crate::text::count;

/// Where a match is.
pub fn source(snippet: &Snippet) -> String {
    let field = match snippet.field {
        Field::Prompt => "you",
        Field::Reply => "agent",
        field => field.name(),
    };
    match snippet.field {
        Field::Command | Field::Edit | Field::Output if snippet.subagent.is_some() => {
            format!("subagent's {field}")
        }
        _ => field.to_owned(),
    }
}

/// `lacks retry, loop`, for a hit that does.
pub fn lacks(hit: &Hit) -> Option<String> {
    (!hit.missing.is_empty()).then(|| format!("lacks {}", hit.missing.join(", ")))
}

/// What was changed to find anything, if something was.
pub fn changes(found: &Search) -> Option<String> {
    let best = found.sessions.first().filter(|_| found.approximate)?;
    let corrected = found
        .corrections
        .iter()
        .map(|correction| format!("{} for {}", correction.searched, correction.typed));
    let mut changes = Vec::from_iter(corrected);
    if !best.missing.is_empty() {
        changes.push("only some of the words".to_owned());
    } else if changes.is_empty() {
        changes.push("the words far apart or in other forms".to_owned());
    }
    Some(series(changes.iter().map(String::as_str), "and"))
}

/// `titles, prompts and replies of 9 sessions`.
pub fn searched(found: &Search) -> String {
    let plural = |field: &Field| match field {
        Field::Reply => "replies".to_owned(),
        Field::Summary => "summaries".to_owned(),
        Field::Branch => "branches".to_owned(),
        Field::Output => "tool output".to_owned(),
        field => format!("{}s", field.name()),
    };
    let kinds = Vec::from_iter(found.searched.iter().map(plural));
    format!(
        "{} of {}",
        series(kinds.iter().map(String::as_str), "and"),
        count(found.sessions_searched.unwrap_or(0), "session")
    )
}
