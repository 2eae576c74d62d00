//! Making outside text safe to print, and making it fit.

use std::borrow::Cow;
use std::fmt::Display;

use anstream::adapter::strip_str;
use towpath::model::is_unsafe_character;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub use towpath::model::words::shell_word;

/// The text on one line, with U+FFFD for each unsafe character.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.contains(is_unsafe_character) {
        return Cow::Borrowed(text);
    }
    let replace = |character: char| match character {
        '\t' | '\n' | '\r' => ' ',
        _ if is_unsafe_character(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(replace).collect()
}

/// The same for each line of a text, with tabs left as they are.
pub fn printable_lines(text: &str) -> String {
    text.lines()
        .map(|line| Vec::from_iter(line.split('\t').map(printable)).join("\t") + "\n")
        .collect()
}

/// A program's output, less its escape sequences.
pub fn without_colour(text: &str) -> String {
    strip_str(text).collect()
}

/// The longest start of `text` that takes at most `width` columns.
fn start_within(text: &str, width: usize) -> &str {
    if text.is_ascii() {
        return &text[..text.len().min(width)];
    }
    // Widths are measured on whole strings, since an emoji can be several characters.
    let starts = text.char_indices().filter(|(_, character)| character.width() != Some(0));
    let ends: Vec<usize> =
        starts.map(|(at, _)| at).chain([text.len()]).take(width * 4 + 2).collect();
    let fitting = ends.partition_point(|&end| text[..end].width() <= width);
    &text[..fitting.checked_sub(1).map_or(0, |last| ends[last])]
}

/// Cuts the end off text that is wider than `width`.
pub fn fit(text: &str, width: usize) -> Cow<'_, str> {
    match width {
        _ if text.width() <= width => Cow::Borrowed(text),
        0 => Cow::Borrowed(""),
        _ => Cow::Owned(format!("{}…", start_within(text, width - 1))),
    }
}

/// Cuts the start off text that is wider than `width`.
pub fn fit_end(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("…{}", end_under(text, width)))
    }
}

/// The longest end of `text` that takes fewer than `width` columns.
fn end_under(text: &str, width: usize) -> &str {
    let starts: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    starts
        .get(starts.partition_point(|&at| text[at..].width() >= width))
        .map_or("", |&start| &text[start..])
}

/// Drops folders from the start of a path that is wider than `width`, since its end says the most.
pub fn fit_path(path: &str, width: usize) -> Cow<'_, str> {
    if path.width() <= width {
        return Cow::Borrowed(path);
    }
    let name = path.rsplit('/').next().unwrap_or(path);
    if name.width() + 2 > width {
        return fit(name, width);
    }
    let tail = end_under(path, width);
    // A whole folder name reads better, unless that gives up most of the room.
    let whole =
        tail.find('/').map(|slash| &tail[slash..]).filter(|whole| whole.width() * 2 >= width);
    Cow::Owned(format!("…{}", whole.unwrap_or(tail)))
}

/// Breaks one line into lines of at most `width` columns, at spaces where it can.
pub fn wrap(mut line: &str, width: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    // Only the start is measured, or a very long line would be gone over once for each piece.
    let most_bytes = width.saturating_add(2).saturating_mul(32);
    while let head = &line[..line.floor_char_boundary(most_bytes)]
        && head.width() > width
    {
        let start = start_within(head, width.max(2));
        let end = if line[start.len()..].starts_with(' ') {
            start.len()
        } else {
            start.rfind(' ').filter(|&at| at > 0).unwrap_or(start.len())
        };
        if end == 0 {
            break;
        }
        lines.push(&line[..end]);
        line = line[end..].trim_start();
    }
    lines.push(line);
    lines
}

/// `1 file`, `2 files`.
pub fn count<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

/// `12 kB`, `3.4 MB`.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

const FILES_SHOWN: usize = 5;

pub fn some_of(files: &[impl ToString]) -> String {
    let shown: Vec<String> = files.iter().take(FILES_SHOWN).map(ToString::to_string).collect();
    match files.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_are_never_split_or_overflowed() {
        assert_eq!(fit("日本語のテキスト", 6), "日本…");
        assert_eq!(fit("❤️❤️❤️", 4), "❤️…");
        assert_eq!(wrap("日本語の text that wraps", 9), ["日本語の", "text that", "wraps"]);
    }

    #[test]
    fn a_path_keeps_its_end() {
        assert_eq!(fit_path("~/src/work/api", 11), "…/work/api");
        assert_eq!(fit_path("~/src/a-long-folder/ui", 12), "…g-folder/ui");
        assert_eq!(fit_path("~/src/example-api", 11), "example-api");
        assert_eq!(fit_path("~/src/example-api", 8), "example…");
    }
}
