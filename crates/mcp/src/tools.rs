//! The tools, and how each is described and called.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use towpath::index::{DialogueError, LookupError, SearchError};
use towpath::model::{is_unsafe_character, mask_secrets};
use towpath::{Error, Towpath};

use crate::Open;

/// An error may repeat what it was given.
const ERROR_CHARS: usize = 600;

pub(crate) static TOOLS: [&dyn AnyTool; 7] = [
    &Call {
        name: "who",
        description: "Find the agent sessions behind a line, a file, a commit, a branch or a pull request. For PATH:LINE it gives \
                      the prompt that led to the line, and the turn to read on from with read_session.",
        answer: Towpath::recall_authors,
    },
    &Call {
        name: "read_session",
        description: "Read a session's conversation: a range of turns, its end, or the part around some text.",
        answer: Towpath::recall_dialogue,
    },
    &Call {
        name: "search_sessions",
        description: "Find this project's agent sessions by what was said, run or printed in them.",
        answer: Towpath::recall_matches,
    },
    &Call {
        name: "list_sessions",
        description: "List this project's agent sessions, the most recently active first.",
        answer: Towpath::recall_sessions,
    },
    &Call {
        name: "show_session",
        description: "Show what a session was asked, where it stopped, and its commits, pull requests and changed files.",
        answer: Towpath::recall_session,
    },
    &Call {
        name: "list_branches",
        description: "Show how each worktree's branch stands: against its base, against the others, and in its pull request.",
        answer: Towpath::recall_branches,
    },
    &Call {
        name: "list_pull_requests",
        description: "List the user's pull requests and reviews in this project, as last fetched, with checks and whose turn it is.",
        answer: Towpath::recall_pulls,
    },
];

pub(crate) trait AnyTool: Sync {
    fn name(&self) -> &'static str;
    fn describe(&self) -> Tool;
    /// A failure is a result too, so that the model can mend its request.
    fn call(&self, open: &Open, arguments: JsonObject) -> CallToolResult;
}

struct Call<Request, Answer> {
    name: &'static str,
    description: &'static str,
    answer: fn(&Towpath, &Request) -> Result<Answer, Error>,
}

impl<Request: DeserializeOwned + JsonSchema, Answer: Serialize + JsonSchema> AnyTool
    for Call<Request, Answer>
{
    fn name(&self) -> &'static str {
        self.name
    }

    fn describe(&self) -> Tool {
        let annotations = ToolAnnotations::new()
            .read_only(true)
            .destructive(false)
            .idempotent(true)
            .open_world(false);
        Tool::new(self.name, self.description, input_schema::<Request>())
            .with_raw_output_schema(Arc::new(schema::<Answer>(
                SchemaSettings::draft2020_12().for_serialize(),
            )))
            .with_annotations(annotations)
    }

    fn call(&self, open: &Open, arguments: JsonObject) -> CallToolResult {
        let answer = || {
            let request = parse(arguments)?;
            let answer = open()
                .and_then(|towpath| (self.answer)(&towpath, &request))
                .map_err(|error| explain(&error))?;
            Ok(serde_json::to_value(answer).expect("an answer is plain data"))
        };
        answer().map_or_else(|message: String| failure(&message), CallToolResult::structured)
    }
}

/// Not every client follows references.
fn schema<T: JsonSchema>(settings: SchemaSettings) -> JsonObject {
    let settings = settings.with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    let mut object = std::mem::take(schema.ensure_object());
    object.remove("title");
    object
}

fn input_schema<Request: JsonSchema>() -> JsonObject {
    let mut schema = schema::<Request>(SchemaSettings::draft2020_12());
    schema.insert("additionalProperties".to_owned(), false.into());
    schema
}

/// An argument with a wrong name must not be dropped in silence, and serde cannot refuse one beside flattened fields.
fn parse<Request: DeserializeOwned + JsonSchema>(
    mut arguments: JsonObject,
) -> Result<Request, String> {
    let schema = input_schema::<Request>();
    let known = schema["properties"].as_object().expect("a request has fields");
    let names = || Vec::from_iter(known.keys().map(String::as_str)).join(", ");
    if let Some(unknown) = arguments.keys().find(|name| !known.contains_key(*name)) {
        return Err(format!("there is no argument `{unknown:.40}`; the arguments are {}", names()));
    }
    arguments.retain(|_, value| !value.is_null());
    serde_json::from_value(Value::Object(arguments))
        .map_err(|error| format!("the arguments cannot be used: {error}"))
}

/// The facade's hints are for a person at a terminal.
fn explain(error: &Error) -> String {
    let hint = match error {
        Error::Lookup(LookupError::NotFound { .. }) => {
            "; list_sessions and search_sessions give the ids of those that can be read from here"
        }
        Error::Lookup(LookupError::Ambiguous { .. }) => "; give more of its id",
        Error::Search(SearchError::ContentOff) | Error::Dialogue(DialogueError::ContentOff) => {
            "; that is the user's setting"
        }
        _ => "",
    };
    format!("{error}{hint}")
}

fn failure(message: &str) -> CallToolResult {
    let plain = message.replace(is_unsafe_character, " ");
    CallToolResult::error(vec![ContentBlock::text(String::from_iter(
        mask_secrets(&plain).chars().take(ERROR_CHARS),
    ))])
}
