use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Match, Regex};

const MASK: &str = "[masked]";

/// A key that was cut short has no end line, and is masked to the end of the text.
const PRIVATE_KEY: &str =
    r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?u:(?s:.)*?)(?:-----END [A-Z ]+-----|\z))";
/// Code that reads keys has the first line too, but no key after it.
const PRIVATE_KEY_WITH_BODY: &str =
    r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\r\n]|\\[rn])\s*[A-Za-z0-9+/]{4})";

/// Tokens that are known by their own form. The group that matches is the part that is masked.
const TOKENS: &[&str] = &[
    // No word boundary: in a pasted log, a token can follow a `\n` or a colour code directly.
    r"(sk-(?:ant|proj|svcacct)-[\w-]{16,}|\bsk-(?:or-v1-|admin-)?[A-Za-z0-9]{20,}[\w-]*)",
    r"([sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_\w{16,})",
    r"(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{16,})",
    r"((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    r"(AIza[\w-]{30,}|ya29\.[\w-]{20,})",
    r"((?:xox[abeprs]|xapp)-[\w-]{10,})",
    r"((?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{20,})",
    r"(eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?)",
];

/// Values that are known by what stands around them, which stays as context.
const LABELLED: &[&str] = &[
    r"(?:Bearer|bearer|Authorization: (?:Basic|token)) +([\w.~+/=-]{20,})",
    r"://(?:[\w.%+-]*:((?u:[^ \t\r\n/@]+))|(\w{32,}))@",
    // After a bare `: ` or ` = `, which code and prose use too, only a long unbroken value counts.
    r#"(?i:password|passwd|secret|token|api[_-]?key|(?:access|secret)_key)["']?(?:(?:=["']?| ?[:=] ?["'])([\w.~+/=!@#%^*-][\w.~+/=!@#%^*$-]{7,})| ?[:=] ([A-Za-z0-9+/=-]{32,}))"#,
];

/// Words by which people mark a value as made up.
const PLACEHOLDERS: [&str; 8] =
    ["changeme", "dummy", "example", "fake", "sample", "test", "xxxx", "your"];
const SHORTEST_GENERATED: usize = 16;

static SECRET: LazyLock<Regex> = LazyLock::new(|| any_of(&[&[PRIVATE_KEY], TOKENS, LABELLED]));
static KEY_OR_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| any_of(&[&[PRIVATE_KEY_WITH_BODY], TOKENS]));
static LABELLED_VALUE: LazyLock<Regex> = LazyLock::new(|| any_of(&[LABELLED]));

fn any_of(shapes: &[&[&str]]) -> Regex {
    Regex::new(&format!("(?-u:{})", shapes.concat().join("|")))
        .expect("the shapes are tested patterns")
}

fn secret_in<'t>(found: &Captures<'t>) -> Match<'t> {
    found.iter().skip(1).flatten().next().unwrap_or(found.get_match())
}

/// Whether a file's text has what looks like a real secret.
///
/// This is stricter than [`mask_secrets`], since tests and examples are full of made-up passwords.
pub fn has_secret(text: &str) -> bool {
    let is_generated = |value: &str| {
        let lowercase = value.to_lowercase();
        value.len() >= SHORTEST_GENERATED
            && value.contains(|character: char| character.is_ascii_digit())
            && value.contains(|character: char| character.is_ascii_alphabetic())
            && !PLACEHOLDERS.iter().any(|word| lowercase.contains(word))
    };
    KEY_OR_TOKEN.find_iter(text).any(|token| !token.as_str().to_lowercase().contains("xxxxxx"))
        || LABELLED_VALUE.captures_iter(text).any(|found| is_generated(secret_in(&found).as_str()))
}

/// Replaces common shapes of API key, token, private key and password with `[masked]`.
///
/// This lowers the risk of showing or storing one. It cannot find a secret that has no known shape.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    SECRET.replace_all(text, |found: &Captures<'_>| {
        let (whole, secret) = (found.get_match(), secret_in(found));
        [&text[whole.start()..secret.start()], MASK, &text[secret.end()..whole.end()]].concat()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_masked_wherever_they_stand() {
        let tail = "A1b2C3d4".repeat(5);
        let prefixes = [
            "sk-ant-api03-",
            "sk-proj-",
            "sk-",
            "sk_live_",
            "ghp_",
            "gho_",
            "github_pat_",
            "glpat-",
            "AIza",
            "xoxb-",
            "npm_",
            "hf_",
            "eyJhbGciOiJIUzI1.eyJ",
        ];
        for prefix in prefixes {
            assert_eq!(
                mask_secrets(&format!("鍵{prefix}{tail}, ok")),
                "鍵[masked], ok",
                "{prefix}"
            );
        }
        assert_eq!(mask_secrets(&format!("id AKIA{}", "AB12".repeat(4))), "id [masked]");
    }

    #[test]
    fn the_name_of_a_secret_stays() {
        for (text, masked) in [
            ("postgres://app:p%40ssé@db/x", "postgres://app:[masked]@db/x"),
            ("Bearer 0123456789abcdefghijkl end", "Bearer [masked] end"),
            ("x-api-key: 0123456789abcdef0123456789abcdef", "x-api-key: [masked]"),
            (r"log\nghp_0123456789abcdefghijkl", r"log\n[masked]"),
            ("DB_PASSWORD=correct-horse make", "DB_PASSWORD=[masked] make"),
            (r#"{"api_key": "0123456789"}"#, r#"{"api_key": "[masked]"}"#),
        ] {
            assert_eq!(mask_secrets(text), masked);
        }
    }

    #[test]
    fn a_private_key_is_masked_even_without_its_end() {
        let start = "-----BEGIN RSA PRIVATE KEY-----\nMIIE\nabcd";
        assert_eq!(
            mask_secrets(&format!("a {start}\n-----END RSA PRIVATE KEY----- b")),
            "a [masked] b"
        );
        assert_eq!(mask_secrets(&format!("a {start}")), "a [masked]");
    }

    #[test]
    fn a_file_has_a_secret_only_if_it_looks_real() {
        let value = "A1b2C3d4".repeat(4);
        for real in [
            format!("ghp_{value}"),
            format!("DB_PASSWORD={value}"),
            format!("postgres://app:{value}@db/x"),
            format!("-----BEGIN RSA PRIVATE KEY-----\r\n{value}"),
            format!(r#""private_key": "-----BEGIN PRIVATE KEY-----\n{value}""#),
        ] {
            assert!(has_secret(&real), "{real}");
        }
        for made_up in [
            r#"login(password="correct-horse")"#,
            "postgres://postgres:postgres@localhost/db",
            "API_KEY=your-key-0123456789abcdef",
            "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
            r#"const HEADER: &str = "-----BEGIN RSA PRIVATE KEY-----";"#,
        ] {
            assert!(!has_secret(made_up), "{made_up}");
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "the task-queue-needs-a-longer-name and sk-learn-is-a-library-name",
            "commit 9ee638586420169ba9578a9ea4fc52e476e35724",
            "let token = parse_next_token(); see https://example.com:8080/a@b",
            "the bearer of bad news; password: required",
        ] {
            assert_eq!(mask_secrets(text), text);
        }
    }
}
