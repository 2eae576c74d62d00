//! The unit that is indexed, ranked and stored: a few messages, or a session's names.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use towpath_session_model::Timestamp;
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::get_frame_content_size;

use super::field::Field;
use super::words;
use crate::database::{seal, unseal};

/// A passage is closed once it has this much text. Only the last one is rewritten on an append.
const FULL_BYTES: usize = 8 << 10;
/// A full passage with one more message is far smaller, so only damage claims this size.
const MAX_BYTES: u64 = 64 << 20;

thread_local! {
    /// Making one asks the processor for its features, which is slow in a virtual machine.
    static COMPRESSOR: RefCell<Compressor<'static>> =
        RefCell::new(Compressor::new(1).expect("1 is a level"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

#[derive(Serialize, Deserialize)]
pub(super) struct Item {
    pub(super) field: Field,
    pub(super) at: Option<Timestamp>,
    pub(super) text: String,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Passage {
    pub(super) items: Vec<Item>,
    bytes: usize,
}

/// A passage in the two forms that the index takes.
pub(super) struct Prepared {
    pub(super) stored: Vec<u8>,
    pub(super) columns: [String; Field::INDEXED],
}

impl Passage {
    /// Adds an item, after handing what it holds to `emit` if that is full. Where passages are cut
    /// depends on their text alone, so ranking is the same however a file came to be read.
    pub(super) fn push(&mut self, item: Item, emit: impl FnOnce(Prepared)) {
        if self.bytes >= FULL_BYTES {
            self.close(emit);
        }
        self.bytes += item.text.len();
        self.items.push(item);
    }

    pub(super) fn close(&mut self, emit: impl FnOnce(Prepared)) {
        let passage = std::mem::take(self);
        if !passage.items.is_empty() {
            let stored = COMPRESSOR
                .with_borrow_mut(|compressor| compressor.compress(&seal(&passage)))
                .expect("memory takes any bytes");
            emit(Prepared { stored, columns: passage.columns() });
        }
    }

    /// The error is of the sort that has the index rebuilt.
    pub(super) fn from_stored(stored: &[u8]) -> rusqlite::Result<Self> {
        let size = get_frame_content_size(stored).ok().flatten().filter(|&size| size <= MAX_BYTES);
        let unpack =
            |size| DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(stored, size as usize).ok());
        let passage = size.and_then(unpack).and_then(|sealed| unseal(&sealed));
        passage.ok_or(rusqlite::Error::InvalidQuery)
    }

    /// The words of each field, parted by spaces. After each text come the parts of its identifiers.
    pub(super) fn columns(&self) -> [String; Field::INDEXED] {
        let mut columns: [String; Field::INDEXED] = Default::default();
        let mut parts = String::new();
        for Item { field, text, .. } in &self.items {
            let column = &mut columns[*field as usize];
            if *field == Field::Id {
                let bare = text.split_once(':').map(|(_, id)| id);
                column.extend(
                    [text.as_str()].into_iter().chain(bare).map(|id| words::id_word(id) + " "),
                );
                continue;
            }
            column.reserve(text.len() + 2);
            words::each(text, |place, word| {
                column.push_str(word);
                column.push(' ');
                let own = words::parts(text, place);
                for part in &own {
                    parts.extend([words::PART_MARK, &text[part.clone()], " "]);
                }
                if !own.is_empty() {
                    parts.extend([words::BREAK, " "]);
                }
            });
            // The index ignores the case of ASCII letters.
            column.extend([words::BREAK, " ", &parts]);
            parts.clear();
        }
        columns
    }
}
