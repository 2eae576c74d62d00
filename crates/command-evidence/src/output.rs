//! What git and `gh` print when they have made something.
//!
//! Any command can print these lines, so they count only for one whose
//! [`Effects`](crate::Effects) hold the matching call.

use memchr::memmem;

/// Git's `[branch id] subject` line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommitLine<'o> {
    /// The branch, unless `HEAD` was detached.
    pub branch: Option<&'o str>,
    /// The commit's abbreviated id.
    pub id: &'o str,
    /// The first line of its message.
    pub subject: &'o str,
}

/// Whether `text` could be a whole or abbreviated commit id.
pub fn is_commit_id(text: &str) -> bool {
    (7..=64).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// The commits that some output announces.
pub fn commit_lines(output: &str) -> impl Iterator<Item = CommitLine<'_>> {
    output.lines().filter_map(|line| {
        let (summary, subject) = line.strip_prefix('[')?.split_once(']')?;
        let (place, id) = summary.rsplit_once(' ').filter(|(_, id)| is_commit_id(id))?;
        // The words in parentheses, like those for a detached HEAD, are translated.
        let branch = match place.split_once(' ') {
            None => Some(place),
            Some((branch, note)) if note.starts_with('(') => Some(branch),
            Some(_) if place.contains("HEAD") => None,
            Some(_) => return None,
        };
        Some(CommitLine { branch, id, subject: subject.trim() })
    })
}

/// The branches that some output says were switched to.
pub fn switched_branches(output: &str) -> impl Iterator<Item = &str> {
    const OPENINGS: [&str; 4] = [
        "Switched to a new branch '",
        "Switched to branch '",
        "Switched to and reset branch '",
        "Already on '",
    ];
    output.lines().filter_map(|line| {
        OPENINGS.iter().find_map(|opening| line.strip_prefix(opening))?.strip_suffix('\'')
    })
}

/// The `https://HOST/OWNER/NAME/pull/NUMBER` that `text` begins with.
pub fn pull_request_url(text: &str) -> Option<&str> {
    let mut parts = text.strip_prefix("https://")?.splitn(5, '/');
    let is_name = |part: &str| {
        !part.is_empty()
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let [host, owner, name, "pull", rest] =
        [parts.next()?, parts.next()?, parts.next()?, parts.next()?, parts.next()?]
    else {
        return None;
    };
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    ([host, owner, name].into_iter().all(is_name) && (1..10).contains(&digits))
        .then(|| &text[..text.len() - rest.len() + digits])
}

/// Every pull request URL in some running text.
pub fn pull_request_urls(text: &str) -> impl Iterator<Item = &str> {
    memmem::find_iter(text.as_bytes(), "https://")
        .filter_map(|start| pull_request_url(&text[start..]))
}

/// The pull request that `gh pr create` made: the one line of output that is nothing but a URL.
pub fn created_pull_request(output: &str) -> Option<&str> {
    // A refusal names the pull request that is in the way, and a pipe can hide its exit status.
    if output.contains("already exists") {
        return None;
    }
    let mut urls =
        output.lines().map(str::trim).filter(|line| pull_request_url(line) == Some(line));
    urls.next().filter(|_| urls.next().is_none())
}
