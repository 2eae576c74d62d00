//! Which instruction files apply to a client, and what is wrong with them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use towpath_prompt_state::{
    ClientContext, Disk, InstructionRules, Instructions, LoadError, Options, Report, Workspace,
};
use towpath_session_model::Harness;

use crate::{Finding, FindingKind, findings, missing_from_worktree};

/// A harness, and how it treats instruction files.
#[derive(Clone)]
pub struct HarnessRules {
    /// The harness.
    pub harness: Harness,
    /// Its rules.
    pub rules: Arc<dyn InstructionRules>,
}

/// Looks at a workspace by one harness's rules, or with none, by Towpath's own.
pub struct Survey<'a> {
    /// Towpath's own rules.
    pub options: &'a Options,
    /// Takes a checkout and a file in it.
    pub is_ignored_by_git: &'a dyn Fn(&Path, &Path) -> bool,
}

impl Survey<'_> {
    /// The files that would be loaded.
    pub fn load(
        &self,
        harness: Option<&HarnessRules>,
        client: &ClientContext,
    ) -> Result<Report, LoadError> {
        if let Some(harness) = harness {
            return harness.rules.predict(client);
        }
        let mut instructions =
            Instructions::load(&Disk, client.workspace.clone(), self.options.clone())?;
        for (_, path) in &client.touches {
            instructions.touch(&Disk, path)?;
        }
        Ok(instructions.report().clone())
    }

    /// What is wrong by any of these rules, each thing once.
    pub fn findings<'r>(
        &self,
        readers: impl IntoIterator<Item = Option<&'r HarnessRules>>,
        client: &ClientContext,
    ) -> Vec<Finding> {
        let mut all = Vec::new();
        for finding in readers.into_iter().flat_map(|harness| self.findings_for(harness, client)) {
            if !all.contains(&finding) {
                all.push(finding);
            }
        }
        all
    }

    fn findings_for(&self, harness: Option<&HarnessRules>, client: &ClientContext) -> Vec<Finding> {
        let name = harness.map(|known| &known.harness);
        let report = match self.load(harness, client) {
            Ok(report) => report,
            Err(error) => {
                let message = format!(
                    "what {} loads is unknown: {error}",
                    name.map_or("the model", Harness::as_str)
                );
                return vec![Finding::new(FindingKind::Other, &client.workspace.cwd, message)];
            }
        };
        let load = |there: &ClientContext| self.load(harness, there).ok();
        [
            findings(&report, name),
            missing_from_worktree(client, &report, load, self.is_ignored_by_git),
        ]
        .concat()
    }
}

/// The file that a user in `cwd` means by a path. A relative one is from the workspace's folder, unless
/// it or its folder is only found from `cwd`. A folder stands for a file in it.
pub fn touched_file(workspace: &Workspace, cwd: &Path, path: &Path) -> PathBuf {
    let [from_workspace, from_cwd] =
        [&workspace.cwd, cwd].map(|from| workspace.resolve(&Disk, &from.join(path)));
    let doubt = |path: &PathBuf| {
        (
            !path.starts_with(&workspace.root),
            !path.exists(),
            !path.parent().is_some_and(Path::exists),
        )
    };
    let likelier = std::cmp::min_by_key(from_workspace, from_cwd, doubt);
    if likelier.is_dir() { workspace.resolve(&Disk, &likelier.join("any")) } else { likelier }
}

/// A finding, if a touched file is not in the checkout at `root`.
pub fn outside_checkout(file: &Path, root: &Path) -> Option<Finding> {
    let mut folders = file.ancestors().take_while(|above| *above != root);
    let is_outside = !file.starts_with(root) || folders.any(|above| above.join(".git").exists());
    is_outside.then(|| {
        Finding::about(file, "it is outside this checkout, so its own rules are not listed")
    })
}
