//! `keep` on many files, and the commands that read all of a long dialogue.

use std::fs::{self, OpenOptions};
use std::io::{BufWriter, Write};
use std::process::Stdio;
use std::time::Instant;

use anyhow::Result;
use towpath_testkit::Home;

use crate::memory::peak_megabytes;
use crate::workspace::{self, Binary};

const DIALOGUE_BYTES: usize = 1_000_000_000;

pub(crate) fn many_files(binary: &Binary) -> Result<()> {
    for files in [500, 5000] {
        let home = Home::new();
        let session = home.claude("e721", "/r").prompt("Go");
        session.write();
        (0..files).for_each(|number| _ = session.subagent(&format!("a{number}"), "Dig").write());
        binary.list(&home)?;
        let keep = || {
            let started = Instant::now();
            workspace::run(binary.command(&home, &["keep", "e721"]).stdout(Stdio::null()))
                .map(|()| started.elapsed().as_millis())
        };
        println!(
            "`keep` of {files} files: {} ms, and {} ms when they are kept already",
            keep()?,
            keep()?
        );
    }
    Ok(())
}

pub(crate) fn long_dialogue(binary: &Binary) -> Result<()> {
    let home = Home::new();
    let text = "Why does the retry loop give up so early? ".repeat(200);
    let transcript = home.claude("e721", "/r").prompt(&text).reply(&text).write();
    let turn = fs::read(&transcript)?;
    let mut file = BufWriter::new(OpenOptions::new().append(true).open(&transcript)?);
    (0..DIALOGUE_BYTES / turn.len()).try_for_each(|_| file.write_all(&turn))?;
    file.flush()?;
    binary.list(&home)?;
    for arguments in [
        &["summarize", "e721", "--print-prompt"][..],
        &["show", "e721", "--transcript"],
        &["show", "e721", "--transcript", "--json"],
        &["show", "e721", "--grep", "walnut"],
        &["show", "e721", "--range", "1"],
        &["show", "e721", "--range", "30000"],
        &["show", "e721", "--tail", "3"],
    ] {
        let started = Instant::now();
        let peak = peak_megabytes(&binary.command(&home, arguments), Stdio::null())?;
        println!(
            "`{}` on 1 GB of dialogue: {:.2} s and {peak} MB",
            arguments.join(" "),
            started.elapsed().as_secs_f64()
        );
    }
    Ok(())
}
