//! One branch's preview, the options of its merge, and the questions that come before each change.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use towpath::Target;
use towpath::merge::{Action, BranchName, Diff, Status};
use towpath_render::sheet::Sheet;
use towpath_render::text::count;
use towpath_render::{diff, outcomes, preview, style};

use crate::key::Key;
use crate::tab::Hints;
use crate::widgets::{Pane, span, split_off};
use crate::work::ChangeKind;

/// Every line is laid out for each frame.
const DIFF_LINES_SHOWN: usize = 2000;

pub(super) struct MergeView {
    pub(super) branch: BranchName,
    pub(super) commits_leftovers: bool,
    deletes: bool,
    pane: Pane,
}

/// A change, and what to ask before it.
pub(super) struct Proposal {
    pub(super) kind: ChangeKind,
    pub(super) target: Target,
    pub(super) question: Sheet,
}

impl Proposal {
    pub(super) fn new(
        kind: ChangeKind,
        target: Target,
        question: impl AsRef<str>,
        consequence: impl AsRef<str>,
    ) -> Self {
        let mut sheet = Sheet::default();
        sheet.say(style::HEADING, question);
        sheet.say(style::PLAIN, consequence);
        Self { kind, target, question: sheet }
    }
}

impl MergeView {
    pub(super) const HINTS: Hints = &[
        ("?", "keys"),
        ("m", "merge"),
        ("p", "PR"),
        ("s", "sync"),
        ("v", "verify"),
        ("l", "land order"),
        ("g", "session"),
        ("Esc", "back"),
    ];

    pub(super) fn new(branch: BranchName) -> Self {
        Self { branch, commits_leftovers: true, deletes: false, pane: Pane::default() }
    }

    pub(super) fn target(&self) -> Target {
        let mut target = Target::named(self.branch.as_str());
        target.only_commits = !self.commits_leftovers;
        target
    }

    pub(super) fn press(&mut self, key: Key) -> bool {
        match key {
            Key::Char('c') => self.commits_leftovers ^= true,
            Key::Char('d') => self.deletes ^= true,
            Key::Up | Key::PageUp => return self.pane.press(Key::Left),
            Key::Down | Key::PageDown => return self.pane.press(Key::Right),
            _ => return self.pane.press(key),
        }
        true
    }

    /// What a key asks for, or why that cannot be.
    pub(super) fn propose(&self, key: Key, status: &Status) -> Option<Result<Proposal, String>> {
        let Status { branch, base, .. } = status;
        let whole = Target::named(branch.as_str());
        Some(Ok(match key {
            Key::Char('m') => return Some(self.propose_merge(status)),
            Key::Char('s') => {
                let mut target = self.target();
                target.agreed_tree = Some(status.tree.clone());
                let leftovers = count(status.uncommitted.len(), "uncommitted file");
                let first = if status.uncommitted.is_empty() || target.only_commits {
                    String::new()
                } else {
                    format!("It commits {leftovers} first. ")
                };
                Proposal::new(
                    ChangeKind::Sync,
                    target,
                    format!("Bring {} into {branch}?", status.compared_with()),
                    first + "A conflict is left open in its worktree, for its agent.",
                )
            }
            Key::Char('a') => Proposal::new(
                ChangeKind::AbortSync,
                whole,
                format!("Give up the sync of {branch}?"),
                "It goes back to where it was. Work done since is saved.",
            ),
            Key::Char('v') => Proposal::new(
                ChangeKind::Verify,
                self.target(),
                format!("Run the checks on {branch} merged into {base}?"),
                "They run in a throwaway checkout.",
            ),
            _ => return None,
        }))
    }

    fn propose_merge(&self, status: &Status) -> Result<Proposal, String> {
        match status.plan.blockers.iter().find(|blocker| !blocker.can_be_asked_about()) {
            // The merge settles a change that was cut off, and then looks again.
            Some(blocker) if status.changing.is_none() => {
                return Err(format!("It cannot be merged: {blocker}"));
            }
            _ if status.plan.action == Action::Nothing && !self.deletes => {
                return Err("There is nothing to merge.".to_owned());
            }
            _ => {}
        }
        let mut target = self.target();
        target.agreed_tree = Some(status.tree.clone());
        target.is_forced = outcomes::has_failed_verify(status);
        let checks = status
            .last_verify
            .as_ref()
            .map_or("not run".to_owned(), |last| preview::verified(last).1);
        let question = outcomes::merge_question(status, target.only_commits, self.deletes);
        let consequence =
            format!("{}; checks: {checks}. u takes it back.", count(status.files.len(), "file"));
        Ok(Proposal::new(ChangeKind::Merge { delete: self.deletes }, target, question, consequence))
    }

    pub(super) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, title: &str, preview: &Sheet) {
        let [options, area] = split_off(area, 1);
        let option = |key: &str, is_on: bool, name: &str| {
            let (style, mark) = if is_on { (style::GOOD, "[x]") } else { (style::PLAIN, "[ ]") };
            [span(style::HEADING, key), span(style, format!(" {mark} {name}   "))]
        };
        let both = [
            option("c", self.commits_leftovers, "commit leftovers"),
            option("d", self.deletes, "delete afterwards"),
        ];
        frame.render_widget(Line::from(both.concat()), options);
        self.pane.draw(frame, area, title, preview);
    }
}

pub(super) fn describe_changes(sheet: &mut Sheet, changes: &Diff) {
    let heading =
        if changes.conflicts.is_empty() { "What would land" } else { "What it has changed" };
    let parts = [
        ("How its conflicts were resolved", &changes.resolutions, "towpath diff --resolutions"),
        (heading, &changes.patch, "towpath diff"),
    ];
    for (heading, patch, command) in parts.into_iter().filter(|(_, patch, _)| !patch.is_empty()) {
        sheet.heading(heading);
        let mut lines = diff::lines(patch);
        for (style, line) in lines.by_ref().take(DIFF_LINES_SHOWN) {
            sheet.say(style, line.trim_end_matches('\r').replace('\t', "    "));
        }
        if lines.next().is_some() {
            sheet.say(style::ATTENTION, format!("`{command}` has the rest"));
        }
    }
}
