//! Colours for a line of code, from what most languages have in common. A grammar for each would double the build.

use anstyle::{AnsiColor, Style};

use crate::flow::span;
use crate::sheet::Span;
use crate::style;

const KEYWORD: Style = AnsiColor::Magenta.on_default();
const STRING: Style = AnsiColor::Green.on_default();
const NUMBER: Style = AnsiColor::Cyan.on_default();

/// A longer line is data.
const LONGEST_LINE: usize = 1000;

const KEYWORDS: &str = "async await break case catch class const continue def defer do done elif else enum export \
    extends false False fi finally fn for from func function if impl import in interface let match mut new nil None \
    null package pub raise range return self static struct switch then this throw trait true True try type use var \
    while with yield";

pub(crate) fn spans(language: &str, line: &str) -> Vec<Span> {
    let comment = match language {
        "" | "text" | "txt" | "plain" | "console" | "output" | "log" | "md" | "markdown" => {
            return vec![span(style::PLAIN, line)];
        }
        "diff" | "patch" => return vec![span(style::of_diff_line(line), line)],
        "sh" | "bash" | "zsh" | "shell" | "fish" | "python" | "py" | "ruby" | "rb" | "yaml"
        | "yml" | "toml" | "ini" | "make" | "makefile" | "dockerfile" | "nix" | "r" => "#",
        "sql" | "lua" | "haskell" => "--",
        _ => "//",
    };
    if line.is_empty() || line.len() > LONGEST_LINE {
        return vec![span(style::PLAIN, line)];
    }
    let mut spans = Vec::new();
    let mut rest = line;
    while !rest.is_empty() {
        let follows_space =
            line[..line.len() - rest.len()].chars().next_back().is_none_or(char::is_whitespace);
        let (style, length) = if follows_space && rest.starts_with(comment) {
            (style::QUIET, rest.len())
        } else {
            token(rest)
        };
        spans.push(span(style, &rest[..length]));
        rest = &rest[length..];
    }
    spans
}

/// The style and the length of what `code` begins with.
fn token(code: &str) -> (Style, usize) {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let word = &code[..code.find(|character| !is_word(character)).unwrap_or(code.len())];
    match code.as_bytes()[0] {
        quote @ (b'"' | b'\'' | b'`') => {
            string_length(code, quote).map_or((style::PLAIN, 1), |length| (STRING, length))
        }
        b'0'..=b'9' => (NUMBER, word.len()),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == word) => (KEYWORD, word.len()),
        _ => (style::PLAIN, word.len().max(code.ceil_char_boundary(1))),
    }
}

/// None if it does not end on this line.
fn string_length(code: &str, quote: u8) -> Option<usize> {
    let mut is_escaped = false;
    for (at, byte) in code.bytes().enumerate().skip(1) {
        if byte == quote && !is_escaped {
            return Some(at + 1);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_strings_numbers_and_comments_stand_out_and_no_text_is_lost() {
        let line = r#"let url = "http://é\"x" + 42; // it's"#;
        let spans = spans("rust", line);
        assert_eq!(String::from_iter(spans.iter().map(|span| span.text.as_str())), line);
        let styled =
            spans.iter().filter(|span| span.style != style::PLAIN).map(|span| span.text.as_str());
        assert_eq!(Vec::from_iter(styled), ["let", r#""http://é\"x""#, "42", "// it's"]);
    }
}
