//! What a hook prints: text for people, and marked lines for Towpath.

use std::collections::BTreeMap;

use towpath_platform::Replies;
use towpath_session_model::mask_secrets;

use crate::{Progress, Surroundings};

const KEPT_BYTES: usize = 8 << 10;
/// More is masked than is kept, since the cut may fall inside a secret.
const MASKED_BYTES: usize = 8 * KEPT_BYTES;
const MAX_VALUES: usize = 100;

pub(super) struct Output<'s> {
    surroundings: &'s dyn Surroundings,
    replies: &'s Replies,
    tail: Vec<u8>,
    line: Vec<u8>,
    values: BTreeMap<String, String>,
}

impl<'s> Output<'s> {
    pub(super) fn new(surroundings: &'s dyn Surroundings, replies: &'s Replies) -> Self {
        Self { surroundings, replies, tail: Vec::new(), line: Vec::new(), values: BTreeMap::new() }
    }

    pub(super) fn take(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(piece);
            if piece.ends_with(b"\n") || self.line.len() >= KEPT_BYTES {
                self.end_line();
            }
        }
        self.tail.drain(..self.tail.len().saturating_sub(MASKED_BYTES));
    }

    fn end_line(&mut self) {
        let line = String::from_utf8_lossy(&self.line);
        let line = line.trim_end_matches(['\r', '\n']);
        let value = line.strip_prefix("::towpath set ").and_then(variable);
        if let Some((name, value)) = value.filter(|_| self.values.len() < MAX_VALUES) {
            self.values.insert(name.to_owned(), value.to_owned());
        } else if let Some(question) = line.strip_prefix("::towpath ask ") {
            self.replies.send(if self.surroundings.agrees(question) { "yes" } else { "no" });
        } else {
            self.surroundings.report(Progress::CheckOutput(&mask_secrets(line.trim_end())));
            self.tail.extend(&self.line);
        }
        self.line.clear();
    }

    /// The end of the text, and the values.
    pub(super) fn finish(mut self) -> (String, BTreeMap<String, String>) {
        if !self.line.is_empty() {
            self.end_line();
        }
        (kept_output(&String::from_utf8_lossy(&self.tail)), self.values)
    }
}

/// The end of what a hook printed, with secrets masked.
pub(crate) fn kept_output(printed: &str) -> String {
    let masked = mask_secrets(printed);
    masked[masked.ceil_char_boundary(masked.len().saturating_sub(KEPT_BYTES))..].to_owned()
}

fn variable(setting: &str) -> Option<(&str, &str)> {
    let (name, value) = setting.split_once('=')?;
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    (is_name && !value.contains('\0')).then_some((name, value))
}
