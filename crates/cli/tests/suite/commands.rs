use insta::assert_snapshot;
use unicode_width::UnicodeWidthStr;

use crate::World;

#[test]
fn with_no_sessions_it_says_where_it_looked() {
    assert_snapshot!(World::empty().run(&["sessions"]), @r"
    No sessions found. Looked in:
      claude    $HOME/.claude
      codex     $HOME/.codex
      opencode  $HOME/.local/share/opencode
      gemini    $HOME/.gemini
      pi        $HOME/.pi/agent
      copilot   $HOME/.copilot
      kiro      $HOME/.kiro
    hint: if they are elsewhere, set the harness's own variable, or `stores` under `[harness.NAME]` in config.toml
    hint: `towpath demo` shows Towpath on sample sessions
    ");
}

#[test]
fn the_readme_shows_what_the_demo_prints() {
    let demo =
        String::from_utf8(World::empty().command(&["demo"]).output().unwrap().stdout).unwrap();
    let listing = demo.split("\n\n").next().unwrap();
    assert!(
        listing.lines().count() > 5 && include_str!("../../../../README.md").contains(listing),
        "{listing}"
    );
}

#[test]
fn the_demo_touches_nothing_of_the_users() {
    let world = World::empty();
    let kept = world.home.file("full/file", "mine");
    assert!(world.run(&["demo"]).contains("$ towpath who"));
    assert!(!world.home.path().join("towpath").exists());
    assert!(world.run(&["demo", "--keep", "full"]).ends_with("[exit 1]"));
    assert_eq!(std::fs::read_dir(kept.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_kept_demo_does_not_take_its_own_arguments_for_a_sessions() {
    let world = World::empty();
    world.run(&["demo", "--keep", "sample"]);
    let mut resume = world.command(&["resume", "b7d2", "--print"]);
    resume.env("HOME", world.home.path().join("sample")).env_remove("TOWPATH_HOME");
    let said = world.describe(&resume.output().unwrap());
    assert!(said.contains("claude --resume") && !said.contains("--keep"), "{said}");
}

#[test]
fn the_listing_fits_any_width() {
    let world = World::demo();
    let at = |width: usize| {
        String::from_utf8(
            world.command(&["ls"]).env("COLUMNS", width.to_string()).output().unwrap().stdout,
        )
        .unwrap()
    };
    for width in [1, 9, 20, 40, 61, 79, 80, 110] {
        assert!(at(width).lines().all(|line| line.width() <= width), "{width}:\n{}", at(width));
    }
    assert_snapshot!(at(60), @r"
    HARNESS ID      FOLDER     ACTIVE STATE     TITLE
    claude  e721    ~/src/api  11m    resumable Retry failed we…
    claude  3b9d    ~/src/api  47m    resumable Webhook queue e…
    codex   019cae9 ~/src/web  1h     resumable Why is the cart…
    codex   019cae5 ~/src/web  2h     resumable Split the check…
    claude  9f03    ~/src/docs 1d     resumable 導入ガイドを日…
    codex   019c9   ~/src/api  3d     resumable Explain the rat…
    ");
}

#[test]
fn filters_narrow_the_listing() {
    let world = World::demo();
    world.home.codex("abcd", "/r").prompt("Put away").archived().write();
    assert_eq!(world.listed(&[]).len() + 1, world.listed(&["--all"]).len());
    assert_eq!(world.listed(&["--harness", "codex", "--since", "1d", "--limit", "1"]), ["019cae9"]);
    assert_eq!(world.listed(&["--since", "2026-03-05"]).len(), 4);
    assert_eq!(world.listed(&["--running"]), [""; 0]);
    assert_eq!(world.listed(&["--repo", "src/api-retries"]), ["e721", "3b9d", "019c9"]);
    assert_eq!(
        world.listed(&["--repo", "example/api", "--branch", "fix/retries", "--ref", "PAY-142"]),
        ["e721"]
    );
    let here = world
        .command(&["ls", "--here"])
        .current_dir(world.home.path().join("src/docs"))
        .output()
        .unwrap();
    assert_eq!(String::from_utf8(here.stdout).unwrap().lines().count(), 2);
    assert!(world.run(&["ls", "--since", "soon"]).ends_with("[exit 2]"));
}

#[test]
fn show_tells_the_whole_story() {
    let world = World::demo();
    assert_snapshot!(world.run(&["show", "e721"]), @r"
    Retry failed webhooks
    Session      e7214c0a-52b1-4d6e-9a37-0c81f5d2b9e4 (claude 2.1.358)
    State        resumable
    Folder       ~/src/api
    Last worked  ~/src/api-retries on fix/retries (from the reflog)
    Threads      1 subagent
    Transcript   ~/.claude/projects/-HOME-src-api/e7214c0a-52b1-4d6e-9a37-0c81f5d2b9e4.jsonl
    Arguments    unknown: Towpath neither started it nor saw it running
    Started      55m ago (2026-03-05 11:05 UTC)
    Last human   21m ago (2026-03-05 11:39 UTC)
    Last active  11m ago (2026-03-05 11:48 UTC)
    Tokens       unknown

    Repositories ~/src/api (modified)
    Branches     main (from the reflog)
                 fix/retries (from the reflog)
    Committed    93466573 Retry webhooks with backoff
    Work refs    PAY-142
    Modified     in ~/src/api-retries:
                   src/client.rs
    Lines        +1 -1
    Read         src/client.rs
                 src/jobs.rs

    PRs          https://github.com/example/api/pull/318
                   opened by this session; not checked yet: --refresh asks GitHub

    First prompt PAY-142: webhooks are dropped when the receiver answers 503. Find out why.
    Last prompt  Do that in the retries worktree, then open a pull request
    Last reply   Webhooks now get three attempts with backoff. The tests pass, and #318 is open.
    Last turn    finished
    ");
    assert!(
        world
            .run(&["show", "codex:019cae9"])
            .ends_with("died mid-tool (no result from exec_command)\n")
    );
    assert_eq!(world.json(&["show", "e721"])["evidence"]["commits"][0]["relation"], "created");
}

#[test]
fn who_gives_reasons() {
    let world = World::demo();
    assert_snapshot!(world.run(&["who", "fix/retries"]) + &world.run(&["who", "nothing"]), @r"
    e721  claude  11m  Retry failed webhooks
      committed on branch fix/retries
    No session is tied to nothing.
    ");
    assert_eq!(world.json(&["who", "318"])["sessions"][0]["harness"], "claude");
}

#[test]
fn an_id_that_names_none_or_several_says_what_to_do() {
    let world = World::demo();
    assert_snapshot!(world.run(&["show", "019cae"]) + "\n" + &world.run(&["show", "codex:e721"]), @r#"
    error: "019cae" matches 2 sessions
    hint: use 019cae9 for codex 019cae9f-0a44-7e02-91c3-b7d85e13f260: Why is the cart test flaky?
    hint: use 019cae5 for codex 019cae51-7d20-7b31-8c55-4f0e2a6d91b7: Split the checkout page
    [exit 1]
    error: no session matches "codex:e721"
    hint: `towpath sessions --all` lists every id
    [exit 1]
    "#);
}

#[test]
fn doctor_reports_what_is_wrong() {
    let world = World::empty();
    let file = world
        .home
        .claude("aaaa", "/r")
        .prompt("Hello")
        .bookkeeping(serde_json::json!({ "type": "novel" }))
        .write();
    towpath_testkit::append(&file, "torn\n");
    assert_snapshot!(world.run(&["doctor"]).replace(env!("CARGO_PKG_VERSION"), "VERSION"), @r"
    Towpath VERSION
    Config       ~/towpath/config.toml (not there, so defaults apply)
    Cache        ~/towpath/cache
    State        ~/towpath/state
    Content      on, with secrets masked

    Store: claude
    Folder       ~/.claude
    Holds        1 session in 1 transcript, 1 kB
    Versions     2.1.358 (1)
    Damaged      1 file
    Unknown      records of these types are ignored: novel (1)

    Stores that are not there
    codex        ~/.codex
    opencode     ~/.local/share/opencode
    gemini       ~/.gemini
    pi           ~/.pi/agent
    copilot      ~/.copilot
    kiro         ~/.kiro

    Programs
    claude       missing from the PATH; needed for resuming Claude Code sessions
    codex        missing from the PATH; needed for resuming Codex sessions
    gh           missing from the PATH; needed for the pull request queue, and `show --refresh`
    git          ~/bin/git
    tmux         missing from the PATH; needed for `resume --tmux`, and having `restore` open the sessions itself

    Setup
    MCP, hook    no harness is installed
    Daemon       not running; `towpath daemon start` keeps pull requests fresh

    Warnings
    File         ~/.claude/projects/-r/aaaa.jsonl
                 line 4: skipped a record that is torn or is not JSON
    ");
    assert_eq!(world.json(&["doctor"])["stores"][0]["unknown_records"]["novel"], 1);
}

#[test]
fn the_configuration_is_used_and_its_faults_are_named() {
    let world = World::empty();
    world.home.claude("aaaa", "/r").prompt("RMI-12 or sc-88").write();
    let with = |config: &str, arguments: &[&str]| {
        world.home.file("towpath/config.toml", config);
        world.run(arguments)
    };
    assert!(with("", &["show", "aaaa"]).contains("Work refs    RMI-12\n"));
    assert!(
        with("\u{FEFF}[evidence]\r\nwork_refs = ['sc-\\d+']\r\n", &["show", "aaaa"])
            .contains("Work refs    sc-88\n")
    );
    let faults = [
        "[privacy]\ncontent = 'no'",
        "[evidence]\nwork_refs = ['(']",
        "[privacy]\ncontents = false",
    ]
    .map(|config| with(config, &["ls", "--running"]));
    assert_snapshot!(faults.join("\n"), @r#"
    error: $HOME/towpath/config.toml: line 2: invalid type: string "no", expected a boolean
    hint: correct the file, or move it away to use the defaults
    [exit 1]
    error: $HOME/towpath/config.toml: line 2: "(" is not a valid regular expression: unclosed group
    hint: correct the file, or move it away to use the defaults
    [exit 1]
    Nothing matches, out of 1 session.
    hint: `towpath restore` offers 1 session that may have been lost
    warning: $HOME/towpath/config.toml: unknown key `privacy.contents` is ignored
    "#);
}

#[test]
fn without_towpath_home_the_xdg_folders_are_used() {
    let world = World::demo();
    world
        .command(&["ls"])
        .env_remove("TOWPATH_HOME")
        .env("XDG_CACHE_HOME", world.home.path().join("xdg"))
        .output()
        .unwrap();
    assert!(world.home.path().join("xdg/towpath/sessions.db").is_file());
    assert!(world.home.path().join(".local/state/towpath/history/claude").is_dir());
}
