use std::fs;
use std::path::Path;

use towpath_git_evidence::{GitRepositories, Located, Repositories, Trail};
use towpath_platform::Programs;
use towpath_session_model::{ContextKind, WorkContext};
use towpath_testkit::{Home, TestRepository};

const EARLY: &str = "2026-02-01T10:00:00Z";
const WORK: &str = "2026-03-02T09:00:00.400Z";
const LATE: &str = "2026-04-01T10:00:00Z";

fn git() -> GitRepositories {
    GitRepositories::new(&Programs::on_path(&std::env::var_os("PATH").unwrap()))
}

fn context_with(repositories: &GitRepositories, folder: &Path, when: &str) -> WorkContext {
    Trail::new(&crate::session(), &[&crate::work_in(folder, when)], None, repositories)
        .context()
        .clone()
}

/// The label of a session that worked in `folder`, with no git program to fall back on.
fn label(folder: &Path, when: &str) -> String {
    context_with(&GitRepositories::new(&Default::default()), folder, when).label()
}

#[test]
fn a_session_keeps_the_branch_of_its_time_even_once_deleted() {
    let home = Home::new();
    let repository = home.repository("api");
    repository.at(EARLY).git(&["switch", "-c", "fix/retry"]);
    repository.at(LATE).git(&["switch", "-c", "today"]);
    repository.git(&["branch", "-D", "fix/retry"]);
    assert_eq!(label(&home.folder("api/src"), WORK), "fix/retry (now today)");
    assert_eq!(label(repository.path(), "2026-01-20T00:00:00Z"), "main (now today)");
    assert_eq!(label(repository.path(), "2026-05-01T00:00:00Z"), "today");
}

#[test]
fn the_whole_second_of_the_result_is_included() {
    let home = Home::new();
    let repository = home.repository("api");
    repository.at("2026-03-02T09:00:00Z").git(&["switch", "-c", "same-second"]);
    repository.at("2026-03-02T09:00:01Z").git(&["switch", "-c", "next-second"]);
    assert_eq!(
        label(repository.path(), "2026-03-02T09:00:00.001Z"),
        "same-second (now next-second)"
    );
}

#[test]
fn a_checkout_that_is_younger_than_the_work_says_nothing_of_it() {
    let home = Home::new();
    assert_eq!(label(home.repository("api").path(), "2025-06-01T00:00:00Z"), "? (now main)");
}

#[test]
fn renames_rebases_and_tags_are_followed() {
    let home = Home::new();
    let repository = home.repository("api").at(EARLY);
    let worktree = repository.worktree(&home.path().join("topic"), "old-name");
    worktree.commit("a", "Topic");
    repository.commit("b", "Main");
    worktree.at(LATE).git(&["rebase", "main"]);
    assert_eq!(label(worktree.path(), WORK), "old-name");
    worktree.at(LATE).git(&["branch", "-m", "new-name"]);
    assert_eq!(label(worktree.path(), WORK), "old-name (now new-name)");

    repository.git(&["tag", "v1"]);
    repository.git(&["checkout", "v1"]);
    assert_eq!(label(repository.path(), WORK), "(detached)");
    repository.at(LATE).git(&["switch", "main"]);
    assert_eq!(label(repository.path(), WORK), "(detached) (now main)");
}

#[test]
fn a_log_with_a_gap_is_not_believed() {
    let home = Home::new();
    let repository = home.repository("api");
    repository.at(EARLY).git(&["switch", "-c", "first"]);
    repository.git(&["branch", "second"]);
    fs::write(repository.path().join(".git/HEAD"), "ref: refs/heads/second\n").unwrap();
    assert_eq!(label(repository.path(), WORK), "? (now second)");
}

#[test]
fn every_layout_is_placed_in_its_repository() {
    let home = Home::new();
    let main = home.repository("api");
    let library = home.repository("library");
    main.worktree(&home.path().join("api/.claude/worktrees/x"), "inner");
    main.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        library.path().to_str().unwrap(),
        "vendor",
    ]);
    main.git(&["clone", "--bare", ".", "../bare/.bare"]);
    home.file("bare/.git", "gitdir: ./.bare\n");
    TestRepository::at_path(&home.path().join("bare"))
        .worktree(&home.path().join("bare/work"), "from-bare");
    TestRepository::at_path(&home.folder("unborn")).git(&["init", "--initial-branch=trunk"]);
    TestRepository::init(&home.folder("sha256"), &["--object-format=sha256"]);
    std::os::unix::fs::symlink(main.path(), home.path().join("link")).unwrap();
    home.folder("api/src");

    for (folder, root, repository, branch) in [
        ("link/src", "api", "api", "main"),
        ("api/.claude/worktrees/x", "api/.claude/worktrees/x", "api", "inner"),
        ("api/vendor", "api/vendor", "api/.git/modules/vendor", "main"),
        ("bare/work", "bare/work", "bare/.bare", "from-bare"),
        ("bare/.bare", "bare/.bare", "bare/.bare", "main"),
        ("unborn", "unborn", "unborn", "trunk"),
        ("sha256", "sha256", "sha256", "main"),
    ] {
        let Located::In(checkout) =
            GitRepositories::new(&Default::default()).locate(&home.path().join(folder))
        else {
            panic!("{folder} is not placed")
        };
        assert_eq!(
            (&checkout.root, &checkout.repository),
            (&home.path().join(root), &home.path().join(repository))
        );
        assert_eq!(checkout.head.branch(), Some(branch));
    }
    assert_eq!(label(&home.path().join("sha256"), WORK), "main");
}

#[test]
fn a_deleted_worktree_does_not_take_the_branch_of_the_checkout_around_it() {
    let home = Home::new();
    let context = context_with(
        &git(),
        &home.repository("api").path().join(".claude/worktrees/gone/src"),
        WORK,
    );
    assert_eq!((context.kind, context.branch()), (ContextKind::WorkspaceUnavailable, None));
    assert_eq!(context.workspaces, [home.path().join("api/.claude/worktrees/gone")]);
}

#[test]
fn what_gix_cannot_read_goes_to_git_or_says_why() {
    let home = Home::new();
    let has_reftable = std::process::Command::new("git")
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .args(["init", "-h"])
        .output();
    let has_reftable = has_reftable.is_ok_and(|help| {
        String::from_utf8_lossy(&[help.stdout, help.stderr].concat()).contains("ref-format")
    });
    let repository = if has_reftable {
        let repository = TestRepository::init(&home.folder("api"), &["--ref-format=reftable"]);
        repository.at(LATE).git(&["switch", "-c", "later"]);
        assert_eq!(context_with(&git(), repository.path(), WORK).label(), "main (now later)");
        assert!(
            git().commits(repository.path(), &[&repository.head()[..7]]).unwrap()[0]
                .as_ref()
                .unwrap()
                .is_reachable
        );
        repository
    } else {
        // Before 2.45, git cannot make one. This is how it looks from outside.
        let repository = home.repository("api");
        home.file("api/.git/HEAD", "ref: refs/heads/.invalid\n");
        repository
    };
    let context = context_with(&GitRepositories::new(&Default::default()), repository.path(), WORK);
    assert_eq!(context.kind, ContextKind::WorkspaceUnavailable);
    assert!(context.reason.as_ref().unwrap().contains("`git` is not on the PATH"), "{context:?}");
}

#[test]
fn commits_are_reachable_from_refs_and_detached_worktrees_only() {
    let home = Home::new();
    let repository = home.repository("api");
    let first = repository.head();
    let worktree = repository.worktree(&home.path().join("detached"), "temporary");
    worktree.git(&["switch", "--detach"]);
    worktree.commit("a", "Detached");
    repository.commit("b", "Dropped");
    let dropped = repository.head();
    repository.git(&["reset", "--hard", "HEAD~"]);
    let found = GitRepositories::new(&Default::default())
        .commits(repository.path(), &[&first[..7], &worktree.head(), &dropped, "0123456"])
        .unwrap();
    let found: Vec<_> = found
        .iter()
        .map(|facts| facts.as_ref().map(|facts| (facts.subject.as_str(), facts.is_reachable)))
        .collect();
    assert_eq!(
        found,
        [
            Some(("Start the project", true)),
            Some(("Detached", true)),
            Some(("Dropped", false)),
            None
        ]
    );
}
