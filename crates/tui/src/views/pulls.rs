//! Pull requests as the daemon last saw them. Nothing here asks GitHub.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use towpath::Error;
use towpath::documents::{Prs, QueuedPull};
use towpath::model::Timestamp;
use towpath::prs::{CheckRun, PullName, QueueEntry, Relationship, Thread};
use towpath_render::sheet::{Sheet, Span};
use towpath_render::table::Layout;
use towpath_render::text::count;
use towpath_render::{Viewpoint, prs, style, when};

use crate::errand::Errand;
use crate::key::Key;
use crate::latest::Latest;
use crate::shell::Shell;
use crate::tab::Hints;
use crate::widgets::{Cursor, Pane, explain, span, split_off, table_line};
use crate::work::Job;

/// The least that the details of the selected one get.
const DETAIL_LINES: u16 = 7;

#[derive(Default)]
pub(crate) struct PullsView {
    prs: Option<Result<Prs, Error>>,
    /// Of a pull request, as it was when a pass last confirmed it.
    pub(crate) threads: Latest<(PullName, Timestamp), Result<Vec<Thread>, Error>>,
    cursor: Cursor,
    pane: Pane,
}

impl PullsView {
    pub(crate) const HINTS: Hints = &[
        ("?", "keys"),
        ("i", "investigate"),
        ("o", "open"),
        ("r", "refresh"),
        ("z", "snooze"),
        ("g", "session"),
        ("q", "quit"),
    ];

    fn pulls(&self) -> &[QueuedPull] {
        pulls_of(&self.prs)
    }

    fn waiting(&self) -> usize {
        self.pulls().iter().take_while(|pull| pull.entry.is_waiting()).count()
    }

    pub(crate) fn set_prs(&mut self, prs: Result<Prs, Error>) {
        let selected = self.pulls().get(self.cursor.row).map(|pull| pull.entry.pull.name.clone());
        self.prs = Some(prs);
        let row =
            self.pulls().iter().position(|pull| Some(&pull.entry.pull.name) == selected.as_ref());
        self.cursor.settle(row, self.pulls().len());
    }

    pub(crate) fn ask(&mut self, shell: &mut Shell) {
        if let Some(QueuedPull { entry, .. }) = pulls_of(&self.prs).get(self.cursor.row)
            && self.threads.want((entry.pull.name.clone(), entry.checked_at))
        {
            shell.start(Job::Threads(entry.clone().into()));
        }
    }

    pub(crate) fn badge(&self) -> Option<String> {
        Some(self.waiting())
            .filter(|&waiting| waiting > 0)
            .map(|waiting| format!("{waiting} waiting"))
    }

    pub(crate) fn press(&mut self, key: Key, shell: &mut Shell) -> bool {
        if key == Key::Char('r') {
            shell.start(Job::Errand(Errand::Refresh));
            return true;
        }
        let rows = self.pulls().len();
        let Some(QueuedPull { entry, session, .. }) = pulls_of(&self.prs).get(self.cursor.row)
        else {
            return false;
        };
        let name = entry.pull.name.to_string();
        match (key, session) {
            (Key::Char('i') | Key::Enter, _) => {
                let mut question = Sheet::default();
                question.say(style::HEADING, format!("Open an agent on {name}?"));
                question.say(
                    style::PLAIN,
                    match session {
                        Some(maker) => format!(
                            "Session {} made it, and gets a prompt for what it needs.",
                            maker.session.short_id
                        ),
                        None => {
                            "If none is open on it, it is fetched into a worktree for a new one."
                                .to_owned()
                        }
                    },
                );
                shell.confirm(question, Job::Errand(Errand::Investigate(name)));
            }
            (Key::Char('o') | Key::Control('o'), _) => {
                shell.start(Job::Errand(Errand::Browse(entry.pull.url.clone())))
            }
            (Key::Char('z'), _) if entry.snooze.is_some() => {
                shell.start(Job::Errand(Errand::Unsnooze(name)))
            }
            (Key::Char('z'), _) => shell.start(Job::Errand(Errand::Snooze(name))),
            (Key::Char('g'), Some(maker)) => {
                shell.start(Job::Errand(Errand::Reopen(maker.session.key())))
            }
            (Key::Char('g'), None) => shell.refuse("No session here is known to have made it."),
            _ if self.cursor.press(key, rows) => self.pane = Pane::default(),
            _ => return self.pane.press(key),
        }
        true
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, viewpoint: &Viewpoint) {
        let prs = match &self.prs {
            None => return,
            Some(Err(error)) => return explain(frame, area, style::BAD, &error.to_string()),
            Some(Ok(prs)) => prs,
        };
        let problems = problems(prs);
        let Some(selected) = prs.pull_requests.get(self.cursor.row) else {
            let state = match prs.health.fetched_at {
                None => {
                    "No pull requests have been fetched yet.\n\n`towpath daemon start` keeps them fresh."
                }
                Some(_) if prs.stale => "It is not known whether anything is waiting on you.",
                Some(_) => "You have no part in any open pull request.",
            };
            return explain(
                frame,
                area,
                style::PLAIN,
                &format!("{state}\n\n{}", problems.join("\n")),
            );
        };
        let cells = Vec::from_iter(prs.pull_requests.iter().map(|pull| prs::row(viewpoint, pull)));
        let layout = Layout::new(&prs::COLUMNS, &cells, Some(usize::from(area.width) - 2));
        let waiting = self.waiting();
        let mut rows = cells
            .iter()
            .enumerate()
            .map(|(row, cells)| table_line(&layout, cells, None, row == self.cursor.row));
        let mut lines = vec![Line::from(match waiting {
            0 if prs.stale => {
                span(style::ATTENTION, "It is not known whether anything is waiting on you")
            }
            0 => span(style::GOOD, "Nothing is waiting on you"),
            _ => span(style::ATTENTION, format!("Waiting on you ({waiting})")),
        })];
        lines.extend(rows.by_ref().take(waiting));
        if cells.len() > waiting {
            lines.push(
                span(
                    style::QUIET,
                    format!("Not your turn, or snoozed ({})", cells.len() - waiting),
                )
                .into(),
            );
            lines.extend(rows);
        }

        let [list, details] = split_off(
            area,
            (lines.len() + 1).min(area.height.saturating_sub(DETAIL_LINES).max(3).into()),
        );
        let line = self.cursor.row + 1 + usize::from(self.cursor.row >= waiting);
        // With the line above it, which may be its heading.
        let window = self.cursor.window(line - 1..line + 1, lines.len(), list.height - 1);
        let headings = table_line(&layout, &layout.headings(), None, false);
        for (line, area) in [&headings].into_iter().chain(&lines[window]).zip(list.rows()) {
            frame.render_widget(line, area);
        }
        let mut sheet = Sheet::default();
        problems.iter().for_each(|problem| sheet.styled("Stale", style::ATTENTION, problem));
        describe(&mut sheet, viewpoint, selected);
        match self.threads.answer_if(|(name, _)| *name == selected.entry.pull.name) {
            Some(Ok(threads)) => {
                threads.iter().for_each(|thread| describe_thread(&mut sheet, viewpoint, thread))
            }
            Some(Err(error)) => sheet.styled("Threads", style::BAD, error.to_string()),
            None => {}
        }
        self.pane.draw(frame, details, &selected.entry.pull.title, &sheet);
    }
}

fn pulls_of(prs: &Option<Result<Prs, Error>>) -> &[QueuedPull] {
    prs.iter().flatten().next().map_or(&[], |prs| &prs.pull_requests)
}

fn problems(prs: &Prs) -> Vec<String> {
    let incomplete = Some(prs.health.incomplete.len()).filter(|&pulls| pulls > 0);
    let problems =
        prs.health.problems.iter().map(|problem| format!("{problem}; {}", problem.next_step));
    problems
        .chain(incomplete.map(|pulls| {
            format!("{} could not be read whole, and may be waiting", count(pulls, "pull request"))
        }))
        .collect()
}

fn describe(
    sheet: &mut Sheet,
    viewpoint: &Viewpoint,
    QueuedPull { entry, session, .. }: &QueuedPull,
) {
    let QueueEntry { pull, turn, failures, .. } = entry;
    let reasons = turn.reasons.iter().map(|reason| {
        format!(
            "{}, since {}",
            reason.attention.label(),
            when::age_and_time(reason.since, viewpoint)
        )
    });
    sheet.list("Reasons", reasons);
    for (label, verdict) in
        [("Checks", entry.checks.map(prs::checks)), ("Review", entry.review.map(prs::review))]
    {
        verdict.into_iter().for_each(|(style, verdict)| sheet.styled(label, style, verdict));
    }
    let failure = |check: &CheckRun| match &check.summary {
        Some(summary) => format!("{}: {summary}", check.name),
        None => check.name.clone(),
    };
    sheet.list("Failed", failures.iter().map(failure));
    sheet.styled("Branch", style::BRANCH, format!("{} → {}", pull.head, pull.base));
    let author = pull.author.login.as_str();
    sheet.field(
        "Author",
        match turn.relationship {
            Relationship::Author => "you".to_owned(),
            Relationship::Reviewer => format!("{author}; you are a reviewer"),
            Relationship::Participant => format!("{author}; you have taken part"),
            _ => author.to_owned(),
        },
    );
    sheet.list(
        "Session",
        session.iter().map(|maker| {
            format!(
                "{}: {} ({})",
                maker.session.short_id,
                maker.session.title.as_deref().unwrap_or("untitled"),
                maker.reason
            )
        }),
    );
    sheet.field("Address", &pull.url);
}

fn describe_thread(sheet: &mut Sheet, viewpoint: &Viewpoint, thread: &Thread) {
    let line = thread.line.map(|line| format!(":{line}")).unwrap_or_default();
    let outdated = if thread.is_outdated { " (outdated)" } else { "" };
    sheet.heading(&if thread.path.is_empty() {
        "Comment".to_owned()
    } else {
        format!("{}{line}{outdated}", thread.path)
    });
    for post in &thread.posts {
        let author = Span::new(style::ID, post.author.login.as_str());
        sheet.spans([
            author,
            Span::new(style::QUIET, format!(" {}", when::age(post.at, viewpoint.now))),
        ]);
        post.body.lines().for_each(|line| sheet.say(style::PLAIN, format!("  {line}")));
    }
}
