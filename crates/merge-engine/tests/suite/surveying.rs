use towpath_merge_engine::{Status, Unattended};

use crate::{LINES, World, names};

fn survey(world: &World, describe: impl Fn(&Status) -> String) -> Vec<String> {
    let statuses = world.engine().survey(None, &Unattended).unwrap();
    statuses
        .iter()
        .map(|status| format!("{} {}", status.branch, describe(status)).trim().to_owned())
        .collect()
}

fn overlaps(status: &Status) -> String {
    let each = status.overlaps.iter().map(|overlap| {
        format!("{}:{}:{:?}", overlap.branch, names(&overlap.files), overlap.outcome)
    });
    each.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_branch_is_judged_even_beside_a_stranger_and_an_orphan() {
    let world = World::new();
    let [clean, empty, landed, edited, squashed, stranger, orphan] =
        ["clean", "empty", "landed", "squash-edited", "squashed", "stranger", "without-base"]
            .map(|name| world.branch(name));
    world.fix.save(&[("a", "fixed\n")]);
    for (checkout, file) in
        [(&clean, "c"), (&landed, "l"), (&edited, "e"), (&squashed, "s"), (&orphan, "o")]
    {
        checkout.save(&[(file, "one\n")]);
        checkout.save(&[(file, "two\n")]);
    }
    world.main.git(&["merge", "--quiet", "landed"]);
    for name in ["squashed", "squash-edited"] {
        world.main.git(&["merge", "--quiet", "--squash", name]);
        world.main.save(&[]);
    }
    world.main.save(&[("a", "main\n"), ("e", "three\n")]);
    empty.git(&["merge", "--quiet", "main"]);
    stranger.git(&["checkout", "--quiet", "--orphan", "new"]);
    stranger.save(&[("z", "z\n")]);
    stranger.git(&["branch", "-M", "stranger"]);
    world.main.git(&["config", "branch.without-base.towpathBase", "deleted"]);

    let expected = [
        "clean 2/5 Clean Unlanded",
        "empty 0/0 Clean Empty",
        "fix 1/5 Conflicts Unlanded",
        "landed 0/3 Clean Landed",
        "squash-edited 2/5 Conflicts Squashed",
        "squashed 2/5 Clean Squashed",
        "stranger 1/7 Unknown Unlanded",
        "without-base 0/0 Unknown Unlanded",
    ];
    assert_eq!(
        survey(&world, |status| format!(
            "{}/{} {:?} {:?}",
            status.ahead, status.behind, status.outcome, status.standing
        )),
        expected
    );
}

#[test]
fn overlapping_pairs_are_tried_against_each_other_with_their_leftovers() {
    let world = World::new();
    world.fix.save(&[("a", &LINES.replace('1', "fix"))]);
    world.branch("far").save(&[("a", &LINES.replace('9', "far"))]);
    world.branch("near").write("a", &LINES.replace('1', "near"));
    world.branch("other").save(&[("b", "other\n")]);
    let expected = [
        "far fix:a:Clean near:a:Clean",
        "fix far:a:Clean near:a:Conflicts",
        "near far:a:Clean fix:a:Conflicts",
        "other",
    ];
    assert_eq!(survey(&world, overlaps), expected);
    assert_eq!(overlaps(&world.preview()), "far:a:Clean near:a:Conflicts");
}

#[test]
fn a_fork_does_not_overlap_its_parent_on_what_it_inherited() {
    let world = World::new();
    world.fix.save(&[("a", "parent\n")]);
    let fork = |name: &str| world.fix.worktree(&world.home.path().join(name), name);
    fork("recorded").save(&[("a", "built on\n"), ("b", "fork\n")]);
    fork("unrecorded").save(&[("u", "fork\n")]);
    world.main.git(&["config", "branch.recorded.towpathBase", "fix"]);
    assert_eq!(survey(&world, overlaps), ["fix", "recorded", "unrecorded"]);
    world.fix.save(&[("b", "parent\n")]);
    assert_eq!(
        survey(&world, overlaps),
        ["fix recorded:b:Conflicts", "recorded fix:b:Conflicts", "unrecorded"]
    );
}

#[test]
fn there_is_no_cap_and_a_pair_that_git_cannot_merge_ends_no_batch() {
    let world = World::new();
    for number in 0..16 {
        world.branch(&format!("n{number:02}")).save(&[("a", &format!("{number}\n"))]);
    }
    let blob = world.main.git(&["rev-parse", "n07:a"]);
    std::fs::remove_file(world.main.path().join(format!(
        ".git/objects/{}/{}",
        &blob[..2],
        &blob[2..]
    )))
    .unwrap();
    let rows = survey(&world, overlaps);
    assert_eq!(
        (rows[1].matches("Conflicts").count(), rows[16].matches("Conflicts").count()),
        (14, 14)
    );
    assert!(rows[16].contains("n07:a:Unknown"), "{}", rows[16]);
}
