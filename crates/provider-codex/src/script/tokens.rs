//! The few of JavaScript's tokens that the subset has. Any other puts a script outside it.

/// A longer sign comes before one that it begins with.
const SIGNS: [&str; 14] = ["...", "++", "(", ")", "[", "]", "{", "}", ",", ";", ".", ":", "=", "<"];
const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];

#[derive(Debug, PartialEq)]
pub(super) enum Token<'s> {
    Word(&'s str),
    Sign(&'static str),
    Text(String),
    Number(f64),
}

/// A script's tokens, and a place among them.
pub(super) struct Tokens<'s> {
    /// Each with whether it is the first on its line.
    list: Vec<(Token<'s>, bool)>,
    pub(super) at: usize,
}

impl<'s> Tokens<'s> {
    pub(super) fn of(mut rest: &'s str) -> Option<Self> {
        let mut list = Vec::new();
        loop {
            let next = after_blanks(rest)?;
            let starts_line = rest[..rest.len() - next.len()].contains(LINE_ENDS);
            if next.is_empty() {
                return Some(Self { list, at: 0 });
            }
            let (token, after) = token(next)?;
            list.push((token, starts_line));
            rest = after;
        }
    }

    pub(super) fn peek(&self) -> Option<&Token<'s>> {
        self.list.get(self.at).map(|(token, _)| token)
    }

    pub(super) fn take(&mut self) -> Option<&Token<'s>> {
        self.at += 1;
        self.list.get(self.at - 1).map(|(token, _)| token)
    }

    pub(super) fn word(&mut self) -> Option<&'s str> {
        if let Token::Word(word) = self.take()? { Some(word) } else { None }
    }

    /// Passes these words and signs, if they all come next.
    pub(super) fn eat(&mut self, wanted: &[&str]) -> bool {
        let comes = |(offset, wanted): (usize, &&str)| match self.list.get(self.at + offset) {
            Some((Token::Word(text) | Token::Sign(text), _)) => text == wanted,
            _ => false,
        };
        let all_come = wanted.iter().enumerate().all(comes);
        if all_come {
            self.at += wanted.len();
        }
        all_come
    }

    pub(super) fn expect(&mut self, wanted: &[&str]) -> Option<()> {
        self.eat(wanted).then_some(())
    }

    /// Passes the comma after an item, which the last before `closer` need not have.
    pub(super) fn end_item(&mut self, closer: &'static str) -> Option<()> {
        (self.eat(&[","]) || *self.peek()? == Token::Sign(closer)).then_some(())
    }

    /// Passes the end of a call that has had its one argument.
    pub(super) fn end_call(&mut self) -> Option<()> {
        self.eat(&[","]);
        self.expect(&[")"])
    }

    /// A line's end also ends a statement, unless the next line could go on with it, as `(` or `[` does.
    pub(super) fn end_statement(&mut self) -> Option<()> {
        let is_implied = matches!(self.list.get(self.at), None | Some((Token::Word(_), true)));
        (is_implied || self.eat(&[";"])).then_some(())
    }
}

/// None if a comment is never closed.
fn after_blanks(mut rest: &str) -> Option<&str> {
    loop {
        rest = rest.trim_ascii_start();
        if rest.starts_with("//") {
            rest = &rest[rest.find(LINE_ENDS).unwrap_or(rest.len())..];
        } else if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/")?.1;
        } else {
            return Some(rest);
        }
    }
}

fn token(rest: &str) -> Option<(Token<'_>, &str)> {
    let is_in_word = |next: char| next.is_ascii_alphanumeric() || matches!(next, '_' | '$');
    let split = |is_part: &dyn Fn(char) -> bool| {
        rest.split_at(rest.find(|next| !is_part(next)).unwrap_or(rest.len()))
    };
    match *rest.as_bytes() {
        [quote @ (b'"' | b'\'' | b'`'), ..] => string(&rest[1..], quote),
        [b'0', b'0'..=b'9' | b'_', ..] => None,
        [b'0'..=b'9', ..] => {
            let (digits, after) = split(&|next| is_in_word(next) || next == '.');
            Some((Token::Number(digits.replace('_', "").parse().ok()?), after))
        }
        _ if rest.starts_with(is_in_word) => {
            let (word, after) = split(&is_in_word);
            Some((Token::Word(word), after))
        }
        _ => SIGNS.iter().find_map(|sign| Some((Token::Sign(sign), rest.strip_prefix(sign)?))),
    }
}

/// Reads on from an opening quote.
fn string(mut rest: &str, quote: u8) -> Option<(Token<'_>, &str)> {
    let is_template = quote == b'`';
    let mut text = String::new();
    loop {
        let (plain, special) = rest.split_at(memchr::memchr2(quote, b'\\', rest.as_bytes())?);
        if is_template && !plain.contains("${") {
            text.push_str(&plain.replace("\r\n", "\n").replace('\r', "\n"));
        } else if !is_template && memchr::memchr2(b'\n', b'\r', plain.as_bytes()).is_none() {
            text.push_str(plain);
        } else {
            return None;
        }
        if !special.starts_with('\\') {
            return Some((Token::Text(text), &special[1..]));
        }
        let (character, after) = escape(&special[1..])?;
        text.extend(character);
        rest = after;
    }
}

/// Reads on from a backslash. One at the end of a line stands for nothing.
fn escape(rest: &str) -> Option<(Option<char>, &str)> {
    let mut characters = rest.chars();
    let letter = characters.next()?;
    let after = characters.as_str();
    let character = match letter {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'b' => '\u{8}',
        'f' => '\u{c}',
        'v' => '\u{b}',
        '0' if !after.starts_with(|next: char| next.is_ascii_digit()) => '\0',
        '0'..='9' => return None,
        'x' | 'u' => return code_point(letter, after).map(|(found, after)| (Some(found), after)),
        '\r' => return Some((None, after.strip_prefix('\n').unwrap_or(after))),
        _ if LINE_ENDS.contains(&letter) => return Some((None, after)),
        _ => letter,
    };
    Some((Some(character), after))
}

/// Reads on from `\x` or `\u`.
fn code_point(letter: char, rest: &str) -> Option<(char, &str)> {
    let hex =
        |digits: &str| u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
    let (digits, after) = match rest.strip_prefix('{') {
        _ if letter == 'x' => rest.split_at_checked(2)?,
        Some(braced) => braced.split_once('}')?,
        None => rest.split_at_checked(4)?,
    };
    let number = hex(digits)?;
    if let Some(character) = char::from_u32(number) {
        return Some((character, after));
    }
    let (low, after) = after.strip_prefix("\\u")?.split_at_checked(4)?;
    let pair = [number.try_into().ok()?, hex(low)?.try_into().ok()?];
    Some((char::decode_utf16(pair).next()?.ok()?, after))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(source: &str) -> Option<String> {
        match Tokens::of(source)?.list.as_slice() {
            [(Token::Text(text), _)] => Some(text.clone()),
            _ => None,
        }
    }

    #[test]
    fn a_string_means_what_it_does_in_javascript() {
        for (source, expected) in [
            (r#""a\"b\\n\n\t\$\0""#, "a\"b\\n\n\t$\0"),
            (r"'\x41\u0042\u{1F680}\ud83d\ude80'", "AB🚀🚀"),
            ("'one \\\r\ntwo \\\nthree'", "one two three"),
            ("`a\r\nb \\${c} $d \\``", "a\nb ${c} $d `"),
            ("/* ' */ '// ${x}' // \"", "// ${x}"),
        ] {
            assert_eq!(text(source).as_deref(), Some(expected), "{source}");
        }
    }

    #[test]
    fn a_string_that_is_computed_or_broken_is_refused() {
        for source in ["`${a}`", "'a\nb'", "'a", r"'\1'", r"'\x4'", r"'\x+1'", r"'\ud83d'", r"'\"] {
            assert_eq!(text(source), None, "{source}");
        }
    }
}
