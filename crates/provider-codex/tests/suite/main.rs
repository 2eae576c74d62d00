//! What Codex's records mean.

mod calls;
mod code_mode;
mod liveness;
mod prompts;

use towpath_provider_codex::CodexProvider;
use towpath_session_model::{
    Event, Provider, Role, Timestamp, ToolAction, ToolOutcome, Transcript,
};
use towpath_testkit::{CodexSession, Home};

const ID: &str = "01a2ad02-5000-7000-8000-000000000000";

fn session() -> CodexSession {
    Home::new().codex(ID, "/r/app")
}

/// What `describe` makes of each event. The decoder is saved and restored after every record.
fn decode(session: &CodexSession, describe: impl Fn(Event<'_>) -> Option<String>) -> Vec<String> {
    let transcript = Transcript::new("rollout.jsonl".into(), ID.parse().unwrap(), Role::Main);
    let provider = CodexProvider::at("/");
    let mut found = Vec::new();
    let mut saved = provider.decoder(&transcript).save();
    for record in &session.transcript.records {
        let mut decoder = provider.decoder(&transcript);
        decoder.restore(&saved).unwrap();
        decoder
            .decode(record.to_string().as_bytes(), &mut |_: Option<Timestamp>, event: Event<'_>| {
                found.extend(describe(event))
            })
            .unwrap();
        saved = decoder.save();
    }
    found
}

/// Each call that touches a workspace, with its outcome: `make in /r/fix: Succeeded`.
fn operations(session: &CodexSession) -> Vec<String> {
    let calls = std::cell::RefCell::new(Vec::<(String, String, ToolOutcome)>::new());
    decode(session, |event| {
        let mut calls = calls.borrow_mut();
        match event {
            Event::Call(call) if !calls.iter().any(|(id, ..)| *id == call.id.decode()) => {
                let what = match call.action {
                    ToolAction::Shell(script) | ToolAction::Exec(&[.., script]) => {
                        script.decode().into_owned()
                    }
                    ToolAction::Write(files) => format!("write {files:?}"),
                    ToolAction::Unknown => "unknown".to_owned(),
                    _ => return None,
                };
                let joins = if call.joins_previous { "& " } else { "" };
                calls.push((
                    call.id.decode().into_owned(),
                    format!("{joins}{what} in {}", call.cwd.decode().trim_end_matches('/')),
                    ToolOutcome::Pending,
                ));
            }
            Event::Receipt(receipt) => {
                calls
                    .iter_mut()
                    .find(|(id, _, outcome)| {
                        *id == receipt.call.decode() && *outcome == ToolOutcome::Pending
                    })?
                    .2 = receipt.outcome;
            }
            _ => {}
        }
        None
    });
    calls
        .into_inner()
        .into_iter()
        .map(|(_, what, outcome)| format!("{what}: {outcome:?}"))
        .collect()
}
