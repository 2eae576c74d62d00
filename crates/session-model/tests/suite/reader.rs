use std::fs;
use std::fs::File;
use std::io;
use std::path::Path;

use proptest::prelude::*;
use serde::Deserialize;
use towpath_session_model::reader::{Buffer, Checkpoint, Source};
use towpath_session_model::{Export, Role, Text, Transcript, json};
use towpath_testkit::{Home, append};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    #[serde(borrow)]
    say: Text<'a>,
}

struct Read {
    said: Vec<String>,
    continued: bool,
    checkpoint: Checkpoint,
}

impl Read {
    fn problem(&self) -> String {
        self.checkpoint
            .damage()
            .warning("f".as_ref(), false)
            .map(|warning| warning.message)
            .unwrap_or_default()
    }
}

fn read(path: &Path, earlier: Option<&Checkpoint>) -> Read {
    let source = open(path, earlier).unwrap();
    let mut said = Vec::new();
    let continued = source.continues();
    let accept = |record: &[u8]| {
        json::parse::<Record>(record).map(|record| said.push(record.say.decode().into_owned()))
    };
    let checkpoint = source.read(&mut Buffer::default(), accept).unwrap();
    Read { said, continued, checkpoint }
}

fn read_bytes(bytes: &[u8]) -> Read {
    read(&Home::new().file("t.jsonl", bytes), None)
}

fn line(say: &str) -> String {
    format!("{{\"say\":\"{say}\"}}\n")
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let read = read_bytes(b"\xef\xbb\xbf{\"say\":\"a\"}\r\n\r\n  \n{ \"say\" : \"b\" }");
    assert_eq!(read.said, ["a", "b"]);
    assert_eq!(read.problem(), "");
}

#[test]
fn records_are_salvaged_around_damage() {
    for (bytes, problem) in [
        (
            &b"{\"say\":\"a\"}\n{\"say\":\"to\n{\"say\":\"b\"}\n"[..],
            "line 2: skipped a record that is torn or is not JSON",
        ),
        (
            b"{\"say\":\"a\"}\n{\"say\":\"to{\"say\":\"b\"}\n",
            "line 2: skipped a record that is torn or is not JSON",
        ),
        (
            b"{\"say\":\"a\"}\n{\"n\":12{\"say\":\"b\"}\n",
            "line 2: skipped a record that is torn or is not JSON",
        ),
        (
            b"{\"say\":\"a\"}\n\0\0\0\0{\"say\":\"b\"}\n",
            "line 2: skipped NUL bytes, as a power loss leaves",
        ),
        (
            b"{\"say\":\"a\"}\n{\"say\":{\"say\":\"b\"}\n",
            "line 2: skipped a record that is torn or is not JSON",
        ),
        (b"{\"say\":\"a\"}\n{\"say\":\"b\"}\n{\"say\":\"c", "the last line is half-written"),
        (
            b"[1]\n{\"say\":\"a\"}{\"say\":\"b\"}\nnull\n",
            "line 1 and 1 more: skipped a record that is torn or is not JSON",
        ),
    ] {
        let read = read_bytes(bytes);
        assert_eq!(read.said, ["a", "b"], "{}", bytes.escape_ascii());
        assert_eq!(read.problem(), problem);
    }
}

#[test]
fn a_record_nested_in_a_torn_one_is_not_taken_for_a_record() {
    assert_eq!(read_bytes(b"{\"data\":{\"say\":\"copy\"}\n").said, [""; 0]);
}

#[test]
fn a_line_longer_than_the_buffer_is_read_whole() {
    let long = "x".repeat(3 << 20);
    assert_eq!(
        read_bytes([line("a"), line(&long), line("b")].concat().as_bytes()).said,
        ["a", &long, "b"]
    );
}

#[test]
fn only_appended_records_are_read_even_after_a_move() {
    let home = Home::new();
    let path = home.file("t.jsonl", line("a") + "{\"say\":\"b");
    let first = read(&path, None);
    let moved = home.path().join("moved.jsonl");
    fs::rename(&path, &moved).unwrap();
    append(&moved, "\"}\n");
    let second = read(&moved, Some(&first.checkpoint));
    assert_eq!(
        (first.said, second.continued, &second.said[..], second.problem()),
        (vec!["a".to_owned()], true, &["b".to_owned()][..], String::new())
    );
}

#[test]
fn a_file_that_was_not_only_appended_to_is_read_again() {
    let home = Home::new();
    let filler = line(&"x".repeat(2000));
    let original = [&*filler, &line("a"), &filler].concat();
    let changes: [&dyn Fn(&Path); 4] = [
        &|path| fs::write(path, line("short")).unwrap(),
        &|path| fs::write(path, line("new") + &original).unwrap(),
        &|path| {
            fs::rename(home.file("other", original.replace("\"a\"", "\"b\"") + &line("c")), path)
                .unwrap()
        },
        &|path| {
            fs::write(path, original.replace("\"a\"", "\"b\"")).unwrap();
            fs::File::options()
                .write(true)
                .open(path)
                .unwrap()
                .set_modified(std::time::UNIX_EPOCH)
                .unwrap();
        },
    ];
    for change in changes {
        let path = home.file("t.jsonl", &original);
        let first = read(&path, None);
        change(&path);
        let second = read(&path, Some(&first.checkpoint));
        assert!(!second.continued);
        assert_eq!(second.said, read(&path, None).said);
    }
}

#[test]
fn a_compressed_file_is_read_as_far_as_it_goes() {
    let home = Home::new();
    let mut bytes = zstd::encode_all(line("a").as_bytes(), 1).unwrap();
    assert_eq!(read(&home.file("t.jsonl.zst", &bytes), None).said, ["a"]);
    bytes.extend(b"not zstd at all");
    let broken = read(&home.file("t.jsonl.zst", &bytes), None);
    assert_eq!(
        (&broken.said[..], &*broken.problem()),
        (&["a".to_owned()][..], "the compressed data is broken")
    );
}

fn piece() -> impl Strategy<Value = Vec<u8>> {
    let record = "[a-z{}é]{0,12}"
        .prop_map(|say| format!("{{\"n\":[1,{{}}],\"say\":\"{say}\\\"\"}}").into_bytes())
        .boxed();
    prop_oneof![
        4 => record.clone().prop_map(|record| [record, b"\n".to_vec()].concat()),
        1 => record.clone(),
        2 => (record, any::<prop::sample::Index>()).prop_map(|(record, cut)| record[..cut.index(record.len())].to_vec()),
        3 => prop::sample::select(vec![&b"\n"[..], b"\r\n", b"\0\0\0", b"\xef\xbb\xbf", b" ", b"junk"]).prop_map(<[u8]>::to_vec),
    ]
}

proptest! {
    #![proptest_config(towpath_testkit::seeded(300))]

    #[test]
    fn any_split_into_appends_equals_one_full_read(
        pieces in prop::collection::vec(piece(), 1..14),
        cuts in prop::collection::vec(any::<prop::sample::Index>(), 0..8),
    ) {
        let home = Home::new();
        let bytes = pieces.concat();
        let mut ends: Vec<usize> = cuts.iter().map(|cut| cut.index(bytes.len() + 1)).chain([bytes.len()]).collect();
        ends.sort_unstable();
        let path = home.file("t.jsonl", "");
        let mut said = Vec::new();
        let mut written = 0;
        let mut last = read(&path, None);
        for end in ends {
            append(&path, &bytes[std::mem::replace(&mut written, end)..end]);
            let reloaded: Checkpoint = serde_json::from_str(&serde_json::to_string(&last.checkpoint).unwrap()).unwrap();
            last = read(&path, Some(&reloaded));
            prop_assert!(last.continued);
            said.append(&mut last.said);
        }
        let whole = read(&path, None);
        prop_assert_eq!(said, whole.said);
        prop_assert_eq!(last.checkpoint, whole.checkpoint);
    }
}

fn open(path: &Path, earlier: Option<&Checkpoint>) -> io::Result<Source> {
    let transcript = Transcript::new(path.to_owned(), "a".parse().unwrap(), Role::Main);
    Source::new(&transcript, Export::File(File::open(path)?), earlier)
}
