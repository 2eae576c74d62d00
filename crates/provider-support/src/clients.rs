//! Which sessions are running, for a harness that marks few or none of them.
//!
//! A lock proves that a process has a session. So do its arguments, until it writes to another. Any other
//! client may have any session of its folder, whose state is then unknown.

use std::collections::HashMap;
use std::path::Path;

use towpath_session_model::{
    Abandoned, Activity, Caller, Client, LiveSessions, Liveness, PossibleClients, ProcessTable,
    RunningProgram, Session, SessionId, SessionOutline, Timestamp, TurnEnd, Unknowable,
};

/// A launcher, a runtime and a server may stand between a client and the process that takes its lock.
const MAX_ANCESTORS: usize = 4;

/// Which sessions a client can open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Those of the folder that it runs in.
    OwnFolder,
    /// Those of any folder.
    Anywhere,
}

struct Process {
    program: RunningProgram,
    started_at: Option<Timestamp>,
    /// The session that it was started on.
    named: Option<SessionId>,
    has_lock: bool,
}

impl Process {
    fn may_have_written(&self, session: &SessionOutline<'_>) -> bool {
        session.active_at >= self.started_at
    }
}

enum Verdict {
    Running(Vec<Client>),
    Possible(PossibleClients),
    OutOfSight,
}

/// What the process table shows of one harness's clients.
pub struct Clients<'p> {
    table: &'p dyn ProcessTable,
    program: &'static str,
    reach: Reach,
    processes: Vec<Process>,
    listed: Vec<SessionId>,
    verdicts: HashMap<SessionId, Verdict>,
    /// When each lock that nobody holds was made.
    stale_locks: HashMap<SessionId, Timestamp>,
}

impl<'p> Clients<'p> {
    /// The `running` processes of a harness's `program`. `named_by` finds a session in their arguments.
    pub fn new(
        table: &'p dyn ProcessTable,
        program: &'static str,
        reach: Reach,
        running: &[RunningProgram],
        named_by: fn(&[String]) -> Option<SessionId>,
    ) -> Self {
        // A launcher stays as the parent of the real program, and stands for both.
        let is_launched = |child: &RunningProgram| {
            let parent = table.parent(child.pid);
            running.iter().any(|other| Some(other.pid) == parent && other.cwd == child.cwd)
        };
        let describe = |program: &RunningProgram| Process {
            started_at: table.started_at(program.pid),
            named: table.arguments(program.pid).and_then(|arguments| named_by(&arguments)),
            program: program.clone(),
            has_lock: false,
        };
        let processes =
            running.iter().filter(|program| !is_launched(program)).map(describe).collect();
        Self {
            table,
            program,
            reach,
            processes,
            listed: Vec::new(),
            verdicts: HashMap::new(),
            stale_locks: HashMap::new(),
        }
    }

    /// Takes in a lock file that names a session and a pid. A killed client leaves it, and its pid may
    /// since have gone to another process.
    pub fn add_lock(&mut self, id: SessionId, pid: u32, file: &Path) -> Result<(), Unknowable> {
        let Ok(made_at) = file.metadata().and_then(|file| file.modified()).map(Timestamp::from)
        else {
            return Ok(());
        };
        let is_alive = self.table.start_mark(pid)?.is_some();
        if is_alive && self.table.started_at(pid) <= Some(made_at) {
            self.add_holder(id, pid);
        } else if self.table.may_hide(self.program, made_at) {
            self.verdicts.entry(id).or_insert(Verdict::OutOfSight);
        } else {
            self.stale_locks.insert(id, made_at);
        }
        Ok(())
    }

    fn add_holder(&mut self, id: SessionId, pid: u32) {
        let lineage = std::iter::successors(Some(pid), |&pid| self.table.parent(pid));
        let lineage = Vec::from_iter(lineage.take(MAX_ANCESTORS));
        let mut client = Client::new(pid, Activity::Unknown);
        if let Some(process) =
            self.processes.iter_mut().find(|process| lineage.contains(&process.program.pid))
        {
            process.has_lock = true;
            client = client_of(&process.program);
        }
        self.add_running(id, client);
    }

    /// Takes in a session that the harness lists as open, without saying in which client.
    pub fn add_listed(&mut self, id: SessionId) {
        self.listed.push(id);
    }

    fn add_running(&mut self, id: SessionId, client: Client) {
        match self.verdicts.get_mut(&id) {
            Some(Verdict::Running(clients)) => clients.push(client),
            _ => drop(self.verdicts.insert(id, Verdict::Running(vec![client]))),
        }
    }

    fn add_possible(&mut self, id: &SessionId, pid: u32, is_likely_terminal: bool) {
        let unknown = || Verdict::Possible(PossibleClients::default());
        if let Verdict::Possible(clients) = self.verdicts.entry(id.clone()).or_insert_with(unknown)
        {
            if !clients.pids.contains(&pid) {
                clients.pids.push(pid);
            }
            clients.likely_terminals.extend(is_likely_terminal.then_some(pid));
        }
    }

    fn is_running(&self, id: &SessionId) -> bool {
        matches!(self.verdicts.get(id), Some(Verdict::Running(_)))
    }

    /// Settles the clients whose arguments still hold, and returns the others, each with its folder.
    fn place_named<'s>(
        &mut self,
        processes: &'s [Process],
        sessions: &[SessionOutline<'s>],
    ) -> Vec<(&'s Process, Option<&'s Path>)> {
        let named = |process: &Process| {
            sessions.iter().find(|session| Some(session.id) == process.named.as_ref())
        };
        let folder = |process: &'s Process| {
            named(process).and_then(|session| session.folder).or(process.program.cwd.as_deref())
        };
        let mut unplaced = Vec::new();
        for process in processes.iter().filter(|process| !process.has_lock) {
            let has_gone_on_from = |first: &SessionOutline<'_>| {
                let is_beside =
                    |other: &&'s Process| other.named.is_none() && folder(other) == first.folder;
                let later = sessions.iter().filter(|other| {
                    other.folder == first.folder
                        && other.active_at > first.active_at
                        && process.may_have_written(other)
                        && !processes.iter().any(|process| process.named.as_ref() == Some(other.id))
                });
                later.count() > processes.iter().filter(is_beside).count()
            };
            match named(process).filter(|session| !has_gone_on_from(session)) {
                Some(session) => self.add_running(session.id.clone(), client_of(&process.program)),
                None => unplaced.push((process, folder(process))),
            }
        }
        unplaced
    }

    /// Returns whether the client can have written any of its folder's sessions.
    fn place_in_folder(
        &mut self,
        (process, folder): (&Process, Option<&Path>),
        clients_there: usize,
        sessions: &[SessionOutline<'_>],
    ) -> bool {
        let mut written = 0;
        for session in
            sessions.iter().filter(|session| folder.is_none() || session.folder == folder)
        {
            if self.is_running(session.id) {
                continue;
            }
            let is_recent = folder.is_some() && process.may_have_written(session);
            written += usize::from(is_recent);
            let is_likely = is_recent && written <= clients_there && process.program.has_terminal();
            self.add_possible(session.id, process.program.pid, is_likely);
        }
        written > 0
    }
}

fn client_of(program: &RunningProgram) -> Client {
    let mut client = Client::new(program.pid, Activity::Unknown);
    if !program.has_terminal() {
        client.terminals.clear();
    }
    client
}

impl LiveSessions for Clients<'_> {
    fn place_clients(&mut self, sessions: &mut dyn Iterator<Item = SessionOutline<'_>>) {
        let sessions = Vec::from_iter(sessions);
        let processes = std::mem::take(&mut self.processes);
        let unplaced = self.place_named(&processes, &sessions);
        let mut with_no_work = Vec::new();
        for &(process, folder) in &unplaced {
            let clients_there = unplaced.iter().filter(|(_, other)| *other == folder).count();
            if !self.place_in_folder((process, folder), clients_there, &sessions) {
                with_no_work.push(process.program.pid);
            }
        }
        // A turn writes to its session, so one that no client of its own folder explains may be in any.
        for session in &sessions {
            if self.verdicts.contains_key(session.id) {
                continue;
            }
            for process in &processes {
                let pid = process.program.pid;
                let may_have_roamed = self.reach == Reach::Anywhere
                    && !process.has_lock
                    && process.may_have_written(session)
                    && (session.is_cut_off || with_no_work.contains(&pid));
                // A killed client leaves its session in the list, and its lock too.
                let is_listed =
                    self.listed.contains(session.id) && !self.stale_locks.contains_key(session.id);
                if may_have_roamed || is_listed {
                    self.add_possible(session.id, pid, false);
                }
            }
            let may_be_hidden = |at| self.table.may_hide(self.program, at);
            if session.is_cut_off && session.active_at.is_some_and(may_be_hidden) {
                self.verdicts.entry(session.id.clone()).or_insert(Verdict::OutOfSight);
            }
        }
        self.processes = processes;
    }

    fn unplaced_clients(&self) -> Vec<u32> {
        self.processes.iter().map(|process| process.program.pid).collect()
    }

    fn may_be_running(&self, id: &SessionId) -> bool {
        match self.verdicts.get(id) {
            Some(Verdict::Running(_)) => true,
            Some(Verdict::Possible(clients)) => !clients.likely_terminals.is_empty(),
            Some(Verdict::OutOfSight) | None => false,
        }
    }

    fn may_be_unknown(&self, id: &SessionId) -> bool {
        matches!(self.verdicts.get(id), Some(Verdict::Possible(_) | Verdict::OutOfSight))
    }

    fn liveness(&self, session: &Session) -> Liveness {
        match self.verdicts.get(&session.id) {
            Some(Verdict::Running(clients)) => {
                // A turn that was cut off before the client started is not going on.
                let is_in_turn = |client: &Client| {
                    session.last_turn.is_some_and(TurnEnd::is_cut_off)
                        && session.last_activity_at >= self.table.started_at(client.pid)
                };
                let mut clients = clients.clone();
                for client in &mut clients {
                    client.activity =
                        if is_in_turn(client) { Activity::Busy } else { Activity::Idle };
                    client.cwd.clone_from(&session.resume_cwd);
                }
                Liveness::Running(clients)
            }
            Some(Verdict::Possible(clients)) => Liveness::Possible(clients.clone()),
            Some(Verdict::OutOfSight) => Liveness::Unknown(
                "its client may be outside this sandbox or container, and cannot be seen from here"
                    .to_owned(),
            ),
            None => Liveness::Stopped,
        }
    }

    fn may_be_abandoned(&self, id: &SessionId) -> bool {
        self.stale_locks.contains_key(id)
    }

    fn abandoned(&self, session: &Session) -> Option<Abandoned> {
        let made_at = *self.stale_locks.get(&session.id)?;
        (!self.is_running(&session.id) && !session.headless).then(|| Abandoned::new(made_at))
    }
}

/// Whether the caller was started by the one client that has or may have a session.
pub fn is_only_client_of(session: &Session, caller: Caller<'_>) -> bool {
    let known = session.clients.iter().map(|client| &client.pid);
    let pids = Vec::from_iter(known.chain(&session.possible_clients.pids));
    matches!(pids[..], [&pid] if (caller.descends_from)(pid))
}

/// The value of an option with one of these names, as `NAME VALUE` or `NAME=VALUE`.
pub fn option_value<'a>(arguments: &'a [String], names: &[&str]) -> Option<&'a str> {
    let mut words = arguments.iter().map(String::as_str).take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((name, value)) if names.contains(&name) => return Some(value),
            None if names.contains(&word) => return words.next(),
            _ => {}
        }
    }
    None
}
