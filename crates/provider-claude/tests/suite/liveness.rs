use serde_json::json;
use towpath_provider_claude::ClaudeProvider;
use towpath_session_model::{
    Activity, Harness, Liveness, Provider, RunningProgram, Session, Unknowable,
};
use towpath_testkit::{Home, Processes};

fn home_with(records: &[(u32, &str)]) -> Home {
    let home = Home::new();
    for (pid, status) in records {
        let record = json!({ "pid": pid, "sessionId": "e721", "procStart": "500", "pidDomain": "here", "status": status });
        home.file(format!(".claude/sessions/{pid}.json"), record.to_string());
    }
    home
}

fn judge(home: &Home, version: &str, processes: &Processes) -> Liveness {
    let mut session = Session::new(Harness::new("claude"), "e721".parse().unwrap());
    session.harness_version = Some(version.to_owned());
    session.resume_cwd = Some("/src/api".into());
    ClaudeProvider::in_home(home.path()).live_sessions(processes).liveness(&session)
}

fn alive(processes: &[(u32, &str)]) -> Processes {
    let start_marks = processes.iter().map(|(pid, mark)| (*pid, (*mark).to_owned())).collect();
    Processes { domain: Some("here".to_owned()), start_marks, ..Processes::default() }
}

#[test]
fn every_live_client_is_reported_with_its_activity() {
    let home = home_with(&[(7, "shell"), (8, "waiting"), (9, "busy")]);
    let Liveness::Running(clients) = judge(&home, "2.1.358", &alive(&[(7, "500"), (8, "500")]))
    else {
        panic!("it is running")
    };
    assert_eq!(
        clients.iter().map(|client| (client.pid, client.activity)).collect::<Vec<_>>(),
        [(7, Activity::Idle), (8, Activity::Waiting)]
    );
}

#[test]
fn a_client_that_has_parked_its_conversation_is_not_idle() {
    let home = Home::new();
    let record = json!({ "pid": 7, "sessionId": "e721", "procStart": "500", "status": "idle", "parkedJobId": "d679" });
    home.file(".claude/sessions/7.json", record.to_string());
    let liveness = judge(&home, "2.1.358", &alive(&[(7, "500")]));
    assert!(
        matches!(liveness, Liveness::Running(clients) if clients[0].activity == Activity::Unknown)
    );
}

#[test]
fn a_record_of_a_dead_or_reused_pid_is_stale() {
    let home = home_with(&[(7, "busy")]);
    assert_eq!(judge(&home, "2.1.358", &alive(&[])), Liveness::Stopped);
    assert_eq!(judge(&home, "2.1.358", &alive(&[(7, "501")])), Liveness::Stopped);
}

#[test]
fn what_cannot_be_seen_is_unknown() {
    let home = home_with(&[(7, "busy")]);
    let elsewhere = Processes { domain: Some("another".to_owned()), ..alive(&[(7, "500")]) };
    let blind = Processes { failure: Some(Unknowable("no /proc".to_owned())), ..alive(&[]) };
    for processes in [elsewhere, blind] {
        assert!(matches!(judge(&home, "2.1.358", &processes), Liveness::Unknown(_)));
    }
}

#[test]
fn an_old_client_in_its_folder_leaves_a_session_in_doubt() {
    let in_folder = |folder: &str| {
        let mut client = RunningProgram::new(7);
        client.cwd = Some(folder.into());
        Processes { programs: vec![("claude", client)], ..Processes::default() }
    };
    let home = Home::new();
    assert!(matches!(judge(&home, "2.0.59", &in_folder("/src/api")), Liveness::Unknown(_)));
    assert_eq!(judge(&home, "2.0.59", &in_folder("/src/web")), Liveness::Stopped);
    assert_eq!(judge(&home, "2.1.400", &in_folder("/src/api")), Liveness::Stopped);
}
