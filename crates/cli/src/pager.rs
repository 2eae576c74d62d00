//! A long answer, written as it comes: through the user's pager on a terminal, and plainly anywhere else.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::process::{Child, Stdio};
use std::sync::Arc;

use signal_hook::consts::{SIGINT, SIGQUIT};
use towpath::Environment;

use crate::failure::Failure;
use crate::{output, progress_bar};

const FLUSH_BYTES: usize = 16 << 10;
/// Quit if it all fits, pass colours on, and leave the text on the screen.
const LESS_OPTIONS: &str = "FRX";
/// Git falls back on one of these, which nobody chose and which need not be installed.
const USUAL_PAGERS: [&str; 2] = ["less", "pager"];
/// What a shell exits with if it cannot run a command.
const NOT_RUN: [i32; 2] = [126, 127];

pub(crate) struct Pager<'e> {
    environment: &'e Environment,
    /// It is started with the first text, so that an error before that is not hidden behind it.
    command: Option<String>,
    child: Option<Child>,
    pending: String,
    written: io::Result<()>,
}

impl<'e> Pager<'e> {
    pub(crate) fn new(environment: &'e Environment, is_wanted: bool) -> Self {
        let usual = || Some(variable(environment, "PAGER").unwrap_or(USUAL_PAGERS[0].to_owned()));
        Self::choosing(environment, is_wanted, usual)
    }

    /// `choose` gives the command, unless `TOWPATH_PAGER` does. An empty one asks for no pager.
    pub(crate) fn choosing(
        environment: &'e Environment,
        is_wanted: bool,
        choose: impl FnOnce() -> Option<String>,
    ) -> Self {
        let is_usable = |command: &String| {
            let is_missing = USUAL_PAGERS.contains(&command.as_str())
                && environment.programs().find(command).is_none();
            !command.trim().is_empty() && !is_missing
        };
        let chosen = || variable(environment, "TOWPATH_PAGER").or_else(choose).filter(is_usable);
        let command = (is_wanted && io::stdout().is_terminal()).then(chosen).flatten();
        Self { environment, command, child: None, pending: String::new(), written: Ok(()) }
    }

    /// Takes text in which everything from outside has been made printable. Breaks once nobody is reading.
    pub(crate) fn write(&mut self, text: &str) -> ControlFlow<()> {
        self.pending += text;
        if self.pending.len() >= FLUSH_BYTES {
            self.flush();
        }
        if self.written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn flush(&mut self) {
        let text = std::mem::take(&mut self.pending);
        if self.written.is_ok() && !text.is_empty() {
            self.written = self.send(&text);
        }
    }

    fn send(&mut self, text: &str) -> io::Result<()> {
        progress_bar::pause();
        if let Some(command) = self.command.as_ref().filter(|_| self.child.is_none()) {
            let mut shell = self.environment.programs().command_at("/bin/sh".as_ref());
            shell.env("LESS", self.environment.variable("LESS").unwrap_or(LESS_OPTIONS.as_ref()));
            self.child = Some(shell.args(["-c", command]).stdin(Stdio::piped()).spawn()?);
            // The pager takes these keys as its own, and must not be left with the shell at one terminal.
            for signal in [SIGINT, SIGQUIT] {
                signal_hook::flag::register(signal, Arc::default())?;
            }
        }
        match self.child.as_mut().and_then(|child| child.stdin.as_mut()) {
            Some(input) => output::write_text(input, text),
            None => output::write_text(&mut io::stdout().lock(), text),
        }
    }

    /// Returns when the user has left the pager. Call it on an error too.
    pub(crate) fn finish(mut self) -> Result<(), Failure> {
        self.flush();
        let status = self.child.and_then(|mut child| child.wait().ok()?.code());
        if let Some(command) =
            self.command.filter(|_| status.is_some_and(|code| NOT_RUN.contains(&code)))
        {
            return Err(Failure::new(format!("cannot run the pager `{command}`"))
                .hint("set PAGER, or give --no-pager"));
        }
        output::finish(self.written)
    }
}

fn variable(environment: &Environment, name: &str) -> Option<String> {
    Some(environment.variable_even_if_empty(name)?.to_string_lossy().into_owned())
}
