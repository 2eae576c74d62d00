//! Finding what deleting a branch and its worktree would lose.

use std::fs;
use std::path::{Path, PathBuf};

use crate::build_folders::BUILD_FOLDERS;
use crate::repository::{HALF_MADE, Layout, Worktree, files_below};
use crate::{
    Agent, Blocker, BranchName, Edit, EditKind, Loss, MergeError, Operation, RepoPath, Repository,
    Request, Standing, Surroundings,
};

/// What tools make again by themselves, besides the build folders and whatever has a `CACHEDIR.TAG`.
const CACHES: [&str; 28] = [
    ".angular",
    ".astro",
    ".cache",
    ".coverage",
    ".dart_tool",
    ".docusaurus",
    ".DS_Store",
    ".eslintcache",
    ".gradle",
    ".hypothesis",
    ".mypy_cache",
    ".nox",
    ".nuxt",
    ".nyc_output",
    ".parcel-cache",
    ".phpunit.cache",
    ".phpunit.result.cache",
    ".pytest_cache",
    ".ruff_cache",
    ".sass-cache",
    ".stylelintcache",
    ".swc",
    ".tox",
    ".vite",
    ".zig-cache",
    "__pycache__",
    "htmlcov",
    "next-env.d.ts",
];
const CACHE_EXTENSIONS: [&str; 3] = ["egg-info", "pyc", "tsbuildinfo"];
/// Source folders have this name too, so it is a tool's only where git ignores it.
const IGNORED_CACHE: &str = "coverage";

fn is_cache(checkout: &Path, path: &Path) -> bool {
    CACHES.iter().any(|name| path.ends_with(name))
        || CACHE_EXTENSIONS.iter().any(|known| path.extension() == Some(known.as_ref()))
        || checkout.join(path).join("CACHEDIR.TAG").is_file()
}

impl Repository {
    /// Every reason not to delete a branch and its worktree. This changes nothing.
    pub fn losses(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<Loss>, MergeError> {
        if self.branch_being_deleted().as_ref() == Some(&request.branch) {
            return Ok(Vec::new());
        }
        self.read_only()?.losses_in(&self.layout()?, request, surroundings)
    }

    fn losses_in(
        &self,
        layout: &Layout,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<Loss>, MergeError> {
        let (branch, base) = layout.resolve(request)?;
        let mut losses = Vec::from_iter(self.unlanded_commits(layout, &branch, &base)?);
        losses.extend(layout.holds(&branch).into_iter().filter_map(|blocker| match blocker {
            Blocker::InProgress { operation: Operation::Merge, .. } => Some(Loss::OpenMerge),
            Blocker::CheckoutUnusable { problem, .. } if problem == HALF_MADE => None,
            Blocker::CheckoutUnusable { checkout, .. } if !checkout.exists() => {
                Some(Loss::MissingWorktree(checkout))
            }
            blocker => Some(Loss::Held(blocker)),
        }));
        if let Some(other) = layout.same_but_for_case(&branch)
            && self.ignores_case()?
        {
            losses.push(Loss::SameButForCase(other.clone()));
        }
        let mut add = |applies: bool, loss: Loss| losses.extend(applies.then_some(loss));
        let children = layout.children_of(&branch);
        add(
            !children.is_empty() && !layout.landed_parents.contains_key(&branch),
            Loss::Dependents(children),
        );
        add(
            layout.checkouts(&branch).any(|worktree| worktree.is_locked && !worktree.is_half_made),
            Loss::Locked,
        );
        let Some(worktree) = layout.checkout(&branch) else { return Ok(losses) };

        let (unseen, running): (Vec<_>, Vec<_>) =
            surroundings.agents_in(&worktree.path).into_iter().partition(|agent| agent.is_unseen);
        let names = |agents: Vec<Agent>| agents.into_iter().map(|agent| agent.name).collect();
        add(worktree.is_main, Loss::MainCheckout);
        add(!running.is_empty(), Loss::Agents(names(running)));
        add(!unseen.is_empty(), Loss::UnseenAgents(names(unseen)));
        if !worktree.is_main {
            let main = layout.main_checkout().map(|worktree| worktree.path.as_path());
            let submodules = self.submodules_with_only_copy(&worktree.path, main)?;
            add(!submodules.is_empty(), Loss::Submodules(submodules));
            let files = self.unsaved_files(main, worktree)?;
            add(!files.is_empty(), Loss::Files(files));
        }
        Ok(losses)
    }

    fn unlanded_commits(
        &self,
        layout: &Layout,
        branch: &BranchName,
        base: &BranchName,
    ) -> Result<Option<Loss>, MergeError> {
        let range = format!("{}..{}", layout.base_tip(base).id, layout.tip(branch).id);
        let listing =
            self.git(&["rev-list", "--no-commit-header", "--format=%h %s", &range, "--"]).text()?;
        let request = Request {
            base: Some(base.clone()),
            with_leftovers: false,
            ..Request::new(branch.clone())
        };
        if listing.is_empty()
            || self.assess(layout, &[request], &crate::Unattended)?.remove(0)?.standing
                != Standing::Unlanded
        {
            return Ok(None);
        }
        Ok(Some(Loss::Commits {
            base: base.clone(),
            commits: listing.lines().map(str::to_owned).collect(),
        }))
    }

    /// With the ignored files, and the edits that git was told not to see.
    fn unsaved_files(
        &self,
        main: Option<&Path>,
        worktree: &Worktree,
    ) -> Result<Vec<Edit>, MergeError> {
        let repository = self;
        let checkout = worktree.path.as_path();
        let is_disposable = |path: &Path| {
            let is_output =
                BUILD_FOLDERS.iter().chain([&IGNORED_CACHE]).any(|name| path.ends_with(name));
            is_cache(checkout, path) || (is_output && checkout.join(path).is_dir())
        };
        let is_copy = |file: &PathBuf| {
            main.is_some_and(|main| has_copy_outside(checkout, file, &main.join(file)))
        };
        let lost = |path: RepoPath| match files_below(checkout, path.as_path()) {
            // A repository inside a build folder is no build output.
            files if is_disposable(path.as_path()) => files.iter().find_map(|file| {
                file.ancestors().find(|inner| inner.ends_with(".git"))?.parent().map(RepoPath::from)
            }),
            files => (!files.iter().all(is_copy)).then_some(path),
        };
        let ignored = repository
            .ignored(checkout)?
            .into_iter()
            .filter_map(lost)
            .map(|path| Edit { path, kind: EditKind::Ignored });
        let mut edits =
            [repository.dirt(checkout)?.edits, repository.hidden_edits(checkout)?].concat();
        if worktree.is_half_made {
            edits.retain(|edit| edit.kind == EditKind::Untracked);
        }
        let is_in_cache = |path: &Path| {
            let mut places = path.ancestors().filter(|place| place.file_name().is_some());
            places.any(|place| is_cache(checkout, place)) && !checkout.join(path).is_dir()
        };
        edits.retain(|edit| edit.kind != EditKind::Untracked || !is_in_cache(edit.path.as_path()));
        edits.extend(ignored);
        Ok(edits)
    }
}

/// Whether a file of the checkout is only a link, or has the bytes of an `original` that will outlive it.
fn has_copy_outside(checkout: &Path, file: &Path, original: &Path) -> bool {
    let file = checkout.join(file);
    if file.is_symlink() {
        return true;
    }
    let size =
        |path: &Path| path.metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len());
    original.canonicalize().is_ok_and(|real| !real.starts_with(checkout))
        && size(original).is_some_and(|bytes| Some(bytes) == size(&file))
        && matches!((fs::read(original), fs::read(&file)), (Ok(left), Ok(right)) if left == right)
}
