//! What a single command means, by its name and its literal arguments.

use std::borrow::Cow;

use crate::output::{is_commit_id, pull_request_url};
use crate::syntax::Simple;
use crate::word::Word;
use crate::{GitAction, GitCall, PullRequestCall};

pub(crate) enum Program<'s> {
    ChangeFolder(Cow<'s, str>),
    /// `exit`, with either a status that is a failure or none at all.
    Exit {
        is_failure: bool,
    },
    /// It touches no folder, like `echo`.
    Idle,
    /// With the folders that `-C` moves through.
    Git {
        moves: Vec<Cow<'s, str>>,
        call: GitCall,
    },
    PullRequest(PullRequestCall),
    Reader(Vec<Cow<'s, str>>),
    /// It may wrap git or `gh`.
    Other,
}

/// Variables that make `cd` or git act somewhere else than the text says.
const REDIRECTING_VARIABLES: [&str; 5] =
    ["CDPATH", "GIT_COMMON_DIR", "GIT_DIR", "GIT_WORK_TREE", "PWD"];

/// Any other name may be an alias for `commit`.
#[rustfmt::skip]
const GIT_COMMANDS: &[&str] = &[
    "add", "am", "apply", "archive", "bisect", "blame", "branch", "bundle", "cat-file", "check-ignore", "cherry",
    "clean", "clone", "config", "describe", "diff", "diff-tree", "fetch", "for-each-ref", "format-patch", "fsck", "gc",
    "grep", "init", "lfs", "log", "ls-files", "ls-remote", "ls-tree", "merge-base", "merge-tree", "mv", "notes", "push",
    "range-diff", "rebase", "reflog", "remote", "reset", "restore", "rev-list", "rev-parse", "rm", "shortlog", "show",
    "show-ref", "stash", "status", "submodule", "symbolic-ref", "tag", "update-ref", "worktree",
];

/// Whether a program shows text, so that whatever is in its arguments or its output is a quotation.
pub(crate) fn only_prints(program: &str) -> bool {
    matches!(
        program,
        "echo"
            | "printf"
            | "cat"
            | "head"
            | "tail"
            | "sed"
            | "awk"
            | "grep"
            | "rg"
            | "jq"
            | "ls"
            | "man"
            | "tmux"
            | "wc"
            | "which"
    )
}

pub(crate) fn is_shell(program: &str) -> bool {
    matches!(base_name(program), "bash" | "sh" | "zsh" | "dash" | "ksh" | "fish")
}

pub(crate) fn base_name(program: &str) -> &str {
    program.bytes().rposition(|byte| byte == b'/').map_or(program, |slash| &program[slash + 1..])
}

/// None if the command could move the shell, or run other text, in a way that cannot be followed.
pub(crate) fn classify<'s>(command: &Simple<'s>, home: Option<&str>) -> Option<Program<'s>> {
    let mut assigned = command.assignments.iter().filter_map(|word| word.assigned_name());
    if assigned.any(|name| REDIRECTING_VARIABLES.contains(&name)) {
        return None;
    }
    let Some((name, arguments)) = unwrapped(&command.words).split_first() else {
        return Some(Program::Idle);
    };
    // A name with a slash is a file, never one of the shell's own commands.
    if ["~/", "$HOME/", "\"$HOME/"].iter().any(|home| name.raw().starts_with(home)) {
        return Some(Program::Other);
    }
    let name = name.literal()?;
    let has_option = |letters: &[char]| {
        arguments.iter().any(|word| {
            word.literal().is_none_or(|word| {
                word.starts_with('-') && !word.starts_with("--") && word.contains(letters)
            })
        })
    };
    Some(match &*name {
        "cd" => change_folder(arguments, home)?,
        "exit" => match arguments {
            [] => Program::Exit { is_failure: false },
            [status] => status
                .literal()?
                .parse::<std::num::NonZeroU8>()
                .ok()
                .map(|_| Program::Exit { is_failure: true })?,
            _ => return None,
        },
        "export" | "declare" | "typeset" | "local" | "readonly" => {
            let is_redirecting = |word: &Word<'_>| {
                REDIRECTING_VARIABLES.iter().any(|name| {
                    word.raw().contains(name) && !word.raw().contains(&format!("${name}"))
                })
            };
            arguments.iter().all(|word| !is_redirecting(word)).then_some(Program::Idle)?
        }
        // These options stop the script early with success, or change how `cd` resolves a path.
        "set"
            if has_option(&['n', 't', 'P'])
                || arguments
                    .iter()
                    .any(|word| matches!(word.raw(), "noexec" | "onecmd" | "physical")) =>
        {
            return None;
        }
        "echo" | "printf" | "sleep" | "true" | "false" | ":" | "set" | "unset" => Program::Idle,
        "." | "source" | "eval" | "exec" | "command" | "builtin" | "pushd" | "popd" | "chdir"
        | "alias" | "trap" | "return" | "logout" | "enable" | "shopt" | "setopt" | "noglob"
        | "nocorrect" | "repeat" => return None,
        program => match base_name(program) {
            "env" | "sudo" | "doas" => return None,
            _ if is_shell(program) && has_option(&['c']) => return None,
            "git" => git(arguments, home)?,
            "gh" => pull_request("gh", arguments).map_or(Program::Other, Program::PullRequest),
            reader => files_read(reader, arguments, home).map_or(Program::Other, Program::Reader),
        },
    })
}

/// The command inside one such as `timeout 9 git …`, if it is a program that matters here.
fn unwrapped<'w, 's>(words: &'w [Word<'s>]) -> &'w [Word<'s>] {
    let is_wrapper = |word: &Word<'_>| {
        matches!(
            word.raw(),
            "timeout" | "gtimeout" | "nohup" | "nice" | "stdbuf" | "setsid" | "rtk"
        )
    };
    let is_wrapper_argument = |word: &Word<'_>| {
        word.raw().starts_with(|first: char| first == '-' || first.is_ascii_digit())
    };
    let inner =
        words.iter().take_while(|word| is_wrapper(word) || is_wrapper_argument(word)).count();
    let matters = |word: &Word<'_>| {
        is_shell(word.raw()) || matches!(word.raw(), "git" | "gh" | "env" | "sudo")
    };
    if words.first().is_some_and(is_wrapper) && words.get(inner).is_some_and(matters) {
        &words[inner..]
    } else {
        words
    }
}

fn change_folder<'s>(arguments: &[Word<'s>], home: Option<&str>) -> Option<Program<'s>> {
    let target = match arguments {
        [target] => target.path(home).filter(|target| !target.starts_with(['-', '+'])),
        [dashes, target] if dashes.raw() == "--" => {
            target.path(home).filter(|target| target != "-")
        }
        _ => None,
    };
    target.map(Program::ChangeFolder)
}

fn git<'s>(arguments: &[Word<'s>], home: Option<&str>) -> Option<Program<'s>> {
    let mut arguments = arguments.iter();
    let mut moves = Vec::new();
    let subcommand = loop {
        let Some(argument) = arguments.next() else { break Cow::Borrowed("") };
        let argument = argument.literal()?;
        match argument.split('=').next().unwrap_or_default() {
            "-C" => moves.push(arguments.next()?.path(home)?),
            "--git-dir" | "--work-tree" => return None,
            "-c" if arguments.next()?.raw().to_ascii_lowercase().contains("core.worktree") => {
                return None;
            }
            option if option.starts_with('-') => {}
            _ => break argument,
        }
    };
    let arguments: Vec<Cow<'_, str>> =
        arguments.map(|word| word.path(home).unwrap_or(Cow::Borrowed("$"))).collect();
    let action = git_action(&subcommand, &arguments);
    let names_commits = matches!(
        &*subcommand,
        "show"
            | "log"
            | "diff"
            | "cherry-pick"
            | "revert"
            | "checkout"
            | "switch"
            | "reset"
            | "rebase"
            | "merge"
            | "blame"
    );
    let revisions = arguments.iter().take_while(|argument| names_commits && *argument != "--");
    let ids = revisions
        .filter(|argument| !argument.contains([' ', '/', '-']))
        .flat_map(|argument| argument.split(['.', '^', '~', ':']));
    let commit_ids = ids.filter(|id| is_commit_id(id)).map(str::to_owned).collect();
    Some(Program::Git {
        moves,
        call: GitCall { folder: None, action, is_proven: false, commit_ids },
    })
}

pub(crate) fn git_action(subcommand: &str, arguments: &[Cow<'_, str>]) -> GitAction {
    let has = |option: &str| arguments.iter().any(|argument| argument == option);
    let has_letter = |letter: char| {
        let clusters = arguments.iter().filter_map(|argument| argument.strip_prefix('-'));
        // What follows `m` in a cluster such as `-am` is the message.
        clusters.filter(|cluster| !cluster.starts_with('-')).any(|cluster| {
            cluster.split(['m', ' ']).next().is_some_and(|flags| flags.contains(letter))
        })
    };
    match subcommand {
        "commit" if has("--dry-run") => GitAction::Other,
        "commit" => GitAction::Commit {
            is_quiet: has("--quiet") || has_letter('q'),
            is_amend: has("--amend"),
        },
        "revert" => GitAction::Commits,
        "cherry-pick" => GitAction::Replay,
        "rebase" if has("--continue") => GitAction::Replay,
        "merge" | "pull" => GitAction::Merge,
        "worktree" if arguments.first().is_some_and(|verb| verb == "add") => {
            let mut arguments = arguments[1..].iter().map(AsRef::as_ref);
            let mut path = None;
            let mut new_branch = None;
            while let Some(argument) = arguments.next() {
                match argument {
                    "-b" => {
                        new_branch = arguments.next().filter(|name| *name != "$").map(str::to_owned)
                    }
                    "-B" | "--reason" => drop(arguments.next()),
                    _ if argument.starts_with('-') => {}
                    _ => path = path.or(Some(argument)),
                }
            }
            path.filter(|path| *path != "$").map_or(GitAction::Other, |path| {
                GitAction::AddWorktree { path: path.into(), new_branch }
            })
        }
        "switch" | "checkout" => {
            let is_flag = |argument: &str| matches!(argument, "-q" | "--quiet" | "-f" | "--force");
            let arguments: Vec<&str> =
                arguments.iter().map(AsRef::as_ref).filter(|argument| !is_flag(argument)).collect();
            let (branch, creates) = match arguments[..] {
                ["-B" | "-C" | "--orphan", branch, ..] => (Some(branch), false),
                ["-b" | "-c" | "-qb" | "-qc" | "--create", branch, ..] => (Some(branch), true),
                // `checkout NAME` may restore a file or detach at a tag instead.
                [branch] if subcommand == "switch" => (Some(branch), false),
                _ => (None, false),
            };
            let branch =
                branch.filter(|branch| !branch.starts_with(['-', '$', '@'])).map(str::to_owned);
            GitAction::Switch { branch, creates }
        }
        _ if subcommand.is_empty() || GIT_COMMANDS.contains(&subcommand) => GitAction::Other,
        _ => GitAction::Alias,
    }
}

/// What a run of `gh` or `hub` does with pull requests.
pub(crate) fn pull_request(program: &str, arguments: &[Word<'_>]) -> Option<PullRequestCall> {
    let has_repository =
        arguments.first().is_some_and(|word| matches!(word.raw(), "-R" | "--repo"));
    let arguments = arguments.get(if has_repository { 2 } else { 0 }..)?;
    let has = |options: &[&str]| {
        arguments
            .iter()
            .any(|word| options.contains(&word.raw().split('=').next().unwrap_or_default()))
    };
    let has_filter = has(&["-q", "--jq", "--template"]);
    let word =
        |index: usize| arguments.get(index).and_then(|word| word.literal()).unwrap_or_default();
    match (program, &*word(0), &*word(1)) {
        ("hub", "pull-request", _) => Some(PullRequestCall::CREATE),
        ("gh", "pr", "create" | "new") => (!has(&["--dry-run"])).then_some(PullRequestCall::CREATE),
        ("gh", "api", _) if posts_pull_request(arguments, has) => Some(PullRequestCall::CREATE),
        // Looking at a pull request is not working on it.
        ("gh", "pr", "view" | "list" | "status") | ("gh", "api" | "search", _) => {
            has_filter.then_some(PullRequestCall::PrintUrl)
        }
        ("gh", "pr", verb) => match pull_request_url(&word(2)) {
            Some(url) => Some(PullRequestCall::ActOn(url.to_owned())),
            None => (verb == "edit").then_some(PullRequestCall::PrintUrl),
        },
        _ => None,
    }
}

/// `gh api` posts once it is given a field, unless it is told to get.
fn posts_pull_request(arguments: &[Word<'_>], has: impl Fn(&[&str]) -> bool) -> bool {
    let is_endpoint =
        |word: &Word<'_>| word.raw().trim_end_matches(['"', '\'']).ends_with("/pulls");
    let is_get = |word: &Word<'_>| word.raw().ends_with("GET");
    arguments.iter().any(is_endpoint)
        && has(&["-f", "-F", "--field", "--raw-field", "--input"])
        && !arguments.iter().any(is_get)
}

/// The files that a program which only prints files was given. None for any other program.
fn files_read<'s>(
    program: &str,
    arguments: &[Word<'s>],
    home: Option<&str>,
) -> Option<Vec<Cow<'s, str>>> {
    let options_with_values: &[&str] = match program {
        "cat" => &[],
        "head" | "tail" => &["-n", "-c", "--lines", "--bytes"],
        "nl" => &["-b", "-n", "-s", "-v", "-w"],
        // Only `sed -n RANGEp` is sure to read and nothing else.
        "sed" => {
            let [quiet, script, files @ ..] = arguments else { return None };
            let is_printing = |script: Cow<'_, str>| {
                script
                    .chars()
                    .all(|character| character.is_ascii_digit() || "$,;p+ ".contains(character))
            };
            let is_plain = quiet.raw() == "-n"
                && is_printing(script.literal()?)
                && !files.iter().any(|file| file.raw().starts_with('-'));
            return is_plain.then(|| files.iter().filter_map(|file| file.path(home)).collect());
        }
        _ => return None,
    };
    let mut files = Vec::new();
    let mut arguments = arguments.iter().map(|word| word.path(home));
    while let Some(argument) = arguments.next() {
        match argument {
            Some(option) if options_with_values.contains(&&*option) => drop(arguments.next()),
            Some(file) if !file.starts_with(['-', '+']) && !file.is_empty() => files.push(file),
            _ => {}
        }
    }
    Some(files)
}
