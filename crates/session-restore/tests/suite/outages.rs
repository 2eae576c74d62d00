//! What the transcripts prove when no command saw anything, and no sign is left.

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;
use towpath_platform::tmux::Server;
use towpath_session_model::Timestamp;

use crate::World;

impl World {
    /// A turn now. Its client is one that writes a closing record, and does so `closed` minutes later.
    fn work(&self, id: &str, version: &str, closed: Option<u64>) {
        let session = self.home.claude(id, "/r").at(self.now).with("version", version).prompt("Go");
        let mut session = session.bookkeeping(json!({ "type": "api-request" })).reply("Done");
        if closed.is_some() {
            session = session.bookkeeping(json!({ "type": "cost-state" }));
        }
        set_time(
            &File::open(session.write()).unwrap(),
            self.now.plus(Duration::from_secs(60 * closed.unwrap_or(0) + 5)),
        );
    }

    fn server(&self, is_running: bool) -> Server {
        let first_used_at = Some(self.now.minus(Duration::from_secs(24 * 60 * 60)));
        Server {
            socket: "/s".into(),
            started_at: self.now,
            touched_at: self.now,
            first_used_at,
            is_running,
        }
    }

    fn count_lost(&self) -> usize {
        self.look(|snapshot, view| view.count_lost(snapshot))
    }
}

fn set_time(file: &File, time: Timestamp) {
    file.set_modified(UNIX_EPOCH + Duration::from_millis(time.unix_millis() as u64)).unwrap();
}

#[test]
fn a_transcript_with_no_closing_record_was_never_closed_if_its_client_writes_them() {
    let mut world = World::with(&[]);
    world.work("killed", "2.1.358", None);
    world.work("quit", "2.1.358", Some(1));
    world.work("old", "2.1.235", None);
    world.wait(5);
    assert_eq!((world.lost().as_str(), world.count_lost()), ("killed NeverClosed", 1));
    world.work("killed", "2.1.358", Some(0));
    assert_eq!(world.lost(), "");
}

#[test]
fn what_was_active_when_tmux_ended_is_offered_whether_or_not_it_has_been_started_again() {
    for is_started_again in [false, true] {
        let mut world = World::with(&["last-month"]);
        let ended = world.server(false);
        world.work("idle-since-morning", "2.1.358", Some(240));
        world.work("quit-at-noon", "2.1.358", Some(120));
        world.work("unknown-since-morning", "2.1.50", None);
        world.wait(230);
        world.work("active", "2.1.50", None);
        world.wait(60);
        world.tmux.1 = vec![if is_started_again { world.server(true) } else { ended }];
        let offered = "active ActiveBeforeTmuxEnded, idle-since-morning ActiveBeforeTmuxEnded";
        assert_eq!((world.lost().as_str(), world.count_lost()), (offered, 2));

        // The same end of tmux is no reason to offer what is quit afterwards, but another is.
        world.wait(60);
        world.work("later", "2.1.358", Some(0));
        world.wait(24 * 60);
        assert_eq!((world.lost().as_str(), world.count_lost()), (offered, 0));
        world.tmux.1 = vec![Server { first_used_at: None, ..world.server(true) }];
        assert!(world.lost().starts_with("later ActiveBeforeTmuxEnded"));
    }
}

#[test]
fn the_first_tmux_server_ever_is_no_outage() {
    let mut world = World::with(&[]);
    world.work("a", "2.1.50", None);
    world.wait(5);
    world.tmux.1 = vec![Server { first_used_at: Some(world.now), ..world.server(true) }];
    assert_eq!(world.lost(), "");
}

#[test]
fn codex_threads_go_down_with_their_daemon_and_any_session_can_be_cut_off() {
    let mut world = World::with(&[]);
    world.home.codex("c", "/r").at(world.now).prompt("Go").reply("Done").write();
    world.work("other-harness", "2.1.50", None);
    world.wait(1);
    world.home.claude("mid-turn", "/r").at(world.now).prompt("Go").write();
    world.wait(5);
    let record = world.home.file(".codex/app-server-daemon/daemon.pid", "77");
    set_time(&File::open(record).unwrap(), world.now);
    assert_eq!(world.lost(), "mid-turn CutOff, c ActiveBeforeDaemonEnded");
    world.look(|snapshot, view| {
        view.lost(snapshot).iter().for_each(|lost| view.dismiss(&lost.session).unwrap());
    });
    assert_eq!(world.lost(), "");
}
