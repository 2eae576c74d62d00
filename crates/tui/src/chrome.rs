//! What surrounds every view: the tabs, the key hints, the status bar and the dialog.

use std::time::Duration;

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};
use ratatui::widgets::{Block, Clear, Padding, Paragraph};
use towpath::Error;
use towpath::documents::DaemonStatus;
use towpath::prs::Health;
use towpath_render::sheet::{News, Sheet};
use towpath_render::{Viewpoint, style, when};

use crate::tab::{Hints, Tab};
use crate::widgets::{BADGE, look, span, wrapped};

const SMALLEST: (u16, u16) = (40, 12);
const DIALOG_WIDTH: u16 = 72;
const NOTICE_LINES: usize = 3;
const OLD: Duration = Duration::from_secs(3600);

/// Says so, if it is.
pub(crate) fn is_too_small(frame: &mut Frame<'_>) -> bool {
    let area = frame.area();
    let (width, height) = SMALLEST;
    let is_too_small = area.width < width || area.height < height;
    if is_too_small {
        frame.render_widget(Line::from(format!("Needs {width}×{height}")), area);
    }
    is_too_small
}

pub(crate) fn tabs(
    current: Tab,
    badges: [Option<String>; 3],
    is_sample: bool,
    width: u16,
) -> Line<'static> {
    let mut line = Line::default();
    for (tab, badge) in Tab::ALL.into_iter().zip(badges) {
        let name = span(style::PLAIN, format!(" {} ", tab.name()));
        line.push_span(if tab == current { name.bold().reversed() } else { name });
        line.extend(badge.map(|badge| span(BADGE, format!(" {badge} "))));
        line.push_span(" ");
    }
    let name = if is_sample { "towpath demo" } else { "towpath" };
    if let Some(room) =
        usize::from(width).checked_sub(line.width()).filter(|&room| room > name.len())
    {
        line.push_span(span(style::QUIET, format!("{name:>room$}")));
    }
    line
}

/// The notice, or else as many hints as fit.
pub(crate) fn footer(hints: Hints, notice: Option<&News>, width: u16) -> Text<'static> {
    if let Some(notice) = notice {
        let mut sheet = Sheet::default();
        sheet.tell(notice);
        return wrapped(&sheet, width).into_iter().take(NOTICE_LINES).collect();
    }
    let mut line = Line::default();
    for (key, action) in hints {
        let hint = [span(style::HEADING, key), span(style::QUIET, format!(" {action}  "))];
        if line.width() + hint.iter().map(|part| part.width()).sum::<usize>()
            <= usize::from(width) + 2
        {
            line.extend(hint);
        }
    }
    line.into()
}

pub(crate) fn status(
    status: Option<&Result<DaemonStatus, Error>>,
    viewpoint: &Viewpoint,
) -> Line<'static> {
    let [daemon, data] = match status {
        None => [
            (style::QUIET, "○ asking the daemon".to_owned()),
            (style::QUIET, "PRs not read yet".to_owned()),
        ],
        Some(Err(error)) => {
            [(style::BAD, "○ daemon unknown".to_owned()), (style::BAD, error.to_string())]
        }
        Some(Ok(status)) => [daemon_health(status), data_age(&status.queue, viewpoint)],
    };
    let dot = || span(style::QUIET, " · ");
    Line::from(vec![
        span(daemon.0, daemon.1),
        dot(),
        span(data.0, data.1),
        dot(),
        span(style::QUIET, "local data is live"),
    ])
}

fn daemon_health(status: &DaemonStatus) -> (anstyle::Style, String) {
    let (style, health) = match &status.daemon {
        None if status.unresponsive => (style::BAD, "○ daemon not answering"),
        None => (style::ATTENTION, "○ daemon not running"),
        Some(daemon) if daemon.last_pass.iter().any(|pass| !pass.errors.is_empty()) => {
            (style::BAD, "● daemon's last pass failed")
        }
        Some(_) => (style::GOOD, "● daemon running"),
    };
    (style, health.to_owned())
}

fn data_age(health: &Health, viewpoint: &Viewpoint) -> (anstyle::Style, String) {
    let Some(fetched_at) = health.fetched_at else {
        return (style::ATTENTION, "PRs never fetched".to_owned());
    };
    let age = format!("PRs fetched {}", when::ago(fetched_at, viewpoint.now));
    if !health.problems.is_empty() {
        (style::ATTENTION, age + ", stale")
    } else if viewpoint.now.since(fetched_at) > OLD {
        (style::ATTENTION, age)
    } else {
        (style::QUIET, age)
    }
}

pub(crate) fn dialog(frame: &mut Frame<'_>, within: Rect, question: &Sheet) {
    let answers =
        Line::from(vec![" y".bold(), " yes  ".into(), "n".bold(), " no ".into()]).right_aligned();
    let frame_of = Block::bordered()
        .border_style(look(style::ATTENTION))
        .padding(Padding::horizontal(1))
        .title_bottom(answers);
    let width = DIALOG_WIDTH.min(within.width);
    let lines = wrapped(question, width - 4);
    let area =
        within.centered(Constraint::Length(width), Constraint::Length(lines.len() as u16 + 2));
    // Whole rows, so that no half of a wide character is left beside it.
    frame.render_widget(Clear, Rect { x: within.x, width: within.width, ..area });
    frame.render_widget(Paragraph::new(lines).block(frame_of), area);
}
