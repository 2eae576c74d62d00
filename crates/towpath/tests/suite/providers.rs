//! Every provider conforms, and each kind of store gets all that the facade does.

use std::cell::RefCell;
use std::fs;

use towpath::model::{Kept, Provider};
use towpath::restore::KeepOutcome;
use towpath::{Environment, Filter, Options, Towpath, harnesses};
use towpath_testkit::Home;
use towpath_testkit::conformance::{FOLDER, SampleTurn, Subject};

use crate::stores::{Documents, Rows, TOKEN, Writer};

const PEAR: SampleTurn = SampleTurn { prompt: "Plant the pear", reply: "Planted." };
const PLUM: SampleTurn = SampleTurn { prompt: "Prune the plum", reply: "Pruned." };
const FIG: SampleTurn = SampleTurn { prompt: "Feed the fig", reply: "Fed." };

fn environment(home: &Home) -> Environment {
    let variables = ["HOME", "TOWPATH_HOME", "TOWPATH_TEST_MANAGED", "TMUX_TMPDIR"];
    Environment::new(variables.map(|name| (name, home.path())), home.path())
}

fn open(home: &Home, provider: impl Provider + 'static) -> Towpath {
    Towpath::open(&environment(home), Options::default().with_content(true).with_provider(provider))
        .unwrap()
}

fn found(towpath: &Towpath, query: &str) -> Vec<String> {
    let hits = towpath.search(query, &Filter::default()).unwrap();
    assert_eq!(hits.warnings, []);
    hits.sessions.iter().map(|hit| hit.session.full_id()).collect()
}

fn write_sample(harness: &str, home: &Home, id: &str, turns: &[SampleTurn]) {
    let session = home.session(harness, id, FOLDER);
    turns
        .iter()
        .fold(session, |session, turn| session.prompt(turn.prompt).reply(turn.reply))
        .write();
}

#[test]
fn every_known_harness_conforms() {
    for known in harnesses::ALL {
        let open = |home: &Home| (known.open)(&environment(home)).remove(0).provider;
        let has_rules = (known.open)(&environment(&Home::new()))[0].instruction_rules.is_some();
        assert_eq!(has_rules, known.has_instruction_rules);
        assert_eq!(open(&Home::new()).one_shot("/".as_ref()).is_some(), known.can_summarize);
        assert_eq!(open(&Home::new()).harness(), known.harness);
        Subject {
            open: &open,
            write: &|home, id, turns| write_sample(known.harness.as_str(), home, id, turns),
        }
        .check();
    }
}

#[test]
fn documents_and_rows_conform() {
    Subject { open: &|home| Box::new(Documents::of(home)), write: &Documents::write }.check();

    let writers = RefCell::new(Vec::new());
    let write = |home: &Home, id: &str, turns: &[SampleTurn]| {
        let writer = Writer::of(home);
        writer.write(id, turns);
        writers.borrow_mut().push(writer);
    };
    Subject { open: &|home| Box::new(Rows::of(home)), write: &write }.check();
}

#[test]
#[should_panic(expected = "another session's change")]
fn the_suite_fails_a_store_in_which_one_change_touches_every_session() {
    let write = |home: &Home, id: &str, turns: &[SampleTurn]| {
        Documents::write(home, id, turns);
        for entry in home.folder("pad").read_dir().unwrap() {
            towpath_testkit::append(&entry.unwrap().path(), " ");
        }
    };
    Subject { open: &|home| Box::new(Documents::of(home)), write: &write }.check();
}

#[test]
fn only_the_rows_that_changed_are_read_again_and_deleted_ones_are_gone() {
    let home = Home::new();
    let writer = Writer::of(&home);
    let rows = Rows::of(&home);
    writer.write("one", &[PEAR]);
    writer.write("two", &[PLUM]);
    let towpath = open(&home, rows.clone());
    assert_eq!(found(&towpath, "pear"), ["base:one"]);

    rows.exported.lock().unwrap().clear();
    writer.write("two", &[PLUM, FIG]);
    assert_eq!(found(&towpath, "plum fig"), ["base:two"]);
    assert!(rows.exported.lock().unwrap().iter().all(|id| id == "two"));

    writer.write("two", &[FIG]);
    writer.delete("one");
    assert!(found(&towpath, "plum").is_empty() && found(&towpath, "pear").is_empty());
}

#[test]
fn kept_rows_are_one_session_alone_and_outlive_it() {
    let home = Home::new();
    let writer = Writer::of(&home);
    writer.write("one", &[PEAR]);
    writer.write("two", &[PLUM]);
    let towpath = open(&home, Rows::of(&home));
    assert_eq!(towpath.keep(["one"], false).unwrap().sessions[0].outcome, KeepOutcome::Kept);
    writer.write("one", &[PEAR, FIG]);
    assert_eq!(towpath.find_session("one").unwrap().kept, Some(Kept::Current));

    let copy = fs::File::open(home.path().join("state/kept/base/one/one.jsonl.zst")).unwrap();
    let copy = String::from_utf8(zstd::decode_all(copy).unwrap()).unwrap();
    assert!(copy.contains(FIG.prompt) && !copy.contains(PLUM.prompt) && !copy.contains(TOKEN));

    writer.delete("one");
    assert_eq!(found(&towpath, "pear fig"), ["base:one"]);
    let mut options = towpath::index::ResumeOptions::default();
    options.cwd = Some(home.path().to_owned());
    let refusal = towpath.resume("one", &options).unwrap_err();
    assert_eq!(refusal.code(), "not_put_back");
    assert!(refusal.to_string().contains("database"), "{refusal}");
}

#[test]
fn a_kept_document_follows_each_rewrite_and_is_set_aside_only_when_it_loses_a_turn() {
    let home = Home::new();
    let towpath = open(&home, Documents::of(&home));
    let is_set_aside = || home.path().join("state/kept/pad/one/.before-edits").exists();
    Documents::write(&home, "one", &[PEAR]);
    towpath.keep(["one"], false).unwrap();
    Documents::write(&home, "one", &[PEAR, PLUM, FIG]);
    assert_eq!(found(&towpath, "pear fig"), ["pad:one"]);
    assert!(!is_set_aside());
    Documents::write(&home, "one", &[PEAR, PLUM]);
    assert_eq!(towpath.find_session("one").unwrap().kept, Some(Kept::Current));
    assert!(is_set_aside());

    let file = home.path().join("pad/one.json");
    let original = fs::read(&file).unwrap();
    fs::remove_file(&file).unwrap();
    assert_eq!(found(&towpath, "plum"), ["pad:one"]);
    let mut options = towpath::index::ResumeOptions::default();
    options.cwd = Some(home.path().to_owned());
    towpath.resume("one", &options).unwrap();
    assert_eq!(fs::read(file).unwrap(), original);
}

#[test]
fn a_half_written_document_is_warned_of_and_read_once_it_is_whole() {
    let home = Home::new();
    let towpath = open(&home, Documents::of(&home));
    home.file("pad/one.json", "{\n  \"turns\": [");
    let warnings = towpath.sessions(&Filter::default()).unwrap().warnings;
    assert!(warnings[0].message.contains("half-written"), "{warnings:?}");
    Documents::write(&home, "one", &[PEAR]);
    assert_eq!(found(&towpath, "pear"), ["pad:one"]);
}
