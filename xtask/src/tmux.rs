//! `resume` and `restore` in real tmux.

use std::fs;
use std::process::{Child, Stdio};

use anyhow::{Result, ensure};
use serde_json::json;
use towpath_testkit::Home;

use crate::desk::{Desk, expect, text, until};
use crate::workspace::Binary;

const ODD: &str = r#"a.b #S #(touch pwned) #[x] \ $HOME "日本";"#;

/// Odd text stays text, the name is remembered, and an open session is switched to.
pub(crate) fn resume(binary: &Binary) -> Result<()> {
    let desk = Desk::new(binary)?;
    let folder = desk.home.folder(ODD);
    desk.home.claude("aaaa", &folder).prompt("#(touch pwned) #W;").write();
    desk.home.claude("bbbb", desk.home.folder("web")).prompt("Other").write();
    expect(
        &desk.towpath(&["resume", "aaaa", "--tmux", ODD, "--", "x;", ";", "#S", ""])?,
        "is now open",
    )?;
    until("the client starts", || Ok(folder.join("started").exists()))?;
    ensure!(fs::read_to_string(folder.join("started"))? == "--resume\naaaa\nx;\n;\n#S\n\n");
    let place = desk.panes("#S|#W|#{pane_current_path}")?;
    expect(&place, &format!("|#(touch pwned) #W;|{}\n", folder.display()))?;
    expect(&place, "a_b #S #(touch pwned) #[x] ")?;
    desk.end_server()?;

    desk.tmux(&["new-session", "-d", "-s", "a_b longer name", "sleep", "120"])?;
    expect(
        &desk.towpath(&["resume", "aaaa"])?,
        &format!("now open in tmux session {}", ODD.replace('.', "_")),
    )?;
    expect(&desk.panes("#S|#W|#{pane_current_path}")?, &place)?;
    expect(&desk.towpath(&["resume", "bbbb", "--tmux", ODD])?, "is now open")?;
    ensure!(
        desk.tmux(&["list-sessions"])?.lines().count() == 2,
        "the odd name was not found again"
    );

    // A pane of another session stands in for the user's terminal.
    let attach = ["env", "-u", "TMUX", "tmux", "attach", "-t", "=a_b longer name"];
    desk.tmux(&[&["new-session", "-d", "-s", "terminal"], &attach[..]].concat())?;
    let shown = || desk.tmux(&["list-clients", "-F", "#{window_name}"]);
    until("a terminal is attached", || Ok(!shown()?.is_empty()))?;
    let towpath = binary.0.to_string_lossy();
    desk.tmux(&["new-window", "-t", "=a_b longer name:", &towpath, "resume", "aaaa"])?;
    until("it is switched to", || Ok(shown()?.contains("#W;")))?;
    ensure!(desk.panes("#{@towpath}")?.matches("aaaa").count() == 1, "it was opened twice");

    fs::write(folder.join("fail"), "")?;
    desk.end_server()?;
    expect(&desk.towpath(&["resume", "aaaa", "--no-tmux"])?, "[exit status: 1]")?;
    ensure!(desk.panes("#D")?.is_empty() && !folder.join("pwned").exists());
    Ok(())
}

/// It asks, one failure stops nothing, and runs at the same time open nothing twice.
pub(crate) fn restore(binary: &Binary) -> Result<()> {
    let desk = Desk::new(binary)?;
    for (number, id) in (0..).zip(["aaaa", "bbbb", "cccc", "fail", "gone"]) {
        killed(&desk.home, id, 5_000_000 + number, if number < 2 { "pr-123" } else { "pr-12" });
    }
    desk.home.file("fail/fail", "");
    fs::remove_dir(desk.home.path().join("gone"))?;
    expect(&desk.towpath(&["restore"])?, "Reopen 4 sessions in tmux? [y/N]")?;
    expect(&desk.towpath(&["restore", "--print"])?, "&& claude --resume cccc\n")?;
    ensure!(desk.panes("#D")?.is_empty(), "something was opened without a yes");

    let start = |_| {
        desk.command(&binary.0, &["restore", "--yes"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
    };
    let runs: Vec<Child> = (0..4).map(start).collect::<Result<_, _>>()?;
    let said: String =
        runs.into_iter().map(|run| run.wait_with_output().map(text)).collect::<Result<_, _>>()?;
    for problem in
        ["the folder of session gone is gone", "session fail ended as soon as", "[exit status: 1]"]
    {
        expect(&said, problem)?;
    }
    let windows = desk.panes("#S #W")?;
    ensure!(windows == "pr-12 cccc\npr-123 aaaa\npr-123 bbbb\n", "the windows are {windows:?}");

    expect(&desk.towpath(&["restore", "--dismiss"])?, "Dismissed 2 sessions")?;
    expect(&desk.towpath(&["restore", "--yes"])?, "Nothing to restore.\n[exit status: 0]")?;
    desk.end_server()?;
    let answer = fs::File::open(desk.home.file("answer", "y\n"))?;
    expect(&text(desk.command(&binary.0, &["restore"]).stdin(answer).output()?), "Reopened cccc")?;
    ensure!(desk.panes("#S #W")? == windows, "they did not come back a second time");
    Ok(())
}

/// A session whose client was killed in this tmux session.
fn killed(home: &Home, id: &str, pid: u32, tmux_session: &str) {
    home.claude(id, home.folder(id)).prompt(id).write();
    let record = json!({ "pid": pid, "sessionId": id, "tmux": format!("{tmux_session}:@1.%1") });
    home.file(format!(".claude/sessions/{pid}.json"), record.to_string());
}
