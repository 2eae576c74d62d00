//! What a person types in answer to `request_user_input`, which is stored as that tool's result.

use serde::{Deserialize, Serialize};
use towpath_session_model::Text;
use towpath_session_model::json::{Json, Members};

use crate::record::Payload;

/// What sets typed words apart from a choice that the model offered.
const TYPED_PREFIX: &str = "user_note: ";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request<'a> {
    #[serde(borrow)]
    questions: Vec<Question<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Question<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    #[serde(alias = "isSecret")]
    is_secret: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response<'a> {
    #[serde(borrow)]
    answers: Members<'a, Answer<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer<'a> {
    #[serde(borrow)]
    answers: Vec<Text<'a>>,
}

/// The questions that wait for an answer.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Asking {
    call: String,
    /// The ids of those that ask for a secret, whose answers are never reported.
    secret: Vec<String>,
}

impl Asking {
    pub(crate) fn of(call: &Payload<'_>) -> Self {
        let arguments = call.arguments.text().decode();
        let request: Request<'_> = Json::from(&*arguments).read();
        let secret = request.questions.iter().filter(|question| question.is_secret);
        Self {
            call: call.call_id.decode().into_owned(),
            secret: secret.map(|question| question.id.decode().into_owned()).collect(),
        }
    }

    /// Whether this is the result of the call, and has a secret in it.
    pub(crate) fn has_secret_in(&self, result: &Payload<'_>) -> bool {
        !self.secret.is_empty() && self.call.as_bytes() == result.call_id.as_written()
    }

    /// The words that were typed, if this is the result of the call.
    pub(crate) fn typed_in(&self, result: &Payload<'_>) -> Option<String> {
        if self.call.is_empty() || self.call.as_bytes() != result.call_id.as_written() {
            return None;
        }
        let output = result.output.text.decode();
        let response: Response<'_> = Json::from(&*output).read();
        let mut typed = Vec::new();
        for (question, answer) in response.answers.0 {
            if !self.secret.iter().any(|id| *id == question.decode()) {
                let texts = answer.answers.iter().map(|text| text.decode());
                typed.extend(
                    texts.filter_map(|text| text.strip_prefix(TYPED_PREFIX).map(str::to_owned)),
                );
            }
        }
        (!typed.is_empty()).then(|| typed.join("\n"))
    }
}
