//! Where a repository's git hooks are.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub(crate) struct GitHooks {
    pub(crate) folder: PathBuf,
    /// The value of `core.hooksPath`.
    pub(crate) setting: Option<PathBuf>,
    /// The checkout that a relative setting starts from.
    pub(crate) checkout: Option<PathBuf>,
    /// Whether that is on another branch than the default one, and so may be from before there were hooks.
    pub(crate) is_off_default: bool,
}

impl GitHooks {
    pub(crate) fn new(
        git_folder: &Path,
        setting: Option<PathBuf>,
        checkout: Option<&Path>,
    ) -> Self {
        let folder = match &setting {
            Some(setting) => checkout.unwrap_or(git_folder).join(setting),
            None => git_folder.join("hooks"),
        };
        Self { folder, setting, checkout: checkout.map(Into::into), is_off_default: false }
    }
}
