//! A session's pull requests.

use towpath::model::Relation;
use towpath::prs::{Link, ProblemKind, PullState};

use crate::sheet::Sheet;
use crate::{Viewpoint, style, when};

const AT_FIRST: usize = 4;

pub fn describe(sheet: &mut Sheet, viewpoint: &Viewpoint, links: &[Link], shows_all: bool) {
    let shown = if shows_all { links.len() } else { links.len().min(AT_FIRST) };
    for (index, link) in links[..shown].iter().enumerate() {
        let label = if index == 0 { "PRs" } else { "" };
        headline(sheet, label, link);
        sheet.styled("", style::QUIET, format!("  {}", particulars(viewpoint, link)));
    }
    if shown < links.len() {
        sheet.styled("", style::QUIET, format!("({} more with --more)", links.len() - shown));
    }
}

pub fn headline(sheet: &mut Sheet, label: &str, link: &Link) {
    let (style, state) = match link.state {
        Some(PullState::Open) => (style::GOOD, " Open"),
        Some(PullState::Draft) => (style::QUIET, " Draft"),
        Some(PullState::Merged) => (style::BRANCH, " Merged"),
        Some(PullState::Closed) => (style::BAD, " Closed"),
        _ => (style::PLAIN, ""),
    };
    match (link.number, &link.repo, &link.title) {
        (Some(number), Some(repo), Some(title)) => {
            sheet.link(
                label,
                style,
                &format!("#{number}{state}"),
                &link.url,
                &format!("  {repo}  {title}"),
            );
        }
        _ => sheet.link(label, style, &link.url, &link.url, ""),
    }
}

fn particulars(viewpoint: &Viewpoint, link: &Link) -> String {
    let tie = match link.relation {
        Relation::Created => "opened by this session",
        Relation::OnBranch => "from its branch",
        _ => "only referenced",
    };
    let checked =
        link.checked_at.map(|time| format!("checked {}", when::age_and_time(time, viewpoint)));
    let status = match link.problem {
        None => checked.is_none().then_some("not checked yet: --refresh asks GitHub"),
        Some(ProblemKind::OtherHost) => Some("not checked: `gh` is not signed in to its host"),
        Some(ProblemKind::NotFound) => Some("offline: GitHub does not show it"),
        Some(_) => Some("offline"),
    };
    let branches =
        link.head.as_ref().zip(link.base.as_ref()).map(|(head, base)| format!("{head} → {base}"));
    Vec::from_iter(
        [branches, Some(tie.to_owned()), checked, status.map(str::to_owned)].into_iter().flatten(),
    )
    .join("; ")
}
