//! Which threads are loaded in a running Codex.
//!
//! The writer holds a lock on `thread-writer-locks/<id>.lock`. Taking that lock to test it could
//! make a starting client fail, so the system is asked who holds it. Versions up to 0.145 have no
//! lock, and are known by the rollout that they keep open.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use towpath_session_model::json::Json;
use towpath_session_model::{
    Abandoned, Activity, Client, Discovery, LiveSessions, Liveness, ProcessTable, RunningProgram,
    Session, SessionId, Timestamp, TurnEnd, Unknowable,
};

use crate::layout;

#[derive(Default, Deserialize)]
#[serde(default)]
struct DaemonRecord<'a> {
    #[serde(borrow)]
    pid: Json<'a>,
}

pub(crate) struct Writers {
    /// The lock file of each thread that has one, and the pid that holds it.
    locks: HashMap<String, (PathBuf, Option<u32>)>,
    /// The threads whose lock may be held by a process that cannot be seen from here.
    unseen: HashSet<String>,
    /// The rollouts that are open, by thread, each with the pid that has it.
    rollouts: HashMap<SessionId, Vec<(PathBuf, u32)>>,
    /// The terminal programs that leave the writing to the daemon.
    terminals: Vec<RunningProgram>,
    daemon: Option<i64>,
    daemon_started_at: Option<Timestamp>,
}

impl Writers {
    pub(crate) fn find(root: &Path, processes: &dyn ProcessTable) -> Result<Self, Unknowable> {
        let mut terminals = if root.is_dir() { processes.running("codex")? } else { Vec::new() };
        let mut rollouts: HashMap<_, Vec<_>> = HashMap::new();
        for process in &terminals {
            for file in &process.open_files {
                if let Some(id) =
                    file.file_name().and_then(|name| layout::thread_id(name.to_str()?))
                {
                    rollouts.entry(id).or_default().push((file.clone(), process.pid));
                }
            }
        }
        let mut listing = Discovery::default();
        let files: Vec<PathBuf> = listing
            .list(&root.join("thread-writer-locks"))
            .iter()
            .map(fs::DirEntry::path)
            .collect();
        if let Some(warning) = listing.warnings.first() {
            return Err(Unknowable(warning.to_string()));
        }
        let holders = processes.lock_holders(&files)?;
        let lock = |file: PathBuf| {
            let holder = holders.iter().find(|holder| holder.file == file).map(|holder| holder.pid);
            Some((file.file_stem()?.to_str()?.to_owned(), (file, holder)))
        };
        let is_writer = |pid| {
            holders.iter().any(|holder| holder.pid == pid)
                || rollouts.values().flatten().any(|(_, holder)| *holder == pid)
        };
        terminals.retain(|process| process.has_terminal() && !is_writer(process.pid));
        let locks: HashMap<_, _> = files.into_iter().filter_map(lock).collect();
        let unseen = locks
            .iter()
            .filter(|(_, (_, holder))| holder.is_none())
            .filter(|(_, (file, _))| {
                made_at(file).is_some_and(|made| processes.may_hide("codex", made))
            })
            .map(|(id, _)| id.clone())
            .collect();
        let record = root.join("app-server-daemon/daemon.pid");
        let daemon = daemon_pid(&record);
        let daemon_started_at = daemon.and_then(|_| made_at(&record));
        Ok(Self { locks, unseen, rollouts, terminals, daemon, daemon_started_at })
    }

    fn writer(&self, session: &Session) -> Option<u32> {
        // Another store may hold a copy of the same thread.
        let is_own = |(file, _): &&(PathBuf, u32)| {
            session.transcripts.iter().any(|transcript| is_same_file(transcript, file))
        };
        let holder = self.locks.get(session.id.as_str()).and_then(|(_, holder)| *holder);
        holder.or_else(|| Some(self.rollouts.get(&session.id)?.iter().find(is_own)?.1))
    }
}

impl LiveSessions for Writers {
    fn may_be_running(&self, id: &SessionId) -> bool {
        self.locks.contains_key(id.as_str()) || self.rollouts.contains_key(id)
    }

    fn may_be_unknown(&self, id: &SessionId) -> bool {
        self.unseen.contains(id.as_str())
    }

    fn liveness(&self, session: &Session) -> Liveness {
        let Some(pid) = self.writer(session) else {
            if self.may_be_unknown(&session.id) {
                let doubt = "a client outside this sandbox or container had it open, and cannot be seen from here";
                return Liveness::Unknown(doubt.to_owned());
            }
            return Liveness::Stopped;
        };
        // A request for approval is not written to the rollout, so waiting looks like being busy.
        let is_busy = session.last_turn.is_some_and(TurnEnd::is_cut_off);
        let mut client = Client::new(pid, if is_busy { Activity::Busy } else { Activity::Idle });
        client.cwd.clone_from(&session.resume_cwd);
        client.can_rejoin = self.daemon == Some(pid.into());
        if client.can_rejoin {
            // A terminal holds nothing that names its thread, so only its folder tells.
            let may_show = |process: &&RunningProgram| {
                process.cwd.is_none() || process.cwd == session.resume_cwd
            };
            client.terminals =
                self.terminals.iter().filter(may_show).map(|process| process.pid).collect();
        } else if session.headless {
            client.terminals.clear();
        }
        Liveness::Running(vec![client])
    }

    fn may_be_abandoned(&self, id: &SessionId) -> bool {
        self.locks.get(id.as_str()).is_some_and(|(_, holder)| holder.is_none())
    }

    fn daemon_started_at(&self) -> Option<Timestamp> {
        self.daemon_started_at
    }

    /// A thread that is closed has no lock file, so one that nobody holds was left by a killed writer.
    fn abandoned(&self, session: &Session) -> Option<Abandoned> {
        let (file, holder) = self.locks.get(session.id.as_str())?;
        made_at(file).filter(|_| holder.is_none() && !session.headless).map(Abandoned::new)
    }
}

fn made_at(file: &Path) -> Option<Timestamp> {
    Some(file.metadata().ok()?.modified().ok()?.into())
}

fn is_same_file(left: &Path, right: &Path) -> bool {
    let id = |path: &Path| path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()));
    id(left).is_some_and(|left| Some(left) == id(right))
}

fn daemon_pid(record: &Path) -> Option<i64> {
    let text = fs::read_to_string(record).ok()?;
    let record = Json::from(text.as_str());
    record.integer().or_else(|| record.read::<DaemonRecord<'_>>().pid.integer())
}
