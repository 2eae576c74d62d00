//! Calls to one running `towpath mcp`, on real sessions.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::attribution;
use crate::workspace::Binary;

/// Each round calls every tool once.
const ROUNDS: usize = 125;
/// Enough to build the search index and to save the histories.
const WARM_UP_ROUNDS: usize = 5;

struct Server {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Server {
    fn send(&mut self, message: &Value) -> Result<()> {
        let input = self.process.stdin.as_mut().context("it has an input")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    /// The answer, as it was sent.
    fn ask(&mut self, method: &str, params: &Value) -> Result<String> {
        self.send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        Ok(answer)
    }

    fn call(&mut self, tool: &str, arguments: &Value) -> Result<String> {
        let answer = self.ask("tools/call", &json!({ "name": tool, "arguments": arguments }))?;
        ensure!(answer.contains("structuredContent"), "{tool} answered {answer}");
        Ok(answer)
    }

    /// One of the sizes in the process's status file.
    fn megabytes(&self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let size = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
        Ok(size.context("the field is missing")?.trim().parse::<f64>()? * 1024.0 / 1e6)
    }
}

pub(crate) fn run(binary: &Binary) -> Result<()> {
    let home = attribution::unpack()?;
    let clone = home.path().join("clones/git-sync");
    let (file, lines) = attribution::file_of_about(&clone, 1000)?;
    let mut command = binary.command(&home, &["mcp"]);
    command.current_dir(&clone).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut process = command.spawn()?;
    let answers = BufReader::new(process.stdout.take().context("it has an output")?);
    let mut server = Server { process, answers };
    let client = json!({ "name": "bench", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    server.ask("initialize", &hello)?;
    server.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;

    let line = json!({ "target": format!("{file}:{}", lines / 2) });
    let writers: Value = serde_json::from_str(&server.call("who", &line)?)?;
    let id = &writers["result"]["structuredContent"]["sessions"][0]["id"];
    let calls = [
        ("list_sessions", json!({})),
        ("search_sessions", json!({ "query": "bootstrap relay" })),
        ("show_session", json!({ "id": id })),
        ("read_session", json!({ "id": id, "last_turns": 2 })),
        ("who", json!({ "target": "HEAD~3" })),
        ("who", line),
        ("list_branches", json!({})),
        ("list_pull_requests", json!({})),
    ];
    let mut times = vec![Vec::new(); calls.len()];
    let mut sizes = vec![0; calls.len()];
    let mut memory = Vec::new();
    for round in 0..WARM_UP_ROUNDS + ROUNDS {
        for (index, (tool, arguments)) in calls.iter().enumerate() {
            let started = Instant::now();
            sizes[index] = server.call(tool, arguments)?.len();
            if round >= WARM_UP_ROUNDS {
                times[index].push(started.elapsed().as_secs_f64() * 1e3);
            }
        }
        memory.push((server.megabytes("VmRSS:")?, server.megabytes("RssAnon:")?));
    }

    println!("| Call | Median | 95th percentile | Answer |\n|---|---|---|---|");
    for (((tool, arguments), mut times), size) in calls.iter().zip(times).zip(sizes) {
        times.sort_by(f64::total_cmp);
        let [median, slow] = [50, 95].map(|share| times[ROUNDS * share / 100]);
        println!("| `{tool}` {arguments} | {median:.1} ms | {slow:.1} ms | {size} bytes |");
    }
    for round in [0, ROUNDS / 10, ROUNDS / 2, ROUNDS - 1] {
        let done = (round + 1) * calls.len();
        let (all, own) = memory[WARM_UP_ROUNDS + round];
        println!(
            "{all:.0} MB after {done} warm calls, of which {own:.0} MB are not the program's file"
        );
    }
    println!("{:.0} MB at the peak, with the first reading", server.megabytes("VmHWM:")?);
    ensure!(server.process.wait()?.success(), "the server failed");
    Ok(())
}
