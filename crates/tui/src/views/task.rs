//! The one change that may be running, and what has been heard of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use ratatui::Frame;
use ratatui::layout::Rect;
use towpath_render::sheet::{News, Sheet};
use towpath_render::style;

use crate::chrome;
use crate::key::Key;
use crate::tab::Hints;
use crate::widgets::{Pane, split_off, wrapped};
use crate::work::Job;

/// A check can print without end.
const LINES_KEPT: usize = 300;

#[derive(Default)]
pub(crate) struct Task {
    /// None when there is nothing to show.
    title: Option<String>,
    log: Sheet,
    /// There for as long as it runs.
    is_stopped: Option<Arc<AtomicBool>>,
    question: Option<(String, Sender<bool>)>,
    pane: Pane,
}

impl Task {
    pub(crate) fn begin(&mut self, job: &Job) {
        if let Job::Change(change) = job {
            let title = Some(change.title());
            let is_stopped = Some(Arc::clone(&change.is_stopped));
            *self = Self { title, is_stopped, ..Self::default() };
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.is_stopped.is_some()
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.is_stopped.as_ref().is_some_and(|is_stopped| is_stopped.load(Ordering::Relaxed))
    }

    pub(crate) fn stop(&mut self) {
        self.is_stopped.iter().for_each(|is_stopped| is_stopped.store(true, Ordering::Relaxed));
        self.question = None;
    }

    pub(crate) fn hear(&mut self, news: News) {
        match news {
            News::Step(step) => self.log.say(style::QUIET, step),
            warning => self.log.tell(&warning),
        }
        self.log.keep_last(LINES_KEPT);
        self.pane = Pane::AT_END;
    }

    /// A question that is dropped is declined.
    pub(crate) fn ask(&mut self, question: String, reply: Sender<bool>) {
        self.question = Some((question, reply)).filter(|_| !self.is_stopping());
    }

    pub(super) fn end(&mut self, outcome: Sheet) {
        self.log.append(outcome);
        self.is_stopped = None;
        self.question = None;
        self.pane = Pane::AT_END;
    }

    pub(super) fn press(&mut self, key: Key) -> bool {
        if let Some((_, reply)) =
            self.question.take_if(|_| matches!(key, Key::Char('y' | 'Y' | 'n' | 'N') | Key::Escape))
        {
            _ = reply.send(matches!(key, Key::Char('y' | 'Y')));
            return true;
        }
        match key {
            _ if self.title.is_none() => return false,
            _ if self.question.is_some() => {}
            Key::Escape if !self.is_running() => *self = Self::default(),
            _ => return self.pane.press(key),
        }
        true
    }

    pub(super) fn hints(&self) -> Option<Hints> {
        match self.question {
            Some(_) => Some(&[("y", "yes"), ("n", "no"), ("Ctrl-C", "stop")]),
            None if self.is_stopping() => Some(&[("Ctrl-C", "quit without waiting")]),
            None => self.is_running().then_some(&[
                ("?", "keys"),
                ("Ctrl-C", "stop"),
                ("Tab", "next view"),
            ]),
        }
    }

    pub(crate) fn badge(&self) -> Option<String> {
        self.is_running()
            .then(|| if self.question.is_some() { "question" } else { "working" }.to_owned())
    }

    /// The area above it, and its own.
    pub(super) fn make_room(&self, area: Rect) -> [Rect; 2] {
        let wanted =
            self.title.as_ref().map_or(0, |_| wrapped(&self.log, area.width).len().max(2) + 1);
        split_off(area, usize::from(area.height) - wanted.min(usize::from(area.height) * 2 / 5))
    }

    pub(super) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, whole_view: Rect) {
        let Some(title) = &self.title else { return };
        let state = if !self.is_running() {
            "ended; Esc closes this"
        } else if self.is_stopping() {
            "stopping at a safe point…"
        } else {
            "running…"
        };
        self.pane.draw(frame, area, &format!("{title}: {state}"), &self.log);
        if let Some((question, _)) = &self.question {
            let mut sheet = Sheet::default();
            sheet.say(style::HEADING, question);
            chrome::dialog(frame, whole_view, &sheet);
        }
    }
}
