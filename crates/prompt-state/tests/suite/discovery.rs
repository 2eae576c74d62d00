use std::sync::Barrier;

use towpath_prompt_state::ToolKind;

use super::*;

#[test]
fn only_a_read_an_edit_or_a_write_that_succeeded_discovers() {
    let home = project(&["r/read", "r/edit", "r/write", "r/search", "r/failed", "r/patch"]);
    let mut session = Session::open(&home, "r");
    for (kind, path, succeeded) in [
        (ToolKind::Read, "read/x", true),
        (ToolKind::Other, "search/x", true),
        (ToolKind::Write, "failed/x", false),
        (ToolKind::Edit, "edit/x", true),
        (ToolKind::Write, "write/x", true),
    ] {
        session.tracker.observe(kind, path.as_ref(), succeeded).unwrap();
    }
    assert_eq!(session.touch("patch/new/x").request(), "<r/read><r/edit><r/write><r/patch>");
}

#[test]
fn each_folder_down_to_the_file_is_checked_once_and_none_outside_the_workspace() {
    let home = project(&["r/a", "r/a/none/b", "outside", "r/c", "r/c/sub", "r/c/sub/d"]);
    let files = Watched::default();
    home.file("r/c/sub/.git", "");
    std::os::unix::fs::symlink("../outside", home.path().join("r/link")).unwrap();
    let mut session =
        Session::with(Tracker::new(files.clone(), Options::default(), home.folder("r/app")), &home);
    for path in [
        "../a/none/b/x",
        "../a/none/y",
        "../../outside/x",
        "../link/x",
        "../gone/../../outside/x",
        "../c/sub/d/x",
    ] {
        session.touch(path);
    }
    assert_eq!(
        (session.request().as_str(), files.count("none/AGENTS.md looked at")),
        ("<r/a><r/a/none/b><r/c>", 1)
    );
}

#[test]
fn nested_files_have_a_budget_of_their_own_in_the_order_of_discovery() {
    let home = project(&["r/a", "r/b", "r/c"]);
    home.file("r/AGENTS.md", "0123456789");
    let mut session = Session::with(Tracker::new(Disk, budget(8), home.path().join("r")), &home);
    assert_eq!(session.touch("c/x").touch("a/x").touch("b/x").request(), "01234567<r/c><r/");
    assert!(
        session.prepare().unwrap().contains("Each file governs its own folder and all below it.")
    );
}

#[test]
fn text_stays_as_it_was_read_until_a_refresh() {
    let home = project(&["r", "r/a"]);
    let mut session = Session::open(&home, "r");
    session.touch("a/x").touch("b/x").request();
    for folder in ["r", "r/a", "r/b"] {
        home.file(format!("{folder}/AGENTS.md"), "new ");
    }
    assert_eq!(session.touch("a/x").touch("b/x").request(), "<r><r/a>");
    session.tracker.refresh();
    assert_eq!(session.request(), "new new ");
}

#[test]
fn discoveries_that_race_share_one_first_load_and_all_survive() {
    let folders: Vec<String> = (0..8).map(|number| format!("r/{number}")).collect();
    let home = project(&Vec::from_iter(folders.iter().map(String::as_str).chain(["r"])));
    let files = Watched::default();
    let mut session =
        Session::with(Tracker::new(files.clone(), Options::default(), home.folder("old")), &home);
    session.request();
    session.tracker.switch_workspace(home.path().join("r"));
    let start = &Barrier::new(8);
    let tracker = &session.tracker;
    std::thread::scope(|scope| {
        for number in 0..8 {
            scope.spawn(move || {
                start.wait();
                tracker.touch(format!("{number}/x").as_ref()).unwrap();
            });
        }
    });
    let request = session.request();
    assert!(
        folders.iter().all(|folder| request.contains(folder))
            && files.count("r/AGENTS.md read") == 1,
        "{request}"
    );
}

#[test]
fn a_read_in_the_batch_of_a_workspace_switch_counts_whichever_ends_first() {
    for reads_first in [true, false] {
        let home = project(&["r", "r/a", "r/w", "r/w/a"]);
        home.file("r/w/.git", "");
        let mut session = Session::open(&home, "r");
        session.touch("a/x").request();
        let read = |tracker: &Tracker| tracker.touch(&home.path().join("r/w/a/x")).unwrap();
        if reads_first {
            read(&session.tracker);
        }
        session.tracker.switch_workspace(home.path().join("r/w"));
        if !reads_first {
            read(&session.tracker);
        }
        assert_eq!([session.request(), Session::open(&home, "r/w").request()], ["<r/w><r/w/a>"; 2]);
    }
}

#[test]
fn a_failed_load_is_tried_again() {
    for (folder, expected) in [("r", "mended<r/a>"), ("r/a", "<r>mended")] {
        let home = project(&["r", "r/a"]);
        let file = home.path().join(folder).join("AGENTS.md");
        std::fs::remove_file(&file).and_then(|()| std::fs::create_dir(&file)).unwrap();
        let mut session = Session::open(&home, "r");
        session.tracker.touch("a/x".as_ref()).unwrap_err();
        std::fs::remove_dir(&file).and_then(|()| std::fs::write(&file, "mended")).unwrap();
        assert_eq!(session.touch("a/x").request(), expected);
    }
}
