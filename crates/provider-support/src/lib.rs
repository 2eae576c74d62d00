//! What Towpath's providers have in common. This crate is a part of them, and any of it may change.
//!
//! A decoder tells a [`Report`] which [`Tool`] a record calls, and that makes the events. [`Clients`]
//! works out which sessions are running for a harness that marks few or none. A [`Store`] is a harness's
//! folder with the variables that lead its client there.

mod clients;
#[cfg(feature = "database")]
pub mod database;
pub mod patch;
mod report;
pub mod state;
mod store;

pub use clients::{Clients, Reach, is_only_client_of, option_value};
pub use report::{Report, Tool, joined, outcome_of_exit, time_of_millis};
pub use store::Store;

/// Who makes a model, as models.dev names them, for a harness that can use anyone's.
pub fn model_maker(model: &str) -> Option<&'static str> {
    let makers = [("claude-", "anthropic"), ("gpt-", "openai"), ("gemini-", "google")];
    makers.into_iter().find(|(start, _)| model.starts_with(start)).map(|(_, maker)| maker)
}
