//! Colours, from the terminal's own palette so that they suit light and dark themes.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub const PLAIN: Style = Style::new();
pub const HEADING: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const ID: Style = AnsiColor::Cyan.on_default();
pub const BRANCH: Style = AnsiColor::Magenta.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const ADDED: Style = GOOD;
pub const REMOVED: Style = AnsiColor::Red.on_default();
pub const ATTENTION: Style = AnsiColor::Yellow.on_default().bold();
pub const MATCH: Style = AnsiColor::Yellow.on_default().invert();
pub const CODE: Style = AnsiColor::Cyan.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn of_diff_line(line: &str) -> Style {
    match line.as_bytes().first() {
        Some(b'+') => ADDED,
        Some(b'-') => REMOVED,
        Some(b'@') => ID,
        _ => PLAIN,
    }
}
