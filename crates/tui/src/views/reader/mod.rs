//! A session's dialogue, read a page at a time so that its size does not matter.

mod drawing;
mod paging;
mod scroll;

use std::ops::Range;

use towpath::index::Pattern;
use towpath::model::{MessageKind, Session, SessionId};
use towpath_render::Viewpoint;
use towpath_render::dialogue;
use towpath_render::sheet::News;
use towpath_render::text::printable_lines;

use crate::errand::Errand;
use crate::key::Key;
use crate::shell::Shell;
use crate::tab::Hints;
use crate::ticket::Ticket;
use crate::widgets::Input;
use crate::work::{Bookmark, Job, Stop};
use paging::Goal;
use scroll::{Direction, Entry, Scroll};

pub(super) struct Reader {
    subagent: Option<SessionId>,
    scroll: Scroll,
    /// The numbers of the pages that are loaded. Some may have no message.
    loaded: Range<usize>,
    pages: usize,
    turns: u32,
    /// What is to be fetched, with its ticket once it has been asked for.
    goal: Option<(Goal, Option<Ticket>)>,
    problem: Option<String>,
    /// The session has gone on since its last page was read.
    is_behind: bool,
    finding: Option<Input>,
    /// For text that has just been typed, in how many directions it is yet to be looked for.
    unsearched: u8,
    height: usize,
}

impl Reader {
    /// That of the session, and on top of it, that of the bookmark's subagent.
    pub(super) fn open(session: Session, bookmark: Bookmark, viewpoint: &Viewpoint) -> Vec<Self> {
        let goal =
            |stop| bookmark.at.map_or(Goal::Edge(Direction::Forward), |at| Goal::At(at, stop));
        let scroll = || Scroll::new(session.clone(), viewpoint.clone(), bookmark.pattern.clone());
        let mut readers = Vec::from_iter(
            bookmark.subagent.iter().map(|_| Self::new(scroll(), None, goal(Stop::Any))),
        );
        readers.push(Self::new(scroll(), bookmark.subagent.clone(), goal(Stop::Match)));
        readers
    }

    fn new(scroll: Scroll, subagent: Option<SessionId>, goal: Goal) -> Self {
        Self {
            subagent,
            scroll,
            loaded: 0..0,
            pages: 0,
            turns: 0,
            goal: Some((goal, None)),
            problem: None,
            is_behind: false,
            finding: None,
            unsearched: 0,
            height: 20,
        }
    }

    pub(super) fn is_typing(&self) -> bool {
        self.finding.is_some()
    }

    pub(super) fn paste(&mut self, text: &str) {
        if let Some(finding) = &mut self.finding {
            finding.paste(text);
        }
    }

    /// The key may close the top reader, or put another on it.
    pub(super) fn press_on_top(readers: &mut Vec<Self>, key: Key, shell: &mut Shell) {
        let Some(top) = readers.last_mut() else { return };
        if top.is_typing() {
            return top.press_while_finding(key, shell);
        }
        let subagent = top.scroll.current().and_then(|entry| entry.message.subagent.clone());
        match key {
            Key::Escape | Key::Left | Key::Char('q') => drop(readers.pop()),
            Key::Enter | Key::Right if subagent.is_some() => {
                let scroll = Scroll::new(
                    top.scroll.session.clone(),
                    shell.viewpoint.clone(),
                    top.scroll.pattern().cloned(),
                );
                readers.push(Self::new(scroll, subagent, Goal::Edge(Direction::Backward)));
            }
            _ => top.press(key, shell),
        }
    }

    fn press_while_finding(&mut self, key: Key, shell: &mut Shell) {
        let Some(mut finding) = self.finding.take() else { return };
        match key {
            Key::Enter => {
                if let Some(pattern) = Pattern::text(&finding.text) {
                    self.scroll.set_pattern(Some(pattern));
                    self.goal.take_if(|(goal, _)| matches!(goal, Goal::Next(..)));
                }
                self.unsearched = 2;
                self.go_on(Stop::Match, Direction::Forward, shell);
            }
            Key::Escape => {}
            _ => {
                finding.press(key);
                self.finding = Some(finding);
            }
        }
    }

    fn press(&mut self, key: Key, shell: &mut Shell) {
        use Direction::{Backward, Forward};
        self.unsearched = 0;
        let scroll = &mut self.scroll;
        let page = self.height.saturating_sub(1).max(1);
        match key {
            Key::Down | Key::Char('j') => {
                scroll.cursor_line = scroll.cursor_line.saturating_add(scroll.step(Forward, 1))
            }
            Key::Up | Key::Char('k') => {
                scroll.cursor_line = scroll.cursor_line.saturating_sub(scroll.step(Backward, 1))
            }
            Key::PageDown | Key::Char(' ') => _ = scroll.step(Forward, page),
            Key::PageUp | Key::Char('b') => _ = scroll.step(Backward, page),
            Key::Home | Key::Char('g') => self.goal = Some((Goal::Edge(Backward), None)),
            Key::End | Key::Char('G') => self.goal = Some((Goal::Edge(Forward), None)),
            Key::Char('n') => self.go_on(Stop::Match, Forward, shell),
            Key::Char('N') => self.go_on(Stop::Match, Backward, shell),
            Key::Char(']') => self.go_on(Stop::Prompt, Forward, shell),
            Key::Char('[') => self.go_on(Stop::Prompt, Backward, shell),
            Key::Char('e') => self.go_on(Stop::Failure, Forward, shell),
            Key::Char('E') => self.go_on(Stop::Failure, Backward, shell),
            Key::Char('s') => self.go_on(Stop::Subagent, Forward, shell),
            Key::Char('S') => self.go_on(Stop::Subagent, Backward, shell),
            Key::Char('/') => self.finding = Some(Input::default()),
            Key::Char('r') => shell.start(Job::Errand(Errand::Reopen(scroll.session.key()))),
            Key::Char('y') => {
                if let Some(entry) = scroll.current() {
                    shell.start(Job::Errand(Errand::Copy(text_to_copy(entry))));
                }
            }
            Key::Enter | Key::Right
                if scroll.current().is_some_and(|entry| dialogue::is_foldable(&entry.message)) =>
            {
                scroll.toggle_fold();
            }
            _ => {}
        }
    }

    fn go_on(&mut self, stop: Stop, direction: Direction, shell: &mut Shell) {
        if stop == Stop::Match && self.scroll.pattern().is_none() {
            shell.refuse("There is nothing to find yet; / takes some text.");
        } else if self.scroll.go_on(stop, direction) {
            self.scroll.cursor_line = self.height / 4;
            self.goal = None;
        } else if !self.has_more(direction) {
            self.found_none(stop, direction, shell);
        } else if self.goal.as_ref().is_none_or(|(goal, _)| *goal != Goal::Next(stop, direction)) {
            self.goal = Some((Goal::Next(stop, direction), None));
        }
    }

    fn found_none(&mut self, stop: Stop, direction: Direction, shell: &mut Shell) {
        match std::mem::take(&mut self.unsearched) {
            2 => {
                self.unsearched = 1;
                self.go_on(stop, Direction::Backward, shell);
            }
            1 => shell.refuse(
                "That text is nowhere else here. A subagent's dialogue is searched on its own.",
            ),
            _ => say_none(stop, direction, shell),
        }
    }

    pub(super) fn hints(&self) -> Hints {
        if self.is_typing() {
            return &[("Enter", "find"), ("Esc", "cancel")];
        }
        &[
            ("?", "keys"),
            ("n N", "match"),
            ("] [", "prompt"),
            ("Enter", "unfold"),
            ("/", "find"),
            ("y", "copy"),
            ("Esc", "back"),
            ("r", "resume"),
            ("e E", "failure"),
            ("s S", "subagent"),
        ]
    }
}

fn say_none(stop: Stop, direction: Direction, shell: &mut Shell) {
    let what = match stop {
        Stop::Any => "message",
        Stop::Match => "match",
        Stop::Prompt => "prompt",
        Stop::Failure => "call that failed",
        Stop::Subagent => "subagent",
    };
    let way = if direction == Direction::Forward { "later" } else { "earlier" };
    shell.notice = Some(News::Step(format!("There is no {way} {what}.")));
}

/// It has no control character, since it may be pasted into a terminal.
fn text_to_copy(Entry { message, is_unfolded, .. }: &Entry) -> String {
    let details = message.texts().skip(1).filter(|text| !text.is_empty());
    let text = match &message.details {
        _ if message.kind != MessageKind::Tool => message.text.clone(),
        _ if *is_unfolded && dialogue::is_foldable(message) => Vec::from_iter(details).join("\n"),
        Some(details) if !details.command.is_empty() => details.command.clone(),
        _ => message.text.clone(),
    };
    printable_lines(&text).trim_end().to_owned()
}
