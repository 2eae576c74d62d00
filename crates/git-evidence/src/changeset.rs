//! Lines whose writers are wanted: those of a commit, or those that are not committed yet.

use std::path::PathBuf;

use towpath_session_model::Timestamp;

use crate::CommitFacts;
use crate::digest::Digest;

/// A line with fewer letters and digits, such as a brace, says nothing of who wrote it.
const MIN_ALPHANUMERICS: usize = 4;

/// The lines that one commit adds and removes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changeset {
    /// None for work that is not committed.
    pub commit: Option<CommitFacts>,
    /// The files that have changed lines.
    pub files: Vec<ChangedFile>,
}

/// One file of a [`Changeset`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangedFile {
    /// Its path from the top of the repository.
    pub path: PathBuf,
    /// The new lines, in order.
    pub added: Vec<ChangedLine>,
    /// The old ones.
    pub removed: Vec<ChangedLine>,
}

/// One line of a [`ChangedFile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChangedLine {
    /// Its place in the file, counting from 1.
    pub number: u32,
    pub(crate) digest: Digest,
    pub(crate) has_weight: bool,
}

impl ChangedLine {
    /// The line with this text.
    pub fn new(number: u32, text: &str) -> Self {
        let mut alphanumerics = text.chars().filter(|character| character.is_alphanumeric());
        let has_weight = alphanumerics.nth(MIN_ALPHANUMERICS - 1).is_some();
        Self { number, digest: Digest::of_line(text), has_weight }
    }
}

/// The lines of a file as `git blame` gives them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlamedFile {
    /// Where its lines come from.
    pub sources: Vec<LineSource>,
    /// The lines that were asked for, in order.
    pub lines: Vec<BlamedLine>,
}

/// A commit that some lines of a file come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineSource {
    /// None for the lines that are not committed.
    pub commit: Option<CommitFacts>,
    /// The file's path from the top of the repository at that time.
    pub path: PathBuf,
    /// Whether a shallow clone ends at that commit, so that the lines may be older.
    pub is_cut_off: bool,
}

/// One line of a [`BlamedFile`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlamedLine {
    /// An index into its file's sources.
    pub source: usize,
    /// Its place in the file as that commit left it, counting from 1.
    pub original_number: u32,
    /// Its text, without the line end.
    pub text: String,
}

impl BlamedFile {
    /// Far larger than any file that someone reads line by line.
    pub const MAX_BYTES: u64 = 16 << 20;

    /// For each source, the lines that are left of it.
    pub fn changesets(&self) -> Vec<Changeset> {
        let empty = |source: &LineSource| Changeset {
            commit: source.commit.clone(),
            files: vec![ChangedFile { path: source.path.clone(), ..ChangedFile::default() }],
        };
        let mut changesets = Vec::from_iter(self.sources.iter().map(empty));
        for line in &self.lines {
            let added = &mut changesets[line.source].files[0].added;
            added.push(ChangedLine::new(line.original_number, &line.text));
        }
        changesets
    }
}

pub(crate) fn from_seconds(seconds: i64) -> Timestamp {
    Timestamp::from_unix_millis(seconds.saturating_mul(1000))
}
