use std::sync::Mutex;

use towpath_handoff::{Manner, Recipient};
use towpath_host::tmux::{Multiplexer, Pane, TmuxError, Window};
use towpath_provider_claude::ClaudeProvider;
use towpath_session_model::Screen;

/// Shows the next of its composers after each key or paste. With none, it takes no input.
struct Client {
    composers: Vec<&'static str>,
    typed: Mutex<Vec<String>>,
}

impl Multiplexer for Client {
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
        let (rule, composer) =
            ("─".repeat(40), self.composers.get(self.typed.lock().unwrap().len()));
        Ok(composer.map(|composer| Screen::parse(&format!("{rule}\n{composer}\n{rule}"), (2, 1))))
    }

    fn paste(&self, _: &Pane, text: &str) -> Result<(), TmuxError> {
        self.typed.lock().unwrap().push(text.to_owned());
        Ok(())
    }

    fn press_enter(&self, pane: &Pane) -> Result<(), TmuxError> {
        self.paste(pane, "Enter")
    }
}

#[test]
fn enter_is_pressed_only_on_a_note_that_went_into_an_empty_composer() {
    let (empty, draft, dialog) = ("❯ ", "❯ draft", " Do you want to proceed?");
    for (manner, composers, expected) in [
        (Manner::Send, vec![empty, draft, empty], r#"Ok(Sent) ["note", "Enter"]"#),
        (Manner::Send, vec![empty, dialog], r#"Ok(Pasted) ["note"]"#),
        (Manner::Send, vec![draft], "Err(Draft) []"),
        (Manner::Send, vec![], "Err(NoComposer) []"),
        (Manner::Paste, vec![empty, draft], r#"Ok(Pasted) ["note"]"#),
        (Manner::Paste, vec![draft], "Err(Draft) []"),
        (Manner::Append, vec![draft, draft], r#"Ok(Pasted) ["note"]"#),
        (Manner::Append, vec![dialog], "Err(NoComposer) []"),
    ] {
        let client = Client { composers, typed: Mutex::default() };
        let (pane, provider) =
            (Pane::new("%1", "work".parse().unwrap(), 7, 1), ClaudeProvider::at("/none"));
        let state = Recipient::new(&client, &pane, &provider).take("note", manner);
        assert_eq!(format!("{state:?} {:?}", client.typed.lock().unwrap()), expected);
    }
}
