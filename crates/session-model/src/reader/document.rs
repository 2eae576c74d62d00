//! Reading a file that is one record.

use std::io::{self, Read};

use super::Damage;
use super::lines::{Accept, BYTE_ORDER_MARK};
use crate::json::{Fault, Malformed};

pub(super) fn read(
    input: &mut dyn Read,
    limit: usize,
    damage: &mut Damage,
    accept: &mut Accept<'_>,
) -> io::Result<()> {
    let mut bytes = Vec::new();
    if input.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        damage.too_long.add(1);
        return Ok(());
    }
    let record = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes).trim_ascii();
    if record.is_empty() {
        return Ok(());
    }
    match accept(0, record) {
        Ok(()) => {}
        Err(Malformed(Fault::Unfinished)) => damage.ends_mid_record = true,
        Err(_) => damage.malformed.add(1),
    }
    Ok(())
}
