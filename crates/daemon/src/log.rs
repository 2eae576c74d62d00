//! A line for each pass, in two files of bounded size.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use towpath::control::PassReport;
use towpath::model::is_unsafe_character;

const CURRENT: &str = "daemon.log";
const PREVIOUS: &str = "daemon.log.1";
const MAX_BYTES: u64 = 512 << 10;

pub(crate) fn line(
    PassReport { at, milliseconds, pull_requests, waiting, sessions, errors, .. }: &PassReport,
) -> String {
    let at = at.map(|time| time.to_string()).unwrap_or_default();
    let outcome = if errors.is_empty() { "ok" } else { "failed" };
    let line = format!(
        "{at} pass {outcome} in {milliseconds} ms: prs={pull_requests} waiting={waiting} sessions={sessions} {}",
        errors.join(" | ")
    );
    line.trim_end().replace(is_unsafe_character, " ")
}

pub(crate) fn append(folder: &Path, line: &str) -> io::Result<()> {
    let path = folder.join(CURRENT);
    if path.metadata().is_ok_and(|file| file.len() >= MAX_BYTES) {
        fs::rename(&path, folder.join(PREVIOUS))?;
    }
    crate::open_private(&path)?.write_all(format!("{line}\n").as_bytes())
}

pub(crate) fn last(folder: &Path, count: usize) -> Vec<String> {
    let bytes =
        [PREVIOUS, CURRENT].map(|name| fs::read(folder.join(name)).unwrap_or_default()).concat();
    let mut lines = Vec::from_iter(String::from_utf8_lossy(&bytes).lines().map(str::to_owned));
    lines.split_off(lines.len().saturating_sub(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newest_two_files_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        (0..25).for_each(|number| {
            append(folder.path(), &format!("{number} {}", "x".repeat(60_000))).unwrap()
        });
        let kept = last(folder.path(), 100);
        assert_eq!((kept.len(), &kept[0][..2], &last(folder.path(), 1)[0][..2]), (16, "9 ", "24"));
    }
}
