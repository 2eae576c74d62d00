use std::borrow::Cow;
use std::fmt;

use memchr::{memchr, memmem};

use crate::Timestamp;
use crate::strings;

/// The most bytes that JSON spends on one character: a pair of `\uXXXX` escapes.
const LONGEST_ESCAPE: usize = 12;

/// Whether a character could move a terminal's cursor, restyle it or reorder a line.
pub fn is_unsafe_character(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{061C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// A string borrowed from a record, and decoded only if and as far as someone looks at it.
///
/// Lone surrogates and invalid UTF-8 decode to U+FFFD. A field that is missing or is not a string
/// is the empty text.
#[derive(Clone, Copy, Default)]
pub struct Text<'a> {
    bytes: &'a [u8],
    is_json: bool,
}

impl<'a> Text<'a> {
    pub(crate) fn from_json_contents(bytes: &'a [u8]) -> Self {
        Self { bytes, is_json: true }
    }

    /// Whether there are no characters.
    pub fn is_empty(self) -> bool {
        self.bytes.is_empty()
    }

    /// This text, unless it is empty.
    pub fn non_empty(self) -> Option<Self> {
        (!self.is_empty()).then_some(self)
    }

    /// The text as the record spells it, escapes and all: the cheap way to compare names and ids.
    pub fn as_written(self) -> &'a [u8] {
        self.bytes
    }

    /// The whole text.
    pub fn decode(self) -> Cow<'a, str> {
        self.head(usize::MAX)
    }

    /// The start of the text: as many whole characters as fit in `limit` bytes.
    pub fn head(self, limit: usize) -> Cow<'a, str> {
        // A few bytes over, so that the character across the limit is whole until it is dropped.
        let enough = limit.saturating_add(4);
        let plain = &self.bytes[..self.bytes.len().min(enough)];
        let mut text = if self.is_json && memchr(b'\\', plain).is_some() {
            let bytes = unescape(self.bytes, enough);
            Cow::Owned(
                String::from_utf8(bytes)
                    .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
            )
        } else {
            str::from_utf8(plain).map_or_else(|_| String::from_utf8_lossy(plain), Cow::Borrowed)
        };
        let end = text.floor_char_boundary(limit);
        match &mut text {
            Cow::Borrowed(text) => *text = &text[..end],
            Cow::Owned(text) => text.truncate(end),
        }
        text
    }

    /// What follows the first line that is exactly `line`, if that is within `limit` bytes and not the first.
    pub fn after_line(self, line: &str, limit: usize) -> Option<Self> {
        let newline: &[u8] = if self.is_json { b"\\n" } else { b"\n" };
        let marker = [newline, line.as_bytes(), newline].concat();
        let start = memmem::find(&self.bytes[..self.bytes.len().min(limit)], &marker)?;
        Some(Self { bytes: &self.bytes[start + marker.len()..], ..self })
    }

    /// The text read as an RFC 3339 time.
    pub fn to_timestamp(self) -> Option<Timestamp> {
        let bytes = self.non_empty()?.bytes;
        Timestamp::from_usual_text(bytes).or_else(|| str::from_utf8(bytes).ok()?.parse().ok())
    }
}

/// Undoes JSON's escapes, and stops once there are `enough` bytes.
fn unescape(mut rest: &[u8], enough: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(rest.len().min(enough.saturating_add(2 * strings::BLOCK)));
    while !rest.is_empty() && bytes.len() < enough {
        strings::move_plain_run(&mut rest, &mut bytes);
        if rest.starts_with(b"\\") {
            let (character, length) = read_escape(rest);
            bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
            rest = &rest[length..];
        }
    }
    bytes
}

/// The character that the escape at the start of `bytes` stands for, and the escape's length.
fn read_escape(bytes: &[u8]) -> (char, usize) {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    if let Some(first) = unit(0) {
        return match char::decode_utf16([first].into_iter().chain(unit(6))).next() {
            Some(Ok(character)) if character.len_utf16() == 2 => (character, LONGEST_ESCAPE),
            Some(Ok(character)) => (character, 6),
            _ => (char::REPLACEMENT_CHARACTER, 6),
        };
    }
    match bytes.get(1) {
        Some(b'n') => ('\n', 2),
        Some(b't') => ('\t', 2),
        Some(b'r') => ('\r', 2),
        Some(b'b') => ('\u{8}', 2),
        Some(b'f') => ('\u{c}', 2),
        Some(&byte @ (b'"' | b'\\' | b'/')) => (byte.into(), 2),
        _ => ('\\', 1),
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), is_json: false }
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.decode().fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(json: &[u8]) -> Cow<'_, str> {
        Text::from_json_contents(json).decode()
    }

    #[test]
    fn each_lone_surrogate_becomes_one_replacement_character() {
        assert_eq!(decoded(br"a\ud83db"), "a\u{FFFD}b");
        assert_eq!(decoded(br"\ude80\ud83d\ud83d\ude80"), "\u{FFFD}\u{FFFD}🚀");
        assert_eq!(decoded(br"\ud83d\u0041"), "\u{FFFD}A");
    }

    #[test]
    fn invalid_bytes_and_escapes_cost_nothing_around_them() {
        assert_eq!(decoded(b"caf\xe9\\n!"), "caf\u{FFFD}\n!");
        assert_eq!(decoded(br"C:\dir \u12"), r"C:\dir \u12");
    }

    #[test]
    fn plain_text_is_not_unescaped() {
        assert_eq!(Text::from(r"a\nb").decode(), r"a\nb");
    }
}
