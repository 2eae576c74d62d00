//! Sessions: filtered by their rows at once, and by what was said a moment later.

use std::collections::HashSet;

use ratatui::Frame;
use ratatui::layout::{self, Constraint, Rect};
use ratatui::text::Line;
use towpath::Error;
use towpath::documents::{Search, Show};
use towpath::index::ReadProgress;
use towpath::model::{Activity, Relation, Session, SessionKey, Timestamp};
use towpath_render::table::{Cell, Column, Layout};
use towpath_render::text::{count, fit_end, printable};
use towpath_render::{Viewpoint, sessions, style};

use super::glance;
use crate::errand::Errand;
use crate::key::Key;
use crate::latest::Latest;
use crate::listing::{Listing, is_waiting};
use crate::shell::Shell;
use crate::tab::Hints;
use crate::widgets::{BADGE, Cursor, Pane, explain, span, split_off, table_line};
use crate::work::Job;

const COLUMNS: [Column; 8] = [
    Column::new("STATE"),
    Column::new("ACTIVE").dropped(4),
    Column::new("TITLE").cut_to(26, 4),
    Column::new("FOLDER").of_paths().cut_to(10, 2).dropped(5),
    Column::new("BRANCH").cut_to(12, 2).dropped(3),
    Column::new("PR").dropped(2),
    Column::new("HARNESS").dropped(1),
    Column::new("ID").dropped(0),
];
/// From this width, the preview is beside the list and not below it.
const WIDE: u16 = 150;
/// The columns are sized by these as well as by the rows in view, so that they hold still.
const ROWS_MEASURED: usize = 60;
const LONGEST_QUERY: usize = 500;

#[derive(Default)]
pub(crate) struct SessionsView {
    pub(crate) reading: Option<ReadProgress>,
    listing: Option<Listing>,
    /// Why there is no listing, or no newer one.
    problem: Option<Error>,
    /// Rises with each listing, to have the search made again.
    generation: u64,
    query: String,
    /// Positions in the listing.
    rows: Vec<usize>,
    found: Latest<(String, u64), Result<Search, Error>>,
    pub(crate) shown: Latest<Subject, Result<Show, Error>>,
    cursor: Cursor,
    pane: Pane,
}

/// A session's id, and what tells that there is more to show of it.
type Subject = (SessionKey, Option<Timestamp>, Option<Activity>);

impl SessionsView {
    pub(crate) fn listing(&self) -> Option<&Listing> {
        self.listing.as_ref()
    }

    pub(crate) fn set_listing(&mut self, listing: Result<Listing, Error>) {
        let selected = self.selected().map(Session::key);
        match listing {
            Ok(listing) => (self.listing, self.problem) = (Some(listing), None),
            Err(error) => self.problem = Some(error),
        }
        self.generation += 1;
        self.filter(selected);
    }

    pub(crate) fn set_found(&mut self, found: Result<Search, Error>) {
        let selected = self.selected().map(Session::key);
        self.found.arrive(found);
        self.filter(selected);
    }

    fn found(&self) -> Option<&Result<Search, Error>> {
        self.found.answer_if(|(query, _)| query == self.query.trim())
    }

    fn selected(&self) -> Option<&Session> {
        Some(&self.listing.as_ref()?.sessions[*self.rows.get(self.cursor.row)?])
    }

    /// Hits are only added below, so that Enter opens what the user saw under the cursor.
    fn filter(&mut self, selected: Option<SessionKey>) {
        let Some(listing) = &self.listing else { return };
        let mut rows = listing.matching(&self.query);
        if let Some(Ok(found)) = self.found() {
            let listed = HashSet::<usize>::from_iter(rows.iter().copied());
            let hits = found.sessions.iter().filter_map(|hit| listing.position(&hit.session.key()));
            rows.extend(hits.filter(|position| !listed.contains(position)));
        }
        let selected = selected.and_then(|id| listing.position(&id));
        self.cursor.settle(rows.iter().position(|&row| Some(row) == selected), rows.len());
        self.rows = rows;
    }

    pub(crate) fn ask(&mut self, shell: &mut Shell) {
        let query = self.query.trim();
        if self.listing.is_some()
            && !query.is_empty()
            && self.found.want((query.to_owned(), self.generation))
        {
            shell.start(Job::Search(query.to_owned()));
        }
        let subject = self
            .selected()
            .map(|session| (session.key(), session.last_activity_at, session.activity));
        if let Some((id, ..)) = subject.filter(|subject| self.shown.want(subject.clone())) {
            shell.start(Job::Show(id));
        }
    }

    pub(crate) fn paste(&mut self, text: &str) {
        let room = LONGEST_QUERY.saturating_sub(self.query.chars().count());
        self.retype(self.query.clone() + &printable(&String::from_iter(text.chars().take(room))));
    }

    fn retype(&mut self, query: String) {
        self.query = query;
        self.cursor = Cursor::default();
        self.pane = Pane::default();
        self.filter(None);
    }

    pub(crate) fn press(&mut self, key: Key, shell: &mut Shell) -> bool {
        match key {
            Key::Char(character) => self.paste(&character.to_string()),
            Key::Backspace => {
                self.query.pop();
                self.paste("");
            }
            Key::Control('w') => self.retype(
                self.query.trim_end().trim_end_matches(|character| character != ' ').to_owned(),
            ),
            Key::Escape | Key::Control('u') if !self.query.is_empty() => self.retype(String::new()),
            Key::Enter => self
                .selected()
                .iter()
                .for_each(|session| shell.start(Job::Errand(Errand::Reopen(session.key())))),
            Key::Control('r') => shell.start(Job::Errand(Errand::Restore)),
            Key::Control('o') => match self.selected().and_then(pull_request) {
                Some(url) => shell.start(Job::Errand(Errand::Browse(url.to_owned()))),
                None => shell.refuse("This session has no pull request."),
            },
            _ if self.cursor.press(key, self.rows.len()) => self.pane = Pane::default(),
            _ => return self.pane.press(key),
        }
        true
    }

    pub(crate) fn has_query(&self) -> bool {
        !self.query.is_empty()
    }

    pub(crate) fn hints(&self) -> Hints {
        if self.query.is_empty() {
            &[
                ("?", "keys"),
                ("Enter", "resume"),
                ("Tab", "next view"),
                ("Ctrl-O", "open PR"),
                ("Esc", "quit"),
            ]
        } else {
            &[("Enter", "resume"), ("Tab", "next view"), ("Ctrl-O", "open PR"), ("Esc", "clear")]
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

    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, viewpoint: &Viewpoint) {
        let [prompt, area] = split_off(area, 1);
        self.draw_prompt(frame, prompt);
        let (Some(listing), Some(selected)) = (&self.listing, self.selected()) else {
            return explain(frame, area, style::PLAIN, &self.why_empty());
        };
        let [list, preview] = match area.width {
            WIDE.. => layout::Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)])
                .spacing(2)
                .areas(area),
            _ => {
                split_off(area, (listing.sessions.len() + 1).min(usize::from(area.height) * 9 / 20))
            }
        };
        let id = selected.key();
        let hit = self
            .found()
            .into_iter()
            .flatten()
            .flat_map(|found| &found.sessions)
            .find(|hit| hit.session.key() == id);
        let shown = self.shown.answer_if(|(shown, ..)| *shown == id);
        let sheet = glance::sheet(
            viewpoint,
            selected,
            shown,
            hit.and_then(|hit| hit.snippet.as_ref()),
            preview.width,
        );
        let title = selected.title.clone().unwrap_or_else(|| id.to_string());
        self.pane.draw(frame, preview, &title, &sheet);

        let window = self.cursor.window(
            self.cursor.row..self.cursor.row + 1,
            self.rows.len(),
            list.height - 1,
        );
        let in_view =
            Vec::from_iter(self.rows[window.clone()].iter().map(|&row| &listing.sessions[row]));
        let measured = in_view.iter().copied().chain(listing.sessions.iter().take(ROWS_MEASURED));
        let cells = Vec::from_iter(measured.map(|session| row(viewpoint, session)));
        let layout = Layout::new(&COLUMNS, &cells, Some(usize::from(list.width) - 2));
        let lines = in_view.iter().zip(&cells).zip(window).map(|((session, cells), row)| {
            table_line(&layout, cells, is_waiting(session).then_some("●"), row == self.cursor.row)
        });
        for (line, area) in [table_line(&layout, &layout.headings(), None, false)]
            .into_iter()
            .chain(lines)
            .zip(list.rows())
        {
            frame.render_widget(line, area);
        }
    }

    fn draw_prompt(&self, frame: &mut Frame<'_>, area: Rect) {
        let tally = Line::from(self.tally()).right_aligned();
        let room = usize::from(area.width).saturating_sub(tally.width() + 4).max(16);
        let mut line = Line::from(vec![
            span(style::ID, "> "),
            span(style::HEADING, fit_end(&self.query, room)),
        ]);
        frame.set_cursor_position((area.x + line.width() as u16, area.y));
        if self.query.is_empty() {
            line.push_span(span(style::QUIET, "type to search"));
        }
        frame.render_widget(tally, area);
        frame.render_widget(line, area);
    }

    fn tally(&self) -> ratatui::text::Span<'static> {
        let Some(listing) = &self.listing else { return span(style::PLAIN, "") };
        let rows = self.rows.len();
        let all = listing.sessions.len();
        match (self.found(), listing.warnings.len()) {
            _ if self.problem.is_some() => span(style::BAD, "out of date: see `towpath doctor`"),
            _ if self.query.trim().is_empty() && listing.restorable > 0 => span(
                style::ATTENTION,
                format!("{}, {} to restore: Ctrl-R", count(all, "session"), listing.restorable),
            ),
            (_, 0) if self.query.trim().is_empty() => span(style::QUIET, count(all, "session")),
            (_, warnings) if self.query.trim().is_empty() => span(
                style::ATTENTION,
                format!(
                    "{}, {} in `towpath doctor`",
                    count(all, "session"),
                    count(warnings, "warning")
                ),
            ),
            (None, _) => span(style::QUIET, format!("searching… {rows} of {all}")),
            (Some(Err(_)), _) => {
                span(style::ATTENTION, format!("dialogue not searched; {rows} of {all}"))
            }
            (Some(Ok(found)), _) if found.matched > found.sessions.len() => {
                span(style::QUIET, format!("best {rows} of {all}"))
            }
            (Some(Ok(_)), _) => span(style::QUIET, format!("{rows} of {all}")),
        }
    }

    fn why_empty(&self) -> String {
        match (&self.listing, self.found()) {
            (None, _) => match (&self.problem, self.reading) {
                (Some(error), _) => error.to_string(),
                (_, Some(reading)) => format!("Reading transcripts: {} of {}", reading.done, reading.total),
                _ => String::new(),
            },
            (Some(listing), _) if listing.sessions.is_empty() => {
                "No sessions yet. One shows here as soon as it starts.\n\n`towpath doctor` says where they are looked for, and `towpath demo` shows samples.".to_owned()
            }
            (_, None) => String::new(),
            (_, Some(Err(error))) => format!("No row matches, and the dialogue was not searched: {error}"),
            (_, Some(Ok(found))) if found.archived_not_shown > 0 => {
                format!("Only {} match. `towpath search --all` finds them.", count(found.archived_not_shown, "archived session"))
            }
            (_, Some(Ok(_))) => "No session matches.".to_owned(),
        }
    }
}

fn row(viewpoint: &Viewpoint, session: &Session) -> [Cell; 8] {
    let [harness, id, folder, branch, pull, _, active, mut state, mut title] =
        sessions::row(viewpoint, session, Some(0));
    if is_waiting(session) {
        state = state.restyled(BADGE);
        title = title.restyled(style::HEADING);
    }
    [state, active, title, folder, branch, pull, harness, id]
}

/// Its own last one, or else the last that it mentioned.
fn pull_request(session: &Session) -> Option<&str> {
    session
        .pull_requests
        .iter()
        .max_by_key(|link| link.relation != Relation::Referenced)
        .map(|link| link.url.as_str())
}
