//! The logs of GitHub Actions.

use super::GitHub;
use crate::{Problem, RepoName};

const LINES_KEPT: usize = 80;
const ERROR_MARK: &str = "##[error]";

impl GitHub<'_> {
    /// The last lines of a job's log that bear on its failure.
    pub fn log_end(&self, repository: &RepoName, job: u64) -> Result<String, Problem> {
        let (owner, name) = repository.parts();
        let endpoint = format!("repos/{owner}/{name}/actions/jobs/{job}/logs");
        if let Some(problem) = self.stopped.get() {
            return Err(problem.clone());
        }
        let output = self.readers.in_turn(|| self.call(&endpoint, &[], ""))?;
        let output = output.inspect_err(|problem| _ = self.stopped.set(problem.clone()))?;
        if !output.status.success() {
            return Err(Problem::other(String::from_utf8_lossy(&output.stderr)));
        }
        Ok(end_of(&String::from_utf8_lossy(&output.stdout)))
    }
}

/// What follows the last error is only the runner cleaning up.
fn end_of(log: &str) -> String {
    let last_error = log.rfind(ERROR_MARK).and_then(|start| Some(start + log[start..].find('\n')?));
    let lines = log[..last_error.unwrap_or(log.len())].trim_start_matches('\u{FEFF}').lines().rev();
    let mut kept = Vec::from_iter(lines.take(LINES_KEPT).map(without_time));
    kept.reverse();
    kept.join("\n")
}

fn without_time(line: &str) -> &str {
    let is_time = |word: &str| word.ends_with('Z') && word.as_bytes().get(10) == Some(&b'T');
    line.split_once(' ').filter(|(first, _)| is_time(first)).map_or(line, |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_ends_at_its_last_error_and_loses_its_times() {
        let lines = [
            "FAILED test_retry",
            "##[error]Process completed with exit code 1.",
            "Post job cleanup.",
        ];
        let log = "early\n".repeat(99)
            + &lines.map(|line| format!("2026-03-02T09:00:00.1234567Z {line}\r\n")).concat();
        let end = end_of(&log);
        assert!(
            end.trim_end().ends_with(
                "early\nFAILED test_retry\n##[error]Process completed with exit code 1."
            ),
            "{end}"
        );
        assert_eq!(end.lines().count(), LINES_KEPT);
    }
}
