//! Finding `@login` in Markdown.

use std::cell::LazyCell;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::Login;

/// Whether it has the whole login, outside code spans, fences and quoted lines.
pub(crate) fn mentions(markdown: &str, login: &Login) -> bool {
    let wanted = format!("@{}", login.as_str().to_ascii_lowercase());
    let markdown = markdown.to_ascii_lowercase();
    let code = LazyCell::new(|| code_ranges(&markdown));
    markdown.match_indices(&wanted).any(|(at, _)| {
        let before = &markdown[..at];
        let after = &markdown[at + wanted.len()..];
        is_whole_name(before, after)
            && !is_quoted(before)
            && !code.iter().any(|range| range.contains(&at))
    })
}

fn code_ranges(markdown: &str) -> Vec<Range<usize>> {
    Parser::new(markdown)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))))
        .map(|(_, range)| range)
        .collect()
}

/// Markdown takes the line after a quotation for part of it, but people write their answer there.
fn is_quoted(before: &str) -> bool {
    before.rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with('>'))
}

fn is_whole_name(before: &str, after: &str) -> bool {
    let is_in_name = |character: char| character.is_ascii_alphanumeric();
    !before.ends_with(|character| is_in_name(character) || character == '/')
        && !after.trim_start_matches(['-', '_', '/']).starts_with(is_in_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_login_in_prose_is_a_mention() {
        let yes = [
            "@Me",
            "(@me)",
            "cc @me.",
            "_@me_",
            "请@me看",
            "` @me",
            "`a` @me `b`",
            "```\nx\n```\n@me",
            "> x\r\n@me",
            "`\n\n@me `",
            "```a``` @me",
        ];
        let no = [
            "@me-two",
            "@me_corp",
            "@meg",
            "x@me",
            "@me/team",
            "site/@me",
            "`@me`",
            "`` ` @me ``",
            "`a\n@me`",
            " > @me",
            "~~~\n@me",
            "````\n```\n@me\n````",
        ];
        for text in yes.into_iter().chain(no) {
            assert_eq!(mentions(text, &"me".into()), yes.contains(&text), "{text:?}");
        }
    }
}
