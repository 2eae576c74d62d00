//! Text that is given on standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read};

use towpath::messages::MAX_MESSAGE_BYTES;

use crate::failure::Failure;

/// The argument itself, or for `-`, all of standard input. That is then the terminal again, for a question or a harness.
pub(crate) fn text(argument: &str) -> Result<String, Failure> {
    if argument != "-" {
        return Ok(argument.to_owned());
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Failure::new)?;
    if bytes.len() > MAX_MESSAGE_BYTES {
        return Err(Failure::new(format!(
            "standard input is over the limit of {} KiB",
            MAX_MESSAGE_BYTES >> 10
        )));
    }
    let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| Failure::new("standard input is not UTF-8 text"))?;
    let text = text.trim_start_matches('\u{FEFF}').trim().replace("\r\n", "\n");
    if text.is_empty() {
        return Err(Failure::new("standard input is empty"));
    }
    if !io::stdin().is_terminal()
        && let Ok(terminal) = File::options().read(true).write(true).open("/dev/tty")
    {
        rustix::stdio::dup2_stdin(terminal).map_err(Failure::new)?;
    }
    Ok(text)
}
