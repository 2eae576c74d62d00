//! Counts of tokens, and the table of their totals.

use towpath::index::{Grouping, UsageRow, UsageTotals};
use towpath::model::{ContextFill, Usage};

use crate::table::{self, Cell, Column};
use crate::{Viewpoint, style};

const BAR_WIDTH: u64 = 16;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// `950`, `12.3k`, `456M`.
pub fn tokens(count: u64) -> String {
    let mut value = count as f64;
    let mut units = ["", "k", "M", "B", "T"].into_iter();
    let mut unit = units.next().unwrap_or_default();
    while value >= 999.5
        && let Some(next) = units.next()
    {
        value /= 1000.0;
        unit = next;
    }
    let decimals = usize::from(!unit.is_empty() && value < 99.95);
    format!("{value:.decimals$}{unit}")
}

fn output(usage: &Usage) -> String {
    format!("{}{}", if usage.output_is_floor { "≥" } else { "" }, tokens(usage.output))
}

fn cost(usage: &Usage) -> Option<String> {
    let dollars = f64::from(usage.cost_usd?);
    let decimals = if dollars < 0.01 { 4 } else { 2 };
    Some(format!("{}${dollars:.decimals$}", if usage.cost_is_partial { "≥" } else { "" }))
}

/// The four counts, and the cost if there is one.
pub fn describe(usage: &Usage) -> String {
    format!(
        "{} in, {} out, {} read from the cache, {} written to it{}",
        tokens(usage.input),
        output(usage),
        tokens(usage.cache_read),
        tokens(usage.cache_write),
        cost(usage).map(|cost| format!("; {cost}")).unwrap_or_default()
    )
}

pub fn context_fill(fill: ContextFill) -> String {
    match fill.window {
        Some(window) => {
            let percent = fill.tokens as f64 / window as f64 * 100.0;
            format!(
                "{percent:.0}% full at the end, with {} of {} tokens",
                tokens(fill.tokens),
                tokens(window)
            )
        }
        None => format!("{} tokens at the end", tokens(fill.tokens)),
    }
}

/// A row for each total with its bar, and one for their sum.
pub fn table(
    viewpoint: &Viewpoint,
    totals: &UsageTotals,
    width: Option<usize>,
    has_colour: bool,
) -> String {
    let (key, detail) = match totals.by {
        Grouping::Day => (Column::new("DAY"), ""),
        Grouping::Project => (Column::new("PROJECT").of_paths().cut_to(14, 3), ""),
        Grouping::Model => (Column::new("MODEL").cut_to(14, 3), ""),
        Grouping::Harness => (Column::new("HARNESS"), ""),
        Grouping::Branch => (Column::new("BRANCH").cut_to(14, 3), "PROJECT"),
        Grouping::Pr => (Column::new("PULL REQUEST").of_paths().cut_to(14, 3), ""),
        Grouping::Session => (Column::new("ID"), "TITLE"),
    };
    let detail = Column::new(detail).cut_to(10, 2);
    let columns = [
        key,
        if totals.by == Grouping::Branch { detail.of_paths() } else { detail },
        Column::new("SESSIONS").of_numbers().dropped(0),
        Column::new("INPUT").of_numbers().dropped(4),
        Column::new("OUTPUT").of_numbers().dropped(5),
        Column::new("CACHE READ").of_numbers().dropped(3),
        Column::new("WRITE").of_numbers().dropped(2),
        Column::new("TOTAL").of_numbers(),
        Column::new("COST").of_numbers().dropped(6),
        Column::new(" ").dropped(1),
    ];
    let most = totals.rows.iter().map(|row| row.usage.total()).max().unwrap_or(0);
    let plain = |text: String| Cell::new(style::PLAIN, text);
    let cells = |[key, detail]: [Cell; 2], sessions: usize, usage: &Usage, bar: String| {
        [
            key,
            detail,
            plain(if totals.by == Grouping::Session {
                String::new()
            } else {
                sessions.to_string()
            }),
            plain(tokens(usage.input)),
            plain(output(usage)),
            plain(tokens(usage.cache_read)),
            plain(tokens(usage.cache_write)),
            plain(tokens(usage.total())),
            plain(cost(usage).unwrap_or_default()),
            Cell::new(style::ID, bar),
        ]
    };
    let row = |row: &UsageRow| {
        cells(
            label(viewpoint, totals.by, row),
            row.sessions,
            &row.usage,
            bar(row.usage.total(), most),
        )
    };
    let sum = totals.total.iter().map(|usage| {
        cells(
            [Cell::new(style::HEADING, "Total"), plain(String::new())],
            totals.sessions,
            usage,
            " ".to_owned(),
        )
    });
    let rows = Vec::from_iter(totals.rows.iter().map(row).chain(sum));
    table::render(&columns, &rows, width, has_colour)
        .lines()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}

fn label(viewpoint: &Viewpoint, by: Grouping, row: &UsageRow) -> [Cell; 2] {
    let key = match (by, row.key.as_deref()) {
        (Grouping::Pr, None) => Cell::new(style::QUIET, "(none known)"),
        (_, None) => Cell::new(style::QUIET, "(unknown)"),
        (Grouping::Project, Some(path)) => Cell::new(style::PLAIN, viewpoint.path(path.as_ref())),
        (Grouping::Branch, Some(name)) => Cell::new(style::BRANCH, name),
        (Grouping::Pr, Some(url)) => {
            let name = url.trim_start_matches("https://").trim_start_matches("github.com/");
            Cell::new(style::PLAIN, name.replace("/pull/", "#"))
        }
        (Grouping::Session, Some(key)) => {
            Cell::new(style::ID, row.short_id.as_deref().unwrap_or(key))
        }
        (_, Some(key)) => Cell::new(style::PLAIN, key),
    };
    let project =
        row.project.as_deref().filter(|_| by == Grouping::Branch).map(|path| viewpoint.path(path));
    [key, Cell::new(style::PLAIN, project.or(row.title.clone()).unwrap_or_default())]
}

fn bar(value: u64, most: u64) -> String {
    let eighths = (value as f64 / most as f64 * (BAR_WIDTH * 8) as f64).round().max(1.0) as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_has_at_most_three_digits() {
        let counts = [0, 999, 1000, 99_949, 99_950, 999_499, 999_500, 1_818_450_781];
        assert_eq!(
            counts.map(tokens),
            ["0", "999", "1.0k", "99.9k", "100k", "999k", "1.0M", "1.8B"]
        );
    }
}
