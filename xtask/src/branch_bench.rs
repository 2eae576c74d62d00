//! `towpath branches` on many worktrees, beside a shell loop that asks git the same things.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Deserialize;
use towpath_testkit::{Home, TestRepository};

use crate::memory::peak_megabytes;
use crate::workspace::{self, Binary};

const FILES: usize = 1000;
const RUNS: usize = 11;

/// It prints a line for each branch and each overlapping pair, ending in `clean` or `conflicts`.
const SHELL_LOOP: &str = r#"
verdict() { git merge-tree --write-tree --name-only "$1" "$2" >/dev/null && echo clean || echo conflicts; }
declare -A head changed_by pairs
git --no-optional-locks status --porcelain -uall >/dev/null
while read -r folder _ branch; do
  branch=${branch//[][]/}; [ "$branch" = main ] && continue
  head[$branch]=$branch
  if [ -n "$(git -C "$folder" --no-optional-locks status --porcelain -uall)" ]; then
    cp -p ".git/worktrees/${folder##*/}/index" "$HOME/index"
    GIT_INDEX_FILE=$HOME/index git -C "$folder" add -A
    tree=$(GIT_INDEX_FILE=$HOME/index git -C "$folder" write-tree)
    head[$branch]=$(git -c user.name=a -c user.email=a commit-tree -m leftovers -p "$branch" "$tree")
  fi
  git rev-list --left-right --count "main...$branch" >/dev/null
  for file in $(git diff --name-only --no-renames "main...${head[$branch]}"); do
    for other in ${changed_by[$file]}; do pairs["$other $branch"]=1; done
    changed_by[$file]+=" $branch"
  done
  echo "$branch $(verdict main "${head[$branch]}")"
done < <(git worktree list)
for pair in "${!pairs[@]}"; do echo "$pair $(verdict "${head[${pair% *}]}" "${head[${pair#* }]}")"; done
"#;

#[derive(Deserialize)]
struct Survey {
    branches: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    branch: String,
    outcome: String,
    #[serde(default)]
    overlaps: Vec<Row>,
}

pub(crate) fn run(binary: &Binary) -> Result<()> {
    [20, 50, 200].into_iter().try_for_each(|worktrees| compare(binary, worktrees))
}

fn compare(binary: &Binary, worktrees: usize) -> Result<()> {
    let home = Home::new();
    let main = build(&home, worktrees);
    let arguments = ["branches", "--json"];
    let mut ours = binary.command(&home, &arguments);
    let mut shell = workspace::in_home(Path::new("/bin/bash"), &home);
    ours.current_dir(main.path());
    shell.current_dir(main.path()).args(["-c", SHELL_LOOP]);

    let mut expected: Vec<String> =
        String::from_utf8(shell.output()?.stdout)?.lines().map(str::to_owned).collect();
    let mut found = verdicts(&serde_json::from_slice(&ours.output()?.stdout)?);
    expected.sort();
    found.sort();
    ensure!(found == expected, "the two disagree:\n{found:?}\n{expected:?}");

    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        for (command, times) in [&mut ours, &mut shell].into_iter().zip(&mut times) {
            times.push(time(command)?);
        }
    }
    let [our_time, shell_time] = times.map(|mut times| *times.select_nth_unstable(RUNS / 2).1);
    println!(
        "`branches` on {worktrees} worktrees with {} overlapping pairs: {} ms and {} MB. The shell loop: {} ms, {:.1} times as long",
        found.len() - worktrees,
        our_time.as_millis(),
        peak_megabytes(&ours, Stdio::null())?,
        shell_time.as_millis(),
        shell_time.div_duration_f64(our_time),
    );
    Ok(())
}

fn verdicts(survey: &Survey) -> Vec<String> {
    let mut lines = Vec::new();
    for Row { branch, outcome, overlaps } in &survey.branches {
        lines.push(format!("{branch} {outcome}"));
        let later = overlaps.iter().filter(|other| other.branch > *branch);
        lines.extend(later.map(|other| format!("{branch} {} {}", other.branch, other.outcome)));
    }
    lines
}

fn time(command: &mut Command) -> Result<Duration> {
    let started = Instant::now();
    workspace::run(command.stdout(Stdio::null()))?;
    Ok(started.elapsed())
}

/// Each branch has three commits, one of them to a file that four others change too. Every fifth
/// has leftovers, and the base has gone on.
fn build(home: &Home, worktrees: usize) -> TestRepository {
    let main = home.repository("project");
    let lines = "line\n".repeat(40);
    let file = |number: usize| format!("src/{}/{number}.txt", number % 40);
    let edit = |checkout: &TestRepository, number, line: usize, text: &str| {
        let mut lines: Vec<String> =
            checkout.read(&file(number)).lines().map(str::to_owned).collect();
        lines[line] = text.to_owned();
        checkout.write(&file(number), &(lines.join("\n") + "\n"));
    };
    (0..FILES).for_each(|number| {
        _ = main.write(
            &file(number),
            &format!("{number}\n{}", lines.replace("line", &number.to_string())),
        )
    });
    main.save(&[]);
    for number in 0..worktrees {
        let name = format!("n{number:03}");
        let worktree = main.worktree(&home.path().join(&name), &name);
        for (line_number, line) in
            [(100 + number, 1), (400 + number, 1), (number / 5, 10 * (number % 5 % 3))]
        {
            edit(&worktree, line_number, line, &name);
            worktree.save(&[]);
        }
        if number % 5 == 0 {
            edit(&worktree, 700 + number, 1, "left over");
        }
    }
    for number in (9..worktrees).step_by(10) {
        edit(&main, 100 + number, 1, "main");
        main.save(&[]);
    }
    // Git reads every file that is not clearly older than its index, on both sides of the comparison.
    std::thread::sleep(Duration::from_secs(2));
    (0..worktrees).for_each(|number| {
        _ = TestRepository::at_path(&home.path().join(format!("n{number:03}"))).status()
    });
    main
}
