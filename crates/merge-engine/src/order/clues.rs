//! Guessing which entry made a batch fail. A guess only chooses what is checked next, and never gives a verdict.

use std::path::Path;

use crate::{Check, RepoPath};

/// Test runners also name the files that passed.
const FAILURE_WORDS: [&str; 3] = ["error", "fail", "panic"];

/// The place of the one entry whose files the failed checks name, if there is just one.
pub(super) fn named_in(checks: &[Check], files: &[&[RepoPath]]) -> Option<usize> {
    let failed = checks.iter().filter(|check| !check.passed);
    let lines = Vec::from_iter(failed.flat_map(|check| check.output.lines()));
    let tells_of_failure = |line: &&str| {
        let line = line.to_lowercase();
        FAILURE_WORDS.iter().any(|word| line.contains(word))
    };
    let failures = Vec::from_iter(lines.iter().copied().filter(tells_of_failure));
    only_one_named(&failures, files).or_else(|| only_one_named(&lines, files))
}

fn only_one_named(lines: &[&str], files: &[&[RepoPath]]) -> Option<usize> {
    let is_in_path = |character: char| character.is_alphanumeric() || "/._-".contains(character);
    let words = lines.iter().flat_map(|line| line.split(|character| !is_in_path(character)));
    let words = words.map(|word| word.trim_start_matches("./").trim_end_matches('.'));
    let paths = Vec::from_iter(words.filter(|word| !word.is_empty()).map(Path::new));
    // A tool prints a whole path, or one from the folder that it ran in.
    let is_named = |file: &RepoPath| {
        paths.iter().any(|path| path.ends_with(file.as_path()) || file.as_path().ends_with(path))
    };
    let mut named = (0..files.len()).filter(|&place| files[place].iter().any(is_named));
    named.next().filter(|_| named.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_suspected_only_if_no_other_is_named_as_plainly() {
        let files = ["src/cart.rs", "web/retry_test.go"]
            .map(|file| [RepoPath::from_bytes(file.as_bytes())]);
        for (output, expected) in [
            (" --> /trial/src/cart.rs:4:9", Some(0)),
            ("ok src/cart.rs\n--- FAIL: retry_test.go:12: late", Some(1)),
            ("src/cart.rs and web/retry_test.go differ", None),
            ("error in src/shopping_cart.rs", None),
        ] {
            let output = output.to_owned();
            let check = Check {
                name: String::new(),
                passed: false,
                exit_code: Some(1),
                timed_out: false,
                output,
            };
            assert_eq!(named_in(&[check], &[&files[0], &files[1]]), expected);
        }
    }
}
