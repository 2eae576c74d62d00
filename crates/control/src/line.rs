//! The socket, and lines of bounded length on it.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

const SOCKET: &str = "daemon.sock";
const WRITE_DEADLINE: Duration = Duration::from_secs(5);

/// The longest line that either side reads.
pub const MAX_LINE_BYTES: u64 = 64 << 10;

/// Why no message came.
#[derive(Debug, thiserror::Error)]
pub enum LineError {
    /// The other side has gone.
    #[error("the connection was closed")]
    Closed,
    /// It said nothing in time.
    #[error("no answer came in time")]
    TimedOut,
    /// It sent a line past [`MAX_LINE_BYTES`].
    #[error("a line is over the limit of 64 KiB")]
    TooLong,
    /// It sent something else than a message.
    #[error("a line is not a message of the protocol: {0}")]
    Malformed(String),
}

/// One end of a connection.
pub struct JsonLines(BufReader<UnixStream>);

impl From<UnixStream> for JsonLines {
    fn from(stream: UnixStream) -> Self {
        Self(BufReader::new(stream))
    }
}

impl JsonLines {
    pub(crate) fn connect(folder: &Path) -> io::Result<Self> {
        with_short_path(folder, UnixStream::connect).map(Self::from)
    }

    /// The same end, for another thread to write to.
    pub fn try_clone(&self) -> io::Result<Self> {
        self.0.get_ref().try_clone().map(Self::from)
    }

    /// Ends the connection, for its clones too.
    pub fn close(self) {
        _ = self.0.get_ref().shutdown(std::net::Shutdown::Both);
    }

    /// Gives up on a side that does not read.
    pub fn send(&mut self, message: &impl Serialize) -> Result<(), LineError> {
        let stream = self.0.get_mut();
        let line = serde_json::to_string(message).expect("messages are plain data") + "\n";
        stream
            .set_write_timeout(Some(WRITE_DEADLINE))
            .and_then(|()| stream.write_all(line.as_bytes()))
            .map_err(failure)
    }

    /// Waits for the next message, for ever if there is no deadline.
    pub fn receive<T: DeserializeOwned>(
        &mut self,
        deadline: Option<Duration>,
    ) -> Result<T, LineError> {
        let mut line = Vec::new();
        // On macOS this fails once the other side has closed. Its last lines can still be read, with no wait.
        _ = self.0.get_ref().set_read_timeout(deadline);
        match (&mut self.0)
            .take(MAX_LINE_BYTES + 1)
            .read_until(b'\n', &mut line)
            .map_err(failure)? as u64
        {
            0 => Err(LineError::Closed),
            length if length > MAX_LINE_BYTES => Err(LineError::TooLong),
            _ => serde_json::from_slice(&line).map_err(|error| {
                LineError::Malformed(error.to_string().chars().take(200).collect())
            }),
        }
    }
}

fn failure(error: io::Error) -> LineError {
    match error.kind() {
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => LineError::TimedOut,
        _ => LineError::Closed,
    }
}

/// Makes the socket in a private folder, in place of any that is there. Hold the daemon's lock first.
pub fn listen(folder: &Path) -> io::Result<(UnixListener, PathBuf)> {
    let path = folder.join(SOCKET);
    _ = fs::remove_file(&path);
    let listener = with_short_path(folder, UnixListener::bind)?;
    fs::set_permissions(&path, Permissions::from_mode(0o600)).map(|()| (listener, path))
}

/// A socket's path may have only about 100 bytes, so a longer one is reached through a link. On macOS even the
/// user's temporary folder is too deep for that.
fn with_short_path<T>(folder: &Path, open: fn(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let path = folder.join(SOCKET);
    if SocketAddr::from_pathname(&path).is_ok() {
        return open(path);
    }
    let private =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in("/tmp")?;
    let link = private.path().join("daemon");
    symlink(folder, &link)?;
    open(link.join(SOCKET))
}
