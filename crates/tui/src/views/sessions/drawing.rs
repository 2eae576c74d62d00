//! The query, the list, and where the preview goes.

use ratatui::Frame;
use ratatui::layout::{self, Constraint, Rect};
use ratatui::text::{Line, Span};
use towpath::model::Session;
use towpath_render::table::{Cell, Column, Layout};
use towpath_render::text::count;
use towpath_render::{Viewpoint, search, sessions, style};

use super::SessionsView;
use super::preview::Preview;
use crate::listing::{Listing, is_waiting};
use crate::widgets::{BADGE, explain, span, split_off, table_line};

/// From this width, the preview is beside the list and not below it.
const WIDE: u16 = 150;
/// The columns are sized by these as well as by the rows in view, so that they hold still.
const ROWS_MEASURED: usize = 60;

/// The title gives way only to the state, the age, the folder, the branch and the pull request.
fn columns(width: usize) -> [Column; 8] {
    [
        Column::new("STATE"),
        Column::new("ACTIVE").dropped(4),
        Column::new("TITLE").cut_to(width.saturating_sub(51).clamp(26, 64), 6),
        Column::new("FOLDER").of_paths().cut_to(10, 2).dropped(5),
        Column::new("BRANCH").cut_to(12, 2).dropped(3),
        Column::new("PR").dropped(2),
        Column::new("HARNESS").dropped(1),
        Column::new("ID").dropped(0),
    ]
}

impl SessionsView {
    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, viewpoint: &Viewpoint) {
        if let Some(reader) = self.readers.last_mut() {
            return reader.draw(frame, area);
        }
        let [prompt, area] = split_off(area, 1);
        self.draw_prompt(frame, prompt);
        let changes = self.found().into_iter().flatten().find_map(search::changes);
        let [notice, area] = split_off(area, usize::from(changes.is_some()));
        if let Some(changes) = changes {
            frame.render_widget(
                span(style::ATTENTION, format!("No exact match; nearest with {changes}")),
                notice,
            );
        }
        let Some(selected) = self.selected() else {
            return explain(frame, area, style::PLAIN, &self.why_empty());
        };
        let [list, preview] = if area.width >= WIDE {
            layout::Layout::horizontal([Constraint::Fill(5), Constraint::Fill(3)])
                .spacing(2)
                .areas(area)
        } else {
            split_off(area, (self.rows.len() + 1).min(usize::from(area.height) * 9 / 20))
        };
        let key = selected.key();
        let is_selected = |(subject, snippet): &(super::Subject, Option<_>)| {
            subject.0 == key && snippet.as_ref() == self.snippet()
        };
        Preview {
            viewpoint,
            session: selected,
            shown: self.shown.answer_if(|(shown, ..)| *shown == key),
            hit: self.hit().map(|(_, hit)| hit),
            bookmark: self.bookmark(),
            excerpt: self
                .excerpt
                .answer_if(is_selected)
                .and_then(|excerpt| excerpt.as_deref().ok())
                .unwrap_or_default(),
        }
        .draw(frame, preview);

        let row = self.cursor.row;
        let window = self.cursor.window(row..row + 1, self.rows.len(), list.height - 1);
        if let Some(listing) = self.listed() {
            let selected = row.saturating_sub(window.start);
            draw_list(frame, list, viewpoint, listing, &self.rows[window], selected);
        }
    }

    fn draw_prompt(&self, frame: &mut Frame<'_>, area: Rect) {
        if let Some((_, name)) = &self.renaming {
            return name.draw(frame, area, "Title: ", "its own", 0);
        }
        let tally = Line::from(self.tally()).right_aligned();
        let reserved = tally.width();
        frame.render_widget(tally, area);
        let prompt = match (self.scope.is_here, self.scope.is_all) {
            (false, false) => "> ",
            (true, false) => "this project > ",
            (false, true) => "with hidden > ",
            (true, true) => "this project, with hidden > ",
        };
        self.query.draw(frame, area, prompt, "type to search", reserved);
    }

    fn tally(&self) -> Span<'static> {
        let Some(listing) = self.listed() else { return Span::default() };
        if self.problem.is_some() {
            return span(style::BAD, "out of date: see `towpath doctor`");
        }
        let all = listing.sessions.len();
        if self.query.text.trim().is_empty() {
            let sessions = count(all, "session");
            return match (listing.restorable, listing.warnings.len()) {
                (0, 0) => span(style::QUIET, sessions),
                (0, warnings) => span(
                    style::ATTENTION,
                    format!("{sessions}, {} in `towpath doctor`", count(warnings, "warning")),
                ),
                (lost, _) => {
                    span(style::ATTENTION, format!("{sessions}, {lost} to restore: Ctrl-R"))
                }
            };
        }
        let share = format!("{} of {all}", self.rows.len());
        match (self.found(), self.scanning) {
            (None, Some(scan)) => span(
                style::QUIET,
                format!("searching tool output… {}%", 100 * scan.done / scan.total),
            ),
            (None, None) => span(style::QUIET, format!("searching… {share}")),
            (Some(Err(_)), _) => span(style::ATTENTION, format!("dialogue not searched; {share}")),
            (Some(Ok(found)), _) if found.matched > found.sessions.len() => {
                span(style::QUIET, format!("best {share}"))
            }
            (Some(Ok(_)), _) => span(style::QUIET, share),
        }
    }

    fn why_empty(&self) -> String {
        let listing = match (self.in_scope(), self.reading) {
            (Some(Ok(listing)), _) => listing,
            (Some(Err(error)), _) => return error.to_string(),
            (None, Some(reading)) if self.listing.is_none() => {
                return format!("Reading transcripts: {} of {}", reading.done, reading.total);
            }
            (None, _) => return String::new(),
        };
        match self.found() {
            _ if listing.sessions.is_empty() && self.scope.is_here => {
                "This project has no sessions. Ctrl-T shows every project's.".to_owned()
            }
            _ if listing.sessions.is_empty() && listing.put_away > 0 => {
                "Every session is archived or hidden. Ctrl-A shows them.".to_owned()
            }
            _ if listing.sessions.is_empty() => {
                "No sessions yet. One shows here as soon as it starts.\n\n`towpath doctor` says where they are looked for, and `towpath demo` shows samples.".to_owned()
            }
            None => String::new(),
            Some(Err(error)) => format!("No row matches, and the dialogue was not searched: {error}"),
            Some(Ok(found)) => match sessions::put_away(found.archived_not_shown, found.hidden_not_shown) {
                Some(sessions) => format!("The only matches are in {sessions}. Ctrl-A shows them."),
                None if found.filtered_out > 0 => "The only matches are in other projects. Ctrl-T shows them.".to_owned(),
                None if found.searched.is_empty() => "There is no word to look for yet.".to_owned(),
                None => format!("No session matches.\n\nSearched the {}.", search::searched(found)),
            },
        }
    }
}

/// `rows` are those in view, and `selected` is an index into them.
fn draw_list(
    frame: &mut Frame<'_>,
    area: Rect,
    viewpoint: &Viewpoint,
    listing: &Listing,
    rows: &[usize],
    selected: usize,
) {
    let in_view = Vec::from_iter(rows.iter().map(|&row| &listing.sessions[row]));
    let measured = in_view.iter().copied().chain(listing.sessions.iter().take(ROWS_MEASURED));
    let cells = Vec::from_iter(measured.map(|session| row(viewpoint, session)));
    let width = usize::from(area.width) - 2;
    let columns = columns(width);
    let layout = Layout::new(&columns, &cells, Some(width));
    let lines = in_view.iter().zip(&cells).enumerate().map(|(index, (session, cells))| {
        table_line(&layout, cells, is_waiting(session).then_some("●"), index == selected)
    });
    let headings = table_line(&layout, &layout.headings(), None, false);
    for (line, area) in [headings].into_iter().chain(lines).zip(area.rows()) {
        frame.render_widget(line, area);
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
