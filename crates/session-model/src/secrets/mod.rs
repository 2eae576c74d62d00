//! Finding secrets in text: by their own form, by the name that they are given, or by their place.

mod assignments;
mod contexts;
mod tokens;
mod value;

use std::borrow::Cow;
use std::ops::Range;

use regex::Regex;

const MASK: &str = "[masked]";

/// Replaces common shapes of API key, token, private key and password with `[masked]`.
///
/// This lowers the risk of showing or storing one. It cannot find a secret that has no known shape.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    mask(text, find(text))
}

/// The same for some lines out of a file, which stay as many. They may begin or end inside a private key.
pub fn mask_secret_lines(text: &str) -> Cow<'_, str> {
    let by_line = |secret: Range<usize>| {
        text[secret.clone()].split('\n').scan(secret.start, |start, line| {
            let place = *start..*start + line.len();
            *start = place.end + 1;
            Some(place)
        })
    };
    let secrets = find(text).into_iter().chain(tokens::find_key_lines(text));
    mask(text, secrets.flat_map(by_line).filter(|place| !place.is_empty()).collect())
}

fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::from_iter(tokens::find(text));
    secrets.extend(contexts::find(text));
    secrets.extend(assignments::find(text).map(|found| found.value));
    secrets
}

fn mask(text: &str, mut secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_by_key(|secret| secret.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for Range { start, end } in secrets {
        if start >= done {
            masked.extend([&text[done..start], MASK]);
        }
        done = done.max(end);
    }
    Cow::Owned(masked + &text[done..])
}

/// Whether a file's text has what looks like a real secret.
///
/// This is stricter than [`mask_secrets`], since tests and examples are full of made-up passwords.
pub fn has_secret(text: &str) -> bool {
    let assigned = assignments::find(text).filter(|found| found.is_named_as_secret);
    let mut values = assigned.map(|found| found.value).chain(contexts::find(text));
    tokens::find(text).any(|token| tokens::looks_real(&text[token]))
        || values.any(|value| value::looks_real(&text[value]))
}

fn any_of(shapes: &[&str]) -> Regex {
    Regex::new(&format!("(?-u:{})", shapes.join("|"))).expect("the shapes are tested patterns")
}
