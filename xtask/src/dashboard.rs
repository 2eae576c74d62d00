//! The real binary's dashboard, driven by keys in real tmux.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use towpath_testkit::TestRepository;

use crate::desk::{Desk, expect, until};
use crate::workspace::{self, Binary};

const PANE: &str = "=user:";

/// Runs the dashboard, and notes its pid, how it ended, and the terminal's modes around it.
const LAUNCHER: &str = r#"stty -g > ~/before
sh -c 'echo $$ > ~/pid; exec env -u TMUX "$@"' sh "$@"
status=$?
stty -g > ~/after
echo "ended with $status"
exec sleep 120
"#;

struct Terminal<'d>(&'d Desk<'d>);

impl<'d> Terminal<'d> {
    fn open(desk: &'d Desk<'d>, binary: &Binary, arguments: &[&str]) -> Result<Self> {
        let terminal = Self::run(desk, binary, arguments)?;
        terminal.press(&[], "daemon not running")?;
        Ok(terminal)
    }

    fn run(desk: &'d Desk<'d>, binary: &Binary, arguments: &[&str]) -> Result<Self> {
        let launcher = desk.home.file("launcher", LAUNCHER);
        let session = ["new-session", "-d", "-s", "user", "-x", "80", "-y", "24", "sh"];
        let programs = [&launcher, &binary.0].map(|path| path.to_str().unwrap_or_default());
        desk.tmux(&[&session[..], &programs, arguments].concat())?;
        Ok(Self(desk))
    }

    fn screen(&self) -> Result<String> {
        self.0.tmux(&["capture-pane", "-p", "-t", PANE])
    }

    fn press(&self, keys: &[&str], expected: &str) -> Result<&Self> {
        self.0.tmux(&[&["send-keys", "-t", PANE], keys].concat())?;
        until(&format!("{expected:?} shows"), || Ok(self.screen()?.contains(expected)))
            .with_context(|| self.screen().unwrap_or_default())?;
        Ok(self)
    }

    fn signal(&self, name: &str) -> Result<&Self> {
        let pid = fs::read_to_string(self.0.home.path().join("pid"))?;
        workspace::run(Command::new("kill").args(["-s", name, pid.trim()]))?;
        Ok(self)
    }

    fn is_given_back(&self, status: i32) -> Result<()> {
        self.press(&[], &format!("ended with {status}"))?;
        let modes = |name| fs::read_to_string(self.0.home.path().join(name));
        ensure!(modes("before")? == modes("after")?, "the terminal's modes have changed");
        expect(
            &self.0.panes("screen #{alternate_on} cursor #{cursor_flag}")?,
            "screen 0 cursor 1",
        )?;
        self.0.end_server()
    }
}

/// A session that appears while it is open is found by what was said in it, and resumed.
pub(crate) fn resume(binary: &Binary) -> Result<()> {
    let desk = Desk::new(binary)?;
    let folder = desk.home.folder("api");
    desk.home.claude("bbbb", desk.home.folder("web")).prompt("Split the page").write();
    let terminal = Terminal::open(&desk, binary, &[])?;
    terminal.press(&[], "Split the page")?;
    let session = desk.home.claude("aaaa", &folder).prompt("Retry webhooks");
    session.reply("The receiver answers 503.").prompt("Go on").reply("Done.").write();
    terminal.press(&[], "2 sessions")?.press(&["receiver"], "receiver answers 503")?;
    terminal.press(&[], "1 of 2")?.press(&["Enter"], "")?;
    let started = || fs::read_to_string(folder.join("started")).unwrap_or_default();
    until("the client starts", || Ok(started() == "--resume\naaaa\n"))
}

/// An error is found in a tool's output, read on the spot and copied, and the session is forked.
pub(crate) fn read(binary: &Binary) -> Result<()> {
    let desk = Desk::new(binary)?;
    let folder = desk.home.folder("api");
    let session = desk.home.claude("aaaa", &folder).prompt("Fix the build");
    session.bash("make lease", "undefined: parseLease").reply("Done.").write();
    let terminal = Terminal::open(&desk, binary, &[])?;
    desk.tmux(&["set-option", "-s", "set-clipboard", "on"])?;
    terminal.press(&["parseLease"], "1 of 1")?.press(&[], "│ undefined: parseLease")?;
    terminal
        .press(&["Right"], "›   │ undefined: parseLease")?
        .press(&["y"], "Asked the terminal")?;
    until("tmux has the text", || {
        Ok(desk.tmux(&["show-buffer"])?.starts_with("make lease\nundefined"))
    })?;
    terminal.press(&["q"], "> parseLease")?.press(&["C-f"], "")?;
    let started = || fs::read_to_string(folder.join("started")).unwrap_or_default();
    until("the client starts", || Ok(started() == "--resume\naaaa\n--fork-session\n"))
}

/// A transcript goes through the pager, which may leave early, takes Ctrl-C as its own, or may be missing.
pub(crate) fn pager(binary: &Binary) -> Result<()> {
    let desk = Desk::new(binary)?;
    desk.home
        .claude("aaaa", "/r")
        .prompt("Fix the build")
        .reply(&"A line\n".repeat(100_000))
        .write();
    let towpath = binary.0.to_string_lossy();
    let show = |pager: &str| {
        let pager = format!("PAGER={pager}");
        Terminal::run(
            &desk,
            &Binary("/usr/bin/env".into()),
            &[&pager, &towpath, "show", "aaaa", "--transcript"],
        )
    };
    show("head -n 1 | sed 's/^/paged: /'")?.press(&[], "paged: Fix the build")?.is_given_back(0)?;
    let waiting = show("echo waiting; read key </dev/tty; echo left")?;
    waiting
        .press(&[], "waiting")?
        .signal("INT")?
        .press(&["Enter"], "left\nended with 0")?
        .is_given_back(0)?;
    show("no-such-pager")?.press(&[], "cannot run the pager")?.is_given_back(1)
}

/// A branch is previewed, refused at the question, and then landed.
pub(crate) fn merge(binary: &Binary) -> Result<()> {
    let desk = Desk::new(binary)?;
    desk.home.file(".gitconfig", "[user]\nname = Sample\nemail = sample@example.com\n");
    let api = TestRepository::at_path(&desk.home.folder("api"));
    api.git(&["init", "--quiet", "--initial-branch=main"]);
    api.commit("README.md", "Start the project");
    let worktree = api.worktree(&desk.home.path().join("retries"), "fix/retries");
    worktree.commit("client.rs", "Retry webhooks");
    worktree.write("leftover.rs", "");
    desk.home.claude("aaaa", worktree.path()).prompt("Retry webhooks").reply("Done.").write();
    let before = api.head();

    let terminal = Terminal::open(&desk, binary, &[])?;
    terminal.press(&["Tab"], "fix/retries → main")?.press(&["Enter"], "leftover.rs")?;
    terminal.press(&["d"], "[x] delete afterwards")?.press(&["m"], "y yes")?;
    terminal.press(&["n"], "m merge")?;
    ensure!(api.head() == before, "it merged without a yes");
    terminal.press(&["m"], "y yes")?.press(&["y"], "Deleted fix/retries")?;
    expect(&api.git(&["ls-files"]), "README.md\nclient.rs\nleftover.rs")?;
    ensure!(!worktree.path().exists(), "the worktree is still there");
    terminal.press(&["q"], "")?.is_given_back(0)
}

/// However it ends, the terminal is as it was.
pub(crate) fn exits(binary: &Binary) -> Result<()> {
    let desk = Desk::new(binary)?;
    for key in ["Escape", "C-c"] {
        Terminal::open(&desk, binary, &[])?.press(&[key], "")?.is_given_back(0)?;
    }
    for (name, number) in [("HUP", 1), ("INT", 2), ("TERM", 15)] {
        Terminal::open(&desk, binary, &[])?.signal(name)?.is_given_back(128 + number)?;
    }
    let demo = Terminal::open(&desk, binary, &["demo"])?;
    demo.press(&["BTab"], "Waiting on you")?.press(&["q"], "is now deleted")?.is_given_back(0)
}

/// After a panic on another thread, the terminal is as it was and the message can be read.
pub(crate) fn panic(binary: &Binary) -> Result<()> {
    let desk = Desk::new(binary)?;
    let dashboard = Binary(workspace::examples()?.join("panicking_dashboard"));
    let terminal = Terminal::open(&desk, &dashboard, &[])?;
    terminal.press(&[], "No sessions yet")?;
    desk.home.file("panic", "");
    terminal.press(&["Enter"], "the provider is at fault")?.is_given_back(101)
}
