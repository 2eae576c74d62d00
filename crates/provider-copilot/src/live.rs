//! Which sessions a client has open.
//!
//! `inuse.<pid>.lock` is in a session's folder from a client's first prompt on. Before that, a resumed
//! session is only in a list that names no pid.

use std::path::Path;

use towpath_provider_support::{Clients, Reach, option_value};
use towpath_session_model::json::{Json, Members};
use towpath_session_model::{
    Discovery, ProcessTable, RunningProgram, SessionId, Sidecar, Unknowable,
};

use crate::{PROGRAM, layout};

pub(crate) fn find<'p>(
    root: &Path,
    processes: &'p dyn ProcessTable,
    running: &[RunningProgram],
) -> Result<Clients<'p>, Unknowable> {
    let mut clients = Clients::new(processes, PROGRAM, Reach::Anywhere, running, named_by);
    let mut listing = Discovery::default();
    for folder in listing.list(&root.join(layout::SESSIONS)) {
        let Some(id) = layout::id_of(&folder.path()) else { continue };
        for file in listing.list(&folder.path()) {
            if let Some(pid) = file.file_name().to_str().and_then(pid_of_lock) {
                clients.add_lock(id.clone(), pid, &file.path())?;
            }
        }
    }
    let list = Sidecar::at(root.join("open-sessions-state.json")).and_then(|list| list.read().ok());
    let list = list.unwrap_or_default();
    for (id, _) in Json::from(&*list).read::<Members<'_, Json<'_>>>().0 {
        if let Ok(id) = id.decode().parse() {
            clients.add_listed(id);
        }
    }
    Ok(clients)
}

fn pid_of_lock(name: &str) -> Option<u32> {
    name.strip_prefix("inuse.")?.strip_suffix(".lock")?.parse().ok()
}

fn named_by(arguments: &[String]) -> Option<SessionId> {
    option_value(arguments, &["--resume", "-r", "--session-id"])?.parse().ok()
}
