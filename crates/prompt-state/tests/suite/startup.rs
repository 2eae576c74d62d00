use std::os::unix::fs::symlink;

use towpath_prompt_state::{Fate, Skip};

use super::*;

fn loaded(home: &Home, folder: &str) -> String {
    texts(load(home, folder, Options::default()).unwrap().report())
}

#[test]
fn each_session_has_the_workspace_that_it_is_given_and_never_the_processs() {
    let home = project(&["r", "r/a", "other"]);
    let mut one = Session::open(&home, "r");
    let mut two = Session::open(&home, "other");
    assert_eq!([one.touch("a/x").request(), two.request()], ["<r><r/a>", "<other>"]);
    assert!(Workspace::at(&Disk, "src".as_ref()).is_err());
}

#[test]
fn nothing_above_the_nearest_git_is_read() {
    let home = project(&[".", "r", "r/trees/w", "r/trees/w/a", "plain", "plain/a"]);
    home.file("r/trees/w/.git", "gitdir: elsewhere");
    assert_eq!(
        [loaded(&home, "r/trees/w/a"), loaded(&home, "plain/a")],
        ["<r/trees/w><r/trees/w/a>", "<plain/a>"]
    );
}

#[test]
fn the_names_are_read_in_order_in_each_folder_from_the_root() {
    let home = project(&["r", "r/a/b", "r/c"]);
    home.file("r/RULES", "rules");
    let mut options = Options::default();
    options.names.insert(0, "RULES".into());
    assert_eq!(texts(load(&home, "r/a/b", options).unwrap().report()), "rules<r><r/a/b>");
}

#[test]
fn a_missing_or_blank_file_is_skipped_and_any_other_failure_is_an_error() {
    let home = project(&["r"]);
    home.file("r/a/AGENTS.md", "\u{FEFF} \r\n\t");
    let mut options = Options::default();
    options.names.push("AGENTS.md/below a file".into());
    let instructions = load(&home, "r/a", options).unwrap();
    assert_eq!(
        (texts(instructions.report()).as_str(), &instructions.report().skipped[0].reason),
        ("<r>", &Skip::Empty)
    );
    home.folder("r/b/AGENTS.md");
    assert!(
        load(&home, "r/b", Options::default())
            .unwrap_err()
            .to_string()
            .ends_with("r/b/AGENTS.md: it is not a regular file")
    );
}

#[test]
fn the_budget_goes_to_the_nearest_and_the_root_is_rendered_first() {
    let home = project(&["r", "r/a", "r/a/b"]);
    assert_eq!(texts(load(&home, "r/a/b", budget(13)).unwrap().report()), "<<r/a><r/a/b>");
    assert_eq!(
        texts(load(&home, "r/a/b", budget(usize::MAX)).unwrap().report()),
        "<r><r/a><r/a/b>"
    );
    home.file("r/AGENTS.md", "x".repeat(40_000));
    assert_eq!(loaded(&home, "r").len(), 32 << 10);
}

#[test]
fn a_cut_falls_between_characters_and_is_told_to_the_model_and_as_data() {
    let home = project(&["r/a/b"]);
    home.file("r/AGENTS.md", "語");
    home.file("r/a/AGENTS.md", "日本語");
    let instructions = load(&home, "r/a/b", budget(12)).unwrap();
    let facts = instructions.report().files.iter().map(|file| (file.size, file.kept, file.fate));
    assert_eq!(
        Vec::from_iter(facts),
        [(3, 0, Fate::LeftOut), (9, 3, Fate::Cut), (7, 7, Fate::Whole)]
    );
    let rendered = instructions.report().render();
    assert!(rendered.contains("the one nearer to the file that you are working on wins"));
    assert!(rendered.ends_with(
        "## AGENTS.md\n\n[Left out for lack of room. Read the file before you work under it.]\n\n\
         ## a/AGENTS.md\n\n日\n\n[Cut after 3 of 9 bytes. The file has the rest.]\n\n## a/b/AGENTS.md\n\n<r/a/b>"
    ));
}

#[test]
fn a_link_is_followed_only_to_a_file_inside_the_root_and_each_file_loads_once() {
    let home = project(&["r", "outside"]);
    home.file("r/docs/rules", "linked");
    let targets = [
        "outside/AGENTS.md",
        "r/AGENTS.md",
        "r/docs",
        "r/nowhere",
        "r/a/a/a/a/a/AGENTS.md",
        "r/docs/rules",
    ];
    for (depth, target) in (1..).zip(targets) {
        symlink(
            home.path().join(target),
            home.folder(format!("r{}", "/a".repeat(depth))).join("AGENTS.md"),
        )
        .unwrap();
    }
    home.file("r/a/a/a/a/a/a/a/AGENTS.md", "<r>");
    let instructions = load(&home, "r/a/a/a/a/a/a/a", Options::default()).unwrap();
    assert_eq!(texts(instructions.report()), "<r>linked<r>");
    let duplicate = Skip::Duplicate { of: home.path().join("r/AGENTS.md") };
    let reasons = instructions.report().skipped.iter().map(|skipped| skipped.reason.clone());
    assert_eq!(
        Vec::from_iter(reasons),
        [Skip::BadLink, duplicate, Skip::BadLink, Skip::BadLink, Skip::BadLink]
    );
}

#[test]
fn only_the_start_of_a_huge_file_is_read() {
    let home = project(&["r"]);
    let files = Watched::default();
    std::fs::File::options()
        .write(true)
        .open(home.path().join("r/AGENTS.md"))
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    let instructions = Instructions::load(
        &files,
        Workspace::at(&files, &home.path().join("r")).unwrap(),
        budget(100),
    )
    .unwrap();
    assert_eq!((instructions.report().files[0].size, files.count("limit 216")), (1 << 32, 1));
}

#[test]
fn a_byte_order_mark_says_how_to_read_a_file() {
    for bytes in [&b"\xEF\xBB\xBF\xC3\xA9"[..], b"\xFF\xFE\xE9\0", b"\xFE\xFF\0\xE9"] {
        let home = project(&[]);
        home.file("r/AGENTS.md", bytes);
        let file = load(&home, "r", budget(2)).unwrap().report().files[0].clone();
        assert_eq!((file.text.as_str(), file.fate), ("é", Fate::Whole));
    }
}
