//! Text that has left a transcript leaves the results and the cache.

use std::fs;
use std::path::Path;

use towpath_session_index::Filter;
use towpath_testkit::{Home, append};

use crate::{list, options, session, with_snapshot};

const SECRET: &str = "okapi7731";

fn matches(home: &Home, query: &str) -> usize {
    with_snapshot(home, options(home), |snapshot| {
        snapshot.search(query, &Filter::default()).unwrap().matched
    })
}

fn is_cached(home: &Home) -> bool {
    let files = fs::read_dir(home.path().join("cache")).unwrap();
    let mut contents = files.map(|file| fs::read(file.unwrap().path()).unwrap());
    contents.any(|bytes| bytes.windows(SECRET.len()).any(|part| part == SECRET.as_bytes()))
}

fn overwrite(file: &Path) {
    fs::write(file, fs::read_to_string(file).unwrap().replace(SECRET, "XXXXXXXXX")).unwrap();
}

#[test]
fn removed_text_is_in_no_result_and_no_cache_file() {
    let removals: [fn(&Path); 4] = [
        |file| fs::remove_file(file).unwrap(),
        |file| fs::write(file, "").unwrap(),
        overwrite,
        |file| {
            overwrite(file);
            append(file, "{\"type\":\"mode\"}\n");
        },
    ];
    for remove in removals {
        let home = Home::new();
        let padding = "word ".repeat(2000);
        let said =
            home.claude("a", "/r").prompt("Go").reply(&padding).prompt(&format!("It is {SECRET}"));
        let file = said.reply(&padding).write();
        // Rows move between pages as others come, and the index has several parts.
        for round in 0..4 {
            for number in 0..10 {
                home.claude(&format!("s{round}{number}"), "/r").prompt(&padding).write();
            }
            assert_eq!(matches(&home, SECRET), 1);
        }
        assert!(is_cached(&home));

        remove(&file);
        assert!(!format!("{:?}", list(&home)).contains(SECRET));
        assert_eq!((matches(&home, SECRET), matches(&home, "word") >= 40), (0, true));
        assert!(!is_cached(&home));
    }
}

#[test]
fn so_is_a_name_that_another_file_gave() {
    let home = Home::new();
    home.codex("c", "/r").prompt("Go").named(SECRET).write();
    assert_eq!(matches(&home, SECRET), 1);
    overwrite(&home.path().join(".codex/session_index.jsonl"));
    assert_eq!((matches(&home, SECRET), is_cached(&home)), (0, false));
    assert_eq!(session(&home, "c").title.unwrap(), "XXXXXXXXX");
}
