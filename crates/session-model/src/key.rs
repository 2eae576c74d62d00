//! Naming one session.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::{Harness, InvalidSessionId, SessionId};

/// What names a session and no other, now and later. It is written `harness:id`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct SessionKey {
    /// The program that wrote it.
    pub harness: Harness,
    /// That program's id for it.
    pub id: SessionId,
}

/// Text that cannot be a [`SessionKey`].
#[derive(Debug, thiserror::Error)]
pub enum InvalidSessionKey {
    /// It has no colon.
    #[error("a session's key is `harness:id`")]
    NoHarness,
    /// What follows the colon is no id.
    #[error(transparent)]
    Id(#[from] InvalidSessionId),
}

impl fmt::Display for SessionKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.harness, self.id)
    }
}

impl FromStr for SessionKey {
    type Err = InvalidSessionKey;

    fn from_str(key: &str) -> Result<Self, InvalidSessionKey> {
        let (harness, id) = key.rsplit_once(':').ok_or(InvalidSessionKey::NoHarness)?;
        Ok(Self { harness: Harness(harness.to_owned().into()), id: id.parse()? })
    }
}

impl TryFrom<String> for SessionKey {
    type Error = InvalidSessionKey;

    fn try_from(key: String) -> Result<Self, InvalidSessionKey> {
        key.parse()
    }
}

impl From<SessionKey> for String {
    fn from(key: SessionKey) -> Self {
        key.to_string()
    }
}

impl JsonSchema for SessionKey {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// How a caller names a session. A reference to any string, or to a key, converts into one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SessionQuery {
    /// What a person typed, such as a unique start of its id, or `harness:start`.
    Typed(String),
    /// Exactly this one.
    Key(SessionKey),
}

impl<T: AsRef<str> + ?Sized> From<&T> for SessionQuery {
    fn from(typed: &T) -> Self {
        Self::Typed(typed.as_ref().to_owned())
    }
}

impl From<SessionKey> for SessionQuery {
    fn from(key: SessionKey) -> Self {
        Self::Key(key)
    }
}

impl From<&SessionKey> for SessionQuery {
    fn from(key: &SessionKey) -> Self {
        Self::Key(key.clone())
    }
}

impl From<&SessionQuery> for SessionQuery {
    fn from(query: &SessionQuery) -> Self {
        query.clone()
    }
}

impl fmt::Display for SessionQuery {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Typed(typed) => typed.fmt(formatter),
            Self::Key(key) => key.fmt(formatter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_reads_back_as_it_is_written() {
        let key = SessionKey { harness: Harness::new("my:jot"), id: "e7".parse().unwrap() };
        assert_eq!(key.to_string(), "my:jot:e7");
        assert_eq!(key.to_string().parse::<SessionKey>().unwrap(), key);
        assert!(["e7", "jot:", "jot:../e7"].iter().all(|text| text.parse::<SessionKey>().is_err()));
    }
}
