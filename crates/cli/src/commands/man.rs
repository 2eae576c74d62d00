use std::fs;
use std::path::Path;

use clap::CommandFactory;

use crate::arguments::Arguments;
use crate::failure::Failure;
use crate::output;
use crate::text::printable;

pub(super) fn run(folder: &Path) -> Result<(), Failure> {
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Arguments::command(), folder))
        .map_err(|error| {
            Failure::new(format!("cannot write the man pages to {}: {error}", folder.display()))
        })?;
    output::text(&format!("Wrote the man pages to {}.\n", printable(&folder.to_string_lossy())))
}
