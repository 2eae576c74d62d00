//! The names that trackers give to pieces of work, such as `RMI-12`.

use std::sync::LazyLock;

use memchr::memchr2_iter;
use regex::Regex;
use towpath_session_model::{Text, mask_secrets};

const MAX_REFERENCE_BYTES: usize = 100;

/// Standards, algorithms, licences and models whose names have the shape of a work reference.
const NOT_TRACKERS: &[&str] = &[
    "AES", "AGPL", "ANSI", "ARM", "ASCII", "BASE", "BLAKE", "BSD", "CC", "COVID", "CP", "CRC",
    "CVE", "CWE", "ECMA", "ERC", "ES", "FIPS", "GMT", "GPL", "GPT", "HMAC", "HTTP", "IEC", "IEEE",
    "IPV", "ISO", "JSR", "LATIN", "LGPL", "MD", "MPL", "PEP", "PKCS", "RFC", "RS", "RSA", "SHA",
    "SHA2", "SHA3", "SSL", "TLS", "UCS", "USB", "UTC", "UTF", "WINDOWS", "X86",
];

static DEFAULT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b[A-Z][A-Z0-9]{1,9}(?:-[A-Z][A-Z0-9]{0,9}){0,3}-[0-9]{1,6}\b")
        .expect("it is a tested pattern")
});

/// The shapes of work references. The default finds `RMI-12` and `INIT-ABC-001`, but not `UTF-8`.
#[derive(Clone, Debug, Default)]
pub struct WorkRefPatterns(Option<Vec<Regex>>);

/// A pattern that is not a regular expression.
#[derive(Debug, thiserror::Error)]
#[error("{pattern:?} is not a valid regular expression: {problem}")]
pub struct InvalidPattern {
    pattern: String,
    problem: String,
}

impl WorkRefPatterns {
    /// These regular expressions instead of the default. Each whole match is a reference.
    pub fn new(patterns: &[impl AsRef<str>]) -> Result<Self, InvalidPattern> {
        let compile = |pattern: &str| {
            Regex::new(pattern).map_err(|error| {
                let problem = error
                    .to_string()
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
                    .to_owned();
                InvalidPattern { pattern: pattern.to_owned(), problem }
            })
        };
        patterns
            .iter()
            .map(|pattern| compile(pattern.as_ref()))
            .collect::<Result<_, _>>()
            .map(|patterns| Self(Some(patterns)))
    }

    /// The expressions that were given, or none for the default.
    pub fn expressions(&self) -> Option<Vec<&str>> {
        self.0.as_ref().map(|patterns| patterns.iter().map(Regex::as_str).collect())
    }

    /// False for most text, which then need not be decoded. A reference by the default pattern has a
    /// hyphen before a digit, unless an escape hides one of them.
    pub(crate) fn may_be_in(&self, text: Text<'_>) -> bool {
        let written = text.as_written();
        self.0.is_some()
            || memchr2_iter(b'-', b'\\', written).any(|at| {
                matches!(written[at..], [b'-', b'0'..=b'9', ..] | [b'\\', b'u', b'0', b'0', ..])
            })
    }

    pub(crate) fn find(&self, text: &str, mut found: impl FnMut(&str)) {
        let Some(patterns) = &self.0 else { return find_default(text, found) };
        // The user's pattern may match anything, so it is not shown a secret.
        let text = mask_secrets(text);
        let matches = patterns.iter().flat_map(|pattern| pattern.find_iter(&text));
        matches
            .filter(|reference| (1..=MAX_REFERENCE_BYTES).contains(&reference.len()))
            .for_each(|reference| found(reference.as_str()));
    }
}

fn find_default(text: &str, mut found: impl FnMut(&str)) {
    for candidate in DEFAULT.find_iter(text) {
        let tracker = candidate.as_str().split('-').next().unwrap_or_default();
        // It goes on as a version, a date or a UUID would.
        let goes_on = matches!(&text.as_bytes()[candidate.end()..], [b'.' | b'-', b'0'..=b'9', ..] | [b'-', b'A'..=b'F', b'0'..=b'9' | b'A'..=b'F', ..]);
        if !goes_on && !NOT_TRACKERS.contains(&tracker) {
            found(candidate.as_str());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(patterns: &WorkRefPatterns, text: &str) -> Vec<String> {
        let mut references = Vec::new();
        patterns.find(text, |reference| references.push(reference.to_owned()));
        references
    }

    #[test]
    fn the_default_finds_tickets_and_not_standards() {
        let text = "INIT-ABC-001, (RMI-12). feat/PAY-7-retry UTF-8 SHA-256 AES-GCM-256 CVE-2024-1234 GPT-5.5 FOO-1.2 \
                    ABCDEF12-1234-4ABC-9DEF-0123456789AB x-12 R-1";
        assert_eq!(found(&WorkRefPatterns::default(), text), ["INIT-ABC-001", "RMI-12", "PAY-7"]);
    }

    #[test]
    fn configured_patterns_replace_the_default_and_never_see_a_secret() {
        let patterns = WorkRefPatterns::new(&[r"sc-\d+", r"ghp_\w+"]).unwrap();
        assert_eq!(found(&patterns, &format!("RMI-12 sc-88 ghp_{}", "a1".repeat(18))), ["sc-88"]);
        assert_eq!(
            WorkRefPatterns::new(&["(a"]).unwrap_err().to_string(),
            r#""(a" is not a valid regular expression: unclosed group"#
        );
    }
}
