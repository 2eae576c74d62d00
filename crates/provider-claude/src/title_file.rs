//! `custom-title.json`, which can have a session's name when its transcript does not.

use serde::Deserialize;
use towpath_session_model::json::{self, Malformed};
use towpath_session_model::{Decoder, Event, Named, Observer, SessionId, Text, TitleSource};

pub(crate) const NAME: &str = "custom-title.json";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TitleFile<'a> {
    #[serde(borrow)]
    custom_title: Text<'a>,
    by: Text<'a>,
}

pub(crate) struct TitleDecoder(pub(crate) SessionId);

impl Decoder for TitleDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let file: TitleFile<'_> = json::parse(record)?;
        let source =
            if file.by.as_written() == b"auto" { TitleSource::Harness } else { TitleSource::User };
        let session = Named::Session(self.0.as_str().into());
        observer.observe(None, Event::Title(session, source, file.custom_title));
        Ok(())
    }
}
