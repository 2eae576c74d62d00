use std::fs;

use anyhow::{Result, ensure};

use crate::workspace;

pub(crate) fn run(only_check: bool) -> Result<()> {
    let folder = workspace::root().join("schemas");
    let mut stale = Vec::new();
    for (command, schema) in towpath::documents::schemas() {
        let path = folder.join(format!("{command}.json"));
        let text = format!("{:#}\n", schema());
        if !only_check {
            fs::create_dir_all(&folder)?;
            fs::write(path, text)?;
        } else if fs::read_to_string(path).ok() != Some(text) {
            stale.push(command);
        }
    }
    ensure!(stale.is_empty(), "the schemas of {stale:?} are out of date; run `cargo xtask schema`");
    Ok(())
}
