//! The commits and pull requests that a model names, checked against the evidence.

use std::sync::LazyLock;

use regex::Regex;

static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"(?<url>[\w.-]+/[\w.-]+/pull/\d+)",
        r"(?<repository>[\w.-]+/[\w.-]+)#(?<numbered>\d+)\b",
        // Taken here so that the shapes below do not find anything in them.
        r"\b(?:issues?|steps?|items?|colou?rs?) #\d+|#[0-9a-f]*[a-f][0-9a-f]*\b|\bed25519\b|\bsession `?[0-9a-f-]+",
        r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
        r"(?:\b(?:PR|pull request)s? ?(?:#|no\. |number )?|#)(?<numbers>\d+(?:(?:,| and|, and) #?\d+)*)\b",
        r"(?<label>\b(?:commit|sha)s?:? `?)?\b(?<sha>[0-9a-f]{7,64})\b",
    ];
    Regex::new(&format!("(?i-u){}", shapes.join("|"))).expect("the shapes are tested patterns")
});

/// Each commit and pull request in `text` that is not among those with these ids and URLs.
pub(crate) fn unsupported(text: &str, commits: &[&str], pull_requests: &[&str]) -> Vec<String> {
    let has_url_ending = |ending: String| {
        pull_requests
            .iter()
            .any(|url| url.to_ascii_lowercase().ends_with(&ending.to_ascii_lowercase()))
    };
    let mut claims = Vec::new();
    let mut claim = |is_known: bool, claim: String| {
        if !is_known && !claims.contains(&claim) {
            claims.push(claim);
        }
    };
    for found in MENTION.captures_iter(text) {
        let part = |name| found.name(name).map(|part| part.as_str());
        if let Some(url) = part("url") {
            claim(has_url_ending(format!("/{url}")), format!("pull request {url}"));
        }
        if let Some((repository, number)) = part("repository").zip(part("numbered")) {
            claim(
                has_url_ending(format!("/{repository}/pull/{number}")),
                format!("pull request {repository}#{number}"),
            );
        }
        let numbers = part("numbers")
            .unwrap_or_default()
            .split(|character: char| !character.is_ascii_digit());
        for number in numbers.filter(|number| !number.is_empty()) {
            claim(has_url_ending(format!("/pull/{number}")), format!("pull request #{number}"));
        }
        // Unless it is called a commit, `1048576` is a number and `defaced` a word.
        let is_mixed = |sha: &&str| {
            sha.contains(|digit: char| digit.is_ascii_digit()) && sha.contains(char::is_alphabetic)
        };
        if let Some(sha) = part("sha")
            .filter(|sha| part("label").is_some() || is_mixed(sha))
            .map(str::to_ascii_lowercase)
        {
            claim(
                commits.iter().any(|known| known.starts_with(&sha) || sha.starts_with(known)),
                format!("commit {sha}"),
            );
        }
    }
    claims
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flagged(text: &str) -> Vec<String> {
        unsupported(text, &["9ee638586420169b"], &["https://github.com/Acme/api/pull/318"])
    }

    #[test]
    fn what_the_evidence_has_and_what_is_neither_pass() {
        let text = "Commit 9EE6385 in PR #318 (acme/api#318, https://github.com/acme/api/pull/318) for issue #7 \
                    defaced 1048576 bytes in #ff00aa, step #1, with ed25519; session 5f836b49-125e-4b46-be00-4e21b44c999c";
        assert_eq!(flagged(text), [""; 0]);
    }

    #[test]
    fn anything_else_is_flagged_once() {
        let text = "In abc1234, commit `deadbeef` and abc1234: PRs 31 and 9; acme/web#318, github.com/x/y/pull/318.";
        let expected = "commit abc1234, commit deadbeef, pull request #31, pull request #9, \
                        pull request acme/web#318, pull request x/y/pull/318";
        assert_eq!(flagged(text).join(", "), expected);
    }
}
