use serde_json::json;

use crate::World;

#[test]
fn a_killed_client_is_known_with_nothing_set_up_and_until_it_is_reopened() {
    let mut world = World::with(&["a", "b", "c"]);
    world.start("a", 1, Some("work"));
    world.start("b", 2, Some("0"));
    world.reboot();
    assert_eq!(world.lost(), "a NeverClosed in work, b NeverClosed");

    world.start("c", 3, None);
    world.start("a", 4, None);
    assert_eq!(world.lost(), "b NeverClosed");
    world.quit(4);
    assert_eq!(world.lost(), "b NeverClosed");
    world.start("a", 5, None);
    world.kill(5);
    assert_eq!(world.lost(), "a NeverClosed in work, b NeverClosed");
}

#[test]
fn a_record_is_no_sign_once_the_session_was_prompted_elsewhere_or_if_it_was_headless() {
    let mut world = World::with(&["a", "b"]);
    world.start("a", 1, None);
    world.kill(1);
    world.wait(5);
    world.home.claude("a", "/r").at(world.now).prompt("Again").reply("Done").write();
    world.home.file(
        world.record(2),
        json!({ "pid": 2, "sessionId": "b", "entrypoint": "sdk-cli" }).to_string(),
    );
    assert_eq!(world.lost(), "");
}

#[test]
fn what_was_seen_open_outlives_an_orderly_shutdown_and_the_runs_after_it() {
    let mut world = World::with(&["a", "b", "c", "d"]);
    for (id, pid) in [("a", 1), ("b", 2), ("c", 3)] {
        world.start(id, pid, Some("work"));
    }
    assert_eq!(world.lost(), "");
    world.quit(3);
    assert_eq!(world.lost(), "");
    world.quit(1);
    world.quit(2);
    world.reboot();
    let both = "a OpenBeforeReboot in work, b OpenBeforeReboot in work";
    assert_eq!(world.lost(), both);

    world.start("d", 4, None);
    assert_eq!(world.lost(), both);
    world.quit(4);
    assert_eq!(world.lost(), format!("{both}, d LastSeenOpen"));

    world.wait(24 * 60);
    world.start("c", 5, None);
    world.lost();
    world.quit(5);
    assert_eq!(world.lost(), "c LastSeenOpen in work");
}

#[test]
fn sessions_that_went_with_tmux_are_lost_though_another_survives() {
    let mut world = World::with(&["a", "b"]);
    world.start("a", 1, Some("work"));
    world.start("b", 2, None);
    world.lost();
    world.quit(1);
    world.end_tmux();
    assert_eq!(world.lost(), "a OpenBeforeTmuxEnded in work");
}

#[test]
fn the_last_activity_before_a_restart_counts_unless_the_session_was_seen_since() {
    let mut world = World::with(&["old"]);
    let work = |world: &mut World, id, entrypoint, minutes_after| {
        world
            .home
            .claude(id, "/r")
            .at(world.now)
            .with("entrypoint", entrypoint)
            .prompt("Go")
            .reply("Done")
            .write();
        world.wait(minutes_after);
    };
    work(&mut world, "earlier", "cli", 40);
    work(&mut world, "closed", "cli", 5);
    world.start("closed", 1, None);
    world.look(|snapshot, view| view.dismiss(&snapshot.session("closed").unwrap()).unwrap());
    world.quit(1);
    assert_eq!(world.lost(), "");
    work(&mut world, "a", "cli", 5);
    work(&mut world, "script", "sdk-cli", 0);
    world.reboot();
    assert_eq!(world.lost(), "a ActiveBeforeReboot");
    for id in ["closed", "script", "a"] {
        world.home.claude(id, "/r").at(world.now).prompt("Again").reply("Done").write();
    }
    assert_eq!(world.lost(), "");
}

#[test]
fn a_second_crash_does_not_hide_what_the_first_one_lost() {
    let mut world = World::with(&["a", "b"]);
    world.start("a", 1, Some("work"));
    world.start("b", 2, None);
    world.lost();
    world.quit(1);
    world.end_tmux();
    world.lost();
    world.quit(2);
    world.reboot();
    assert_eq!(world.lost(), "a OpenBeforeTmuxEnded in work, b OpenBeforeReboot");
}

#[test]
fn a_codex_thread_is_lost_when_its_terminal_or_its_writer_is() {
    let mut world = World::with(&[]);
    world.load_in_daemon("a", "/api");
    world.load_in_daemon("b", "/web");
    world.start_codex_terminal(1, "/api");
    assert_eq!(world.lost(), "b Detached");
    world.reboot();
    assert_eq!(world.lost(), "a NeverClosed, b NeverClosed");
    world.look(|snapshot, view| view.dismiss(&snapshot.session("a").unwrap()).unwrap());
    assert_eq!(world.lost(), "b NeverClosed");
}

#[test]
fn state_in_the_first_format_is_read() {
    let world = World::with(&["a"]);
    world.home.file("state/desk/open.json", include_str!("open-v1.json"));
    world.home.file("state/attachments/claude.a.json", include_str!("attachment-v1.json"));
    assert_eq!(world.lost(), "a OpenBeforeReboot in work");
}

#[test]
fn state_that_cannot_be_read_is_left_alone() {
    let mut world = World::with(&["a"]);
    let file = world.home.file("state/desk/open.json", "{ torn");
    world.start("a", 1, None);
    assert!(world.look(|_, view| view.warnings())[0].message.contains("it is damaged"));
    world.kill(1);
    assert_eq!(
        (world.lost().as_str(), std::fs::read(file).unwrap()),
        ("a NeverClosed", b"{ torn".to_vec())
    );
}

#[test]
fn a_sign_outlives_the_next_clients_sweep_and_goes_when_it_is_dealt_with() {
    let mut world = World::with(&["a", "b", "c"]);
    for (id, pid) in [("a", 1), ("b", 2), ("c", 3)] {
        world.start(id, pid, Some("work"));
        world.kill(pid);
    }
    world.look(|_, _| ());
    (1..=3).for_each(|pid| world.quit(pid));
    assert_eq!(world.lost(), "a NeverClosed in work, b NeverClosed in work, c NeverClosed in work");
    world.look(|snapshot, view| view.dismiss(&snapshot.session("b").unwrap()).unwrap());
    world.wait(1);
    world.home.claude("c", "/r").at(world.now).prompt("Again").reply("Done").write();
    assert_eq!(world.lost(), "a NeverClosed in work");
    world.wait(31 * 24 * 60);
    assert_eq!(world.lost(), "");
}

#[test]
fn state_in_the_second_format_is_read() {
    let world = World::with(&["a"]);
    world.home.file("state/desk/open.json", include_str!("open-v2.json"));
    assert_eq!(world.lost(), "a NeverClosed in work");
}
