use proptest::prelude::*;
use serde_json::json;
use towpath_session_index::CatalogOptions;
use towpath_testkit::{ClaudeSession, CodexSession, ForkStyle, Home, append};

use crate::{afresh, options, with_snapshot};

fn claude_step(session: ClaudeSession, (index, step): (usize, &u8)) -> ClaudeSession {
    let earlier = format!("t{}", index.saturating_sub(2));
    match step {
        0 => session.prompt(&format!("Prompt é {index} RMI-{index}")),
        1 => session.reply(&format!("Reply {index}")),
        2 => session.call(
            &format!("t{index}"),
            "Bash",
            json!({ "command": format!("cd /r/{index} && git commit -m x") }),
        ),
        3 => session.result(&earlier, &format!("[b{index} abc123{}] x", index % 10), json!({})),
        4 => session.error(&earlier, "Exit code 1"),
        5 if index % 2 == 0 => session.edit(format!("/r/file{index}")),
        5 => session.call(
            &format!("t{index}"),
            "Write",
            json!({ "file_path": "late", "content": "a\nb" }),
        ),
        6 => session.ai_title(&format!("Title {index}")),
        _ => session
            .with("gitBranch", format!("recorded{index}"))
            .bash("gh pr create", &format!("https://github.com/a/b/pull/{index}")),
    }
}

fn codex_step(session: CodexSession, (index, step): (usize, &u8)) -> CodexSession {
    let printed = json!([{ "text": "Script completed\n" }, { "text": json!({ "exit_code": 0, "output": "" }).to_string() }]);
    let id = format!("c{index}");
    match step {
        0 => session.prompt(&format!("Prompt {index}")),
        1 => session.reply(&format!("Reply {index}")),
        2 => session
            .call(&id, "exec_command", json!({ "cmd": "make", "workdir": id }))
            .output(&id, "Process running with session ID 7\nOutput:\n"),
        3 => session
            .call(&id, "write_stdin", json!({ "session_id": 7 }))
            .output(&id, "Process exited with code 0\nOutput:\n"),
        4 => session
            .custom_call(
                &id,
                "exec",
                &format!("text(await tools.exec_command({{cmd: 'cat {id}'}}))"),
            )
            .output(&id, "Script running with cell ID 1\n"),
        5 => session.call(&id, "wait", json!({ "cell_id": "1" })).output(&id, printed),
        6 => session.move_to(format!("/r/{index}")),
        _ => session.edit(id),
    }
}

fn everything(home: &Home, mut options: CatalogOptions) -> String {
    options.histories = None;
    with_snapshot(home, options, |snapshot| {
        format!("{:#?}", ["aaaa", "bbbb", "cccc"].map(|id| snapshot.describe_with_lines(id).ok()))
    })
}

proptest! {
    #![proptest_config(towpath_testkit::seeded(40))]

    #[test]
    fn any_split_into_appends_equals_one_full_read(
        steps in prop::collection::vec(0..8_u8, 4..24),
        cuts in prop::collection::vec(any::<[prop::sample::Index; 3]>(), 1..6),
        style in prop::sample::select(vec![ForkStyle::Branch, ForkStyle::ForkSession, ForkStyle::Unmarked]),
    ) {
        let home = Home::new();
        let parent = steps.iter().enumerate().fold(home.claude("aaaa", "/r").prompt("First").reply("Ok"), claude_step);
        let fork = (30..).zip(steps.iter().rev()).fold(parent.fork("bbbb", style).prompt("Forked"), claude_step);
        let codex = steps.iter().enumerate().fold(home.codex("cccc", "/r"), codex_step);
        let files = [parent.transcript, fork.transcript, codex.transcript].map(|file| (home.file(&file.path, ""), file.text().into_bytes()));

        let mut written = [0; 3];
        for cut in cuts.iter().map(Some).chain([None]) {
            for (index, (path, bytes)) in files.iter().enumerate() {
                let end = cut.map_or(bytes.len(), |cut| cut[index].index(bytes.len()).max(written[index]));
                append(path, &bytes[std::mem::replace(&mut written[index], end)..end]);
            }
            prop_assert_eq!(everything(&home, options(&home)), everything(&home, afresh()));
        }
    }
}
