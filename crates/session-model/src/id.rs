use std::borrow::{Borrow, Cow};
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The agent program that wrote a session: `claude`, `codex`, or the name of another provider.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Harness(pub(crate) Cow<'static, str>);

impl Harness {
    /// Names a harness. Users type the name, so keep it short and lower-case.
    pub const fn new(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Harness {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// A harness's own name for a session.
///
/// It holds only ASCII letters, digits, `-` and `_`, and starts with a letter or digit, so it is
/// safe as a file name and can never be taken for a command-line option.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
pub struct SessionId(String);

/// Text that cannot be a [`SessionId`].
#[derive(Debug, thiserror::Error)]
#[error("a session id is 1 to 128 letters, digits, `-` and `_`, and starts with a letter or digit")]
#[non_exhaustive]
pub struct InvalidSessionId;

impl SessionId {
    /// The id as the harness writes it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for SessionId {
    type Error = InvalidSessionId;

    fn try_from(id: String) -> Result<Self, InvalidSessionId> {
        let valid = id.len() <= 128
            && id.starts_with(|first: char| first.is_ascii_alphanumeric())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
        if valid { Ok(Self(id)) } else { Err(InvalidSessionId) }
    }
}

impl FromStr for SessionId {
    type Err = InvalidSessionId;

    fn from_str(id: &str) -> Result<Self, InvalidSessionId> {
        id.to_owned().try_into()
    }
}

impl Borrow<str> for SessionId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_never_an_option_or_a_path() {
        assert!("01a2ad02-0811_b".parse::<SessionId>().is_ok());
        for id in ["", "--help", "../x", "a b", "a.jsonl", "é", &"a".repeat(129)] {
            assert!(id.parse::<SessionId>().is_err(), "{id}");
        }
    }
}
