//! What a tool call does to the lines of one file.

use serde::Deserialize;
use similar::{Algorithm, DiffTag};

use crate::Text;
use crate::json::Json;

/// A change to one file. It took place only if its call's [`Receipt`](crate::Receipt) is a success.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FileEdit<'a> {
    /// The id of the call.
    pub call: Text<'a>,
    /// The file, under the name that it has afterwards.
    pub path: Text<'a>,
    /// The folder that a relative path starts from.
    pub cwd: Text<'a>,
    /// What changes.
    pub change: Change<'a>,
    /// Whether this is the harness's record of what changed, which replaces what the call asked for.
    pub is_recorded: bool,
}

impl<'a> FileEdit<'a> {
    /// A change that a call asks for.
    pub fn new(call: Text<'a>, path: Text<'a>, cwd: Text<'a>, change: Change<'a>) -> Self {
        Self { call, path, cwd, change, is_recorded: false }
    }

    /// The same as the harness's own record.
    #[must_use]
    pub fn recorded(self) -> Self {
        Self { is_recorded: true, ..self }
    }
}

/// The forms in which harnesses store a change.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    /// One text takes the place of another. A new file has no old text, and a deleted one no new.
    Replace {
        /// The text before.
        old: Text<'a>,
        /// The text after.
        new: Text<'a>,
    },
    /// The hunks of a unified diff, with no file header.
    Diff(Text<'a>),
    /// The same as an array of the objects that JavaScript's `diff` package makes.
    Hunks(Json<'a>),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Hunk<'a> {
    #[serde(borrow)]
    old_start: Json<'a>,
    old_lines: Json<'a>,
    new_start: Json<'a>,
    new_lines: Json<'a>,
    lines: Vec<Text<'a>>,
}

/// One line of a [`Change`], without its sign and its line end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiffLine<'a> {
    /// The `@@` line that begins a hunk.
    Header(&'a str),
    /// It stays.
    Context(&'a str),
    /// It is new.
    Added(&'a str),
    /// It goes.
    Removed(&'a str),
}

impl<'a> DiffLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        match line.as_bytes().first() {
            Some(b'+') => Some(Self::Added(&line[1..])),
            Some(b'-') => Some(Self::Removed(&line[1..])),
            Some(b' ') => Some(Self::Context(&line[1..])),
            Some(b'@') => Some(Self::Header(line)),
            None => Some(Self::Context("")),
            Some(_) => None,
        }
    }
}

impl Change<'_> {
    /// Hands `take` the lines of this change as a unified diff has them.
    pub fn for_each_line(self, mut take: impl FnMut(DiffLine<'_>)) {
        match self {
            Self::Replace { old, new } => compare(&old.decode(), &new.decode(), take),
            Self::Diff(diff) => diff.decode().lines().filter_map(DiffLine::parse).for_each(take),
            Self::Hunks(hunks) => {
                for hunk in hunks.read::<Vec<Hunk<'_>>>() {
                    take(DiffLine::Header(&hunk.header()));
                    for line in &hunk.lines {
                        DiffLine::parse(&line.decode()).map(&mut take);
                    }
                }
            }
        }
    }
}

impl Hunk<'_> {
    fn header(&self) -> String {
        let [old_start, old_lines, new_start, new_lines] =
            [self.old_start, self.old_lines, self.new_start, self.new_lines]
                .map(|number| number.integer().unwrap_or_default());
        format!("@@ -{old_start},{old_lines} +{new_start},{new_lines} @@")
    }
}

/// Past this many lines on both sides, aligning them could take seconds, so none is taken to stay.
const MAX_LINES_ALIGNED: usize = 4096;

fn compare(old: &str, new: &str, mut take: impl FnMut(DiffLine<'_>)) {
    let old = Vec::from_iter(old.lines());
    let new = Vec::from_iter(new.lines());
    take(DiffLine::Header("@@"));
    if old.len().min(new.len()) > MAX_LINES_ALIGNED {
        old.iter().for_each(|line| take(DiffLine::Removed(line)));
        new.iter().for_each(|line| take(DiffLine::Added(line)));
        return;
    }
    for step in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, old_range, new_range) = step.as_tag_tuple();
        if tag == DiffTag::Equal {
            old[old_range].iter().for_each(|line| take(DiffLine::Context(line)));
        } else {
            old[old_range].iter().for_each(|line| take(DiffLine::Removed(line)));
            new[new_range].iter().for_each(|line| take(DiffLine::Added(line)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(change: Change<'_>) -> String {
        let mut lines = Vec::new();
        change.for_each_line(|line| lines.push(format!("{line:?}")));
        lines[1..].join(" ")
    }

    #[test]
    fn every_form_of_a_change_gives_the_same_lines() {
        let expected = r#"Context("a") Removed("b") Added("--c") Context("d")"#;
        let replace = Change::Replace { old: "a\r\nb\r\nd".into(), new: "a\n--c\nd\n".into() };
        assert_eq!(lines(replace), expected);
        let diff = "@@ -1,3 +1,3 @@\n a\n-b\n+--c\n d\n\\ No newline at end of file\n";
        assert_eq!(lines(Change::Diff(diff.into())), expected);
        let hunks = Json::from(r#"[{"lines": [" a", "-b", "+--c", " d"]}]"#);
        assert_eq!(lines(Change::Hunks(hunks)), expected);
    }
}
