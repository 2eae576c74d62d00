use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use towpath_git_evidence::GitRepositories;
use towpath_provider_claude::ClaudeProvider;
use towpath_session_index::{Catalog, Filter};
use towpath_session_model::json::Malformed;
use towpath_session_model::{
    Decoder, Discovery, Harness, Observer, Provider, ResumeRequest, ResumeSpec, Session,
    Transcript, WarningKind,
};
use towpath_testkit::{Home, Processes, append};

use crate::{afresh, describe, list, list_with, options};

/// Counts the records that another provider is given.
struct Counting<T>(T, Arc<AtomicUsize>);

impl Provider for Counting<ClaudeProvider> {
    fn harness(&self) -> Harness {
        self.0.harness()
    }

    fn root(&self) -> &std::path::Path {
        self.0.root()
    }

    fn discover(&self) -> Discovery {
        self.0.discover()
    }

    fn decoder(&self, transcript: &Transcript) -> Box<dyn Decoder> {
        Box::new(Counting(self.0.decoder(transcript), Arc::clone(&self.1)))
    }

    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        self.0.resume(session, request)
    }
}

impl Decoder for Counting<Box<dyn Decoder>> {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.decode(record, observer)
    }
}

fn records_read(home: &Home) -> usize {
    let count = Arc::default();
    let catalog = Catalog::new(
        vec![Box::new(Counting(ClaudeProvider::in_home(home.path()), Arc::clone(&count)))],
        options(home),
    );
    catalog
        .snapshot(
            &Processes::default(),
            &GitRepositories::new(&Default::default()),
            towpath_testkit::START.parse().unwrap(),
        )
        .list(&Filter::default())
        .unwrap();
    count.load(Ordering::Relaxed)
}

fn cached_bytes(home: &Home) -> String {
    let files = fs::read_dir(home.path().join("cache")).unwrap();
    files
        .map(|file| String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).into_owned())
        .collect()
}

#[test]
fn only_new_records_are_read_even_in_a_moved_file_or_a_family() {
    let home = Home::new();
    let parent = home.claude("aaaa", "/r").prompt("One").reply("Ok");
    parent.fork("bbbb", towpath_testkit::ForkStyle::Branch).prompt("Two").write();
    let file = parent.prompt("Three").write();
    assert!(records_read(&home) > 10);
    assert_eq!(records_read(&home), 0);
    let moved = home.folder(".claude/projects/-elsewhere").join("aaaa.jsonl");
    fs::rename(file, &moved).unwrap();
    append(&moved, "{\"type\":\"user\",\"uuid\":\"new\"}\n");
    assert_eq!(records_read(&home), 1);
}

#[test]
fn a_corrupt_cache_is_rebuilt_in_silence() {
    let home = Home::new();
    home.claude("aaaa", "/r").prompt("A distinctive prompt").write();
    let expected = list(&home).sessions;
    let path = home.path().join("cache/sessions.db");
    let good = fs::read(&path).unwrap();
    let mut flipped = good.clone();
    for at in (0..good.len() - 11).filter(|&at| good[at..].starts_with(b"distinctive")) {
        flipped[at] = b'D';
    }
    let mut newer = good.clone();
    newer[63] += 1;
    for corrupt in [
        b"not a database, but long enough to look like one".repeat(40),
        good[..5000].to_vec(),
        flipped,
        newer,
    ] {
        fs::write(&path, corrupt).unwrap();
        let listing = list(&home);
        assert_eq!((&listing.sessions, listing.warnings), (&expected, vec![]));
    }
}

#[test]
fn a_cache_that_cannot_be_made_costs_a_warning() {
    let home = Home::new();
    home.claude("aaaa", "/r").prompt("Hello").reply("Hi").write();
    home.file("cache", "a file is in the way");
    let listing = list(&home);
    assert_eq!(listing.sessions, list_with(&home, afresh()).sessions);
    assert_eq!(
        listing.warnings.iter().map(|warning| warning.kind).collect::<Vec<_>>(),
        [WarningKind::Cache]
    );
    assert_eq!(describe(&home, "aaaa").last_exchange.reply.as_deref(), Some("Hi"));
}

#[test]
fn secrets_commands_and_output_never_reach_the_cache() {
    let home = Home::new();
    let token = format!("ghp_{}", "s3cr3t".repeat(6));
    let pending = serde_json::json!({ "command": "deploy --key zebra" });
    home.claude("aaaa", "/r")
        .prompt(&format!("Use {token}"))
        .rename(&token)
        .reply(&token)
        .bash("echo zebra", "zebra")
        .call("t", "Bash", pending)
        .write();
    home.codex("cccc", "/r")
        .prompt("Go")
        .custom_call("c", "exec", "await tools.exec_command({cmd: 'zebra'})")
        .write();
    assert_eq!(list(&home).sessions[0].first_prompt.as_deref(), Some("Use [masked]"));
    let cached = cached_bytes(&home);
    assert!(cached.contains("[masked]") && !cached.contains("s3cr3t") && !cached.contains("zebra"));
}

#[test]
fn without_content_no_text_is_returned_or_cached() {
    let home = Home::new();
    home.claude("aaaa", "/src/kept")
        .prompt("ZEBRA-12 https://github.com/zebra/a/pull/1")
        .rename("Zebra")
        .reply("Zebra")
        .write();
    home.codex("cccc", "/r").named("Zebra").prompt("Zebra").write();
    let mut options = options(&home);
    options.content = false;
    let everything = format!("{:?}{}", list_with(&home, options), cached_bytes(&home));
    assert!(everything.contains("/src/kept") && !everything.to_lowercase().contains("zebra"));
}
