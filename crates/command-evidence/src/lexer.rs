//! Where a script's words and operators begin and end.
//!
//! Comments, redirection targets and here-document bodies are data, and are dropped here.

use memchr::memchr;

use crate::MAX_NESTING;
use crate::word::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'s> {
    Word(Word<'s>),
    /// A redirection, and whether it sends error messages out of sight.
    Redirect {
        hides_errors: bool,
    },
    And,
    Or,
    Pipe,
    Semicolon,
    Newline,
    Background,
    Open,
    Close,
}

/// None if a quote, a substitution or a here-document is not closed, or they nest too deeply.
pub(crate) fn tokenize(script: &str) -> Option<Vec<Token<'_>>> {
    let mut lexer = Lexer { script, at: 0, depth: 0, heredocs: Vec::new() };
    let mut tokens = Vec::with_capacity(16);
    while lexer.skip_blanks().is_some() {
        tokens.push(lexer.token()?);
    }
    lexer.heredocs.is_empty().then_some(tokens)
}

/// The words of each command, however the commands are joined.
pub(crate) fn commands<'s>(tokens: &[Token<'s>]) -> impl Iterator<Item = Vec<Word<'s>>> {
    let word = |token: &Token<'s>| if let Token::Word(word) = token { Some(*word) } else { None };
    let commands = tokens.split(|token| !matches!(token, Token::Word(_) | Token::Redirect { .. }));
    commands.map(move |command| command.iter().filter_map(word).collect())
}

struct Lexer<'s> {
    script: &'s str,
    at: usize,
    depth: u32,
    /// Those whose bodies begin after the current line.
    heredocs: Vec<Heredoc>,
}

struct Heredoc {
    delimiter: String,
    strips_tabs: bool,
    is_quoted: bool,
}

impl<'s> Lexer<'s> {
    fn rest(&self) -> &'s [u8] {
        self.script.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// The first byte of the next token, if there is one.
    fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            match self.rest() {
                [b' ' | b'\t', ..] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                comment @ [b'#', ..] => self.at += memchr(b'\n', comment).unwrap_or(comment.len()),
                rest => return rest.first().copied(),
            }
        }
    }

    fn token(&mut self) -> Option<Token<'s>> {
        let rest = self.rest();
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (token, length) = match (rest, &rest[digits..]) {
            ([b'<' | b'>', b'(', ..], _) => return self.word().map(Token::Word),
            (_, [b'<' | b'>', ..]) | ([b'&', b'>', ..], _) => return self.redirect(digits),
            ([b'\n', ..], _) => return self.newline(),
            ([b'&', b'&', ..], _) => (Token::And, 2),
            ([b'|', b'|', ..], _) => (Token::Or, 2),
            ([b'|', b'&', ..], _) => (Token::Pipe, 2),
            ([b'|', ..], _) => (Token::Pipe, 1),
            ([b'&', ..], _) => (Token::Background, 1),
            ([b';', ..], _) => (Token::Semicolon, 1),
            // Arithmetic has a grammar of its own, in which `<<` is no here-document.
            ([b'(', b'(', ..], _) => return None,
            ([b'(', ..], _) => (Token::Open, 1),
            ([b')', ..], _) => (Token::Close, 1),
            _ => return self.word().map(Token::Word),
        };
        self.at += length;
        Some(token)
    }

    fn redirect(&mut self, digits: usize) -> Option<Token<'s>> {
        const OPERATORS: [&str; 12] =
            ["<<<", "<<-", "&>>", "<<", ">>", "&>", ">&", "<&", "<>", ">|", "<", ">"];
        let is_of_errors = &self.rest()[..digits] == b"2";
        self.at += digits;
        let operator =
            OPERATORS.into_iter().find(|operator| self.rest().starts_with(operator.as_bytes()))?;
        self.at += operator.len();
        self.skip_blanks()?;
        let target = self.word()?;
        if matches!(operator, "<<" | "<<-") {
            let delimiter = target.literal()?.into_owned();
            self.heredocs.push(Heredoc {
                is_quoted: delimiter != target.raw(),
                delimiter,
                strips_tabs: operator == "<<-",
            });
        }
        Some(Token::Redirect { hides_errors: is_of_errors || operator.starts_with('&') })
    }

    fn newline(&mut self) -> Option<Token<'s>> {
        self.at += 1;
        for heredoc in std::mem::take(&mut self.heredocs) {
            self.skip_body(&heredoc)?;
        }
        Some(Token::Newline)
    }

    fn skip_body(&mut self, heredoc: &Heredoc) -> Option<()> {
        for line in self.script.get(self.at..)?.split_inclusive('\n') {
            self.at += line.len();
            let line = line.strip_suffix('\n').unwrap_or(line);
            if heredoc.delimiter
                == if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line }
            {
                return Some(());
            }
            // Shells disagree on whether a continued line can be, or can hide, the delimiter.
            if !heredoc.is_quoted && line.ends_with('\\') {
                return None;
            }
        }
        None
    }

    fn word(&mut self) -> Option<Word<'s>> {
        let start = self.at;
        loop {
            self.skip_while(|byte| matches!(byte, b'a'..=b'z' | b'-'..=b':' | b'A'..=b'Z' | b'_'));
            match self.rest() {
                [b'<' | b'>', b'(', ..] => self.substitution()?,
                []
                | [b' ' | b'\t' | b'\n' | b'&' | b'|' | b';' | b'<' | b'>' | b'(' | b')', ..] => {
                    break;
                }
                [b'\'', quoted @ ..] => self.at += memchr(b'\'', quoted)? + 2,
                [b'$', b'\'', ..] => {
                    self.at += 1;
                    self.skip_escaped_until(b'\'')?;
                }
                [b'"', ..] => self.skip_expanding_until(b'"')?,
                _ => self.step()?,
            }
        }
        self.script.get(start..self.at).filter(|word| !word.is_empty()).map(Word::Written)
    }

    fn skip_while(&mut self, is_plain: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|&&byte| is_plain(byte)).count();
    }

    /// Passes one byte, or the whole of an escape or expansion that begins with it.
    fn step(&mut self) -> Option<()> {
        match self.rest() {
            [] | [b'\\'] => return None,
            [b'\\', ..] => self.at += 2,
            [b'`', ..] => self.skip_escaped_until(b'`')?,
            [b'$', b'(', b'(', ..] => self.skip_arithmetic()?,
            [b'$', b'(', ..] => self.substitution()?,
            // `${ command; }` runs in the shell itself, and so can change its folder.
            [b'$', b'{', b' ' | b'\t' | b'\n' | b'|', ..] => return None,
            [b'$', b'{', ..] => {
                self.at += 1;
                self.skip_expanding_until(b'}')?;
            }
            _ => self.at += 1,
        }
        Some(())
    }

    fn nested(&mut self, skip: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_NESTING)?;
        skip(self)?;
        self.depth -= 1;
        Some(())
    }

    /// Passes an opening byte, and all up to `closer`, in which only a backslash is special.
    fn skip_escaped_until(&mut self, closer: u8) -> Option<()> {
        self.at += 1;
        loop {
            let byte = *self.rest().first()?;
            self.at += if byte == b'\\' { 2 } else { 1 };
            if byte == closer {
                return Some(());
            }
        }
    }

    /// Passes an opening byte, and all up to `closer`, in which expansions nest.
    fn skip_expanding_until(&mut self, closer: u8) -> Option<()> {
        self.at += 1;
        self.nested(|lexer| {
            loop {
                lexer.skip_while(|byte| !matches!(byte, b'"' | b'\'' | b'\\' | b'`' | b'$' | b'}'));
                match *lexer.rest().first()? {
                    byte if byte == closer => break,
                    b'"' => lexer.skip_expanding_until(b'"')?,
                    // Whether this quotes depends on the shell and on what surrounds the `${`.
                    b'\'' if closer == b'}' => return None,
                    _ => lexer.step()?,
                }
            }
            lexer.at += 1;
            Some(())
        })
    }

    fn skip_arithmetic(&mut self) -> Option<()> {
        let mut open = 0;
        for (index, byte) in self.rest().iter().enumerate() {
            match byte {
                b'(' => open += 1,
                b')' if open == 1 => {
                    self.at += index + 1;
                    return Some(());
                }
                b')' => open -= 1,
                b'\'' | b'"' | b'`' | b'\\' | b'\n' => break,
                _ => {}
            }
        }
        None
    }

    /// Passes `$(…)`, `<(…)` or `>(…)`. What runs in there cannot move the shell outside.
    fn substitution(&mut self) -> Option<()> {
        self.at += 2;
        let outer = std::mem::take(&mut self.heredocs);
        self.nested(|lexer| {
            let mut open = 1;
            while open > 0 {
                lexer.skip_blanks()?;
                match lexer.token()? {
                    Token::Open => open += 1,
                    Token::Close => open -= 1,
                    // Its patterns end in a `)` that closes nothing.
                    Token::Word(Word::Written("case")) => return None,
                    _ => {}
                }
            }
            Some(())
        })?;
        std::mem::replace(&mut self.heredocs, outer).is_empty().then_some(())
    }
}
