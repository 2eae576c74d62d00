//! A session's row, and the words for its states.

use anstyle::Style;
use towpath::evidence::{Commit, CommitProof, CommitStatus};
use towpath::index::LabelChange;
use towpath::model::{Activity, Kept, Relation, Session, SessionState, TurnEnd};

use crate::table::{self, Cell, Column};
use crate::text::count;
use crate::{Viewpoint, style, when};

pub const COLUMNS: [Column; 9] = [
    Column::new("HARNESS").dropped(3),
    Column::new("ID"),
    Column::new("FOLDER").of_paths().cut_to(10, 2).dropped(5),
    Column::new("BRANCH").cut_to(8, 2).dropped(2),
    Column::new("PR").dropped(0),
    Column::new("HUMAN").dropped(1),
    Column::new("ACTIVE").dropped(6),
    Column::new("STATE").dropped(4),
    Column::new("TITLE").cut_to(16, 4),
];

pub fn row(viewpoint: &Viewpoint, session: &Session, width: Option<usize>) -> [Cell; 9] {
    let age = |time: Option<_>| {
        Cell::new(style::PLAIN, time.map(|time| when::age(time, viewpoint.now)).unwrap_or_default())
    };
    let (state_style, state) = state(session, width.is_none_or(|width| width >= table::ROOMY));
    [
        Cell::new(style::QUIET, harness(session)),
        Cell::new(style::ID, &session.short_id),
        folder(viewpoint, session),
        Cell::new(style::BRANCH, session.context.label()),
        Cell::new(style::PLAIN, pull_requests(session)),
        age(session.last_human_at),
        age(session.last_activity_at),
        Cell::new(state_style, state),
        Cell::new(style::PLAIN, title(session)),
    ]
}

/// Its harness, and which store if that has several: `claude`, `claude-work`, `codex (team)`.
pub fn harness(session: &Session) -> String {
    match &session.store_name {
        Some(name) if name.starts_with(session.harness.as_str()) => name.clone(),
        Some(name) => format!("{} ({name})", session.harness),
        None => session.harness.to_string(),
    }
}

fn title(session: &Session) -> String {
    let star = if session.starred { "★ " } else { "" };
    format!("{star}{}", session.title.as_deref().unwrap_or_default())
}

fn folder(viewpoint: &Viewpoint, session: &Session) -> Cell {
    let path = session.resume_cwd.as_ref().map(|cwd| viewpoint.path(cwd)).unwrap_or_default();
    if session.folder_gone {
        Cell::new(style::ATTENTION, format!("{path} (gone)"))
    } else {
        Cell::new(style::PLAIN, path)
    }
}

/// The last pull request that is the session's own, and how many others are.
fn pull_requests(session: &Session) -> String {
    let mut created =
        session.pull_requests.iter().rev().filter(|link| link.relation != Relation::Referenced);
    match (created.next(), created.count()) {
        (None, _) => String::new(),
        (Some(last), 0) => format!("#{}", last.number()),
        (Some(last), earlier) => format!("#{} +{earlier}", last.number()),
    }
}

pub fn state(session: &Session, is_roomy: bool) -> (Style, String) {
    let is_kept = matches!(session.kept, Some(Kept::OnlyCopy | Kept::Current));
    match session.state {
        SessionState::Resumable | SessionState::Unknown if session.expiring => {
            (style::ATTENTION, "expiring".to_owned())
        }
        SessionState::Resumable if session.hidden => (style::QUIET, "hidden".to_owned()),
        SessionState::Resumable if is_kept => (style::QUIET, "kept".to_owned()),
        SessionState::Resumable if session.archived => (style::QUIET, "archived".to_owned()),
        state => liveness(state, session.activity, is_roomy),
    }
}

pub fn liveness(
    state: SessionState,
    activity: Option<Activity>,
    is_roomy: bool,
) -> (Style, String) {
    let running = |activity: &str| {
        if is_roomy { format!("running ({activity})") } else { activity.to_owned() }
    };
    match (state, activity) {
        (SessionState::Running, Some(Activity::Waiting)) => (style::ATTENTION, running("waiting")),
        (SessionState::Running, Some(Activity::Busy)) => (style::GOOD, running("busy")),
        (SessionState::Running, Some(Activity::Idle)) => (style::GOOD, running("idle")),
        (SessionState::Running, _) => (style::GOOD, "running".to_owned()),
        (SessionState::Resumable, _) => (style::QUIET, "resumable".to_owned()),
        (SessionState::Expired, _) => (style::QUIET, "expired".to_owned()),
        _ => (style::PLAIN, "unknown".to_owned()),
    }
}

pub fn last_turn(session: &Session) -> (Style, &'static str) {
    match session.last_turn {
        Some(TurnEnd::Finished) => (style::GOOD, "finished"),
        Some(TurnEnd::Interrupted) => (style::ATTENTION, "interrupted"),
        Some(TurnEnd::Failed) => (style::BAD, "failed with an error from the model's service"),
        Some(TurnEnd::DiedMidTool) => (style::BAD, "died mid-tool"),
        Some(TurnEnd::DiedMidTurn) => (style::BAD, "died waiting for the model"),
        Some(TurnEnd::InProgress) => (style::GOOD, "in progress"),
        Some(_) => (style::PLAIN, "no end recorded"),
        None if session.state == SessionState::Expired => {
            (style::QUIET, "unknown, since the transcript is gone")
        }
        None => (style::QUIET, "none yet"),
    }
}

pub fn commit(commit: &Commit) -> String {
    let status = match commit.status {
        CommitStatus::Reachable => None,
        CommitStatus::Amended => Some(format!(
            "since amended as {:.8}",
            commit.amended_by.as_deref().unwrap_or_default()
        )),
        CommitStatus::Unreachable => Some("no longer on any branch".to_owned()),
        CommitStatus::Missing => Some("not in its repository".to_owned()),
        _ => Some("not confirmed by git".to_owned()),
    };
    let authorship = match &commit.other_candidates[..] {
        [] if commit.ambiguous => Some("or by someone else at the same time".to_owned()),
        [] => (commit.proof == Some(CommitProof::Reflog)).then(|| "found in the reflog".to_owned()),
        others => Some(format!("or by {}", others.join(" or "))),
    };
    let replayed = commit.replayed.then(|| "rebased or picked".to_owned());
    let notes: Vec<String> = [replayed, status, authorship].into_iter().flatten().collect();
    let parts = [
        Some(format!("{:.8}", commit.sha)),
        commit.subject.clone(),
        (!notes.is_empty()).then(|| format!("({})", notes.join("; "))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// `2 archived sessions and 1 hidden session`, unless there are none.
pub fn put_away(archived: usize, hidden: usize) -> Option<String> {
    let kinds = [(archived, "archived session"), (hidden, "hidden session")];
    let counts = Vec::from_iter(
        kinds
            .into_iter()
            .filter(|&(number, _)| number > 0)
            .map(|(number, noun)| count(number, noun)),
    );
    (!counts.is_empty()).then(|| counts.join(" and "))
}

/// What has just been done to a session.
pub fn labelled(session: &Session, change: &LabelChange) -> String {
    let verb = match change {
        LabelChange::Name(_) => "Renamed",
        LabelChange::Starred(true) => "Starred",
        LabelChange::Starred(false) => "Unstarred",
        LabelChange::Hidden(true) => "Hid",
        LabelChange::Hidden(false) => "Brought back",
    };
    let title = session.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default();
    format!("{verb} {}{title}", session.short_id)
}
