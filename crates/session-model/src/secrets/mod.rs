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
    let mut secrets = Vec::from_iter(tokens::find(text));
    secrets.extend(contexts::find(text));
    secrets.extend(assignments::find(text).map(|found| found.value));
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
