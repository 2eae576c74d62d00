use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::World;

/// Everything below `folder`, with each file's mode, time and contents.
fn tree(folder: &Path) -> BTreeMap<PathBuf, (u32, i64, Vec<u8>)> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let metadata = path.metadata().unwrap();
        if metadata.is_dir() {
            found.extend(tree(&path));
        }
        found.insert(
            path.clone(),
            (metadata.mode() & 0o777, metadata.mtime_nsec(), fs::read(path).unwrap_or_default()),
        );
    }
    found
}

#[test]
fn control_and_direction_characters_never_reach_the_output() {
    let world = World::empty();
    let evil = "a\u{1b}]0;x\u{7}\u{9b}2J\u{202e}\u{7f}b";
    let session = world
        .home
        .claude("aaaa", world.home.folder(evil))
        .with("gitBranch", evil)
        .with("version", evil);
    session
        .prompt(evil)
        .edit(evil)
        .bookkeeping(serde_json::json!({ "type": evil }))
        .reply(evil)
        .write();
    world.home.claude("aaab", evil).prompt(evil).write();
    for command in [
        &["ls"][..],
        &["show", "aaaa"],
        &["show", "aaa"],
        &["who", evil],
        &["doctor"],
        &["resume", "aaaa", "--print"],
        &["resume", "aaab"],
    ] {
        for format in [&[][..], &["--json"]] {
            let output = world.run(&[command, format].concat());
            assert!(
                !output.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}', '\u{7f}']),
                "{command:?}: {output:?}"
            );
        }
    }
    assert_eq!(world.json(&["show", "aaaa"])["session"]["first_prompt"], evil);
}

#[test]
fn turning_content_off_empties_output_and_cache() {
    for (flags, config) in [(&["--no-content"][..], ""), (&[], "[privacy]\ncontent = false")] {
        let world = World::demo();
        assert!(world.run(&["ls"]).contains("webhooks"));
        world.home.file("towpath/config.toml", config);
        let mut everything: String = [&["ls"][..], &["show", "e721"], &["show", "e721", "--json"]]
            .map(|command| world.run(&[command, flags].concat()))
            .concat();
        everything.extend(
            tree(&world.home.path().join("towpath"))
                .values()
                .map(|(.., bytes)| String::from_utf8_lossy(bytes)),
        );
        assert!(
            everything.contains("fix/retries") && !everything.to_lowercase().contains("webhook")
        );
    }
}

#[test]
fn only_its_own_private_files_are_written() {
    let world = World::demo();
    let others =
        || [".claude", ".codex", "src"].map(|folder| tree(&world.home.path().join(folder)));
    let before = others();
    for command in
        [&["ls"][..], &["show", "e721"], &["who", "src/web/src/Checkout.tsx:1"], &["doctor"]]
    {
        assert!(!world.run(command).contains("[exit"));
    }
    assert!(before == others());
    for (path, (mode, ..)) in tree(&world.home.path().join("towpath")) {
        assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{path:?}");
    }
}

#[test]
fn runs_at_the_same_time_agree() {
    let world = World::demo();
    let runs: Vec<_> = (0..8)
        .map(|_| {
            world
                .command(&["ls", "--json"])
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap()
        })
        .collect();
    let outputs: Vec<String> =
        runs.into_iter().map(|run| world.describe(&run.wait_with_output().unwrap())).collect();
    let alone = world.run(&["ls", "--json"]);
    assert!(
        alone.contains(r#""warnings":[]"#) && outputs.iter().all(|output| *output == alone),
        "{outputs:#?}"
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let world = World::demo();
    world.run(&["restore", "--dismiss"]);
    for format in [
        &["ls"][..],
        &["ls", "--json"],
        &["show", "e721", "--transcript"],
        &["show", "e721", "--transcript", "--json"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(world.describe(&world.command(format).stdout(writer).output().unwrap()), "");
    }
}
