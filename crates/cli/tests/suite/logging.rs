//! `-v` and `TOWPATH_LOG`.

use crate::World;

fn log(world: &World, filter: &str, arguments: &[&str]) -> String {
    let output = world.command(arguments).env("TOWPATH_LOG", filter).output().unwrap();
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_log_tells_each_step_and_has_no_text_from_a_transcript() {
    let world = World::empty();
    let session =
        world.home.claude("e721", world.home.path()).prompt("Zebra asked").rename("Zebra named");
    session.bash("echo Zebra", "Zebra printed").reply("Zebra answered").write();
    world
        .home
        .file("towpath/config.toml", "[summary]\ncommand = ['/bin/sh', '-c', '/bin/cat', 'Zebra']");

    let commands =
        [&["-vv", "search", "zebra"][..], &["-vv", "summarize", "e721"], &["keep", "e721", "-vv"]];
    let logged = commands.map(|arguments| log(&world, "", arguments)).concat();
    for step in ["e721.jsonl", "updating the search index", "/bin/sh", "saving"] {
        assert!(logged.contains(step), "{step}: {logged}");
    }
    assert!(!logged.to_lowercase().contains("zebra"), "{logged}");
}

#[test]
fn the_variable_chooses_what_is_logged() {
    let world = World::demo();
    let listing = ["sessions", "--json"];
    assert_eq!(log(&world, "", &listing), "");
    assert!(log(&world, "towpath_session_index=debug", &listing).contains("compared the stores"));
    assert!(!log(&world, "towpath_platform=debug", &listing).contains("compared the stores"));
}

#[test]
fn a_bad_filter_is_reported_and_stops_nothing() {
    let world = World::demo();
    let output = world.command(&["sessions"]).env("TOWPATH_LOG", "towpath=loud").output().unwrap();
    assert!(output.status.success() && !output.stdout.is_empty());
    assert!(output.stderr.starts_with(b"warning: TOWPATH_LOG cannot be used"));
}

#[test]
fn a_resume_that_asks_nothing_passes_over_the_stores_once() {
    let world = World::empty();
    world.home.claude("e721", world.home.path()).prompt("Go").write();
    let logged = log(&world, "", &["-v", "resume", "e721", "--print"]);
    assert_eq!(logged.matches("compared the stores").count(), 1, "{logged}");
}
