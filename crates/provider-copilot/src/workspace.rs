//! `workspace.yaml`, the only place that has a session's name.

use towpath_session_model::json::Malformed;
use towpath_session_model::{Decoder, Event, Named, Observer, SessionId, TitleSource};
use yaml_rust2::parser::{Event as Yaml, Parser};

pub(crate) struct NameDecoder(pub(crate) SessionId);

impl Decoder for NameDecoder {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let members = members(&String::from_utf8_lossy(record)).ok_or_else(Malformed::default)?;
        let value = |key: &str| {
            members
                .as_chunks()
                .0
                .iter()
                .find(|[name, _]| name == key)
                .map(|[_, value]| value.as_str())
        };
        let source = if value("user_named") == Some("true") {
            TitleSource::User
        } else {
            TitleSource::Harness
        };
        let name = value("name").or(value("summary")).unwrap_or_default();
        observer.observe(
            None,
            Event::Title(Named::Session(self.0.as_str().into()), source, name.into()),
        );
        Ok(())
    }
}

/// The keys and values of the outer mapping, in turn. A value that is no scalar is empty, so that no alias
/// is ever expanded.
fn members(text: &str) -> Option<Vec<String>> {
    let mut parser = Parser::new_from_str(text);
    let mut members = Vec::new();
    let mut depth = 0;
    loop {
        match parser.next_token().ok()?.0 {
            Yaml::StreamEnd | Yaml::DocumentEnd => return Some(members),
            Yaml::Scalar(text, ..) if depth == 1 => members.push(text),
            Yaml::Alias(_) if depth == 1 => members.push(String::new()),
            Yaml::MappingStart(..) | Yaml::SequenceStart(..) => {
                members.extend((depth == 1).then(String::new));
                depth += 1;
            }
            Yaml::MappingEnd | Yaml::SequenceEnd => depth -= 1,
            _ => {}
        }
    }
}
