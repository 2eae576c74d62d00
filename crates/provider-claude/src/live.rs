//! Which sessions are running, from the record that each client keeps in `sessions/<pid>.json`.
//!
//! A record outlives a killed client, so it counts only while its pid still names the process that
//! wrote it.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use serde::Deserialize;
use towpath_session_model::json::{self, Json};
use towpath_session_model::{
    Abandoned, Activity, Client, Discovery, LiveSessions, Liveness, ProcessTable, RunningProgram,
    Session, SessionId, Text, Timestamp, Unknowable,
};

use crate::version;

/// A client rewrites its record at every prompt, within this time of writing the prompt itself.
const RECORD_LAG: Duration = Duration::from_secs(60);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LiveRecord<'a> {
    #[serde(borrow)]
    session_id: Text<'a>,
    cwd: Text<'a>,
    proc_start: Text<'a>,
    pid_domain: Text<'a>,
    status: Text<'a>,
    waiting_for: Text<'a>,
    tmux: Text<'a>,
    kind: Text<'a>,
    entrypoint: Text<'a>,
    job_id: Text<'a>,
    parked_job_id: Text<'a>,
    pid: Json<'a>,
}

pub(crate) struct LiveRecords<'p> {
    processes: &'p dyn ProcessTable,
    clients: HashMap<String, Vec<Client>>,
    doubts: HashMap<String, String>,
    /// The records of interactive clients that have died, or cannot be seen from here.
    abandoned: HashMap<String, Vec<Abandoned>>,
    /// Set if some client's record could not be read, so that it might be in any session.
    is_incomplete: bool,
    /// The clients that have no record. Looking for them is slow, and only old sessions need it.
    unrecorded: OnceLock<Result<Vec<RunningProgram>, Unknowable>>,
}

impl LiveSessions for LiveRecords<'_> {
    fn may_be_running(&self, id: &SessionId) -> bool {
        self.clients.contains_key(id.as_str())
    }

    fn may_be_unknown(&self, id: &SessionId) -> bool {
        self.doubts.contains_key(id.as_str())
            || !self.unrecorded().as_ref().is_ok_and(Vec::is_empty)
    }

    fn liveness(&self, session: &Session) -> Liveness {
        if let Some(clients) = self.clients.get(session.id.as_str()) {
            return Liveness::Running(clients.clone());
        }
        if let Some(doubt) = self.doubts.get(session.id.as_str()) {
            return Liveness::Unknown(doubt.clone());
        }
        if !self.is_incomplete && keeps_records(session) {
            return Liveness::Stopped;
        }
        match self.unrecorded() {
            Ok(running) => running
                .iter()
                .find(|process| process.cwd.is_some() && process.cwd == session.resume_cwd)
                .map_or(Liveness::Stopped, |process| {
                    let pid = process.pid;
                    Liveness::Unknown(format!(
                        "a client in its folder (pid {pid}) does not say which session it has"
                    ))
                }),
            Err(Unknowable(reason)) => Liveness::Unknown(reason.clone()),
        }
    }

    fn may_be_abandoned(&self, id: &SessionId) -> bool {
        self.abandoned.contains_key(id.as_str())
    }

    fn abandoned(&self, session: &Session) -> Option<Abandoned> {
        let newest =
            self.abandoned.get(session.id.as_str())?.iter().max_by_key(|record| record.at)?;
        // A later prompt was typed into another client.
        (session.last_human_at <= Some(newest.at.plus(RECORD_LAG))).then(|| newest.clone())
    }
}

fn keeps_records(session: &Session) -> bool {
    let written_by = session.harness_version.as_deref().unwrap_or_default();
    version::is_at_least(written_by, version::KEEPS_LIVE_RECORDS)
}

impl<'p> LiveRecords<'p> {
    fn unrecorded(&self) -> &Result<Vec<RunningProgram>, Unknowable> {
        self.unrecorded.get_or_init(|| {
            let mut running = self.processes.running("claude")?;
            running.retain(|process| {
                !self.clients.values().flatten().any(|known| known.pid == process.pid)
            });
            Ok(running)
        })
    }

    pub(crate) fn read(folder: &Path, processes: &'p dyn ProcessTable) -> Self {
        let mut listing = Discovery::default();
        let mut paths: Vec<_> = listing.list(folder).iter().map(fs::DirEntry::path).collect();
        // The `.key` files beside the records are private.
        paths.retain(|path| {
            path.extension().is_some_and(|extension| extension == "json") && path.is_file()
        });
        paths.sort();
        let is_incomplete = !listing.warnings.is_empty();
        let mut records = Self {
            processes,
            clients: Default::default(),
            doubts: Default::default(),
            abandoned: Default::default(),
            is_incomplete,
            unrecorded: Default::default(),
        };
        let domain = OnceCell::new();
        for path in &paths {
            let bytes = fs::read(path).unwrap_or_default();
            let record: LiveRecord<'_> = json::parse(&bytes).unwrap_or_default();
            let Some(pid) = record.pid.integer().and_then(|pid| pid.try_into().ok()) else {
                records.is_incomplete = true;
                continue;
            };
            let session = record.session_id.decode().into_owned();
            let domain = domain.get_or_init(|| processes.domain()).as_deref();
            let is_foreign = record
                .pid_domain
                .non_empty()
                .zip(domain)
                .is_some_and(|(its, ours)| its.decode() != ours);
            if is_foreign {
                let doubt = format!(
                    "pid {pid} of another container or machine had it open, and cannot be seen from here"
                );
                records.doubts.insert(session.clone(), doubt);
                // A container that is started again is another one.
                records.abandoned.entry(session).or_default().extend(record.abandoned(path));
                continue;
            }
            match record.is_alive(pid, processes) {
                Ok(true) => records.clients.entry(session).or_default().push(record.client(pid)),
                Ok(false) => {
                    records.abandoned.entry(session).or_default().extend(record.abandoned(path))
                }
                Err(Unknowable(doubt)) => records.doubts.extend([(session, doubt)]),
            }
        }
        records
    }
}

impl LiveRecord<'_> {
    fn is_alive(&self, pid: u32, processes: &dyn ProcessTable) -> Result<bool, Unknowable> {
        match processes.start_mark(pid)? {
            None => Ok(false),
            Some(_) if self.proc_start.is_empty() => Err(Unknowable(format!(
                "pid {pid} had it open, and its record is too old to rule out pid reuse"
            ))),
            Some(mark) => {
                Ok(mark.split_whitespace().eq(self.proc_start.decode().split_whitespace()))
            }
        }
    }

    fn is_in_terminal(&self) -> bool {
        matches!(self.kind.as_written(), b"" | b"interactive")
            && matches!(self.entrypoint.as_written(), b"" | b"cli")
    }

    fn shown_in(&self) -> Option<String> {
        match (self.kind.as_written(), self.entrypoint.as_written()) {
            (b"bg", _) => {
                let job = self.job_id.non_empty().unwrap_or(self.session_id).decode();
                Some(format!("the background, where `claude attach {job}` joins it"))
            }
            (_, b"claude-vscode") => Some("an editor".to_owned()),
            (_, b"claude-desktop" | b"claude-desktop-3p" | b"local-agent") => {
                Some("the desktop app".to_owned())
            }
            _ => None,
        }
    }

    fn abandoned(&self, path: &Path) -> Option<Abandoned> {
        let written = Timestamp::from(path.metadata().ok()?.modified().ok()?);
        let mut abandoned = Abandoned::new(written);
        abandoned.tmux = owned(self.tmux);
        self.is_in_terminal().then_some(abandoned)
    }

    fn client(&self, pid: u32) -> Client {
        let activity = match self.status.as_written() {
            // Its terminal shows the list of agents, and the conversation goes on in another process.
            _ if !self.parked_job_id.is_empty() => Activity::Unknown,
            b"idle" | b"shell" => Activity::Idle,
            b"busy" => Activity::Busy,
            b"waiting" => Activity::Waiting,
            _ => Activity::Unknown,
        };
        let mut client = Client::new(pid, activity);
        client.waiting_for = owned(self.waiting_for).filter(|_| activity == Activity::Waiting);
        client.cwd = owned(self.cwd).map(Into::into);
        client.tmux = owned(self.tmux);
        client.shown_in = self.shown_in();
        client.terminals.retain(|_| self.is_in_terminal());
        client
    }
}

fn owned(text: Text<'_>) -> Option<String> {
    text.non_empty().map(|text| text.decode().into_owned())
}
