use std::path::Path;

use towpath::InstructionOptions;
use towpath::documents::{InstructionsReport, SessionAudit};
use towpath::prompt::{Fate, InstructionFile, Origin, Skip, Skipped};
use towpath_render::style;
use towpath_render::style::paint;
use towpath_render::table::{self, Cell, Column};
use towpath_render::text::{count, printable, printable_lines};

use crate::arguments::InstructionsArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

const COLUMNS: [Column; 4] =
    [Column::new("FILE"), Column::new("SIZE"), Column::new("KEPT"), Column::new("WHY")];
const FILES_NAMED: usize = 3;

pub(super) fn run(context: &Context, arguments: InstructionsArguments) -> Result<(), Failure> {
    let mut options = InstructionOptions::default();
    options.touched = arguments.touch;
    options.renders = arguments.render;
    options.harness = arguments.harness;
    let found = match arguments.session {
        Some(id) => context.towpath.session_instructions(&id, &options)?,
        None => context.towpath.instructions(&arguments.folder.unwrap_or_default(), &options)?,
    };
    if arguments.format.json {
        return output::json(&found);
    }
    output::text(&match &found.rendered {
        Some(text) => printable_lines(text),
        None => Sheet { context, found: &found }.render(),
    })?;
    found.warnings.iter().for_each(|finding| output::warning(&finding.message));
    Ok(())
}

struct Sheet<'a> {
    context: &'a Context,
    found: &'a InstructionsReport,
}

impl Sheet<'_> {
    fn render(&self) -> String {
        let InstructionsReport { cwd, predicted_for, report, session, .. } = self.found;
        let cwd = self.context.path(cwd);
        let mut lines = vec![match (predicted_for, report.files.is_empty()) {
            (Some(harness), false) => format!("In {cwd}, {harness} is predicted to load:"),
            (Some(harness), true) => format!("In {cwd}, {harness} is predicted to load nothing."),
            (None, false) => format!("In {cwd}, these apply:"),
            (None, true) => format!("In {cwd}, no instruction file applies."),
        }];
        let rows = Vec::from_iter(report.files.iter().map(|file| self.row(file)));
        if !rows.is_empty() {
            lines.push(
                table::render(&COLUMNS, &rows, None, output::has_colour()).trim_end().to_owned(),
            );
        }
        if !report.skipped.is_empty() {
            lines.push(heading("Passed over"));
            lines.extend(report.skipped.iter().map(|file| self.skipped(file)));
        }
        lines.extend(session.iter().flat_map(|session| self.audit(session)));
        lines.join("\n") + "\n"
    }

    fn name(&self, path: &Path) -> String {
        match path.strip_prefix(&self.found.report.root) {
            Ok(inside) => printable(&inside.to_string_lossy()).into_owned(),
            Err(_) => self.context.path(path),
        }
    }

    fn row(&self, file: &InstructionFile) -> [Cell; 4] {
        let origin = match file.origin {
            Origin::Nested => "governs a touched file",
            Origin::User => "yours, for every project",
            Origin::Import => "imported",
            _ => "in or above the folder",
        };
        let (style, fate) = match file.fate {
            Fate::Cut => (style::ATTENTION, "; cut by the budget"),
            Fate::LeftOut => (style::BAD, "; no budget is left"),
            _ => (style::PLAIN, ""),
        };
        [
            Cell::new(style::ID, self.name(&file.path)),
            Cell::new(style::PLAIN, file.size.to_string()),
            Cell::new(style, file.kept.to_string()),
            Cell::new(style::QUIET, format!("{origin}{fate}")),
        ]
    }

    fn skipped(&self, file: &Skipped) -> String {
        let reason = match &file.reason {
            Skip::Empty => "it is empty".to_owned(),
            Skip::BadLink => "it is a link, and not to a file in the project".to_owned(),
            Skip::Duplicate { of } => format!("it is the same file as {}", self.name(of)),
            Skip::Hidden { by } => format!("{} hides it", self.name(by)),
            Skip::Refused { because } => printable(because).into_owned(),
        };
        format!("  {}: {reason}", self.name(&file.path))
    }

    fn audit(&self, SessionAudit { short_id, audit, .. }: &SessionAudit) -> Vec<String> {
        let mut lines = vec![match audit.unloaded.len() {
            0 => format!("\nSession {short_id} lacked no rule for the files that it changed."),
            _ => heading(&format!("Never loaded by session {short_id}")),
        }];
        for rule in &audit.unloaded {
            let mut names =
                Vec::from_iter(rule.governs.iter().take(FILES_NAMED).map(|path| self.name(path)));
            names.extend(
                (rule.governs.len() > FILES_NAMED)
                    .then(|| format!("and {} more", rule.governs.len() - FILES_NAMED)),
            );
            let doubt =
                if rule.is_newer { " (written since, so it may not have been there)" } else { "" };
            lines.push(format!(
                "  {}, which governs {}{doubt}",
                paint(style::ATTENTION, self.name(&rule.path)),
                names.join(", ")
            ));
        }
        if !audit.launch_is_recorded {
            lines.push(paint(style::QUIET, "Its transcript does not name the files that it began with, so those are predicted."));
        }
        if !audit.unjudged.is_empty() {
            lines.push(paint(
                style::QUIET,
                format!(
                    "Not judged: {} whose folder is gone.",
                    count(audit.unjudged.len(), "changed file")
                ),
            ));
        }
        lines
    }
}

fn heading(text: &str) -> String {
    format!("\n{}", paint(style::HEADING, text))
}
