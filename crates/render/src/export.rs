//! Outside text as part of a Markdown document, where it must not run, load or hide anything.

use std::collections::BTreeSet;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag};

use crate::text::{printable, printable_lines};

/// Escaping a tag can bring to light what it hid. Text that takes more rounds than this is shown as code.
const MAX_ROUNDS: usize = 8;

/// One line, with nothing in it taken for markup.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        escaped.extend("\\`*_[]<&#".contains(character).then_some('\\'));
        escaped.push(character);
    }
    escaped
}

pub fn code_span(text: &str) -> String {
    let ticks = "`".repeat(longest_tick_run(text) + 1);
    let padding = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{padding}{}{padding}{ticks}", printable(text))
}

pub fn code_block(text: &str) -> String {
    let fence = "`".repeat(longest_tick_run(text).max(2) + 1);
    format!("{fence}\n{}{fence}\n", printable_lines(text))
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

/// Markdown as it was written, except that it has no HTML and no images, its headings rank below the
/// document's own, and it leaves no code block open.
pub fn contained(markdown: &str) -> String {
    let mut text = printable_lines(markdown);
    for _ in 0..MAX_ROUNDS {
        let insertions = insertions(&text);
        if insertions.is_empty() {
            return text;
        }
        let mut changed = String::with_capacity(text.len());
        let mut done = 0;
        for (at, insertion) in insertions {
            changed.extend([&text[done..at], &insertion]);
            done = at;
        }
        text = changed + &text[done..];
    }
    code_block(markdown)
}

/// Where a tag or an image may start. A viewer may read tables or not, and the two differ on what is code.
fn live_markup(text: &str) -> BTreeSet<usize> {
    let starts_tag = |after: &str| {
        after.starts_with(|next: char| next.is_ascii_alphabetic() || "/!?".contains(next))
    };
    let tags = text.match_indices('<').filter(|(at, _)| starts_tag(&text[at + 1..]));
    let is_escaped =
        |at: usize| text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let starts = Vec::from_iter(
        tags.chain(text.match_indices("![")).map(|(at, _)| at).filter(|&at| !is_escaped(at)),
    );
    let mut live = BTreeSet::new();
    for options in [Options::empty(), Options::ENABLE_TABLES] {
        let events = Parser::new_ext(text, options).into_offset_iter();
        let code = events
            .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
        let code = Vec::from_iter(code.map(|(_, place)| place));
        let is_code = |at: &usize| {
            code.get(code.partition_point(|place| place.end <= *at))
                .is_some_and(|place| place.contains(at))
        };
        live.extend(starts.iter().filter(|at| !is_code(at)));
    }
    live
}

/// What to put where, in order.
fn insertions(text: &str) -> Vec<(usize, String)> {
    let mut insertions =
        Vec::from_iter(live_markup(text).into_iter().map(|at| (at, "\\".to_owned())));
    // A block that is left open runs on into this.
    let followed = format!("{text}\nnext");
    for (event, place) in Parser::new(&followed).into_offset_iter() {
        let written = &followed[place.clone()];
        match event {
            Event::Start(Tag::Heading { level, .. }) if level < HeadingLevel::H3 => {
                let underline = written.trim_end().trim_end_matches(['=', '-']).len();
                insertions.push(
                    if written.starts_with('#') && written.trim_end().lines().count() == 1 {
                        (place.start, "##".to_owned())
                    } else {
                        (place.start + underline, "\\".to_owned())
                    },
                );
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))
                if place.end > text.len() + 1 =>
            {
                let mark = if written.starts_with('~') { '~' } else { '`' };
                let fence = &written[..written.len() - written.trim_start_matches(mark).len()];
                insertions.push((text.len(), format!("{fence}\n")));
            }
            _ => {}
        }
    }
    insertions.sort();
    insertions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_cannot_load_hide_or_outrank_anything() {
        for (written, expected) in [
            ("**Fine** `a<b>`\n\n```html\n<p>\n```", "**Fine** `a<b>`\n\n```html\n<p>\n```\n"),
            ("## You\nsaid\n===", "#### You\nsaid\n\\===\n"),
            ("See ![x](https://a.b/c) <img src=x>", "See \\![x](https://a.b/c) \\<img src=x>\n"),
            ("![x][pix] \\\\<i> 1 < 2", "\\![x][pix] \\\\\\<i> 1 < 2\n"),
            ("a|b\n-|-\n`x | <img> y`", "a|b\n-|-\n`x | \\<img> y`\n"),
            ("<!-- hidden\n# Title", "\\<!-- hidden\n### Title\n"),
            ("````sh\nmake\n```", "````sh\nmake\n```\n````\n"),
        ] {
            assert_eq!(contained(written), expected);
        }
    }

    #[test]
    fn code_keeps_its_own_backticks() {
        assert_eq!(code_span("echo `id`"), "`` echo `id` ``");
        assert_eq!(code_block("```\nx"), "````\n```\nx\n````\n");
    }
}
