//! What a decoder reports, as text that a test can compare.

use std::collections::HashMap;
use std::path::Path;

use towpath_session_model::reader::Buffer;
use towpath_session_model::{
    DiffLine, Event, Provider, Role, Text, Timestamp, ToolAction, ToolCall, Transcript,
};

/// What was said and done in the session with this id, an event to a line. Calls are numbered from 1.
pub fn events(provider: &dyn Provider, id: &str) -> Vec<String> {
    let found = provider.discover();
    assert_eq!(found.warnings, []);
    let mut own = found
        .transcripts
        .iter()
        .filter(|found| found.id.as_str() == id && found.role != Role::Index);
    let transcript = own.next().expect("there is such a session");
    assert!(own.next().is_none(), "the session was found twice");
    events_of(provider, transcript)
}

/// The same for one transcript. Its decoder is saved and restored after each record.
pub fn events_of(provider: &dyn Provider, transcript: &Transcript) -> Vec<String> {
    let mut lines = Vec::new();
    let mut calls = HashMap::new();
    let mut number = |id: Text<'_>| {
        let next = calls.len() + 1;
        *calls.entry(id.as_written().to_owned()).or_insert(next)
    };
    let mut observe =
        |_: Option<Timestamp>, event: Event<'_>| lines.extend(describe(event, &mut number));
    let mut decoder = provider.decoder(transcript);
    let source = provider.open(transcript, None).expect("it can be opened");
    let checkpoint = source.read(&mut Buffer::default(), |record| {
        decoder.decode(record, &mut observe)?;
        let saved = decoder.save();
        decoder = provider.decoder(transcript);
        decoder.restore(&saved)
    });
    assert!(checkpoint.expect("it can be read").damage().is_empty());
    lines
}

fn describe(event: Event<'_>, number: &mut impl FnMut(Text<'_>) -> usize) -> Option<String> {
    let (kind, text) = match event {
        Event::Prompt(text) => ("prompt", text),
        Event::Command(text) => ("command", text),
        Event::Relayed(text) => ("relayed", text),
        Event::Reply(text) => ("reply", text),
        Event::Plan(text) => ("plan", text),
        Event::Summary(text) => ("summary", text),
        Event::Assigned(text) => ("assigned", text),
        Event::Reported(text) => ("reported", text),
        Event::Delegated(text) => ("delegated", text),
        Event::ForkedFrom(text) => ("forked from", text.non_empty()?),
        Event::ThreadOf(text, _) => ("thread of", text),
        Event::Title(_, source, text) => {
            return Some(format!("title by {source:?}: {}", text.decode()));
        }
        Event::TurnEnded(end) => return Some(format!("{end:?}")),
        Event::UnknownShape => return Some("unknown shape".to_owned()),
        Event::Call(call) => {
            return Some(format!("call {}: {}", number(call.id), action_of(&call)));
        }
        Event::Receipt(receipt) => {
            let line = format!(
                "{:?} {}: {}",
                receipt.outcome,
                number(receipt.call),
                receipt.output.decode()
            );
            return Some(line.trim_end().to_owned());
        }
        Event::Edit(edit) => {
            let source = if edit.is_recorded { "recorded" } else { "asked" };
            let mut words = format!("{source} {}:", number(edit.call));
            edit.change.for_each_line(|line| match line {
                DiffLine::Added(text) => words += &format!(" +{text}"),
                DiffLine::Removed(text) => words += &format!(" -{text}"),
                DiffLine::Header(_) | DiffLine::Context(_) => {}
            });
            return Some(words);
        }
        _ => return None,
    };
    Some(format!("{kind}: {}", text.decode().trim_end()))
}

fn action_of(call: &ToolCall<'_>) -> String {
    let cwd = call.cwd.decode();
    let path = |file: &Text<'_>| Path::new(&*cwd).join(&*file.decode()).display().to_string();
    match call.action {
        ToolAction::Shell(script) => {
            format!("{} in {}", script.decode(), cwd.trim_end_matches('/'))
        }
        ToolAction::Read(file) => format!("read {}", path(&file)),
        ToolAction::Write(files) => {
            format!("write {}", Vec::from_iter(files.iter().map(path)).join(" "))
        }
        _ => call.tool.decode().into_owned(),
    }
}
