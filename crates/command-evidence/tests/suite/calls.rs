use std::path::Path;

use towpath_command_evidence::{Effects, GitAction, PullRequestCall, of_script, output};

fn effects(script: &str) -> Effects {
    of_script(script, Some(Path::new("/r")), Some(Path::new("/home/dev")))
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
    assert_eq!(action("for f in *; do git -C x commit $f; done"), GitAction::Commits);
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
fn a_commit_is_seen_through_wrappers() {
    for script in [
        "direnv exec . git commit -m Fix",
        "mise exec -- /usr/bin/git -C x commit -am Fix",
        "rtk git commit --message=Fix",
        "bash -lc 'cd x && git commit -m \"Fix\" -m Why'",
        "nix-shell --run \"git commit -m Fix && echo $X\"",
        "ssh box 'git commit -mFix'",
        "source .env && git commit -m $'Fix\\n\\nWhy'",
        "git commit -m \"$(cat <<'EOF'\nFix\n\nWhy\nEOF\n)\"",
        "git commit -qF - <<-EOF\n\tFix\n\tEOF",
    ] {
        let effects = effects(script);
        let actions = Vec::from_iter(effects.git_calls.iter().map(|call| &call.action));
        assert!(matches!(actions[..], [GitAction::Commit { .. }]), "{script}: {actions:?}");
        assert_eq!(effects.commit_subjects, ["Fix"], "{script}");
    }
    for script in ["rg git commit", "man git commit", "if true; then echo git commit; fi"] {
        assert_eq!(effects(script).git_calls, [], "{script}");
    }
}

#[test]
fn an_alias_or_a_script_may_hide_a_commit() {
    let hides = |script| effects(script).may_hide_commits;
    assert!(["git ci -m x", "gcam x", "./scripts/save", "make release"].into_iter().all(hides));
    assert!(!["git log", "cat log", "tmux capture-pane -p", "gh pr view"].into_iter().any(hides));
}

#[test]
fn the_home_folder_is_followed_however_it_is_spelt() {
    for script in [
        "cd ~/lib && make",
        "cd $HOME/lib && make",
        "cd \"$HOME/lib\" && make",
        "cd \"${HOME}\"/lib && make",
        "cd ~ && cd lib && make",
        "git -C ~/'lib' status",
    ] {
        assert_eq!(effects(script).locations, [Path::new("/home/dev/lib")], "{script}");
    }
    assert_eq!(effects("cat ~/a").reads[0].path, Path::new("/home/dev/a"));
    assert_eq!(effects("cd '~/lib' && make").locations, [Path::new("/r/~/lib")]);
    for script in ["cd ~bob/lib && make", "cd $HOMEDIR && make", "export HOME=/x; cd ~/lib && make"]
    {
        assert!(effects(script).locations.is_empty(), "{script}");
    }
}

#[test]
fn creating_a_pull_request_is_seen_wherever_it_stands() {
    let proof = |script| match effects(script).pull_request_calls[..] {
        [PullRequestCall::Create { is_proven, is_last, .. }] => Some((is_proven, is_last)),
        _ => None,
    };
    assert_eq!(proof("git push && gh -R a/b pr create"), Some((true, true)));
    assert_eq!(proof("gh api repos/a/b/pulls -f head=x"), Some((true, true)));
    assert_eq!(proof("gh pr create && echo done"), Some((true, false)));
    for script in [
        "gh pr create 2>&1 | tail -1",
        "gh pr create || true",
        "source .env && env A=1 gh pr create",
        "op run -- gh pr create",
        "zsh -ic 'gh pr create'",
        "URL=$(gh pr create --fill) && echo $URL",
        "hub pull-request",
    ] {
        assert_eq!(proof(script), Some((false, false)), "{script}");
    }
    for script in [
        "gh pr view https://github.com/a/b/pull/7",
        "gh pr create --dry-run",
        "gh api repos/a/b/pulls -X GET -f state=open",
        "echo gh pr create",
    ] {
        assert_eq!(effects(script).pull_request_calls, [], "{script}");
    }
}

#[test]
fn a_created_pull_request_is_announced_and_not_in_the_way() {
    let url = "https://github.com/a/b/pull/7";
    for output in [
        format!("Creating…\r\n{url}\r\n"),
        format!("ok created #7 {url}"),
        format!("fatal: a branch named 'x' already exists\n{url}\n{url}"),
        format!(
            r#"{{"body":"after {url}0","url":"https://api.github.com/repos/a/b/pulls/7","html_url": "{url}"}}"#
        ),
        format!(r#"{{"text":"{{\"url\":\"{url}\"}}"}}"#),
    ] {
        assert_eq!(output::created_pull_requests(&output), [url], "{output}");
    }
    for output in [
        format!("see {url}"),
        format!("{url}#issuecomment-1"),
        format!("a pull request already exists:\n{url}"),
        "https://github.com/a/b/pull/new/x".into(),
    ] {
        assert_eq!(output::created_pull_requests(&output), [""; 0], "{output}");
    }
}

#[test]
fn commit_lines_name_their_branch() {
    let output = "[fix/a abc1234] One\n[main (root-commit) abc1235] Two\n[detached HEAD abc1236] Three\n [main abc1237] quoted\n[INFO built abc1238]";
    let lines: Vec<_> = output::commit_lines(output).map(|line| (line.branch, line.id)).collect();
    assert_eq!(lines, [(Some("fix/a"), "abc1234"), (Some("main"), "abc1235"), (None, "abc1236")]);
}
