//! The running daemon, with a script in place of `gh` and no desktop.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::landing::Project;

/// Stops its daemon even if a test fails.
struct Running(Project);

impl Running {
    fn start(project: Project, interval: u32) -> Self {
        project
            .world
            .home
            .file("towpath/config.toml", format!("[daemon]\ninterval_seconds = {interval}"));
        let running = Self(project);
        assert!(running.0.run(&["daemon", "start"]).starts_with("Started the daemon (pid "));
        running
    }

    fn socket(&self) -> PathBuf {
        self.0.world.home.path().join("towpath/state/daemon/daemon.sock")
    }

    fn status(&self) -> Value {
        serde_json::from_slice(
            &self.0.command(&["daemon", "status", "--json"]).output().unwrap().stdout,
        )
        .unwrap()
    }

    fn until(&self, is_so: impl Fn(&Value) -> bool) -> Value {
        let look = |_| {
            Some(self.status())
                .filter(&is_so)
                .or_else(|| (std::thread::sleep(Duration::from_millis(50)), None).1)
        };
        (0..1200).find_map(look).unwrap_or_else(|| panic!("{}", self.status()))
    }

    fn send(&self, text: &str) -> BufReader<UnixStream> {
        let mut stream = UnixStream::connect(self.socket()).unwrap();
        _ = stream.write_all(text.as_bytes());
        BufReader::new(stream)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.run(&["daemon", "stop"]);
    }
}

const HELLO: &str = "{\"command\":\"hello\",\"version\":1}\n";

#[test]
fn with_no_daemon_nothing_is_fetched_and_each_command_says_what_to_do() {
    let project = Project::new().with_queue();
    assert_snapshot!(project.transcript(&["prs --refresh", "daemon status", "daemon stop", "daemon logs", "daemon uninstall"]), @r"
    $ prs --refresh
    error: the daemon is not running; start it with `towpath daemon start`
    [exit 1]
    $ daemon status
    Daemon       not running
    Service      not installed
    Last pass    never
    Data from    never
    Rate budget  unknown
    error: the daemon is not running; start it with `towpath daemon start`
    [exit 1]
    $ daemon stop
    The daemon was not running.
    $ daemon logs
    Nothing is logged yet. `towpath daemon start` starts the daemon.
    $ daemon uninstall
    The daemon was not installed.
    ");
    assert!(!project.world.home.path().join("asked").exists());
    let read = |words: &[&str]| {
        serde_json::from_slice::<Value>(&project.command(words).output().unwrap().stdout).unwrap()
    };
    jsonschema::validate(&read(&["schema", "daemon"]), &read(&["daemon", "status", "--json"]))
        .unwrap();
}

#[test]
fn a_home_has_one_daemon_which_takes_over_from_a_killed_one() {
    let daemon = Running::start(Project::new().with_queue(), 3600);
    assert!(daemon.0.run(&["prs", "--refresh"]).contains("o/api#1"));
    for second in [&["daemon", "run"][..], &["daemon", "run", "--once"]] {
        let said = daemon.0.run(second);
        assert!(
            said.starts_with("error: a daemon is already running") && said.ends_with("[exit 1]"),
            "{said}"
        );
    }
    assert!(daemon.0.run(&["daemon", "start"]).starts_with("The daemon is already running"));
    assert_eq!(daemon.socket().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let status = daemon.until(|status| {
        status["daemon"]["passes"] == 2 && status["daemon"]["notifier_problem"].is_string()
    });
    assert_eq!(daemon.0.run(&["daemon", "logs"]).matches("pass ok").count(), 2);
    assert!(
        daemon
            .0
            .run(&["daemon", "status"])
            .contains("Notifier     none: this is no desktop session")
    );

    Command::new("sh")
        .args(["-c", &format!("kill -9 {}", status["daemon"]["pid"])])
        .status()
        .unwrap();
    daemon.until(|status| {
        status["error"].as_str().is_some_and(|error| error.contains("not running"))
    });
    assert!(
        daemon.socket().exists() && daemon.0.run(&["daemon", "restart"]).starts_with("Started")
    );
    assert!(daemon.0.run(&["daemon", "stop"]).starts_with("Stopped") && !daemon.socket().exists());
}

#[test]
fn a_daemon_without_content_leaves_the_cache_of_later_commands() {
    let daemon = Running(Project::new().with_queue());
    assert!(daemon.0.run(&["--no-content", "daemon", "start"]).starts_with("Started"));
    daemon.until(|status| status["daemon"]["passes"] == 1);
    daemon.0.run(&["sessions"]);
    assert!(daemon.0.run(&["prs", "--refresh"]).contains("o/api#1"));
    let logged = daemon.0.run(&["sessions", "-vv"]);
    assert!(logged.contains("compared the stores") && !logged.contains("e721.jsonl"), "{logged}");
}

#[test]
fn missing_credentials_are_reported_and_retried_until_they_return() {
    let project = Project::new();
    project.script("bin/gh", "exit 4");
    let daemon = Running::start(project, 1);
    daemon.until(|status| status["daemon"]["last_pass"]["errors"][0].is_string());
    assert!(
        daemon
            .0
            .run(&["daemon", "status"])
            .contains("not signed in to github.com; run `gh auth login`")
    );
    daemon.0.serve_queue();
    daemon.until(|status| {
        status["daemon"]["last_pass"]["waiting"] == 1
            && status["daemon"]["last_pass"]["errors"] == json!([])
    });
}

#[test]
fn a_pass_that_hangs_holds_up_neither_the_status_nor_a_stop() {
    let project = Project::new();
    project.script("bin/gh", "exec /bin/sleep 600");
    project.world.home.file(
        "towpath/config.toml",
        "[prs]\ntimeout_seconds = 600\n[daemon]\npass_timeout_seconds = 1",
    );
    assert!(project.run(&["daemon", "run", "--once"]).contains("had not answered"));
    let daemon = Running::start(project, 3600);
    assert_eq!(daemon.status()["daemon"]["passes"], 0);
    let before = daemon.status()["queue"].clone();
    daemon.0.world.home.file("towpath/config.toml", "[daemon");
    assert!(daemon.0.run(&["daemon", "stop"]).starts_with("Stopped"));
    assert_eq!(daemon.status()["queue"], before);
}

#[test]
fn a_daemon_whose_home_is_deleted_ends() {
    let project = Project::new().with_queue();
    project.world.home.file("towpath/config.toml", "[daemon]\ninterval_seconds = 1");
    let mut daemon = project.command(&["daemon", "run"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(daemon.stderr.take().unwrap()).lines();
    assert!(log.next().unwrap().unwrap().contains("pass ok"));
    fs::remove_dir_all(project.world.home.path().join("towpath/state/daemon")).unwrap();
    let later_passes = log.take(3).count();
    _ = daemon.kill().and_then(|()| daemon.wait());
    assert!(later_passes < 3);
}

#[test]
fn no_client_can_hold_up_another() {
    let daemon = Running::start(Project::new().with_queue(), 3600);
    let _stalled = [
        daemon.send(""),
        daemon.send("{\"comm"),
        daemon.send(&(HELLO.to_owned() + &"{\"command\":\"status\"}\n".repeat(3000))),
    ];
    for (text, answer) in [
        ("x".repeat(70_000), "over the limit"),
        ("{\"command\":\"status\"}\n".to_owned(), "begin with"),
        (HELLO.replace('1', "2"), "run `towpath daemon restart`"),
        (format!("{HELLO}{{\"command\":\"merge\"}}\n"), "unknown variant"),
    ] {
        let mut said = Vec::new();
        // A socket that is closed with input unread ends with an error.
        _ = daemon.send(&text).read_to_end(&mut said);
        assert!(String::from_utf8_lossy(&said).contains(answer), "{answer}");
    }
    for _ in 0..200 {
        assert_eq!(
            daemon.send(&format!("{HELLO}{{\"command\":\"subscribe\"}}\n")).lines().take(2).count(),
            2
        );
    }
    let events = daemon.send(&format!("{HELLO}{{\"command\":\"subscribe\"}}\n")).lines();
    let mut events = events.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(
        [events.next(), events.next()].map(|event| event.unwrap()["event"].clone()),
        ["hello", "status"]
    );
    daemon.0.run(&["prs", "--refresh"]);
    assert_eq!(events.next().unwrap()["waiting"], 1);
}

#[test]
#[cfg(target_os = "linux")]
fn the_service_has_absolute_paths_and_no_token() {
    let project = Project::new().with_queue();
    // It starts a daemon as the manager would, and leaves the stopping to the caller.
    let start = format!(
        "'{}' daemon run -q --detached </dev/null >/dev/null 2>&1 &",
        env!("CARGO_BIN_EXE_towpath")
    );
    project
        .script("bin/systemctl", &format!("echo $2 >> ~/told\nif [ $2 = start ]; then {start} fi"));
    let daemon = Running(project);
    let installed =
        daemon.0.command(&["daemon", "install"]).env("GH_TOKEN", "secret").output().unwrap();
    assert!(
        daemon.0.world.describe(&installed).contains("Started the daemon as a service"),
        "{installed:?}"
    );
    let home = daemon.0.world.home.path();
    let unit =
        fs::read_dir(home.join(".config/systemd/user")).unwrap().next().unwrap().unwrap().path();
    let text = fs::read_to_string(&unit).unwrap();
    assert!(
        text.contains("ExecStart=\"/")
            && text.contains(&format!("PATH={}/bin", home.display()))
            && !text.contains("secret")
    );
    assert!(daemon.0.run(&["daemon", "uninstall"]).starts_with("Deleted") && !unit.exists());
    assert_eq!(
        fs::read_to_string(home.join("told")).unwrap().replace('\n', " "),
        "daemon-reload enable stop reset-failed start stop disable daemon-reload "
    );
}

#[test]
#[cfg(target_os = "linux")]
fn an_agent_waits_at_a_prompt_after_a_long_turn_or_until_it_is_read() {
    let project = Project::new();
    project.set_status("waiting");
    assert_eq!(project.json(&["next"])["agents"][0]["waiting_for"], "answer");
    assert!(project.run(&["next"]).contains("in no known tmux pane"));
    project.set_status("idle");
    let is_unread = || project.json(&["branches"])["branches"][0]["unread"] == true;
    assert_eq!(project.json(&["next"])["agents"][0]["waiting_for"], "unread");
    project.json(&["show", "e721"]);
    assert!(is_unread() && project.run(&["branches"]).contains(" unread"));
    project.run(&["show", "e721"]);
    assert!(!is_unread());
    assert_eq!(project.run(&["next"]), "No agent is waiting on you.\n");
    project.world.home.file("towpath/state/read/marks.json", include_str!("marks-v1.json"));
    assert!(is_unread(), "that mark is from before its last turn");
    project.world.home.file("towpath/config.toml", "[notify]\nlong_turn_seconds = 1");
    assert_eq!(project.json(&["next"])["agents"][0]["waiting_for"], "prompt");
}

#[test]
#[cfg(target_os = "linux")]
fn so_does_one_in_an_editor_or_in_the_background_but_no_script_waits_for_a_prompt() {
    let project = Project::new();
    project.world.home.file("towpath/config.toml", "[notify]\nlong_turn_seconds = 1");
    let next = |status: &str, field: &str, value: &str| {
        project.set_status(status);
        let file = project.world.home.path().join(".claude/sessions/1.json");
        let mut record: serde_json::Value =
            serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        record[field] = value.into();
        fs::write(file, record.to_string()).unwrap();
        project.run(&["next"])
    };
    assert!(next("waiting", "entrypoint", "claude-vscode").contains("), in an editor\n"));
    assert!(next("idle", "entrypoint", "claude-desktop").contains("), in the desktop app\n"));
    assert!(next("waiting", "kind", "bg").contains("`claude attach e721`"));
    assert!(next("waiting", "entrypoint", "sdk-ts").contains("waited for an answer"));
    assert_eq!(next("idle", "entrypoint", "sdk-cli"), "No agent is waiting on you.\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_running_session_is_warned_of_a_collision_and_has_its_pull_requests_found() {
    let project = Project::new().with_queue();
    project.set_status("idle");
    project.main.save(&[("a", "theirs\n")]);
    let daemon = Running::start(project, 3600);
    daemon.until(|status| status["daemon"]["last_pass"]["sessions"] == 1);
    assert_eq!(daemon.0.json(&["show", "e721"])["pull_requests"][0]["number"], 1);
    let board =
        fs::read_to_string(daemon.0.world.home.path().join("towpath/state/notes/board.json"))
            .unwrap();
    assert!(board.contains("the two now conflict"));
}

#[test]
fn a_printed_service_has_the_proxy_without_its_password_and_no_passing_ssh_agent() {
    let project = Project::new();
    let mut print = project.command(&["daemon", "install", "--print"]);
    print
        .env("https_proxy", "http://me:s3cr3tPw@proxy.example:3128")
        .env("SSH_AUTH_SOCK", "/tmp/agent");
    let service = String::from_utf8(print.output().unwrap().stdout).unwrap();
    assert!(service.contains("http://me:[masked]@proxy.example:3128"), "{service}");
    assert!(!service.contains("SSH_AUTH_SOCK"), "{service}");
}
