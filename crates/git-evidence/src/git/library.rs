//! Reading with gix.
//!
//! A listing may look at hundreds of checkouts, so `HEAD` and its log are read through gix's
//! plumbing, which loads no configuration. A repository is opened only to look at commits.

use std::collections::HashMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fs, io};

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::revision::walk::Sorting;
use towpath_session_model::Head;

use crate::changeset::from_seconds;
use crate::{Checkout, CommitFacts, GitError};

/// A commit is looked for until this many in a row are older than it. More than one are needed
/// because a machine with a wrong clock can date a commit before its parent.
const OLDER_COMMITS_TRIED: u32 = 1000;

type Fallible<T> = Result<T, Box<dyn Error>>;

fn failed(path: &Path) -> impl FnOnce(Box<dyn Error>) -> GitError {
    move |error| GitError(format!("{} cannot be read: {error}", path.display()))
}

pub(super) fn is_bare(folder: &Path) -> bool {
    !folder.ends_with(".git")
        && folder.join("HEAD").is_file()
        && gix::discover::is_git(folder).is_ok_and(|kind| kind.is_bare())
}

/// The folder that holds a checkout's `HEAD`. In a worktree or submodule, `.git` is a file naming it.
pub(super) fn git_folder(dot_git: &Path) -> Result<PathBuf, GitError> {
    if dot_git.is_dir() {
        return Ok(dot_git.to_owned());
    }
    gix::discover::path::from_gitdir_file(dot_git).map_err(|error| failed(dot_git)(error.into()))
}

pub(super) fn common_folder(git_folder: &Path) -> PathBuf {
    let named =
        gix::discover::path::from_plain_file(&git_folder.join("commondir")).and_then(Result::ok);
    match (named, git_folder.ancestors().nth(2)) {
        // What git writes for every worktree. Spelled out, it is the same path for all of them.
        (Some(named), Some(common)) if named == Path::new("../..") => common.to_owned(),
        (named, _) => git_folder.join(named.unwrap_or_default()),
    }
}

/// A checkout of which only `head` and `reflog` are set.
pub(super) fn read_head(git_folder: &Path) -> Result<Checkout, GitError> {
    let read = || -> Fallible<Checkout> {
        let contents = fs::read(git_folder.join("HEAD"))?;
        let hash = if contents.trim().len() == 64 {
            gix::hash::Kind::Sha256
        } else {
            gix::hash::Kind::Sha1
        };
        let reference =
            gix::refs::file::loose::Reference::try_from_path("HEAD".try_into()?, &contents, hash)?;
        let head = match reference.target.try_name().map(|name| name.shorten().to_string()) {
            Some(name) if name == ".invalid" => return Err("its refs are in a reftable".into()),
            Some(name) => Head::Branch(name),
            None => Head::Detached,
        };
        let mut checkout = Checkout::new(PathBuf::new(), PathBuf::new(), head);
        let log = match fs::read(git_folder.join("logs/HEAD")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            log => log?,
        };
        for line in gix::refs::file::log::iter::forward(&log).flatten() {
            let [old, new, message] =
                [line.previous_oid, line.new_oid, line.message].map(|text| text.to_str_lossy());
            checkout.reflog.push(line.signature.seconds(), &old, &new, &message);
        }
        Ok(checkout)
    };
    read().map_err(failed(git_folder))
}

pub(super) fn commits(
    repository: &Path,
    ids: &[&str],
) -> Result<Vec<Option<CommitFacts>>, GitError> {
    let read = || -> Fallible<_> {
        let repository = gix::open_opts(repository, gix::open::Options::isolated())?;
        if repository.common_dir().join("reftable").exists() {
            return Err("its refs are in a reftable".into());
        }
        let commits: Vec<_> = ids.iter().map(|id| find(&repository, id)).collect();
        let mut sought = HashMap::new();
        for commit in commits.iter().flatten() {
            sought.insert(commit.id, commit.time()?.seconds);
        }
        forget_reachable(&repository, &mut sought)?;
        let describe = |commit: gix::Commit<'_>| -> Fallible<_> {
            let mut facts = CommitFacts::new(
                commit.id.to_string(),
                commit.message()?.summary().to_string(),
                from_seconds(commit.author()?.seconds()),
                from_seconds(commit.time()?.seconds),
            );
            facts.is_reachable = !sought.contains_key(&commit.id);
            Ok(facts)
        };
        commits.into_iter().map(|commit| commit.map(describe).transpose()).collect()
    };
    read().map_err(failed(repository))
}

/// Which of these whole ids a repository has.
pub(super) fn has_commits(repository: &Path, ids: &[&str]) -> Vec<bool> {
    let repository = gix::open_opts(repository, gix::open::Options::isolated()).ok();
    ids.iter()
        .map(|id| repository.as_ref().is_some_and(|repository| find(repository, id).is_some()))
        .collect()
}

/// Whether either has a commit that one of the other's refs names, or both are clones of one URL.
pub(super) fn share_history(left: &Path, right: &Path) -> Fallible<bool> {
    let open = |path: &Path| gix::open_opts(path, gix::open::Options::isolated()).map_err(Box::new);
    let left = open(left)?;
    let right = open(right)?;
    let origin = |repository: &gix::Repository| {
        repository.config_snapshot().string("remote.origin.url").map(|url| url.to_string())
    };
    if origin(&left).is_some_and(|url| Some(url) == origin(&right)) {
        return Ok(true);
    }
    for (one, other) in [(&left, &right), (&right, &left)] {
        if one.common_dir().join("reftable").exists() {
            return Err("its refs are in a reftable".into());
        }
        let is_shared = |reference: gix::Reference<'_>| {
            reference.try_id().is_some_and(|id| other.has_object(id))
        };
        if one.references()?.all()?.flatten().any(is_shared) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn find<'r>(repository: &'r gix::Repository, id: &str) -> Option<gix::Commit<'r>> {
    let prefix = gix::hash::Prefix::from_hex(id)
        .ok()
        .filter(|_| id.len() <= repository.object_hash().len_in_hex())?;
    let mut candidates = Default::default();
    repository.objects.lookup_prefix(prefix, Some(&mut candidates)).ok()?;
    // An id that was unique when git printed it may since have come to name a blob too.
    let mut commits = candidates.into_iter().filter_map(|id| repository.find_commit(id).ok());
    commits.next().filter(|_| commits.next().is_none())
}

/// Removes from `sought`, which maps commits to their times, those that a ref or a `HEAD` leads to.
fn forget_reachable(
    repository: &gix::Repository,
    sought: &mut HashMap<ObjectId, i64>,
) -> Fallible<()> {
    let Some(oldest) = sought.values().copied().min() else { return Ok(()) };
    let worktrees = repository.worktrees()?;
    let heads = worktrees.iter().filter_map(|worktree| {
        worktree.git_dir().file_name()?.to_str().map(|id| format!("worktrees/{id}/HEAD"))
    });
    let heads = heads
        .chain(["HEAD".to_owned()])
        .filter_map(|name| repository.find_reference(name.as_str()).ok());
    let references = repository.references()?;
    let tips = references
        .all()?
        .flatten()
        .chain(heads)
        .filter_map(|mut reference| Some(reference.peel_to_commit().ok()?.id));

    let mut older = 0;
    for commit in
        repository.rev_walk(tips).sorting(Sorting::ByCommitTime(Default::default())).all()?
    {
        let commit = commit?;
        sought.remove(&commit.id);
        older = if commit.commit_time.is_some_and(|time| time < oldest) { older + 1 } else { 0 };
        if sought.is_empty() || older == OLDER_COMMITS_TRIED {
            break;
        }
    }
    Ok(())
}
