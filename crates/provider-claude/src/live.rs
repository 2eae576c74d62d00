//! Which sessions are running, from the record that each client keeps in `sessions/<pid>.json`.
//!
//! A record outlives a killed client, so it counts only while its pid still names the process that
//! wrote it.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use towpath_session_model::json::{self, Json};
use towpath_session_model::{
    Activity, Client, Discovery, Liveness, ProcessTable, Session, Text, Unknowable,
};

/// The oldest version that has been seen to keep a live record.
const FIRST_VERSION_WITH_RECORDS: [u32; 3] = [2, 1, 358];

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
    pid: Json<'a>,
}

#[derive(Default)]
struct LiveRecords {
    clients: HashMap<String, Vec<Client>>,
    doubts: HashMap<String, String>,
    /// Set if some client's record could not be read, so that it might be in any session.
    is_incomplete: bool,
}

pub(crate) fn liveness(
    folder: &Path,
    sessions: &[Session],
    processes: &dyn ProcessTable,
) -> Vec<Liveness> {
    let records = LiveRecords::read(folder, processes);
    let unrecorded = OnceCell::new();
    let judge = |session: &Session| {
        if let Some(clients) = records.clients.get(session.id.as_str()) {
            return Liveness::Running(clients.clone());
        }
        if let Some(doubt) = records.doubts.get(session.id.as_str()) {
            return Liveness::Unknown(doubt.clone());
        }
        if !records.is_incomplete && keeps_records(session) {
            return Liveness::Stopped;
        }
        let unrecorded = unrecorded.get_or_init(|| {
            let mut running = processes.running("claude")?;
            running.retain(|process| {
                !records.clients.values().flatten().any(|known| known.pid == process.pid)
            });
            Ok(running)
        });
        match unrecorded {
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
    };
    sessions.iter().map(judge).collect()
}

fn keeps_records(session: &Session) -> bool {
    let version = session.harness_version.as_deref().unwrap_or_default();
    version.split('.').map(|part| part.parse().unwrap_or(0)).ge(FIRST_VERSION_WITH_RECORDS)
}

impl LiveRecords {
    fn read(folder: &Path, processes: &dyn ProcessTable) -> Self {
        let mut listing = Discovery::default();
        let mut paths: Vec<_> = listing.list(folder).iter().map(fs::DirEntry::path).collect();
        // The `.key` files beside the records are private.
        paths.retain(|path| {
            path.extension().is_some_and(|extension| extension == "json") && path.is_file()
        });
        paths.sort();
        let mut records = Self { is_incomplete: !listing.warnings.is_empty(), ..Self::default() };
        let domain = OnceCell::new();
        for bytes in paths.iter().map(|path| fs::read(path).unwrap_or_default()) {
            let record: LiveRecord<'_> = json::parse(&bytes).unwrap_or_default();
            match record.pid.integer().and_then(|pid| pid.try_into().ok()) {
                Some(pid) => records.add(
                    pid,
                    &record,
                    domain.get_or_init(|| processes.domain()).as_deref(),
                    processes,
                ),
                None => records.is_incomplete = true,
            }
        }
        records
    }

    fn add(
        &mut self,
        pid: u32,
        record: &LiveRecord<'_>,
        domain: Option<&str>,
        processes: &dyn ProcessTable,
    ) {
        let session = record.session_id.decode().into_owned();
        let is_foreign = record
            .pid_domain
            .non_empty()
            .zip(domain)
            .is_some_and(|(its, ours)| its.decode() != ours);
        let doubt = if is_foreign {
            format!(
                "pid {pid} of another container or machine had it open, and cannot be seen from here"
            )
        } else {
            match processes.start_mark(pid) {
                Ok(None) => return,
                Ok(Some(_)) if record.proc_start.is_empty() => {
                    format!(
                        "pid {pid} had it open, and its record is too old to rule out pid reuse"
                    )
                }
                Ok(Some(mark)) => {
                    if mark.split_whitespace().eq(record.proc_start.decode().split_whitespace()) {
                        self.clients.entry(session).or_default().push(record.client(pid));
                    }
                    return;
                }
                Err(reason) => reason.0,
            }
        };
        self.doubts.insert(session, doubt);
    }
}

impl LiveRecord<'_> {
    fn client(&self, pid: u32) -> Client {
        let activity = match self.status.as_written() {
            b"idle" | b"shell" => Activity::Idle,
            b"busy" => Activity::Busy,
            b"waiting" => Activity::Waiting,
            _ => Activity::Unknown,
        };
        let owned = |text: Text<'_>| text.non_empty().map(|text| text.decode().into_owned());
        let mut client = Client::new(pid, activity);
        client.waiting_for = owned(self.waiting_for).filter(|_| activity == Activity::Waiting);
        client.cwd = owned(self.cwd).map(Into::into);
        client.tmux = owned(self.tmux);
        client
    }
}
