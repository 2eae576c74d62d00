//! Random trees in two workspaces, one inside the other, and random events in a session.

use proptest::prelude::*;
use towpath_prompt_state::Origin;

use super::*;

const ROOTS: [&str; 2] = ["r", "r/a/w"];
const FOLDERS: [&str; 6] = [".", "a", "a/b", "a/b/c", "d", "d/e"];
/// Each workspace's files are written in characters of its own, of one to four bytes.
const ALPHABETS: [[char; 4]; 2] = [['x', 'é', '日', '🦀'], ['y', 'ü', '本', '🐍']];

#[derive(Clone, Debug)]
enum Event {
    Touch(usize, usize),
    Switch(usize, usize),
    Request,
    Compact,
    Resume,
    Reset,
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        6 => (0..2_usize, 0..6_usize).prop_map(|(root, folder)| Event::Touch(root, folder)),
        1 => (0..2_usize, 0..6_usize).prop_map(|(root, folder)| Event::Switch(root, folder)),
        4 => prop::sample::select(vec![Event::Request, Event::Compact, Event::Resume, Event::Request, Event::Reset]),
    ]
}

proptest! {
    #![proptest_config(towpath_testkit::seeded(150))]

    #[test]
    fn budgets_hold_workspaces_never_mix_and_a_restore_equals_fresh_discovery(
        contents in prop::collection::vec(prop::option::weighted(0.7, prop::collection::vec(0..4_usize, 0..12)), 12),
        room in 1..60_usize,
        events in prop::collection::vec(event(), 0..25),
    ) {
        let home = project(&[]);
        home.file("r/a/w/.git", "");
        let place = |root: usize, folder: usize| home.folder(format!("{}/{}", ROOTS[root], FOLDERS[folder]));
        for (number, letters) in contents.iter().enumerate().filter_map(|(number, letters)| Some((number, letters.as_ref()?))) {
            let text: String = letters.iter().map(|&letter| ALPHABETS[number / 6][letter]).collect();
            home.file(place(number / 6, number % 6).join("AGENTS.md"), text);
        }
        let open = |(root, folder)| Session::with(Tracker::new(Disk, budget(room), place(root, folder)), &home);
        let mut here = (0, 0);
        let mut earlier = Vec::new();
        let mut batch = Vec::new();
        let mut session = open(here);

        for event in events.into_iter().chain([Event::Resume]) {
            match event {
                Event::Touch(root, folder) => {
                    session.tracker.touch(&place(root, folder).join("file")).unwrap();
                    batch.push(place(root, folder).join("file"));
                    continue;
                }
                Event::Switch(root, folder) => {
                    session.tracker.switch_workspace(place(root, folder));
                    earlier.retain(|_| here == (root, folder));
                    here = (root, folder);
                    continue;
                }
                Event::Request => {}
                Event::Compact => session.tracker.refresh(),
                Event::Resume => {
                    session.request();
                    session = open(here);
                }
                Event::Reset => {
                    session.tracker.reset();
                    (earlier, batch) = Default::default();
                }
            }
            let text = session.request();
            earlier.append(&mut batch);
            let mut fresh = Instructions::load(&Disk, Workspace::at(&Disk, &place(here.0, here.1)).unwrap(), budget(room)).unwrap();
            earlier.iter().for_each(|path| _ = fresh.touch(&Disk, path).unwrap());
            let files = session.tracker.report().unwrap().files;
            prop_assert_eq!(&files, &fresh.report().files);
            prop_assert!(text.chars().all(|letter| ALPHABETS[here.0].contains(&letter)), "{text}");
            for origin in [Origin::Startup, Origin::Nested] {
                prop_assert!(files.iter().filter(|file| file.origin == origin).map(|file| file.text.len()).sum::<usize>() <= room);
            }
            for file in &files {
                prop_assert!(std::fs::read_to_string(&file.path).unwrap().starts_with(&file.text) && file.kept == file.text.len() as u64);
            }
        }
    }
}
