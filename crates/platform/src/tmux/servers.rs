//! What tmux's sockets tell of when its servers ran. A server that ends leaves its socket behind.

use std::fs::DirEntry;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::io::{Errno, ioctl_fionbio};
use rustix::net::{AddressFamily, SocketAddrUnix, SocketType, connect, socket};
use towpath_session_model::Timestamp;

use crate::Programs;

/// A tmux server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    /// Its socket.
    pub socket: PathBuf,
    /// When it started.
    pub started_at: Timestamp,
    /// When a terminal last attached to it or left it, as all do when it is told to end.
    pub touched_at: Timestamp,
    /// When the folder of sockets was made, and so when tmux was first used.
    pub first_used_at: Option<Timestamp>,
    /// Whether it is running.
    pub is_running: bool,
}

pub(super) fn all(programs: &Programs) -> Vec<Server> {
    let current = programs
        .variable("TMUX")
        .and_then(|server| Some(Path::new(server.to_str()?.split(',').next()?).to_owned()));
    let temporary = PathBuf::from(programs.variable("TMUX_TMPDIR").unwrap_or("/tmp".into()));
    let folder = temporary.join(format!("tmux-{}", rustix::process::getuid().as_raw()));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut sockets = Vec::from_iter(entries.map(|entry: DirEntry| entry.path()));
    sockets.extend(current.filter(|socket| socket.parent() != Some(&folder)));
    sockets.into_iter().filter_map(server).collect()
}

fn server(socket: PathBuf) -> Option<Server> {
    let file = socket.metadata().ok().filter(|file| file.file_type().is_socket())?;
    let folder = socket.parent()?.metadata().ok()?;
    Some(Server {
        started_at: file.modified().ok()?.into(),
        touched_at: Timestamp::from_unix_millis(
            file.ctime().saturating_mul(1000) + file.ctime_nsec() / 1_000_000,
        ),
        first_used_at: folder.created().ok().map(Into::into),
        is_running: knock(&socket) != Err(Errno::CONNREFUSED),
        socket,
    })
}

/// This does not wait, since a server may hang.
fn knock(path: &Path) -> rustix::io::Result<()> {
    let client = socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
    ioctl_fionbio(&client, true)?;
    connect(&client, &SocketAddrUnix::new(path)?)
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn a_socket_that_nobody_listens_on_is_a_server_that_has_ended() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path().join(format!("tmux-{}", rustix::process::getuid().as_raw()));
        std::fs::create_dir(&folder).unwrap();
        let _running = UnixListener::bind(folder.join("running")).unwrap();
        let ended = socket(AddressFamily::UNIX, SocketType::STREAM, None).unwrap();
        rustix::net::bind(ended, &SocketAddrUnix::new(folder.join("ended")).unwrap()).unwrap();
        let mut servers =
            all(&Programs::with_variables(vec![("TMUX_TMPDIR".into(), temporary.path().into())]));
        servers.sort_by_key(|server| server.socket.clone());
        assert_eq!(Vec::from_iter(servers.iter().map(|server| server.is_running)), [false, true]);
    }
}
