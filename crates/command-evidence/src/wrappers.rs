//! Calls to git and `gh` that stand inside something else: a wrapper such as `direnv exec`, a shell's
//! `-c`, or a script whose flow cannot be followed. Their folders are unknown, and their output still
//! proves what they made.

use std::borrow::Cow;

use crate::lexer::{self, Token};
use crate::programs::{self, base_name};
use crate::word::Word;
use crate::{Effects, GitAction, GitCall, PullRequestCall};

/// How many wrappers, one inside the other, are looked through.
const MAX_DEPTH: u32 = 3;

/// For a script that cannot be followed.
pub(crate) fn calls_anywhere(tokens: &[Token<'_>]) -> Effects {
    let mut effects = Effects::unknown();
    add_script(tokens, &mut effects, MAX_DEPTH);
    effects
}

/// For one command of a program that is not known.
pub(crate) fn add_calls(words: &[Word<'_>], effects: &mut Effects) {
    add_command(words, false, effects, MAX_DEPTH);
}

fn add_script(tokens: &[Token<'_>], effects: &mut Effects, depth: u32) {
    let is_loop = |token: &Token<'_>| matches!(token, Token::Word(Word::Written("done" | "xargs")));
    let may_repeat = tokens.iter().any(is_loop);
    for words in lexer::commands(tokens) {
        add_command(&words, may_repeat, effects, depth);
    }
}

fn add_command(words: &[Word<'_>], may_repeat: bool, effects: &mut Effects, depth: u32) {
    add_substituted(words, effects);
    let is_lead = |word: &&Word<'_>| {
        word.assigned_name().is_some() || matches!(word.raw(), "do" | "then" | "else" | "if" | "!")
    };
    let Some(first) = words.iter().find(|word| !is_lead(word)) else { return };
    if programs::only_prints(base_name(first.raw())) {
        return;
    }
    let is_known = |word: &Word<'_>| matches!(base_name(word.raw()), "git" | "gh" | "hub");
    let known = words.iter().position(is_known);
    effects.may_hide_commits |= !is_known(first);
    if let Some(at) = known {
        add_call(words[at], &words[at + 1..], may_repeat, effects);
    } else if let Some(depth) = depth.checked_sub(1) {
        for script in inner_scripts(words) {
            add_script(&lexer::tokenize(&script).unwrap_or_default(), effects, depth);
        }
    }
}

fn add_call(program: Word<'_>, arguments: &[Word<'_>], may_repeat: bool, effects: &mut Effects) {
    match programs::pull_request(base_name(program.raw()), arguments) {
        Some(PullRequestCall::Create { .. }) => {
            let call = PullRequestCall::Create { is_last: false, is_proven: false, may_repeat };
            return effects.pull_request_calls.push(call);
        }
        Some(call) => return effects.pull_request_calls.push(call),
        None if base_name(program.raw()) == "gh" => return,
        None => {}
    }
    let mut arguments = arguments.iter().map(|word| word.raw());
    let subcommand = loop {
        match arguments.next() {
            Some("-C" | "-c" | "--git-dir" | "--work-tree") => drop(arguments.next()),
            Some(option) if option.starts_with('-') => {}
            Some(subcommand) => break subcommand,
            None => return,
        }
    };
    let action =
        match programs::git_action(subcommand, &Vec::from_iter(arguments.map(Cow::Borrowed))) {
            GitAction::Commit { .. } if may_repeat => GitAction::Commits,
            GitAction::Other
            | GitAction::Merge
            | GitAction::Switch { .. }
            | GitAction::AddWorktree { .. } => return,
            action => action,
        };
    effects.may_hide_commits |= action == GitAction::Alias;
    effects.git_calls.push(GitCall {
        folder: None,
        action,
        is_proven: false,
        commit_ids: Vec::new(),
    });
}

/// As in `URL=$(gh pr create --fill)`.
pub(crate) fn add_substituted(words: &[Word<'_>], effects: &mut Effects) {
    for word in words.iter().filter(|word| word.raw().as_bytes().contains(&b'(')) {
        let Some((before, inner)) = word.raw().split_once("$(gh pr ") else { continue };
        // Any further in, it may be part of some prose.
        if before.contains([' ', '\'', '\n']) {
            continue;
        }
        let is_create = inner.starts_with("create");
        let call = if is_create { PullRequestCall::CREATE } else { PullRequestCall::PrintUrl };
        effects.pull_request_calls.push(call);
    }
}

/// The arguments that a program takes as shell text.
pub(crate) fn inner_scripts<'s>(words: &[Word<'s>]) -> impl Iterator<Item = String> {
    let is_remote = words.first().is_some_and(|word| word.raw() == "ssh");
    let takes_script = move |before: &str| {
        let is_cluster = before.starts_with('-') && !before.starts_with("--");
        is_remote
            || matches!(before, "eval" | "--run" | "--command")
            || (is_cluster && before.ends_with('c'))
    };
    let scripts = words.windows(2).filter(move |pair| takes_script(pair[0].raw()));
    // With a variable in it, the commands can still be read off its text.
    let text = |word: Word<'s>| {
        let quoted = || word.raw().strip_prefix('"')?.strip_suffix('"');
        word.literal().map(Cow::into_owned).or_else(|| Some(quoted()?.replace("\\\"", "\"")))
    };
    let may_matter = |script: &String| script.contains("git ") || script.contains("gh ");
    scripts.filter_map(move |pair| text(pair[1])).filter(may_matter)
}
