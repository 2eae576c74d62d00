//! A shell word's value, where that does not depend on anything outside the text.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Word<'s> {
    /// As it stands in a script, with its quotes.
    Written(&'s str),
    /// An argument that no shell saw.
    Exact(&'s str),
}

impl<'s> Word<'s> {
    pub(crate) fn raw(self) -> &'s str {
        let (Self::Written(text) | Self::Exact(text)) = self;
        text
    }

    /// The word with its quotes removed, unless the shell would expand any part of it.
    pub(crate) fn literal(self) -> Option<Cow<'s, str>> {
        let text = match self {
            Self::Exact(text) | Self::Written(text @ "[") => return Some(text.into()),
            Self::Written(text) if text.starts_with(['~', '=']) => return None,
            Self::Written(text) if !text.bytes().any(is_special) => return Some(text.into()),
            Self::Written(text) => text,
        };
        let mut value = String::with_capacity(text.len());
        let mut quote = None;
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            match (quote, character) {
                (None, '\'' | '"') => quote = Some(character),
                (Some(open), _) if open == character => quote = None,
                (Some('\''), _) => value.push(character),
                (_, '$' | '`') | (None, '*' | '?' | '[' | '{' | '(') => return None,
                (_, '\\') => match characters.next()? {
                    '\n' => {}
                    escaped if quote.is_none() || "$`\"\\".contains(escaped) => value.push(escaped),
                    other => value.extend(['\\', other]),
                },
                _ => value.push(character),
            }
        }
        Some(value.into())
    }

    /// The word as a path, with a leading `~` or `$HOME` replaced by `home`.
    pub(crate) fn path(self, home: Option<&str>) -> Option<Cow<'s, str>> {
        let text = match self {
            Self::Written(text) if text.starts_with(['~', '$', '"']) => text,
            _ => return self.literal(),
        };
        let spellings = ["~", "$HOME", "${HOME}", "\"$HOME\"", "\"${HOME}\""];
        let unquoted =
            spellings.iter().filter_map(|home| text.strip_prefix(home)).map(Cow::Borrowed);
        let quoted = ["\"$HOME/", "\"${HOME}/"].iter().filter_map(|home| text.strip_prefix(home));
        let mut rests = unquoted.chain(quoted.map(|rest| format!("/\"{rest}").into()));
        let Some(rest) = rests.find(|rest| rest.is_empty() || rest.starts_with('/')) else {
            return self.literal();
        };
        // The shell splits an unquoted variable at its spaces.
        let home =
            home.filter(|home| !text.starts_with('$') || !home.contains([' ', '*', '?', '[']))?;
        Some(format!("{home}{}", Word::Written(&rest).literal()?).into())
    }

    /// The variable that a `NAME=value` word sets.
    pub(crate) fn assigned_name(self) -> Option<&'s str> {
        let Self::Written(text) = self else { return None };
        let end =
            text.find(|character: char| !character.is_ascii_alphanumeric() && character != '_')?;
        let (name, rest) = text.split_at(end);
        let is_name = name.starts_with(|first: char| !first.is_ascii_digit());
        (is_name && (rest.starts_with('=') || rest.starts_with("+="))).then_some(name)
    }
}

fn is_special(byte: u8) -> bool {
    matches!(byte, b'\'' | b'"' | b'\\' | b'$' | b'`' | b'*' | b'?' | b'[' | b'{' | b'(')
}
