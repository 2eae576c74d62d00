use std::ops::ControlFlow;

use towpath::documents::Search;
use towpath::index::{Field, Hit, SearchOptions};
use towpath_render::style::paint;
use towpath_render::table::{self, Cell, Column};
use towpath_render::text::{count, fit, fit_end, printable, wrap};
use towpath_render::{search, sessions, style};
use unicode_width::UnicodeWidthStr;

use super::filters;
use crate::arguments::SearchArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

/// With more, the best matches would scroll out of sight.
const SHOWN: usize = 20;
const LACKS_WIDTH: usize = 28;

const COLUMNS: [Column; 7] = [
    Column::new("HARNESS").dropped(1),
    Column::new("ID"),
    Column::new("FOLDER").of_paths().cut_to(10, 2).dropped(3),
    Column::new("BRANCH").cut_to(8, 2).dropped(0),
    Column::new("ACTIVE").dropped(4),
    Column::new("STATE").dropped(2),
    Column::new("TITLE").cut_to(16, 4),
];

pub(super) fn run(context: &Context, arguments: &SearchArguments) -> Result<(), Failure> {
    let query = query(arguments);
    let mut filter = filters::resolve(context, &arguments.filters)?;
    let is_limited = filter.limit.is_some();
    if !arguments.format.json {
        filter.limit.get_or_insert(SHOWN);
    }
    let mut options = SearchOptions::default();
    options.within.clone_from(&arguments.within);
    options.without.clone_from(&arguments.without);
    let mut found =
        context.towpath.search_with(&query, &filter, &options, &|_| ControlFlow::Continue(()))?;
    if arguments.format.json {
        let hits = std::mem::take(&mut found.sessions);
        return output::json_with_sessions(&found, &hits);
    }
    if found.matched == 0 {
        output::text(&miss(context, &query, &arguments.without, &found))?;
    } else if !found.sessions.is_empty() {
        let notice = search::changes(&found)
            .map(|changes| format!("No exact match. These are the nearest, with {changes}."));
        let notice = notice.map(|notice| paint(style::ATTENTION, printable(&notice)) + "\n");
        output::text(&(notice.unwrap_or_default() + &render(context, &found.sessions)))?;
    }
    if !is_limited && filter.offset == 0 && found.matched > SHOWN {
        output::hint(format!("these are the best {SHOWN}; --limit {} shows all", found.matched));
    }
    if found.approximate && found.filtered_out > 0 {
        output::hint(format!(
            "the filters leave out {} with a match",
            count(found.filtered_out, "session")
        ));
    }
    if found.matched > 0 && arguments.within.is_empty() && !found.searched.contains(&Field::Output)
    {
        output::hint("tool output and edits were not read; --in output,edit searches them");
    }
    filters::hint_put_away(found.archived_not_shown, found.hidden_not_shown);
    output::warnings(&found.warnings);
    Ok(())
}

fn miss(context: &Context, query: &str, without: &[String], found: &Search) -> String {
    if found.filtered_out > 0 {
        return format!(
            "The filters leave out {} with a match.\n",
            count(found.filtered_out, "session")
        );
    }
    if found.searched.is_empty() {
        return "The query has no word to look for. Punctuation alone is not searched, and not: only leaves out.\n"
            .to_owned();
    }
    let searched = format!("Searched the {}.", search::searched(found));
    let searched = wrap(&searched, context.width.unwrap_or(usize::MAX)).join("\n");
    let without = String::from_iter(without.iter().map(|word| format!(" without {word}")));
    format!("No session matches {}{}.\n{searched}\n", printable(query), printable(&without))
}

/// The shell takes the quotes off `towpath search "retry loop" webhook`, so they are put back.
fn query(arguments: &SearchArguments) -> String {
    let requote = |word: &String| {
        let was_quoted = !arguments.more.is_empty() && word.contains(' ') && !word.contains('"');
        if was_quoted { format!("\"{word}\"") } else { word.clone() }
    };
    [&arguments.query].into_iter().chain(&arguments.more).map(requote).collect::<Vec<_>>().join(" ")
}

fn render(context: &Context, hits: &[Hit]) -> String {
    let row = |hit: &Hit| -> [Cell; 7] {
        let [harness, id, folder, branch, _, _, active, state, title] =
            sessions::row(&context.viewpoint, &hit.session, context.width);
        [harness, id, folder, branch, active, state, title]
    };
    let table = table::render(
        &COLUMNS,
        &hits.iter().map(row).collect::<Vec<_>>(),
        context.width,
        output::has_colour(),
    );
    let snippets = hits.iter().map(|hit| line(hit, context.width));
    let lines = table.split_inclusive('\n').zip([None].into_iter().chain(snippets));
    lines.map(|(row, snippet)| row.to_owned() + &snippet.unwrap_or_default()).collect()
}

fn line(hit: &Hit, width: Option<usize>) -> Option<String> {
    let snippet = hit.snippet.as_ref()?;
    let lacks =
        search::lacks(hit).map(|lacks| format!("({}) ", fit(&printable(&lacks), LACKS_WIDTH)));
    let label = format!("  {}{}: ", lacks.unwrap_or_default(), search::source(snippet));
    let mut line = paint(style::QUIET, &label);
    let mut room = width.unwrap_or(usize::MAX).saturating_sub(label.width());
    for (index, part) in snippet.parts.iter().enumerate() {
        let text = match printable(&part.text) {
            text if part.is_match && !output::has_colour() => format!("[{text}]"),
            // On a narrow terminal, the words before the match give way to it.
            text if index == 0 && !part.is_match => fit_end(&text, room / 3 + 1).into_owned(),
            text => text.into_owned(),
        };
        // A part that only just fits would leave no room to show that the next is cut.
        let is_cut = text.width() + usize::from(index + 1 < snippet.parts.len()) > room;
        let shown = if is_cut { fit(&format!("{text}…"), room).into_owned() } else { text };
        room -= shown.width();
        line += &paint(if part.is_match { style::ATTENTION } else { style::PLAIN }, shown);
        if is_cut {
            break;
        }
    }
    Some(line + "\n")
}
