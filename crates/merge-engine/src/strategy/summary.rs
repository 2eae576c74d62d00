//! What a branch's commits say, as one message.

use crate::gate::is_leftovers_subject;
use crate::repository::{Logged, TOOL_EMAIL};

const COMMITS_LISTED: usize = 100;
const CO_AUTHOR: &str = "Co-authored-by:";
const GATHERED_TRAILERS: [&str; 2] = [CO_AUTHOR, "Signed-off-by:"];
const AMENDING: [&str; 3] = ["fixup! ", "squash! ", "amend! "];

pub(crate) struct Summary {
    /// That of the first commit that says anything.
    pub(crate) subject: Option<String>,
    /// The rest of its message, or if there are others, a list of them all.
    pub(crate) body: String,
    trailers: Vec<String>,
    /// Each as `Name <email>`.
    authors: Vec<String>,
}

impl Summary {
    pub(crate) fn of(commits: &[Logged]) -> Self {
        let says_something = |commit: &&Logged| {
            let subject = commit.subject();
            !commit.is_merge()
                && !subject.is_empty()
                && !is_leftovers_subject(subject)
                && !AMENDING.iter().any(|start| subject.starts_with(start))
        };
        let telling = Vec::from_iter(commits.iter().filter(says_something));
        let mut trailers = Vec::new();
        let mut texts = Vec::new();
        for commit in &telling {
            let (gathered, text): (Vec<&str>, Vec<&str>) =
                commit.message.lines().partition(|line| is_gathered(line));
            trailers.extend(gathered.into_iter().map(str::to_owned));
            texts.push(text.join("\n").trim().to_owned());
        }
        let body = match &texts[..] {
            [only] => only.split_once('\n').map_or("", |(_, body)| body.trim()).to_owned(),
            several => list(several),
        };
        let by_people =
            commits.iter().filter(|commit| !commit.is_merge() && commit.author.email != TOOL_EMAIL);
        Self {
            subject: telling.first().map(|commit| commit.subject().to_owned()),
            body,
            trailers,
            authors: by_people
                .map(|commit| format!("{} <{}>", commit.author.name, commit.author.email))
                .collect(),
        }
    }

    /// Every author keeps their credit. `identity` is that of the squash's own, as git gives it.
    pub(super) fn squash_message(self, name: &str, identity: &str) -> String {
        let email =
            |person: &str| Some(person.split_once('<')?.1.split_once('>')?.0.to_lowercase());
        let others = self.authors.iter().filter(|author| email(author) != email(identity));
        let mut trailers: Vec<String> = Vec::new();
        for trailer in
            self.trailers.into_iter().chain(others.map(|author| format!("{CO_AUTHOR} {author}")))
        {
            if !trailers.iter().any(|known| known.eq_ignore_ascii_case(&trailer)) {
                trailers.push(trailer);
            }
        }
        let subject = self.subject.unwrap_or_else(|| format!("chore: land {name}"));
        let mut parts = vec![subject, self.body, trailers.join("\n")];
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }
}

fn is_gathered(line: &str) -> bool {
    GATHERED_TRAILERS
        .iter()
        .any(|key| line.get(..key.len()).is_some_and(|start| start.eq_ignore_ascii_case(key)))
}

fn list(messages: &[String]) -> String {
    let item = |message: &String| {
        let lines = message.lines().enumerate().map(|(number, line)| match (number, line) {
            (0, _) => format!("* {line}"),
            (_, "") => String::new(),
            _ => format!("  {line}"),
        });
        Vec::from_iter(lines).join("\n")
    };
    let mut items = Vec::from_iter(messages.iter().take(COMMITS_LISTED).map(item));
    if let Some(more @ 1..) = messages.len().checked_sub(COMMITS_LISTED) {
        items.push(format!("* and {more} more"));
    }
    let has_bodies = items.iter().any(|item| item.contains('\n'));
    items.join(if has_bodies { "\n\n" } else { "\n" })
}
