//! Ctrl-C, for commands that have something to tidy up first.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub(crate) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on a signal only asks the command to stop. A second Ctrl-C still ends it at once.
    pub(crate) fn catch() -> Self {
        let flag = Arc::new(AtomicBool::new(false));
        // Without a handler the signal ends the process, as it would have anyway.
        let _ = signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&flag));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            let _ = signal_hook::flag::register(signal, Arc::clone(&flag));
        }
        Self(flag)
    }

    pub(crate) fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// For a command that sleeps, and so would not see a flag.
pub(crate) fn on_signal(act: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (mut signals, writer) = UnixStream::pair()?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::low_level::pipe::register(signal, writer.try_clone()?)?;
    }
    std::thread::spawn(move || signals.read_exact(&mut [0]).map(|()| act()));
    Ok(())
}
