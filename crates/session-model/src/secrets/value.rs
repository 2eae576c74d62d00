//! What a value looks like.

/// Words by which people mark a value as made up.
const PLACEHOLDERS: [&str; 8] =
    ["changeme", "dummy", "example", "fake", "sample", "test", "xxxx", "your"];
/// What stands for a value in code, in a schema or in prose.
const KEYWORDS: &str = "boolean bytes failed false hidden invalid missing none null number optional passed password \
                        redacted required secret string text token true undefined unset varchar";
const SHORTEST_GENERATED: usize = 16;

pub(super) fn has_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
}

pub(super) fn has_digit_and_letter(value: &str) -> bool {
    has_digit(value) && value.bytes().any(|byte| byte.is_ascii_alphabetic())
}

pub(super) fn has_both_cases(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_uppercase()) && has_lower_case(value)
}

pub(super) fn has_lower_case(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Whether it has more than a word or a name would.
pub(super) fn is_more_than_words(value: &str) -> bool {
    has_digit(value)
        || value
            .trim_end_matches(['!', '*'])
            .contains(['!', '@', '#', '%', '^', '&', '*', '+', '$'])
}

/// Whether it looks drawn at random, rather than made of words and numbers.
pub(super) fn is_generated(value: &str) -> bool {
    let turns = value.as_bytes().array_windows().filter(|[left, right]| {
        left.is_ascii_digit() && right.is_ascii_alphabetic()
            || left.is_ascii_alphabetic() && right.is_ascii_digit()
    });
    value.len() >= SHORTEST_GENERATED && !value.contains(' ') && turns.count() >= 3
}

pub(super) fn looks_real(value: &str) -> bool {
    let lowercase = value.to_lowercase();
    is_generated(value) && !PLACEHOLDERS.iter().any(|word| lowercase.contains(word))
}

/// Whether it only stands for a value: a variable, a template, a path, an address or a keyword.
pub(super) fn is_reference(value: &str) -> bool {
    let is_name =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || (is_name(name) && !has_both_cases(name))
    });
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start));
    let is_template =
        ["<", "{", "[", "(", "%s", "%(", "**", "•"].iter().any(|start| value.starts_with(start));
    let is_version = value.strip_prefix(['^', '~']).is_some_and(|rest| {
        rest.starts_with(|first: char| first.is_ascii_digit()) && rest.contains('.')
    });
    is_variable
        || is_version
        || value.trim_matches(['*', ')']).is_empty()
        || is_template
        || (is_path && !(is_generated(value) && has_both_cases(value)))
        || ["...", "…", "://", "${", "{{"].iter().any(|part| value.contains(part))
        || KEYWORDS.split(' ').any(|word| value.eq_ignore_ascii_case(word))
}

/// Whether, with no quotes around it, it reads as an expression or a type.
pub(super) fn is_code(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '!', '@', '$']);
    let is_in_name =
        |character: char| character.is_ascii_alphanumeric() || "_.:?".contains(character);
    let (name, rest) =
        value.split_at(value.find(|character| !is_in_name(character)).unwrap_or(value.len()));
    let is_applied = ["(", "[", "<", "{", "!(", "->"].iter().any(|start| rest.starts_with(start));
    let is_member = rest.is_empty() && (name.contains('.') || name.contains("::"));
    let has_odd_part = name
        .split(['.', ':'])
        .any(|part| is_generated(part) || part.starts_with(|first: char| first.is_ascii_digit()));
    (is_applied || is_member) && !has_odd_part && !(is_generated(value) && has_digit(name))
}

/// Whether it is words in lower case with hyphens between, as the name of a stored secret is.
pub(super) fn is_slug(value: &str) -> bool {
    value.contains('-') && !has_both_cases(value) && !is_generated(value)
}

/// Whether one of its parts is a plain word, as in a path or a cache's key.
pub(super) fn has_word(value: &str) -> bool {
    let is_word =
        |part: &str| part.len() >= 5 && part.bytes().all(|byte| byte.is_ascii_lowercase());
    value.split(['-', '.', '/', '_']).any(is_word)
}
