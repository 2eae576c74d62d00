//! Which threads are loaded in a running Codex.
//!
//! The writer holds a lock on `thread-writer-locks/<id>.lock`. Taking that lock to test it could
//! make a starting client fail, so the system is asked who holds it. Versions up to 0.145 have no
//! lock, and are known by the rollout that they keep open.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use towpath_session_model::json::Json;
use towpath_session_model::{
    Activity, Client, Discovery, Liveness, ProcessTable, Session, TurnEnd, Unknowable,
};

use crate::layout;

#[derive(Default, Deserialize)]
#[serde(default)]
struct DaemonRecord<'a> {
    #[serde(borrow)]
    pid: Json<'a>,
}

pub(crate) fn liveness(
    root: &Path,
    sessions: &[Session],
    processes: &dyn ProcessTable,
) -> Vec<Liveness> {
    let writers = match writers(root, sessions, processes) {
        Ok(writers) => writers,
        Err(Unknowable(reason)) => return vec![Liveness::Unknown(reason); sessions.len()],
    };
    let daemon = daemon_pid(root);
    let judge = |session: &Session| {
        let Some(&pid) = writers.get(session.id.as_str()) else { return Liveness::Stopped };
        // A request for approval is not written to the rollout, so waiting looks like being busy.
        let is_busy = session.last_turn.is_some_and(TurnEnd::is_cut_off);
        let mut client = Client::new(pid, if is_busy { Activity::Busy } else { Activity::Idle });
        client.cwd.clone_from(&session.resume_cwd);
        client.can_rejoin = daemon == Some(pid.into());
        Liveness::Running(vec![client])
    };
    sessions.iter().map(judge).collect()
}

/// The pid that writes each loaded thread.
fn writers(
    root: &Path,
    sessions: &[Session],
    processes: &dyn ProcessTable,
) -> Result<HashMap<String, u32>, Unknowable> {
    let mut writers = HashMap::new();
    for process in processes.running("codex")? {
        for file in &process.open_files {
            let id = file.file_name().and_then(|name| layout::thread_id(name.to_str()?));
            let session = id.and_then(|id| sessions.iter().find(|session| session.id == id));
            // Another store may hold a copy of the same thread.
            if let Some(session) = session
                .filter(|session| session.transcripts.iter().any(|own| is_same_file(own, file)))
            {
                writers.insert(session.id.to_string(), process.pid);
            }
        }
    }
    let mut listing = Discovery::default();
    let locks: Vec<PathBuf> =
        listing.list(&root.join("thread-writer-locks")).iter().map(fs::DirEntry::path).collect();
    if let Some(warning) = listing.warnings.first() {
        return Err(Unknowable(warning.to_string()));
    }
    for holder in processes.lock_holders(&locks)? {
        if let Some(id) = holder.file.file_stem() {
            writers.insert(id.to_string_lossy().into_owned(), holder.pid);
        }
    }
    Ok(writers)
}

fn is_same_file(left: &Path, right: &Path) -> bool {
    let id = |path: &Path| path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()));
    id(left).is_some_and(|left| Some(left) == id(right))
}

fn daemon_pid(root: &Path) -> Option<i64> {
    let text = fs::read_to_string(root.join("app-server-daemon/daemon.pid")).ok()?;
    let record = Json::from(text.as_str());
    record.integer().or_else(|| record.read::<DaemonRecord<'_>>().pid.integer())
}
