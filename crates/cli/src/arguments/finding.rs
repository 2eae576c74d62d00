//! The arguments of the commands that list, search, read and label sessions.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use towpath::index::{Field, Grouping, Pattern};
use towpath::model::Harness;

use super::time::When;
use super::{Format, harness_parser};

#[derive(Args, Default)]
pub(crate) struct SessionsArguments {
    #[command(flatten)]
    pub(crate) filters: Filters,
    /// Keep running, and print a line of JSON now and after each change
    #[arg(long, requires = "json")]
    pub(crate) watch: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct SearchArguments {
    /// What you remember. If no session has every word, the nearest are shown; '"two words"' is a phrase
    #[arg(allow_hyphen_values = true)]
    pub(crate) query: String,
    #[arg(hide = true)]
    pub(crate) more: Vec<String>,
    /// Search only these kinds of text
    #[arg(long = "in", value_name = "KIND", value_delimiter = ',', value_parser = field_parser())]
    pub(crate) within: Vec<Field>,
    /// Leave out the sessions that have this word or phrase
    #[arg(long = "not", value_name = "WORD")]
    pub(crate) without: Vec<String>,
    #[command(flatten)]
    pub(crate) filters: Filters,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args, Default)]
pub(crate) struct Filters {
    /// Include archived and hidden sessions, and expired ones of which history is saved
    #[arg(long, short)]
    pub(crate) all: bool,
    /// Only this harness's sessions
    #[arg(long, value_parser = harness_parser())]
    pub(crate) harness: Option<Harness>,
    /// Only sessions active since then: today, yesterday, 90m, 2h, 3d, 1w, a date such as 2026-01-31, or an RFC 3339 time
    #[arg(long, value_name = "WHEN")]
    pub(crate) since: Option<When>,
    /// Only sessions that had started by then. A day counts to its end
    #[arg(long, value_name = "WHEN")]
    pub(crate) until: Option<When>,
    /// Only sessions with a star
    #[arg(long)]
    pub(crate) starred: bool,
    /// Only sessions that are running
    #[arg(long)]
    pub(crate) running: bool,
    /// Only sessions in this repository and its worktrees
    #[arg(long, conflicts_with = "repo")]
    pub(crate) here: bool,
    /// Only sessions in that repository: a path, its folder's name, or owner/name of a pull request
    #[arg(long)]
    pub(crate) repo: Option<String>,
    /// Only sessions that ever worked on this branch
    #[arg(long)]
    pub(crate) branch: Option<String>,
    /// Only sessions with this work reference, such as RMI-12
    #[arg(long = "ref", value_name = "REF")]
    pub(crate) work_ref: Option<String>,
    /// At most this many
    #[arg(long, short = 'n', value_name = "N")]
    pub(crate) limit: Option<usize>,
    /// Leave out this many first. With --limit, --json gives the `next_offset`
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true)]
    pub(crate) offset: usize,
}

#[derive(Args)]
#[command(mut_arg("all", |all| all.hide(true)))]
pub(crate) struct UsageArguments {
    /// Show one day, with what was worked on and committed: today, yesterday, or a date such as 2026-01-31
    #[arg(value_parser = super::time::day, conflicts_with_all = ["since", "until"])]
    pub(crate) day: Option<When>,
    /// What to total by [default: day, or for one day, session]
    #[arg(long, value_name = "WHAT", value_parser = grouping_parser())]
    pub(crate) by: Option<Grouping>,
    #[command(flatten)]
    pub(crate) filters: Filters,
    #[command(flatten)]
    pub(crate) format: Format,
}

fn grouping_parser() -> impl TypedValueParser<Value = Grouping> {
    const GROUPINGS: [(&str, Grouping); 7] = [
        ("day", Grouping::Day),
        ("project", Grouping::Project),
        ("model", Grouping::Model),
        ("harness", Grouping::Harness),
        ("branch", Grouping::Branch),
        ("pr", Grouping::Pr),
        ("session", Grouping::Session),
    ];
    PossibleValuesParser::new(GROUPINGS.map(|(name, _)| name)).map(|typed| {
        GROUPINGS.iter().find(|(name, _)| *name == typed).expect("the parser allows only these").1
    })
}

#[derive(Args, Default)]
pub(crate) struct ShowArguments {
    /// A unique start of the session's id, harness:start, its title, or the name that `start` gave it
    pub(crate) id: String,
    /// Ask GitHub for its branches' pull requests, and for the state of each
    #[arg(long)]
    pub(crate) refresh: bool,
    /// List all of its pull requests, not only the first four
    #[arg(long)]
    pub(crate) more: bool,
    /// Print its dialogue
    #[arg(long)]
    pub(crate) transcript: bool,
    /// Print the edits that it made with file tools and patches
    #[arg(long, conflicts_with = "transcript")]
    pub(crate) diff: bool,
    /// Print the dialogue or the edits without the pager
    #[arg(long)]
    pub(crate) no_pager: bool,
    #[command(flatten)]
    pub(crate) format: Format,
    #[command(flatten)]
    pub(crate) part: TranscriptArguments,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Transcript")]
pub(crate) struct TranscriptArguments {
    /// Only these turns: 3, 3..5, 3.. or ..5. Each prompt begins a turn
    #[arg(long, value_name = "TURNS", value_parser = turns, conflicts_with = "diff")]
    pub(crate) range: Option<RangeInclusive<u32>>,
    /// Only the last N turns
    #[arg(long, value_name = "N", conflicts_with_all = ["range", "diff"])]
    pub(crate) tail: Option<NonZeroU32>,
    /// Only where this text is, in any letter case. Tool output, edits and subagents are searched too
    #[arg(long, value_name = "TEXT", value_parser = pattern, allow_hyphen_values = true, conflicts_with = "diff")]
    pub(crate) grep: Option<Pattern>,
    /// That of the subagent whose id starts with this
    #[arg(long, value_name = "ID", conflicts_with = "diff")]
    pub(crate) subagent: Option<String>,
    /// Write it as Markdown
    #[arg(long, conflicts_with_all = ["json", "diff"])]
    pub(crate) markdown: bool,
}

impl ShowArguments {
    /// Each of the transcript's options asks for it.
    pub(crate) fn wants_transcript(&self) -> bool {
        let TranscriptArguments { range, tail, grep, subagent, markdown } = &self.part;
        self.transcript
            || range.is_some()
            || tail.is_some()
            || grep.is_some()
            || subagent.is_some()
            || *markdown
    }
}

#[derive(Args)]
pub(crate) struct RenameArguments {
    /// A unique start of the session's id, harness:start, its title, or the name that `start` gave it
    pub(crate) id: String,
    /// Its new title
    #[arg(required_unless_present = "undo")]
    pub(crate) title: Vec<String>,
    /// Give it its own title back
    #[arg(long, conflicts_with = "title")]
    pub(crate) undo: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct MarkArguments {
    /// A unique start of each session's id, harness:start, or its title
    #[arg(value_name = "ID", required = true)]
    pub(crate) ids: Vec<String>,
    /// Take it back
    #[arg(long)]
    pub(crate) undo: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

fn field_parser() -> impl TypedValueParser<Value = Field> {
    PossibleValuesParser::new(Field::ALL.map(Field::name))
        .map(|name| Field::named(&name).expect("the parser allows only these"))
}

fn pattern(text: &str) -> Result<Pattern, &'static str> {
    Pattern::text(text).ok_or("expected some text, of no more than a few pages")
}

fn turns(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) =
        text.split_once("..").or_else(|| text.split_once(['-', ':'])).unwrap_or((text, text));
    let number =
        |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
    match number(first, 1).zip(number(last, u32::MAX)) {
        Some((first, last)) if (1..=last).contains(&first) => Ok(first..=last),
        _ => Err("expected turns such as 3, 3..5, 3.. or ..5, counted from 1"),
    }
}
