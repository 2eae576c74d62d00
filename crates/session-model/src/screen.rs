//! What a terminal shows, and what that says of the box that a person types prompts in.

const SHORTEST_RULE: usize = 10;

/// The visible rows of a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screen {
    rows: Vec<Vec<Glyph>>,
    /// Its column and its row.
    cursor: (usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Glyph {
    character: char,
    is_faint: bool,
}

/// The state of the box that a person types prompts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Composer {
    /// It has the cursor, and no text.
    Empty,
    /// It has the cursor, and a draft.
    Filled,
    /// Keys may go somewhere else, such as to a dialog or a shell.
    NotSeen,
}

impl Screen {
    /// Reads lines of text with ANSI colours. The cursor is a column and a row, from 0.
    pub fn parse(capture: &str, cursor: (usize, usize)) -> Self {
        let mut is_faint = false;
        let mut row = |line: &str| {
            let (mut glyphs, mut rest) = (Vec::new(), line);
            while let Some(character) = rest.chars().next() {
                if let Some((codes, after)) =
                    rest.strip_prefix("\x1b[").and_then(|style| style.split_once('m'))
                {
                    (is_faint, rest) = (is_faint_after(codes, is_faint), after);
                } else {
                    glyphs.push(Glyph { character, is_faint });
                    rest = &rest[character.len_utf8()..];
                }
            }
            glyphs
        };
        Self { rows: capture.lines().map(&mut row).collect(), cursor }
    }

    /// The state of a composer that lies between two rules and begins with `mark`. Faint text in it is
    /// a suggestion, which nobody has typed.
    pub fn composer(&self, mark: char) -> Composer {
        let Some(glyphs) = self
            .between_rules()
            .filter(|glyphs| glyphs.first().is_some_and(|first| first.character == mark))
        else {
            return Composer::NotSeen;
        };
        let text: Vec<&Glyph> =
            glyphs[1..].iter().filter(|glyph| !glyph.character.is_whitespace()).collect();
        // A drawn cursor covers a suggestion's first letter, which is then not faint.
        let covered = usize::from(text.len() > 1);
        let is_blank = self.cursor.0 <= 2 && text[covered..].iter().all(|glyph| glyph.is_faint);
        if is_blank { Composer::Empty } else { Composer::Filled }
    }

    fn between_rules(&self) -> Option<Vec<Glyph>> {
        let is_rule = |row: &Vec<Glyph>| {
            row.iter().take_while(|glyph| glyph.character == '─').count() >= SHORTEST_RULE
        };
        let (above, below) = self.rows.split_at_checked(self.cursor.1)?;
        let (top, bottom) = (
            above.iter().rposition(is_rule)?,
            below.iter().position(is_rule).filter(|&rows| rows > 0)?,
        );
        Some(self.rows[top + 1..above.len() + bottom].concat())
    }
}

fn is_faint_after(codes: &str, mut is_faint: bool) -> bool {
    let mut codes = codes.split(';');
    while let Some(code) = codes.next() {
        match code {
            "" | "0" | "22" => is_faint = false,
            "2" => is_faint = true,
            // A colour follows, as an index or as red, green and blue.
            "38" | "48" | "58" => {
                _ = if codes.next() == Some("2") { codes.nth(2) } else { codes.next() }
            }
            _ => {}
        }
    }
    is_faint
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
}
