//! Values that are written out in full.

use super::tokens::{Token, Tokens};

const MAX_DEPTH: u32 = 4;

#[derive(Debug, PartialEq)]
pub(crate) enum Literal {
    Text(String),
    Number(f64),
    Object(Vec<(String, Literal)>),
    Other,
}

impl Literal {
    pub(crate) fn get(&self, key: &str) -> &Self {
        match self {
            Self::Object(members) => members
                .iter()
                .find(|(name, _)| name == key)
                .map_or(&Self::Other, |(_, value)| value),
            _ => &Self::Other,
        }
    }

    pub(crate) fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    /// Reads one that lies in `depth` others.
    pub(super) fn read(tokens: &mut Tokens<'_>, depth: u32) -> Option<Self> {
        match tokens.take().filter(|_| depth <= MAX_DEPTH)? {
            Token::Text(text) => Some(Self::Text(text.clone())),
            Token::Number(number) => Some(Self::Number(*number)),
            Token::Word("true" | "false" | "null") => Some(Self::Other),
            Token::Sign("[") => {
                while !tokens.eat(&["]"]) {
                    Self::read(tokens, depth + 1)?;
                    tokens.end_item("]")?;
                }
                Some(Self::Other)
            }
            Token::Sign("{") => Self::read_members(tokens, depth + 1).map(Self::Object),
            _ => None,
        }
    }

    fn read_members(tokens: &mut Tokens<'_>, depth: u32) -> Option<Vec<(String, Self)>> {
        let mut members: Vec<(String, Self)> = Vec::new();
        while !tokens.eat(&["}"]) {
            let key = match tokens.take()? {
                Token::Word(word) => (*word).to_owned(),
                Token::Text(text) => text.clone(),
                _ => return None,
            };
            if key == "__proto__" || members.iter().any(|(known, _)| *known == key) {
                return None;
            }
            tokens.expect(&[":"])?;
            members.push((key, Self::read(tokens, depth)?));
            tokens.end_item("}")?;
        }
        Some(members)
    }
}
