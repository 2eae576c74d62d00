use towpath_provider_codex::CodexProvider;
use towpath_session_model::{
    Activity, FileHolder, Harness, Liveness, Provider, RunningProgram, Session, TurnEnd,
};
use towpath_testkit::{Home, Processes};

use crate::ID;

/// The pid, the activity and whether it can be rejoined, if the session is running.
fn judge(home: &Home, last_turn: TurnEnd, processes: &Processes) -> Option<(u32, Activity, bool)> {
    let mut session = Session::new(Harness::new("codex"), ID.parse().unwrap());
    session.last_turn = Some(last_turn);
    session.transcripts = vec![home.codex(ID, "/r").transcript.path];
    match CodexProvider::in_home(home.path()).live_sessions(processes).liveness(&session) {
        Liveness::Running(clients) => {
            Some((clients[0].pid, clients[0].activity, clients[0].can_rejoin))
        }
        Liveness::Stopped => None,
        unknown => panic!("{unknown:?}"),
    }
}

#[test]
fn a_thread_runs_while_its_lock_is_held() {
    let home = Home::new();
    let lock = home.file(format!(".codex/thread-writer-locks/{ID}.lock"), "");
    let held = Processes { locks: vec![FileHolder::new(&lock, 7)], ..Processes::default() };
    assert_eq!(judge(&home, TurnEnd::DiedMidTool, &Processes::default()), None);
    assert_eq!(judge(&home, TurnEnd::DiedMidTool, &held), Some((7, Activity::Busy, false)));
    home.file(".codex/app-server-daemon/daemon.pid", r#"{"pid":7}"#);
    assert_eq!(judge(&home, TurnEnd::Finished, &held), Some((7, Activity::Idle, true)));
}

#[test]
fn an_old_client_is_known_by_the_rollout_that_it_has_open() {
    let home = Home::new();
    let other = Home::new();
    let with_open = |owner: &Home| {
        let mut client = RunningProgram::new(7);
        client.open_files.push(owner.codex(ID, "/r").write());
        Processes { programs: vec![("codex", client)], ..Processes::default() }
    };
    assert_eq!(
        judge(&home, TurnEnd::Finished, &with_open(&home)),
        Some((7, Activity::Idle, false))
    );
    assert_eq!(judge(&home, TurnEnd::Finished, &with_open(&other)), None);
}

#[test]
fn in_a_sandbox_a_lock_that_looks_free_may_be_held() {
    let home = Home::new();
    let session = Session::new(Harness::new("codex"), ID.parse().unwrap());
    let sandbox = Processes { is_sandboxed: true, ..Processes::default() };
    let liveness =
        || CodexProvider::in_home(home.path()).live_sessions(&sandbox).liveness(&session);
    assert_eq!(liveness(), Liveness::Stopped);
    home.file(format!(".codex/thread-writer-locks/{ID}.lock"), "");
    assert!(matches!(liveness(), Liveness::Unknown(_)));
}
