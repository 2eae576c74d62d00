//! Making a session's worktree, its hooks, and committing its turns.

use towpath_merge_engine::{AgentIds, Created, HookEvent, NewWorktree, Surroundings};

use super::*;

impl World {
    pub(crate) fn create(&self, name: &str) -> Result<Created, MergeError> {
        self.engine().create(&NewWorktree::named(name), &Unattended)
    }

    pub(crate) fn engine_in(&self, checkout: &Path) -> Repository {
        Repository::open(GitProgram::new(self.home.programs()), checkout)
            .unwrap()
            .with_lifecycle_hooks(self.home.programs())
    }
}

#[test]
fn a_worktree_gets_its_base_and_the_ignored_build_folders_and_leaves_the_checkout_clean() {
    let world = World::new();
    world
        .main
        .write("target/debug/app", "built")
        .write("node_modules/x", "not ignored")
        .write(".env", "secret");
    let created = world.create("ui/cart").unwrap();
    let checkout = Checkout::at_path(&created.worktree);
    assert_eq!(created.worktree, world.home.path().join("api.towpath/worktrees/ui-cart"));
    assert_eq!(world.main.git(&["config", "branch.towpath/ui/cart.towpathBase"]), "main");
    assert_eq!(
        [checkout.read("target/debug/app"), checkout.status(), world.main.status()],
        ["built", "", "?? node_modules/"]
    );
    assert!(!created.worktree.join(".env").exists());
}

#[test]
fn a_fork_starts_from_its_parent_and_lands_back_on_it() {
    let world = World::diverged();
    let mut new = NewWorktree::named("fork");
    new.base = Some("fix".into());
    new.parent = "../{project}-trees".into();
    let created = world.engine().create(&new, &Unattended).unwrap();
    assert_eq!(created.worktree, world.home.path().join("api-trees/fork"));
    Checkout::at_path(&created.worktree).save(&[("d", "forked")]);
    world.engine().merge(&Request::new("towpath/fork"), &Unattended).unwrap();
    assert!(world.fix.read("d") == "forked" && !world.main.path().join("d").exists());
}

#[test]
fn a_bad_or_taken_name_makes_nothing() {
    let world = World::new();
    world.create("taken").unwrap();
    world.main.write("../api.towpath/worktrees/mine/notes", "kept");
    let before = [world.main.git(&["for-each-ref"]), world.main.read(".git/config")];
    for name in [
        "",
        "-f",
        "../up",
        "a b",
        "a..b",
        "a.lock",
        "a/",
        "$(id)",
        &"x".repeat(101),
        "taken",
        "towpath/taken",
        "taken/more",
        "TAKEN",
        "fix",
        "mine",
    ] {
        world.create(name).unwrap_err();
        assert_eq!(
            [world.main.git(&["for-each-ref"]), world.main.read(".git/config")],
            before,
            "{name}"
        );
    }
    let mut new = NewWorktree::named("taken");
    new.may_number = true;
    assert_eq!(
        world.engine().create(&new, &Unattended).unwrap().branch.as_str(),
        "towpath/taken-2"
    );
}

#[test]
fn hooks_run_in_order_from_the_main_checkout_and_a_failure_stops_nothing() {
    let world = World::new();
    for event in ["created", "deleted"] {
        world.script(
            format!("hooks/session-{event}.sh"),
            "echo user $TOWPATH_EVENT >> ~/log; exit 3",
        );
        world.home.file(format!("hooks/session-{event}.d/more.sh"), "echo more >> ~/log");
        world.script(
            format!("api/.towpath/hooks/session-{event}.d/own"),
            "echo own $TOWPATH_SESSION_NAME $TOWPATH_BASE $PWD $(ls a) >> ~/log",
        );
    }
    let created = world.create("new").unwrap();
    assert!(created.hooks.iter().map(|hook| hook.exit_code).eq([3, 0, 0].map(Some)));
    Checkout::at_path(&created.worktree)
        .save(&[(".towpath/hooks/session-deleted.sh", "echo agent >> ~/log")]);
    let request = Request::new("towpath/new");
    world
        .engine()
        .remove(&request, &world.engine().losses(&request, &Unattended).unwrap(), &Unattended)
        .unwrap();
    let expected = "own new main ~/api.towpath/worktrees/new a";
    assert_eq!(
        world.log(),
        format!("user session-created\nmore\n{expected}\n{expected}\nuser session-deleted\nmore\n")
    );
}

struct Agreeable;

impl Surroundings for Agreeable {
    fn agrees(&self, question: &str) -> bool {
        question == "Install?"
    }
}

#[test]
fn a_hook_sets_values_and_its_questions_are_declined_unless_someone_answers() {
    let world = World::new();
    let ask = r#"echo "::towpath ask Install?"; read answer < "$TOWPATH_ANSWERS""#;
    world.script(
        "hooks/session-created.d/1",
        &format!("{ask}; echo \"::towpath set SAID=$answer\"; echo '::towpath set no name=x'"),
    );
    world.script("hooks/session-created.d/2", "echo $SAID >> ~/log");
    let created = world.create("alone").unwrap();
    assert_eq!(created.values, [("SAID".to_owned(), "no".to_owned())].into());
    assert_eq!(created.hooks[0].output, "::towpath set no name=x\n");
    world.engine().create(&NewWorktree::named("attended"), &Agreeable).unwrap();
    assert_eq!(world.log(), "no\nyes\n");
}

#[test]
fn a_turns_hooks_get_the_agents_ids() {
    let world = World::new();
    world.script(
        "api/.towpath/hooks/session-turn.sh",
        "echo $TOWPATH_BRANCH $TOWPATH_SESSION_ID $TOWPATH_TURN_ID >> ~/log",
    );
    let engine = world.engine_in(world.fix.path());
    let mut ids = AgentIds::default();
    ids.session = Some("e721".into());
    ids.turn = Some("t1".into());
    engine.announce(HookEvent::Turn, &ids, &Unattended).unwrap();
    assert!(world.log() == "fix e721 t1\n" && !engine.has_hooks(HookEvent::Ready).unwrap());
}

#[test]
fn a_turn_is_committed_as_the_tool_and_never_in_the_main_checkout_or_an_open_merge() {
    let world = World::conflicting();
    world.home.file(
        ".gitconfig",
        "[user]\nname = Sample\nemail = sample@example.com\n[commit]\ngpgSign = true\n",
    );
    let commit = |checkout: &Checkout| {
        world.engine_in(checkout.path()).commit_turn(&Unattended).unwrap().len()
    };
    assert_eq!(
        [
            commit(world.fix.write("new", "").write(".env", "")),
            commit(&world.fix),
            commit(world.main.write("new", ""))
        ],
        [1, 0, 0]
    );
    assert_eq!(world.fix.git(&["log", "-1", "--format=%an %cn"]), "Towpath Towpath");

    assert!(!world.fix.succeeds(&["merge", "main"]));
    assert_eq!(commit(&world.fix), 0);
    world.fix.write("a", "resolved").git(&["add", "a"]);
    assert_eq!((commit(&world.fix), world.fix.status().as_str()), (0, "M  a"));
}

#[test]
fn a_worktree_is_made_again_only_where_it_was() {
    let world = World::diverged();
    let recreate = |folder: &str| {
        world.engine().recreate(&"fix".into(), &world.home.path().join(folder), &Unattended)
    };
    assert!(recreate("fix").is_err() && recreate("other").is_err());
    fs::remove_dir_all(world.fix.path()).unwrap();
    assert_eq!(world.describe(&recreate("other").unwrap_err()), "fix is checked out in ~/fix");
    recreate("fix").unwrap();
    assert_eq!(world.fix.read("a"), "fixed\n");
}

#[test]
fn a_failing_git_hook_stops_nothing_and_an_old_entry_does_not_pass_to_a_new_branch() {
    let world = World::new();
    world.main.git(&["branch", "towpath/again"]);
    world.engine().add_to_order(&[Request::new("towpath/again")]).unwrap();
    world.main.git(&["branch", "--delete", "towpath/again"]);
    world.script("api/.git/hooks/post-checkout", "exit 2");
    assert!(world.create("again").unwrap().worktree.join("a").exists());
    assert!(world.engine().branches_in_order().unwrap().is_empty());
}

#[test]
fn a_worktree_survives_cleaning_the_main_checkout_and_has_what_ignores_itself() {
    let world = World::new();
    world.home.file("api/.git/info/exclude", "RULES.local.md");
    world.main.save(&[("pkg/a.py", "")]);
    for venv in [".venv", "pkg/.venv"] {
        world
            .main
            .write(&format!("{venv}/.gitignore"), "*\n")
            .write(&format!("{venv}/lib/dep.py"), "dep");
    }
    world.main.write("RULES.local.md", "mine");
    let engine = world.engine().with_local_files(vec!["RULES.local.md".to_owned()]);
    let checkout =
        Checkout::at_path(&engine.create(&NewWorktree::named("s"), &Unattended).unwrap().worktree);
    assert!(world.engine().losses(&Request::new("towpath/s"), &Unattended).unwrap().is_empty());
    world.main.git(&["clean", "-ffdx"]);
    let files = [".venv/lib/dep.py", "pkg/.venv/lib/dep.py", "RULES.local.md"]
        .map(|file| checkout.read(file));
    assert!(files == ["dep", "dep", "mine"] && checkout.status().is_empty());
}

#[test]
fn a_project_inside_another_checkout_has_its_worktrees_in_the_spare_folder() {
    let world = World::new();
    let inner = world.home.repository("api/inner");
    let spare = world.home.path().join("spare");
    let engine = world.engine_in(inner.path()).with_spare_folder(spare.clone());
    assert!(
        engine.create(&NewWorktree::named("s"), &Unattended).unwrap().worktree.starts_with(spare)
    );
}

#[test]
fn worktreeinclude_brings_the_ignored_files_that_it_names() {
    let world = World::new();
    world.main.save(&[
        (".gitignore", ".env*\nlocal/\n*.log\n"),
        (
            ".worktreeinclude",
            "\u{FEFF}# Settings\r\n.env*\r\n!.env.prod\r\nlocal/*.json\r\nnotes\r\n",
        ),
    ]);
    for file in
        [".env", "web/.env.local", ".env.prod", "local/a.json", "local/b.db", "debug.log", "notes"]
    {
        world.main.write(file, file);
    }
    let worktree = world.create("new").unwrap().worktree;
    let brought = files(&worktree)
        .into_keys()
        .map(|path| path.strip_prefix(&worktree).unwrap().display().to_string());
    assert_eq!(
        Vec::from_iter(brought),
        [
            ".env",
            ".gitignore",
            ".worktreeinclude",
            "README.md",
            "a",
            "b",
            "local/a.json",
            "web/.env.local"
        ]
    );
    assert_eq!(world.engine().losses(&Request::new("towpath/new"), &Unattended).unwrap(), []);
}

#[test]
fn a_name_leads_to_its_branch_whatever_the_prefix() {
    let world = World::new();
    for (prefix, name) in [("me/", "one"), ("", "two")] {
        let mut new = NewWorktree::named(name);
        new.prefix = prefix.to_owned();
        let created = world.engine().create(&new, &Unattended).unwrap();
        assert_eq!(
            (created.branch.as_str(), created.name.as_str()),
            (format!("{prefix}{name}").as_str(), name)
        );
        assert_eq!(world.engine().branch_named(name).unwrap().as_ref(), Some(&created.branch));
        assert!(world.engine().has_made(&created.branch).unwrap());
        assert!(matches!(world.create(name), Err(MergeError::NameInUse { .. })));
    }
}
