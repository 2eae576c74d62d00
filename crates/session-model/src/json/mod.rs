//! Reading a few fields from a record, and passing over the rest quickly.
//!
//! Most bytes of a transcript are tool output that no listing needs. [`parse`] checks their
//! structure without decoding them, and hands out [`Text`] and [`Json`] values that borrow from
//! the record. It differs from a general JSON parser in three more ways that transcripts call for:
//!
//! - A value of an unexpected type reads as missing, so a changed field never costs its record.
//! - Invalid UTF-8, lone surrogates and stray control characters are no error.
//! - An error tells where the record broke, so the reader can salvage one that follows.
//!
//! Types for [`parse`] derive `Deserialize` with `#[serde(default)]`. Their fields are [`Text`],
//! [`Json`], `bool`, [`TextOr`], [`Members`], or a `Vec`, `Option` or struct of those.

mod deserializer;
mod scanner;

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::Text;
use scanner::Scanner;

/// How deeply arrays and objects may nest in a record.
pub const MAX_DEPTH: u32 = 512;

/// Reads the fields that `T` names from one JSON object.
pub fn parse<'a, T: Deserialize<'a>>(record: &'a [u8]) -> Result<T, Malformed> {
    let mut scanner = Scanner::new(record);
    if scanner.peek()? != b'{' {
        return Err(scanner.broken());
    }
    let value = T::deserialize(&mut scanner)?;
    scanner.finish().map(|()| value)
}

/// Bytes that are not exactly one JSON object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, thiserror::Error)]
#[error("not a whole JSON object")]
pub struct Malformed(pub(crate) Fault);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The bytes end inside the object, or the decoder did not say what is wrong.
    #[default]
    Unfinished,
    /// The byte at this offset cannot be part of the object.
    Broken(usize),
    /// The object is whole, and more follows from this offset.
    Trailing(usize),
}

impl de::Error for Malformed {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::default()
    }
}

/// A value of any type, left as it is written. A missing field reads as `null`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a>(&'a [u8]);

impl<'a> Json<'a> {
    /// The value as it is written.
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// Whether the value is `null` or missing.
    pub fn is_null(self) -> bool {
        matches!(self.0, b"" | b"null")
    }

    /// The value if it is a string, else the empty text.
    pub fn text(self) -> Text<'a> {
        match self.0 {
            [b'"', contents @ .., b'"'] => Text::from_json_contents(contents),
            _ => Text::default(),
        }
    }

    /// The value if it is an integer.
    pub fn integer(self) -> Option<i64> {
        str::from_utf8(self.0).ok()?.parse().ok()
    }

    /// The value if it is an integer that is not negative, else zero.
    pub fn count(self) -> u64 {
        self.integer().and_then(|number| number.try_into().ok()).unwrap_or(0)
    }

    /// The value if it is a number.
    pub fn number(self) -> Option<f64> {
        str::from_utf8(self.0).ok()?.parse().ok()
    }

    /// The member of this name, if the value is an object that has one, else `null`.
    pub fn member(self, name: &str) -> Self {
        let Members(members) = self.read::<Members<'a, Self>>();
        let member = members.into_iter().rfind(|(key, _)| key.as_written() == name.as_bytes());
        member.map(|(_, value)| value).unwrap_or_default()
    }

    /// Each string within the value, on a line of its own after the name that it has: `name: text`.
    pub fn to_lines(self) -> String {
        let mut lines = String::new();
        let mut pending = vec![(Text::default(), self)];
        while let Some((name, value)) = pending.pop() {
            match value.0.first() {
                Some(b'{') => pending.extend(value.read::<Members<'_, Self>>().0.into_iter().rev()),
                Some(b'[') => pending
                    .extend(value.read::<Vec<Self>>().into_iter().rev().map(|item| (name, item))),
                _ if value.text().is_empty() => {}
                _ => lines.extend([
                    &*name.decode(),
                    if name.is_empty() { "" } else { ": " },
                    &value.text().decode(),
                    "\n",
                ]),
            }
        }
        lines
    }

    /// Looks inside the value. What does not have the shape of `T` gives its default.
    pub fn read<T: Deserialize<'a> + Default>(self) -> T {
        T::deserialize(&mut Scanner::new(self.0)).unwrap_or_default()
    }
}

impl<'a> From<&'a str> for Json<'a> {
    /// Takes JSON that was stored inside a string.
    fn from(json: &'a str) -> Self {
        Self(json.trim().as_bytes())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Json<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(Self)
    }
}

/// A field that is sometimes a string and sometimes an array. At most one side is not empty.
#[derive(Debug)]
pub struct TextOr<'a, T> {
    /// The string.
    pub text: Text<'a>,
    /// The array's items.
    pub items: Vec<T>,
}

impl<T> Default for TextOr<'_, T> {
    fn default() -> Self {
        Self { text: Text::default(), items: Vec::new() }
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for TextOr<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = TextOr<'de, T>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a string or an array")
            }

            fn visit_borrowed_bytes<E>(self, json: &'de [u8]) -> Result<Self::Value, E> {
                Ok(TextOr { text: Json(json).text(), items: Vec::new() })
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                let items = Vec::deserialize(SeqAccessDeserializer::new(items))?;
                Ok(TextOr { text: Text::default(), items })
            }
        }

        deserializer.deserialize_any(Either(PhantomData))
    }
}

/// The members of an object whose keys are data, in the order written.
#[derive(Debug)]
pub struct Members<'a, T>(pub Vec<(Text<'a>, T)>);

impl<T> Default for Members<'_, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Members<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Collect<T> {
            type Value = Members<'de, T>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::new();
                while let Some((key, value)) = map.next_entry()? {
                    members.push((Text::from_json_contents(key), value));
                }
                Ok(Members(members))
            }
        }

        deserializer.deserialize_map(Collect(PhantomData))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Json::deserialize(deserializer).map(Json::text)
    }
}
