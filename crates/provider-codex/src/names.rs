//! `session_index.jsonl`, the only place where current versions keep a thread's name.

use serde::Deserialize;
use towpath_session_model::json::{self, Malformed};
use towpath_session_model::{Decoder, Event, Named, Observer, Text, TitleSource};

pub(crate) struct NameIndexDecoder;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    thread_name: Text<'a>,
}

impl Decoder for NameIndexDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let line: Line<'_> = json::parse(record)?;
        // A `/rename` and a generated name are stored alike.
        observer.observe(
            None,
            Event::Title(Named::Session(line.id), TitleSource::Harness, line.thread_name),
        );
        Ok(())
    }
}
