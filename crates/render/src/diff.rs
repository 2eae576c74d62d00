//! What a branch would change.

use anstyle::Style;
use towpath::merge::{Diff, LineCount, Outcome};
use towpath::model::is_unsafe_character;

use crate::sheet::{Sheet, Span};
use crate::style;
use crate::text::{count, some_of};

const PATH_COLUMNS: usize = 60;

/// Each line of a patch, with its style. Tabs and line endings stay, so that it can be applied.
pub fn lines(patch: &str) -> impl Iterator<Item = (Style, String)> {
    let mut is_in_hunk = false;
    patch.split_terminator('\n').map(move |line| {
        is_in_hunk = line.starts_with("@@") || (is_in_hunk && !line.starts_with(['d', 'm']));
        let style = match line {
            _ if is_in_hunk => style::of_diff_line(line),
            _ if line.starts_with("merge ") => style::ATTENTION,
            _ => style::HEADING,
        };
        (style, visible(line))
    })
}

/// A reviewer has to see a character that a terminal would obey or hide.
fn visible(line: &str) -> String {
    let text = line.strip_suffix('\r').unwrap_or(line);
    let mut shown = String::with_capacity(line.len());
    for character in text.chars() {
        if character != '\t' && is_unsafe_character(character) {
            shown += &format!("<U+{:04X}>", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown + &line[text.len()..]
}

pub fn counts(file: &LineCount) -> Vec<Span> {
    let Some((added, removed)) = file.added.zip(file.removed) else {
        return vec![Span::new(style::QUIET, " binary")];
    };
    if added + removed == 0 {
        return vec![Span::new(style::QUIET, " 0")];
    }
    let sides = [(added, style::ADDED, '+'), (removed, style::REMOVED, '-')];
    let changed = sides.into_iter().filter(|(lines, ..)| *lines > 0);
    changed.map(|(lines, style, sign)| Span::new(style, format!(" {sign}{lines}"))).collect()
}

pub fn total(files: &[LineCount]) -> String {
    let added: usize = files.iter().filter_map(|file| file.added).sum();
    let removed: usize = files.iter().filter_map(|file| file.removed).sum();
    format!("{}, +{added} -{removed}", count(files.len(), "file"))
}

pub fn stat(files: &[LineCount]) -> Sheet {
    let name = |file: &LineCount| match &file.renamed_from {
        Some(old) => format!("{old} → {}", file.path),
        None => file.path.to_string(),
    };
    let width = files
        .iter()
        .map(|file| name(file).chars().count())
        .max()
        .unwrap_or_default()
        .min(PATH_COLUMNS);
    let mut sheet = Sheet::default();
    for file in files {
        sheet.spans(
            [vec![Span::new(style::PLAIN, format!("{:width$} ", name(file)))], counts(file)]
                .concat(),
        );
    }
    sheet.say(style::HEADING, total(files));
    sheet
}

/// Why the diff is not all that would land.
pub fn caveats(diff: &Diff) -> Vec<String> {
    let Diff { branch, base, conflicts, held_back, .. } = diff;
    let place =
        if conflicts.is_empty() { String::new() } else { format!(" in {}", some_of(conflicts)) };
    let caveats = [
        (diff.outcome == Outcome::Conflicts).then(|| format!("{branch} conflicts with {base}{place}, so this is what it has changed since they parted")),
        (!held_back.is_empty()).then(|| format!("these are held back, and are left out: {}", some_of(held_back))),
    ];
    caveats.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_keeps_its_tabs_and_line_endings_and_shows_what_would_be_hidden() {
        let patch = "diff --git a/f b/f\n--- a/f\n@@ -1 +1 @@\n--- old\r\n+\tif a\u{202E}\x1b[2J\r b\ndiff --git a/g b/g\n";
        let (styles, text): (Vec<_>, Vec<_>) = lines(patch).unzip();
        assert_eq!(text[3..5], ["--- old\r", "+\tif a<U+202E><U+001B>[2J<U+000D> b"]);
        assert_eq!(
            styles,
            [
                style::HEADING,
                style::HEADING,
                style::ID,
                style::REMOVED,
                style::ADDED,
                style::HEADING
            ]
        );
    }
}
