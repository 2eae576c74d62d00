//! The part of `show` that says what a session did.

use std::path::PathBuf;

use towpath::documents::Show;
use towpath::evidence::CutList;
use towpath::model::Relation;
use towpath_render::sessions::commit;
use towpath_render::sheet::Sheet;
use towpath_render::style;

use super::checkouts::Checkouts;
use crate::context::Context;

const ITEMS_SHOWN: usize = 12;
const FILES_READ_SHOWN: usize = 5;

pub(super) fn describe(sheet: &mut Sheet, context: &Context, show: &Show) {
    let evidence = &show.evidence;
    let checkouts = Checkouts::of(show);
    let repositories = evidence.repositories.iter().map(|repository| {
        format!(
            "{} ({})",
            context.path(&repository.path),
            if repository.modified { "modified" } else { "read" }
        )
    });
    sheet.list("Repositories", newest(repositories, ITEMS_SHOWN));
    let elsewhere = evidence.locations.iter().filter(|location| location.checkout.is_none());
    sheet.list(
        "Folders",
        newest(elsewhere.map(|location| context.path(&location.path)), ITEMS_SHOWN),
    );

    let branches = evidence.branches.iter().map(|branch| {
        let repository = branch.repository.as_ref().filter(|_| evidence.repositories.len() > 1);
        let place = repository
            .map(|repository| format!(" in {}", context.path(repository)))
            .unwrap_or_default();
        format!("{}{place} ({})", branch.name, branch.source.describe())
    });
    sheet.list("Branches", newest(branches, ITEMS_SHOWN));
    let commits = |relation| {
        evidence.commits.iter().filter(move |commit| commit.relation == relation).map(commit)
    };
    sheet.list("Committed", newest(commits(Relation::Created), ITEMS_SHOWN));
    sheet.list("Referenced", newest(commits(Relation::Referenced), ITEMS_SHOWN));
    sheet.prose("Work refs", &evidence.work_refs.join(", "));
    sheet.list("Modified", files(context, &checkouts, &evidence.files_modified, ITEMS_SHOWN));
    let lines = evidence.lines_added.zip(evidence.lines_removed).filter(|&counts| counts != (0, 0));
    sheet.list("Lines", lines.map(|(added, removed)| format!("+{added} -{removed}")));
    sheet.list("Read", files(context, &checkouts, &evidence.files_read, FILES_READ_SHOWN));

    if evidence.from_history {
        sheet.styled(
            "Note",
            style::ATTENTION,
            "some of this is saved history, which may be partial",
        );
    }
    if !evidence.truncated.is_empty() {
        let lists: Vec<&str> = evidence.truncated.iter().copied().map(list_name).collect();
        sheet.styled(
            "Note",
            style::ATTENTION,
            format!("too many to keep, so some are left out: {}", lists.join(", ")),
        );
    }
}

fn newest(items: impl Iterator<Item = String>, shown: usize) -> Vec<String> {
    let mut items: Vec<String> = items.collect();
    if items.len() > shown + 1 {
        let hidden = items.len() - shown;
        items.splice(..hidden, [format!("({hidden} earlier ones are in --json)")]);
    }
    items
}

/// Those in the session's own checkout come first, and those in any other under its name.
fn files(
    context: &Context,
    checkouts: &Checkouts<'_>,
    files: &[PathBuf],
    shown: usize,
) -> Vec<String> {
    let shown = if files.len() > shown + 1 { shown } else { files.len() };
    let mut split = Vec::from_iter(files.iter().map(|file| checkouts.split(file)));
    split.sort_by_key(|&(root, _)| (root != checkouts.own, root.is_none(), root));
    let mut lines = Vec::new();
    for group in split[..shown].chunk_by(|left, right| left.0 == right.0) {
        let other = group[0].0.filter(|&root| Some(root) != checkouts.own);
        lines.extend(other.map(|root| format!("in {}:", context.path(root))));
        let indent = if other.is_some() { "  " } else { "" };
        lines.extend(group.iter().map(|(_, path)| format!("{indent}{}", context.path(path))));
    }
    lines.extend(
        (files.len() > shown).then(|| format!("({} more are in --json)", files.len() - shown)),
    );
    lines
}

fn list_name(list: CutList) -> &'static str {
    match list {
        CutList::Locations => "folders",
        CutList::Branches => "branches",
        CutList::PullRequests => "pull requests",
        CutList::WorkRefs => "work references",
        CutList::Commits => "commits",
        CutList::Files => "files read",
    }
}
