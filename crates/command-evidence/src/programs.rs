//! What a single command means, by its name and its literal arguments.

use std::borrow::Cow;

use crate::lexer::Token;
use crate::output::{is_commit_id, pull_request_url};
use crate::syntax::Simple;
use crate::word::Word;
use crate::{Effects, GitAction, GitCall, PullRequestCall};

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
    Other,
}

/// Variables that make `cd` or git act somewhere else than the text says.
const REDIRECTING_VARIABLES: [&str; 5] =
    ["CDPATH", "GIT_COMMON_DIR", "GIT_DIR", "GIT_WORK_TREE", "PWD"];

pub(crate) fn is_shell(program: &str) -> bool {
    matches!(base_name(program), "bash" | "sh" | "zsh" | "dash" | "ksh" | "fish")
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// None if the command could move the shell, or run other text, in a way that cannot be followed.
pub(crate) fn classify<'s>(command: &Simple<'s>) -> Option<Program<'s>> {
    if command.assignments.iter().any(|name| REDIRECTING_VARIABLES.contains(name)) {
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
        "cd" => change_folder(arguments)?,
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
            "git" => git(arguments)?,
            "gh" => pull_request(arguments).map_or(Program::Other, Program::PullRequest),
            reader => files_read(reader, arguments).map_or(Program::Other, Program::Reader),
        },
    })
}

/// The command inside one such as `timeout 9 git …`, if it is a program that matters here.
fn unwrapped<'w, 's>(words: &'w [Word<'s>]) -> &'w [Word<'s>] {
    let is_wrapper = |word: &Word<'_>| {
        matches!(word.raw(), "timeout" | "gtimeout" | "nohup" | "nice" | "stdbuf" | "setsid")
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

fn change_folder<'s>(arguments: &[Word<'s>]) -> Option<Program<'s>> {
    let target = match arguments {
        [target] => target.literal().filter(|target| !target.starts_with(['-', '+'])),
        [dashes, target] if dashes.raw() == "--" => target.literal().filter(|target| target != "-"),
        _ => None,
    };
    target.map(Program::ChangeFolder)
}

fn git<'s>(arguments: &[Word<'s>]) -> Option<Program<'s>> {
    let mut arguments = arguments.iter();
    let mut moves = Vec::new();
    let subcommand = loop {
        let Some(argument) = arguments.next() else { break Cow::Borrowed("") };
        let argument = argument.literal()?;
        match argument.split('=').next().unwrap_or_default() {
            "-C" => moves.push(arguments.next()?.literal()?),
            "--git-dir" | "--work-tree" => return None,
            "-c" if arguments.next()?.raw().to_ascii_lowercase().contains("core.worktree") => {
                return None;
            }
            option if option.starts_with('-') => {}
            _ => break argument,
        }
    };
    let arguments: Vec<Cow<'_, str>> =
        arguments.map(|word| word.literal().unwrap_or(Cow::Borrowed("$"))).collect();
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

fn git_action(subcommand: &str, arguments: &[Cow<'_, str>]) -> GitAction {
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
        "cherry-pick" | "revert" => GitAction::Replay,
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
        _ => GitAction::Other,
    }
}

fn pull_request(arguments: &[Word<'_>]) -> Option<PullRequestCall> {
    let has_repository =
        arguments.first().is_some_and(|word| matches!(word.raw(), "-R" | "--repo"));
    let mut words =
        arguments.iter().skip(if has_repository { 2 } else { 0 }).map(|word| word.literal());
    words.next()?.filter(|group| group == "pr")?;
    match &*words.next()?? {
        "create" | "new" if arguments.iter().any(|word| word.raw() == "--dry-run") => None,
        "create" | "new" => Some(PullRequestCall::Create { is_last: false }),
        // Looking at a pull request is not working on it.
        "view" | "list" | "status" => None,
        _ => pull_request_url(&words.next()??).map(|url| PullRequestCall::ActOn(url.to_owned())),
    }
}

/// The files that a program which only prints files was given. None for any other program.
fn files_read<'s>(program: &str, arguments: &[Word<'s>]) -> Option<Vec<Cow<'s, str>>> {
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
            return is_plain.then(|| files.iter().filter_map(|file| file.literal()).collect());
        }
        _ => return None,
    };
    let mut files = Vec::new();
    let mut arguments = arguments.iter().map(|word| word.literal());
    while let Some(argument) = arguments.next() {
        match argument {
            Some(option) if options_with_values.contains(&&*option) => drop(arguments.next()),
            Some(file) if !file.starts_with(['-', '+']) && !file.is_empty() => files.push(file),
            _ => {}
        }
    }
    Some(files)
}

/// For a script that cannot be followed: its commits and a closing `gh pr create`, whose output
/// still proves what they made.
pub(crate) fn calls_anywhere(tokens: &[Token<'_>]) -> Effects {
    let commit = |command: &[Token<'_>]| {
        let mut words = command.iter().filter_map(|token| {
            if let Token::Word(word) = token { Some(word.raw()) } else { None }
        });
        words.find(|word| base_name(word) == "git")?;
        let subcommand = loop {
            match words.next()? {
                "-C" | "-c" => drop(words.next()),
                option if option.starts_with('-') => {}
                subcommand => break subcommand,
            }
        };
        // In a loop it may run any number of times.
        matches!(subcommand, "commit" | "cherry-pick" | "revert").then(|| GitCall {
            folder: None,
            action: GitAction::Replay,
            is_proven: false,
            commit_ids: Vec::new(),
        })
    };
    let commands = tokens.split(|token| !matches!(token, Token::Word(_) | Token::Redirect { .. }));
    Effects {
        git_calls: commands.filter_map(commit).collect(),
        pull_request_calls: closing_create(tokens).into_iter().collect(),
        ..Effects::unknown()
    }
}

fn closing_create(tokens: &[Token<'_>]) -> Option<PullRequestCall> {
    let chain = tokens
        .rsplit(|token| matches!(token, Token::Newline | Token::Semicolon))
        .find(|chain| !chain.is_empty())?;
    let last = chain
        .rsplit(|token| *token == Token::And)
        .next()
        .filter(|_| !chain.contains(&Token::Or))?;
    let mut words = Vec::new();
    for token in last {
        match token {
            Token::Word(word) => words.push(*word),
            Token::Redirect { .. } => {}
            _ => return None,
        }
    }
    let program =
        words.iter().position(|word| word.assigned_name().is_none() && word.raw() != "env")?;
    let call = pull_request(&words[program + 1..]).filter(|_| words[program].raw() == "gh")?;
    matches!(call, PullRequestCall::Create { .. })
        .then_some(PullRequestCall::Create { is_last: true })
}
