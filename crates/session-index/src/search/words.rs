//! Cutting text into the words that are compared. The index, queries and snippets all use this.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// Stands where no phrase may run across: between two messages, or at punctuation in a script
/// with no spaces.
pub(super) const BREAK: &str = "#";

/// Leads each part of an identifier in the index, to tell it from a whole word.
pub(super) const PART_MARK: &str = "+";
/// Leads an id in the index, so that `add` does not match every id that begins with those digits.
const ID_MARK: &str = "#";

/// Anything longer is data, and no identifier.
const MAX_IDENTIFIER_BYTES: usize = 120;

/// Longer runs, such as encoded data, are told apart by their start.
const MAX_WORD_BYTES: usize = 64;

/// Gives `visit` each word's place in `text`, and the word without case or accents.
///
/// In a script with no spaces each character is a word, so that any run of them is a phrase.
pub(super) fn each(text: &str, mut visit: impl FnMut(Range<usize>, &str)) {
    let mut word = String::new();
    let mut end = 0;
    let mut follows_lone = false;
    let starts_word = |character: char| character.is_alphanumeric() || stands_alone(character);
    loop {
        if let Some(place) = plain_word(text.as_bytes(), end) {
            word.clear();
            word.push_str(&text[place.clone()]);
            word.make_ascii_lowercase();
            end = place.end;
            follows_lone = false;
            visit(place, &word);
            continue;
        }
        let Some((gap, first)) = text[end..].char_indices().find(|&(_, next)| starts_word(next))
        else {
            return;
        };
        let start = end + gap;
        let is_lone = stands_alone(first);
        if is_lone && follows_lone && !text[end..start].trim().is_empty() {
            visit(end..start, BREAK);
        }
        follows_lone = is_lone;
        let continues = |next: char| {
            is_mark(next) || (!is_lone && next.is_alphanumeric() && !stands_alone(next))
        };
        word.clear();
        let plain = text[start..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        word.push_str(&text[start..start + plain.min(MAX_WORD_BYTES)]);
        word.make_ascii_lowercase();
        end = start + plain.max(first.len_utf8());
        end += text[end..].find(|next| !continues(next)).unwrap_or(text.len() - end);
        if first.is_ascii_alphabetic() {
            end += suffix(&text[end..]).len();
        }
        for character in text[start + plain..end].chars() {
            if word.len() < MAX_WORD_BYTES {
                fold(character, &mut word);
            }
        }
        if !word.is_empty() {
            visit(start..end, &word);
        }
    }
}

/// The next word, if it and what stands before it are ASCII and need no closer look. Nearly all are so.
#[inline]
fn plain_word(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    let gap =
        bytes[from..].iter().position(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())?;
    let start = from + gap;
    let length = bytes[start..].iter().position(|byte| !byte.is_ascii_alphanumeric())?;
    let is_plain =
        length <= MAX_WORD_BYTES && !matches!(bytes[start + length], b'+' | b'#' | 0x80..);
    is_plain.then_some(start..start + length)
}

/// The places of the parts of a word in mixed case, as in `parseHTTPHeader`. Any other word has none.
#[inline]
pub(super) fn parts(text: &str, word: Range<usize>) -> Vec<Range<usize>> {
    let bytes = &text.as_bytes()[word.clone()];
    let has_capital_inside = bytes.iter().skip(1).any(u8::is_ascii_uppercase);
    if !has_capital_inside
        || bytes.len() > MAX_IDENTIFIER_BYTES
        || !bytes.iter().all(u8::is_ascii_alphanumeric)
    {
        return Vec::new();
    }
    let starts_part = |&at: &usize| {
        let ends_capitals = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        bytes[at].is_ascii_uppercase() && (!bytes[at - 1].is_ascii_uppercase() || ends_capitals)
    };
    let mut parts = Vec::new();
    let mut start = word.start;
    for at in (1..bytes.len()).filter(starts_part) {
        parts.push(start..word.start + at);
        start = word.start + at;
    }
    if !parts.is_empty() {
        parts.push(start..word.end);
    }
    parts
}

/// Whether it has a word that is more than ASCII letters and digits.
pub(super) fn needs_folding(text: &str) -> bool {
    let is_in_word = |character: char| character.is_alphanumeric() || is_mark(character);
    !text.is_ascii() && text.chars().any(|character| !character.is_ascii() && is_in_word(character))
}

/// An id, or the start of one, as the one word that the index has for it.
pub(super) fn id_word(id: &str) -> String {
    let characters = id.chars().filter(char::is_ascii_alphanumeric);
    ID_MARK.to_owned() + &String::from_iter(characters).to_ascii_lowercase()
}

/// The ending that makes `c++` and `f#` words of their own.
fn suffix(rest: &str) -> &'static str {
    let ends_word = |suffix: &&str| {
        rest.strip_prefix(*suffix).is_some_and(|after| {
            !after
                .starts_with(|next: char| next.is_ascii_alphabetic() || next == '+' || next == '#')
                && (*suffix == "++" || !after.starts_with(|next: char| next.is_ascii_digit()))
        })
    };
    ["++", "#"].into_iter().find(ends_word).unwrap_or_default()
}

/// Chinese, Japanese, Thai, Lao, Burmese and Khmer letters, and emoji.
pub(super) fn stands_alone(character: char) -> bool {
    match character {
        ..'\u{0E00}' => false,
        '\u{2600}'..='\u{27BF}' | '\u{1F300}'..='\u{1FAFF}' => true,
        '\u{0E00}'..='\u{0EFF}'
        | '\u{1000}'..='\u{109F}'
        | '\u{1780}'..='\u{17FF}'
        | '\u{3005}'..='\u{30FF}'
        | '\u{3400}'..='\u{9FFF}'
        | '\u{F900}'..='\u{FAFF}'
        | '\u{FF66}'..='\u{FF9D}'
        | '\u{20000}'..='\u{3FFFF}' => character.is_alphanumeric(),
        _ => false,
    }
}

/// Half-width kana write their voicing marks as letters.
fn is_mark(character: char) -> bool {
    !character.is_ascii()
        && (is_combining_mark(character) || matches!(character, '\u{FF9E}' | '\u{FF9F}'))
}

fn fold(character: char, word: &mut String) {
    if character.is_ascii() {
        return word.push(character.to_ascii_lowercase());
    }
    decompose_compatible(character, |part| {
        for lower in part.to_lowercase() {
            match lower {
                // Accents, Hebrew and Arabic vowel points, and variation selectors. Other marks,
                // such as kana voicing, make another letter.
                '\u{0300}'..='\u{036F}'
                | '\u{0591}'..='\u{05C7}'
                | '\u{064B}'..='\u{065F}'
                | '\u{FE00}'..='\u{FE0F}' => {}
                'ß' => word.push_str("ss"),
                'æ' => word.push_str("ae"),
                'œ' => word.push_str("oe"),
                'ø' => word.push('o'),
                'ł' => word.push('l'),
                'đ' => word.push('d'),
                'ı' => word.push('i'),
                'ς' => word.push('σ'),
                // `⑴` holds parentheses, which the index would cut at.
                _ if lower.is_ascii() && !lower.is_ascii_alphanumeric() => {}
                _ => word.push(lower),
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> String {
        let mut words = Vec::new();
        each(text, |_, word| words.push(word.to_owned()));
        words.join(" ")
    }

    #[test]
    fn text_is_cut_and_folded() {
        for (text, expected) in [
            ("Fix parse_header() in src/HTTP.rs!", "fix parse header in src http rs"),
            (
                "CAFÉ cafe\u{301} Straße İstanbul ΟΔΌΣ ＡＢＣ ﬁn",
                "cafe cafe strasse istanbul οδοσ abc fin",
            ),
            ("C++17, c#. a+b x++y PR#12 page#top", "c++ 17 c# a b x y pr 12 page top"),
            ("用Rust写。缓存 🚀", "用 rust 写 # 缓 存 🚀"),
            ("(* \"", ""),
        ] {
            assert_eq!(words(text), expected);
        }
    }

    #[test]
    fn an_identifier_is_cut_where_its_case_changes() {
        for (word, expected) in [
            ("newRetryBudgetFromEnv", "new Retry Budget From Env"),
            ("parseHTTPHeader", "parse HTTP Header"),
            ("SSHShimV2", "SSH Shim V2"),
            ("sha256Sum", "sha256 Sum"),
            ("Retry", ""),
            ("HTTP", ""),
        ] {
            let parts = parts(word, 0..word.len()).into_iter().map(|part| &word[part]);
            assert_eq!(Vec::from_iter(parts).join(" "), expected);
        }
    }

    #[test]
    fn kana_voicing_is_part_of_the_letter_however_it_is_written() {
        assert_eq!(words("バグ"), words("ﾊﾞｸﾞ"));
        assert_eq!(words("バグ"), words("ハ\u{3099}ク\u{3099}"));
        assert_ne!(words("バグ"), words("ハク"));
    }
}
