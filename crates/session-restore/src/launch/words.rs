//! Cutting a harness's arguments into its options.

use std::path::Path;

use towpath_session_model::{Flag, Replay, Values};

/// An option with its values, or a word that is none.
#[derive(Clone, Debug)]
pub(super) struct Part {
    /// None if the harness is not known to have it.
    pub(super) flag: Option<&'static Flag>,
    /// As it was spelled. It is empty for a prompt or a subcommand.
    pub(super) name: String,
    pub(super) words: Vec<String>,
    /// Each is the end of one of the last words.
    values: Vec<String>,
}

pub(super) fn split(flags: &'static [Flag], arguments: &[String]) -> Vec<Part> {
    let mut rest = arguments.iter().peekable();
    let mut parts = Vec::new();
    while let Some(word) = rest.next() {
        let mut part =
            Part { flag: None, name: String::new(), words: vec![word.clone()], values: Vec::new() };
        if word == "--" {
            part.words.extend(rest.by_ref().cloned());
        } else if word.len() > 1 && word.starts_with('-') {
            // A short option may have several letters.
            let is_whole = flags.iter().any(|flag| flag.names.contains(&word.as_str()));
            let (name, attached) =
                if is_whole { (word.as_str(), None) } else { name_and_value(word) };
            part.flag = flags.iter().find(|flag| flag.names.contains(&name));
            part.name = name.to_owned();
            let values = part.flag.map_or(Values::None, |flag| flag.values);
            let following: Vec<String> = match values {
                Values::One if attached.is_none() => rest.next().cloned().into_iter().collect(),
                Values::Many if attached.is_none() => {
                    std::iter::from_fn(|| rest.next_if(|word| !word.starts_with('-')).cloned())
                        .collect()
                }
                _ => Vec::new(),
            };
            part.values =
                attached.map(str::to_owned).into_iter().chain(following.clone()).collect();
            part.words.extend(following);
        }
        parts.push(part);
    }
    parts
}

/// Takes `--name=value` and `-nvalue` apart.
fn name_and_value(word: &str) -> (&str, Option<&str>) {
    if word.starts_with("--") {
        return word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
    }
    let (name, value) = word.split_at(word.ceil_char_boundary(2));
    (name, Some(value.strip_prefix('=').unwrap_or(value)).filter(|_| !value.is_empty()))
}

impl Part {
    pub(super) fn is_option(&self) -> bool {
        !self.name.is_empty()
    }

    /// One value that is not always replayed decides for the whole option.
    pub(super) fn replay(&self, folder: &Path) -> Replay {
        let Some(flag) = self.flag else { return Replay::PRIVATE };
        let mut verdicts = self.values.iter().map(|value| (flag.replay)(value, folder));
        match self.values.len() {
            0 => (flag.replay)("", folder),
            _ => verdicts.find(|verdict| *verdict != Replay::Always).unwrap_or(Replay::Always),
        }
    }

    /// Takes out the values of a list that are not wanted, and returns whether there were any.
    pub(super) fn drop_values(&mut self, is_unwanted: impl Fn(&Self) -> bool) -> bool {
        let wanted = Vec::from_iter(
            self.values
                .iter()
                .filter(|value| !is_unwanted(&self.with_value((*value).clone())))
                .cloned(),
        );
        if wanted.is_empty() || wanted.len() == self.values.len() {
            return false;
        }
        self.words = [self.name.clone()].into_iter().chain(wanted.clone()).collect();
        self.values = wanted;
        true
    }

    pub(super) fn with_value(&self, value: String) -> Self {
        Self { words: vec![self.name.clone(), value.clone()], values: vec![value], ..self.clone() }
    }

    /// Whether this leaves no place for an `earlier` one.
    pub(super) fn overrides(&self, earlier: &Self) -> bool {
        match (self.flag, earlier.flag) {
            (Some(later), Some(other)) if later.names == other.names => {
                !later.adds_up || self.values == earlier.values
            }
            (Some(later), Some(other)) => {
                let excludes = |one: &Flag, another: &Flag| {
                    one.excludes.iter().any(|name| another.names.contains(name))
                };
                excludes(later, other) || excludes(other, later)
            }
            _ => false,
        }
    }

    /// Has each relative path still name what it did from `folder`.
    pub(super) fn anchor_paths(&mut self, folder: &Path) {
        if !self.flag.is_some_and(|flag| flag.takes_paths) {
            return;
        }
        for (word, value) in self.words.iter_mut().rev().zip(self.values.iter_mut().rev()) {
            let path = folder.join(&*value);
            if let Some(path) = path.to_str().filter(|_| !value.is_empty() && path.exists()) {
                word.replace_range(word.len() - value.len().., path);
                path.clone_into(value);
            }
        }
    }
}
