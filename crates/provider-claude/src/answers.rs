//! What a person says inside a tool's result: why they refused a call, or how they answered a question.

use serde::Deserialize;
use towpath_session_model::Text;
use towpath_session_model::json::{Members, TextOr};

use crate::record::ToolUseResult;

const BEFORE_REASON: [&str; 2] = ["the user said:", "the following reason for the rejection:"];
const AFTER_REASON: &str = "\n\nNote: The user's next message may contain";
/// What the client says in the user's name when they pick "chat about this".
const CANNED_REASON: &str = "The user wants to clarify these questions.";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Question<'a> {
    #[serde(borrow)]
    options: Vec<Choice<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice<'a> {
    #[serde(borrow)]
    label: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotation<'a> {
    #[serde(borrow)]
    notes: Text<'a>,
}

/// The words that were typed into a refusal, whose result is `text`.
pub(crate) fn reason(text: &str) -> Option<&str> {
    let first_line = text.lines().next()?;
    let start = BEFORE_REASON.iter().find_map(|lead| Some(first_line.find(lead)? + lead.len()))?;
    let reason = text[start..].split(AFTER_REASON).next()?.trim();
    (!reason.is_empty() && !reason.starts_with(CANNED_REASON)).then_some(reason)
}

/// The answers to `AskUserQuestion`.
#[derive(Default)]
pub(crate) struct Answers {
    /// Those that the model had offered.
    pub(crate) picked: Vec<String>,
    pub(crate) typed: Vec<String>,
}

impl Answers {
    pub(crate) fn of(result: &ToolUseResult<'_>) -> Self {
        let mut answers = Self::default();
        if result.answers.is_null() {
            return answers;
        }
        let questions: Vec<Question<'_>> = result.questions.read();
        let choices = questions.iter().flat_map(|question| &question.options);
        let labels = Vec::from_iter(choices.map(|choice| choice.label.decode()));
        for (_, answer) in result.answers.read::<Members<'_, TextOr<'_, Text<'_>>>>().0 {
            for text in answer.items.into_iter().chain([answer.text]) {
                answers.add(&text.decode(), &labels);
            }
        }
        for (_, annotation) in result.annotations.read::<Members<'_, Annotation<'_>>>().0 {
            answers
                .typed
                .extend(annotation.notes.non_empty().map(|notes| notes.decode().into_owned()));
        }
        answers
    }

    /// Several choices are joined by commas, with anything typed last.
    fn add(&mut self, mut answer: &str, labels: &[impl AsRef<str>]) {
        while !answer.is_empty() {
            let picks = labels.iter().map(AsRef::as_ref).filter_map(|label| {
                let rest = answer.strip_prefix(label).filter(|_| !label.is_empty())?;
                Some((label, if rest.is_empty() { rest } else { rest.strip_prefix(", ")? }))
            });
            let Some((label, rest)) = picks.max_by_key(|(label, _)| label.len()) else {
                return self.typed.push(answer.to_owned());
            };
            self.picked.push(label.to_owned());
            answer = rest;
        }
    }
}
