//! The sessions of the editor: `messages.jsonl`, and the `session.json` beside it. Only the dialogue is read.

use serde::Deserialize;
use towpath_provider_support::{Report, state, time_of_millis};
use towpath_session_model::json::{self, Json, Malformed};
use towpath_session_model::{Decoder, Event, Named, Observer, Text, TitleSource, TurnEnd};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow)]
    timestamp: Json<'a>,
    payload: Payload<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    content: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SessionFile<'a> {
    #[serde(borrow)]
    title: Text<'a>,
    workspace_paths: Vec<Text<'a>>,
}

pub(crate) struct MessageDecoder {
    sidecar: String,
    has_begun: bool,
}

impl MessageDecoder {
    pub(crate) fn new(sidecar: String) -> Self {
        Self { sidecar, has_begun: false }
    }
}

impl Decoder for MessageDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let Line { timestamp, payload } = json::parse(record)?;
        let at = timestamp.text().to_timestamp().or_else(|| time_of_millis(timestamp));
        let report = &mut Report { at, cwd: "", observer };
        if !self.has_begun {
            self.has_begun = true;
            let session: SessionFile<'_> = Json::from(&*self.sidecar).read();
            report.event(Event::InDesktopApp);
            report
                .event(Event::Folder(session.workspace_paths.first().copied().unwrap_or_default()));
            report.event(Event::Title(Named::This, TitleSource::Harness, session.title));
        }
        report.event(Event::Activity);
        match payload.kind.as_written() {
            b"" => report.event(Event::UnknownShape),
            b"user" if payload.content.is_empty() => report.event(Event::UnknownShape),
            b"user" => report.event(Event::Prompt(payload.content)),
            b"assistant" => {
                report.reply(payload.content);
                report.event(Event::TurnEnded(TurnEnd::Finished));
            }
            _ => report.event(Event::Unrecognized(payload.kind)),
        }
        Ok(())
    }

    fn save(&self) -> Vec<u8> {
        state::save(&self.has_begun)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), Malformed> {
        self.has_begun = state::restore(saved)?;
        Ok(())
    }
}
