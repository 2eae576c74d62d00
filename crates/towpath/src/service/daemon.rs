//! What others ask of the daemon.

use std::path::PathBuf;

use towpath_control::{ConnectError, DaemonClient, PassReport};

use super::Towpath;
use crate::Error;
use crate::documents::{DaemonHealth, DaemonStatus, SCHEMA_VERSION};

impl Towpath {
    /// The folder for the daemon's own files. It need not exist.
    pub fn daemon_folder(&self) -> PathBuf {
        self.folders.state.join("daemon")
    }

    /// What the daemon says of itself, and how the last pass went.
    pub fn daemon_status(&self) -> Result<DaemonStatus, Error> {
        let answer =
            DaemonClient::connect(&self.daemon_folder()).and_then(|mut client| client.status());
        Ok(DaemonStatus {
            schema_version: SCHEMA_VERSION,
            error: answer.as_ref().err().map(ToString::to_string),
            unresponsive: !matches!(answer, Ok(_) | Err(ConnectError::NotRunning)),
            daemon: answer.ok(),
            queue: self.stored_queue()?.health,
            folder: self.daemon_folder(),
            warnings: self.config_warnings.clone(),
        })
    }

    pub(super) fn daemon_health(&self) -> DaemonHealth {
        let answer =
            DaemonClient::connect(&self.daemon_folder()).and_then(|mut client| client.status());
        let problem =
            answer.as_ref().err().filter(|error| !matches!(error, ConnectError::NotRunning));
        DaemonHealth { problem: problem.map(ToString::to_string), running: answer.ok() }
    }

    /// Has the daemon make a pass, and waits for it. With no daemon, nothing is fetched.
    pub fn refresh_queue(&self, is_cancelled: &dyn Fn() -> bool) -> Result<PassReport, Error> {
        // It may have to finish another pass first.
        Ok(DaemonClient::connect(&self.daemon_folder())?
            .refresh(self.daemon_settings().pass_deadline * 3, is_cancelled)?)
    }
}
