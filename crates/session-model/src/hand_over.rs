//! The first two lines of the brief with which one session carries on from another.
//!
//! They are all that links the two, so the link holds wherever the transcripts go.

use crate::SessionKey;

const TITLE_LEAD: &str = "Carry on with this work: ";
const SOURCE_LEAD: &str = "Towpath hand-over from ";

/// Room for both lines, with a title in any script.
pub const OPENING_BYTES: usize = 1024;

/// The lines, for a title that is on one line.
pub fn opening(title: &str, source: &SessionKey) -> String {
    format!("{TITLE_LEAD}{title}\n{SOURCE_LEAD}{source}\n")
}

/// The title and the session that a prompt names, if it begins with those lines.
pub fn read_opening(prompt: &str) -> Option<(&str, SessionKey)> {
    let mut lines = prompt.strip_prefix(TITLE_LEAD)?.lines();
    let title = lines.next()?;
    Some((title, lines.next()?.strip_prefix(SOURCE_LEAD)?.parse().ok()?))
}
