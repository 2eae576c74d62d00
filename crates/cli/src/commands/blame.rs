use towpath::documents::Blame;
use towpath::index::{BlamedSession, Involvement, LineRun};
use towpath_render::style::{self, paint};
use towpath_render::table::{self, Cell, Column};
use towpath_render::text::{count, printable};
use towpath_render::when;

use super::who::title;
use crate::arguments::BlameArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

/// After the id of a session that made the commit, and has no edit with these lines.
const ONLY_COMMITTED: char = '*';
const COMMIT_WIDTH: usize = 8;

const LEGEND: [Column; 6] = [
    Column::new("ID"),
    Column::new("HARNESS").dropped(0),
    Column::new("WROTE"),
    Column::new("COMMITTED*"),
    Column::new("ACTIVE").dropped(1),
    Column::new("TITLE").cut_to(12, 1),
];

pub(super) fn run(context: &Context, arguments: &BlameArguments) -> Result<(), Failure> {
    if arguments.agent_trace {
        let trace = context.towpath.agent_trace_of_file(&arguments.path)?;
        output::warnings(&trace.warnings);
        return output::json(&trace);
    }
    let blame = context.towpath.blame(&arguments.path)?;
    if arguments.format.json {
        return output::json(&blame);
    }
    let id_width = blame.sessions.iter().map(|blamed| blamed.session.short_id.len() + 1).max();
    let id_width = id_width.unwrap_or(1);
    output::text(&(lines(&blame, id_width) + &legend(context, &blame)))?;
    output::warnings(&blame.warnings);
    Ok(())
}

/// Every line has its session and commit, so that `grep` and a pager can land anywhere.
fn lines(blame: &Blame, id_width: usize) -> String {
    let number_width = blame.file.runs.last().map_or(0, |run| run.end_line.to_string().len());
    let mut text = String::new();
    for run in &blame.file.runs {
        let id_style = if run.session.is_some() { style::ID } else { style::QUIET };
        let id = paint(id_style, format!("{:id_width$}", short_id(blame, run)));
        let commit = run.commit.as_deref().unwrap_or("(new)");
        for (number, line) in (run.start_line..).zip(&run.lines) {
            let place = paint(
                style::QUIET,
                format!("{commit:COMMIT_WIDTH$.COMMIT_WIDTH$} {number:number_width$}"),
            );
            let line = Vec::from_iter(line.split('\t').map(printable)).join("    ");
            text += format!("{id} {place}  {line}").trim_end_matches(' ');
            text.push('\n');
        }
    }
    text
}

fn short_id(blame: &Blame, run: &LineRun) -> String {
    let is_it = |blamed: &&BlamedSession| {
        run.session
            .as_ref()
            .is_some_and(|key| key.id == blamed.session.id && key.harness == blamed.session.harness)
    };
    match blame.sessions.iter().find(is_it) {
        Some(blamed) if run.involvement == Some(Involvement::Wrote) => {
            blamed.session.short_id.clone()
        }
        Some(blamed) => format!("{}{ONLY_COMMITTED}", blamed.session.short_id),
        None => "-".to_owned(),
    }
}

fn legend(context: &Context, blame: &Blame) -> String {
    let row = |blamed: &BlamedSession| {
        let session = &blamed.session;
        let number = |lines: usize| {
            Cell::new(style::PLAIN, if lines > 0 { lines.to_string() } else { String::new() })
        };
        let age = session.last_activity_at.map(|time| when::age(time, context.viewpoint.now));
        [
            Cell::new(style::ID, &session.short_id),
            Cell::new(style::QUIET, session.harness.as_str()),
            number(blamed.lines_written),
            number(blamed.lines_committed),
            Cell::new(style::QUIET, age.unwrap_or_default()),
            Cell::new(style::PLAIN, title(session)),
        ]
    };
    let mut text = "\n".to_owned();
    if !blame.sessions.is_empty() {
        let rows = Vec::from_iter(blame.sessions.iter().map(row));
        text += &table::render(&LEGEND, &rows, context.width, output::has_colour());
    }
    let mut note = |note: String| text += &(paint(style::QUIET, note) + "\n");
    if blame.sessions.iter().any(|blamed| blamed.lines_committed > 0) {
        note(format!(
            "{ONLY_COMMITTED} It made the commit, but none of its recorded edits has these lines."
        ));
    }
    let unknown = blame.file.runs.iter().filter(|run| run.session.is_none());
    let unknown: usize = unknown.map(|run| run.lines.len()).sum();
    if unknown > 0 {
        note(format!("- No session is known for {}.", count(unknown, "line")));
    }
    text
}
