//! A table that gives up the least important things first when the terminal is narrow.

use std::borrow::Cow;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::style;
use crate::text::{fit, fit_path, printable};

/// Below this many columns, one space parts the cells instead of two.
pub const ROOMY: usize = 110;

pub struct Column {
    heading: &'static str,
    /// The width below which it is not worth showing, if it can be cut at all.
    narrowest: Option<usize>,
    /// Its share of the room when columns are cut.
    weight: usize,
    /// Columns are dropped from the lowest rank up. One with none always stays.
    drop_rank: Option<u8>,
    is_path: bool,
    is_number: bool,
}

impl Column {
    pub const fn new(heading: &'static str) -> Self {
        Self {
            heading,
            narrowest: None,
            weight: 1,
            drop_rank: None,
            is_path: false,
            is_number: false,
        }
    }

    pub const fn cut_to(self, narrowest: usize, weight: usize) -> Self {
        Self { narrowest: Some(narrowest), weight, ..self }
    }

    pub const fn dropped(self, rank: u8) -> Self {
        Self { drop_rank: Some(rank), ..self }
    }

    pub const fn of_paths(self) -> Self {
        Self { is_path: true, ..self }
    }

    /// Its cells end at the same place.
    pub const fn of_numbers(self) -> Self {
        Self { is_number: true, ..self }
    }
}

#[derive(Clone)]
pub struct Cell {
    text: String,
    width: usize,
    style: Style,
}

impl Cell {
    /// An empty text is shown as `-`, and a column of nothing else is left out.
    pub fn new(style: Style, text: impl AsRef<str>) -> Self {
        let text = printable(text.as_ref()).into_owned();
        Self { width: if text.is_ascii() { text.len() } else { text.width() }, text, style }
    }

    pub fn restyled(self, style: Style) -> Self {
        Self { style, ..self }
    }
}

/// How wide each column of a table is.
pub struct Layout<'c, const N: usize> {
    columns: &'c [Column; N],
    widths: [usize; N],
    gap: usize,
}

/// A cell as it is shown.
pub struct Fitted<'t> {
    pub style: Style,
    pub text: Cow<'t, str>,
    /// The spaces up to the next cell.
    pub padding: usize,
}

impl<'c, const N: usize> Layout<'c, N> {
    pub fn new(columns: &'c [Column; N], rows: &[[Cell; N]], width: Option<usize>) -> Self {
        let gap = if width.is_some_and(|width| width < ROOMY) { 1 } else { 2 };
        Self { columns, widths: widths(columns, rows, width.unwrap_or(usize::MAX), gap), gap }
    }

    pub fn headings(&self) -> [Cell; N] {
        self.columns.each_ref().map(|column| Cell::new(style::HEADING, column.heading))
    }

    pub fn fit<'t>(&self, row: &'t [Cell; N]) -> impl Iterator<Item = Fitted<'t>> {
        let last = self.widths.iter().rposition(|&width| width > 0);
        row.iter().enumerate().filter(|&(index, _)| self.widths[index] > 0).map(
            move |(index, cell)| {
                let (text, style) = match self.widths[index] {
                    _ if cell.width == 0 => ("-".into(), style::QUIET),
                    room if cell.width <= room => (cell.text.as_str().into(), cell.style),
                    room if self.columns[index].is_path => (fit_path(&cell.text, room), cell.style),
                    room => (fit(&cell.text, room), cell.style),
                };
                let text = match self.widths[index] {
                    room if self.columns[index].is_number => format!("{text:>room$}").into(),
                    _ => text,
                };
                let taken = if text == cell.text { cell.width } else { text.width() };
                let end = if Some(index) == last { 0 } else { self.widths[index] + self.gap };
                Fitted { style, text, padding: end.saturating_sub(taken) }
            },
        )
    }
}

pub fn render<const N: usize>(
    columns: &[Column; N],
    rows: &[[Cell; N]],
    width: Option<usize>,
    has_colour: bool,
) -> String {
    let layout = Layout::new(columns, rows, width);
    let mut table = String::new();
    for row in [&layout.headings()].into_iter().chain(rows) {
        for Fitted { style, text, padding } in layout.fit(row) {
            if has_colour {
                table += &style::paint(style, &text);
            } else {
                table += &text;
            }
            table.extend(std::iter::repeat_n(' ', padding));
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
