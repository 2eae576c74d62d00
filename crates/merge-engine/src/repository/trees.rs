//! Comparing and merging trees, many at a time and with no checkout.

use std::collections::BTreeMap;
use std::path::Path;

use towpath_platform::parallel;

use crate::git::{Answer, Runner, fields};
use crate::{MergeError, ObjectId, Outcome, RepoPath, Repository};

/// `git merge-tree` frees little between merges, so one run is given no more than this.
const MERGES_PER_RUN: usize = 100;
const OLDEST_GIT: [u32; 2] = [2, 38];
const PATHS_PER_RUN: usize = 500;

pub(crate) const DIFF_INDEX: [&str; 6] = [
    "diff-index",
    "--cached",
    "-z",
    "--no-renames",
    "--ignore-submodules=none",
    "--ita-invisible-in-index",
];
/// Fewer take less time than starting git does.
const DIFFS_WORTH_A_RUN: usize = 16;
const DIFF_TREE: [&str; 5] = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"];

/// A path that differs between two trees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    pub(crate) path: RepoPath,
    pub(crate) old: Option<Entry>,
    pub(crate) new: Option<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) mode: String,
    pub(crate) id: ObjectId,
}

impl Entry {
    /// Reads a line of `ls-tree` or `ls-files --stage`, which differ in which word the id is.
    pub(super) fn parse(line: &[u8], id_word: usize) -> Option<(RepoPath, Self)> {
        let (facts, path) = line.split_at(line.iter().position(|&byte| byte == b'\t')?);
        let words = Vec::from_iter(str::from_utf8(facts).ok()?.split(' '));
        let entry = Self {
            mode: words[0].to_owned(),
            id: ObjectId::parse(words.get(id_word)?.as_bytes())?,
        };
        Some((RepoPath::from_bytes(&path[1..]), entry))
    }

    pub(crate) fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    /// Not a link, a folder or a submodule.
    pub(crate) fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

/// The input by which `git update-index -z --index-info` gives each path its new entry, or removes it.
pub(crate) fn index_info(changes: impl IntoIterator<Item = Change>) -> Vec<u8> {
    let line = |Change { path, old, new }| {
        let (mode, id) = match (new, old) {
            (Some(Entry { mode, id }), _) => (mode, id),
            (None, old) => ("0".to_owned(), old?.id),
        };
        Some([format!("{mode} {id}\t").as_bytes(), path.as_bytes(), b"\0"].concat())
    };
    changes.into_iter().filter_map(line).flatten().collect()
}

impl Change {
    /// Reads git's raw format: `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`, and then the path.
    fn parse(record: &[u8], path: &[u8]) -> Self {
        let record = String::from_utf8_lossy(record);
        let words: Vec<&str> = record.trim_start_matches(':').split(' ').collect();
        let entry = |side: usize| {
            let mode = words.get(side).filter(|&&mode| mode != "000000")?;
            let id = words.get(side + 2)?;
            Some(Entry { mode: (*mode).to_owned(), id: ObjectId((*id).to_owned()) })
        };
        Self { path: RepoPath::from_bytes(path), old: entry(0), new: entry(1) }
    }

    /// Reads the output of a command that makes one comparison.
    pub(crate) fn all(raw: &[u8]) -> Vec<Self> {
        Vec::from_iter(fields(raw))
            .as_chunks()
            .0
            .iter()
            .map(|[record, path]| Self::parse(record, path))
            .collect()
    }
}

/// What merging two commits gives.
#[derive(Clone, Debug)]
pub(crate) enum Prediction {
    Clean(ObjectId),
    /// The tree has conflict markers in it. Some conflicts have no path.
    Conflicts(ObjectId, Vec<RepoPath>),
    Unknown(String),
}

impl Prediction {
    pub(crate) fn outcome(&self) -> Outcome {
        match self {
            Self::Clean(_) => Outcome::Clean,
            Self::Conflicts(..) => Outcome::Conflicts,
            Self::Unknown(_) => Outcome::Unknown,
        }
    }

    pub(crate) fn tree(&self) -> Option<&ObjectId> {
        match self {
            Self::Clean(tree) | Self::Conflicts(tree, _) => Some(tree),
            Self::Unknown(_) => None,
        }
    }

    pub(crate) fn conflicts(&self) -> &[RepoPath] {
        if let Self::Conflicts(_, paths) = self { paths } else { &[] }
    }

    pub(crate) fn doubt(&self) -> Option<String> {
        if let Self::Unknown(reason) = self { Some(reason.clone()) } else { None }
    }

    /// Reads a tree's id and the paths after it, up to an empty field.
    fn parse<'f>(is_clean: bool, fields: &mut impl Iterator<Item = &'f [u8]>) -> Option<Self> {
        let tree = ObjectId::parse(fields.next()?)?;
        let paths = fields.take_while(|path| !path.is_empty()).map(RepoPath::from_bytes).collect();
        Some(if is_clean { Self::Clean(tree) } else { Self::Conflicts(tree, paths) })
    }
}

impl Repository {
    /// The changes from the first tree of each pair to the second. A renaming is both its paths.
    pub(crate) fn diffs(
        &self,
        pairs: &[(&ObjectId, &ObjectId)],
    ) -> Result<Vec<Vec<Change>>, MergeError> {
        self.diffs_with(pairs, &[])
    }

    /// The same, narrowed by more arguments for `git diff-tree`.
    pub(crate) fn diffs_with(
        &self,
        pairs: &[(&ObjectId, &ObjectId)],
        arguments: &[&str],
    ) -> Result<Vec<Vec<Change>>, MergeError> {
        let share = pairs.len().div_ceil(parallel::threads()).max(DIFFS_WORTH_A_RUN);
        let runs =
            parallel::map(pairs.chunks(share), |pairs| self.diffs_in_one_run(pairs, arguments));
        Ok(runs.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    fn diffs_in_one_run(
        &self,
        pairs: &[(&ObjectId, &ObjectId)],
        arguments: &[&str],
    ) -> Result<Vec<Vec<Change>>, MergeError> {
        let headers: Vec<String> =
            pairs.iter().map(|(old, new)| format!("{old} {new}\n")).collect();
        let runner = self.git(&DIFF_TREE).arg("--stdin").args(arguments).without_index();
        let answer = runner.feed(headers.concat()).answer()?;
        let mut rest = &answer.output.stdout[..];
        let mut diffs = Vec::new();
        for header in &headers {
            // Git passes over a tree that it cannot read, and still exits 0.
            let Some(after) =
                rest.strip_prefix(header.as_bytes()).filter(|_| answer.code() == Some(0))
            else {
                return Err(answer.refusal());
            };
            let mut changes = Vec::new();
            rest = after;
            while rest.starts_with(b":") {
                let mut parts = rest.splitn(3, |&byte| byte == 0);
                let [record, path, after] =
                    std::array::from_fn(|_| parts.next().unwrap_or_default());
                changes.push(Change::parse(record, path));
                rest = after;
            }
            diffs.push(changes);
        }
        Ok(diffs)
    }

    /// The changes from one commit or tree to another.
    pub(crate) fn diff(&self, old: &ObjectId, new: &ObjectId) -> Result<Vec<Change>, MergeError> {
        Ok(Change::all(&self.git(&DIFF_TREE).args([old, new]).arg("--").bytes()?))
    }

    /// The changes that a commit with at most one parent makes.
    pub(crate) fn changes_in(&self, commit: &ObjectId) -> Result<Vec<Change>, MergeError> {
        let runner = self.git(&DIFF_TREE).args(["--root", "--no-commit-id"]);
        Ok(Change::all(&runner.arg(commit).arg("--").bytes()?))
    }

    /// The entries that a commit or tree has at these paths.
    pub(crate) fn entries_at(
        &self,
        tree: &ObjectId,
        paths: &[RepoPath],
    ) -> Result<BTreeMap<RepoPath, Entry>, MergeError> {
        let mut entries = BTreeMap::new();
        for paths in paths.chunks(PATHS_PER_RUN) {
            let list = self.git(&["ls-tree", "-z", "--full-tree"]).option("--literal-pathspecs");
            let listing =
                list.arg(tree).arg("--").args(paths.iter().map(RepoPath::as_path)).bytes()?;
            entries.extend(fields(&listing).filter_map(|line| Entry::parse(line, 2)));
        }
        Ok(entries)
    }

    pub(crate) fn blob(&self, id: &ObjectId) -> Result<Vec<u8>, MergeError> {
        self.git(&["cat-file", "blob"]).arg(id).bytes()
    }

    /// Merges the second commit of each pair into the first, with the attributes in the checkout `site`.
    pub(crate) fn predictions(
        &self,
        site: Option<&Path>,
        pairs: &[(&ObjectId, &ObjectId)],
    ) -> Vec<Prediction> {
        let share = pairs.len().div_ceil(parallel::threads()).clamp(8, MERGES_PER_RUN);
        let runs = parallel::map(pairs.chunks(share), |pairs| self.predict_together(site, pairs));
        runs.into_iter().flatten().collect()
    }

    fn merge_tree(&self, site: Option<&Path>) -> Runner<'_> {
        let arguments = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];
        site.map_or_else(|| self.git(&arguments), |site| self.git_in(site, &arguments))
    }

    fn predict_together(
        &self,
        site: Option<&Path>,
        pairs: &[(&ObjectId, &ObjectId)],
    ) -> Vec<Prediction> {
        let mut predictions = Vec::new();
        while predictions.len() < pairs.len() {
            let lines = pairs[predictions.len()..]
                .iter()
                .map(|(ours, theirs)| format!("{ours} {theirs}\n"));
            let answer =
                self.merge_tree(site).arg("--stdin").feed(lines.collect::<String>()).answer();
            let printed = answer.map(|answer| answer.output.stdout).unwrap_or_default();
            // Only whole records count. Here 1 means clean, the opposite of the exit status.
            let whole = printed.windows(2).rposition(|end| end == b"\0\0").map_or(0, |end| end + 2);
            let mut fields = fields(&printed[..whole]);
            predictions.extend(std::iter::from_fn(|| {
                Prediction::parse(fields.next()? == b"1", &mut fields)
            }));
            // A pair that git cannot merge ends the run, and git 2.38 has no `--stdin` at all.
            let failed = pairs.get(predictions.len());
            predictions
                .extend(failed.map(|(ours, theirs)| self.predict(site, ours.as_str(), theirs)));
        }
        predictions
    }

    /// Conflict markers are labelled with `ours` as it is given, which may be `HEAD`.
    pub(crate) fn predict(&self, site: Option<&Path>, ours: &str, theirs: &ObjectId) -> Prediction {
        match self.merge_tree(site).arg(ours).arg(theirs).answer() {
            // A bad commit also exits 1, and then no tree is printed.
            Ok(answer) => (answer.code().filter(|code| matches!(code, 0 | 1)))
                .and_then(|code| Prediction::parse(code == 0, &mut fields(&answer.output.stdout)))
                .unwrap_or_else(|| Prediction::Unknown(self.explain(&answer))),
            Err(error) => Prediction::Unknown(error.to_string()),
        }
    }

    /// Whether the merge that is open in a checkout has a conflict other than in a file's lines. One
    /// over folders leaves no path unmerged.
    pub(crate) fn has_conflict_beyond_lines(&self, checkout: &Path) -> Result<bool, MergeError> {
        let answer = self
            .git_in(checkout, &["merge-tree", "--write-tree", "-z", "HEAD", "MERGE_HEAD"])
            .answer()?;
        // These are git's stable names for kinds of conflict, which it does not translate. The
        // sentences beside them end in a newline.
        let is_other =
            |kind: &[u8]| kind.starts_with(b"CONFLICT") && !kind.starts_with(b"CONFLICT (content");
        Ok(answer.code() != Some(1)
            || fields(&answer.output.stdout)
                .any(|field| is_other(field) && !field.ends_with(b"\n")))
    }

    fn is_partial_clone(&self) -> bool {
        self.git(&["config", "--get-regexp", r"^remote\..*\.promisor$"]).done().is_ok()
    }

    fn explain(&self, answer: &Answer) -> String {
        let printed = self.git(&["version"]).text().unwrap_or_default();
        let version = printed.split(' ').nth(2).unwrap_or_default();
        let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
        if !numbers.is_empty() && numbers[..] < OLDEST_GIT[..] {
            format!("it takes git 2.38 or later, and this is {version}")
        } else if self.is_offline && self.is_partial_clone() {
            "this partial clone lacks files that it needs, and a preview fetches nothing".to_owned()
        } else {
            format!("git says: {}", answer.message())
        }
    }
}
