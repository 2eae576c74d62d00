//! `towpath instructions`. End-to-end tests compare its predictions with the real clients.

use std::os::unix::fs::symlink;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::landing::Project;

impl Project {
    fn with_files(self, files: &[(&str, &str)]) -> Self {
        files.iter().for_each(|(name, text)| _ = self.main.write(name, text));
        self
    }

    /// The path from the repository of each row of an array in a document.
    fn paths(&self, rows: &Value) -> Vec<String> {
        let path = |row: &Value| {
            row["path"].as_str().unwrap().replace(&format!("{}/", self.main.path().display()), "")
        };
        rows.as_array().unwrap().iter().map(path).collect()
    }
}

#[test]
fn files_are_listed_in_order_with_what_the_budget_kept() {
    let project = Project::new().with_files(&[
        ("AGENTS.md", "Be kind.\nBe brief.\n"),
        ("app/AGENTS.md", "Use tabs.\n"),
        ("app/RULES.md", " \n"),
        ("app/db/RULES.md", "No \x1b[2Jraw SQL.\n"),
    ]);
    project.world.home.file(
        "towpath/config.toml",
        "[instructions]\nnames = ['AGENTS.md', 'RULES.md']\nmax_bytes = 20",
    );
    assert_snapshot!(project.transcript(&["instructions app --touch db/new.rs --touch /etc/hosts", "instructions app --touch app/db --render", "instructions nowhere", "instructions ../bin"]), @r#"
    $ instructions app --touch db/new.rs --touch /etc/hosts
    In ~/api/app, these apply:
    FILE             SIZE  KEPT  WHY
    AGENTS.md        19    10    in or above the folder; cut by the budget
    app/AGENTS.md    10    10    in or above the folder
    app/db/RULES.md  16    16    governs a touched file

    Passed over
      app/RULES.md: it is empty
    warning: /etc/hosts: it is outside this checkout, so its own rules are not listed
    warning: the model never sees AGENTS.md from line 2 on: "Be brief."
    $ instructions app --touch app/db --render
    # Project instructions

    Each file governs its own folder and all below it. Where two disagree, the one nearer to the file that you are working on wins.

    ## AGENTS.md

    Be kind.
    B

    [Cut after 10 of 19 bytes. The file has the rest.]

    ## app/AGENTS.md

    Use tabs.

    ## app/db/RULES.md

    No �[2Jraw SQL.
    warning: the model never sees AGENTS.md from line 2 on: "Be brief."
    $ instructions nowhere
    error: $HOME/api/nowhere: No such file or directory (os error 2)
    [exit 1]
    $ instructions ../bin
    In ~/bin, no instruction file applies.
    "#);
    let found = project.json(&["instructions", "app"]);
    assert_eq!((&found["files"][0]["size"], &found["files"][0]["kept"]), (&json!(19), &json!(10)));

    project.world.home.file("towpath/config.toml", "[instructions]\nnames = ['../AGENTS.md']");
    assert!(
        project.run(&["instructions"]).contains(r#"line 2: "../AGENTS.md" is not a file's name"#)
    );
}

#[test]
fn codex_spends_its_budget_from_the_root() {
    let project = Project::new().with_files(&[
        ("AGENTS.md", "First.\n\nNever push to main.\n"),
        ("app/AGENTS.md", "Hidden.\n"),
        ("app/AGENTS.override.md", "Starved.\n"),
        ("app/db/AGENTS.md", "Below.\n"),
    ]);
    project.world.home.file(".codex/AGENTS.md", "Outside the budget.\n");
    project.world.home.file(".codex/config.toml", "project_doc_max_bytes = 7");
    assert_snapshot!(project.transcript(&["instructions app --as codex --touch db/x"]), @r#"
    $ instructions app --as codex --touch db/x
    In ~/api/app, codex is predicted to load:
    FILE                    SIZE  KEPT  WHY
    ~/.codex/AGENTS.md      20    20    yours, for every project
    AGENTS.md               28    7     in or above the folder; cut by the budget
    app/AGENTS.override.md  9     0     in or above the folder; no budget is left

    Passed over
      app/AGENTS.md: app/AGENTS.override.md hides it
      app/db/AGENTS.md: only the folders from the root to the launch folder are read
    warning: codex never sees AGENTS.md from line 3 on: "Never push to main."
    warning: codex never sees app/AGENTS.override.md: the budget is used up, 7 bytes of it by AGENTS.md
    warning: codex does not load app/AGENTS.md, which app/AGENTS.override.md hides
    "#);
    let kinds = |found: Value| {
        Vec::from_iter(
            found["warnings"].as_array().unwrap().iter().map(|warning| warning["kind"].clone()),
        )
    };
    assert_eq!(kinds(project.json(&["instructions", "app"])), ["cut", "starved", "hidden"]);

    let untrusted = format!("[projects.{:?}]\ntrust_level = 'untrusted'", project.main.path());
    project.world.home.file(".codex/config.toml", untrusted);
    assert_eq!(
        project.json(&["instructions", "--as", "codex"])["files"].as_array().unwrap().len(),
        1
    );
    project.world.home.file(".codex/config.toml", "project_doc_max_bytes = 'many'");
    assert_snapshot!(project.transcript(&["instructions --as codex"]), @r#"
    $ instructions --as codex
    error: $HOME/.codex/config.toml: invalid type: string "many", expected u64
    [exit 1]
    "#);
    assert_eq!(kinds(project.json(&["instructions"])), ["other"]);
}

#[test]
fn claude_takes_imports_and_rules_and_hides_agents_md() {
    let project = Project::new().with_files(&[
        ("CLAUDE.md", "See @docs/style.md and @../outside.md\n"),
        ("docs/style.md", "Short lines.\n"),
        ("../outside.md", "Elsewhere.\n"),
        ("AGENTS.md", "For others.\n"),
        (".claude/rules/sql.md", "\u{FEFF}---\r\npaths:\r\n  - '*.sql'\r\n---\r\nShort lines.\r\n"),
        (".claude/rules/web.md", "---\npaths: web/**\n---\nNo tables.\n"),
    ]);
    assert_snapshot!(project.transcript(&["instructions --as claude --touch db/one.sql"]), @r"
    $ instructions --as claude --touch db/one.sql
    In ~/api, claude is predicted to load:
    FILE                  SIZE  KEPT  WHY
    CLAUDE.md             38    38    in or above the folder
    docs/style.md         13    13    imported
    .claude/rules/sql.md  48    48    governs a touched file

    Passed over
      ~/outside.md: it is outside the launch folder, and such imports have not been approved
      .claude/rules/web.md: no file that its `paths` match is read
      AGENTS.md: CLAUDE.md hides it
    warning: claude gets the same text twice: .claude/rules/sql.md repeats docs/style.md
    warning: claude does not load AGENTS.md, which CLAUDE.md hides
    ");

    let approval = json!({ "projects": { project.main.path().to_str().unwrap(): { "hasClaudeMdExternalIncludesApproved": true } } });
    project.world.home.file(".claude.json", approval.to_string());
    project.main.write("CLAUDE.local.md", "@AGENTS.md");
    let found = project.json(&["instructions", "--as", "claude"]);
    assert!(project.paths(&found["files"])[2].ends_with("/outside.md"));
    assert_eq!(found["warnings"], json!([]));
}

#[test]
fn a_link_is_loaded_twice_by_codex_and_an_ignored_file_is_not_in_a_worktree() {
    let project = Project::new()
        .with_files(&[("CLAUDE.local.md", "Mine.\n"), (".claude/rules/new.md", "Untracked.\n")]);
    project.main.write(".git/info/exclude", "CLAUDE.local.md\n");
    project.fix.write("AGENTS.md", "Shared.\n");
    project.fix.write("app/code", "");
    symlink("../AGENTS.md", project.fix.path().join("app/AGENTS.md")).unwrap();
    assert_snapshot!(project.transcript(&["instructions ../fix/app"]), @r"
    $ instructions ../fix/app
    In ~/fix/app, these apply:
    FILE       SIZE  KEPT  WHY
    AGENTS.md  8     8     in or above the folder

    Passed over
      app/AGENTS.md: it is the same file as AGENTS.md
    warning: this worktree has no CLAUDE.local.md: git ignores it, so it is only in $HOME/api
    warning: codex gets the same text twice: app/AGENTS.md repeats AGENTS.md
    ");
}

#[test]
fn a_session_is_told_of_the_rules_that_it_changed_files_under_and_never_had() {
    let rules = [
        "CLAUDE.md",
        "api/AGENTS.md",
        "db/CLAUDE.md",
        "web/AGENTS.md",
        "docs/AGENTS.md",
        "lib/CLAUDE.md",
    ];
    let project = Project::new().with_files(&rules.map(|name| (name, name)));
    project.fix.write("AGENTS.md", "The worktree's own.");
    let at = |name: &str| project.main.path().join(name);
    for older in [at("api/AGENTS.md"), project.fix.path().join("AGENTS.md")] {
        std::fs::File::open(older).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let attached = |attachment: Value| json!({ "type": "attachment", "attachment": attachment });
    let session = project.world.home.claude("3b9d", project.main.path()).prompt("Work");
    let session = session
        .record(attached(json!({ "type": "instructions", "files": [{ "path": at("CLAUDE.md") }] })))
        .record(attached(
            json!({ "type": "nested_memory", "path": at("lib/CLAUDE.md"), "content": {} }),
        ))
        .read(at("web/AGENTS.md"))
        .read(at("docs/guide.md"))
        .edit(project.fix.path().join("a"));
    ["api/a", "api/b", "db/a", "web/a", "lib/a", "gone/a"]
        .iter()
        .fold(session, |session, name| session.edit(at(name)))
        .write();
    assert_snapshot!(project.transcript(&["instructions --session 3b9d"]), @r"
    $ instructions --session 3b9d
    In ~/api, these apply:
    FILE            SIZE  KEPT  WHY
    docs/AGENTS.md  14    14    governs a touched file
    web/AGENTS.md   13    13    governs a touched file
    api/AGENTS.md   13    13    governs a touched file

    Never loaded by session 3b9d
      api/AGENTS.md, which governs api/a, api/b
      db/CLAUDE.md, which governs db/a (written since, so it may not have been there)
      ~/fix/AGENTS.md, which governs ~/fix/a
    Not judged: 1 changed file whose folder is gone.
    warning: claude does not load docs/AGENTS.md, which CLAUDE.md hides
    warning: claude does not load web/AGENTS.md, which CLAUDE.md hides
    warning: claude does not load api/AGENTS.md, which CLAUDE.md hides
    ");

    let thread = "01a2ad02-5000-7000-8000-000000000000";
    project
        .world
        .home
        .codex(thread, at("api"))
        .prompt("Work")
        .edit(at("api/a"))
        .edit(at("web/a"))
        .write();
    let found = project.json(&["instructions", "--session", thread]);
    assert_eq!(project.paths(&found["session"]["unloaded"]), ["web/AGENTS.md"]);
}

#[test]
fn a_cut_is_reported_in_the_files_own_bytes_whatever_its_encoding() {
    let project = Project::new();
    project.world.home.file("towpath/config.toml", "[instructions]\nmax_bytes = 8");
    let wide = Vec::from_iter("\u{FEFF}é one\ntwo".encode_utf16().flat_map(u16::to_le_bytes));
    for (bytes, kept) in
        [(&b"\xE9 one\ntwo"[..], 6), (&wide, 16), ("\u{FEFF}é one\r\ntwo".as_bytes(), 11)]
    {
        project.world.home.file("api/AGENTS.md", bytes);
        let found = project.json(&["instructions"]);
        assert_eq!(found["files"][0]["kept"], kept);
        assert!(
            found["warnings"][0]["message"].as_str().unwrap().ends_with(r#"line 2 on: "two""#),
            "{found}"
        );
    }
    project.main.write("AGENTS.md", &"\n".repeat(70_000));
    assert_eq!(project.json(&["instructions"])["skipped"][0]["reason"], "empty");
}
