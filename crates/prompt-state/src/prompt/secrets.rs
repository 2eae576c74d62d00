use std::cmp::Reverse;
use std::fmt;

use serde_json::Value;

use super::Object;

/// Values that must never be saved.
#[derive(Clone, Default)]
pub struct Secrets {
    /// Longest first, so that none is left in part because it holds another.
    values: Vec<String>,
    marker: String,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Secrets").finish_non_exhaustive()
    }
}

impl Secrets {
    /// These values. An empty one is no secret.
    pub fn new(values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut values: Vec<String> =
            values.into_iter().map(Into::into).filter(|value| !value.is_empty()).collect();
        values.sort_by_key(|value| Reverse(value.len()));
        // No secret has its first or last character, so none can form across its edge either.
        let is_safe = |marker: &String| {
            let is_edge = |character| marker.starts_with(character) || marker.ends_with(character);
            values.iter().all(|value| !marker.contains(value) && !value.contains(is_edge))
        };
        let mut markers = ["[redacted]".to_owned()]
            .into_iter()
            .chain(('█'..).map(|block| block.to_string().repeat(3)));
        let marker = markers.find(is_safe).expect("secrets do not use every character");
        Self { values, marker }
    }

    /// The text with a marker in place of each secret.
    pub fn redact(&self, text: &str) -> String {
        self.values.iter().fold(text.to_owned(), |text, value| text.replace(value, &self.marker))
    }

    pub(super) fn redact_object(&self, object: Object) -> Object {
        let mut redacted = Object::new();
        for (key, value) in object {
            let mut key = self.redact(&key);
            while redacted.contains_key(&key) {
                key += &self.marker;
            }
            redacted.insert(key, self.redact_value(value));
        }
        redacted
    }

    fn redact_value(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.redact(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.redact_value(item)).collect(),
            Value::Object(object) => self.redact_object(object).into(),
            plain => plain,
        }
    }
}
