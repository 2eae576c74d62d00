//! The answer goes to standard output, and everything else to standard error.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::ops::ControlFlow;
use std::thread;
use std::time::Duration;

use anstream::ColorChoice;
use anstyle::Style;
use rustix::event::{PollFd, PollFlags, poll};
use serde::Serialize;
use towpath::model::Warning;
use towpath::prs::Problem;
use towpath_render::json::{self, Row};
use towpath_render::sheet::News;
use towpath_render::style::{self, paint};
use towpath_render::table::{self, Cell, Column};
use towpath_render::text::{count, printable, without_colour};

use crate::failure::Failure;
use crate::progress_bar;

const WARNINGS_SHOWN: usize = 5;

/// Prints text in which everything from outside has already been made printable.
pub(crate) fn text(text: &str) -> Result<(), Failure> {
    finish(write_text(&mut stdout().lock(), text))
}

/// The same, to something that stands in for standard output.
pub(crate) fn write_text(to: &mut dyn Write, text: &str) -> io::Result<()> {
    // Stripped here rather than on the way out, where each line would be a write of its own.
    if has_colour() || !text.contains('\x1b') {
        to.write_all(text.as_bytes())
    } else {
        to.write_all(without_colour(text).as_bytes())
    }
}

fn stdout() -> io::Stdout {
    progress_bar::pause();
    io::stdout()
}

pub(crate) fn table<const N: usize>(
    columns: &[Column; N],
    rows: &[[Cell; N]],
    width: Option<usize>,
) -> Result<(), Failure> {
    text(&table::render(columns, rows, width, has_colour()))
}

pub(crate) fn has_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

pub(crate) fn json(document: &impl Serialize) -> Result<(), Failure> {
    let json = serde_json::to_vec(document).map_err(io::Error::from);
    finish(json.and_then(|json| write_json(&[&json, b"\n"])))
}

/// Prints a document that has an empty array `sessions`, with these in it.
pub(crate) fn json_with_sessions(
    rest: &impl Serialize,
    sessions: &[impl Row],
) -> Result<(), Failure> {
    let (before, after) = around_array(rest, "sessions");
    let write = |[front, back]: [Vec<u8>; 2]| write_json(&[&before, &front, &back, &after, b"\n"]);
    finish(json::items(sessions).and_then(write))
}

fn write_json(parts: &[&[u8]]) -> io::Result<()> {
    let mut stdout = stdout().lock();
    parts.iter().try_for_each(|part| json::write_safely(&mut stdout, part))
}

/// The JSON before and after the items of a document's empty array.
fn around_array(document: &impl Serialize, name: &str) -> (Vec<u8>, Vec<u8>) {
    let mut before = serde_json::to_string(document).expect("a document is plain data");
    let opening = format!("\"{name}\":[");
    let after = before
        .split_off(before.find(&opening).expect("the document has the array") + opening.len());
    (before.into(), after.into())
}

/// Prints a document whose one empty array is filled as its rows come. Nothing is printed before the first.
pub(crate) struct JsonRows {
    stdout: BufWriter<io::Stdout>,
    before: Option<Vec<u8>>,
    after: Vec<u8>,
    written: io::Result<()>,
}

impl JsonRows {
    pub(crate) fn new(document: &impl Serialize, name: &str) -> Self {
        let (before, after) = around_array(document, name);
        let stdout = BufWriter::with_capacity(64 << 10, stdout());
        Self { stdout, before: Some(before), after, written: Ok(()) }
    }

    /// Breaks once nobody is reading.
    pub(crate) fn push(&mut self, row: &impl Row) -> ControlFlow<()> {
        if self.written.is_ok() {
            let mut json = self.before.take().unwrap_or(b",".to_vec());
            let appended = row.append_to(&mut json);
            self.written = appended.and_then(|()| json::write_safely(&mut self.stdout, &json));
        }
        if self.written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    pub(crate) fn finish(mut self) -> Result<(), Failure> {
        let rest = [self.before.unwrap_or_default(), self.after, b"\n".to_vec()].concat();
        let written = self.written.and_then(|()| json::write_safely(&mut self.stdout, &rest));
        finish(written.and_then(|()| self.stdout.flush()))
    }
}

/// Acts once whoever reads standard output has closed it, even if nothing is being written.
pub(crate) fn when_unread(act: impl FnOnce() + Send + 'static) {
    thread::spawn(|| {
        // An error or a hang-up is reported whether it is asked for or not.
        let wait = || poll(&mut [PollFd::new(&io::stdout(), PollFlags::empty())], None);
        if rustix::io::retry_on_intr(wait).is_ok() {
            act();
        }
    });
}

pub(crate) fn finish(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

fn aside(style: Style, label: &str, message: &str) {
    progress_bar::pause();
    // If standard error is closed there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "{} {}", paint(style, label), printable(message));
}

pub(crate) fn progress(message: impl AsRef<str>) {
    let line = paint(style::QUIET, printable(message.as_ref())) + "\n";
    // In one write, since a check can print a great many.
    let has_colour = anstream::AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    progress_bar::pause();
    let _ =
        io::stderr().write_all(if has_colour { line } else { without_colour(&line) }.as_bytes());
    progress_bar::resume();
}

pub(crate) fn news(news: &News) {
    match news {
        News::Step(step) => progress(step),
        News::Warning(problem) => warning(problem),
    }
}

pub(crate) fn failure(failure: &Failure) {
    failure.messages.iter().for_each(|message| error(message));
    failure.hints.iter().for_each(hint);
}

pub(crate) fn error(message: &str) {
    aside(style::BAD, "error:", message);
}

pub(crate) fn warning(message: impl ToString) {
    aside(style::ATTENTION, "warning:", &message.to_string());
}

pub(crate) fn hint(message: impl AsRef<str>) {
    aside(style::ID, "hint:", message.as_ref());
}

/// Asks on standard error. Anything but a yes, such as the end of the input, is a no.
pub(crate) fn confirm(question: &str) -> bool {
    confirm_within(question, None)
}

pub(crate) fn confirm_within(question: &str, patience: Option<Duration>) -> bool {
    let answer = ask_within(&format!("{question} [y/N]"), patience);
    ["y", "yes"].contains(&answer.to_lowercase().as_str())
}

/// One line of input, which is empty at the end of it.
pub(crate) fn ask(question: &str) -> String {
    ask_within(question, None)
}

fn ask_within(question: &str, patience: Option<Duration>) -> String {
    let mut answer = String::new();
    progress_bar::pause();
    let _ = write!(io::stderr(), "{} ", printable(question));
    let has_input = |patience: Duration| {
        poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], patience.try_into().ok().as_ref())
            == Ok(1)
    };
    if patience.is_none_or(has_input) {
        let _ = io::stdin().read_line(&mut answer);
    }
    if !(io::stdin().is_terminal() && answer.ends_with('\n')) {
        let _ = writeln!(io::stderr());
    }
    progress_bar::resume();
    answer.trim().to_owned()
}

pub(crate) fn problems(problems: &[Problem]) {
    for problem in problems {
        warning(problem);
        hint(&problem.next_step);
    }
}

pub(crate) fn warnings(warnings: &[Warning]) {
    warnings.iter().take(WARNINGS_SHOWN).for_each(warning);
    if warnings.len() > WARNINGS_SHOWN {
        hint(format!("`towpath doctor` lists all {}", count(warnings.len(), "warning")));
    }
}
