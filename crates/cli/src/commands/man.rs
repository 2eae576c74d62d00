use std::fs;
use std::io::{self, Write};
use std::path::Path;

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use towpath::harnesses::{self, KnownHarness};
use towpath_render::text::printable;

use crate::arguments::{Arguments, with_examples};
use crate::failure::Failure;
use crate::output;

/// What `towpath(1)` says of all the commands.
const GENERAL: &str = include_str!("man.roff");

pub(super) fn run(folder: &Path) -> Result<(), Failure> {
    let towpath = with_examples(Arguments::command().disable_help_subcommand(true));
    fs::create_dir_all(folder).and_then(|()| write_pages(&towpath, &general(), folder)).map_err(
        |error| {
            Failure::new(format!("cannot write the man pages to {}: {error}", folder.display()))
        },
    )?;
    output::text(&format!("Wrote the man pages to {}.\n", printable(&folder.to_string_lossy())))
}

fn general() -> String {
    let entry = |known: &KnownHarness| {
        format!(".TP\n.B {}\nWhere {} keeps its sessions.\n", known.root_variable, known.title)
    };
    GENERAL.replace("{stores}", &harnesses::ALL.iter().map(entry).collect::<String>())
}

fn write_pages(command: &Command, ending: &str, folder: &Path) -> io::Result<()> {
    let man = Man::new(command.clone()).source(concat!("towpath ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    // The library's own synopsis leaves out the values of options, and the `--`.
    let usage = command.clone().render_usage().to_string().replace('-', r"\-");
    let forms = Vec::from_iter(usage.trim_start_matches("Usage:").lines().map(str::trim));
    writeln!(page, ".SH SYNOPSIS\n{}", forms.join("\n.br\n"))?;
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    if let Some(examples) = command.get_after_help() {
        let examples = examples.to_string().replace('-', r"\-").replace('\'', r"\(aq");
        let lines = Vec::from_iter(examples.lines().skip(1).map(str::trim));
        writeln!(page, ".SH EXAMPLE\n.nf\n{}\n.fi", lines.join("\n"))?;
    }
    page.extend(ending.as_bytes());
    fs::write(folder.join(man.get_filename()), page)?;
    (command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set())).try_for_each(
        |subcommand| write_pages(subcommand, ".SH SEE ALSO\n.BR towpath (1)\n", folder),
    )
}
