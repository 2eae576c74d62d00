//! The one call that asks a model.

use std::path::Path;
use std::time::Duration;

use towpath_agent_messages::DialogueEnds;
use towpath_session_index::Description;
use towpath_session_model::{Harness, ResumeRequest, ResumeSpec, Session, SessionQuery};

use super::Towpath;
use crate::Error;
use crate::documents::{SCHEMA_VERSION, Summarize};

/// Which model writes a summary. The default is what the configuration says.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SummaryOptions {
    /// Ask through this harness, rather than the configured command or the session's own harness.
    pub harness: Option<Harness>,
    /// Give up after this long.
    pub timeout: Option<Duration>,
}

impl Towpath {
    /// What [`summarize`](Self::summarize) would send. This calls no model.
    pub fn summary_prompt(&self, session: impl Into<SessionQuery>) -> Result<Summarize, Error> {
        let (Description { session, warnings, .. }, prompt) = self.describe_for_model(session)?;
        let prompt = Some(prompt);
        Ok(Summarize { schema_version: SCHEMA_VERSION, session, prompt, summary: None, warnings })
    }

    /// Has a model summarize a session, and stores the answer. On failure the earlier one stays.
    pub fn summarize(
        &self,
        session: impl Into<SessionQuery>,
        options: &SummaryOptions,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Summarize, Error> {
        let (Description { session, evidence, warnings, .. }, prompt) =
            self.describe_for_model(session)?;
        // In an empty folder, the harness finds no project's instructions, settings or hooks.
        let folder =
            tempfile::Builder::new().prefix("towpath-").tempdir().map_err(Error::Scratch)?;
        let command = self.model_command(&session, options, folder.path())?;
        self.summaries.check_writable(&session)?;
        let timeout = options.timeout.unwrap_or(self.config.summary.timeout());
        let answer =
            towpath_agent_messages::ask(&self.programs, &command, &prompt, timeout, is_cancelled)?;
        let summary =
            self.summaries.save((&session, &evidence), &answer, &command.argv[0], self.now())?;
        let summary = Some(summary);
        Ok(Summarize { schema_version: SCHEMA_VERSION, session, prompt: None, summary, warnings })
    }

    fn describe_for_model(
        &self,
        session: impl Into<SessionQuery>,
    ) -> Result<(Description, String), Error> {
        let query = self.resolve(session);
        self.look(|snapshot, open| {
            let mut dialogue = DialogueEnds::default();
            snapshot.read_dialogue(&query, &mut |message| dialogue.push(message))?;
            let mut description = snapshot.describe(query)?;
            let prompt = towpath_agent_messages::summary_prompt(
                &description.session,
                &description.evidence,
                &dialogue,
            );
            description.warnings = [open.warnings(), description.warnings].concat();
            Ok((description, prompt))
        })
    }

    fn model_command(
        &self,
        session: &Session,
        options: &SummaryOptions,
        cwd: &Path,
    ) -> Result<ResumeSpec, Error> {
        let config = &self.config.summary;
        if options.harness.is_none() && !config.command.is_empty() {
            return Ok(ResumeSpec::new(
                config.command.iter().map(String::as_str),
                &ResumeRequest::new(cwd),
            ));
        }
        let chosen = options.harness.as_ref().or(config.harness.as_ref());
        let mut providers: Vec<_> = self.catalog.providers().collect();
        providers.retain(|provider| chosen.is_none_or(|harness| provider.harness() == *harness));
        providers.sort_by_key(|provider| provider.harness() != session.harness);
        let mut commands = providers.into_iter().filter_map(|provider| provider.one_shot(cwd));
        let is_installed = |command: &ResumeSpec| {
            command.argv.first().is_some_and(|name| self.programs.find(name).is_some())
        };
        commands.find(is_installed).ok_or_else(|| Error::NoModel { harness: chosen.cloned() })
    }
}
