//! A table that gives up the least important things first when the terminal is narrow.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::text::{fit, fit_path, printable};
use crate::{output, style};

/// Below this many columns, one space parts the cells instead of two.
pub(crate) const ROOMY: usize = 110;

pub(crate) struct Column {
    heading: &'static str,
    /// The width below which it is not worth showing, if it can be cut at all.
    narrowest: Option<usize>,
    /// Its share of the room when columns are cut.
    weight: usize,
    /// Columns are dropped from the lowest rank up. One with none always stays.
    drop_rank: Option<u8>,
    is_path: bool,
}

impl Column {
    pub(crate) const fn new(heading: &'static str) -> Self {
        Self { heading, narrowest: None, weight: 1, drop_rank: None, is_path: false }
    }

    pub(crate) const fn cut_to(self, narrowest: usize, weight: usize) -> Self {
        Self { narrowest: Some(narrowest), weight, ..self }
    }

    pub(crate) const fn dropped(self, rank: u8) -> Self {
        Self { drop_rank: Some(rank), ..self }
    }

    pub(crate) const fn of_paths(self) -> Self {
        Self { is_path: true, ..self }
    }
}

pub(crate) struct Cell {
    text: String,
    width: usize,
    style: Style,
}

impl Cell {
    /// An empty text is shown as `-`, and a column of nothing else is left out.
    pub(crate) fn new(style: Style, text: impl AsRef<str>) -> Self {
        let text = printable(text.as_ref()).into_owned();
        Self { width: if text.is_ascii() { text.len() } else { text.width() }, text, style }
    }
}

pub(crate) fn render<const N: usize>(
    columns: &[Column; N],
    rows: &[[Cell; N]],
    width: Option<usize>,
) -> String {
    let gap = if width.is_some_and(|width| width < ROOMY) { 1 } else { 2 };
    let widths = widths(columns, rows, width.unwrap_or(usize::MAX), gap);
    let last = widths.iter().rposition(|&width| width > 0);
    let headings = columns.each_ref().map(|column| Cell::new(style::HEADING, column.heading));
    let (mut table, has_colour) = (String::new(), output::has_colour());
    for row in [&headings].into_iter().chain(rows) {
        for (index, cell) in row.iter().enumerate().filter(|&(index, _)| widths[index] > 0) {
            let (text, style) = match widths[index] {
                _ if cell.width == 0 => ("-".into(), style::QUIET),
                room if cell.width <= room => (cell.text.as_str().into(), cell.style),
                room if columns[index].is_path => (fit_path(&cell.text, room), cell.style),
                room => (fit(&cell.text, room), cell.style),
            };
            if has_colour {
                table += &style::paint(style, &text);
            } else {
                table += &text;
            }
            if Some(index) != last {
                let taken = if text == cell.text { cell.width } else { text.width() };
                table.extend(std::iter::repeat_n(' ', (widths[index] + gap).saturating_sub(taken)));
            }
        }
        table.push('\n');
    }
    table
}

/// The width of each column; zero for one that is left out.
fn widths<const N: usize>(
    columns: &[Column; N],
    rows: &[[Cell; N]],
    room: usize,
    gap: usize,
) -> [usize; N] {
    let wanted: [usize; N] =
        std::array::from_fn(|index| match rows.iter().map(|row| row[index].width).max() {
            None | Some(0) => 0,
            Some(widest) => widest.max(columns[index].heading.len()),
        });
    let mut widths: [usize; N] = std::array::from_fn(|index| {
        wanted[index].min(columns[index].narrowest.unwrap_or(usize::MAX))
    });
    let used = |widths: &[usize; N]| {
        widths
            .iter()
            .filter(|&&width| width > 0)
            .map(|width| width + gap)
            .sum::<usize>()
            .saturating_sub(gap)
    };

    while used(&widths) > room {
        let shown = (0..N).filter(|&index| widths[index] > 0);
        match shown.clone().filter_map(|index| Some((columns[index].drop_rank?, index))).min() {
            Some((_, index)) => widths[index] = 0,
            None => widths[shown.max().expect("something is using the room")] -= 1,
        }
    }
    for _ in used(&widths)..room {
        let cut = (0..N).filter(|&index| (1..wanted[index]).contains(&widths[index]));
        let Some(neediest) = cut.min_by_key(|&index| widths[index] * 100 / columns[index].weight)
        else {
            break;
        };
        widths[neediest] += 1;
    }
    widths
}
