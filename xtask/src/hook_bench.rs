//! Whole runs of `towpath hook claude`, beside a 100 MB transcript.

use std::fs::{self, File};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use towpath_testkit::Home;

use crate::memory::peak_megabytes;
use crate::workspace::Binary;

const RUNS: usize = 101;
const RULE_BYTES: usize = 2000;

pub(crate) fn run(binary: &Binary) -> Result<()> {
    let home = Home::new();
    let project = home.repository("project");
    for name in ["CLAUDE.md", "AGENTS.md", "a/AGENTS.md", "a/b/AGENTS.md", "a/b/c/AGENTS.md"] {
        project.write(name, &"Rule. ".repeat(RULE_BYTES / 6));
    }
    let session =
        home.claude("e721", project.path()).prompt("Work").bash("ls", &"file\n".repeat(400));
    let turn = fs::read(session.write())?;
    let transcript = home.file("long.jsonl", turn.repeat(100_000_000 / turn.len()));
    let input = |event: &str| {
        let input = json!({ "session_id": "e721", "cwd": project.path(), "transcript_path": transcript,
            "hook_event_name": event, "source": "compact", "tool_name": "Read",
            "tool_input": { "file_path": "a/b/c/d/e/code.rs" }, "tool_response": { "content": "code\n".repeat(10_000) } });
        home.file(format!("{event}.json"), input.to_string())
    };
    let read = input("PostToolUse");
    let compact = input("SessionStart");
    let log = home.path().join("towpath/state/instructions/claude/e721.jsonl");

    println!("| Hook call | Median | 95th percentile | Peak memory |\n|---|---|---|---|");
    for (work, input, is_first, supplies) in [
        ("A read that discovers three files", &read, true, true),
        ("A read that discovers nothing", &read, false, false),
        ("After a compaction", &compact, false, true),
    ] {
        let command = || {
            _ = is_first && fs::remove_file(&log).is_ok();
            let mut command = binary.command(&home, &["hook", "claude"]);
            command.env("AI_AGENT", "claude-code_2-1-358_harness");
            command
        };
        let mut times = Vec::new();
        for _ in 0..RUNS {
            let mut command = command();
            let started = Instant::now();
            let output = command.stdin(File::open(input)?).output()?;
            times.push(started.elapsed().as_secs_f64() * 1e3);
            ensure!(
                output.stderr.is_empty() && (output.stdout.len() > 2 * RULE_BYTES) == supplies,
                "{output:?}"
            );
        }
        times.sort_by(f64::total_cmp);
        let peak = peak_megabytes(&command(), File::open(input)?.into())?;
        println!(
            "| {work} | {:.1} ms | {:.1} ms | {peak} MB |",
            times[RUNS / 2],
            times[RUNS * 95 / 100]
        );
    }
    Ok(())
}
