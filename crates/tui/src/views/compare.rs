//! Two branches side by side.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::widgets::Paragraph;
use towpath::documents::BranchStatus;
use towpath::merge::{BranchName, Outcome, Status};
use towpath_render::preview::{self};
use towpath_render::sheet::Sheet;
use towpath_render::text::some_of;
use towpath_render::{Viewpoint, style};

use crate::key::Key;
use crate::tab::Hints;
use crate::widgets::{Pane, split_off, wrapped};

pub(super) struct Comparison {
    pub(super) branches: [BranchName; 2],
    panes: [Pane; 2],
}

impl Comparison {
    pub(super) const HINTS: Hints = &[("?", "keys"), ("← →", "turn the page"), ("Esc", "back")];

    pub(super) fn new(branches: [BranchName; 2]) -> Self {
        Self { branches, panes: Default::default() }
    }

    pub(super) fn press(&mut self, key: Key) -> bool {
        self.panes.iter_mut().all(|pane| pane.press(key))
    }

    pub(super) fn draw(
        &mut self,
        frame: &mut Frame<'_>,
        area: Rect,
        viewpoint: &Viewpoint,
        both: [&BranchStatus; 2],
    ) {
        let verdict = wrapped(&together(&both[0].status, &both[1].status), area.width);
        let [top, area] = split_off(area, verdict.len());
        frame.render_widget(Paragraph::new(verdict), top);
        let halves: [Rect; 2] = Layout::horizontal([Constraint::Fill(1); 2]).spacing(2).areas(area);
        for ((pane, half), branch) in self.panes.iter_mut().zip(halves).zip(both) {
            pane.draw(
                frame,
                half,
                &preview::title(&branch.status),
                &preview::sheet(viewpoint, branch),
            );
        }
    }
}

fn together(left: &Status, right: &Status) -> Sheet {
    let (style, verdict) = match left.overlaps.iter().find(|overlap| overlap.branch == right.branch)
    {
        None if left.base != right.base => {
            (style::PLAIN, "not compared, since their bases differ".to_owned())
        }
        None if [left, right].iter().any(|status| status.outcome == Outcome::Unknown) => {
            (style::ATTENTION, "unknown, since one could not be checked".to_owned())
        }
        None => (style::GOOD, "no overlap".to_owned()),
        Some(overlap) => match overlap.outcome {
            Outcome::Clean => {
                (style::GOOD, format!("both change {}, with no conflict", some_of(&overlap.files)))
            }
            Outcome::Conflicts if !overlap.conflicts.is_empty() => {
                (style::BAD, format!("they would conflict in {}", some_of(&overlap.conflicts)))
            }
            _ => (
                style::ATTENTION,
                format!("they may conflict; both change {}", some_of(&overlap.files)),
            ),
        },
    };
    let mut sheet = Sheet::default();
    sheet.styled("Together", style, verdict);
    sheet
}
