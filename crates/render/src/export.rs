//! Outside text as part of a Markdown document, where it must not run, load or hide anything.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};

use crate::text::{printable, printable_lines};

/// Escaping a tag can bring to light what it hid. Text that takes more rounds than this is shown as code.
const MAX_ROUNDS: usize = 8;

/// One line, with nothing in it taken for markup.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        escaped.extend("\\`*_[]<&#~|".contains(character).then_some('\\'));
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

/// What to put where, in order.
fn insertions(text: &str) -> Vec<(usize, String)> {
    let mut insertions = Vec::new();
    // A block that is left open runs on into this.
    let followed = format!("{text}\nnext");
    for (event, place) in Parser::new(&followed).into_offset_iter() {
        let written = &followed[place.clone()];
        match event {
            Event::Html(_) | Event::InlineHtml(_) => {
                let tags =
                    written.match_indices('<').filter(|(at, _)| !written[..*at].ends_with('\\'));
                insertions.extend(tags.map(|(at, _)| (place.start + at, "\\".to_owned())));
            }
            Event::Start(Tag::Image { .. }) => insertions.push((place.start, "\\".to_owned())),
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
