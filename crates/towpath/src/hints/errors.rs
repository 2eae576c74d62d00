//! The code and the hints of each error.

use towpath_agent_messages::{AskError, TrayError};
use towpath_platform::RunError;
use towpath_platform::tmux::TmuxError;
#[cfg(feature = "github")]
use towpath_pr_queue::QueueError;
use towpath_session_index::{DialogueError, LookupError, ResumeError, SearchError};
use towpath_session_model::Session;
use towpath_session_model::words::{series, shell_word};
use towpath_session_restore::{KeepError, LaunchError};

use super::{Diagnosis, STATE_HINT, code, follow_move};
use crate::{Error, harnesses};

const CANDIDATES_SHOWN: usize = 10;
const UNREADABLE: &str = "check the file's owner and permissions";
const NOT_INSTALLED: &str = "install it, or see the command with --print";
const NO_QUEUE: &str =
    "`towpath daemon start` keeps the queue fresh, and `towpath daemon run --once` fetches it once";

pub(super) fn diagnose(error: &Error) -> Diagnosis {
    use Error::*;
    match error {
        NoHome => {
            let stores = series(harnesses::root_variables(), "or");
            code("no_home").hint(format!("set HOME, or TOWPATH_HOME and one of {stores}"))
        }
        Config { .. } => {
            code("bad_config").hint("correct the file, or move it away to use the defaults")
        }
        Lookup(error) | Dialogue(DialogueError::Lookup(error)) => of_lookup(error),
        Resume(error) => of_resume(error),
        #[cfg(feature = "merge")]
        WorktreeGone { gone, branch } => of_resume(gone)
            .hint(format!("{branch} is still there, and --recreate makes its worktree again")),
        Launch(error) => of_launch(error),
        Filter(_) | Search(SearchError::Filter(_)) => {
            code("repository_unreadable").hint("`git status` in that folder may say more")
        }
        Who(error) if error.line.is_some() => {
            code("line_untraced").hint("leave out the line to see who worked on the file")
        }
        Who(_) => code("file_untraced")
            .hint("`towpath who PATH` lists the sessions that worked on a file or in a folder"),
        Search(SearchError::ContentOff) | Dialogue(DialogueError::ContentOff) => {
            code("content_off").hint("leave out --no-content, and `content = false` in config.toml")
        }
        Search(SearchError::Index(_)) | Scratch(_) => {
            code("no_room").hint("check that the disk has room")
        }
        Dialogue(DialogueError::Expired { short_id }) => expired(short_id),
        Dialogue(DialogueError::Unreadable(_)) => code("transcript_unreadable").hint(UNREADABLE),
        Dialogue(DialogueError::Subagent { short_id, .. }) => code("subagent_not_found").hint(
            format!("`towpath show {short_id} --transcript` names each one where it started"),
        ),
        Dialogue(DialogueError::NoSuchTurn { .. }) => {
            code("turn_not_found").hint("`--tail 1` shows the last turn")
        }
        Search(SearchError::Stopped) => code("search_stopped"),
        BadRequest { .. } => code("bad_request"),
        NoMatch => code("no_match"),
        NoModel { .. } => {
            code("no_model").hint("install one, or set `command` under `[summary]` in config.toml")
        }
        Ask(AskError::Run(RunError::TimedOut { .. })) => {
            code("model_timed_out").hint("any earlier summary is kept; --timeout allows more time")
        }
        Ask(AskError::Run(RunError::Cancelled { .. })) => code("cancelled"),
        Ask(_) => code("model_failed")
            .hint("any earlier summary is kept; --with asks through another harness"),
        #[cfg(feature = "merge")]
        Merge(error) => super::branches::diagnose(error),
        NoTarget { .. } => {
            code("no_target").hint("`towpath branches` and `towpath sessions` list them")
        }
        SessionHasNoBranch { short_id } => code("session_has_no_branch")
            .hint(format!("name the branch; `towpath show {short_id}` lists those it worked on")),
        NoFolder { .. } => {
            code("folder_gone").hint("`towpath start --branch BRANCH` gives a branch a worktree")
        }
        NoSessionOn { branch } => code("no_session").hint(format!(
            "name the session; `towpath who {}` lists those that worked on it",
            shell_word(branch)
        )),
        EmptyMessage => code("empty_message"),
        ShellMessage => code("shell_message").hint("put a word before it"),
        SecretMessage { .. } => code("secret_message").hint("send it again once the agent is idle in a tmux pane"),
        SeveralRepositories => code("several_repositories")
            .hint("each repository has its own land order, so name them apart"),
        VerifyRequired => code("verify_required")
            .hint("leave out --no-verify, or `require_verify` under `[land]` in config.toml"),
        NoNote { .. } => code("no_note").hint("`towpath notes --all` lists those that still hold"),
        NoReply { .. } => code("no_reply"),
        Instructions(_) => code("instructions_unreadable"),
        NoWorkspace { short_id } => code("folder_gone")
            .hint(format!("`towpath resume {short_id}` offers to make a lost worktree again")),
        NoInstructionRules { .. } => code("no_instruction_rules"),
        Hook(_) => code("hook_unanswered"),
        #[cfg(feature = "github")]
        Queue(error) => of_queue(error),
        #[cfg(feature = "github")]
        Daemon(_) => code("daemon_unreachable"),
        NoQueue => code("no_queue").hint(NO_QUEUE),
        NothingWaiting => code("nothing_waiting").hint("name one from `towpath prs --all`"),
        #[cfg(feature = "github")]
        NoClone { repo } => code("no_clone")
            .hint(format!("run this in a clone of it; `gh repo clone {repo}` makes one")),
        #[cfg(feature = "github")]
        GitHub(problem) => code("github_failed").hint(&problem.next_step),
        #[cfg(feature = "github")]
        PullName(_) => code("bad_name"),
        NoGitHubRemote => code("no_github_remote")
            .hint("`git remote -v` lists the remotes, and `gh auth status` the hosts that count"),
        #[cfg(feature = "github")]
        PullEnded { is_merged: true, .. } => code("pull_request_ended")
            .hint("`towpath remove --landed --fetch` clears the branch away"),
        #[cfg(feature = "github")]
        PullEnded { name, .. } => {
            code("pull_request_ended").hint(format!("`gh pr reopen {}` opens it again", name.url()))
        }
        #[cfg(feature = "github")]
        UntrustedPull { name } => code("untrusted_pull_request").hint(format!(
            "--trust allows that; `towpath investigate {}` leaves them out",
            name.url()
        )),
        #[cfg(all(feature = "github", feature = "merge"))]
        PullMerged { branch, .. } => code("pull_request_ended")
            .hint(format!("`towpath sync {} --fetch` leaves only what is new", shell_word(branch.as_str())))
            .hint("if nothing is, `towpath remove --landed --fetch` clears the branch away"),
        PullElsewhere { .. } => code("pull_request_elsewhere")
            .hint("update that one with `git push`, or after `git branch --unset-upstream`, open one of its own"),
        UnpushedBase { .. } => code("unpushed_base").hint("push those first, or give --with-base-commits"),
        #[cfg(feature = "github")]
        UnknownHost { .. } => code("unknown_host").hint("`gh auth login --hostname HOST` signs in"),
        Browser(_) => code("browser_failed"),
        Tray(TrayError::TooLong | TrayError::NotText { .. }) => code("tray_item_refused")
            .hint("name the file's path in a note instead, and the agent can read it"),
        Tray(TrayError::Empty | TrayError::NoItem(_)) => code("not_in_tray")
            .hint("`towpath tray` shows it, and `towpath tray --help` how to fill it"),
        Tray(_) => code("tray_unusable"),
        State(_) => code("state_unusable").hint(STATE_HINT),
    }
}

fn of_lookup(error: &LookupError) -> Diagnosis {
    let LookupError::Ambiguous { candidates, query } = error else {
        return code("session_not_found").hint("`towpath sessions --all` lists every id");
    };
    let choice = |session: &Session| {
        let title = session.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default();
        // What was typed may be one session's short id and another's title.
        let prefix = if session.short_id == *query {
            format!("{}:", session.harness)
        } else {
            String::new()
        };
        format!("use {prefix}{} for {} {}{title}", session.short_id, session.harness, session.id)
    };
    let more = candidates.len().saturating_sub(CANDIDATES_SHOWN);
    code("session_ambiguous")
        .hints(candidates.iter().take(CANDIDATES_SHOWN).map(choice))
        .hints((more > 0).then(|| format!("and {more} more, which `towpath sessions --all` lists")))
}

fn of_resume(error: &ResumeError) -> Diagnosis {
    use ResumeError::*;
    let choose = |short_id| format!("choose a folder with `towpath resume {short_id} --cwd DIR`");
    match error {
        Lookup(error) => of_lookup(error),
        Running { short_id, .. } => code("session_running")
            .hint(format!(
                "plain `towpath resume {short_id}` switches to it, if its tmux pane is known"
            ))
            .hint(format!("`towpath resume {short_id} --fork` branches off")),
        Expired { short_id } => expired(short_id),
        FolderGone { short_id, moved_to, .. } => code("folder_gone")
            .hint(choose(short_id))
            .hints(moved_to.as_ref().map(|folder| follow_move(short_id, folder))),
        FolderUnknown { short_id } => code("folder_unknown").hint(choose(short_id)),
        Unreadable(_) => code("transcript_unreadable").hint(UNREADABLE),
        CannotFork { .. } => {
            code("cannot_fork").hint("resume it without --fork, and fork it from inside the client")
        }
        CannotMove { short_id, can_fork, .. } => code("cannot_move").hints(can_fork.then(|| {
            format!("`towpath resume {short_id} --fork --cwd DIR` goes on in a copy of it there")
        })),
        NotAFolder { .. } => code("not_a_folder").hint("give --cwd a folder that exists"),
    }
}

fn of_launch(error: &LaunchError) -> Diagnosis {
    use LaunchError::*;
    match error {
        Resume(error) => of_resume(error),
        Tmux(TmuxError::Run(RunError::NotFound { .. })) => code("tmux_missing").hint(NOT_INSTALLED),
        Tmux(_) => code("tmux_failed").hint("`towpath resume ID --no-tmux` opens a session without it"),
        NoHarness { .. } => code("harness_missing").hint(NOT_INSTALLED),
        UnknownHarness { .. } => {
            let names = series(harnesses::names(), "or");
            code("harness_unknown").hint(format!("set `harness` under `[start]` in config.toml to {names}"))
        }
        ClosedAtOnce { short_id } => code("closed_at_once").hint(format!("`towpath resume {short_id} --no-tmux` shows why")),
        PutBack { short_id, source: KeepError::Diverged { .. } } => code("not_put_back").hint(format!("move that file away to get the copy back, or drop the copy with `towpath keep --forget {short_id}`")),
        PutBack { .. } => code("not_put_back").hint("the copy is left as it is"),
        NotLaunched { .. } => code("not_launched").hint("start the harness there yourself to see why; `towpath remove` deletes a worktree that was made for it"),
        NoHooks { .. } => code("no_hooks").hint("start it with --no-commit-turns; `towpath merge` commits what it leaves"),
        HooksOverridden { .. } => code("hooks_overridden").hint("put those settings in the harness's own settings file"),
    }
}

#[cfg(feature = "github")]
fn of_queue(error: &QueueError) -> Diagnosis {
    match error {
        QueueError::NotInQueue(_) => code("not_in_queue").hint("`towpath prs --all` lists them"),
        QueueError::Cache(_) => code("queue_unusable")
            .hint("that file can be deleted; `towpath daemon run --once` fetches the queue again"),
        _ => code("queue_refused"),
    }
}

fn expired(short_id: &str) -> Diagnosis {
    code("session_expired").hint(format!("`towpath show {short_id}` has what was saved of it"))
}
