//! Taking the terminal, and giving it back whatever happens.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};
use ratatui::style::{Color, Modifier};
use ratatui::{Frame, Terminal};
use signal_hook::consts::SIGTSTP;

/// Large enough that a frame is one write, and so does not tear.
const FRAME_BYTES: usize = 256 << 10;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub(crate) struct Screen {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    has_colour: bool,
}

impl Screen {
    pub(crate) fn open(has_colour: bool) -> io::Result<Self> {
        // Before the message is printed, which the other screen would take away with it.
        static ON_PANIC: Once = Once::new();
        ON_PANIC.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                give_back();
                report(panic);
            }));
        });
        let output = BufWriter::with_capacity(FRAME_BYTES, io::stdout());
        let screen = Self { terminal: Terminal::new(CrosstermBackend::new(output))?, has_colour };
        take().map(|()| screen)
    }

    pub(crate) fn draw(&mut self, draw: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        if IS_TAKEN.load(Ordering::SeqCst) {
            self.terminal.draw(|frame| {
                draw(frame);
                for cell in frame.buffer_mut().content.iter_mut().filter(|_| !self.has_colour) {
                    if cell.bg != Color::Reset {
                        cell.modifier |= Modifier::BOLD | Modifier::UNDERLINED;
                    }
                    cell.fg = Color::Reset;
                    cell.bg = Color::Reset;
                }
            })?;
        }
        Ok(())
    }

    /// Asks the terminal to put text on the clipboard. It does not say whether it did.
    pub(crate) fn copy(&mut self, text: &str) -> io::Result<()> {
        let output = self.terminal.backend_mut();
        write!(output, "\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text))?;
        output.flush()
    }

    /// Makes the next frame a whole one.
    pub(crate) fn forget(&mut self) -> io::Result<()> {
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }

    /// Returns once the shell has brought the process back.
    pub(crate) fn suspend(&mut self) -> io::Result<()> {
        give_back();
        signal_hook::low_level::raise(SIGTSTP)?;
        self.retake()
    }

    /// While the process was stopped, a shell may have changed the terminal's modes.
    pub(crate) fn retake(&mut self) -> io::Result<()> {
        give_back();
        take().and_then(|()| self.forget())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // Ratatui would try this itself, and panic in reporting that the terminal is gone.
        _ = self.terminal.show_cursor();
        give_back();
    }
}

fn take() -> io::Result<()> {
    IS_TAKEN.store(true, Ordering::SeqCst);
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste)
}

fn give_back() {
    // A terminal that has hung up needs nothing back.
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        _ = execute!(io::stdout(), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
        _ = terminal::disable_raw_mode();
    }
}
