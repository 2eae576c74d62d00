use std::fs;

use towpath_session_restore::{ArgumentSources, LaunchArguments, Replayed};

use crate::World;

const SECRET: &str = "Qp4Zn8Vt2Lc6Yh0Rd3Xm7Bs1";

/// Arguments are parted by `|`.
fn words(line: &str) -> Vec<String> {
    line.split('|').filter(|_| !line.is_empty()).map(str::to_owned).collect()
}

impl World {
    /// Claude Code's `a`, after it was seen running with these arguments.
    fn claude_after(arguments: &str) -> Self {
        let mut world = Self::with(&[]);
        world.home.claude("a", world.home.path()).prompt("Go").reply("Done").write();
        world.see_claude(arguments);
        world
    }

    fn see_claude(&mut self, arguments: &str) {
        self.start("a", 1, None);
        self.processes.arguments.insert(1, words(arguments));
        self.look(|_, _| ());
        self.quit(1);
    }

    fn launch(&self, id: &str) -> Option<LaunchArguments> {
        self.look(|snapshot, view| view.launch_of(&snapshot.session(id).unwrap(), snapshot))
    }

    fn replay(&self, sources: ArgumentSources<'_>) -> Replayed {
        let launch = self.launch("a");
        self.look(|snapshot, _| {
            let provider = snapshot.provider_of(&snapshot.session("a").unwrap());
            ArgumentSources { recorded: launch.as_ref(), ..sources }
                .combine(provider, self.home.path())
        })
    }

    fn replayed(&self) -> [String; 3] {
        let Replayed { arguments, left_out, missing, .. } = self.replay(ArgumentSources::default());
        [arguments, left_out, missing].map(|words| words.join("|"))
    }

    fn stored(&self, harness: &str) -> String {
        fs::read_to_string(self.state().join(format!("attachments/{harness}.a.json"))).unwrap()
    }
}

#[test]
fn restrictions_come_back_and_prompts_secrets_and_wider_permissions_do_not() {
    let deny = r#"{"permissions":{"deny":["Bash"]}}"#;
    let mixed = r#"{"permissions":{"allow":["Edit"],"deny":["Bash"]}}"#;
    let keyed = r#"{"env":{"K":"SECRET"},"permissions":{"deny":["Bash"]}}"#;
    for (seen, expected) in [
        (
            "--resume|a|--disallowedTools|Bash(rm:*)|Edit|--effort=low|--|SECRET",
            ["--disallowedTools|Bash(rm:*)|Edit|--effort=low", "", ""],
        ),
        ("SECRET|--model|opus|SECRET|--tools||-w|SECRET", ["--model|opus|--tools|", "", ""]),
        (
            "--permission-mode|plan|--dangerously-skip-permissions",
            ["--permission-mode|plan", "--dangerously-skip-permissions", ""],
        ),
        (
            "--permission-mode|acceptEdits|--allowed-tools|Bash",
            ["", "--permission-mode|acceptEdits|--allowed-tools|Bash", ""],
        ),
        (
            "--append-system-prompt|SECRET|--new-in-next-version=SECRET",
            ["", "", "--append-system-prompt|--new-in-next-version"],
        ),
        (
            "--disallowedTools|Bash(curl -u me:SECRET)|Bash(git push:*) Edit|fix the SECRET",
            ["--disallowedTools|Bash(git push:*) Edit", "", "--disallowedTools"],
        ),
        ("--add-dir|/tmp|look at SECRET", ["--add-dir|/tmp", "", ""]),
        (r#"--mcp-config|{"x":{"headers":{"k":"SECRET"}}}"#, ["", "", "--mcp-config"]),
        (
            &format!("--settings|{mixed}"),
            [&format!("--settings|{deny}"), &format!("--settings|{mixed}"), ""],
        ),
        (&format!("--settings|{keyed}"), [&format!("--settings|{deny}"), "", "--settings"]),
    ] {
        let world = World::claude_after(&seen.replace("SECRET", SECRET));
        assert_eq!(world.replayed(), expected, "{seen}");
        assert!(!world.stored("claude").contains(SECRET), "{seen}");
    }
}

#[test]
fn the_users_arguments_win_over_the_recorded_ones_and_those_over_the_defaults() {
    let world = World::claude_after(
        "--model|opus|--effort|low|--disallowedTools|Bash|--dangerously-skip-permissions",
    );
    let defaults = words("--model|haiku|--verbose");
    let given = words("go on|--effort|high|--disallowedTools|Edit");
    let sources = ArgumentSources {
        defaults: &defaults,
        given: &given,
        has_consent: true,
        ..Default::default()
    };
    assert_eq!(
        world.replay(sources).arguments.join("|"),
        "go on|--verbose|--model|opus|--disallowedTools|Bash|--dangerously-skip-permissions|--effort|high|--disallowedTools|Edit"
    );
    let defaults = words("--dangerously-skip-permissions");
    let replayed = world.replay(ArgumentSources { defaults: &defaults, ..Default::default() });
    assert!(replayed.left_out.is_empty() && replayed.arguments.contains(&defaults[0]));
}

#[test]
fn a_resume_by_hand_does_not_make_a_restriction_forgotten() {
    let mut world = World::claude_after("--disallowedTools|Bash");
    world.see_claude("--resume|a");
    assert_eq!(world.replayed()[0], "--disallowedTools|Bash");
    world.see_claude("--resume|a|--model|opus");
    assert_eq!(world.replayed()[0], "--disallowedTools|Bash|--model|opus");
}

#[test]
fn a_codex_thread_has_the_arguments_of_its_terminal_if_that_can_be_told() {
    let mut world = World::with(&[]);
    let folder = world.home.path().to_str().unwrap().to_owned();
    world.load_in_daemon("a", &folder);
    let given = format!(
        "-p|work|-sread-only|-c|mcp_servers.x.env.K={SECRET}|-c|model_verbosity=low|-a|never|{SECRET}"
    );
    for (pid, arguments) in [(1, given.as_str()), (2, "-m|other")] {
        world.start_codex_terminal(pid, &folder);
        world.processes.arguments.insert(pid, words(arguments));
    }
    assert_eq!(world.launch("a"), None);
    world.processes.programs.pop();
    assert_eq!(world.replayed(), ["-p|work|-sread-only|-c|model_verbosity=low", "-a|never", "-c"]);
    assert!(!world.stored("codex").contains(SECRET));
}

#[test]
fn stored_launches_are_read() {
    let world = World::with(&["a", "b"]);
    world.home.file("state/attachments/claude.a.json", include_str!("attachment-v2.json"));
    world.home.file("state/starts/claude.fad9e1d8caef58fc.json", include_str!("starts-v1.json"));
    assert!(world.launch("a").unwrap().commits_turns);
    assert_eq!(
        ["a", "b"].map(|id| world.launch(id).unwrap().arguments.join(" ")),
        ["--effort low", "--model opus"]
    );
}

#[test]
fn a_default_does_not_undo_a_recorded_restriction() {
    let (world, defaults) =
        (World::claude_after("--permission-mode|plan"), words("--dangerously-skip-permissions"));
    let replayed = world.replay(ArgumentSources { defaults: &defaults, ..Default::default() });
    assert_eq!(replayed.arguments, ["--permission-mode", "plan"]);
}
