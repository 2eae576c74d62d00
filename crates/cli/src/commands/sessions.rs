use std::mem::ManuallyDrop;

use anstyle::Style;
use towpath::documents::{Sessions, Store};
use towpath::model::{Activity, Kept, Relation, Session, State};

use super::filters;
use crate::arguments::SessionsArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::table::{self, Cell, Column};
use crate::text::{count, printable};
use crate::{output, style, when};

const COLUMNS: [Column; 9] = [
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

pub(super) fn run(context: &Context, arguments: &SessionsArguments) -> Result<(), Failure> {
    let filter = filters::resolve(context, &arguments.filters);
    // The process ends next, which frees thousands of rows faster than dropping them would.
    let mut listing = ManuallyDrop::new(context.towpath.sessions(&filter)?);
    if arguments.format.json {
        let rows = ManuallyDrop::new(std::mem::take(&mut listing.sessions));
        return output::json_with_rows(&*listing, "sessions", &rows);
    }
    if listing.sessions.is_empty() {
        explain_nothing(&listing)?;
    } else {
        let rows: Vec<_> = listing.sessions.iter().map(|session| row(context, session)).collect();
        output::text(&table::render(&COLUMNS, &rows, context.width))?;
    }
    if listing.archived_not_shown > 0 {
        output::hint(format!(
            "--all adds {}",
            count(listing.archived_not_shown, "archived session")
        ));
    }
    if listing.expiring > 0 {
        output::hint(format!(
            "{} will be deleted within a week; `towpath keep --expiring` keeps a copy",
            count(listing.expiring, "session")
        ));
    }
    output::warnings(&listing.warnings);
    Ok(())
}

pub(super) fn row(context: &Context, session: &Session) -> [Cell; 9] {
    let age = |time: Option<_>| {
        Cell::new(style::PLAIN, time.map(|time| when::age(time, context.now)).unwrap_or_default())
    };
    let (state_style, state) =
        state(session, context.width.is_none_or(|width| width >= table::ROOMY));
    [
        Cell::new(style::QUIET, session.harness.as_str()),
        Cell::new(style::ID, &session.short_id),
        Cell::new(
            style::PLAIN,
            session.resume_cwd.as_ref().map(|cwd| context.path(cwd)).unwrap_or_default(),
        ),
        Cell::new(style::BRANCH, session.context.label()),
        Cell::new(style::PLAIN, pull_requests(session)),
        age(session.last_human_at),
        age(session.last_activity_at),
        Cell::new(state_style, state),
        Cell::new(style::PLAIN, session.title.as_deref().unwrap_or_default()),
    ]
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

pub(super) fn state(session: &Session, is_roomy: bool) -> (Style, String) {
    let is_kept = matches!(session.kept, Some(Kept::OnlyCopy | Kept::Current));
    match session.state {
        State::Resumable | State::Unknown if session.expiring => {
            (style::ATTENTION, "expiring".to_owned())
        }
        State::Resumable if is_kept => (style::QUIET, "kept".to_owned()),
        State::Resumable if session.archived => (style::QUIET, "archived".to_owned()),
        state => liveness(state, session.activity, is_roomy),
    }
}

pub(super) fn liveness(
    state: State,
    activity: Option<Activity>,
    is_roomy: bool,
) -> (Style, String) {
    let running = |activity: &str| {
        if is_roomy { format!("running ({activity})") } else { activity.to_owned() }
    };
    match (state, activity) {
        (State::Running, Some(Activity::Waiting)) => (style::ATTENTION, running("waiting")),
        (State::Running, Some(Activity::Busy)) => (style::GOOD, running("busy")),
        (State::Running, Some(Activity::Idle)) => (style::GOOD, running("idle")),
        (State::Running, _) => (style::GOOD, "running".to_owned()),
        (State::Resumable, _) => (style::QUIET, "resumable".to_owned()),
        (State::Expired, _) => (style::QUIET, "expired".to_owned()),
        _ => (style::PLAIN, "unknown".to_owned()),
    }
}

fn explain_nothing(listing: &Sessions) -> Result<(), Failure> {
    if listing.total > 0 {
        return output::text(&format!(
            "Nothing matches, out of {}.\n",
            count(listing.total, "session")
        ));
    }
    let place = |store: &Store| {
        format!("  {:6}  {}\n", store.harness, printable(&store.path.to_string_lossy()))
    };
    let places: String = listing.stores.iter().map(place).collect();
    output::text(&format!("No sessions found. Looked in:\n{places}"))?;
    output::hint("set CLAUDE_CONFIG_DIR or CODEX_HOME if they are elsewhere");
    output::hint("`towpath demo` shows Towpath on sample sessions");
    Ok(())
}
