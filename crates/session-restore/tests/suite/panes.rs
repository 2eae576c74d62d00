use towpath_platform::tmux::Window;
use towpath_session_restore::Opened;

use crate::World;

impl World {
    fn pane_of(&self, id: &str) -> Option<String> {
        self.look(|snapshot, view| Some(view.pane_of(&snapshot.session(id).unwrap())?.id.clone()))
    }

    fn tmux_session_of(&self, id: &str) -> Option<String> {
        self.look(|snapshot, view| {
            Some(view.tmux_session_of(&snapshot.session(id).unwrap())?.to_string())
        })
    }

    fn open(&self, id: &str) -> Opened {
        let window = Window::new("work".parse().unwrap(), Vec::new(), "/r".into());
        self.look(|snapshot, view| {
            view.open(&self.tmux, &snapshot.session(id).unwrap(), window).unwrap()
        })
    }
}

#[test]
fn the_name_that_tmux_has_now_is_remembered_and_not_the_one_the_client_recorded() {
    let mut world = World::with(&["a"]);
    world.start("a", 1, Some("0"));
    assert_eq!((world.pane_of("a").as_deref(), world.tmux_session_of("a")), (Some("%101"), None));
    world.start("a", 2, Some("old"));
    world.quit(1);
    world.tmux.0.lock().unwrap()[1].session = "new".parse().unwrap();
    world.lost();
    world.start("a", 2, Some("old"));
    world.reboot();
    assert_eq!((world.pane_of("a"), world.tmux_session_of("a").as_deref()), (None, Some("new")));
}

#[test]
fn a_pane_of_the_same_id_on_another_server_is_not_the_sessions() {
    let mut world = World::with(&["a"]);
    world.start("a", 1, Some("work"));
    let mut panes = world.tmux.0.lock().unwrap();
    panes[0].pid = 77;
    panes[0].session = "other".parse().unwrap();
    drop(panes);
    assert_eq!((world.pane_of("a"), world.tmux_session_of("a").as_deref()), (None, Some("work")));
}

#[test]
fn a_window_is_opened_once_until_its_client_goes_on_to_another_session() {
    let mut world = World::with(&["a", "b"]);
    let first = world.open("a");
    assert!(first.is_new && !world.open("a").is_new);
    world.start("b", 1, None);
    world.processes.parents.insert(1, first.pane.pid);
    assert_eq!((world.pane_of("a"), world.pane_of("b")), (None, Some(first.pane.id)));
    assert!(world.open("a").is_new);
}

#[test]
fn a_codex_terminal_is_tied_to_a_thread_only_if_no_other_could_be() {
    let mut world = World::with(&[]);
    for (id, folder, pid) in [("a", "/api", 1), ("b", "/web", 2), ("c", "/web", 3)] {
        world.load_in_daemon(id, folder);
        world.start_codex_terminal(pid, folder);
        world.tmux.add("work", pid);
    }
    assert_eq!((world.pane_of("a").as_deref(), world.pane_of("b")), (Some("%1"), None));
    assert_eq!(world.tmux_session_of("b").as_deref(), Some("work"));
}

#[test]
fn a_codex_pane_that_went_on_to_another_thread_is_that_threads() {
    let mut world = World::with(&[]);
    world.home.codex("a", "/api").prompt("Go").write();
    let pane = world.open("a").pane;
    world.start_codex_terminal(pane.pid, "/api");
    world.load_in_daemon("b", "/api");
    assert_eq!(
        (world.pane_of("a"), world.pane_of("b"), world.lost().as_str()),
        (None, Some(pane.id), "")
    );
}
