//! One session in brief: a few facts, and then its matches or the end of its conversation. What its row
//! knows is there at once, and the rest when it has been read.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use towpath::Error;
use towpath::documents::Show;
use towpath::index::Hit;
use towpath::model::{Message, MessageKind, Relation, Session};
use towpath_render::dialogue::{self, Setting};
use towpath_render::flow::Row;
use towpath_render::sheet::{Sheet, Span};
use towpath_render::{Viewpoint, links, search, sessions, style};

use crate::listing::is_waiting;
use crate::widgets::{line_of, rule, split_off, wrapped};
use crate::work::Bookmark;

const COMMITS: usize = 3;
const PULL_REQUESTS: usize = 3;

pub(super) struct Preview<'a> {
    pub(super) viewpoint: &'a Viewpoint,
    pub(super) session: &'a Session,
    pub(super) shown: Option<&'a Result<Show, Error>>,
    pub(super) hit: Option<&'a Hit>,
    pub(super) bookmark: Bookmark,
    /// Its matches if the bookmark has a time, and otherwise its last prompts and replies.
    pub(super) excerpt: &'a [Message],
}

impl Preview<'_> {
    pub(super) fn draw(&self, frame: &mut Frame<'_>, area: Rect) {
        let [top, body] = split_off(area, 1);
        let title = self.session.title.clone().unwrap_or_else(|| self.session.full_id());
        frame.render_widget(rule(&title, " → read ", area.width), top);

        let height = usize::from(body.height);
        let mut lines = wrapped(&self.facts(), body.width);
        let least_facts = lines.len().min(height * 2 / 5);
        let wanted = self.dialogue(body.width, height.saturating_sub(least_facts + 1)).len();
        lines.truncate(height.saturating_sub(wanted + 1).max(least_facts));
        lines.push(Line::default());
        lines.extend(
            self.dialogue(body.width, height.saturating_sub(lines.len())).iter().map(line_of),
        );
        frame.render_widget(Paragraph::new(lines), body);
    }

    fn facts(&self) -> Sheet {
        let mut sheet = Sheet::default();
        sheet.list("Match", self.hit.and_then(search::lacks));
        // A match in the dialogue is shown there, once that has been read.
        let is_shown_below = self.bookmark.at.is_some() && !self.excerpt.is_empty();
        if let Some(snippet) =
            self.hit.and_then(|hit| hit.snippet.as_ref()).filter(|_| !is_shown_below)
        {
            let parts = snippet.parts.iter().map(|part| {
                Span::new(if part.is_match { style::MATCH } else { style::PLAIN }, &part.text)
            });
            let source = Span::new(style::QUIET, format!("{}: ", search::source(snippet)));
            sheet.labelled("Match", Vec::from_iter([source].into_iter().chain(parts)));
        }
        state(&mut sheet, self.session);
        sheet.field("Last worked", self.session.context.describe(|path| self.viewpoint.path(path)));
        match self.shown {
            Some(Ok(show)) => work(&mut sheet, self.viewpoint, show),
            Some(Err(error)) => sheet.styled("Not read", style::BAD, error.to_string()),
            None => {}
        }
        sheet
    }

    /// At most `room` rows.
    fn dialogue(&self, width: u16, room: usize) -> Vec<Row> {
        let pattern = self.bookmark.pattern.as_ref();
        let setting = Setting {
            viewpoint: self.viewpoint,
            session: self.session,
            width: width.into(),
            pattern,
        };
        let mut rows = if self.bookmark.at.is_some() {
            self.matches(&setting, room)
        } else {
            self.ending(&setting, room)
        };
        rows.truncate(room);
        rows
    }

    fn matches(&self, setting: &Setting<'_>, room: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        for message in self.excerpt {
            if rows.len() >= room {
                break;
            }
            if message.kind == MessageKind::Reply {
                let name = if self.bookmark.subagent.is_some() { "Subagent" } else { "Agent" };
                rows.extend(setting.heading(style::GOOD.bold(), name, message));
            }
            rows.extend(setting.matching_rows(message));
            rows.push(Row::default());
        }
        rows.pop();
        rows
    }

    /// The last prompt is always in sight, and so is the start of the last reply.
    fn ending(&self, setting: &Setting<'_>, room: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut has_prompt = false;
        for message in self.excerpt.iter().rev() {
            let mut earlier = setting.rows(message, false);
            earlier.extend((!rows.is_empty()).then(Row::default));
            let excess = (earlier.len() + rows.len()).saturating_sub(room);
            if excess > 0 && !rows.is_empty() {
                rows.splice(..0, earlier.split_off(excess.min(earlier.len())));
                break;
            }
            has_prompt |= dialogue::speaker(message).is_some();
            rows.splice(..0, earlier);
        }
        let Some(text) = self.session.last_prompt.as_ref().filter(|_| !has_prompt) else {
            return rows;
        };
        let mut prompt = setting
            .rows(&Message::new(MessageKind::Prompt, self.session.last_human_at, text), false);
        prompt.truncate((room / 3).max(2));
        let Some(reply) = self.excerpt.last() else { return prompt };
        prompt.push(Row::default());
        let earlier_rows = rows.len().saturating_sub(setting.rows(reply, false).len());
        rows.drain(..(prompt.len() + rows.len()).saturating_sub(room).min(earlier_rows));
        [prompt, rows].concat()
    }
}

fn state(sheet: &mut Sheet, session: &Session) {
    let (state_style, state) = sessions::state(session, true);
    let (turn_style, turn) = sessions::last_turn(session);
    let wanted = session.clients.iter().find_map(|client| client.waiting_for.as_ref());
    let mut spans = match wanted.or(session.state_reason.as_ref()) {
        Some(reason) => vec![Span::new(state_style, format!("{state}: {reason}"))],
        None => vec![Span::new(state_style, state)],
    };
    if !is_waiting(session) {
        spans.extend([Span::new(style::QUIET, "; last turn "), Span::new(turn_style, turn)]);
    }
    spans.push(Span::new(
        style::QUIET,
        format!("; {} {}", towpath_render::sessions::harness(session), session.short_id),
    ));
    sheet.labelled("State", spans);
}

fn work(sheet: &mut Sheet, viewpoint: &Viewpoint, show: &Show) {
    if let Some(folder) = show.session.resume_cwd.as_ref().filter(|_| !show.folder_exists) {
        let way_on = match &show.session.moved_to {
            Some(moved) => format!("Enter offers {}", viewpoint.path(moved)),
            None => "Enter asks where to resume".to_owned(),
        };
        sheet.styled(
            "Folder",
            style::ATTENTION,
            format!("{} (gone); {way_on}", viewpoint.path(folder)),
        );
    }
    let branches =
        Vec::from_iter(show.evidence.branches.iter().rev().map(|branch| branch.name.as_str()));
    if !branches.is_empty() {
        sheet.styled("Branches", style::BRANCH, branches.join(", "));
    }
    let made = Vec::from_iter(
        show.evidence.commits.iter().rev().filter(|commit| commit.relation == Relation::Created),
    );
    sheet.list(
        "Commits",
        made.iter().copied().take(COMMITS).map(sessions::commit).chain(more(made.len(), COMMITS)),
    );
    for (index, link) in show.pull_requests.iter().take(PULL_REQUESTS).enumerate() {
        links::headline(sheet, if index == 0 { "PRs" } else { "" }, link);
    }
    sheet.list("", more(show.pull_requests.len(), PULL_REQUESTS));
}

fn more(all: usize, shown: usize) -> Option<String> {
    (all > shown).then(|| format!("and {} more", all - shown))
}
