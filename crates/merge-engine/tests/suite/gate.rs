//! What is held back from a commit, and what may not land at all.

use towpath_merge_engine::{Blocker, Hold};

use super::*;
use crate::ordering::outline;

const TOKEN: &str = concat!("ghp_", "0a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H");
const MARKERS: &str = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n";

type Arrange = fn(&World);

/// Each file that is held back, what is said of it, and how it comes about.
const SUSPECTS: [(&str, &str, Arrange); 10] = [
    ("api/.env.local", "named like a secret", |world| _ = world.fix.write("api/.env.local", "A=1")),
    ("id_ed25519", "named like a secret", |world| {
        _ = world.fix.write("id_ed25519", "key").git(&["add", "."])
    }),
    ("notes", "seems to hold a secret", |world| _ = world.fix.write("notes", TOKEN)),
    ("notes", "seems to hold a secret", |world| {
        world.fix.write("notes", TOKEN).git(&["add", "notes"]);
        world.fix.write("notes", "only the index has it now");
    }),
    ("dump.sql", "over 10 MiB", |world| {
        fs::File::create(world.fix.path().join("dump.sql")).unwrap().set_len(120 << 20).unwrap()
    }),
    ("web/node_modules", "a dependency or build folder", |world| {
        _ = world.fix.write("web/node_modules/a/index.js", "")
    }),
    ("env", "a dependency or build folder", |world| {
        _ = world.fix.write("env/pyvenv.cfg", "").write("env/lib/a.py", "")
    }),
    ("node_modules", "a dependency or build folder", |world| {
        std::os::unix::fs::symlink(world.main.path(), world.fix.path().join("node_modules"))
            .unwrap()
    }),
    ("logs/:today", "ignored by the base", |world| {
        world.main.save(&[("logs/.gitignore", ":*\n")]);
        world.fix.write("logs/:today", "");
    }),
    ("data.bin", "would miss the base's filter", |world| {
        world.main.save(&[(".gitattributes", "*.bin filter=lfs\n")]);
        world.fix.write("data.bin", "raw");
    }),
];

#[test]
fn a_suspect_file_stops_a_merge_before_anything_is_committed_until_it_is_included() {
    for (file, reason, arrange) in SUSPECTS {
        let world = World::diverged();
        arrange(&world);
        world.fix.write("b", "an ordinary edit\n");
        let before = state(&world.fix);
        assert_eq!(
            world.refusal(),
            format!("these uncommitted files are held back: {file} ({reason})")
        );
        assert_eq!((state(&world.fix), world.preview().held_back.len()), (before, 1));

        if file != "dump.sql" {
            let mut request = Request::new("fix");
            request.gate.included.push(file.into());
            world.engine().merge(&request, &Unattended).unwrap();
            assert!(world.main.path().join(file).exists(), "{file}");
        }
    }
}

#[test]
fn a_sync_and_a_turn_commit_the_rest_and_the_land_order_waits() {
    for (file, _, arrange) in SUSPECTS {
        let world = World::diverged();
        let heard = Heard::default();
        arrange(&world);
        world.enter("other", &[("other", "")]);
        world.engine().add_to_order(&[Request::new("fix")]).unwrap();
        let report = world.run();
        assert!(
            matches!(report.entries[0].blockers[..], [Blocker::HeldBack { .. }])
                && report.landed.len() == 1
        );

        world.fix.write("one", "");
        assert_eq!(world.engine_in(world.fix.path()).commit_turn(&heard).unwrap().len(), 1);
        world.fix.write("two", "");
        let synced = world.sync().unwrap();
        assert!(heard.of("HeldBack") && (synced.committed.len(), synced.held_back.len()) == (1, 1));
        assert!(!world.is_in_any_commit(file) && world.fix.path().join(file).exists(), "{file}");
    }
}

#[test]
fn source_files_templates_and_a_folder_that_the_project_vendors_land() {
    let world = World::diverged();
    world.fix.save(&[("go.mod", ""), ("vendor/old.go", "")]);
    let files = [
        (".env.example", "API_KEY=your-key-here"),
        ("src/build/target.rs", "let password = \"correct-horse\";"),
        ("src/vendor/models.py", ""),
        ("vendor/new.go", ""),
        ("README.md", "Title\n=======\n"),
    ];
    files.iter().for_each(|(file, text)| _ = world.fix.write(file, text));
    assert_eq!(world.merge().unwrap().committed.len(), files.len());
}

#[test]
fn a_file_that_was_ignored_is_not_committed_because_a_merge_took_the_rule_away() {
    let syncs: [Arrange; 3] = [
        |world| _ = world.sync().unwrap(),
        |world| {
            world.fix.save(&[("a", "fixed\n")]);
            world.sync().unwrap();
        },
        |world| _ = world.fix.git(&["merge", "main"]),
    ];
    for sync in syncs {
        let world = World::new();
        world.fix.write("target/private", "mine");
        world.main.save(&[(".gitignore", "")]);
        sync(&world);
        assert!(world.refusal().ends_with("target/private (ignored until a sync)"));
    }
}

#[test]
fn what_was_committed_without_the_bases_filter_does_not_land_even_after_a_sync() {
    for filter in ["lfs", "scrub"] {
        let world = World::diverged();
        world.main.git(&["config", "filter.scrub.clean", "sed s/raw/clean/"]);
        world.fix.save(&[("data.bin", "raw\n")]);
        world.main.save(&[(".gitattributes", &format!("*.bin filter={filter}\n"))]);
        let mut request = Request::new("fix");
        request.with_leftovers = false;
        for _ in 0..2 {
            let error = world.engine().merge(&request, &Unattended).unwrap_err().to_string();
            assert_eq!(
                error,
                "these were committed without the filter that the base gives them: data.bin"
            );
            world.engine().sync(&request, &Unattended).unwrap();
        }
        world.fix.save(&[("data.bin", "version https://git-lfs.github.com/spec/v1\n")]);
        world.merge().unwrap();
    }
}

#[test]
fn a_preview_writes_nothing_to_the_storage_of_lfs() {
    let world = World::new();
    let store = r#"folder=$(git config lfs.storage || echo $HOME/api/.git/lfs); mkdir -p $folder; cat > $folder/object; echo version https://git-lfs"#;
    world.main.git(&["config", "filter.lfs.clean", world.script("lfs", store).to_str().unwrap()]);
    world.fix.save(&[(".gitattributes", "*.bin filter=lfs\n")]);
    fs::File::create(world.fix.path().join("big.bin")).unwrap().set_len(11 << 20).unwrap();
    let status = world.preview();
    assert!(status.plan.blockers.is_empty() && names(&status.added).contains("big.bin"));
    assert!(!world.main.path().join(".git/lfs").exists());
}

#[test]
fn a_preview_fetches_nothing_into_a_partial_clone_and_a_merge_does() {
    let origin = World::new();
    origin.main.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.fix.save(&[("a", &LINES.replace('1', "fix"))]);
    origin.main.save(&[("a", &LINES.replace('9', "main"))]);
    let url = format!("file://{}", origin.main.path().display());
    origin.main.git(&["clone", "--quiet", "--filter=blob:none", &url, "../clone"]);
    let clone = Checkout::at_path(&origin.home.path().join("clone"));
    clone.git(&["branch", "fix", "origin/fix"]);
    let upload = origin.script("upload", r#"echo fetched >> ~/log; exec git upload-pack "$@""#);
    clone.git(&["config", "remote.origin.uploadpack", upload.to_str().unwrap()]);

    let engine = origin.engine_in(clone.path());
    let status = engine.preview(&Request::new("fix"), &Unattended).unwrap();
    assert!(
        status.unknown_reason.unwrap().contains("a preview fetches nothing")
            && origin.log().is_empty()
    );
    engine.merge(&Request::new("fix"), &Unattended).unwrap();
    assert!(origin.log().contains("fetched"));
}

#[test]
fn markers_that_a_branch_adds_stop_it_whoever_committed_them() {
    let cases: [Arrange; 4] = [
        |world| _ = world.fix.write("a", MARKERS),
        |world| world.fix.save(&[("a", &MARKERS.replace('\n', "\r\n"))]),
        |world| world.fix.save(&[("a", "half resolved\n>>>>>>> main\n")]),
        |world| {
            world.main.save(&[(".gitattributes", "a -diff\n")]);
            world.fix.save(&[("a", MARKERS)]);
        },
    ];
    for arrange in cases {
        let world = World::diverged();
        arrange(&world);
        assert_eq!(world.refusal(), "it adds conflict markers to a");
        let mut request = Request::new("fix");
        request.gate.allows_markers = true;
        world.engine().merge(&request, &Unattended).unwrap();
    }
}

#[test]
fn a_conflict_that_the_land_order_opened_does_not_land_with_its_markers() {
    let world = World::conflicting();
    world.engine().add_to_order(&[Request::new("fix")]).unwrap();
    world.run();
    world.fix.save(&[]);
    assert_eq!(outline(&world.run()), "(fix: it adds conflict markers to a)");
}

#[test]
fn markers_that_the_base_has_or_that_an_attribute_explains_are_no_fault() {
    let world = World::new();
    world.main.save(&[("edited", MARKERS), ("moved", MARKERS)]);
    world.sync().unwrap();
    world.fix.git(&["mv", "moved", "there"]);
    world.fix.write(".gitattributes", "new conflict-marker-size=32\n").write("new", MARKERS);
    world.fix.write("edited", &MARKERS.replace("HEAD", "label"));
    world.merge().unwrap();
}

#[test]
fn leftovers_can_stay_out_of_a_sync_and_of_the_land_order() {
    let world = World::diverged();
    world.fix.write("new", "");
    world.branch("only").write("uncommitted", "");
    let mut request = Request::new("fix");
    request.with_leftovers = false;
    world.engine().sync(&request, &Unattended).unwrap();
    world.engine().add_to_order(&["fix", "only"].map(Request::new)).unwrap();
    let report = world.run_with(|options| options.with_leftovers = false);
    assert!(world.has_landed() && report.entries[0].hold == Some(Hold::Empty));
    assert_eq!([world.fix.read("c"), world.fix.status()], ["main\n", "?? new"]);
}

#[test]
fn a_half_made_worktree_is_not_read_as_deletions() {
    let world = World::diverged();
    world.main.git(&["worktree", "remove", "../fix"]);
    world.main.git(&["worktree", "add", "--quiet", "--no-checkout", "../fix", "fix"]);
    let refusal = "fix is checked out in ~/fix, which git did not finish making";
    assert_eq!([world.refusal(), world.describe(&world.sync().unwrap_err())], [refusal; 2]);
    assert!(world.engine_in(world.fix.path()).commit_turn(&Unattended).unwrap().is_empty());
    assert!(world.preview().deleted.is_empty());
}

#[test]
fn markers_that_a_renamed_file_had_before_are_not_new() {
    let world = World::new();
    world.main.save(&[("guide", "<<<<<<< ours\n=======\n>>>>>>> theirs\n")]);
    world.sync().unwrap();
    world.fix.git(&["mv", "guide", "manual"]);
    world.fix.write("manual", &(world.fix.read("manual") + "more\n"));
    world.merge().unwrap();
    assert!(world.main.read("manual").ends_with("more\n"));
}
