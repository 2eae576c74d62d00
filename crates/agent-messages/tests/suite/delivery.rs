use std::sync::Mutex;

use towpath_agent_messages::{Board, DeliveryMode, Note, NoteKind, NoteState, Recipient};
use towpath_platform::tmux::{Multiplexer, Pane, TmuxError, Window};
use towpath_provider_claude::ClaudeProvider;
use towpath_session_model::Screen;

/// Shows the next of its composers after each key or paste. With none, it takes no input.
struct Client {
    composers: Vec<&'static str>,
    typed: Mutex<Vec<String>>,
}

impl Multiplexer for Client {
    fn servers(&self) -> Vec<towpath_platform::tmux::Server> {
        Vec::new()
    }

    fn panes(&self) -> Result<Vec<Pane>, TmuxError> {
        unreachable!("the pane is given")
    }

    fn open(&self, _: &Window) -> Result<Pane, TmuxError> {
        unreachable!("the pane is given")
    }

    fn mark(&self, _: &Pane, _: &str) -> Result<(), TmuxError> {
        unreachable!("nothing here marks a pane")
    }

    fn screen(&self, _: &Pane) -> Result<Option<Screen>, TmuxError> {
        let rule = "─".repeat(40);
        let composer = self.composers.get(self.typed.lock().unwrap().len());
        Ok(composer.map(|composer| {
            let cursor =
                (composer.lines().last().unwrap().chars().count(), composer.lines().count());
            Screen::parse(&format!("{rule}\n{composer}\n{rule}"), cursor)
        }))
    }

    fn paste(&self, _: &Pane, text: &str) -> Result<(), TmuxError> {
        self.typed.lock().unwrap().push(text.to_owned());
        Ok(())
    }

    fn press_backspace(&self, pane: &Pane, times: usize) -> Result<(), TmuxError> {
        self.paste(pane, &format!("{times} back"))
    }

    fn press_enter(&self, pane: &Pane) -> Result<(), TmuxError> {
        self.paste(pane, "Enter")
    }
}

#[test]
fn enter_is_pressed_only_on_a_note_that_went_into_an_empty_composer() {
    let empty = "❯ ";
    let draft = "❯ draft";
    let dialog = " Do you want to proceed?";
    for (mode, composers, expected) in [
        (DeliveryMode::Send, vec![empty, draft, empty], r#"Ok(Sent) ["note", "Enter"]"#),
        (DeliveryMode::Send, vec![empty, dialog], r#"Ok(Pasted) ["note"]"#),
        (DeliveryMode::Send, vec![draft], "Err(Draft) []"),
        (DeliveryMode::Send, vec![], "Err(NoComposer) []"),
        (DeliveryMode::Paste, vec![empty, "❯ note"], r#"Ok(Pasted) ["note"]"#),
        (DeliveryMode::Paste, vec![draft], "Err(Draft) []"),
        (DeliveryMode::Append, vec![draft, draft], r#"Ok(Pasted) ["note"]"#),
        (DeliveryMode::Append, vec![dialog], "Err(NoComposer) []"),
    ] {
        let client = Client { composers, typed: Mutex::default() };
        let pane = Pane::new("%1", "work".parse().unwrap(), 7, 1);
        let provider = ClaudeProvider::at("/none");
        let state = Recipient::new(&client, &pane, &provider)
            .take("note", mode, None)
            .map(|done| done.state);
        assert_eq!(format!("{state:?} {:?}", client.typed.lock().unwrap()), expected);
    }
}

/// Posts a note, hands it to a client that shows these composers, and returns what was typed.
fn hand_over(
    board: &mut Board,
    text: &str,
    mode: DeliveryMode,
    composers: &[&'static str],
) -> String {
    let mut note =
        Note::new(NoteKind::Reply, text.to_owned(), towpath_testkit::START.parse().unwrap());
    note.session = "claude:e721".parse().ok();
    board.post(note);
    let client = Client { composers: composers.to_vec(), typed: Mutex::default() };
    let pane = Pane::new("%1", "work".parse().unwrap(), 7, 1);
    let place = board.notes.len() - 1;
    let provider = ClaudeProvider::at("/none");
    let earlier = board.replaceable(place, mode);
    board.record(place, Recipient::new(&client, &pane, &provider).take(text, mode, earlier));
    client.typed.into_inner().unwrap().join(", ")
}

#[test]
fn only_an_untouched_paste_of_its_own_is_replaced() {
    let empty = "❯ ";
    let label = "❯ [Pasted text #1 +5 lines]";
    for (pasted, later, typed) in [
        (label, label, "1 back, new, Enter"),
        ("❯ old\n  note", "❯ old note", "8 back, new, Enter"),
        (label, "❯ [Pasted text #1 +5 lines] and mine", ""),
        (label, "❯ [Pasted text #1 +5 lines] ", ""),
        (label, "❯ [Pasted text #2 +5 lines]", ""),
        ("❯ old note", "❯ my old note", ""),
        ("❯ old note typed", "❯ old note typed", ""),
    ] {
        let mut board = Board::default();
        hand_over(&mut board, "old\nnote", DeliveryMode::Paste, &[empty, pasted]);
        assert_eq!(
            hand_over(&mut board, "new", DeliveryMode::Send, &[later, empty, "❯ new", empty]),
            typed
        );
        let is_erased = board.notes[0].state == NoteState::Waiting;
        assert_eq!(is_erased, !typed.is_empty(), "{later}");
    }
}

#[test]
fn a_paste_that_still_holds_gives_way_only_to_a_note_that_is_sent() {
    let mut board = Board::default();
    let composers = ["❯ old", "❯ ", "❯ new"];
    hand_over(&mut board, "old", DeliveryMode::Paste, &["❯ ", "❯ old"]);
    assert_eq!(hand_over(&mut board, "new", DeliveryMode::Paste, &composers), "");
    board.notes.clear();
    assert_eq!(hand_over(&mut board, "new", DeliveryMode::Paste, &composers), "3 back, new");
}
