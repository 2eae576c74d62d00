//! What the records prove of a session, for a model to read.

use std::path::PathBuf;

use towpath_git_evidence::{Commit, Evidence};
use towpath_session_model::{PullRequest, Relation, Session, TurnEnd};

use crate::data::quote;

const ITEMS_LISTED: usize = 40;

/// A quoted line for each kind of fact, of about `limit` bytes at most.
pub(crate) fn facts(session: &Session, evidence: &Evidence, limit: usize) -> String {
    let relation =
        |relation| if relation == Relation::Created { "made here" } else { "only mentioned" };
    let commit = |commit: &Commit| {
        let subject = commit.subject.as_ref().map(|subject| format!(" {subject}"));
        format!("{:.10} ({}){}", commit.sha, relation(commit.relation), subject.unwrap_or_default())
    };
    let pull_request = |link: &PullRequest| format!("{} ({})", link.url, relation(link.relation));
    let file = |path: &PathBuf| {
        let inside = session.resume_cwd.as_ref().and_then(|folder| path.strip_prefix(folder).ok());
        inside.unwrap_or(path).display().to_string()
    };
    let ending = session.last_turn.map(|end| match end {
        TurnEnd::Finished => "the agent finished its answer",
        TurnEnd::Interrupted => "the user interrupted it",
        TurnEnd::Failed => "the model's service failed",
        TurnEnd::InProgress => "it is still going on",
        _ if end.is_cut_off() => "the client died in the middle of it",
        _ => "unknown",
    });
    [
        fact("Name", session.title.iter().cloned()),
        fact("Folder", session.resume_cwd.iter().map(|folder| folder.display().to_string())),
        fact("Branches", evidence.branches.iter().map(|branch| branch.name.clone())),
        fact("Commits", evidence.commits.iter().map(commit)),
        fact("Pull requests", evidence.pull_requests.iter().map(pull_request)),
        fact("Files changed", evidence.files_modified.iter().map(file)),
        fact("Last turn", ending.map(str::to_owned).into_iter()),
    ]
    .map(|line| quote(&line, limit))
    .concat()
}

fn fact(label: &str, values: impl ExactSizeIterator<Item = String>) -> String {
    let left_out = values.len().saturating_sub(ITEMS_LISTED);
    let more = (left_out > 0).then(|| format!("{left_out} others"));
    let values: Vec<String> = more.into_iter().chain(values.skip(left_out)).collect();
    let values = if values.is_empty() { "none recorded".to_owned() } else { values.join("; ") };
    format!("{label}: {values}")
}
