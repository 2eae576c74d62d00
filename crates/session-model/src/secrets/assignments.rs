//! Values that are given a secret's name: in a shell, a query, JSON, YAML, a connection string or code.

use std::ops::Range;

use memchr::memchr3_iter;

use super::value::{self, has_both_cases, has_digit, has_digit_and_letter, is_generated};

const LONGEST_NAME: usize = 80;
const LONGEST_VALUE: usize = 4096;
const QUOTES: [char; 2] = ['"', '\''];
const TYPES: [&str; 4] = ["None", "String", "str", "string"];
/// Every name that counts has one of these.
const STEMS: [&str; 10] =
    ["pass", "pat", "pw", "secret", "token", "key", "auth", "sig", "cred", "salt"];
/// Words that can follow the one that says what a value is.
const VARIANTS: &str =
    "b64 base base64 data dev live local new old prod production staging test value";
/// Keys that are secret, and keys that are not.
const SECRET_KEYS: &str = "access account admin api app auth client encryption license master private \
                           secret service signing subscription";
const OTHER_KEYS: &str = "cache foreign idempotency object partition primary pub public s3 sort";

/// Last words that make a name one of something about a secret.
const FACTS: &str =
    "arn commit dir endpoint expiry file hash header length name path prefix sha ttl type url";

pub(super) struct Assignment {
    pub(super) value: Range<usize>,
    /// False for a name such as `key`, which is often something else's.
    pub(super) is_named_as_secret: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Label {
    /// A person may have chosen it, so it can be any word.
    Password,
    Token,
    /// Only a value that looks random counts.
    Vague,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Quoted,
    /// `NAME=value`
    Tight,
    /// `name: value` or `name = value`, which code and prose use too.
    Spaced,
}

struct Site<'t> {
    name: &'t str,
    label: Label,
    form: Form,
    is_yaml: bool,
    value: &'t str,
    before: &'t str,
    after: &'t str,
}

pub(super) fn find(text: &str) -> impl Iterator<Item = Assignment> {
    memchr3_iter(b':', b'=', b',', text.as_bytes()).filter_map(|sign| {
        let site = Site::at(text, sign).filter(Site::holds_secret)?;
        let end = text.len() - site.after.len();
        let is_named_as_secret = site.label != Label::Vague || site.is_variable();
        Some(Assignment { value: end - site.value.len()..end, is_named_as_secret })
    })
}

impl<'t> Site<'t> {
    fn at(text: &'t str, sign: usize) -> Option<Self> {
        // `set("NAME", "value")`
        let is_in_call = text[sign..].starts_with(',');
        if is_in_call
            && !(text[..sign].ends_with(QUOTES)
                && text[sign + 1..].trim_start().starts_with(QUOTES))
        {
            return None;
        }
        let (mut before, mut name) = last_name(&text[..sign]);
        // `name: string = "value"`, and a question with its default: `Name [None]: value`.
        if TYPES.contains(&name)
            && let Some(declared) = before.trim_end_matches([' ', '&']).strip_suffix([':', '['])
        {
            (before, name) = last_name(declared);
        }
        let label = match before.strip_suffix(' ').filter(|_| name.eq_ignore_ascii_case("key")) {
            Some(earlier) => Label::of(&format!("{}_{name}", last_name(earlier).1)),
            None => Label::of(name),
        }?;
        let label = if is_in_call && label == Label::Password { Label::Token } else { label };

        let signs = ["=>", ":=", ":** ", "=", ":", ","];
        let right = signs.iter().find_map(|candidate| text[sign..].strip_prefix(candidate))?;
        let start = right.trim_start_matches([' ', '\t']);
        let (form, value, after) = if let Some((value, after)) = quoted(start) {
            (Form::Quoted, value, after)
        } else {
            let is_tight = text[sign..].starts_with('=') && start.len() == right.len();
            let (value, after) = unquoted(start, before.ends_with(['?', '&']));
            (if is_tight { Form::Tight } else { Form::Spaced }, value, after)
        };
        // A list of names is no call with a value.
        let is_list = is_in_call && !has_digit_and_letter(value);
        let is_test_result =
            name == "PASS" && form == Form::Spaced || name == "pass" && !has_digit(value);
        let is_yaml = text[sign..].starts_with(':');
        (!is_list && !is_test_result).then_some(Self {
            name,
            label,
            form,
            is_yaml,
            value,
            before,
            after,
        })
    }

    fn is_variable(&self) -> bool {
        !value::has_lower_case(self.name)
    }

    fn holds_secret(&self) -> bool {
        let value = self.value;
        let is_operator = value.starts_with(['=', ':']);
        let is_code = self.form != Form::Quoted && (is_operator || value::is_code(value));
        if value.len() < 4
            || is_code
            || value.eq_ignore_ascii_case(self.name)
            || value::is_reference(value)
        {
            return false;
        }
        match self.label {
            Label::Password => self.holds_password(),
            Label::Token => self.holds_token(),
            // Hashes and ids are in one case.
            Label::Vague => {
                let is_in_query = self.before.ends_with(['?', '&']);
                let is_mixed = has_both_cases(value) && !value::has_word(value);
                is_generated(value) && (is_mixed || self.is_variable() || is_in_query)
            }
        }
    }

    fn holds_password(&self) -> bool {
        let value = self.value;
        let is_more_than_words = value::is_more_than_words(value);
        let is_label = !is_more_than_words && !self.is_variable() && Label::of(value).is_some();
        match self.form {
            _ if is_label => false,
            Form::Quoted => !value.contains(' ') || self.is_variable() || self.is_word_list(),
            Form::Tight => is_more_than_words || !self.after.starts_with([',', ')']),
            Form::Spaced => value.len() >= 6 && (is_more_than_words || self.is_whole_line()),
        }
    }

    fn holds_token(&self) -> bool {
        let value = self.value;
        let is_one_long_word = value.len() >= 12 && !value.contains(['-', '_', '.']);
        match self.form {
            _ if value.len() < 8 || value.contains(' ') => false,
            Form::Quoted => has_digit(value) || self.is_variable() || is_one_long_word,
            Form::Tight => has_digit_and_letter(value) || self.is_variable(),
            Form::Spaced => {
                value.len() >= 10
                    && (has_digit_and_letter(value) && !value::is_slug(value)
                        || self.is_variable() && self.is_whole_line())
            }
        }
    }

    /// A pass phrase, rather than a sentence about one.
    fn is_word_list(&self) -> bool {
        self.value
            .split(' ')
            .all(|word| word.len() > 2 && !has_both_cases(word) && Label::of(word).is_none())
    }

    /// As in YAML. A type has a capital, and a field in code has a comma.
    fn is_whole_line(&self) -> bool {
        let indent = self.before.trim_end_matches([' ', '\t', '-']);
        self.is_yaml
            && (indent.is_empty() || indent.ends_with('\n') || self.is_variable())
            && (self.after.is_empty() || self.after.starts_with(['\r', '\n']))
            && (self.is_variable() || !has_both_cases(self.value))
    }
}

impl Label {
    fn of(name: &str) -> Option<Self> {
        let has = |stem: &&str| {
            name.as_bytes()
                .windows(stem.len())
                .any(|part| part.eq_ignore_ascii_case(stem.as_bytes()))
        };
        if !STEMS.iter().any(has) {
            return None;
        }
        let is_among = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
        let mut words = words(name);
        while words.pop_if(|word| word.len() < 2 || is_among(VARIANTS, word)).is_some() {}
        let last = words.pop()?;
        // `API_KEY_FOR_MAPS`, but in code such a name is mostly of something else.
        let is_secret_word = |word: &String| is_among("key password secret token", word);
        let is_qualified = !value::has_lower_case(name)
            && words.iter().any(is_secret_word)
            && !is_among(FACTS, &last);
        let ends_with = |ends: &[&str]| ends.iter().any(|end| last.ends_with(end));
        if let Some(joined) = last.strip_suffix("key").or(last.strip_suffix("keys")) {
            let kind =
                if joined.is_empty() { words.last().map_or("", String::as_str) } else { joined };
            let is_vague = joined.is_empty() && !is_among(OTHER_KEYS, kind);
            return if is_among(SECRET_KEYS, kind) {
                Some(Self::Token)
            } else {
                is_vague.then_some(Self::Vague)
            };
        }
        match last.as_str() {
            "pass" if words.is_empty() => Some(Self::Token),
            "pass" | "dbpass" | "pw" | "pwd" => Some(Self::Password),
            _ if ends_with(&["password", "passwd", "passphrase"]) => Some(Self::Password),
            _ if ends_with(&["secret", "token"]) => Some(Self::Token),
            "auth" | "authorization" | "credential" | "credentials" | "pat" | "salt" | "sig"
            | "signature" => Some(Self::Vague),
            _ if is_qualified && words.iter().any(|word| word == "password") => Some(Self::Token),
            _ => is_qualified.then_some(Self::Vague),
        }
    }
}

/// A text before its last name, and that name without the quotes or markup around it.
fn last_name(text: &str) -> (&str, &str) {
    let text =
        text.trim_end_matches([' ', '\t']).trim_end_matches(['"', '\'', '`', '\\', '*', ']']);
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    text.split_at(text.len() - text.bytes().rev().take(LONGEST_NAME).take_while(is_in_name).count())
}

/// The words of a name in any style, in lower case and without its numbers.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in name.chars() {
        if previous.is_ascii_lowercase() && character.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
        previous = character;
    }
    let without_number = |word: &str| match word {
        "b64" | "base64" | "s3" => word.to_owned(),
        _ => word.trim_end_matches(|last: char| last.is_ascii_digit()).to_owned(),
    };
    spaced.split([' ', '_', '-', '.']).map(without_number).collect()
}

/// A value and what follows it. JSON inside JSON has its quotes escaped.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = ["\"", "'", "`", "\\\""].into_iter().find(|quote| text.starts_with(quote))?;
    let inside = &text[quote.len()..];
    let line = inside[..inside.floor_char_boundary(LONGEST_VALUE)].lines().next()?;
    let is_escaped = |end: &usize| line[..*end].ends_with('\\');
    let end = line.match_indices(quote).map(|(end, _)| end).find(|end| !is_escaped(end));
    // Then the quote ended a string that has the name in it.
    let is_closing = inside.starts_with([' ', ')', ',', ';']);
    let end = if is_closing { 0 } else { end.or(line.find(' ')).unwrap_or(line.len()) };
    Some(inside.split_at(end))
}

fn unquoted(text: &str, is_in_query: bool) -> (&str, &str) {
    let head = &text[..text.floor_char_boundary(LONGEST_VALUE)];
    let is_end = |(at, character): &(usize, char)| match character {
        '"' | '\'' | '`' | '\\' => true,
        '&' => is_in_query,
        // In a connection string, another setting follows.
        ';' => head[at + 1..].split_once('=').is_some_and(|(name, _)| {
            name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' ')
        }),
        _ => character.is_whitespace(),
    };
    let end = head.char_indices().find(is_end).map_or(head.len(), |(end, _)| end);
    text.split_at(head[..end].trim_end_matches([',', ';', '.', ')', '}', ']']).len())
}
