//! The README's picture is the demo as it is drawn. `UPDATE_PICTURE=1 cargo test -p towpath-tui` draws it again.

use std::fmt::Write;
use std::fs;

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

use super::{Driver, visible};
use crate::key::Key;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/dashboard.svg");
const SIZE: (u16, u16) = (100, 22);
const CELL: (usize, usize) = (9, 19);
const MARGIN: usize = 12;
const THEMES: &str = "text{font:15px ui-monospace,'DejaVu Sans Mono',Menlo,monospace;white-space:pre}\
.paper{fill:#fff}.ink{fill:#1f2328}.c0{fill:#000}.c1{fill:#cf222e}.c2{fill:#116329}.c3{fill:#9a6700}.c5{fill:#8250df}.c6{fill:#1b7c83}.c11{fill:#f2cc60}\
@media(prefers-color-scheme:dark){.paper{fill:#0d1117}.ink{fill:#e6edf3}.c1{fill:#ff7b72}.c2{fill:#3fb950}.c3{fill:#d29922}.c5{fill:#bc8cff}.c6{fill:#39c5cf}}";

#[test]
fn the_picture_is_of_the_demo() {
    let mut driver = Driver::demo();
    let picture =
        svg(&[driver.press(&[Key::Down]).buffer(SIZE), driver.go_to_branch(2).buffer(SIZE)]);
    if std::env::var_os("UPDATE_PICTURE").is_some() {
        fs::write(FILE, &picture).unwrap();
    }
    assert!(fs::read_to_string(FILE).unwrap() == picture, "the picture is out of date");
}

fn svg(screens: &[Buffer]) -> String {
    let width = usize::from(SIZE.0) * CELL.0 + 2 * MARGIN;
    let height = usize::from(SIZE.1) * CELL.1 + 2 * MARGIN;
    let whole = screens.len() * (height + MARGIN) - MARGIN;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {whole}' xml:space='preserve'>\n<style>{THEMES}</style>\n"
    );
    for (screen, top) in screens.iter().zip((0..).step_by(height + MARGIN)) {
        writeln!(
            svg,
            "<rect class='paper' y='{top}' width='{width}' height='{height}' rx='8' stroke='#888'/>"
        )
        .unwrap();
        for (row, y) in screen.content.chunks(SIZE.0.into()).zip((top + MARGIN..).step_by(CELL.1)) {
            // What is not ASCII may come from another font, so it is placed by itself.
            let is_alike = |(_, a): &(_, &Cell), (_, b): &(_, &Cell)| {
                a.style() == b.style() && a.symbol().is_ascii() == b.symbol().is_ascii()
            };
            for run in Vec::from_iter(visible(row)).chunk_by(is_alike) {
                svg += &text(
                    &String::from_iter(run.iter().map(|(_, cell)| cell.symbol())),
                    run[0].1,
                    MARGIN + run[0].0 * CELL.0,
                    y,
                );
            }
        }
    }
    svg + "</svg>\n"
}

fn text(run: &str, cell: &Cell, x: usize, y: usize) -> String {
    let class = |colour, otherwise: &str| match colour {
        Color::Indexed(index) => format!("c{index}"),
        _ => otherwise.to_owned(),
    };
    let mut ink = class(cell.fg, "ink");
    let mut paper = class(cell.bg, "paper");
    if cell.modifier.contains(Modifier::REVERSED) {
        std::mem::swap(&mut ink, &mut paper);
    }
    let mut svg = String::new();
    if paper != "paper" {
        write!(svg, "<rect class='{paper}' x='{x}' y='{y}' width='{}' height='{}' shape-rendering='crispEdges'/>", run.width() * CELL.0, CELL.1).unwrap();
    }
    if !run.trim().is_empty() {
        let effects =
            [(Modifier::BOLD, " style='font-weight:bold'"), (Modifier::DIM, " opacity='.6'")];
        let effects = String::from_iter(
            effects
                .into_iter()
                .filter(|&(effect, _)| cell.modifier.contains(effect))
                .map(|(_, attribute)| attribute),
        );
        let length = run.trim_end().width() * CELL.0;
        let escaped = run.trim_end().replace('&', "&amp;").replace('<', "&lt;");
        writeln!(
            svg,
            "<text class='{ink}' x='{x}' y='{}' textLength='{length}'{effects}>{escaped}</text>",
            y + 14
        )
        .unwrap();
    }
    svg
}
