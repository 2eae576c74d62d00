//! Comparing a transcript with its copy by what happened in them, when their bytes differ.

use std::collections::HashSet;
use std::io;

use towpath_session_model::reader::Buffer;
use towpath_session_model::{Event, Provider, Timestamp, Transcript};

/// When something happened, and in which entry.
type Mark = (Timestamp, Vec<u8>);

/// Whether a transcript is the same conversation as its copy, rather than a stub or another in its place.
pub(super) fn begins_alike(
    provider: &dyn Provider,
    transcript: &Transcript,
    copy: &Transcript,
) -> bool {
    let first = |transcript| {
        let mut first = None;
        read_marks(provider, transcript, &mut |mark| _ = first.get_or_insert(mark)).ok().and(first)
    };
    first(transcript).is_some_and(|mark| Some(mark) == first(copy))
}

/// Whether a transcript still has the last entry of its copy. One that was edited does, and one that
/// was lost and begun again does not.
pub(super) fn reaches_end_of(
    provider: &dyn Provider,
    transcript: &Transcript,
    copy: &Transcript,
) -> io::Result<bool> {
    let mut last = None;
    read_marks(provider, copy, &mut |mark| last = Some(mark))?;
    let mut is_reached = false;
    read_marks(provider, transcript, &mut |mark| is_reached |= Some(mark) == last)?;
    Ok(is_reached)
}

/// Whether a transcript still has every entry of its copy.
pub(super) fn has_all_of(
    provider: &dyn Provider,
    transcript: &Transcript,
    copy: &Transcript,
) -> io::Result<bool> {
    let mut missing = HashSet::new();
    read_marks(provider, copy, &mut |mark| _ = missing.insert(mark))?;
    // With no times to go by, nothing shows that the copy can be spared.
    let has_marks = !missing.is_empty();
    read_marks(provider, transcript, &mut |mark| _ = missing.remove(&mark))?;
    Ok(has_marks && missing.is_empty())
}

fn read_marks(
    provider: &dyn Provider,
    transcript: &Transcript,
    on_mark: &mut dyn FnMut(Mark),
) -> io::Result<()> {
    let mut decoder = provider.decoder(transcript);
    let mut entry_id = Vec::new();
    let mut observe = |at: Option<Timestamp>, event: Event<'_>| match (event, at) {
        (Event::Entry(entry), _) => entry_id = entry.id.as_written().to_owned(),
        (Event::Activity | Event::Prompt(_) | Event::Reply(_), Some(at)) => {
            on_mark((at, entry_id.clone()))
        }
        _ => {}
    };
    let source = provider.open(transcript, None)?;
    source.read(&mut Buffer::default(), |record| decoder.decode(record, &mut observe)).map(drop)
}
