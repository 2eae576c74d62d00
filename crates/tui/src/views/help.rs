//! The list of keys.

use ratatui::Frame;
use ratatui::layout::Rect;
use towpath_render::sheet::{Sheet, Span};
use towpath_render::style;

use crate::key::Key;
use crate::tab::{Hints, Tab};
use crate::widgets::Pane;

const EVERYWHERE: Hints = &[
    ("Tab", "next view; Shift-Tab goes back"),
    ("↑ ↓", "move; also PgUp, PgDn, Home, End, Ctrl-P and Ctrl-N"),
    ("Ctrl-C", "stop the change that is running, or else quit"),
];
const SESSIONS: Hints = &[
    ("any text", "search; in:output narrows it, and not:WORD leaves sessions out"),
    ("→", "read it, from the match"),
    ("Enter", "resume it, or switch to its tmux pane"),
    ("Ctrl-F", "fork it: go on in a new session"),
    ("Ctrl-T", "only this project's sessions, or all projects' again"),
    ("Ctrl-A", "archived, hidden and expired sessions too"),
    ("Ctrl-S", "star it, or take the star away"),
    ("Ctrl-E", "rename it"),
    ("Ctrl-X", "hide it, or bring it back"),
    ("Ctrl-K", "keep a copy that outlives the harness's own"),
    ("Ctrl-O", "open its pull request in the browser"),
    ("Ctrl-R", "restore what was open before a crash"),
    ("Ctrl-W", "delete a word"),
    ("Esc", "clear the text, or else quit"),
];
const READER: Hints = &[
    ("n, N", "next and previous match"),
    ("/", "find other text"),
    ("], [", "next and previous prompt"),
    ("e, E", "next and previous call that failed or was refused"),
    ("s, S", "next and previous subagent"),
    ("Enter, →", "unfold or fold it, or read the subagent"),
    ("Space, b", "a page down and up"),
    ("g, G", "the start and the end"),
    ("y", "copy the message; for a call, its command, or all that is unfolded"),
    ("r", "resume the session"),
    ("Esc, ←", "go back"),
];
const BRANCHES: Hints = &[
    ("Enter", "open the merge view; Esc comes back"),
    ("n", "start an agent on a new branch"),
    ("w", "write a message to its agent"),
    ("h", "hand over its note, or the last reply of the marked branch's agent"),
    ("p", "push it, and open or update its pull request"),
    ("x", "remove it and its worktree"),
    ("f", "fetch, and ask GitHub about the pull requests"),
    ("c", "mark it, and then compare it with another (✗ marks a collision)"),
    ("l", "add it to the land order, or take it out"),
    ("L", "run the land order"),
    ("u", "undo the last landing, rebase or deletion"),
    ("g", "go to its session"),
    ("[ ]", "other repositories"),
    ("← →", "turn the pages of the details"),
];
const MERGE_VIEW: Hints = &[
    ("c, d", "whether to commit leftovers, and to delete afterwards"),
    ("s, a", "sync it with its base, or give up a sync"),
    ("v", "verify the merge"),
    ("m", "merge it"),
    ("↑ ↓", "turn the pages, down to its diff"),
];
const PULLS: Hints = &[
    ("i, Enter", "investigate: open the right agent, with a prompt"),
    ("o", "open it in the browser"),
    ("r", "have the daemon refresh"),
    ("z", "snooze it until something new happens, or wake it"),
    ("g", "go to the session that made it"),
    ("← →", "turn the pages of the details"),
];

#[derive(Default)]
pub(crate) struct Help(Pane);

impl Help {
    pub(crate) const HINTS: Hints = &[("← →", "turn the page"), ("Esc", "close")];

    /// False for a key that closes it.
    pub(crate) fn press(&mut self, key: Key) -> bool {
        self.0.press(match key {
            Key::Up | Key::PageUp => Key::Left,
            Key::Down | Key::PageDown => Key::Right,
            _ => key,
        })
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, tab: Tab, is_reading: bool) {
        let of_tab: &[_] = match tab {
            Tab::Sessions if is_reading => &[("Reader", READER)],
            Tab::Sessions => &[(tab.name(), SESSIONS)],
            Tab::Branches => &[(tab.name(), BRANCHES), ("Merge view", MERGE_VIEW)],
            Tab::Pulls => &[(tab.name(), PULLS)],
        };
        let mut sheet = Sheet::default();
        for (heading, keys) in of_tab.iter().chain(&[("Everywhere", EVERYWHERE)]) {
            sheet.heading(heading);
            for (key, action) in *keys {
                sheet.spans([
                    Span::new(style::ID, format!("  {key:10}")),
                    Span::new(style::PLAIN, action),
                ]);
            }
        }
        self.0.draw(frame, area, "Keys", &sheet);
    }
}
