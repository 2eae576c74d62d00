//! Random histories and random uncommitted work, against a real `git merge`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use proptest::prelude::*;
use proptest::sample::select;
use towpath_merge_engine::{self as engine, Outcome, Request, Unattended};
use towpath_testkit::{Oracle, TestRepository as Checkout, seeded};

use crate::{LINES, World, files, state};

/// Few enough to collide, with files in the place of folders, and ignored ones.
const PATHS: [&str; 10] =
    ["a", "b", "c", "d/e", "d/f", "d", "g/h", "é \"x\"", ".env", "target/out"];

#[derive(Clone, Debug)]
enum Step {
    Edit { path: usize, line: usize },
    Remove(usize),
    Rename(usize, usize),
    Link(usize),
    Stage(usize),
    Intend(usize),
}

fn steps(most: usize) -> impl Strategy<Value = Vec<Step>> {
    let path = || 0..PATHS.len();
    let step = prop_oneof![
        8 => (path(), 0..9usize).prop_map(|(path, line)| Step::Edit { path, line }),
        2 => path().prop_map(Step::Remove),
        2 => (path(), path()).prop_map(|(from, to)| Step::Rename(from, to)),
        1 => path().prop_map(Step::Link),
        3 => path().prop_map(Step::Stage),
        1 => path().prop_map(Step::Intend),
    ];
    prop::collection::vec(step, 0..=most)
}

fn apply(checkout: &Checkout, steps: &[Step], mark: &str) {
    let place = |path: usize| checkout.path().join(PATHS[path]);
    let clear = |path: usize| {
        let _ = (fs::remove_file(place(path)), fs::remove_dir_all(place(path)));
        let folder = place(path).parent().unwrap().to_owned();
        let _ = (fs::remove_file(&folder), fs::create_dir(folder));
    };
    let read = |path: usize| fs::read_to_string(place(path)).ok();
    for step in steps {
        match *step {
            Step::Edit { path, line } => {
                let mut lines: Vec<String> =
                    read(path).unwrap_or(LINES.to_owned()).lines().map(str::to_owned).collect();
                lines[line] += mark;
                clear(path);
                checkout.write(PATHS[path], &(lines.join("\n") + "\n"));
            }
            Step::Remove(path) => clear(path),
            Step::Rename(from, to) => read(from).into_iter().for_each(|text| {
                [from, to].into_iter().for_each(clear);
                checkout.write(PATHS[to], &text);
            }),
            Step::Link(path) => {
                clear(path);
                std::os::unix::fs::symlink(mark, place(path)).unwrap();
            }
            Step::Stage(path) => {
                _ = checkout.succeeds(&["add", "--all", "--force", "--", PATHS[path]])
            }
            Step::Intend(path) => {
                _ = checkout.succeeds(&["add", "--intent-to-add", "--", PATHS[path]])
            }
        }
    }
}

/// What is staged, and the files that are not as the index has them.
fn uncommitted(checkout: &Checkout) -> (String, BTreeMap<String, Option<Vec<u8>>>) {
    let listed = checkout.git(&["ls-files", "-z", "--modified", "--others"]);
    let paths = BTreeSet::from_iter(listed.split_terminator('\0'));
    let on_disk = files(checkout.path());
    let contents = paths
        .into_iter()
        .map(|path| (path.to_owned(), on_disk.get(&checkout.path().join(path)).cloned()));
    (
        checkout.git(&["diff", "--cached", "--raw", "--no-renames", "--no-abbrev"]),
        contents.collect(),
    )
}

proptest! {
    #![proptest_config(seeded(90))]

    #[test]
    fn the_preview_is_gits_verdict_nothing_is_lost_and_success_means_landed(
        (shared, base_commits, branch_commits) in (steps(5), prop::collection::vec(steps(2), 0..3), prop::collection::vec(steps(3), 0..3)),
        (user_work, leftovers) in (steps(4), steps(3)),
        strategy in select(&[engine::Strategy::Merge, engine::Strategy::Squash, engine::Strategy::Rebase][..]),
    ) {
        let world = World::new();
        let commit = |checkout: &Checkout, steps: &[Step], mark| {
            apply(checkout, steps, mark);
            checkout.save(&[]);
        };
        commit(&world.main, &shared, " shared");
        world.fix.git(&["merge", "--quiet", "main"]);
        base_commits.iter().for_each(|steps| commit(&world.main, steps, " base"));
        let by_git = world.fix.worktree(&world.home.path().join("oracle"), "oracle");
        for checkout in [&world.fix, &by_git] {
            branch_commits.iter().for_each(|steps| commit(checkout, steps, " branch"));
            apply(checkout, &leftovers, " leftover");
        }
        by_git.save(&[]);
        by_git.git(&["clean", "--quiet", "-dfx"]);
        by_git.git(&["switch", "--quiet", "--detach", "main"]);
        let is_clean = by_git.succeeds(&["merge", "--no-edit", "oracle"]);
        apply(&world.main, &user_work, " user");

        let before = state(&world.main);
        let own_work = uncommitted(&world.main);
        let branch_files = files(world.fix.path());
        let staged_on_branch = world.fix.git(&["diff", "--cached", "--raw", "--no-renames", "--no-abbrev", "--diff-filter=d"]);
        let mut request = Request::new("fix");
        request.strategy = strategy;
        let preview = world.engine().preview(&request, &Unattended).unwrap();
        prop_assert_eq!(preview.outcome, if is_clean { Outcome::Clean } else { Outcome::Conflicts });
        // Git names an invented path after the side that it is from.
        let stem = |path: &str| path.split('~').next().unwrap().to_owned();
        let unmerged = by_git.git(&["diff", "-z", "--name-only", "--diff-filter=U"]);
        prop_assert_eq!(
            BTreeSet::from_iter(preview.conflicts.iter().map(|path| stem(&path.to_string()))),
            BTreeSet::from_iter(unmerged.split_terminator('\0').map(stem))
        );

        let merged = world.engine().merge(&request, &Unattended);
        prop_assert_eq!(merged.is_ok(), preview.plan.blockers.is_empty(), "{:?}", merged);
        prop_assert_eq!((uncommitted(&world.main), files(world.fix.path())), (own_work, branch_files));
        if let Ok(merged) = merged {
            let landed = Oracle::of(&world.main);
            landed.assert_sound();
            if strategy == engine::Strategy::Merge {
                prop_assert!(landed.has_landed("fix", "main"));
            } else {
                let count = |only: &str| world.main.git(&["rev-list", only, &format!("{}..main", merged.from)]).lines().count();
                prop_assert_eq!(count("--merges"), 0);
                prop_assert!(strategy == engine::Strategy::Rebase || count("--no-merges") <= 1);
                prop_assert_eq!(world.engine().merge(&request, &Unattended).unwrap().to, merged.to.clone());
            }
            prop_assert_eq!(landed.tree("HEAD"), by_git.git(&["rev-parse", "HEAD^{tree}"]));
            let kept = world.main.git(&["rev-list", "--objects", "fix"]);
            prop_assert!(staged_on_branch.lines().all(|line| kept.contains(line.split(' ').nth(3).unwrap())));
            if merged.from != merged.to {
                world.engine().undo(&Unattended).unwrap();
            }
        }
        prop_assert_eq!(state(&world.main), before);
        Oracle::of(&world.main).assert_sound();
    }
}
