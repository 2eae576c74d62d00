//! Counting tokens from `token_count` events, which repeat, and whose running total cannot be relied on.

use serde::{Deserialize, Serialize};
use towpath_session_model::json::Json;
use towpath_session_model::{ContextFill, Event, ModelCall, Observer, Text, Timestamp, Usage};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct TokenInfo<'a> {
    #[serde(borrow)]
    total_token_usage: Tokens<'a>,
    last_token_usage: Tokens<'a>,
    model_context_window: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens<'a> {
    #[serde(borrow)]
    input_tokens: Json<'a>,
    cached_input_tokens: Json<'a>,
    cache_write_input_tokens: Json<'a>,
    output_tokens: Json<'a>,
    total_tokens: Json<'a>,
}

impl Tokens<'_> {
    fn usage(&self) -> Usage {
        Usage::with_cache_in_input(
            self.input_tokens.count(),
            self.output_tokens.count(),
            self.cached_input_tokens.count(),
            self.cache_write_input_tokens.count(),
        )
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TokenCounter {
    model: String,
    /// The running total in the last event, even one that was copied from a parent.
    total: Option<Usage>,
    /// A fork repeats its parent's last count until its own model has answered.
    pub(crate) awaits_first_answer: bool,
}

impl TokenCounter {
    pub(crate) fn set_model(&mut self, model: Text<'_>) {
        model.decode().as_ref().clone_into(&mut self.model);
    }

    pub(crate) fn inherit(&mut self, info: &TokenInfo<'_>) {
        self.total = Some(info.total_token_usage.usage());
    }

    pub(crate) fn count(
        &mut self,
        info: &TokenInfo<'_>,
        at: Option<Timestamp>,
        observer: &mut dyn Observer,
    ) {
        let total = info.total_token_usage.usage();
        let is_new = match self.total.replace(total) {
            Some(before) => before != total,
            None => !self.awaits_first_answer,
        };
        let usage = info.last_token_usage.usage();
        if is_new {
            let id = format!("{} {}", at.map_or(0, Timestamp::unix_millis), total.total());
            let call =
                ModelCall { id: id.as_str().into(), model: self.model.as_str().into(), usage };
            observer.observe(at, Event::Used(call));
        }
        let mut fill = ContextFill::after(usage, info.model_context_window.count());
        // After compaction this is all that the event has.
        fill.tokens = fill.tokens.max(info.last_token_usage.total_tokens.count());
        observer.observe(at, Event::Filled(Some(fill).filter(|fill| fill.tokens > 0)));
    }
}
