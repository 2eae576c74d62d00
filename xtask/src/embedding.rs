//! The facade as other programs use it: its examples, run as the manual says.

use anyhow::Result;
use towpath_testkit::TestRepository;

use crate::desk::{Desk, expect, text};
use crate::workspace::{self, Binary};

const JOT: &str =
    r#"{"at": "2026-03-05T12:00:00Z", "cwd": "/", "user": "Hello", "agent": "Good morning"}"#;

pub(crate) fn examples(binary: &Binary) -> Result<()> {
    let examples = workspace::examples()?;
    let desk = Desk::new(binary)?;
    let api = TestRepository::at_path(&desk.home.folder("api"));
    let run = |name: &str, arguments: &[&str]| {
        desk.command(&examples.join(name), arguments).current_dir(api.path()).output().map(text)
    };

    desk.home.claude("aaaa", api.path()).prompt("Retry webhooks").write();
    api.write("fail", "");
    expect(&run("list_and_resume", &[])?, "claude aaaa \"Retry webhooks\"")?;
    expect(&run("list_and_resume", &["aaaa"])?, "[exit status: 1]")?;
    expect(&api.read("started"), "--resume\naaaa\n")?;

    desk.home.file("api/jot/first.jsonl", format!("{JOT}\n"));
    expect(&run("provider", &["jot", "morning"])?, r#""Hello" ["jot", "--open", "first"]"#)?;

    api.git(&["init", "--quiet", "--initial-branch=main"]);
    api.commit("README.md", "Start the project");
    api.worktree(&desk.home.path().join("fix"), "fix").commit("client.rs", "Retry webhooks");
    expect(&run("merge_plan", &["fix"])?, "fix into main: a fast-forward")
}
