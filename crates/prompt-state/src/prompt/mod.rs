//! Preparing a system prompt, and saving what it depends on before it is sent.

mod jsonl;
mod secrets;
mod state;

use std::io;
use std::pin::Pin;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use jsonl::JsonlLog;
pub use secrets::Secrets;
pub use state::{Record, State, StateLog};

/// Why a section could not be prepared.
pub type SectionError = Box<dyn std::error::Error + Send + Sync>;

type Object = serde_json::Map<String, Value>;
type Preparing<'a> =
    Pin<Box<dyn Future<Output = Result<Option<Object>, PrepareError>> + Send + 'a>>;

/// A part of the prompt, for sessions of type `S`, that has work to do before each request.
pub trait Section<S>: Send + Sync {
    /// What it remembers for each session. It must serialize as a JSON object.
    type State: Serialize + DeserializeOwned + Send;

    /// Its text, from what `prepare` left in the session. This must do no I/O.
    fn text(&self, session: &S) -> String;

    /// Gets a copy of what was last saved, and returns what to save, or none for no change. It may be
    /// run twice for one request. An error blocks the request.
    fn prepare(
        &self,
        session: &S,
        saved: Option<Self::State>,
    ) -> impl Future<Output = Result<Option<Self::State>, SectionError>> + Send;
}

/// A section was not added.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RegisterError {
    /// Its state would have no name.
    #[error("a section that prepares needs an id")]
    NoId,
    /// Two sections would share one state.
    #[error("section {0:?} already has a part that prepares")]
    Taken(String),
}

/// Why a request must not go out.
#[derive(Debug, thiserror::Error)]
pub enum PrepareError {
    /// The log cannot be read.
    #[error("the prompt's state cannot be loaded: {0}")]
    Load(#[source] io::Error),
    /// The log cannot be written.
    #[error("the prompt's state cannot be saved: {0}")]
    Save(#[source] io::Error),
    /// What a section saved or returned is not a state of its type, or not an object.
    #[error("the state of section {id:?} is malformed: {source}")]
    Malformed {
        /// The section.
        id: String,
        /// What is wrong.
        source: serde_json::Error,
    },
    /// A section failed.
    #[error("section {id:?} cannot be prepared: {source}")]
    Section {
        /// The section.
        id: String,
        /// Its reason.
        source: SectionError,
    },
    /// The caller asked to stop.
    #[error("interrupted")]
    Cancelled,
}

/// The sections of a system prompt. It holds nothing of any session, so all can share one.
pub struct Prompt<S> {
    parts: Vec<(String, Part<S>)>,
}

enum Part<S> {
    Text(Box<dyn Fn(&S) -> String + Send + Sync>),
    Stateful(Box<dyn Untyped<S>>),
}

/// A [`Section`] whose state is JSON.
trait Untyped<S>: Send + Sync {
    fn render(&self, session: &S) -> String;
    fn run<'a>(&'a self, id: &'a str, session: &'a S, saved: Option<Object>) -> Preparing<'a>;
}

impl<S: Sync, T: Section<S>> Untyped<S> for T {
    fn render(&self, session: &S) -> String {
        self.text(session)
    }

    fn run<'a>(&'a self, id: &'a str, session: &'a S, saved: Option<Object>) -> Preparing<'a> {
        Box::pin(async move {
            let malformed = |source| PrepareError::Malformed { id: id.to_owned(), source };
            let saved = saved
                .map(|saved| serde_json::from_value(Value::Object(saved)))
                .transpose()
                .map_err(malformed)?;
            let state = self
                .prepare(session, saved)
                .await
                .map_err(|source| PrepareError::Section { id: id.to_owned(), source })?;
            state
                .map(|state| serde_json::to_value(state).and_then(serde_json::from_value))
                .transpose()
                .map_err(malformed)
        })
    }
}

impl<S> Default for Prompt<S> {
    fn default() -> Self {
        Self { parts: Vec::new() }
    }
}

impl<S: Sync> Prompt<S> {
    /// One with no section.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds text that needs no preparation. Parts with one id make one section, where the first is.
    pub fn add_text(&mut self, id: &str, text: impl Fn(&S) -> String + Send + Sync + 'static) {
        self.parts.push((id.to_owned(), Part::Text(Box::new(text))));
    }

    /// Adds a part that prepares. Its state is saved under the id, so an id can have only one.
    pub fn add(
        &mut self,
        id: &str,
        section: impl Section<S> + 'static,
    ) -> Result<(), RegisterError> {
        if id.is_empty() {
            return Err(RegisterError::NoId);
        }
        if self
            .parts
            .iter()
            .any(|(section, part)| section == id && matches!(part, Part::Stateful(_)))
        {
            return Err(RegisterError::Taken(id.to_owned()));
        }
        self.parts.push((id.to_owned(), Part::Stateful(Box::new(section))));
        Ok(())
    }

    /// Prepares each section in turn, saves what has changed, and returns the prompt. Call it before every
    /// model request and before a compaction, and send nothing unless it succeeds.
    pub async fn prepare(
        &self,
        session: &S,
        state: &mut State<impl StateLog>,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<String, PrepareError> {
        let go_on = || if is_cancelled() { Err(PrepareError::Cancelled) } else { Ok(()) };
        for (id, part) in &self.parts {
            let Part::Stateful(section) = part else { continue };
            let saved = state.section(id).await?;
            go_on()?;
            let changed = section.run(id, session, saved).await?;
            go_on()?;
            if let Some(changed) = changed {
                state.save(id, changed).await?;
            }
        }
        go_on().map(|()| self.render(session))
    }

    fn render(&self, session: &S) -> String {
        let mut sections: Vec<(&str, Vec<String>)> = Vec::new();
        for (id, part) in &self.parts {
            let text = match part {
                Part::Text(text) => text(session),
                Part::Stateful(section) => section.render(session),
            };
            let text = Some(text).filter(|text| !text.trim().is_empty());
            match sections.iter_mut().find(|(section, _)| section == id) {
                Some((_, texts)) => texts.extend(text),
                None => sections.push((id, Vec::from_iter(text))),
            }
        }
        let sections = sections.iter().filter(|(_, texts)| !texts.is_empty());
        Vec::from_iter(sections.map(|(_, texts)| texts.join("\n"))).join("\n\n")
    }
}
