//! What a terminal shows, and what that says of the box that a person types prompts in.

use std::ops::Range;

const SHORTEST_RULE: usize = 10;

/// The visible rows of a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screen {
    rows: Vec<Row>,
    /// Its column and its row.
    cursor: (usize, usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Row {
    glyphs: Vec<Glyph>,
    /// Whether it has a background colour up to its end.
    is_shaded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Glyph {
    character: char,
    is_faint: bool,
}

#[derive(Default)]
struct Style {
    is_faint: bool,
    is_shaded: bool,
}

/// The state of the box that a person types prompts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Composer {
    /// It has the cursor, and no text.
    Empty,
    /// It has the cursor, and a draft.
    Filled,
    /// It would begin a new conversation, although the client still has the session loaded.
    NewConversation,
    /// Keys may go somewhere else, such as to a dialog or a shell.
    NotSeen,
}

impl Screen {
    /// Reads lines of text with ANSI colours. The cursor is a column and a row, from 0.
    pub fn parse(capture: &str, cursor: (usize, usize)) -> Self {
        let mut style = Style::default();
        let mut row = |line: &str| {
            let mut glyphs = Vec::new();
            let mut rest = line;
            while let Some(character) = rest.chars().next() {
                if let Some((codes, after)) =
                    rest.strip_prefix("\x1b[").and_then(|style| style.split_once('m'))
                {
                    style.apply(codes);
                    rest = after;
                } else {
                    glyphs.push(Glyph { character, is_faint: style.is_faint });
                    rest = &rest[character.len_utf8()..];
                }
            }
            Row { glyphs, is_shaded: style.is_shaded }
        };
        Self { rows: capture.lines().map(&mut row).collect(), cursor }
    }

    /// The state of a composer that begins with `mark`, and lies between two rules or in a shaded band.
    /// Faint text in it is a suggestion, which nobody has typed.
    pub fn composer(&self, mark: char) -> Composer {
        let rows = &self.rows[self.composer_rows().unwrap_or_default()];
        let mut glyphs = rows.iter().flat_map(|row| &row.glyphs);
        if glyphs.next().is_none_or(|first| first.character != mark) {
            return Composer::NotSeen;
        }
        let text: Vec<&Glyph> = glyphs.filter(|glyph| !glyph.character.is_whitespace()).collect();
        // A drawn cursor covers a suggestion's first letter, which is then not faint.
        let covered = usize::from(text.len() > 1);
        let is_blank = self.cursor.0 <= 2 && text[covered..].iter().all(|glyph| glyph.is_faint);
        if is_blank { Composer::Empty } else { Composer::Filled }
    }

    /// What the composer shows after its mark, without white space, so that it does not depend on
    /// where lines are wrapped. None unless the cursor is right at the end of it.
    pub fn draft(&self) -> Option<String> {
        let rows = self.composer_rows()?;
        let last_row: String = self.rows[rows.clone()].last()?.characters().collect();
        let end = (last_row.trim_end().chars().count(), rows.end - 1);
        let shown = self.rows[rows].iter().flat_map(Row::characters).skip(1);
        (self.cursor == end).then(|| shown.filter(|glyph| !glyph.is_whitespace()).collect())
    }

    /// The text of the rows above the composer. It is empty if there is no composer.
    pub fn above_composer(&self) -> String {
        let rows = &self.rows[..self.composer_rows().unwrap_or_default().start];
        rows.iter().flat_map(|row| row.characters().chain(['\n'])).collect()
    }

    fn composer_rows(&self) -> Option<Range<usize>> {
        let (above, below) = self.rows.split_at_checked(self.cursor.1)?;
        if below.first()?.is_shaded {
            // A band has a blank row at each end.
            let top = above.iter().rposition(|row| !row.is_shaded).map_or(0, |plain| plain + 1);
            let end = above.len() + below.iter().take_while(|row| row.is_shaded).count();
            let is_blank = self.rows[top].characters().all(char::is_whitespace);
            return Some(top + 1..end - 1).filter(|rows| is_blank && rows.contains(&above.len()));
        }
        let top = above.iter().rposition(|row| row.is_rule() || row.is_titled_rule())?;
        let bottom = below.iter().position(Row::is_rule).filter(|&rows| rows > 0)?;
        Some(top + 1..above.len() + bottom)
    }
}

impl Row {
    fn characters(&self) -> impl DoubleEndedIterator<Item = char> {
        self.glyphs.iter().map(|glyph| glyph.character)
    }

    fn is_rule(&self) -> bool {
        self.characters().take_while(|&character| character == '─').count() >= SHORTEST_RULE
    }

    /// In a narrow pane, a session's name leaves no more of a rule than its end.
    fn is_titled_rule(&self) -> bool {
        self.characters().rev().take(2).eq(['─', ' '])
    }
}

impl Style {
    fn apply(&mut self, codes: &str) {
        let number = |code: &str| if code.is_empty() { 0 } else { code.parse().unwrap_or(u8::MAX) };
        let mut codes = codes.split(';').map(number);
        while let Some(code) = codes.next() {
            match code {
                0 => *self = Self::default(),
                2 | 22 => self.is_faint = code == 2,
                40..=49 | 100..=107 => self.is_shaded = code != 49,
                _ => {}
            }
            // A colour follows, as an index or as red, green and blue.
            if matches!(code, 38 | 48 | 58) {
                _ = if codes.next() == Some(2) { codes.nth(2) } else { codes.next() }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_marked_box_that_has_the_cursor_and_no_draft_is_empty() {
        let rule = "─".repeat(20);
        for (inside, cursor, expected) in [
            ("❯\u{a0}\x1b[7m \x1b[0m", (2, 1), Composer::Empty),
            ("❯ \x1b[2mAsk anything\x1b[0m", (2, 1), Composer::Empty),
            ("❯ \x1b[7mT\x1b[0;2mry this", (2, 1), Composer::Empty),
            ("❯ \x1b[7ma\x1b[0m", (2, 1), Composer::Filled),
            ("❯ r\x1b[2mun the tests", (3, 1), Composer::Filled),
            ("❯ \x1b[38;2;2;2;2mdraft", (2, 1), Composer::Filled),
            ("❯ \x1b[38;5;2mdraft", (2, 1), Composer::Filled),
            ("❯\n  second line", (2, 1), Composer::Filled),
            ("! ", (2, 1), Composer::NotSeen),
            (" Do you want to proceed?\n❯ 1. Yes", (0, 2), Composer::NotSeen),
            ("❯ ", (2, 2), Composer::NotSeen),
            ("❯ ", (2, 3), Composer::NotSeen),
            ("❯ ", (2, 99), Composer::NotSeen),
        ] {
            let screen = Screen::parse(&format!("{rule}\n{inside}\n{rule}\n$ \n"), cursor);
            assert_eq!(screen.composer('❯'), expected, "{inside:?} at {cursor:?}");
        }
    }

    #[test]
    fn a_band_or_a_rule_that_is_mostly_a_name_bounds_it_too() {
        let band = "\x1b[48;5;237m";
        let rule = "─".repeat(20);
        for (capture, expected) in [
            (format!("old\n{band}\n› \x1b[2mAsk\x1b[0m{band}\n\n\x1b[49mfoot"), Composer::Empty),
            (format!("old\n{band}\n›\n  more\n\n\x1b[49mfoot"), Composer::Filled),
            (format!("old\n{band}Allow?\n›\n\n\x1b[49mfoot"), Composer::NotSeen),
            (format!("old\n\n{band}›\n\x1b[49mfoot"), Composer::NotSeen),
            (format!("old\n long name… ─\n›\n{rule}"), Composer::Empty),
            (format!("old\n long name\n›\n{rule}"), Composer::NotSeen),
        ] {
            let screen = Screen::parse(&capture, (2, 2));
            assert_eq!(screen.composer('›'), expected, "{capture:?}");
            assert_eq!(screen.above_composer().starts_with("old\n"), expected != Composer::NotSeen);
        }
    }
}
