//! One more pass over a transcript, for the text that its digest leaves out.

use std::io;

use serde::{Deserialize, Serialize};
use towpath_session_model::reader::{Buffer, Checkpoint, Source};
use towpath_session_model::{Decoder, Event, Observer, Timestamp};

use crate::digest::{Detail, Waypoint};
use crate::scan::{File, Scanner};

/// Where a [`Reading`] stopped.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bookmark {
    /// The file's recipe and how many entries it inherited. If either changes, reading starts over.
    basis: (u64, u32),
    checkpoint: Checkpoint,
    decoder: Vec<u8>,
    entries: u32,
}

/// One pass over the events of a file that are its own.
pub(crate) struct Reading {
    source: Source,
    decoder: Box<dyn Decoder>,
    basis: (u64, u32),
    entries: u32,
}

impl Reading {
    pub(crate) fn open(
        scanner: &Scanner<'_>,
        file: &File,
        bookmark: Option<&Bookmark>,
    ) -> io::Result<Self> {
        let inherited = file.card.as_ref().map_or(0, |card| card.lineage.inherited);
        let basis = (scanner.recipe(file.provider, &file.transcript), inherited);
        let new_decoder = || scanner.provider(file).decoder(&file.transcript);
        let mut decoder = new_decoder();
        let bookmark = bookmark.filter(|bookmark| {
            bookmark.basis == basis && decoder.restore(&bookmark.decoder).is_ok()
        });
        let source =
            scanner.provider(file).open(&file.transcript, bookmark.map(|mark| &mark.checkpoint))?;
        Ok(match bookmark.filter(|_| source.continues()) {
            Some(bookmark) => Self { source, decoder, basis, entries: bookmark.entries },
            None => Self { source, decoder: new_decoder(), basis, entries: 0 },
        })
    }

    /// Whether it goes on from the bookmark, rather than from the start.
    pub(crate) fn continues(&self) -> bool {
        self.source.continues()
    }

    /// Reads one of the file's [`Parts`].
    pub(crate) fn read_part(
        self,
        start: &Waypoint,
        end: u64,
        observer: &mut dyn Observer,
    ) -> io::Result<()> {
        let Self { source, mut decoder, basis: (_, inherited), .. } = self;
        if start.offset > 0 {
            decoder.restore(&start.decoder).map_err(io::Error::other)?;
        }
        let mut entries = start.entries;
        source.read_part(start.offset..end, &mut Buffer::default(), |record| {
            let entries = &mut entries;
            decoder.decode(record, &mut Own { observer, inherited, entries, is_inherited: false })
        })
    }

    pub(crate) fn read(
        self,
        buffer: &mut Buffer,
        observer: &mut dyn Observer,
    ) -> io::Result<Bookmark> {
        let Self { source, mut decoder, basis: basis @ (_, inherited), mut entries } = self;
        let checkpoint = source.read(buffer, |record| {
            let entries = &mut entries;
            decoder.decode(record, &mut Own { observer, inherited, entries, is_inherited: false })
        })?;
        Ok(Bookmark { basis, checkpoint, decoder: decoder.save(), entries })
    }
}

/// The stretches of a file that can each be read without the others.
pub(crate) struct Parts {
    /// Where each starts, and the offset at which it ends.
    pub(crate) bounds: Vec<(Waypoint, u64)>,
    /// How many turns there are in all.
    pub(crate) turns: u32,
}

impl Parts {
    pub(crate) fn of(scanner: &Scanner<'_>, file: &File) -> io::Result<Self> {
        let Reading { source, mut decoder, .. } = Reading::open(scanner, file, None)?;
        let Detail { mut waypoints, turns, .. } = scanner.detail(file).unwrap_or_default();
        waypoints
            .retain(|waypoint| source.is_seekable() && decoder.restore(&waypoint.decoder).is_ok());
        let ends = Vec::from_iter(waypoints.iter().map(|next| next.offset).chain([u64::MAX]));
        let starts = [Waypoint::default()].into_iter().chain(waypoints);
        Ok(Self { bounds: starts.zip(ends).collect(), turns })
    }
}

/// Passes a record's events on, unless it is one of the file's first `inherited` entries.
struct Own<'o> {
    observer: &'o mut dyn Observer,
    inherited: u32,
    entries: &'o mut u32,
    is_inherited: bool,
}

impl Observer for Own<'_> {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        if let Event::Entry(_) = event {
            *self.entries += 1;
            self.is_inherited = *self.entries <= self.inherited;
        }
        if !self.is_inherited {
            self.observer.observe(at, event);
        }
    }
}
