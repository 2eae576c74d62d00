//! The inner loops of a first listing. Run with `cargo bench --package towpath-benches`.

use std::hint::black_box;
use std::path::Path;

use criterion::{Criterion, Throughput};
use towpath_provider_claude::ClaudeProvider;
use towpath_provider_codex::CodexProvider;
use towpath_session_model::reader::Buffer;
use towpath_session_model::{Event, Ledger, Provider, Timestamp, ToolAction, ToolCall};
use towpath_testkit::Home;

const TURNS: usize = 200;

fn reader(criterion: &mut Criterion) {
    let home = Home::new();
    let output = "    let name = format!(\"{}\", path.display());\n".repeat(80);
    let claude = (0..TURNS).fold(home.claude("aaaa", "/r"), |session, _| {
        session.prompt("Go on").bash("cat a.rs", &output).reply("Done")
    });
    let codex = (0..TURNS).fold(home.codex("cccc", "/r"), |session, _| {
        session.prompt("Go on").shell("cat a.rs", &output).reply("Done")
    });
    let providers: [(&dyn Provider, _); 2] = [
        (&ClaudeProvider::in_home(home.path()), claude.write()),
        (&CodexProvider::in_home(home.path()), codex.write()),
    ];

    let mut group = criterion.benchmark_group("reader");
    for (provider, path) in providers {
        let transcript = provider.discover().transcripts.remove(0);
        let mut buffer = Buffer::default();
        group.throughput(Throughput::Bytes(path.metadata().expect("it was just written").len()));
        group.bench_function(provider.harness().as_str(), |bencher| {
            bencher.iter(|| {
                let mut decoder = provider.decoder(&transcript);
                let mut observer =
                    |at: Option<Timestamp>, event: Event<'_>| _ = black_box((at, event));
                provider
                    .open(&transcript, None)?
                    .read(&mut buffer, |record| decoder.decode(record, &mut observer))
            });
        });
    }
}

fn command_parser(criterion: &mut Criterion) {
    let commit = format!(
        "cd /r/fix && git add -A && git commit -m \"$(cat <<'EOF'\n{}EOF\n)\"",
        "It's a line of the message.\n".repeat(10)
    );
    let mut group = criterion.benchmark_group("command parser");
    for (name, script) in [("plain", "cargo test --workspace 2>&1 | tail -20"), ("commit", &commit)]
    {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                towpath_command_evidence::of_script(
                    black_box(script),
                    Some(Path::new("/r/app")),
                    None,
                )
            })
        });
    }
}

fn ordering(criterion: &mut Criterion) {
    let ids: Vec<String> = (0..1000).map(|number| format!("call_{number}")).collect();
    criterion.bench_function("ordering/1000 calls, 8 at a time", |bencher| {
        bencher.iter(|| {
            let mut ledger = Ledger::default();
            for batch in ids.chunks(8) {
                for id in batch {
                    ledger.start(
                        None,
                        &ToolCall::new(
                            id.as_str().into(),
                            "Bash".into(),
                            ToolAction::Other,
                            "/r".into(),
                        ),
                        || (),
                    );
                }
                batch.iter().rev().for_each(|id| _ = black_box(ledger.finish(id.as_str().into())));
            }
        });
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    reader(&mut criterion);
    command_parser(&mut criterion);
    ordering(&mut criterion);
    criterion.final_summary();
}
