//! JSON that is safe to print on a terminal.

use std::io::{self, Write};

use towpath::index::{FileDiff, Hit};
use towpath::model::{Message, Session, is_unsafe_character};
use towpath::platform::parallel;

/// Fewer are written sooner than another thread is woken.
const ROWS_WORTH_A_THREAD: usize = 32;

/// What a document may have thousands of. Unlike a generic call, this is compiled here, with optimizations.
pub trait Row: Sync {
    /// Adds its JSON.
    fn append_to(&self, json: &mut Vec<u8>) -> io::Result<()>;
}

macro_rules! rows {
    ($($row:ty),*) => {$(
        impl Row for $row {
            #[inline(never)]
            fn append_to(&self, json: &mut Vec<u8>) -> io::Result<()> {
                Ok(serde_json::to_writer(json, self)?)
            }
        }
    )*};
}

rows!(Session, Hit, Message, FileDiff);

/// Writes some whole characters of JSON, and escapes the control and direction characters that JSON lets through.
pub fn write_safely(to: &mut dyn Write, json: &[u8]) -> io::Result<()> {
    let mut written = 0;
    let is_plain = |block: &[u8]| block.iter().fold(0, |highest, &byte| byte.max(highest)) < 0x7f;
    for (index, block) in json.chunks(64).enumerate().filter(|(_, block)| !is_plain(block)) {
        for at in (index * 64..).take(block.len()).filter(|&at| json[at] >= 0x7f) {
            let longest = &json[at..json.len().min(at + 4)];
            let character =
                longest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
            if let Some(character) = character.filter(|&character| is_unsafe_character(character)) {
                to.write_all(&json[written..at])?;
                write!(to, "\\u{:04x}", u32::from(character))?;
                written = at + character.len_utf8();
            }
        }
    }
    to.write_all(&json[written..])
}

/// The items of an array, in two parts. They are a large share of a listing's time.
pub fn items<T: Row>(rows: &[T]) -> io::Result<[Vec<u8>; 2]> {
    if rows.len() < ROWS_WORTH_A_THREAD {
        return Ok([joined(rows, "")?, Vec::new()]);
    }
    let (front, back) = rows.split_at(rows.len() / 2);
    let (front, back) = parallel::join(|| joined(front, ""), || joined(back, ","));
    Ok([front?, back?])
}

fn joined(rows: &[impl Row], mut lead: &str) -> io::Result<Vec<u8>> {
    let mut json = Vec::with_capacity(rows.len() * 2048);
    for row in rows {
        json.extend_from_slice(std::mem::replace(&mut lead, ",").as_bytes());
        row.append_to(&mut json)?;
    }
    Ok(json)
}

#[cfg(test)]
mod tests {
    use towpath::model::Harness;

    use super::*;

    #[test]
    fn only_what_a_terminal_would_obey_is_escaped_wherever_a_block_ends() {
        for padding in (55..70).map(|length| " ".repeat(length)) {
            let mut safe = Vec::new();
            write_safely(&mut safe, format!("{padding}é\u{202E}🚀\u{7f}\u{9b}").as_bytes())
                .unwrap();
            assert_eq!(String::from_utf8(safe).unwrap(), padding + r"é\u202e🚀\u007f\u009b");
        }
    }

    #[test]
    fn the_two_parts_make_one_array() {
        for count in [0, 1, ROWS_WORTH_A_THREAD + 1] {
            let session =
                |number| Session::new(Harness::new("pad"), format!("s{number}").parse().unwrap());
            let sessions = Vec::from_iter((0..count).map(session));
            let array = [b"[", &items(&sessions).unwrap().concat()[..], b"]"].concat();
            assert_eq!(array, serde_json::to_vec(&sessions).unwrap());
        }
    }
}
