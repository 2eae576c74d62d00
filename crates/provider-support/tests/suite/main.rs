//! Which sessions a client that marks none is taken to have.

use towpath_provider_support::{Clients, Reach, option_value};
use towpath_session_model::{
    Harness, LiveSessions, Liveness, RunningProgram, Session, SessionId, SessionOutline, Timestamp,
};
use towpath_testkit::Processes;

/// Every client starts at this second.
const STARTED: i64 = 100;

/// A client is its folder and its arguments. A session, newest first, is its folder and its last second,
/// which is negative if it stops in the middle of a turn. Sessions are `s0` on, and clients pid 1 on.
fn states(reach: Reach, clients: &[(&str, &str)], sessions: &[(&str, i64)]) -> Vec<&'static str> {
    let at = |second: i64| Timestamp::from_unix_millis(second.abs() * 1000);
    let mut table = Processes::default();
    let mut running = Vec::new();
    for (pid, (folder, arguments)) in (1..).zip(clients) {
        let mut program = RunningProgram::new(pid);
        program.cwd = Some(folder.into());
        program.open_files.push("/dev/pts/1".into());
        running.push(program);
        table.started_at.insert(pid, at(STARTED));
        table.arguments.insert(pid, arguments.split(' ').map(str::to_owned).collect());
        table.parents.extend(arguments.contains("--child").then_some((pid, pid - 1)));
    }
    let ids = Vec::from_iter(
        (0..sessions.len()).map(|number| format!("s{number}").parse::<SessionId>().unwrap()),
    );
    let mut live = Clients::new(&table, "jot", reach, &running, |words| {
        option_value(words, &["-s"])?.parse().ok()
    });
    live.place_clients(&mut ids.iter().zip(sessions).map(|(id, &(folder, second))| {
        SessionOutline {
            id,
            folder: Some(folder.as_ref()),
            active_at: Some(at(second)),
            is_cut_off: second < 0,
        }
    }));
    let state = |id: &SessionId| match live.liveness(&Session::new(Harness::new("jot"), id.clone()))
    {
        Liveness::Running(clients) if clients.len() == 1 => "running",
        Liveness::Running(_) => "running twice",
        Liveness::Possible(clients) if clients.likely_terminals.is_empty() => "possible",
        Liveness::Possible(_) => "likely",
        Liveness::Unknown(_) => "unknown",
        Liveness::Stopped => "stopped",
    };
    ids.iter().map(state).collect()
}

#[test]
fn a_client_may_have_any_session_of_its_folder_and_likely_has_the_one_that_it_wrote_last() {
    let sessions = [("/b", 130), ("/a", 120), ("/a", 110), ("/a", 50)];
    assert_eq!(
        states(Reach::Anywhere, &[("/a", "")], &sessions),
        ["stopped", "likely", "possible", "possible"]
    );
    assert_eq!(
        states(Reach::Anywhere, &[("/a", ""), ("/a", "")], &sessions),
        ["stopped", "likely", "likely", "possible"]
    );
    assert_eq!(states(Reach::Anywhere, &[], &sessions), ["stopped"; 4]);
}

#[test]
fn arguments_count_until_the_client_has_gone_on_to_another_session() {
    let named = ("/elsewhere", "-s s1");
    assert_eq!(
        states(Reach::Anywhere, &[named], &[("/a", 60), ("/a", 50)]),
        ["stopped", "running"]
    );
    assert_eq!(
        states(Reach::Anywhere, &[named], &[("/a", 120), ("/a", 110)]),
        ["likely", "possible"]
    );
    assert_eq!(
        states(Reach::Anywhere, &[named, ("/a", "")], &[("/a", 120), ("/a", 110)]),
        ["likely", "running"]
    );
}

#[test]
fn a_launcher_and_its_child_are_one_client() {
    assert_eq!(
        states(Reach::OwnFolder, &[("/a", "-s=s0"), ("/a", "-s=s0 --child")], &[("/a", 50)]),
        ["running"]
    );
    assert_eq!(
        states(Reach::OwnFolder, &[("/a", "-s=s0"), ("/a", "-s=s0")], &[("/a", 50)]),
        ["running twice"]
    );
}

#[test]
fn work_that_no_client_of_its_folder_explains_may_be_in_one_that_roams() {
    let sessions = [("/b", -130), ("/c", 120), ("/a", 110), ("/d", -50)];
    assert_eq!(
        states(Reach::Anywhere, &[("/a", "")], &sessions),
        ["possible", "stopped", "likely", "stopped"]
    );
    assert_eq!(
        states(Reach::Anywhere, &[("/home", "")], &sessions),
        ["possible", "possible", "possible", "stopped"]
    );
    assert_eq!(states(Reach::OwnFolder, &[("/home", "")], &sessions), ["stopped"; 4]);
}
