//! Adds a third harness, which then has listing, search, caching and resuming.
//!
//! The made-up `jot` keeps each session in `FOLDER/<id>.jsonl`, as lines like
//! `{"at": "2026-03-05T12:00:00Z", "cwd": "/src/api", "user": "Hello", "agent": "Hi"}`.
//!
//! `cargo run --package towpath --example provider FOLDER QUERY`
#![expect(clippy::print_stdout, reason = "the matches are its output")]

use std::path::{Path, PathBuf};

use serde::Deserialize;
use towpath::model::json::{self, Malformed};
use towpath::model::{Decoder, Discovery, Event, Harness, Observer, Provider, Role, Text};
use towpath::model::{ResumeRequest, ResumeSpec, Session, Transcript, TurnEnd};
use towpath::{Environment, Filter, Options, Towpath};

struct Jot(PathBuf);

impl Provider for Jot {
    fn harness(&self) -> Harness {
        Harness::new("jot")
    }

    fn root(&self) -> &Path {
        &self.0
    }

    fn discover(&self) -> Discovery {
        let mut found = Discovery::default();
        for entry in found.list(&self.0) {
            let name = entry.file_name();
            let id = name.to_str().and_then(|name| name.strip_suffix(".jsonl")?.parse().ok());
            found.transcripts.extend(id.map(|id| Transcript::new(entry.path(), id, Role::Main)));
        }
        found
    }

    fn decoder(&self, _: &Transcript) -> Box<dyn Decoder> {
        Box::new(Lines)
    }

    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        ResumeSpec::new(["jot", "--open", session.id.as_str()], request)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow)]
    at: Text<'a>,
    cwd: Text<'a>,
    user: Text<'a>,
    agent: Text<'a>,
}

struct Lines;

impl Decoder for Lines {
    fn decode(&mut self, record: &[u8], observer: &mut dyn Observer) -> Result<(), Malformed> {
        let line: Line<'_> = json::parse(record)?;
        let at = line.at.decode().parse().ok();
        observer.observe(at, Event::Folder(line.cwd));
        observer.observe(at, Event::Prompt(line.user));
        observer.observe(at, Event::Reply(line.agent));
        observer.observe(at, Event::TurnEnded(TurnEnd::Finished));
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, folder, query] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give a folder and a query".into());
    };
    let options = Options::default().with_content(true).with_provider(Jot(folder.into()));
    let towpath = Towpath::open(&Environment::of_this_process(), options)?;
    for hit in towpath.search(query, &Filter::default())?.sessions {
        let resume = towpath.resume(&hit.session.full_id(), &Default::default())?;
        println!("{:?} {:?}", hit.session.title.unwrap_or_default(), resume.command.argv);
    }
    Ok(())
}
