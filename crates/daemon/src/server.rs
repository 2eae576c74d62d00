//! The daemon's end of the socket. Each client has a thread, so that none can hold up another.

use std::os::unix::net::UnixListener;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use towpath::control::{Command, DaemonEvent, JsonLines, LineError, VERSION};

use crate::shared::{Shared, Wake};

const MAX_CLIENTS: usize = 128;
const HELLO_DEADLINE: Duration = Duration::from_secs(5);
const IDLE_DEADLINE: Duration = Duration::from_secs(60);
/// A subscriber that is this far behind is dropped.
const BACKLOG: usize = 16;

pub(crate) fn serve(listener: &UnixListener, shared: &Arc<Shared>, wake: &Sender<Wake>) {
    let seats = Arc::new(());
    for stream in listener.incoming() {
        let Ok(mut line) = stream.map(JsonLines::from) else {
            // Out of descriptors, most likely, and a client will soon free one.
            thread::sleep(Duration::from_millis(100));
            continue;
        };
        if Arc::strong_count(&seats) > MAX_CLIENTS {
            _ = line.send(&DaemonEvent::Error { message: "it has too many clients".to_owned() });
            continue;
        }
        let seat = Arc::clone(&seats);
        let shared = Arc::clone(shared);
        let wake = wake.clone();
        _ = thread::Builder::new().spawn(move || {
            if let Err(message) = converse(&mut line, &shared, &wake) {
                _ = line.send(&DaemonEvent::Error { message });
            }
            drop(seat);
        });
    }
}

/// The error is the last thing that the client is told.
fn converse(line: &mut JsonLines, shared: &Shared, wake: &Sender<Wake>) -> Result<(), String> {
    let send = |line: &mut JsonLines, event| line.send(&event).map_err(|error| error.to_string());
    let Command::Hello { version } =
        line.receive(Some(HELLO_DEADLINE)).map_err(|error| error.to_string())?
    else {
        return Err(format!(r#"begin with {{"command":"hello","version":{VERSION}}}"#));
    };
    send(line, DaemonEvent::Hello { version: VERSION })?;
    if version != VERSION {
        return Err(format!(
            "the daemon speaks protocol {VERSION}, not {version}; run `towpath daemon restart`, so that both are one release"
        ));
    }
    loop {
        let command = match line.receive(Some(IDLE_DEADLINE)) {
            Err(LineError::Closed) => return Ok(()),
            command => command.map_err(|error| error.to_string())?,
        };
        match command {
            Command::Subscribe => return follow(line, shared),
            Command::Refresh => {
                let (asker, answer) = mpsc::sync_channel(1);
                _ = wake.send(Wake::Refresh(asker));
                send(line, DaemonEvent::Pass(answer.recv().map_err(|_| "it is stopping")?))?;
            }
            _ => {
                let status = shared.status().clone();
                send(line, DaemonEvent::Status(status))?;
            }
        }
    }
}

/// Only reading shows at once that a subscriber has gone, so a second thread writes.
fn follow(line: &mut JsonLines, shared: &Shared) -> Result<(), String> {
    let mut writer = line.try_clone().map_err(|error| error.to_string())?;
    let (sender, reports) = mpsc::sync_channel(BACKLOG);
    let sender = Arc::new(sender);
    shared.subscribers().push(Arc::downgrade(&sender));
    let status = DaemonEvent::Status(shared.status().clone());
    let write = move || {
        _ = [status]
            .into_iter()
            .chain(reports.into_iter().map(DaemonEvent::Pass))
            .try_for_each(|event| writer.send(&event));
        writer.close();
    };
    thread::Builder::new().spawn(write).map_err(|error| error.to_string())?;
    _ = line.receive::<Command>(None);
    Ok(())
}
