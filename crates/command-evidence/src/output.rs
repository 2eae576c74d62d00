//! What git and `gh` print when they have made something.
//!
//! Any command can print these lines, so they count only for one whose
//! [`Effects`](crate::Effects) hold the matching call.

use memchr::{memchr_iter, memmem};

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

/// The pull requests that the output of `gh pr create`, or of a tool that does the same, announces.
pub fn created_pull_requests(output: &str) -> Vec<&str> {
    let mut urls = Vec::new();
    let mut is_refusal = false;
    for line in output.lines().map(str::trim) {
        // A refusal names the pull request that is in the way, and a pipe can hide its exit status.
        let names_obstacle = line.contains("pull request") && line.contains("already exists");
        let url = announced_in(line).filter(|_| !is_refusal && !names_obstacle);
        urls.extend(url.filter(|url| !urls.contains(url)));
        is_refusal = names_obstacle && line.ends_with(':');
    }
    if urls.is_empty() && !output.contains("already exists") {
        urls.extend(url_field(output));
    }
    urls
}

/// The URL stands alone, or ends a line such as `ok created #12 URL`.
fn announced_in(line: &str) -> Option<&str> {
    let (lead, last) = line.rsplit_once(' ').unwrap_or(("", line));
    let url = pull_request_url(last).filter(|url| *url == last.trim_end_matches('.'))?;
    let lead = lead.to_ascii_lowercase();
    let is_announcement =
        lead.is_empty() || (lead.len() < 80 && lead.contains("created")) || lead.ends_with("pr:");
    is_announcement.then_some(url)
}

/// The first value of a JSON field such as `html_url`, also where that JSON is inside a string.
fn url_field(output: &str) -> Option<&str> {
    memmem::find_iter(output.as_bytes(), "\"https://").find_map(|quote| {
        let name = output[..quote].trim_end_matches(['\\', ' ']).strip_suffix(':')?;
        let is_url = name.trim_end_matches(['"', '\\']).ends_with("url");
        pull_request_url(&output[quote + 1..]).filter(|_| is_url)
    })
}

/// False if these bytes, which may be escaped as JSON, certainly hold no [`CommitLine`].
pub fn may_have_commit_line(output: &[u8]) -> bool {
    memchr_iter(b']', output).any(|end| {
        let id = end.checked_sub(7).map(|start| &output[start..end]);
        id.is_some_and(|id| id.iter().all(u8::is_ascii_hexdigit))
    })
}
