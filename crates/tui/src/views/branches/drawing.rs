use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use towpath::documents::BranchStatus;
use towpath::merge::{Outcome, Queued};
use towpath_render::sheet::Sheet;
use towpath_render::table::{Cell, Column, Layout};
use towpath_render::text::fit_path;
use towpath_render::{Viewpoint, branches, order, preview, style};

use super::{BranchesView, Mode, Repository, branches_of, named};
use crate::views::merge;
use crate::widgets::{explain, span, split_off, table_line};

const COLUMNS: [Column; 12] = [
    Column::new("BRANCH").cut_to(18, 4),
    Column::new("AGENT"),
    Column::new("BASE").cut_to(6, 1).dropped(0),
    Column::new("AHEAD").dropped(4),
    Column::new("BEHIND").dropped(2),
    Column::new("DIRTY").dropped(1),
    Column::new("MERGE"),
    Column::new("VERIFY").dropped(6),
    Column::new("PR").dropped(8),
    Column::new("CHECKS").dropped(7),
    Column::new("REVIEW").dropped(5),
    Column::new("OVERLAPS").cut_to(10, 3).dropped(3),
];

impl BranchesView {
    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, whole: Rect, viewpoint: &Viewpoint) {
        let [area, below] = self.task.make_room(whole);
        let known = self.known().to_vec();
        let entries = self.current.as_ref().map_or(&[][..], Repository::entries);
        let merging = self.in_merge_view().map(|branch| match branch {
            Ok(branch) => {
                let mut sheet = details(viewpoint, branch, entries);
                let diff = self.inspection().and_then(|answer| answer.as_ref().ok()?.diff.as_ref());
                diff.into_iter().for_each(|diff| merge::describe_changes(&mut sheet, diff));
                (preview::title(&branch.status), sheet)
            }
            Err(error) => (format!("No preview: {error}"), Sheet::default()),
        });
        match &mut self.current {
            None if self.repositories.answer_if(|_| true).is_some() => {
                explain(
                    frame,
                    area,
                    style::PLAIN,
                    "Neither this folder nor any recent session is in a git repository.",
                );
            }
            None => {}
            Some(Repository { mode: Mode::Merge(merge), .. }) => {
                let (title, sheet) =
                    merging.unwrap_or(("Previewing…".to_owned(), Sheet::default()));
                merge.draw(frame, area, &title, &sheet);
            }
            Some(Repository { mode: Mode::Compare(comparison), survey, .. }) => {
                if let [Some(left), Some(right)] =
                    comparison.branches.each_ref().map(|name| named(branches_of(survey), name))
                {
                    comparison.draw(frame, area, viewpoint, [left, right]);
                }
            }
            Some(current) => {
                let [top, area] = split_off(area, 1);
                let place =
                    known.iter().position(|path| *path == current.path).filter(|_| known.len() > 1);
                let place = place
                    .map(|place| format!("  repository {} of {}", place + 1, known.len()))
                    .unwrap_or_default();
                let path = span(
                    style::HEADING,
                    fit_path(&viewpoint.path(&current.path), usize::from(top.width) - place.len()),
                );
                match &current.draft {
                    Some(draft) => draft.draw(frame, top),
                    None => {
                        frame.render_widget(Line::from(vec![path, span(style::QUIET, place)]), top)
                    }
                }
                current.draw_list(frame, area, viewpoint);
            }
        }
        self.task.draw(frame, below, whole);
    }
}

impl Repository {
    fn draw_list(&mut self, frame: &mut Frame<'_>, area: Rect, viewpoint: &Viewpoint) {
        let order = self.order_line();
        let [top, area] = split_off(area, usize::from(order.is_some()));
        frame.render_widget(order.unwrap_or_default(), top);
        let branches = match &self.survey {
            None => return explain(frame, area, style::QUIET, "Asking git…"),
            Some(Err(error)) => return explain(frame, area, style::BAD, &error.to_string()),
            Some(Ok(survey)) => &survey.branches,
        };
        let Some(selected) = branches.get(self.cursor.row) else {
            let advice = "No branch but the base has a worktree.\n\nn starts a session in one.";
            return explain(frame, area, style::PLAIN, advice);
        };
        let [list, below] =
            split_off(area, (branches.len() + 1).min(usize::from(area.height / 2).max(2)));
        let sheet = details(viewpoint, selected, self.entries());
        self.pane.draw(frame, below, &preview::title(&selected.status), &sheet);

        let cells = Vec::from_iter(branches.iter().map(row));
        let layout = Layout::new(&COLUMNS, &cells, Some(usize::from(list.width) - 2));
        let window = self.cursor.window(
            self.cursor.row..self.cursor.row + 1,
            cells.len(),
            list.height.saturating_sub(1),
        );
        let lines = window.map(|row| {
            let is_marked = self.marked.as_ref() == Some(&branches[row].status.branch);
            table_line(&layout, &cells[row], is_marked.then_some("◆"), row == self.cursor.row)
        });
        for (line, area) in [table_line(&layout, &layout.headings(), None, false)]
            .into_iter()
            .chain(lines)
            .zip(list.rows())
        {
            frame.render_widget(line, area);
        }
    }

    fn order_line(&self) -> Option<Line<'static>> {
        let mut line = Line::from(span(style::QUIET, "Land order  "));
        if let Err(error) = self.order.as_ref()? {
            line.push_span(span(style::BAD, error.to_string()));
        }
        for (entry, place) in self.entries().iter().zip(1..) {
            let (state_style, state) = order::state(entry);
            line.extend([
                span(style::PLAIN, format!("{place}. {} ", entry.branch)),
                span(state_style, format!("{state}  ")),
            ]);
        }
        Some(line).filter(|line| line.spans.len() > 1)
    }
}

fn row(branch: &BranchStatus) -> [Cell; 12] {
    let [name, base, ahead, behind, dirty, merge, verify, pull, checks, review, _, agent, _] =
        branches::row(branch);
    let (colliding, others): (Vec<_>, Vec<_>) =
        branch.status.overlaps.iter().partition(|overlap| overlap.outcome == Outcome::Conflicts);
    let style = if colliding.is_empty() { style::PLAIN } else { style::BAD };
    let names = colliding
        .iter()
        .map(|overlap| format!("✗ {}", overlap.branch))
        .chain(others.iter().map(|overlap| overlap.branch.to_string()));
    [
        name,
        agent,
        base,
        ahead,
        behind,
        dirty,
        merge,
        verify,
        pull,
        checks,
        review,
        Cell::new(style, Vec::from_iter(names).join(", ")),
    ]
}

fn details(viewpoint: &Viewpoint, branch: &BranchStatus, entries: &[Queued]) -> Sheet {
    let mut sheet = Sheet::default();
    if let Some((entry, place)) =
        entries.iter().zip(1..).find(|(entry, _)| entry.branch == branch.status.branch)
    {
        let (style, state) = order::state(entry);
        let reason = entry.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        sheet.styled("Land order", style, format!("{place} of {}, {state}{reason}", entries.len()));
    }
    sheet.append(preview::sheet(viewpoint, branch));
    sheet
}
