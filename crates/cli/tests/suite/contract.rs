//! What programs, shells and manuals rely on.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::World;

#[test]
fn watching_prints_a_line_for_each_change_and_ends_with_its_reader() {
    let world = World::empty();
    let schema: Value = serde_json::from_str(&world.run(&["schema", "watch"])).unwrap();
    let mut watch =
        world.command(&["sessions", "--watch", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut next = || {
        let update: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        jsonschema::validate(&schema, &update).unwrap();
        (update["version"].as_u64().unwrap(), update["total"].as_u64().unwrap())
    };
    assert_eq!(next(), (1, 0));
    world.home.claude("aaaa", "/r").prompt("Hello").write();
    assert_eq!(next(), (2, 1));
    drop(lines);
    assert!(watch.wait().unwrap().success());
    assert!(world.run(&["sessions", "--watch"]).ends_with("[exit 2]"));
}

#[test]
fn with_no_command_and_no_terminal_it_lists() {
    let world = World::demo();
    assert_eq!(world.run(&[]), world.run(&["sessions"]));
}

#[test]
fn ids_and_branches_are_completed_unless_a_shell_would_misread_them() {
    let world = World::demo();
    let api = towpath_testkit::TestRepository::at_path(&world.home.path().join("src/api"));
    api.git(&["branch", "fix/$(reboot)"]);
    let complete = |words: &[&str]| {
        let mut command = world.command(&[&["--", "towpath"], words].concat());
        world.describe(
            &command.env("TOWPATH_COMPLETE", "fish").current_dir(api.path()).output().unwrap(),
        )
    };
    assert_eq!(
        complete(&["resume", "e7"]),
        "e7214c0a-52b1-4d6e-9a37-0c81f5d2b9e4\tRetry failed webhooks\n"
    );
    assert_eq!(complete(&["land", "add", "fix"]), "fix/retries\n");
    assert!(complete(&["rest"]).starts_with("restore\t"));
    for shell in ["bash", "fish", "zsh"] {
        assert!(world.run(&["completions", shell]).contains("TOWPATH_COMPLETE"));
    }
}

#[test]
fn each_command_has_a_man_page() {
    let world = World::empty();
    world.run(&["man", "man1"]);
    let page = |name| std::fs::read_to_string(world.home.path().join(format!("man1/{name}.1")));
    assert!(page("towpath").unwrap().contains("towpath\\-merge(1)"));
    assert!(page("towpath-land-run").unwrap().contains("\\-\\-no\\-batch"));
    assert!(page("towpath-resume").unwrap().contains("<ID> [\\-\\- <ARGUMENTS>"));
    assert!(page("towpath-on-event").is_err());
}

#[test]
fn help_is_grouped_by_job() {
    let help = World::empty().run(&["--help"]);
    assert!(
        help.contains("Land their branches:\n  branches ") && !help.contains("[exit"),
        "{help}"
    );
}
