//! The texts in a script that may be a commit's subject. A wrong one is harmless, since it counts only
//! if a commit from that very moment has it.

use crate::lexer::{self, Token};
use crate::word::Word;
use crate::wrappers::inner_scripts;

const MAX_SUBJECTS: usize = 32;

pub(crate) fn in_script(script: &str, tokens: &[Token<'_>]) -> Vec<String> {
    let mut subjects = of_heredocs(script);
    for command in lexer::commands(tokens) {
        subjects.extend(of_option(&command));
        for inner in inner_scripts(&command) {
            let tokens = lexer::tokenize(&inner).unwrap_or_default();
            subjects.extend(lexer::commands(&tokens).filter_map(|command| of_option(&command)));
        }
    }
    subjects.retain(|subject| !subject.is_empty());
    subjects.truncate(MAX_SUBJECTS);
    subjects
}

/// Git takes all of a message's first paragraph for its subject.
fn first_paragraph<'m>(lines: impl Iterator<Item = &'m str>) -> String {
    let lines = lines.map(str::trim).skip_while(|line| line.is_empty());
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

fn of_heredocs(script: &str) -> Vec<String> {
    let subject = |rest: &str| {
        let (opening, body) = rest.split_once('\n')?;
        let mut words =
            opening.split(|character: char| !character.is_alphanumeric() && character != '_');
        let delimiter = words.find(|word| !word.is_empty())?;
        Some(first_paragraph(body.lines().take_while(|line| line.trim() != delimiter)))
    };
    let starts = script.match_indices("<<").take(MAX_SUBJECTS);
    starts.filter_map(|(start, _)| subject(&script[start..])).collect()
}

/// From the first `-m`. Any others are later paragraphs.
fn of_option(words: &[Word<'_>]) -> Option<String> {
    let after_git = words.iter().position(|word| word.raw().ends_with("git"))? + 1;
    let mut words = words[after_git..].iter().copied();
    let message = loop {
        let word = words.next()?;
        let raw = word.raw();
        let flags = raw.strip_prefix('-').filter(|flags| !flags.starts_with('-'));
        let attached = flags.and_then(|flags| Some(flags.split_once('m')?.1));
        match (raw.strip_prefix("--message=").or(attached), word) {
            _ if raw == "--message" => break words.next()?,
            (Some(""), _) => break words.next()?,
            (Some(rest), Word::Written(_)) => break Word::Written(rest),
            (Some(rest), Word::Exact(_)) => break Word::Exact(rest),
            (None, _) => {}
        }
    };
    // In `$'…'`, a message's line ends are escapes.
    let escaped = message.raw().strip_prefix("$'").and_then(|text| text.strip_suffix('\''));
    let text = message.literal().or_else(|| Some(escaped?.replace("\\n", "\n").into()))?;
    Some(first_paragraph(text.lines()))
}
