//! One session in a few lines. What its row knows is there at once, and the rest when it has been read.

use towpath::Error;
use towpath::documents::Show;
use towpath::index::Snippet;
use towpath::model::{Relation, Session};
use towpath_render::sheet::{LABEL_WIDTH, Sheet, Span};
use towpath_render::text::fit;
use towpath_render::{Viewpoint, links, sessions, style};

use crate::listing::is_waiting;

const COMMITS: usize = 3;
const PULL_REQUESTS: usize = 3;
/// A long prompt is cut, so that the reply stays in sight.
const PROMPT_LINES: usize = 3;

pub(super) fn sheet(
    viewpoint: &Viewpoint,
    session: &Session,
    shown: Option<&Result<Show, Error>>,
    snippet: Option<&Snippet>,
    width: u16,
) -> Sheet {
    let mut sheet = Sheet::default();
    let show = shown.and_then(|shown| shown.as_ref().ok());
    if let Some(snippet) = snippet {
        let parts = snippet.parts.iter().map(|part| {
            Span::new(if part.is_match { style::ATTENTION } else { style::PLAIN }, &part.text)
        });
        let field = Span::new(style::QUIET, format!("{}: ", sessions::field(snippet.field)));
        sheet.labelled("Match", Vec::from_iter([field].into_iter().chain(parts)));
    }
    state(&mut sheet, session);
    sheet.field("Last worked", session.context.describe(|path| viewpoint.path(path)));
    if let Some(show) = show {
        work(&mut sheet, viewpoint, show);
    }
    if let Some(Err(error)) = shown {
        sheet.styled("Not read", style::BAD, error.to_string());
    }
    let prompt =
        show.and_then(|show| show.last_exchange.prompt.as_ref()).or(session.last_prompt.as_ref());
    let room = usize::from(width).saturating_sub(LABEL_WIDTH + 4) * PROMPT_LINES;
    sheet.list("Last prompt", prompt.map(|prompt| fit(prompt, room)));
    sheet.prose(
        "Last reply",
        show.and_then(|show| show.last_exchange.reply.as_deref()).unwrap_or_default(),
    );
    sheet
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
    spans.push(Span::new(style::QUIET, format!("; {} {}", session.harness, session.short_id)));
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
