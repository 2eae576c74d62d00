//! Sessions: filtered by their rows at once, and ranked by a search a moment later.

mod drawing;
mod preview;

use std::collections::HashSet;
use std::time::Duration;

use towpath::Error;
use towpath::documents::{Search, Show};
use towpath::index::{
    DialoguePage, Field, Hit, LabelChange, Pattern, ReadProgress, SearchError, Snippet,
};
use towpath::model::{self, Activity, Relation, Session, SessionKey, Timestamp};

use super::reader::Reader;
use crate::errand::Errand;
use crate::key::Key;
use crate::latest::Latest;
use crate::listing::{Listing, is_waiting};
use crate::shell::Shell;
use crate::tab::Hints;
use crate::ticket::{Stub, Ticket};
use crate::widgets::{Cursor, Input};
use crate::work::{Bookmark, Job, Scope};

/// An agent at work changes the listing every second, and a scan reads the whole store.
const BETWEEN_SCANS: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct SessionsView {
    pub(crate) reading: Option<ReadProgress>,
    /// Those in the default scope.
    pub(crate) listing: Option<Listing>,
    /// Why there is no listing, or no newer one.
    problem: Option<Error>,
    /// Rises with each listing, to have the search made again.
    generation: u64,
    scope: Scope,
    scoped: Latest<(Scope, u64), Result<Listing, Error>>,

    query: Input,
    found: Latest<(String, Scope, u64), Result<Search, Error>>,
    search_ticket: Ticket,
    searched_at: Option<Timestamp>,
    pub(crate) scanning: Option<ReadProgress>,

    /// Positions in the listing of the scope.
    rows: Vec<usize>,
    cursor: Cursor,
    /// The cursor follows its session, except that it stays on the best match until it is moved.
    is_cursor_placed: bool,
    pub(crate) shown: Latest<Subject, Result<Show, Error>>,
    pub(crate) excerpt: Latest<(Subject, Option<Snippet>), Result<Vec<model::Message>, Error>>,
    renaming: Option<(SessionKey, Input)>,
    /// The reader was asked for before the search had answered, and opens once it has.
    is_reader_due: bool,
    /// A session's, and above it, that of one of its subagents.
    readers: Vec<Reader>,
}

/// A session's id, and what tells that there is more to show of it.
type Subject = (SessionKey, Option<Timestamp>, Option<Activity>);

impl SessionsView {
    pub(crate) fn set_listing(&mut self, listing: Result<Listing, Error>) {
        self.rearrange(|view| match listing {
            Ok(listing) => {
                view.readers.iter_mut().for_each(|reader| reader.follow(&listing));
                view.listing = Some(listing);
                view.problem = None;
            }
            Err(error) => view.problem = Some(error),
        });
        self.generation += 1;
    }

    pub(crate) fn set_scoped(&mut self, listing: Result<Listing, Error>) {
        self.rearrange(|view| view.scoped.arrive(listing));
    }

    pub(crate) fn set_found(&mut self, found: Result<Search, Error>) {
        self.scanning = None;
        if matches!(found, Err(Error::Search(SearchError::Stopped))) {
            return self.found.give_up();
        }
        let is_first_answer = self.found().is_none();
        self.rearrange(|view| view.found.arrive(found));
        if is_first_answer && self.found().is_some() && !self.is_cursor_placed {
            self.cursor = Cursor::default();
        }
    }

    pub(crate) fn set_page(
        &mut self,
        stub: &Stub,
        page: Result<Option<DialoguePage>, Error>,
        shell: &mut Shell,
    ) {
        if let Some(reader) = self.readers.iter_mut().find(|reader| reader.awaits(stub)) {
            reader.set_page(page, shell);
        }
    }

    fn in_scope(&self) -> Option<Result<&Listing, &Error>> {
        if self.scope == Scope::default() {
            return self.listing.as_ref().map(Ok).or(self.problem.as_ref().map(Err));
        }
        self.scoped.answer_if(|(scope, _)| *scope == self.scope).map(Result::as_ref)
    }

    fn listed(&self) -> Option<&Listing> {
        self.in_scope()?.ok()
    }

    fn found(&self) -> Option<&Result<Search, Error>> {
        self.found
            .answer_if(|(query, scope, _)| query == self.query.text.trim() && *scope == self.scope)
    }

    fn selected(&self) -> Option<&Session> {
        self.listed()?.sessions.get(*self.rows.get(self.cursor.row)?)
    }

    fn hit(&self) -> Option<(&Search, &Hit)> {
        let found = self.found()?.as_ref().ok()?;
        let selected = self.selected()?.key();
        Some((found, found.sessions.iter().find(|hit| hit.session.key() == selected)?))
    }

    fn bookmark(&self) -> Bookmark {
        let Some((found, Hit { snippet: Some(snippet), .. })) = self.hit() else {
            return Bookmark::default();
        };
        let pattern = Pattern::of_search(&self.query.text, &found.corrections, snippet);
        Bookmark { subagent: snippet.subagent.clone(), at: snippet.at, pattern: Some(pattern) }
    }

    /// Makes a change, and works out the rows again: the hits in the search's own order, and then any other
    /// row that shows the words.
    fn rearrange(&mut self, change: impl FnOnce(&mut Self)) {
        let selected = self.selected().map(Session::key);
        change(self);
        let Some(listing) = self.listed() else { return self.rows.clear() };
        let hits = self.found().into_iter().flatten().flat_map(|found| &found.sessions);
        let mut rows = Vec::from_iter(hits.filter_map(|hit| listing.position(&hit.session.key())));
        let ranked = HashSet::<usize>::from_iter(rows.iter().copied());
        rows.extend(
            listing.matching(&self.query.text).into_iter().filter(|row| !ranked.contains(row)),
        );
        let selected = selected.and_then(|key| listing.position(&key));
        self.cursor.settle(rows.iter().position(|&row| Some(row) == selected), rows.len());
        self.rows = rows;
    }

    /// For a change to what is sought.
    fn start_over(&mut self) {
        self.search_ticket = Ticket::default();
        self.rearrange(|_| {});
        self.cursor = Cursor::default();
        self.is_cursor_placed = false;
    }

    pub(crate) fn ask(&mut self, shell: &mut Shell) {
        if self.is_reader_due && (self.query.text.trim().is_empty() || self.found().is_some()) {
            self.is_reader_due = false;
            self.open_reader(shell);
        }
        if let Some(reader) = self.readers.last_mut() {
            return reader.ask(shell);
        }
        if self.listing.is_none() {
            return;
        }
        if self.scope != Scope::default() && self.scoped.want((self.scope, self.generation)) {
            shell.start(Job::List(self.scope));
        }
        let query = self.query.text.trim();
        let now = shell.viewpoint.now;
        let has_scanned =
            matches!(self.found(), Some(Ok(found)) if found.searched.contains(&Field::Output));
        let is_too_soon =
            has_scanned && self.searched_at.is_some_and(|then| now.since(then) < BETWEEN_SCANS);
        if !query.is_empty()
            && !is_too_soon
            && self.found.want((query.to_owned(), self.scope, self.generation))
        {
            self.searched_at = Some(now);
            shell.start(Job::Search(query.to_owned(), self.scope, self.search_ticket.stub()));
        }
        let Some(subject) = self.subject() else { return };
        if self.shown.want(subject.clone()) {
            shell.start(Job::Show(subject.0.clone()));
        }
        if self.excerpt.want((subject.clone(), self.snippet().cloned())) {
            shell.start(Job::Excerpt(subject.0, self.bookmark()));
        }
    }

    fn subject(&self) -> Option<Subject> {
        self.selected().map(|session| (session.key(), session.last_activity_at, session.activity))
    }

    fn snippet(&self) -> Option<&Snippet> {
        self.hit()?.1.snippet.as_ref()
    }

    pub(crate) fn paste(&mut self, text: &str) {
        if let Some(reader) = self.readers.last_mut() {
            reader.paste(text);
        } else if let Some((_, name)) = &mut self.renaming {
            name.paste(text);
        } else {
            self.query.paste(text);
            self.start_over();
        }
    }

    pub(crate) fn press(&mut self, key: Key, shell: &mut Shell) -> bool {
        if !self.readers.is_empty() {
            Reader::press_on_top(&mut self.readers, key, shell);
            return true;
        }
        if self.renaming.is_some() {
            self.press_while_renaming(key, shell);
            return true;
        }
        self.is_reader_due = key == Key::Right;
        match key {
            Key::Right => return true,
            Key::Escape if !self.query.text.is_empty() => self.query.text.clear(),
            Key::Control('t') => self.scope.is_here = !self.scope.is_here,
            Key::Control('a') => self.scope.is_all = !self.scope.is_all,
            _ if self.query.press(key) => {}
            _ if self.cursor.press(key, self.rows.len()) => {
                self.is_cursor_placed = true;
                return true;
            }
            Key::Control('r') => {
                shell.start(Job::Errand(Errand::Restore));
                return true;
            }
            _ => return self.act_on_selected(key, shell),
        }
        self.start_over();
        true
    }

    fn act_on_selected(&mut self, key: Key, shell: &mut Shell) -> bool {
        let Some(session) = self.selected().cloned() else { return false };
        let errand = match key {
            Key::Enter => Errand::Reopen(session.key()),
            Key::Control('f') => Errand::Fork(session.key()),
            Key::Control('k') => Errand::Keep(session.key()),
            Key::Control('s') => {
                Errand::Label(session.key(), LabelChange::Starred(!session.starred))
            }
            Key::Control('x') => Errand::Label(session.key(), LabelChange::Hidden(!session.hidden)),
            Key::Control('o') => match pull_request(&session) {
                Some(url) => Errand::Browse(url.to_owned()),
                None => {
                    shell.refuse("This session has no pull request.");
                    return true;
                }
            },
            Key::Control('e') => {
                self.renaming =
                    Some((session.key(), Input { text: session.title.unwrap_or_default() }));
                return true;
            }
            _ => return false,
        };
        shell.start(Job::Errand(errand));
        true
    }

    fn open_reader(&mut self, shell: &mut Shell) {
        if let Some(session) = self.selected() {
            if session.activity.is_some() {
                shell.start(Job::MarkRead(session.clone().into()));
            }
            self.readers = Reader::open(session.clone(), self.bookmark(), &shell.viewpoint);
            self.is_cursor_placed = true;
        }
    }

    fn press_while_renaming(&mut self, key: Key, shell: &mut Shell) {
        let Some((session, mut name)) = self.renaming.take() else { return };
        match key {
            Key::Enter => {
                shell.start(Job::Errand(Errand::Label(session, LabelChange::Name(name.text))))
            }
            Key::Escape => {}
            _ => {
                name.press(key);
                self.renaming = Some((session, name));
            }
        }
    }

    pub(crate) fn is_reading(&self) -> bool {
        !self.readers.is_empty()
    }

    /// Whether `?` is a part of what is being typed.
    pub(crate) fn takes_question_mark(&self) -> bool {
        self.readers
            .last()
            .map_or(!self.query.text.is_empty() || self.renaming.is_some(), Reader::is_typing)
    }

    pub(crate) fn hints(&self) -> Hints {
        const KEYS: Hints = &[
            ("?", "keys"),
            ("Enter", "resume"),
            ("→", "read"),
            ("Tab", "next view"),
            ("Ctrl-T", "this project"),
            ("Ctrl-F", "fork"),
            ("Ctrl-S", "star"),
            ("Ctrl-K", "keep"),
            ("Ctrl-R", "restore"),
            ("Ctrl-O", "open PR"),
        ];
        match self.readers.last() {
            Some(reader) => reader.hints(),
            None if self.renaming.is_some() => {
                &[("Enter", "save"), ("Ctrl-U", "clear"), ("Esc", "cancel")]
            }
            None if self.query.text.is_empty() => KEYS,
            None => &KEYS[1..],
        }
    }

    pub(crate) fn badge(&self) -> Option<String> {
        let waiting = self
            .listing
            .as_ref()?
            .sessions
            .iter()
            .take_while(|session| is_waiting(session))
            .count();
        (waiting > 0).then(|| format!("{waiting} waiting"))
    }
}

/// Its own last one, or else the last that it mentioned.
fn pull_request(session: &Session) -> Option<&str> {
    session
        .pull_requests
        .iter()
        .max_by_key(|link| link.relation != Relation::Referenced)
        .map(|link| link.url.as_str())
}
