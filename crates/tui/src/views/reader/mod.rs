//! A session's dialogue, read a page at a time so that its size does not matter.

mod drawing;
mod scroll;

use std::ops::Range;

use towpath::Error;
use towpath::index::{DialoguePage, PageSeek, Pattern};
use towpath::model::{MessageKind, Session, SessionId, Timestamp};
use towpath_render::Viewpoint;
use towpath_render::dialogue;
use towpath_render::sheet::News;
use towpath_render::text::printable_lines;

use crate::errand::Errand;
use crate::key::Key;
use crate::listing::Listing;
use crate::shell::Shell;
use crate::tab::Hints;
use crate::ticket::{Stub, Ticket};
use crate::widgets::Input;
use crate::work::{Bookmark, Job, PageRequest, Stop};
use scroll::{Direction, Entry, Scroll};

/// The next page is fetched when the cursor is within this many messages of it.
const MARGIN: usize = 80;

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

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    /// The start or the end.
    Edge(Direction),
    /// The stop that was recorded at this time.
    At(Timestamp, Stop),
    /// The next stop beyond what is loaded.
    Next(Stop, Direction),
    /// The page beside those that are loaded.
    More(Direction),
    /// The last of them again.
    Fresh,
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

    pub(super) fn follow(&mut self, listing: &Listing) {
        let Some(now) =
            listing.position(&self.scroll.session.key()).map(|row| &listing.sessions[row])
        else {
            return;
        };
        self.is_behind |= now.last_activity_at != self.scroll.session.last_activity_at;
        self.problem.take_if(|_| self.is_behind);
        self.scroll.session.clone_from(now);
    }

    pub(super) fn ask(&mut self, shell: &mut Shell) {
        if self.goal.is_none() && self.problem.is_none() {
            self.goal = self.upkeep().map(|goal| (goal, None));
        }
        let Some((goal, ticket @ None)) = &mut self.goal else { return };
        let beyond = |direction| match direction {
            Direction::Forward => PageSeek::Forward(self.loaded.end),
            Direction::Backward => PageSeek::Backward(self.loaded.start - 1),
        };
        let (seek, stop) = match *goal {
            Goal::Edge(Direction::Forward) => (PageSeek::Backward(usize::MAX), Stop::Any),
            Goal::Edge(Direction::Backward) => (PageSeek::Forward(0), Stop::Any),
            Goal::At(time, _) => (PageSeek::Time(time), Stop::Any),
            Goal::Next(stop, direction) => (beyond(direction), stop),
            Goal::More(direction) => (beyond(direction), Stop::Any),
            Goal::Fresh => (PageSeek::Forward(self.loaded.end.saturating_sub(1)), Stop::Any),
        };
        let request = PageRequest {
            session: self.scroll.session.key(),
            subagent: self.subagent.clone(),
            seek,
            stop,
            pattern: self.scroll.pattern().cloned(),
        };
        shell.start(Job::Page(request, ticket.insert(Ticket::default()).stub()));
    }

    /// What to fetch while nothing is asked for.
    fn upkeep(&mut self) -> Option<Goal> {
        let entry = self.scroll.cursor.entry;
        if self.is_behind && !self.has_more(Direction::Forward) {
            self.is_behind = false;
            Some(Goal::Fresh)
        } else if self.has_more(Direction::Forward) && entry + MARGIN >= self.scroll.entries.len() {
            Some(Goal::More(Direction::Forward))
        } else {
            (self.has_more(Direction::Backward) && entry < MARGIN)
                .then_some(Goal::More(Direction::Backward))
        }
    }

    fn has_more(&self, direction: Direction) -> bool {
        match direction {
            Direction::Forward => self.loaded.end < self.pages,
            Direction::Backward => self.loaded.start > 0,
        }
    }

    pub(super) fn awaits(&self, stub: &Stub) -> bool {
        matches!(&self.goal, Some((_, Some(ticket))) if ticket.has(stub))
    }

    pub(super) fn set_page(
        &mut self,
        page: Result<Option<DialoguePage>, Error>,
        shell: &mut Shell,
    ) {
        let Some((goal, _)) = self.goal.take() else { return };
        match (page, goal) {
            (Ok(Some(page)), _) => self.take_page(page, goal),
            (Ok(None), Goal::Next(stop, direction)) => self.found_none(stop, direction, shell),
            (Ok(None), Goal::More(Direction::Forward)) => self.loaded.end = self.pages,
            (Ok(None), Goal::More(Direction::Backward)) => self.loaded.start = 0,
            (Ok(None), Goal::At(..)) => self.goal = Some((Goal::Edge(Direction::Forward), None)),
            (Ok(None), Goal::Edge(_) | Goal::Fresh) => {}
            (Err(error), _) => self.problem = Some(error.to_string()),
        }
    }

    fn take_page(&mut self, page: DialoguePage, goal: Goal) {
        self.problem = None;
        self.pages = page.pages;
        self.turns = page.turns;
        let was_at_end = self.scroll.neighbour(self.scroll.cursor, Direction::Forward).is_none();
        if matches!(goal, Goal::More(_) | Goal::Fresh) {
            self.loaded = self.loaded.start.min(page.number)..self.loaded.end.max(page.number + 1);
        } else {
            self.loaded = page.number..page.number + 1;
            self.scroll.entries.clear();
            self.scroll.cursor = Default::default();
            self.scroll.cursor_line = self.height / 4;
        }
        let entries = self.scroll.insert(page);
        match goal {
            Goal::Edge(Direction::Forward) => self.scroll.go_to_end(),
            Goal::Fresh if was_at_end && self.has_more(Direction::Forward) => {
                self.goal = Some((Goal::Edge(Direction::Forward), None));
            }
            Goal::Fresh if was_at_end => self.scroll.go_to_end(),
            Goal::Next(stop, direction) => _ = self.scroll.go_to_first(stop, direction, entries),
            Goal::At(time, stop) => self.go_to_time(time, stop),
            Goal::Edge(Direction::Backward) | Goal::More(_) | Goal::Fresh => {}
        }
        let count = self.scroll.entries.len();
        self.scroll.trim(2 * MARGIN);
        if let Some((first, last)) = self.scroll.entries.front().zip(self.scroll.entries.back())
            && self.scroll.entries.len() < count
        {
            self.loaded = first.page..last.page + 1;
        }
    }

    /// A match in a tool's output is recorded after the call that shows it.
    fn go_to_time(&mut self, time: Timestamp, stop: Stop) {
        let entries = &self.scroll.entries;
        let count = entries.len();
        let first =
            entries.iter().position(|entry| entry.message.at >= Some(time)).unwrap_or(count);
        let after = first
            + entries.range(first..).take_while(|entry| entry.message.at == Some(time)).count();
        let before = entries
            .range(..first)
            .rposition(|entry| Stop::Match.is_at(&entry.message, self.scroll.pattern()));
        let mut tries = [
            (stop, first..after),
            (stop, before.unwrap_or(first)..count),
            (Stop::Any, first.min(count - 1)..count),
        ];
        if stop == Stop::Any {
            tries.reverse();
        }
        _ = tries
            .into_iter()
            .any(|(stop, entries)| self.scroll.go_to_first(stop, Direction::Forward, entries));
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
