use std::pin::pin;
use std::task::{Context, Waker};

use pollster::block_on;
use proptest::prelude::*;
use serde_json::{Value, json};
use towpath_prompt_state::{Record, RegisterError, Secrets, Section, SectionError, StateLog};

use super::*;

/// It stands for the session and for its log, and lists what happens to either.
#[derive(Clone, Default)]
struct Story {
    events: Arc<Mutex<Vec<String>>>,
    records: Arc<Mutex<Vec<Record>>>,
    fails_at: Option<&'static str>,
    hangs: bool,
}

impl Story {
    fn tell(&self, event: &str) -> io::Result<()> {
        self.events.lock().unwrap().push(event.to_owned());
        if self.fails_at.is_some_and(|start| event.starts_with(start)) {
            Err(io::Error::other("no"))
        } else {
            Ok(())
        }
    }

    fn told(&self) -> String {
        self.events.lock().unwrap().join(", ")
    }

    fn run(&self, prompt: &Prompt<Self>, state: &mut State<Self>) -> Result<String, PrepareError> {
        block_on(prompt.prepare(self, state, &|| false))
    }
}

impl StateLog for Story {
    async fn load(&self) -> io::Result<Vec<Record>> {
        self.tell("load").map(|()| self.records.lock().unwrap().clone())
    }

    async fn append(&self, record: &Record) -> io::Result<()> {
        self.tell("save")?;
        self.records.lock().unwrap().push(record.clone());
        if self.hangs { std::future::pending().await } else { Ok(()) }
    }
}

struct Returns(&'static str, Option<Value>);

impl Section<Story> for Returns {
    type State = Value;

    fn text(&self, story: &Story) -> String {
        story.tell(&format!("text {}", self.0)).map(|()| self.0.to_owned()).unwrap()
    }

    async fn prepare(
        &self,
        story: &Story,
        saved: Option<Value>,
    ) -> Result<Option<Value>, SectionError> {
        story.tell(&format!("prepare {} {}", self.0, saved.unwrap_or_default()))?;
        Ok(self.1.clone())
    }
}

fn prompt(sections: impl IntoIterator<Item = Returns>) -> Prompt<Story> {
    let mut prompt = Prompt::new();
    sections.into_iter().for_each(|section| prompt.add(section.0, section).unwrap());
    prompt
}

#[test]
fn a_part_that_prepares_needs_an_id_of_its_own() {
    let mut prompt = prompt([Returns("a", None)]);
    prompt.add_text("a", |_| String::new());
    prompt.add_text("", |_| String::new());
    assert_eq!(prompt.add("", Returns("", None)), Err(RegisterError::NoId));
    assert_eq!(prompt.add("a", Returns("a", None)), Err(RegisterError::Taken("a".into())));
}

#[test]
fn sections_come_in_order_with_their_parts_together_and_nothing_for_empty_text() {
    let story = Story::default();
    let mut prompt = prompt([Returns("z", None), Returns("a", None)]);
    for (id, text) in [("empty", ""), ("z", "more"), ("a", ""), ("last", "end")] {
        prompt.add_text(id, |_| text.to_owned());
    }
    assert_eq!(story.run(&prompt, &mut State::new(story.clone())).unwrap(), "z\nmore\n\na\n\nend");
    assert_eq!(story.told(), "load, prepare z null, prepare a null, text z, text a");
}

#[test]
fn a_change_is_saved_once_before_the_text_and_is_given_back_each_time() {
    let story = Story::default();
    let changing = prompt([Returns("a", Some(json!({"key": "hunter2"})))]);
    let mut state = State::new(story.clone());
    state.set_secrets(Secrets::new(["hunter2"]));
    for prompt in [&changing, &changing, &prompt([Returns("a", None)])] {
        story.run(prompt, &mut state).unwrap();
    }
    let again = r#"prepare a {"key":"[redacted]"}, text a"#;
    assert_eq!(story.told(), format!("load, prepare a null, save, text a, {again}, {again}"));
}

#[test]
fn a_state_that_is_no_object_is_an_error() {
    for value in [json!([]), json!("text"), json!(null)] {
        let story = Story::default();
        let error = story.run(&prompt([Returns("a", Some(value))]), &mut State::new(story.clone()));
        assert!(
            matches!(error, Err(PrepareError::Malformed { .. })) && !story.told().contains("save")
        );
    }
}

#[test]
fn secrets_go_from_keys_and_strings_at_any_depth_longest_first() {
    let story = Story::default();
    let nested = json!({"a": [{"key-1": "key-1-long", "key-2": 7}]});
    let mut state = State::new(story.clone());
    state.set_secrets(Secrets::new(["key-1", "", "key-1-long", "key-2"]));
    story.run(&prompt([Returns("a", Some(nested))]), &mut state).unwrap();
    let saved = serde_json::to_value(&story.records.lock().unwrap()[0]).unwrap();
    assert_eq!(
        saved["state"],
        json!({"a": [{"[redacted]": "[redacted]", "[redacted][redacted]": 7}]})
    );
}

proptest! {
    #![proptest_config(towpath_testkit::seeded(500))]

    #[test]
    fn no_secret_is_left_or_made_by_the_marker(secrets in prop::collection::vec(r"[\[\]redx█]{1,3}|a\[redacted\]a", 1..5), text in r"[\[\]redx█]{0,30}") {
        let redactor = Secrets::new(&secrets);
        let redacted = redactor.redact(&text);
        let marker = Secrets::new(&secrets).redact(secrets.iter().max_by_key(|secret| secret.len()).unwrap());
        prop_assert!(secrets.iter().all(|secret| !redacted.contains(secret) && !secret.contains(&marker)), "{redacted}");
    }
}

#[test]
fn a_failure_or_a_cancellation_at_any_step_blocks_the_request() {
    let prompt = prompt([Returns("a", Some(json!({})))]);
    for (step, reached) in [
        ("load", "load"),
        ("prepare", "load, prepare a null"),
        ("save", "load, prepare a null, save"),
    ] {
        let story = Story { fails_at: Some(step), ..Story::default() };
        story.run(&prompt, &mut State::new(story.clone())).unwrap_err();
        assert_eq!(story.told(), reached);

        let story = Story::default();
        let error = block_on(
            prompt.prepare(&story, &mut State::new(story.clone()), &|| story.told().contains(step)),
        );
        assert!(
            matches!(error, Err(PrepareError::Cancelled)) && story.told() == reached,
            "{}",
            story.told()
        );
    }
}

#[test]
fn after_a_save_that_was_dropped_half_way_the_log_is_read_again() {
    fn sendable<F: Send>(future: F) -> F {
        future
    }
    let story = Story { hangs: true, ..Story::default() };
    let prompt = prompt([Returns("a", Some(json!({})))]);
    let mut state = State::new(story.clone());
    assert!(
        pin!(sendable(prompt.prepare(&story, &mut state, &|| false)))
            .poll(&mut Context::from_waker(Waker::noop()))
            .is_pending()
    );
    story.run(&prompt, &mut state).unwrap();
    assert_eq!(story.told(), "load, prepare a null, save, load, prepare a {}, text a");
}
