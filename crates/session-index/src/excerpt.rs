//! The only way from a transcript's text into the cache or a result: masked first, then cut.

use std::borrow::Cow;

use towpath_session_model::{DiffLine, FileEdit, Text, ToolCall, mask_secret_lines, mask_secrets};

pub(crate) const TITLE_CHARS: usize = 120;
pub(crate) const PROMPT_CHARS: usize = 400;
pub(crate) const EXCHANGE_CHARS: usize = 2000;

pub(crate) const MESSAGE_BYTES: usize = 1 << 20;

/// Room for a secret that lies across the place where a text is cut.
const MARGIN_BYTES: usize = 1024;
/// Room for the longest excerpt in any script.
const DRAFT_BYTES: usize = 4 * EXCHANGE_CHARS + MARGIN_BYTES;

/// All of a message, up to a size that only a pasted file reaches.
pub(crate) fn whole(text: Text<'_>) -> String {
    start(text, |head| mask_secrets(head.trim()))
}

/// The same for what a tool printed. Colours go first, since one inside a secret would hide it.
pub(crate) fn output(text: Text<'_>) -> String {
    start(text, |head| {
        let plain = String::from_iter(anstream::adapter::strip_str(head.trim_end()));
        mask_secret_lines(&plain).into_owned().into()
    })
}

/// What a tool is given, other than files and their text: its command, its arguments or its subject.
pub(crate) fn given(call: &ToolCall<'_>) -> String {
    match call.action.command() {
        [] if call.arguments.is_null() => whole(call.subject),
        [] => whole(call.arguments.to_lines().as_str().into()),
        words => command(words),
    }
}

/// Joined before it is masked, since an argument may be known for a secret only by the one before it.
fn command(words: &[Text<'_>]) -> String {
    let words = Vec::from_iter(words.iter().map(|word| word.head(MESSAGE_BYTES + MARGIN_BYTES)));
    whole(words.join(" ").as_str().into())
}

fn start(text: Text<'_>, mask: impl Fn(&str) -> Cow<'_, str>) -> String {
    let head = text.head(MESSAGE_BYTES + MARGIN_BYTES);
    let masked = mask(&head);
    if head.len() <= MESSAGE_BYTES {
        return masked.into_owned();
    }
    format!("{}…", &masked[..masked.floor_char_boundary(masked.len().saturating_sub(MARGIN_BYTES))])
}

/// Masking must see the lines without their signs, as the file has them, and a key spans many lines.
pub(crate) fn diff(edit: &FileEdit<'_>) -> String {
    let mut signs = Vec::new();
    let mut text = String::new();
    edit.change.for_each_line(|line| {
        let (sign, line) = match line {
            DiffLine::Header(line) => ("", line),
            DiffLine::Context(line) => (" ", line),
            DiffLine::Added(line) => ("+", line),
            DiffLine::Removed(line) => ("-", line),
        };
        signs.push(sign);
        text.extend([line, "\n"]);
    });
    let masked = mask_secret_lines(&text);
    signs.into_iter().zip(masked.lines()).flat_map(|(sign, line)| [sign, line, "\n"]).collect()
}

/// The start of a text, not yet masked. Most are replaced by a later one before that is needed.
pub(crate) struct Draft(String);

impl Draft {
    pub(crate) fn new(text: Text<'_>) -> Self {
        Self(text.head(DRAFT_BYTES).into_owned())
    }

    pub(crate) fn has_words(&self) -> bool {
        self.0.chars().any(char::is_alphabetic)
    }

    pub(crate) fn excerpt(&self, chars: usize) -> String {
        cut(&mask_secrets(self.0.trim()), chars)
    }

    /// The text on one line, or none if it is blank.
    pub(crate) fn title(&self) -> Option<String> {
        let masked = mask_secrets(&self.0);
        let words = without_paste_tags(&masked).flat_map(str::split_whitespace).take(TITLE_CHARS);
        let line = words.collect::<Vec<_>>().join(" ");
        (!line.is_empty()).then(|| cut(&line, TITLE_CHARS))
    }
}

/// Splits a text around the tags that mark where a long paste begins and ends.
fn without_paste_tags(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split("<pasted_content").flat_map(|piece| piece.split("</pasted_content"));
    pieces.enumerate().map(|(index, piece)| match piece.split_once('>') {
        Some((_, after_tag)) if index > 0 => after_tag,
        _ => piece,
    })
}

pub(crate) fn cut(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_across_the_cut_is_masked_whole() {
        let text = format!("{} ghp_{}", "x".repeat(PROMPT_CHARS - 12), "a1".repeat(18));
        assert!(Draft::new(text.as_str().into()).excerpt(PROMPT_CHARS).ends_with("x [masked]"));
    }

    #[test]
    fn a_title_is_one_line_without_paste_tags() {
        let prompt =
            "Why?\n\n<pasted_content id=\"1\">\nrefused\n</pasted_content id=\"1\">\n a > b";
        assert_eq!(Draft::new(prompt.into()).title().unwrap(), "Why? refused a > b");
        assert_eq!(Draft::new(" \n".into()).title(), None);
    }
}
