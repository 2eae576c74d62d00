use serde_json::{Value, json};
use towpath_testkit::CodexSession;

use crate::{operations, session};

const A: &str = r#"tools.exec_command({cmd: "a", workdir: "/r/a"})"#;
const B: &str = r#"tools.exec_command({"cmd": `b`, max_output_tokens: 9})"#;

fn exit(code: i32) -> Value {
    json!({ "exit_code": code, "output": "" })
}

fn blocks(header: &str, printed: &[Value]) -> Value {
    let texts = [format!("{header}\nWall time 0.1 seconds\nOutput:\n")]
        .into_iter()
        .chain(printed.iter().map(Value::to_string));
    texts.map(|text| json!({ "type": "input_text", "text": text })).collect()
}

fn cell(script: &str) -> CodexSession {
    session().custom_call("cell", "exec", script)
}

fn run(script: &str, printed: &[Value]) -> Vec<String> {
    operations(&cell(script).output("cell", blocks("Script completed", printed)))
}

#[test]
fn each_printed_result_is_one_receipt() {
    let script = format!(
        "// @exec: {{}}\ntext(await {A});\nconst r = await {B}; text('then'); text(JSON.stringify(r));"
    );
    assert_eq!(
        run(&script, &[exit(0), json!("then"), exit(1)]),
        ["a in /r/a: Succeeded", "b in /r/app: Failed"]
    );
}

#[test]
fn semicolons_comments_and_last_commas_change_nothing() {
    let script = format!(
        "/* both */ let rs = await Promise.all([\n {A}, // first\n {B},\n])\nfor (var r of rs) {{ text(r,) }}"
    );
    assert_eq!(
        run(&script, &[exit(0), exit(1)]),
        ["a in /r/a: Succeeded", "& b in /r/app: Failed"]
    );
}

#[test]
fn a_result_that_is_not_forwarded_confirms_nothing() {
    assert_eq!(run(&format!("await {A};"), &[]), ["a in /r/a: Unknown"]);
    assert_eq!(run(&format!("text((await {A}).output);"), &[exit(0)]), ["a in /r/a: Unknown"]);
}

#[test]
fn members_of_a_parallel_group_are_judged_one_by_one() {
    let judged = ["a in /r/a: Failed", "& b in /r/app: Succeeded"];
    assert_eq!(
        run(
            &format!("const rs = await Promise.all([{A}, {B}]); for (const r of rs) text(r);"),
            &[exit(2), exit(0)]
        ),
        judged
    );
    assert_eq!(
        run(
            &format!("const [x, y] = await Promise.all([{A}, {B}]); text(y); text(x);"),
            &[exit(0), exit(2)]
        ),
        judged
    );
    assert_eq!(
        run(&format!("text(await Promise.all([{A}, {B}]));"), &[json!([exit(2), exit(0)])]),
        judged
    );
}

#[test]
fn a_rejected_missing_or_misnumbered_result_confirms_nothing() {
    let script = format!(
        "const rs = await Promise.allSettled([{A}, {B}]); for (let i = 0; i < rs.length; i++) {{ text({{i, ...rs[i]}}); }}"
    );
    let settled = |i: u32, status: &str| json!({ "i": i, "status": status, "value": exit(0) });
    let first_only = ["a in /r/a: Succeeded", "& b in /r/app: Unknown"];
    assert_eq!(
        run(&script, &[settled(0, "fulfilled"), settled(1, "fulfilled")]),
        ["a in /r/a: Succeeded", "& b in /r/app: Succeeded"]
    );
    assert_eq!(run(&script, &[settled(0, "fulfilled"), settled(1, "rejected")]), first_only);
    assert_eq!(run(&script, &[settled(0, "fulfilled"), settled(0, "fulfilled")]), first_only);
    assert_eq!(run(&script, &[settled(0, "fulfilled")]), first_only);
}

#[test]
fn anything_outside_the_subset_makes_the_whole_script_unknown() {
    let call = |argument: &str| format!("text(await tools.exec_command({argument}));");
    for script in [
        format!("text(await {A}); if (false) await {B};"),
        format!(
            "const rs = await Promise.all([{A}]); for (const r of rs.filter(Boolean)) text(r);"
        ),
        format!("const text = await {A}; text(text);"),
        format!("text(await {A}"),
        format!("text(await {A}.output);"),
        format!("text(await {A})\n(1)"),
        format!("text(await {A}) text(1)"),
        format!("const r = await {A}; const r = await {B}; text(r);"),
        format!("const rs = await Promise.all([{A}]); for (const r of rs) text(await {B});"),
        format!(
            "const rs = await Promise.all([{A}]); for (let i = 1; i < rs.length; i++) text({{i, ...rs[i]}});"
        ),
        format!("text({}", "(".repeat(100_000)),
        format!("text(await {A});").repeat(33),
        format!("text(await {A}); // {}", "x".repeat(128 << 10)),
        call("{cmd}"),
        call("{...rest, cmd: 'a'}"),
        call("{cmd: `a ${b}`}"),
        call("{cmd: 'a', cmd: 'b'}"),
        call("{cmd: 'a', deep: [[[[1]]]]}"),
        "(".repeat(100_000),
        "!".repeat(100_000) + "a",
        "await ".repeat(20_000) + "a",
        "if(a)b;else ".repeat(10_000) + "c",
    ] {
        assert_eq!(run(&script, &[exit(0)]), ["unknown in /r/app: Unknown"], "{script:.80}");
    }
    assert_eq!(run(&format!("text(await {A});").repeat(32), &[]).len(), 32);
    assert_eq!(run(&format!("text('{}');", A.replace('"', "")), &[]), [""; 0]);
}

#[test]
fn a_batch_that_yields_halfway_is_finished_by_a_wait() {
    let yielded = cell(&format!("text(await {A}); text(await {B});"))
        .output("cell", blocks("Script running with cell ID 4", &[exit(0)]));
    assert_eq!(operations(&yielded), ["a in /r/a: Succeeded", "b in /r/app: Pending"]);
    let waited = |header, printed: &[Value]| {
        operations(
            &yielded
                .clone()
                .call("wait", "wait", json!({ "cell_id": "4" }))
                .output("wait", blocks(header, printed)),
        )
    };
    assert_eq!(waited("Script completed", &[exit(0)])[1], "b in /r/app: Succeeded");
    assert_eq!(waited("Script terminated", &[])[1], "b in /r/app: Stopped");
}

#[test]
fn a_process_that_a_cell_left_running_is_completed_by_a_poll_in_another() {
    let session = cell(&format!("text(await {A});"))
        .output("cell", blocks("Script completed", &[json!({ "session_id": 7, "output": "" })]))
        .custom_call("poll", "exec", "text(await tools.write_stdin({session_id: 7, chars: ''}));")
        .output("poll", blocks("Script completed", &[exit(0)]));
    assert_eq!(operations(&session), ["a in /r/a: Succeeded"]);
}

#[test]
fn the_clients_own_items_answer_the_calls_of_a_script_in_its_order() {
    let item = |script: &str, cwd: &str| json!({ "id": format!("exec-{script}"), "command": ["bash", "-lc", script], "cwd": cwd, "status": "completed", "exit_code": 0 });
    let session = cell(&format!("await Promise.all([{A}, {B}]);"))
        .item("CommandExecution", item("b", "file:///r/app"))
        .item("CommandExecution", item("a", "file:///r/a"))
        .output("cell", blocks("Script completed", &[]));
    assert_eq!(operations(&session), ["a in /r/a: Succeeded", "& b in /r/app: Succeeded"]);
}
