use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const MASK: &str = "[masked]";

/// The group that matches is the part that is masked; what surrounds it stays as context.
const SHAPES: &[&str] = &[
    // A key that was cut short has no end line, and is masked to the end of the text.
    r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?u:(?s:.)*?)(?:-----END [A-Z ]+-----|\z))",
    // No word boundary: in a pasted log, a token can follow a `\n` or a colour code directly.
    r"(sk-(?:ant|proj|svcacct)-[\w-]{16,}|\bsk-(?:or-v1-|admin-)?[A-Za-z0-9]{20,}[\w-]*)",
    r"([sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_\w{16,})",
    r"(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{16,})",
    r"((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    r"(AIza[\w-]{30,}|ya29\.[\w-]{20,})",
    r"((?:xox[abeprs]|xapp)-[\w-]{10,})",
    r"((?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{20,})",
    r"(eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?)",
    r"(?:Bearer|bearer|Authorization: (?:Basic|token)) +([\w.~+/=-]{20,})",
    r"://(?:[\w.%+-]*:((?u:[^ \t\r\n/@]+))|(\w{32,}))@",
    // After a bare `: ` or ` = `, which code and prose use too, only a long unbroken value counts.
    r#"(?i:password|passwd|secret|token|api[_-]?key|(?:access|secret)_key)["']?(?:(?:=["']?| ?[:=] ?["'])([\w.~+/=!@#%^*-][\w.~+/=!@#%^*$-]{7,})| ?[:=] ([A-Za-z0-9+/=-]{32,}))"#,
];

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("(?-u:{})", SHAPES.join("|"))).expect("the shapes are tested patterns")
});

/// Replaces common shapes of API key, token, private key and password with `[masked]`.
///
/// This lowers the risk of showing or storing one. It cannot find a secret that has no known shape.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    SECRET.replace_all(text, |found: &Captures<'_>| {
        let whole = found.get_match();
        let secret = found.iter().skip(1).flatten().next().unwrap_or(whole);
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
