//! The files of a checkout that decide what its git hooks do, and consent to changes in them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::repository::{Change, GitHooks, Layout, Worktree};
use crate::{Blocker, BranchName, MergeError, RepoPath, Repository, Surroundings};

/// How the names begin of the files in which hook managers look up what to run.
const MANAGER_FILES: [&str; 9] = [
    ".huskyrc",
    ".lefthook",
    ".lintstagedrc",
    ".overcommit",
    ".pre-commit-config.",
    ".simple-git-hooks",
    "lefthook",
    "lint-staged.config.",
    "prek.toml",
];
/// The word after one of these is a script that is run.
const RUNNERS: [&str; 19] = [
    ".", "&&", "||", "bash", "entry:", "exec", "if", "!", "node", "perl", "python", "python3",
    "ruby", "run", "run:", "sh", "source", "tsx", "zsh",
];
const PACKAGE_FILE: &str = "package.json";
/// The members of that file in which hook managers look up what to run.
const PACKAGE_MEMBERS: [&str; 4] = ["husky", "lint-staged", "nano-staged", "simple-git-hooks"];

#[derive(Default)]
pub(crate) struct HookFiles {
    /// The hooks themselves, and their folder.
    places: Vec<PathBuf>,
    /// The scripts that they name. Like a manager's files, these are found from where a hook runs.
    scripts: BTreeSet<PathBuf>,
    has_hooks: bool,
    /// All that the hooks, their managers' settings and those scripts say.
    text: String,
}

impl GitHooks {
    /// Their folder from the top of the checkout, if it is in there.
    pub(crate) fn place(&self) -> Option<&Path> {
        let place = match &self.checkout {
            Some(checkout) => self.scripts_folder().strip_prefix(checkout).ok()?,
            None => self.setting.as_deref().filter(|setting| setting.is_relative())?,
        };
        Some(place).filter(|place| place.parent().is_some() && !place.starts_with(".git"))
    }

    pub(super) fn files(&self) -> HookFiles {
        let mut files = HookFiles {
            places: Vec::from_iter(self.place().map(Into::into)),
            ..HookFiles::default()
        };
        let mut unread = Vec::new();
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        for hook in names.filter(|name| !name.contains('.') && self.has(name)) {
            let file = self.scripts_folder().join(hook);
            let linked = || {
                Some(
                    file.canonicalize()
                        .ok()?
                        .strip_prefix(self.checkout.as_ref()?)
                        .ok()?
                        .to_owned(),
                )
            };
            files.places.extend(linked().filter(|place| !place.starts_with(".git")));
            unread.push(file);
            files.has_hooks = true;
        }
        let checkout = self.checkout.as_ref().filter(|_| files.has_hooks);
        let at_top = checkout.iter().flat_map(|top| top.read_dir()).flatten().flatten();
        unread.extend(
            at_top
                .filter(|entry| is_managers(entry.file_name().as_encoded_bytes()))
                .map(|entry| entry.path()),
        );
        while let Some(file) = unread.pop() {
            let text = fs::read_to_string(&file).unwrap_or_default();
            for script in scripts_named_in(&text) {
                let is_shell = script
                    .extension()
                    .is_none_or(|extension| extension == "sh" || extension == "bash");
                if files.scripts.insert(script.clone()) && is_shell {
                    unread.extend(
                        checkout
                            .map(|top| top.join(&script))
                            .filter(|path| script.is_relative() && path.is_file()),
                    );
                }
            }
            files.text += &text;
        }
        files
    }
}

impl HookFiles {
    pub(super) fn among<'p>(&self, paths: impl IntoIterator<Item = &'p RepoPath>) -> Vec<RepoPath> {
        let is_hook = |path: &Path| {
            self.places.iter().any(|place| path.starts_with(place) || place.starts_with(path))
        };
        let found =
            paths.into_iter().filter(|path| is_hook(path.as_path()) || self.is_read_by_hooks(path));
        Vec::from_iter(BTreeSet::from_iter(found.cloned()))
    }

    fn is_read_by_hooks(&self, path: &RepoPath) -> bool {
        let is_run = path.as_path().ancestors().any(|place| self.scripts.contains(place));
        is_run || (self.has_hooks && is_managers(path.as_bytes()))
    }

    /// What a `package.json` tells the hooks: their managers' settings, and the scripts that they name.
    fn settings_in(&self, package: &[u8]) -> Vec<Value> {
        let package: Value = serde_json::from_slice(package).unwrap_or_default();
        let words = BTreeSet::from_iter(self.text.split_whitespace());
        let scripts = package["scripts"].as_object().into_iter().flatten();
        let named =
            scripts.filter(|(name, _)| words.contains(name.as_str())).map(|(_, script)| script);
        PACKAGE_MEMBERS.iter().map(|member| &package[member]).chain(named).cloned().collect()
    }
}

fn is_managers(name: &[u8]) -> bool {
    MANAGER_FILES.iter().any(|start| name.starts_with(start.as_bytes()))
}

impl Repository {
    /// The hooks for a commit on `branch`. If it has changed them and nobody consents, they are the
    /// user's own, or where those would read the changes, the commit is blocked.
    pub(crate) fn hooks_for(
        &self,
        layout: &Layout,
        branch: &BranchName,
        base: Option<&BranchName>,
        surroundings: &dyn Surroundings,
    ) -> Result<GitHooks, MergeError> {
        let worktree = layout.checkout(branch);
        let mut hooks = layout.git_hooks.clone();
        if let Some(worktree) = worktree.filter(|_| hooks.are_elsewhere()) {
            hooks = hooks.in_checkout(&worktree.path);
        }
        let mut files = hooks.files();
        let Some(base) = base.filter(|_| files.has_hooks || !files.places.is_empty()) else {
            return Ok(hooks);
        };

        let tip = &layout.tip(branch).id;
        let trunk = &layout.base_tip(&layout.bottom_of_stack(base)).id;
        let fork_point = self.merge_base(trunk, tip)?;
        let mut touched = match &fork_point {
            Some(fork_point) => Change::paths(&self.diff(fork_point, tip)?),
            None => BTreeSet::new(),
        };
        if let Some(worktree) = worktree {
            touched.extend(self.uncommitted_paths(worktree, &hooks)?);
        }
        if let Some((worktree, fork_point)) = worktree.zip(fork_point).filter(|_| files.has_hooks)
            && touched.contains(Path::new(PACKAGE_FILE))
        {
            let before = self
                .git(&["cat-file", "blob", &format!("{fork_point}:{PACKAGE_FILE}")])
                .bytes()
                .unwrap_or_default();
            let now = fs::read(worktree.path.join(PACKAGE_FILE)).unwrap_or_default();
            if files.settings_in(&before) != files.settings_in(&now) {
                files.scripts.insert(PACKAGE_FILE.into());
            }
        }
        let paths = files.among(&touched);
        if paths.is_empty() {
            return Ok(hooks);
        }
        if surroundings.trusts_hooks(&paths) {
            return Ok(worktree.map_or(hooks.clone(), |worktree| hooks.in_checkout(&worktree.path)));
        }
        let has_no_others =
            worktree.is_some_and(|worktree| hooks.checkout.as_ref() == Some(&worktree.path));
        if has_no_others || paths.iter().any(|path| files.is_read_by_hooks(path)) {
            return Err(Blocker::UntrustedHooks { paths }.into());
        }
        Ok(hooks)
    }

    /// With the ignored files at the top, such as `lefthook-local.yml`, that the user has no copy of.
    fn uncommitted_paths(
        &self,
        worktree: &Worktree,
        hooks: &GitHooks,
    ) -> Result<Vec<RepoPath>, MergeError> {
        let checkout = &worktree.path;
        let edits = [self.dirt(checkout)?.edits, self.hidden_edits(checkout)?].concat();
        let read = |checkout: &Path, path: &RepoPath| fs::read(checkout.join(path.as_path())).ok();
        let is_own = |path: &RepoPath| {
            path.as_path().iter().count() == 1
                && is_managers(path.as_bytes())
                && read(checkout, path)
                    != hooks.checkout.as_ref().and_then(|users| read(users, path))
        };
        let ignored = self.ignored(checkout)?.into_iter().filter(is_own);
        Ok(edits.into_iter().map(|edit| edit.path).chain(ignored).collect())
    }
}

/// The relative paths that a shell script runs, as far as its words show. A folder stands for all in it.
fn scripts_named_in(script: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for line in script.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let mut is_run = true;
        for word in line.split_whitespace() {
            let plain = word.replace(['"', '\'', ';', ',', '}'], "");
            let looped = plain
                .strip_suffix("/*")
                .filter(|folder| folder.ends_with(".d") || folder.contains("hook"));
            let plain = looped.unwrap_or(&plain);
            let below_top = plain.rsplit_once(")/").map(|(_, path)| path);
            let has_path = plain.contains(['/', '.']) && !plain.starts_with('-');
            if let Some(path) = below_top.or(looped).or(Some(plain).filter(|_| is_run && has_path))
            {
                let path = Path::new(path.trim_start_matches("./"));
                // Alone, a word could be a folder of sources.
                found.extend(
                    path.file_name().filter(|_| !plain.ends_with('/')).map(|_| path.to_owned()),
                );
            }
            let is_option = word.starts_with('-') && word.len() > 1;
            is_run = RUNNERS.contains(&word) || word.ends_with(';') || (is_run && is_option);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_a_hook_only_reads_is_not_one_that_it_runs() {
        let hook = r#"#!/bin/sh
            grep -q debugger src/app.js && ./tools/lint.sh
            exec python3 -u check.py src/main.py
            for own in tools/hooks.d/* src/*; do . ./ ; done
              entry: tools/types.sh
            "$(git rev-parse --show-toplevel)/scripts/pre-commit" "$@""#;
        assert_eq!(
            scripts_named_in(hook),
            ["tools/lint.sh", "check.py", "tools/hooks.d", "tools/types.sh", "scripts/pre-commit"]
                .map(PathBuf::from)
        );
    }
}
