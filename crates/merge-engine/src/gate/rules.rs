//! What one commit's `.gitignore` and `.gitattributes` files say of some paths, with no checkout of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use tempfile::TempDir;

use crate::git::{Runner, fields};
use crate::repository::temporary_folder;
use crate::{MergeError, ObjectId, RepoPath, Repository};

pub(super) const IGNORE_FILE: &str = ".gitignore";
const ATTRIBUTES_FILE: &str = ".gitattributes";

/// The filters that must never be skipped, each with how its output begins.
const KNOWN_FILTERS: [(&str, &[u8]); 2] =
    [("lfs", b"version https://git-lfs"), ("git-crypt", b"\0GITCRYPT")];

pub(super) fn filter_signature(filter: &str) -> Option<&'static [u8]> {
    KNOWN_FILTERS.iter().find(|(name, _)| filter.starts_with(name)).map(|(_, start)| *start)
}

impl Repository {
    /// Those of the `paths` that a commit or tree ignores.
    pub(super) fn ignored_at(
        &self,
        commit: &ObjectId,
        paths: &[&RepoPath],
    ) -> Result<BTreeSet<RepoPath>, MergeError> {
        let Some(folder) = self.rule_files(commit, IGNORE_FILE, paths)? else {
            return Ok(BTreeSet::new());
        };
        // Otherwise a name that begins with `:` would be read as magic.
        let plain = paths.iter().flat_map(|path| [b"./", path.as_bytes(), b"\0"].concat());
        let check = self.git_with_rules(&folder, &["check-ignore", "--no-index", "-z", "--stdin"]);
        let answer = check.feed(Vec::from_iter(plain)).answer()?;
        if !matches!(answer.code(), Some(0 | 1)) {
            return Err(answer.refusal());
        }
        let ignored = fields(&answer.output.stdout).filter_map(|path| path.strip_prefix(b"./"));
        Ok(ignored.map(RepoPath::from_bytes).collect())
    }

    /// The value that a commit or tree gives an attribute, for those of the `paths` that have one.
    pub(super) fn attribute_at(
        &self,
        commit: &ObjectId,
        attribute: &str,
        paths: &[&RepoPath],
    ) -> Result<BTreeMap<RepoPath, String>, MergeError> {
        match self.rule_files(commit, ATTRIBUTES_FILE, paths)? {
            Some(folder) => values(self.git_with_rules(&folder, &CHECK_ATTR), attribute, paths),
            None => Ok(BTreeMap::new()),
        }
    }

    /// A folder with just the files of this name that bear on `paths`, unless there are none.
    fn rule_files(
        &self,
        commit: &ObjectId,
        name: &str,
        paths: &[&RepoPath],
    ) -> Result<Option<TempDir>, MergeError> {
        let folders =
            BTreeSet::from_iter(paths.iter().flat_map(|path| path.as_path().ancestors().skip(1)));
        let wanted = Vec::from_iter(folders.iter().map(|folder| RepoPath::from(folder.join(name))));
        let mut found = self.entries_at(commit, &wanted)?;
        found.retain(|_, entry| entry.is_file());
        if found.is_empty() {
            return Ok(None);
        }
        let folder = temporary_folder()?;
        for (path, entry) in found {
            let file = folder.path().join(path.as_path());
            let rules = self.blob(&entry.id)?;
            fs::create_dir_all(file.parent().unwrap_or(folder.path()))
                .and_then(|()| fs::write(&file, rules))
                .map_err(MergeError::at(&file))?;
        }
        Ok(Some(folder))
    }

    fn git_with_rules(&self, folder: &TempDir, arguments: &[&str]) -> Runner<'_> {
        self.git_in(folder.path(), arguments)
            .variable("GIT_DIR", &self.common)
            .variable("GIT_WORK_TREE", folder.path())
            .without_index()
    }
}

pub(super) const CHECK_ATTR: [&str; 3] = ["check-attr", "-z", "--stdin"];

/// Asks a `git check-attr` for one attribute.
pub(super) fn values(
    check_attr: Runner<'_>,
    attribute: &str,
    paths: &[&RepoPath],
) -> Result<BTreeMap<RepoPath, String>, MergeError> {
    let printed =
        check_attr.arg(attribute).feed(RepoPath::terminated(paths.iter().copied())).bytes()?;
    let printed = Vec::from_iter(fields(&printed));
    let has_value =
        |[_, _, value]: &&[&[u8]; 3]| !matches!(*value, b"unspecified" | b"unset" | b"set");
    let value = |[path, _, value]: &[&[u8]; 3]| {
        (RepoPath::from_bytes(path), String::from_utf8_lossy(value).into_owned())
    };
    Ok(printed.as_chunks().0.iter().filter(has_value).map(value).collect())
}
