//! Finding the quotes and escapes in a string, which is most of the work of reading a transcript.

use wide::{CmpEq, i8x32};

pub(crate) const BLOCK: usize = 32;

/// The place of the first quote that is not escaped.
#[inline(always)]
pub(super) fn closing_quote(bytes: &[u8]) -> Option<usize> {
    // Most strings are names, which end within a block and have no escape.
    if let Some(block) = bytes.first_chunk() {
        let at = places_in(block, b'"').trailing_zeros() as usize;
        if at < BLOCK && (at == 0 || block[at - 1] != b'\\') {
            return Some(at);
        }
    }
    far_closing_quote(bytes)
}

/// It takes a block at a time, since stopping at every `\n` and `\"` of a tool's output is what makes parsers slow.
#[inline(never)]
fn far_closing_quote(bytes: &[u8]) -> Option<usize> {
    let ends_string =
        |&at: &usize| bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0;
    let (blocks, rest) = bytes.as_chunks::<BLOCK>();
    // Whether each of the two bytes before the block is a backslash.
    let mut carried = 0;
    for (index, block) in blocks.iter().enumerate() {
        let places_of = |byte| u64::from(places_in(block, byte));
        let two_after_backslash = places_of(b'\\') << 2 | carried;
        let after_backslash = two_after_backslash >> 1;
        // After a lone backslash a quote is escaped. After more, they have to be counted.
        let mut quotes = places_of(b'"') & (!after_backslash | two_after_backslash);
        while quotes != 0 {
            let bit = quotes.trailing_zeros();
            let at = index * BLOCK + bit as usize;
            if after_backslash >> bit & 1 == 0 || ends_string(&at) {
                return Some(at);
            }
            quotes &= quotes - 1;
        }
        carried = two_after_backslash >> BLOCK;
    }
    (bytes.len() - rest.len()..bytes.len()).filter(|&at| bytes[at] == b'"').find(ends_string)
}

/// Moves bytes from `rest` to `plain`, up to the next backslash or at most a block. Escapes come too
/// thickly for a call of `memchr` and of `memcpy` to pay.
#[inline(always)]
pub(crate) fn move_plain_run(rest: &mut &[u8], plain: &mut Vec<u8>) {
    let before = plain.len();
    if let Some(block) = rest.first_chunk::<BLOCK>() {
        plain.extend_from_slice(block);
        plain.truncate(before + places_in(block, b'\\').trailing_zeros() as usize);
    } else {
        plain.extend(rest.iter().take_while(|&&byte| byte != b'\\'));
    }
    *rest = &rest[plain.len() - before..];
}

/// A bit for each place of `block` that holds `byte`.
#[inline(always)]
fn places_in(block: &[u8; BLOCK], byte: u8) -> u32 {
    let block = i8x32::new(block.map(u8::cast_signed));
    block.cmp_eq(i8x32::splat(byte.cast_signed())).move_mask().cast_unsigned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_run_of_backslashes_is_counted_wherever_a_block_ends() {
        for (before, backslashes) in
            (0..70).flat_map(|before| (0..70).map(move |run| (before, run)))
        {
            for after in [0, 40] {
                let text = [
                    "x".repeat(before),
                    "\\".repeat(backslashes),
                    "\"\"".into(),
                    "y".repeat(after),
                ];
                let expected = before + backslashes + backslashes % 2;
                assert_eq!(closing_quote(text.concat().as_bytes()), Some(expected), "{text:?}");
            }
        }
        assert_eq!(closing_quote("\\\"".repeat(40).as_bytes()), None);
    }
}
