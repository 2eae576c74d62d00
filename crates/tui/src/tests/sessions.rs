use towpath::Filter;

use super::{Driver, LARGE};
use crate::key::Key::{Control, Down, Enter, Escape};

#[test]
fn the_list_is_in_the_order_of_the_search() {
    let mut driver = Driver::new(|home, _| {
        let filler = "Nothing of note. ".repeat(40);
        home.claude("aaaa", "/r").prompt("Older").reply("plum, plum and plum").write();
        let newer = home.claude("bbbb", "/r").at("2026-03-04T09:00:00Z");
        newer.prompt(&format!("Newer plumbing. {filler}")).write();
    });
    let found = driver.towpath.search("plum", &Filter::default()).unwrap();
    assert_eq!(found.sessions[0].session.id.as_str(), "aaaa");
    let screen = driver.type_in("plum").shows("─ Older ─").screen(LARGE);
    assert!(screen.find("Older") < screen.find("Newer"), "{screen}");
    driver
        .press(&[Control('u')])
        .type_in("plmu")
        .shows("No exact match; nearest with plum for plmu");
    driver.press(&[Control('u')]).type_in("walrus").shows("Searched the titles, prompts");
}

#[test]
fn a_session_is_starred_renamed_kept_hidden_and_brought_back() {
    let mut driver = Driver::demo();
    driver.press(&[Down, Down, Control('s')]).refresh().shows("★ Rate limits");
    driver
        .press(&[Control('e'), Control('u')])
        .type_in("Keys?")
        .press(&[Enter])
        .refresh()
        .shows("─ Keys? ─");
    driver.press(&[Control('k')]).refresh().shows("› kept");
    driver.press(&[Control('x')]).refresh().shows("8 sessions");
    driver.type_in("5c08").shows("The only matches are in 1 hidden session");
    driver.press(&[Control('a')]).shows("› hidden").press(&[Control('x'), Control('a'), Escape]);
    driver.refresh().shows("9 sessions").press(&[Control('f')]).shows("goes on in a new session");
}

#[test]
fn this_project_narrows_the_list_and_the_search() {
    let mut driver = Driver::new(|home, _| {
        home.claude("aaaa", home.path()).prompt("A plum here").write();
        home.claude("bbbb", "/elsewhere").prompt("A pear there").write();
    });
    driver.shows("2 sessions").press(&[Control('t')]).shows("this project >").shows("1 session");
    driver.type_in("pear").shows("The only matches are in other projects");
    driver.press(&[Control('t')]).shows("A pear there");
}
