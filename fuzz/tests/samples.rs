//! The fuzz targets' own assertions, without libFuzzer. An input that failed there belongs here.

#[path = "../src/targets.rs"]
mod targets;

fn at_every_cut(target: fn(&[u8]), sample: &str) {
    (0..=sample.len()).for_each(|end| target(&sample.as_bytes()[..end]));
}

#[test]
fn a_claude_transcript_may_end_anywhere() {
    let sample = r#"{"type":"user","uuid":"a","message":{"content":"\"é\" \ud83d\ude00\\"}}
{"type":"assistant","uuid":"b","parentUuid":"a","message":{"content":[{"type":"text","text":"好"}]}}
"#;
    at_every_cut(targets::claude, sample);
}

#[test]
fn a_codex_transcript_may_end_anywhere() {
    let sample = r#"{"type":"session_meta","payload":{"id":"a","cwd":"/src"}}
{"type":"response_item","payload":{"type":"function_call","name":"exec_command","call_id":"c","arguments":"{\"cmd\":\"git switch b\"}"}}
"#;
    at_every_cut(targets::codex, sample);
}

#[test]
fn a_session_of_any_other_harness_may_end_anywhere() {
    for (target, sample) in [
        (
            targets::opencode as fn(&[u8]),
            r#"{"session":{"id":"a"}}
{"id":"m","data":{"role":"user","time":1},"parts":[{"id":"p","data":{"type":"text","text":"é"}}]}"#,
        ),
        (targets::gemini, r#"{"sessionId":"a","startTime":"1"} /* é */ "\é" // é"#),
        (
            targets::pi,
            r#"{"type":"message","message":{"role":"user","content":"<skill name=\"é\"></skill>"}}"#,
        ),
        (targets::copilot, "name: &a ['é', *a]\n{\"type\":\"abort\"}"),
        (
            targets::kiro,
            r#"{"version":"v1","kind":"Prompt","data":{"meta":{"timestamp":9223372036854775807}}}"#,
        ),
    ] {
        at_every_cut(target, sample);
    }
}

#[test]
fn a_script_and_its_output_may_end_anywhere() {
    let sample = r#"(cd 'a b' && git commit -m "$(cat <<'END'
é
END
)") | tee log
[main 1a2b3c4] é
https://github.com/o/r/pull/1
"#;
    at_every_cut(targets::shell, sample);
}

#[test]
fn other_text_may_end_anywhere() {
    at_every_cut(targets::text, "---\npaths: src/**/*.{rs,md}\n---\n\x1b[2m❯ \"Café 検索\" c++ (");
    at_every_cut(targets::text, "2026-01-02T03:04:05.678+01:00");
}
