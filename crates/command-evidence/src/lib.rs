//! What a shell command provably did, read from its text and never run.
//!
//! [`of_script`] answers one question: *supposing that this command exited with status 0*, in which
//! folders did something run? It errs only towards saying less. `cd a && make` proves `a`;
//! `cd a; make` proves nothing, because it also succeeds when `a` is missing.
//!
//! The [`Effects`] also name the files that were read and the git and `gh` calls that were made,
//! and [`output`] reads what those calls print.
//!
//! ```
//! use towpath_command_evidence::of_script;
//!
//! let effects = of_script("git -C ../fix log && make", Some("/r/app".as_ref()), None);
//! assert_eq!(effects.locations, ["/r/fix", "/r/app"].map(std::path::PathBuf::from));
//! assert!(of_script("cd /r/fix; make", Some("/r/app".as_ref()), None).locations.is_empty());
//! ```

mod effects;
mod flow;
mod lexer;
pub mod output;
mod programs;
mod subjects;
mod syntax;
mod word;
mod wrappers;

use std::path::{Component, Path, PathBuf};

pub use effects::{Effects, FileRead, GitAction, GitCall, PullRequestCall};
use lexer::Token;
use word::Word;

/// The longest script that is read. A longer one has unknown effects.
pub const MAX_SCRIPT_BYTES: usize = 128 << 10;
/// How deeply subshells, groups and substitutions may nest in a script that is read.
pub const MAX_NESTING: u32 = 16;

/// The effects of a shell script that started in the absolute folder `base`, for a user whose `~` is
/// `home`, as far as those are known.
pub fn of_script(script: &str, base: Option<&Path>, home: Option<&Path>) -> Effects {
    let Some(tokens) = tokenize(script) else { return Effects::unknown() };
    let home = home.and_then(Path::to_str).filter(|_| !script.contains("HOME="));
    let followed = syntax::parse(&tokens).and_then(|list| flow::follow(&list, base, home));
    let effects = followed.unwrap_or_else(|| wrappers::calls_anywhere(&tokens));
    with_subjects(effects, || subjects::in_script(script, &tokens))
}

/// The effects of a shell script that ran where no path of this machine need hold.
pub fn of_script_elsewhere(script: &str) -> Effects {
    let Some(tokens) = tokenize(script) else { return Effects::unknown() };
    with_subjects(wrappers::calls_anywhere(&tokens), || subjects::in_script(script, &tokens))
}

/// The effects of a program that was started with no shell. `bash -lc SCRIPT` is that script.
pub fn of_argv(argv: &[impl AsRef<str>], base: Option<&Path>, home: Option<&Path>) -> Effects {
    let argv: Vec<&str> = argv.iter().map(AsRef::as_ref).collect();
    if let [shell, "-c" | "-lc" | "-ic", script] = argv[..]
        && programs::is_shell(shell)
    {
        return of_script(script, base, home);
    }
    let words = Vec::from_iter(argv.into_iter().map(Word::Exact));
    let tokens = Vec::from_iter(words.iter().copied().map(Token::Word));
    let followed = flow::follow(&syntax::List::of(words), base, None);
    let effects = followed.unwrap_or_else(|| wrappers::calls_anywhere(&tokens));
    with_subjects(effects, || subjects::in_script("", &tokens))
}

fn tokenize(script: &str) -> Option<Vec<Token<'_>>> {
    (script.len() <= MAX_SCRIPT_BYTES).then(|| lexer::tokenize(script)).flatten()
}

fn with_subjects(mut effects: Effects, find: impl FnOnce() -> Vec<String>) -> Effects {
    let may_commit = |call: &GitCall| {
        matches!(call.action, GitAction::Commit { .. } | GitAction::Commits | GitAction::Alias)
    };
    if effects.git_calls.iter().any(may_commit) {
        effects.commit_subjects = find();
    }
    effects
}

/// `path` made absolute against `base`, with `.` and `..` resolved as text, the way `cd` does.
pub fn resolve(base: Option<&Path>, path: impl AsRef<Path>) -> Option<PathBuf> {
    let path = path.as_ref();
    let base =
        if path.is_absolute() { Path::new("") } else { base.filter(|base| base.is_absolute())? };
    let mut resolved = PathBuf::with_capacity(base.as_os_str().len() + path.as_os_str().len() + 1);
    for component in base.components().chain(path.components()) {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(component),
        }
    }
    Some(resolved)
}
