//! What must hold of Towpath's own parsers for any bytes. Each target panics where it does not.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde_json::Value;
use towpath_command_evidence::output;
use towpath_git_evidence::{Recorder, RecorderState, Reflog, WorkRefPatterns};
use towpath_prompt_state::InstructionRules;
use towpath_provider_claude::ClaudeProvider;
use towpath_provider_codex::CodexProvider;
use towpath_provider_copilot::CopilotProvider;
use towpath_provider_gemini::GeminiProvider;
use towpath_provider_kiro::KiroProvider;
use towpath_provider_opencode::OpenCodeProvider;
use towpath_provider_pi::PiProvider;
use towpath_session_index::{Field, Pattern, Snippet, SnippetPart};
use towpath_session_model::json::{self, Json, Members};
use towpath_session_model::reader::{Buffer, Checkpoint, Source};
use towpath_session_model::{
    Event, Export, Provider, Role, Screen, Sidecar, Text, Timestamp, Transcript, mask_secrets,
};

// These are private to their crates.
#[path = "../../crates/provider-claude/src/instructions/front_matter.rs"]
mod front_matter;
#[allow(dead_code)]
#[path = "../../crates/provider-claude/src/instructions/rules.rs"]
mod rules;

/// The line reader, the JSON scanner and Claude Code's decoder.
pub(crate) fn claude(bytes: &[u8]) {
    let whole = records(&[bytes]);
    let (first, second) =
        bytes.split_at(bytes.last().map_or(0, |&last| usize::from(last) * 31 % bytes.len()));
    assert_eq!(records(&[first, second]), whole, "appends read differently");
    bytes.split(|&byte| byte == b'\n').for_each(agrees_with_serde_json);
    decode_with_traces(&ClaudeProvider::at("/"), bytes);
}

/// Codex's decoder, with its patches, tool output and code-mode scripts.
pub(crate) fn codex(bytes: &[u8]) {
    decode_with_traces(&CodexProvider::at("/"), bytes);
}

/// OpenCode's decoder, and the making of a document for its client to import.
pub(crate) fn opencode(bytes: &[u8]) {
    let provider = OpenCodeProvider::at("/".as_ref());
    decode(&provider, &transcript("/opencode.db", Role::Main), bytes);
    drop(provider.import_rows(bytes, "/".as_ref()));
}

/// Gemini CLI's decoder, with the first line as its registry, and all of it as its settings.
pub(crate) fn gemini(bytes: &[u8]) {
    let home = tempfile::tempdir().unwrap();
    let provider = GeminiProvider::at(home.path());
    let chats = provider.root().join("tmp/a/chats");
    fs::create_dir_all(&chats).unwrap();
    fs::write(chats.join("session-a.jsonl"), bytes).unwrap();
    fs::write(provider.root().join("projects.json"), first_line(bytes)).unwrap();
    fs::write(provider.root().join("settings.json"), bytes).unwrap();
    decode(&provider, &provider.discover().transcripts[0], bytes);
}

/// Pi's decoder.
pub(crate) fn pi(bytes: &[u8]) {
    decode(&PiProvider::at("/".as_ref()), &transcript("/1_a.jsonl", Role::Main), bytes);
}

/// Copilot CLI's decoders, of its events and of a session's name.
pub(crate) fn copilot(bytes: &[u8]) {
    let provider = CopilotProvider::at("/".as_ref());
    decode(&provider, &transcript("/a/events.jsonl", Role::Main), bytes);
    let mut names = provider.decoder(&transcript("/a/workspace.yaml", Role::Index));
    _ = names.decode(bytes, &mut |_, _: Event<'_>| {});
}

/// Kiro's three decoders, with the first line as the file beside the log.
pub(crate) fn kiro(bytes: &[u8]) {
    let mut sidecar = tempfile::NamedTempFile::new().unwrap();
    sidecar.write_all(first_line(bytes)).unwrap();
    for path in ["/sessions/cli/a.jsonl", "/sessions/w/sess_a/messages.jsonl", "/a.jsonl"] {
        let mut log = transcript(path, Role::Main);
        log.sidecar = Sidecar::at(sidecar.path().to_owned());
        decode(&KiroProvider::at("/".as_ref()), &log, bytes);
    }
}

fn first_line(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == b'\n').next().unwrap_or_default()
}

fn transcript(path: &str, role: Role) -> Transcript {
    Transcript::new(path.into(), "a".parse().unwrap(), role)
}

/// The shell parser, and the readers of git's and `gh`'s output.
pub(crate) fn shell(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    drop(towpath_command_evidence::of_script(
        &text,
        Some(Path::new("/src")),
        Some(Path::new("/home")),
    ));
    drop(towpath_command_evidence::of_argv(&Vec::from_iter(text.split(' ')), None, None));
    output::commit_lines(&text).for_each(drop);
    output::switched_branches(&text).for_each(drop);
    output::pull_request_urls(&text).for_each(|url| assert!(url.contains("/pull/")));
    drop(output::created_pull_requests(&text));
    Reflog::default().push(0, "a", "b", &text);
}

/// Search words and queries, masking, times, terminal screens and the front matter of rules.
pub(crate) fn text(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (query, said) = text.split_once('\n').unwrap_or((&text, &text));
    let parts = vec![SnippetPart { text: said.to_owned(), is_match: false }];
    let snippet = Snippet { field: Field::Reply, at: None, subagent: None, parts };
    let places = Pattern::of_search(query, &[], &snippet).find(said);
    assert!(places.iter().all(|place| said.get(place.clone()).is_some()));
    assert!(places.windows(2).all(|pair| pair[0].end <= pair[1].start));
    drop(mask_secrets(&text));
    if let Ok(time) = text.parse::<Timestamp>() {
        assert_eq!(time.to_string().parse().ok(), Some(time));
    }
    let cursor = |at: usize| bytes.get(at).map_or(0, |&byte| usize::from(byte % 8));
    let screen = Screen::parse(&text, (cursor(0), cursor(1)));
    drop((screen.composer('❯'), screen.above_composer()));
    let (front_matter, body) = front_matter::split(&text);
    assert!(text.ends_with(body));
    drop(rules::Scope::of(front_matter));
}

/// The records of a file that is read again after each of these appends.
fn records(appends: &[&[u8]]) -> Vec<Vec<u8>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let transcript = Transcript::new(file.path().into(), "a".parse().unwrap(), Role::Main);
    let mut records = Vec::new();
    let mut checkpoint = None::<Checkpoint>;
    let mut buffer = Buffer::default();
    for append in appends {
        file.write_all(append).unwrap();
        let source =
            Source::new(&transcript, Export::File(file.reopen().unwrap()), checkpoint.as_ref())
                .unwrap();
        let accept = |record: &[u8]| {
            json::parse::<serde::de::IgnoredAny>(record)
                .map(|_| records.push(record.trim_ascii().to_vec()))
        };
        checkpoint = Some(source.read(&mut buffer, accept).unwrap());
    }
    records
}

fn agrees_with_serde_json(line: &[u8]) {
    let Ok(Value::Object(expected)) = serde_json::from_slice(line) else { return };
    let Members(members): Members<'_, Json<'_>> = json::parse(line).expect("it is valid");
    for (key, value) in expected {
        let (_, member) =
            members.iter().rfind(|(name, _)| name.decode() == key).expect("it has the key");
        assert_eq!(Text::decode(member.text()), value.as_str().unwrap_or_default());
    }
}

fn decode_with_traces(provider: &(impl Provider + InstructionRules), bytes: &[u8]) {
    decode(provider, &transcript("/rollout-a.jsonl", Role::Main), bytes);
    bytes.split(|&byte| byte == b'\n').for_each(|line| drop(provider.traces(line)));
}

fn decode(provider: &dyn Provider, transcript: &Transcript, bytes: &[u8]) {
    let patterns = WorkRefPatterns::default();
    let mut recorder =
        Recorder::new(Default::default(), RecorderState::following_edits(), &patterns, true);
    let mut decoder = provider.decoder(transcript);
    for line in bytes.split(|&byte| byte == b'\n') {
        _ = decoder.decode(line, &mut recorder);
    }
    // A decoder that holds words saves nothing, and its file is read again.
    let saved = decoder.save();
    assert!(provider.decoder(transcript).restore(&saved).is_ok() || saved.is_empty());
}
