//! The code and the hints of each error in landing a branch.

use towpath_merge_engine::{Blocker, HeldBack, MergeError, Objection, Operation};
use towpath_platform::RunError;
use towpath_session_model::words::shell_word;

use super::{Diagnosis, STATE_HINT, code};

/// For an agent whose state cannot be seen.
pub const ASSUME_STOPPED: &str =
    "`towpath show ID` says why; if you know that it has stopped, give --assume-stopped";

/// How to get past each blocker. `branch` is the shell words that name the branch to another command.
pub fn for_blockers(blockers: &[Blocker], branch: &str) -> Vec<String> {
    blockers.iter().flat_map(|blocker| for_blocker(blocker, branch)).collect()
}

pub(super) fn diagnose(error: &MergeError) -> Diagnosis {
    use MergeError::*;
    let name_it = "name the branch; `towpath branches` lists those with a worktree";
    match error {
        Run(RunError::NotFound { .. }) => code("git_missing").hint("install git 2.38 or later"),
        Run(_) | Git { .. } => code("git_failed"),
        Io { .. } => code("file_unusable"),
        Store(_) => code("state_unusable").hint(STATE_HINT),
        NoRepository { .. } => code("no_repository").hint("run it in a repository, unless the command can name a worktree or a session"),
        NotOnBranch { .. } => code("not_on_branch").hint(name_it),
        IsBase { .. } => code("is_base").hint(name_it),
        NoSuchBranch { .. } => code("no_such_branch").hint("`git branch` lists them"),
        BaseGone { .. } | NoDefaultBranch => code("no_base").hint("name the base with --base"),
        Blocked { blockers } => code("blocked").hints(for_blockers(blockers, "BRANCH")),
        Raced { .. } => code("raced").hint("look at `git status` and `git reflog` there, and try again"),
        Strayed { was_at, .. } => code("other_branch_moved").hint(format!("once that is dealt with, `git reset --keep {was_at:.8}` on that branch puts it back")),
        Parted { branch, current } => code("branch_ambiguous").hint(format!("name one in full: {branch} or {current}")),
        Unsettled { .. } => code("unsettled").hint("deal with that, and the next sync, merge or undo settles it").hint("or delete .git/towpath/journal.json to leave things as they are, with nothing to undo"),
        NoWorktree { branch, .. } => code("no_worktree").hint(format!("give it one with `git worktree add DIR {}`", shell_word(branch.as_str()))),
        NoSync { .. } => code("no_sync").hint("`git merge --abort` closes a merge of your own"),
        WouldLose { .. } => code("would_lose_work"),
        BadName { .. } => code("bad_name"),
        NameInUse { .. } => code("name_in_use").hint("choose another, or clear the old one away with `towpath remove`"),
        CheckedOut { .. } => code("checked_out"),
        NothingToPropose { .. } => code("nothing_to_propose"),
        BaseNotPushed { base, .. } => code("base_not_pushed").hint(format!("run `towpath pr {}` first", shell_word(base.as_str()))),
        WouldOverwriteRemote { branch, is_upstream: true, .. } => code("would_overwrite_remote").hint(format!("`towpath sync {} --fetch` brings them in", shell_word(branch.as_str()))),
        WouldOverwriteRemote { .. } => code("would_overwrite_remote").hint("if that is someone else's branch, rename yours with `git branch -m`").hint("if it is the same work, `git pull` it into the branch's worktree"),
        SharedBranch { .. } => code("shared_branch").hint("`towpath undo` takes back a rebase; if everyone has agreed, use `git push --force-with-lease`"),
        CommittedSecret { .. } => code("committed_secret").hint("take it out of that commit, as with `git rebase -i`; if it is no secret, give --include PATH"),
        Withdrawn { .. } => code("commit_withdrawn").hint("drop it here too, or if it belongs there, use `git push`"),
        NeedsRestack { branch, .. } => code("needs_restack").hint(format!("`towpath sync {}` leaves only its own", shell_word(branch.as_str()))),
        Namesake { .. } => code("name_in_use").hint("rename the local one with `git branch -m`"),
        NameOnRemote { remote_branch, .. } => code("name_in_use").hint(format!("choose another, or go on with that one by --branch {}", shell_word(remote_branch.as_str()))).hint("if it has been deleted there, `git fetch --prune` frees the name"),
        Occupied { branch, .. } => code("occupied").hint(format!("`towpath send {} --message TEXT` talks to it", shell_word(branch.as_str()))),
        MovedSinceRebase { .. } => code("built_on").hint("`git reflog` in its worktree shows where it was").hint("unless it was part of a landing, the next `towpath undo` goes on to the change before it"),
        NotInOrder { .. } => code("not_in_order").hint("`towpath land list` shows the order"),
        NothingToUndo => code("nothing_to_undo"),
        BuiltOn { .. } => code("built_on").hint("`git revert` takes its changes back with a new commit"),
        Taken { .. } => code("name_in_use"),
        NotAsAgreed { .. } => code("not_as_agreed").hint("run it again to see the branch as it is now"),
        WithinChange => code("within_change"),
        Cancelled => code("cancelled"),
    }
}

/// The same for one.
pub fn for_blocker(blocker: &Blocker, branch: &str) -> Vec<String> {
    let step = match blocker {
        Blocker::HeldBack { files } => {
            let is_bases_rule = |file: &HeldBack| {
                matches!(file.reason, Objection::IgnoredByBase | Objection::Unfiltered)
            };
            let mut steps = for_held_back(files);
            if files.iter().any(is_bases_rule) {
                steps.push(format!(
                    "`towpath sync {branch}` brings the base's rules into the worktree"
                ));
            }
            return steps;
        }
        Blocker::Conflicts { .. } => {
            &format!("`towpath sync {branch}` opens the conflict in the branch's own worktree")
        }
        Blocker::SyncUnresolved { .. } => &format!(
            "resolve and commit it there, or give it up with `towpath sync {branch} --abort`"
        ),
        Blocker::InProgress { operation: Operation::Conflict, .. } => {
            "resolve those files and stage them first"
        }
        Blocker::InProgress { .. } => "finish it first; `git status` there says how",
        Blocker::WouldOverwrite { .. } => "commit those files, or move them away, and try again",
        Blocker::MidTurn { .. } => {
            "wait for the turn to end, or land only what is committed with --no-commit"
        }
        Blocker::UnseenAgents { .. } => ASSUME_STOPPED,
        Blocker::ConflictMarkers { .. } => {
            "resolve them, or if the files really hold such lines, give --allow-markers"
        }
        Blocker::Unfiltered { .. } => &format!(
            "`towpath sync {branch}`, then `git add --renormalize` them there and commit; or land them as they are with --include PATH"
        ),
        Blocker::HookRefused { hook, .. } if hook.ends_with("commit-msg") => {
            "give a message that it accepts with -m"
        }
        Blocker::HookRefused { .. } => "mend what it reports, and try again",
        Blocker::UntrustedHooks { .. } => "read those changes, and then run it with --trust-hooks",
        Blocker::FailedVerify { .. } => &format!(
            "mend it and run `towpath verify {branch}`, or land it all the same with --force"
        ),
        Blocker::UncommittedChecks { .. } => {
            "commit them (`git add -f` if they are ignored), or move them to your own hooks folder"
        }
        Blocker::UpstreamAhead { .. } => &format!("`towpath sync {branch}` brings that in"),
        Blocker::RemoteBase { .. } => &format!(
            "`towpath pr {branch}` opens a pull request, and --base names a local branch to land on"
        ),
        Blocker::CheckoutUnusable { .. } => {
            "`git worktree list` shows the checkouts, and `git worktree repair` finds a moved one"
        }
        Blocker::Unchecked { .. } => &format!("`towpath preview {branch}` shows what is known"),
    };
    vec![step.to_owned()]
}

/// How to leave out or commit the files that the gate holds back.
pub fn for_held_back(files: &[HeldBack]) -> Vec<String> {
    let example = match files {
        [only] => shell_word(&only.path.to_string()),
        _ => "PATH".to_owned(),
    };
    let leave_out = "to leave one out, ignore it in .gitignore or .git/info/exclude; \
    --no-commit leaves out all that is uncommitted";
    vec![leave_out.to_owned(), format!("to commit one, give --include {example}")]
}
