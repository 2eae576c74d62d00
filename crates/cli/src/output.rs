//! The answer goes to standard output, and everything else to standard error.

use std::io::{self, BufWriter, Write};

use anstream::ColorChoice;
use anstream::adapter::strip_str;
use anstyle::Style;
use serde::Serialize;
use serde_json::ser::Formatter;
use towpath::model::Warning;

use crate::failure::Failure;
use crate::style::{self, paint};
use crate::text::{count, is_unsafe, printable};

const WARNINGS_SHOWN: usize = 5;

/// Prints text in which everything from outside has already been made printable.
pub(crate) fn text(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    // Stripped here rather than on the way out, where each line would be a write of its own.
    finish(match anstream::AutoStream::choice(&stdout) {
        ColorChoice::Never => stdout.write_all(strip_str(text).collect::<String>().as_bytes()),
        _ => stdout.write_all(text.as_bytes()),
    })
}

pub(crate) fn json(document: &impl Serialize) -> Result<(), Failure> {
    let mut stdout = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let written =
        document.serialize(&mut serde_json::Serializer::with_formatter(&mut stdout, TerminalSafe));
    finish(
        written
            .map_err(io::Error::from)
            .and_then(|()| stdout.write_all(b"\n"))
            .and_then(|()| stdout.flush()),
    )
}

fn finish(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Escapes the control and direction characters that JSON would allow through.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        mut fragment: &str,
    ) -> io::Result<()> {
        if !fragment.is_ascii() || fragment.contains('\x7f') {
            while let Some((at, character)) =
                fragment.char_indices().find(|&(_, character)| is_unsafe(character))
            {
                write!(writer, "{}\\u{:04x}", &fragment[..at], u32::from(character))?;
                fragment = &fragment[at + character.len_utf8()..];
            }
        }
        writer.write_all(fragment.as_bytes())
    }
}

fn aside(style: Style, label: &str, message: &str) {
    // If standard error is closed there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "{} {}", paint(style, label), printable(message));
}

pub(crate) fn error(message: &str) {
    aside(style::BAD, "error:", message);
}

pub(crate) fn warning(message: impl ToString) {
    aside(style::ATTENTION, "warning:", &message.to_string());
}

pub(crate) fn hint(message: impl AsRef<str>) {
    aside(style::ID, "hint:", message.as_ref());
}

pub(crate) fn warnings(warnings: &[Warning]) {
    warnings.iter().take(WARNINGS_SHOWN).for_each(warning);
    if warnings.len() > WARNINGS_SHOWN {
        hint(format!("`towpath doctor` lists all {}", count(warnings.len(), "warning")));
    }
}
