//! A bar on standard error, for a command that has said nothing for a second.
//!
//! Whatever writes to the terminal or reads from it must [`pause`] the bar first.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use towpath::index::{ReadProgress, ReadStage};

const PATIENCE: Duration = Duration::from_secs(1);
const BETWEEN_FRAMES: Duration = Duration::from_millis(100);

static STATE: Mutex<State> = Mutex::new(State { silent_since: None, reading: None, bar: None });

struct State {
    /// None while it is paused.
    silent_since: Option<Instant>,
    reading: Option<ReadProgress>,
    bar: Option<ProgressBar>,
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Without this, the other calls do nothing that shows.
pub(crate) fn enable() {
    resume();
    thread::spawn(|| {
        loop {
            thread::sleep(BETWEEN_FRAMES);
            state().draw();
        }
    });
}

/// Erases the bar, and keeps it away.
pub(crate) fn pause() {
    let mut state = state();
    state.silent_since = None;
    if let Some(bar) = state.bar.take() {
        bar.finish_and_clear();
    }
}

/// Counts the second from now.
pub(crate) fn resume() {
    state().silent_since = Some(Instant::now());
}

pub(crate) fn report(reading: ReadProgress) {
    state().reading = (reading.done < reading.total).then_some(reading);
}

impl State {
    fn draw(&mut self) {
        if self.silent_since.is_none_or(|since| since.elapsed() < PATIENCE) {
            return;
        }
        let bar = self.bar.get_or_insert_with(ProgressBar::new_spinner);
        let template = match self.reading.map(|reading| reading.stage) {
            Some(ReadStage::Transcripts) => "{spinner} Reading transcripts {wide_bar} {pos}/{len}",
            Some(ReadStage::SearchIndex) => "{spinner} Indexing for search {wide_bar} {pos}/{len}",
            Some(ReadStage::Edits) => "{spinner} Reading edits {wide_bar} {pos}/{len}",
            Some(ReadStage::ToolOutput) => "{spinner} Searching tool output {wide_bar} {pos}/{len}",
            None => "{spinner} Working",
        };
        bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        if let Some(ReadProgress { done, total, .. }) = self.reading {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
        bar.tick();
    }
}
