use std::fs::{self, File};

use towpath_merge_engine::{
    Action, GitProgram, MergeError, Outcome, Repository, Request, Unattended,
};
use towpath_testkit::TestRepository as Checkout;

use crate::{LINES, World, files, names};

#[test]
fn a_preview_has_the_leftovers_in_it_and_writes_nothing() {
    let world = World::diverged();
    world.fix.write("c", "mine\n");
    world.main.write("a", "editing\n");
    // A file whose time has changed is what makes a plain `git status` rewrite the index.
    File::open(world.fix.path().join("b")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let before = (files(&world.main.path().join(".git")), files(world.home.path()));

    let status = world.preview();
    assert_eq!((status.ahead, status.behind, status.outcome), (1, 1, Outcome::Conflicts));
    assert_eq!(
        [&status.files, &status.added, &status.conflicts].map(|paths| names(paths)),
        ["a c", "c", "c"]
    );
    assert_eq!(
        [&status.uncommitted, &status.user_edits].map(|edits| edits[0].to_string()),
        ["c (untracked)", "a (modified)"]
    );
    let mut committed = Request::new("fix");
    committed.with_leftovers = false;
    assert_eq!(world.engine().preview(&committed, &Unattended).unwrap().outcome, Outcome::Clean);
    assert!(before == (files(&world.main.path().join(".git")), files(world.home.path())));
}

#[test]
fn a_tag_of_the_same_name_is_not_taken_for_the_branch() {
    let world = World::conflicting();
    world.main.git(&["tag", "fix", "HEAD~"]);
    world.main.git(&["tag", "main", "HEAD~"]);
    assert_eq!(names(&world.preview().conflicts), "a");
}

/// `main` moves a folder's files to two others, and `fix` adds a file to it.
pub(crate) fn split_folder(world: &World) {
    world.main.save(&[("old/x", &"x\n".repeat(9)), ("old/y", &"y\n".repeat(9))]);
    world.fix.git(&["merge", "--quiet", "main"]);
    world.fix.save(&[("old/new", "new\n")]);
    fs::remove_dir_all(world.main.path().join("old")).unwrap();
    world.main.save(&[("one/x", &"x\n".repeat(9)), ("two/y", &"y\n".repeat(9))]);
}

#[test]
fn a_conflict_can_have_no_path_or_an_invented_one() {
    let world = World::new();
    split_folder(&world);
    let status = world.preview();
    assert_eq!((status.outcome, status.conflicts.len()), (Outcome::Conflicts, 0));
    assert_eq!(world.refusal(), "fix conflicts with main in how folders were moved");

    let world = World::new();
    world.main.save(&[("p", "a file\n")]);
    world.fix.save(&[("p/odd \"name\"\n é", "in a folder\n")]);
    let status = world.preview();
    assert!(
        names(&status.conflicts).starts_with("p~") && names(&status.files) == "p/odd \"name\"\n é"
    );
}

#[test]
fn unrelated_histories_and_an_old_git_are_never_clean() {
    let world = World::diverged();
    let old = world.script(
        "bin/git",
        r#"case "$*" in
        *merge-tree*) echo 'usage: git merge-tree <base-tree> <branch1> <branch2>' >&2; exit 129;;
        *'--porcelain -z') exit 129;;
        *version) echo 'git version 2.34.1';;
        *) PATH=${PATH#*:} exec git "$@";;
    esac"#,
    );
    let status = world.preview();
    fs::remove_file(old).unwrap();
    assert_eq!(
        (status.outcome, status.unknown_reason.unwrap().as_str()),
        (Outcome::Unknown, "it takes git 2.38 or later, and this is 2.34.1")
    );
    assert_eq!((status.ahead, names(&status.files).as_str()), (1, "a"));

    world.fix.git(&["checkout", "--quiet", "--orphan", "stranger"]);
    world.fix.save(&[("z", "z\n")]);
    world.fix.git(&["branch", "-M", "fix"]);
    assert_eq!((world.preview().outcome, world.preview().ahead), (Outcome::Unknown, 1));
    assert_eq!(world.refusal(), "the merge could not be checked: the two have unrelated histories");
}

#[test]
fn a_missing_object_is_no_conflict() {
    let world = World::conflicting();
    let blob = world.fix.git(&["rev-parse", "HEAD:a"]);
    fs::remove_file(world.main.path().join(format!(".git/objects/{}/{}", &blob[..2], &blob[2..])))
        .unwrap();
    assert_eq!(world.preview().outcome, Outcome::Unknown);
}

#[test]
fn the_attributes_in_the_bases_checkout_count_even_if_uncommitted() {
    let world = World::conflicting();
    world.main.write(".gitattributes", "a merge=union\n");
    assert_eq!(world.preview().outcome, Outcome::Clean);
    world.main.write(".gitattributes", "a merge=failing\n");
    world.main.git(&["config", "merge.failing.driver", "false"]);
    assert_eq!(world.preview().outcome, Outcome::Conflicts);
}

#[test]
fn the_base_is_the_given_one_else_the_recorded_one_else_the_default() {
    let world = World::diverged();
    let base = |given: Option<&str>| {
        let mut request = Request::new("fix");
        request.base = given.map(Into::into);
        world
            .engine()
            .preview(&request, &Unattended)
            .map_or_else(|error| error.to_string(), |status| status.base.to_string())
    };
    for name in ["develop", "parent"] {
        world.main.git(&["branch", name]);
    }
    world.main.git(&["symbolic-ref", "refs/heads/master", "refs/heads/main"]);
    assert_eq!(
        [base(None), base(Some("master")), base(Some("fix"))],
        ["main", "main", "fix is the base itself"]
    );
    world.main.git(&["update-ref", "refs/remotes/origin/develop", "HEAD"]);
    world.main.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop"]);
    assert_eq!(base(None), "develop");
    world.main.git(&["config", "branch.fix.towpathBase", "parent"]);
    assert_eq!([base(None), base(Some("main"))], ["parent", "main"]);
    world.main.git(&["branch", "-D", "parent"]);
    assert_eq!(base(None), "parent, the base that is recorded for fix, is gone");
}

#[test]
fn other_kinds_of_repository_land_too() {
    let world = World::with_options(&["--object-format=sha256"]);
    world.fix.save(&[("a", "fixed\n")]);
    world.main.save(&[("c", "main\n")]);
    assert_eq!(world.merge().unwrap().action, Action::MergeCommit);

    let home = &world.home;
    let source = world.main.path().to_str().unwrap();
    let top = Checkout::at_path(home.path());
    top.git(&["clone", "--quiet", "--bare", source, "bare"]);
    top.git(&["clone", "--quiet", "--separate-git-dir=apart.git", source, "apart"]);
    for name in ["bare", "apart"] {
        let clone = Checkout::at_path(&home.path().join(name));
        clone
            .worktree(&home.path().join(format!("{name}-topic")), "topic")
            .save(&[("b", &LINES.repeat(2))]);
        let engine = Repository::open(GitProgram::new(home.programs()), clone.path()).unwrap();
        engine.merge(&Request::new("topic"), &Unattended).unwrap();
        assert_eq!(clone.git(&["rev-list", "main..topic"]), "");
    }
    assert_eq!(fs::read_to_string(home.path().join("apart/b")).unwrap(), LINES.repeat(2));
    assert!(matches!(
        Repository::open(GitProgram::new(home.programs()), home.path()),
        Err(MergeError::NoRepository { .. })
    ));
}
