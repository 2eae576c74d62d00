//! Runs the target that `FUZZ_TARGET` names. `fuzz/run` builds and starts it.
#![no_main]

mod targets;

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("FUZZ_TARGET").unwrap_or_default().as_str() {
        "claude" => targets::claude,
        "codex" => targets::codex,
        "opencode" => targets::opencode,
        "gemini" => targets::gemini,
        "pi" => targets::pi,
        "copilot" => targets::copilot,
        "kiro" => targets::kiro,
        "shell" => targets::shell,
        "text" => targets::text,
        other => panic!("there is no target {other:?}"),
    });

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
