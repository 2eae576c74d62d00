use std::path::Path;

use towpath_command_evidence::{Effects, GitAction, PullRequestCall, of_script, output};

fn effects(script: &str) -> Effects {
    of_script(script, Some(Path::new("/r")))
}

#[test]
fn files_that_are_printed_are_read() {
    let reads = |script| {
        effects(script)
            .reads
            .iter()
            .map(|read| format!("{} {}", read.path.display(), read.is_proven))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        reads("cd a && head -n 5 b && sed -n '1,20p' ../c /d"),
        ["/r/a/b true", "/r/c true", "/d true"]
    );
    assert_eq!(reads("nl -ba a | sed -n 1p"), ["/r/a false"]);
    assert_eq!(reads("cat a 2>/dev/null; sed -i s/a/b/ c; cat > d; cat $E; cd f; cat g"), [""; 0]);
}

#[test]
fn a_commit_is_a_command_and_not_a_quotation() {
    assert!(effects("echo 'git commit -m x'; cat <<EOF\ngit commit\nEOF").git_calls.is_empty());
    let action = |script| effects(script).git_calls.pop().unwrap().action;
    assert!(matches!(
        action("git commit -m 'be -q' -mquick"),
        GitAction::Commit { is_quiet: false, is_amend: false, .. }
    ));
    assert!(matches!(
        action("git commit -qam x --amend"),
        GitAction::Commit { is_quiet: true, is_amend: true, .. }
    ));
    assert_eq!(action("git commit --dry-run"), GitAction::Other);
    assert_eq!(action("for f in *; do git -C x commit $f; done"), GitAction::Replay);
}

#[test]
fn a_commit_keeps_its_folder_when_only_its_output_can_prove_it() {
    let call = effects("cd a && git commit -m x; echo done").git_calls.remove(0);
    assert_eq!((call.folder.as_deref(), call.is_proven), (Some(Path::new("/r/a")), false));
    assert_eq!(effects("cd a; git commit -m x").git_calls[0].folder, None);
}

#[test]
fn commit_ids_come_from_revisions_only() {
    assert_eq!(
        effects("git diff abc1234..def5678^ -- cafe123").git_calls[0].commit_ids,
        ["abc1234", "def5678"]
    );
}

#[test]
fn creating_a_pull_request_counts_only_as_the_last_command() {
    let is_last = |script| {
        matches!(
            effects(script).pull_request_calls[..],
            [PullRequestCall::Create { is_last: true, .. }]
        )
    };
    assert!(is_last(
        "git push && gh pr create --body \"$(cat <<'EOF'\nhttps://github.com/a/b/pull/3\nEOF\n)\""
    ));
    assert!(
        is_last("source .env && cd ~/x && env A=1 gh -R a/b pr create\n")
            && !is_last("cd ~/x && gh pr view || gh pr create")
    );
    assert!(is_last("cat body | gh pr create -F -"));
    assert!(
        !is_last("gh pr create && echo done")
            && !is_last("gh pr create | tail -1")
            && !is_last("gh pr create || true")
    );
    assert!(effects("gh pr view https://github.com/a/b/pull/7").pull_request_calls.is_empty());
}

#[test]
fn a_created_pull_request_is_exactly_one_line_that_is_a_url() {
    let url = "https://github.com/a/b/pull/7";
    assert_eq!(output::created_pull_request(&format!("Creating…\r\n{url}\r\n")), Some(url));
    for output in [
        format!("see {url}"),
        format!("{url}\n{url}1"),
        format!("a pull request already exists:\n{url}"),
        "https://github.com/a/b/pull/new/x".into(),
    ] {
        assert_eq!(output::created_pull_request(&output), None, "{output}");
    }
}

#[test]
fn commit_lines_name_their_branch() {
    let output = "[fix/a abc1234] One\n[main (root-commit) abc1235] Two\n[detached HEAD abc1236] Three\n [main abc1237] quoted\n[INFO built abc1238]";
    let lines: Vec<_> = output::commit_lines(output).map(|line| (line.branch, line.id)).collect();
    assert_eq!(lines, [(Some("fix/a"), "abc1234"), (Some("main"), "abc1235"), (None, "abc1236")]);
}
