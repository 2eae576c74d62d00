//! Generated commands are run in a real bash, where every program logs the folder that it acts in.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use towpath_command_evidence::of_script;
use towpath_testkit::Home;

/// Functions stand in for programs, so that a case costs one process.
const PRELUDE: &str = r#"
log() { printf '%s\n' "$PWD" >> "$LOG"; }
ok() { log; }
no() { log; return 1; }
echo() { log; }
git() ( while [ "$1" = -C ]; do builtin cd -- "$2" || exit 128; shift 2; done; log )
"#;

fn script(root: &Path) -> impl Strategy<Value = String> + use<> {
    let absolute = |name: &str| format!("'{}'", root.join(name).display());
    let folder = prop::sample::select(
        ["a", "b", "a/b", "..", ".", "gone", "'my dir'", "my\\ dir", "\"a\"/"]
            .map(String::from)
            .into_iter()
            .chain(["a", "b", "gone"].map(absolute))
            .collect::<Vec<_>>(),
    );
    let simple = prop_oneof![
        5 => prop::sample::select(vec!["ok", "ok", "no", "A=1 ok 2>&1", "ok 'cd a'", "ok $(cd a)", "ok # && cd a\n ok", "echo x"]).prop_map(String::from),
        1 => Just("ok \"$(ok <<'E'\n) cd a; \"\nE\n)\"".to_owned()),
        3 => folder.clone().prop_map(|folder| format!("cd {folder}")),
        2 => folder.clone().prop_map(|folder| format!("git -C {folder} log")),
        1 => folder.prop_map(|folder| format!("cd {folder} || exit 1")),
        1 => prop::sample::select(vec!["exit", "exit 0", "exit 3", "exit 256"]).prop_map(String::from),
    ];
    simple.prop_recursive(3, 10, 2, |inner| {
        let operator = prop::sample::select(vec![" && ", " && ", " && ", " || ", "; ", "\n", " | "]);
        prop_oneof![
            6 => (inner.clone(), operator, inner.clone()).prop_map(|(left, operator, right)| format!("{left}{operator}{right}")),
            1 => inner.clone().prop_map(|list| format!("( {list} )")),
            1 => inner.prop_map(|list| format!("{{ {list}; }}")),
        ]
    })
}

#[test]
fn no_location_is_claimed_where_nothing_ran() {
    let home = Home::new();
    let base = home.folder("base");
    for folder in ["base/a/b", "base/b", "base/my dir", "base/a/a"] {
        home.folder(folder);
    }
    // A `cd` is something that ran, too: it is logged where it arrives.
    let prelude = format!("{PRELUDE}\ncd() {{ builtin cd \"$@\" && log; }}\n");
    let claims = Cell::new(0);
    let moved = Cell::new(0);
    let check = |script: String| {
        let claimed = of_script(&script, Some(&base), None).locations;
        if claimed.is_empty() {
            return Ok(());
        }
        let log = home.file("log", "");
        let mut bash = Command::new("bash");
        bash.env_clear()
            .env("LOG", &log)
            .current_dir(&base)
            .stdin(Stdio::null())
            .args(["-c", &(prelude.clone() + &script)]);
        if bash.output().unwrap().status.success() {
            let ran: Vec<PathBuf> =
                std::fs::read_to_string(&log).unwrap().lines().map(PathBuf::from).collect();
            prop_assert!(
                claimed.iter().all(|folder| ran.contains(folder)),
                "claimed {claimed:?}, ran in {ran:?}"
            );
            claims.set(claims.get() + 1);
            moved.set(moved.get() + u32::from(claimed != [base.clone()]));
        }
        Ok(())
    };
    TestRunner::new(towpath_testkit::seeded(1500)).run(&script(&base), check).unwrap();
    assert!(
        claims.get() > 300 && moved.get() > 100,
        "too few cases claimed anything: {claims:?}, {moved:?}"
    );
}
