use std::io;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::{Command, DaemonEvent, DaemonInfo, JsonLines, LineError, PassReport, VERSION};

const POLL: Duration = Duration::from_millis(50);
const ANSWER_DEADLINE: Duration = Duration::from_secs(5);

/// Why the daemon gave no answer. Each says what to do.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    /// Nothing listens on the socket.
    #[error("the daemon is not running; start it with `towpath daemon start`")]
    NotRunning,
    /// The socket cannot be used.
    #[error(
        "the daemon's socket cannot be reached ({0}); mend that, and run `towpath daemon start`"
    )]
    Unreachable(#[source] io::Error),
    /// It is of another release, with this protocol version.
    #[error(
        "the daemon speaks protocol {0} and this program {VERSION}; run `towpath daemon restart`, so that both are one release"
    )]
    OtherVersion(u32),
    /// It stopped answering, or answered with something else.
    #[error(
        "the daemon did not answer: {0}; run `towpath daemon stop`, and then `towpath daemon start`"
    )]
    Broken(String),
    /// The caller stopped waiting.
    #[error("the daemon was not waited for, and goes on with its pass")]
    Cancelled,
}

impl From<LineError> for ConnectError {
    fn from(error: LineError) -> Self {
        Self::Broken(error.to_string())
    }
}

/// A connection to a daemon of the same protocol version.
pub struct DaemonClient(JsonLines);

impl DaemonClient {
    /// Connects to the daemon whose files are in this folder.
    pub fn connect(folder: &Path) -> Result<Self, ConnectError> {
        let mut client =
            JsonLines::connect(folder).map(Self).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused => {
                    ConnectError::NotRunning
                }
                _ => ConnectError::Unreachable(error),
            })?;
        client.0.send(&Command::Hello { version: VERSION })?;
        match client.next(Some(ANSWER_DEADLINE))? {
            DaemonEvent::Hello { version: VERSION } => Ok(client),
            DaemonEvent::Hello { version } => Err(ConnectError::OtherVersion(version)),
            _ => Err(unexpected()),
        }
    }

    /// How it is doing. It answers even in the middle of a pass.
    pub fn status(&mut self) -> Result<DaemonInfo, ConnectError> {
        self.0.send(&Command::Status)?;
        if let DaemonEvent::Status(status) = self.next(Some(ANSWER_DEADLINE))? {
            Ok(status)
        } else {
            Err(unexpected())
        }
    }

    /// Waits for a pass that begins after this call. Cancelling ends the wait, and not the pass.
    pub fn refresh(
        mut self,
        deadline: Duration,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<PassReport, ConnectError> {
        self.0.send(&Command::Refresh)?;
        let line = self.0.try_clone().map_err(ConnectError::Unreachable)?;
        let (sender, answer) = mpsc::channel();
        thread::spawn(move || _ = sender.send(self.next(Some(deadline))));
        while !is_cancelled() {
            match answer.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Ok(DaemonEvent::Pass(report))) => return Ok(report),
                Ok(Err(error)) => return Err(error),
                _ => return Err(unexpected()),
            }
        }
        line.close();
        Err(ConnectError::Cancelled)
    }

    /// Its status, and then each pass. An error is the last item.
    pub fn subscribe(
        mut self,
    ) -> Result<impl Iterator<Item = Result<DaemonEvent, ConnectError>>, ConnectError> {
        self.0.send(&Command::Subscribe)?;
        let mut client = Some(self);
        Ok(std::iter::from_fn(move || {
            Some(client.as_mut()?.next(None).inspect_err(|_| client = None))
        }))
    }

    fn next(&mut self, deadline: Option<Duration>) -> Result<DaemonEvent, ConnectError> {
        loop {
            match self.0.receive(deadline)? {
                DaemonEvent::Unknown => {}
                DaemonEvent::Error { message } => return Err(ConnectError::Broken(message)),
                event => return Ok(event),
            }
        }
    }
}

fn unexpected() -> ConnectError {
    ConnectError::Broken("it sent something that was not asked for".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_for_a_pass_can_be_cancelled() {
        let (client_end, daemon) = std::os::unix::net::UnixStream::pair().unwrap();
        let outcome = DaemonClient(client_end.into()).refresh(Duration::from_secs(600), &|| true);
        assert!(matches!(outcome, Err(ConnectError::Cancelled)));
        let mut daemon = JsonLines::from(daemon);
        assert_eq!(daemon.receive::<Command>(None).unwrap(), Command::Refresh);
        assert!(matches!(daemon.receive::<Command>(None), Err(crate::LineError::Closed)));
    }

    #[test]
    fn a_stale_socket_and_another_version_each_say_what_to_do_however_long_the_path() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("deep".repeat(40));
        std::fs::create_dir(&folder).unwrap();
        drop(crate::listen(&folder).unwrap());
        assert!(matches!(DaemonClient::connect(&folder), Err(ConnectError::NotRunning)));

        let (listener, _) = crate::listen(&folder).unwrap();
        let daemon = std::thread::spawn(move || {
            let mut line = JsonLines::from(listener.accept().unwrap().0);
            assert_eq!(line.receive::<Command>(None).unwrap(), Command::Hello { version: VERSION });
            line.send(&DaemonEvent::Hello { version: 9 }).unwrap();
        });
        assert!(
            DaemonClient::connect(&folder)
                .err()
                .unwrap()
                .to_string()
                .contains("protocol 9 and this program 1; run `towpath daemon restart`")
        );
        daemon.join().unwrap();
    }
}
