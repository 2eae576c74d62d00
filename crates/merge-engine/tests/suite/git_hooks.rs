//! The repository's own git hooks.

use towpath_merge_engine::{Blocker, NewWorktree, SyncOutcome};

use super::*;

const NO_DEBUGGER: &str = "! git diff --cached | grep '^+debugger'";

impl World {
    fn hook(&self, name: &str, body: &str) {
        self.script(format!("api/.git/hooks/{name}"), body);
    }

    /// Sets the hooks up as husky does: ignored stubs that run tracked scripts.
    fn with_husky(pre_commit: &str) -> Self {
        let world = Self::new();
        world.main.write(".husky/_/.gitignore", "*").write(".husky/_/h", "");
        for hook in ["pre-commit", "pre-merge-commit", "post-merge"] {
            let stub =
                r#"own="$(dirname "$0")/../$(basename "$0")"; test ! -f "$own" || sh -e "$own""#;
            world.script(format!("api/.husky/_/{hook}"), stub);
        }
        world.main.save(&[(".husky/pre-commit", pre_commit)]);
        world.sync().unwrap();
        world.main.git(&["config", "core.hooksPath", ".husky/_"]);
        world
    }
}

#[test]
fn a_refusal_leaves_the_worktree_as_it_was_on_every_route() {
    let world = World::diverged();
    world.hook("pre-commit", NO_DEBUGGER);
    world.fix.write("b", "debugger\n").write("new", "");
    let before = state(&world.fix);
    world.engine().add_to_order(&[Request::new("fix")]).unwrap();
    let refusals = [
        world.refusal(),
        world.sync().unwrap_err().to_string(),
        world.engine_in(world.fix.path()).commit_turn(&Unattended).unwrap_err().to_string(),
        world.run().entries[0].reason.clone().unwrap(),
    ];
    assert_eq!(refusals, ["the pre-commit hook refused the commit"; 4]);
    assert_eq!(state(&world.fix), before);
    world.fix.write("b", "fine\n");
    world.merge().unwrap();
}

#[test]
fn a_version_that_is_only_staged_is_saved_so_that_no_hook_has_edits_to_stash() {
    let world = World::diverged();
    world.hook("pre-commit", "git diff --quiet");
    world.fix.write("b", "debugger\n").git(&["add", "b"]);
    world.fix.write("b", "mended\n");
    world.merge().unwrap();
    let has_it = |refs: &str| world.main.git(&["log", "--patch", refs]).contains("+debugger");
    assert!(
        !has_it("--branches")
            && has_it("--glob=refs/towpath/saved")
            && world.fix.status().is_empty()
    );
}

#[test]
fn what_a_hook_formats_is_committed_and_what_is_held_back_is_not() {
    let world = World::diverged();
    world.hook("pre-commit", "echo formatted > b; git add --all");
    world.fix.write("b", "raw\n").write("id_rsa", "key").git(&["add", "b"]);
    world.sync().unwrap();
    assert_eq!(
        [world.fix.git(&["show", "HEAD:b"]), world.fix.status()],
        ["formatted", "?? id_rsa"]
    );
}

#[test]
fn a_merge_commits_hooks_see_the_branch_the_open_merge_and_the_merged_files() {
    let world = World::diverged();
    let show = "echo $(git branch --show-current) $(git name-rev --name-only MERGE_HEAD) $(git diff --cached --name-only) $(cat a c)";
    world.hook("pre-merge-commit", &format!("{show} >> ~/log; exit 1"));
    assert_eq!(
        [world.refusal(), world.sync().unwrap_err().to_string()],
        ["the pre-merge-commit hook refused the commit"; 2]
    );
    assert_eq!(world.log(), "main fix a fixed main\nfix main c fixed main\n");
    world.engine().add_to_order(&[Request::new("fix")]).unwrap();
    assert!(matches!(world.run().entries[0].blockers[..], [Blocker::HookRefused { .. }]));
}

#[test]
fn messages_say_what_made_them_and_pass_through_the_hooks() {
    let world = World::diverged();
    world.fix.write("new", "");
    world.hook("commit-msg", r#"grep -q ^API- "$1" && echo "Change-Id: 1" >> "$1""#);
    assert_eq!(world.refusal(), "the commit-msg hook refused the commit");
    let mut request = Request::new("fix");
    request.gate.message = Some("API-7 Retry".to_owned());
    world.engine().merge(&request, &Unattended).unwrap();
    assert_eq!(
        ["main", "fix"].map(|tip| world.main.git(&["log", "-1", "--format=%B", tip])),
        ["API-7 Retry\nChange-Id: 1"; 2]
    );

    world.hook("commit-msg", "true");
    world.fix.write("more", "");
    world.sync().unwrap();
    assert_eq!(
        world.fix.git(&["log", "-2", "--first-parent", "--format=%B"]),
        "Merge branch 'main' into fix\n\nMade by `towpath sync`, to bring the branch up to date.\n\n\
         chore: commit leftover work for towpath sync\n\nIt was uncommitted in the worktree when its base was about to be merged in."
    );
}

#[test]
fn hooks_that_the_branch_changed_neither_run_nor_land_without_consent() {
    let world = World::with_husky(NO_DEBUGGER);
    world.main.save(&[("c", "main\n")]);
    world
        .fix
        .write(".husky/pre-commit", "echo agent >> ~/log")
        .write(".husky/post-merge", "echo agent >> ~/log");
    world.script("fix/.husky/_/post-merge", "echo agent >> ~/log");
    world.fix.write(".husky/_/.gitignore", "*").write("b", "debugger\n");
    assert_eq!(world.sync().unwrap_err().to_string(), "the pre-commit hook refused the commit");
    world.fix.write("b", "fine\n");
    assert_eq!(world.sync().unwrap().outcome, SyncOutcome::Synced);
    assert_eq!(world.refusal(), "it changes the hooks: .husky/post-merge, .husky/pre-commit");
    world.engine().add_to_order(&[Request::new("fix")]).unwrap();
    assert!(world.run().landed.is_empty() && world.log().is_empty());

    world
        .engine()
        .merge(&Request::new("fix"), &Heard { consents: true, ..Heard::default() })
        .unwrap();
    assert_eq!(world.log(), "agent\n");
}

#[test]
fn what_a_hook_would_run_from_the_worktree_needs_consent_too() {
    for file in ["scripts/lint.sh", ".pre-commit-config.yaml", "lefthook-local.yml"] {
        let world = World::diverged();
        world.home.file("api/.git/info/exclude", "lefthook-local.yml");
        world.hook("pre-commit", "echo ran >> ~/log; sh scripts/lint.sh");
        world.fix.write(file, "the agent's").write("new", "");
        assert_eq!(world.sync().unwrap_err().to_string(), format!("it changes the hooks: {file}"));
        assert_eq!(world.log(), "");
    }
}

#[test]
fn a_new_worktree_has_the_hooks_that_git_ignores() {
    let world = World::with_husky("exit 1");
    let created = world.engine().create(&NewWorktree::named("new"), &Unattended).unwrap();
    let checkout = Checkout::at_path(&created.worktree);
    assert!(
        checkout.status().is_empty()
            && !checkout.succeeds(&["commit", "--allow-empty", "--message", "No"])
    );
    assert!(world.engine().losses(&Request::new("towpath/new"), &Unattended).unwrap().is_empty());
}

#[test]
fn what_a_hook_stages_passes_the_gate_too() {
    let world = World::diverged();
    world.hook("pre-commit", "echo made > generated; echo K=1 > prod.env; git add -A");
    Checkout::init(&world.home.folder("fix/clone"), &[]).save(&[("n", "")]);
    world.fix.write("b", "left over\n");
    let heard = Heard::default();
    world.engine().merge(&Request::new("fix"), &heard).unwrap();
    assert_eq!(world.main.git(&["ls-files"]), ".gitignore\nREADME.md\na\nb\nc\ngenerated");
    assert!(heard.of("prod.env") && world.fix.read("prod.env") == "K=1\n");
}

#[test]
fn hooks_run_though_the_users_checkout_is_on_a_branch_from_before_them() {
    let world = World::new();
    world.main.git(&["branch", "old"]);
    world.script("api/.githooks/pre-commit", NO_DEBUGGER);
    world.main.save(&[]);
    world.sync().unwrap();
    world.main.git(&["config", "core.hooksPath", ".githooks"]);
    world.main.git(&["switch", "--quiet", "old"]);
    world.fix.write("b", "debugger\n");
    assert_eq!(world.refusal(), "the pre-commit hook refused the commit");
}

#[test]
fn what_a_hook_runs_by_way_of_other_files_needs_consent_too() {
    let package =
        |lint: &str, version| format!(r#"{{"version":"{version}","scripts":{{"lint":"{lint}"}}}}"#);
    for (file, text, is_trusted) in [
        ("tools/inner.sh", "true".to_owned(), false),
        ("tools/types.sh", "true".to_owned(), false),
        ("package.json", package("true", 1), false),
        ("package.json", package("eslint", 2), true),
    ] {
        let world = World::new();
        world.main.save(&[
            ("tools/outer.sh", "sh tools/inner.sh"),
            ("tools/inner.sh", ":"),
            (".pre-commit-config.yaml", "  entry: tools/types.sh"),
            ("package.json", &package("eslint", 1)),
        ]);
        world.sync().unwrap();
        world.hook("pre-commit", "sh -e tools/outer.sh || npm run lint");
        world.fix.write(file, &text);
        let refusal = world.merge().err().map(|error| error.to_string());
        assert_eq!(refusal, (!is_trusted).then(|| format!("it changes the hooks: {file}")));
    }
}

#[test]
fn a_branch_does_not_take_a_check_away_without_consent() {
    let world = World::new();
    world.main.save(&[(".towpath/hooks/session-integrate.sh", "false")]);
    world.sync().unwrap();
    world.fix.git(&["rm", "--quiet", "-r", ".towpath"]);
    assert_eq!(world.refusal(), "it changes the hooks: .towpath/hooks/session-integrate.sh");
}
