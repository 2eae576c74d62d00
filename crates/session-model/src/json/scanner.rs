//! JSON's grammar, checked without decoding anything.

use super::{Fault, MAX_DEPTH, Malformed};
use crate::strings::closing_quote;

const UNFINISHED: Malformed = Malformed(Fault::Unfinished);

pub(super) struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
    depth: u32,
}

impl<'a> Scanner<'a> {
    #[inline]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, depth: 0 }
    }

    #[inline]
    pub(super) fn broken(&self) -> Malformed {
        Malformed(Fault::Broken(self.at))
    }

    pub(super) fn finish(&mut self) -> Result<(), Malformed> {
        match self.peek() {
            Ok(_) => Err(Malformed(Fault::Trailing(self.at))),
            Err(_) => Ok(()),
        }
    }

    /// The next byte that is not white space.
    #[inline]
    pub(super) fn peek(&mut self) -> Result<u8, Malformed> {
        loop {
            match *self.bytes.get(self.at).ok_or(UNFINISHED)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Result<(), Malformed> {
        if self.peek()? != byte {
            return Err(self.broken());
        }
        self.at += 1;
        Ok(())
    }

    /// Steps into the array or object that was just peeked.
    #[inline]
    pub(super) fn enter(&mut self) -> Result<(), Malformed> {
        if self.depth == MAX_DEPTH {
            return Err(self.broken());
        }
        self.depth += 1;
        self.at += 1;
        Ok(())
    }

    /// Steps to the next item of an array or object, or out of it if `closer` comes first.
    #[inline]
    pub(super) fn has_item(&mut self, closer: u8, is_first: bool) -> Result<bool, Malformed> {
        if self.peek()? == closer {
            self.depth -= 1;
            self.at += 1;
            return Ok(false);
        }
        if !is_first {
            self.expect(b',')?;
        }
        Ok(true)
    }

    /// Passes a member's name and colon, and returns the name without its quotes.
    #[inline(always)]
    pub(super) fn key(&mut self) -> Result<&'a [u8], Malformed> {
        self.expect(b'"')?;
        let start = self.at;
        self.skip_rest_of_string()?;
        let key = &self.bytes[start..self.at - 1];
        self.expect(b':')?;
        Ok(key)
    }

    /// Passes any value, and returns it as it is written.
    #[inline]
    pub(super) fn value(&mut self) -> Result<&'a [u8], Malformed> {
        let first = self.peek()?;
        let start = self.at;
        match first {
            b'"' => {
                self.at += 1;
                self.skip_rest_of_string()?;
            }
            b'{' => self.skip_container(b'}')?,
            b'[' => self.skip_container(b']')?,
            _ => self.skip_scalar()?,
        }
        Ok(&self.bytes[start..self.at])
    }

    fn skip_container(&mut self, closer: u8) -> Result<(), Malformed> {
        self.enter()?;
        let mut is_first = true;
        while self.has_item(closer, std::mem::take(&mut is_first))? {
            if closer == b'}' {
                self.key()?;
            }
            self.value()?;
        }
        Ok(())
    }

    /// Passes a number, `true`, `false` or `null`. Whoever reads the value checks its spelling.
    #[inline]
    fn skip_scalar(&mut self) -> Result<(), Malformed> {
        let is_part =
            |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.');
        match self.bytes[self.at..].iter().position(|byte| !is_part(byte)) {
            Some(0) => return Err(self.broken()),
            Some(length) => self.at += length,
            None => self.at = self.bytes.len(),
        }
        Ok(())
    }

    #[inline(always)]
    fn skip_rest_of_string(&mut self) -> Result<(), Malformed> {
        self.at += closing_quote(&self.bytes[self.at..]).ok_or(UNFINISHED)? + 1;
        Ok(())
    }
}
