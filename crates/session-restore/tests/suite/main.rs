//! What was open and what is kept, on sample homes with made-up processes and panes.

mod kept;
mod launch;
mod lost;
mod outages;
mod panes;

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::json;
use towpath_git_evidence::GitRepositories;
use towpath_platform::tmux::{Multiplexer, Pane, Server, TmuxError, Window};
use towpath_provider_claude::ClaudeProvider;
use towpath_provider_codex::CodexProvider;
use towpath_session_index::{Catalog, CatalogOptions, Snapshot};
use towpath_session_model::{FileHolder, Provider, RunningProgram, Timestamp};
use towpath_session_restore::{KeptStore, Machine, OpenSessionStore, OpenSessions};
use towpath_testkit::{Home, Processes, START};

const SERVER: u32 = 9;
const DAEMON: u32 = 8;

#[derive(Default)]
struct FakeTmux(Mutex<Vec<Pane>>, Vec<Server>);

impl FakeTmux {
    fn add(&self, session: &str, pid: u32) {
        self.0.lock().unwrap().push(Pane::new(
            format!("%{pid}"),
            session.parse().unwrap(),
            pid,
            SERVER,
        ));
    }
}

impl Multiplexer for FakeTmux {
    fn mark(&self, _: &Pane, _: &str) -> Result<(), TmuxError> {
        unreachable!("nothing here marks a pane")
    }

    fn screen(&self, _: &Pane) -> Result<Option<towpath_session_model::Screen>, TmuxError> {
        unreachable!("restoring reads no pane")
    }

    fn paste(&self, _: &Pane, _: &str) -> Result<(), TmuxError> {
        unreachable!("restoring types nothing")
    }

    fn press_backspace(&self, _: &Pane, _: usize) -> Result<(), TmuxError> {
        unreachable!("restoring types nothing")
    }

    fn press_enter(&self, _: &Pane) -> Result<(), TmuxError> {
        unreachable!("restoring types nothing")
    }

    fn servers(&self) -> Vec<Server> {
        self.1.clone()
    }

    fn panes(&self) -> Result<Vec<Pane>, TmuxError> {
        Ok(self.0.lock().unwrap().clone())
    }

    fn open(&self, window: &Window) -> Result<Pane, TmuxError> {
        self.add(window.session.as_str(), 500 + self.panes()?.len() as u32);
        let mut panes = self.0.lock().unwrap();
        let pane = panes.last_mut().unwrap();
        pane.tag.clone_from(&window.tag);
        Ok(pane.clone())
    }
}

struct World {
    home: Home,
    processes: Processes,
    tmux: FakeTmux,
    now: Timestamp,
}

impl World {
    /// Claude Code sessions with these ids, a month after they were last active.
    fn with(ids: &[&str]) -> Self {
        let home = Home::new();
        let now = START.parse().unwrap();
        for id in ids {
            home.claude(id, "/r").prompt("Go").reply("Done").write();
        }
        let mut world =
            Self { home, processes: Processes::default(), tmux: FakeTmux::default(), now };
        world.processes.start_marks.insert(SERVER, String::new());
        world.wait(30 * 24 * 60);
        world
    }

    fn wait(&mut self, minutes: u64) {
        self.now = self.now.plus(Duration::from_secs(60 * minutes));
    }

    fn state(&self) -> PathBuf {
        self.home.path().join("state")
    }

    fn record(&self, pid: u32) -> PathBuf {
        self.home.path().join(format!(".claude/sessions/{pid}.json"))
    }

    /// Starts a Claude Code client, in a shell in a new pane if a tmux session is named.
    fn start(&mut self, id: &str, pid: u32, tmux_session: Option<&str>) {
        let shell = pid + 100;
        let pane = tmux_session
            .inspect(|name| self.tmux.add(name, shell))
            .map(|name| format!("{name}:@1.%{shell}"));
        let record = json!({ "pid": pid, "sessionId": id, "procStart": "1", "tmux": pane });
        let file = self.home.file(self.record(pid), record.to_string());
        let written = std::time::UNIX_EPOCH + Duration::from_millis(self.now.unix_millis() as u64);
        std::fs::File::open(file).unwrap().set_modified(written).unwrap();
        self.processes.start_marks.insert(pid, "1".to_owned());
        self.processes.parents.insert(pid, shell);
        self.wait(1);
    }

    fn kill(&mut self, pid: u32) {
        self.processes.start_marks.remove(&pid);
    }

    /// A client also ends like this when its terminal goes or the machine shuts down.
    fn quit(&mut self, pid: u32) {
        self.kill(pid);
        std::fs::remove_file(self.record(pid)).unwrap();
    }

    fn end_tmux(&mut self) {
        self.kill(SERVER);
        self.tmux = FakeTmux::default();
    }

    fn reboot(&mut self) {
        self.wait(10);
        self.end_tmux();
        self.processes = Processes { booted_at: Some(self.now), ..Processes::default() };
        self.wait(10);
    }

    fn load_in_daemon(&mut self, id: &str, folder: &str) {
        self.home.codex(id, folder).prompt("Go").write();
        self.home.file(".codex/app-server-daemon/daemon.pid", DAEMON.to_string());
        let lock = self.home.file(format!(".codex/thread-writer-locks/{id}.lock"), "");
        self.processes.locks.push(FileHolder::new(&lock, DAEMON));
    }

    fn start_codex_terminal(&mut self, pid: u32, folder: &str) {
        let mut terminal = RunningProgram::new(pid);
        terminal.cwd = Some(folder.into());
        terminal.open_files = vec!["/dev/pts/3".into()];
        self.processes.programs.push(("codex", terminal));
    }

    fn catalog(&self) -> Catalog {
        let home = self.home.path();
        let store = KeptStore::new(&self.state());
        let providers: [Box<dyn Provider>; 2] =
            [Box::new(ClaudeProvider::in_home(home)), Box::new(CodexProvider::in_home(home))];
        let options = CatalogOptions { content: true, ..CatalogOptions::default() };
        Catalog::new(providers.into(), options).with_copies(store)
    }

    /// One run of Towpath.
    fn look<T>(&self, work: impl FnOnce(&Snapshot<'_>, &OpenSessions<'_>) -> T) -> T {
        let catalog = self.catalog();
        let store = OpenSessionStore::new(&self.state());
        let repositories = GitRepositories::new(&Default::default());
        let snapshot = catalog.snapshot(&self.processes, &repositories, self.now);
        let machine = Machine::new(&self.processes, Some(&self.tmux), self.now);
        work(&snapshot, &store.look(machine, &snapshot))
    }

    /// Each lost session, with the reason and its tmux session.
    fn lost(&self) -> String {
        self.look(|snapshot, view| {
            let describe = |lost: towpath_session_restore::Lost| {
                let place = lost.tmux_session.map(|name| format!(" in {name}")).unwrap_or_default();
                format!("{} {:?}{place}", lost.session.id, lost.reason)
            };
            view.lost(snapshot).into_iter().map(describe).collect::<Vec<_>>().join(", ")
        })
    }
}
