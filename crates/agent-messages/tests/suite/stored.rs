use towpath_agent_messages::{
    About, Board, DeliveryMode, Note, NoteKind, NoteState, NoteStore, TrayStore, first_message,
};
use towpath_testkit::{Home, START};

fn note(kind: NoteKind, branch: Option<&str>) -> Note {
    let mut note = Note::new(kind, String::new(), START.parse().unwrap());
    note.about = branch.map(|branch| About::new("/api/.git".as_ref(), branch, "main"));
    note.about.iter_mut().for_each(|about| about.files.extend(["a".to_owned()]));
    note
}

#[test]
fn the_first_board_is_still_read() {
    let home = Home::new();
    home.file("notes/board.json", include_str!("board-v1.json"));
    let mut board = NoteStore::new(home.path()).read().unwrap();
    board.post(note(NoteKind::Collision, Some("other")));
    assert!(matches!(&board.notes[..], [only] if only.text == "Resolve it"));
}

#[test]
fn the_second_board_is_still_read() {
    let home = Home::new();
    home.file("notes/board.json", include_str!("board-v2.json"));
    assert!(
        NoteStore::new(home.path()).read().unwrap().replaceable(0, DeliveryMode::Paste).is_some()
    );
}

#[test]
fn the_first_tray_is_still_read() {
    let home = Home::new();
    home.file("trays/1373d9cfe3edf31173ae2242c7e192ad.json", include_str!("tray-v1.json"));
    let tray = TrayStore::new(home.path(), "/api/.git".as_ref());
    tray.restore().unwrap();
    let message = first_message(&tray.items().unwrap(), Some("Go")).unwrap();
    assert!(
        message
            .ends_with("e721:\n\nDone\n\nJoin these\n\nThe file /plan.md:\n\n```\nPlan\n```\n\nGo"),
        "{message}"
    );
}

#[test]
fn a_branch_has_one_note_and_only_notes_that_were_handed_over_are_ever_dropped() {
    let mut board = Board::default();
    board.post(note(NoteKind::Collision, Some("fix")));
    board.post(note(NoteKind::FailedChecks, Some("fix")));
    for _ in 0..300 {
        let mut reply = note(NoteKind::Reply, None);
        reply.state = NoteState::Pasted;
        board.post(reply);
    }
    assert_eq!((board.notes[0].kind, board.notes.len()), (NoteKind::FailedChecks, 201));
}
