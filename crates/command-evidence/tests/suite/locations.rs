use std::path::{Path, PathBuf};

use towpath_command_evidence::{MAX_SCRIPT_BYTES, of_argv, of_script};

fn base() -> Option<&'static Path> {
    Some(Path::new("/r/app"))
}

#[track_caller]
fn proves(scripts: &[&str], expected: &[&str]) {
    for script in scripts {
        let effects = of_script(script, base(), None);
        assert_eq!(
            effects.locations,
            expected.iter().map(PathBuf::from).collect::<Vec<_>>(),
            "{script}"
        );
        assert_eq!(effects.has_unknown_location, expected.is_empty(), "{script}");
    }
}

#[test]
fn a_plain_command_runs_in_the_base() {
    proves(
        &[
            "make test",
            "LOG=1 make",
            "make || true",
            "git show HEAD^{tree}",
            "time make # cd x",
            "a\n\nb; c |& d;",
            "sleep 1",
        ],
        &["/r/app"],
    );
}

#[test]
fn arguments_are_not_locations() {
    proves(
        &[
            r#"echo "cd /r/fix""#,
            "cat /r/fix/a.rs",
            "ls $DIR",
            "ls $(cd /r/fix && pwd) `cd /x`",
            "diff <(cd /x; ls) b",
            "echo $((1 << 2))",
        ],
        &["/r/app"],
    );
}

#[test]
fn a_guarded_cd_is_followed() {
    proves(
        &[
            "cd /r/fix && make 2>&1 | tail",
            "cd -- ../fix",
            "cd /r/fix || exit 1; make",
            "cd /r/fix || exit\nmake",
            "cd /r/fix || { echo no >&2; exit 2; }; make",
            "export A=1 && echo start && cd ../fix/ && \\\n make",
            "cd /r/other; cd /r/fix && make",
        ],
        &["/r/fix"],
    );
    proves(&["cd '/r/my fix' && cd web && make", r#"cd /r/my\ "fix"/web"#], &["/r/my fix/web"]);
    proves(&["cd '/r/$x' && ls"], &["/r/$x"]);
}

#[test]
fn git_dash_c_and_subshells_do_not_move_the_shell() {
    proves(&["git -C ../fix log && make", "(cd /r/fix && make) && ls"], &["/r/fix", "/r/app"]);
    proves(&["git -C /r -C fix log", "git --no-pager -c a=b -C /r/fix status"], &["/r/fix"]);
}

#[test]
fn here_document_bodies_are_data() {
    proves(
        &["cd /r/fix && git commit -m \"$(cat <<'EOF'\nIt's done :) (see \"cd /srv\")\nEOF\n)\""],
        &["/r/fix"],
    );
    proves(
        &[
            "git commit -F - <<EOF\ncd /srv && if\nEOF",
            "cat <<-A <<'B' && ls\n\tcd /a\n\tA\ncd /b\nB\n",
        ],
        &["/r/app"],
    );
}

#[test]
fn success_that_does_not_prove_the_cd_proves_nothing() {
    proves(
        &[
            "cd /r/fix; make",
            "cd /r/fix || make",
            "cd /r/gone && make; ls",
            "git -C /r/gone log | cat",
            "cd /r/fix || exit 0; make",
        ],
        &[],
    );
}

#[test]
fn what_came_before_an_unproven_cd_still_counts() {
    let effects = of_script("ls; cd /r/fix; make", base(), None);
    assert_eq!(
        (effects.locations, effects.has_unknown_location),
        (vec![PathBuf::from("/r/app")], true)
    );
}

#[test]
fn a_folder_that_is_not_literal_is_unknown() {
    proves(
        &[
            r#"cd "$D" && ls"#,
            "cd $(pwd)/x",
            "cd ~/x",
            "cd f*",
            "cd -",
            "cd",
            "cd a b",
            "cd {a,b}",
            "git -C $D log",
            "$RUN x",
        ],
        &[],
    );
}

#[test]
fn redirecting_git_is_unknown() {
    proves(
        &[
            "GIT_DIR=x git log",
            "git --work-tree=x status",
            "git --git-dir x log",
            "GIT_WORK_TREE=x git status",
            "GIT_COMMON_DIR=x git log",
            "export GIT_DIR=x; git log",
        ],
        &[],
    );
}

#[test]
fn running_other_text_is_unknown() {
    proves(
        &[
            "bash -c 'ls'",
            "timeout 5 bash -c ls",
            "eval ls",
            "source x",
            ". x",
            "exec ls",
            "env ls",
            "sudo ls",
            "pushd x",
            "command ls",
            "! ls",
            "\\cd $X",
        ],
        &[],
    );
}

#[test]
fn control_flow_and_broken_syntax_are_unknown() {
    proves(
        &[
            "if a; then b; fi",
            "for x in a; do b; done",
            "while a; do b; done",
            "case a in b) c;; esac",
            "f() { ls; }; f",
            "function f { ls; }",
            "make &",
            "echo 'open",
            "echo \"$(a",
            "cat <<EOF\nno end",
            "ls &&",
            "",
        ],
        &[],
    );
}

#[test]
fn size_and_nesting_have_limits() {
    let sized = |bytes: usize| format!("ls {}", "a".repeat(bytes - 3));
    proves(
        &[&sized(MAX_SCRIPT_BYTES), &format!("{}ls{}", "( ".repeat(16), " )".repeat(16))],
        &["/r/app"],
    );
    let deep = ["( ", "{ ", "$(", "\"${", "<("].map(|opening| opening.repeat(30_000));
    proves(&[&sized(MAX_SCRIPT_BYTES + 1), &deep[0], &deep[1], &deep[2], &deep[3], &deep[4]], &[]);
}

#[test]
fn argv_is_a_script_only_when_a_shell_is_given_one() {
    assert_eq!(
        of_argv(&["bash", "-lc", "cd /r/fix && make"], base(), None).locations,
        [Path::new("/r/fix")]
    );
    assert_eq!(
        of_argv(&["git", "-C", "$x y", "log"], base(), None).locations,
        [Path::new("/r/app/$x y")]
    );
    assert!(of_argv(&["env", "ls"], base(), None).locations.is_empty());
}

#[test]
fn without_a_base_only_absolute_folders_are_known() {
    assert_eq!(of_script("cd /r/fix && make", None, None).locations, [Path::new("/r/fix")]);
    assert!(of_script("cd fix && make", None, None).locations.is_empty());
}
