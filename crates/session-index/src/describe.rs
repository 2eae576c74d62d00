//! One session in full.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_git_evidence::{Evidence, LineCounts, Rival, Trail};
use towpath_session_model::{Session, SessionQuery, Warning, WarningKind};

use crate::digest::Turn;
use crate::{LookupError, Snapshot};

/// One session, and all that is known of it.
#[derive(Clone, Debug)]
pub struct Description {
    /// The session.
    pub session: Session,
    /// The last thing that was said in it.
    pub last_exchange: Exchange,
    /// What it did.
    pub evidence: Evidence,
    /// The problems with its files, the cache or saved history.
    pub warnings: Vec<Warning>,
}

/// The last thing that was said in a session.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Exchange {
    /// The first 2,000 characters of the last prompt.
    pub prompt: Option<String>,
    /// The first 2,000 characters of the model's last message after that prompt.
    pub reply: Option<String>,
    /// The tools that were called in the last turn and have not answered.
    pub unanswered_tools: Vec<String>,
}

impl Snapshot<'_> {
    /// The same as [`describe`](Self::describe), with its lines counted. That may take a pass over its files.
    pub fn describe_with_lines(
        &self,
        query: impl Into<SessionQuery>,
    ) -> Result<Description, LookupError> {
        let query = query.into();
        let index = self.find(&query)?;
        self.preload(&[index]);
        self.catch_up_edits([index].into_iter());
        let counts = self.edits(index).map(|edits| LineCounts::of(&edits));
        let mut description = self.describe(query)?;
        description.evidence.lines_added = counts.map(|counts| counts.added);
        description.evidence.lines_removed = counts.map(|counts| counts.removed);
        Ok(description)
    }

    /// Describes the session that a query names.
    pub fn describe(&self, query: impl Into<SessionQuery>) -> Result<Description, LookupError> {
        let query = query.into();
        let index = self.find(&query)?;
        self.preload(&[index]);
        let options = &self.scanner.catalog.options;
        let mut last_exchange = Exchange::default();
        let mut progress = Vec::new();
        for (position, file) in self.working_files(index).enumerate() {
            let facts = self.scanner.digest(file).map(|digest| &digest.facts);
            let Some((facts, detail)) = facts.zip(self.scanner.detail(file)) else {
                continue;
            };
            progress.push(detail.progress);
            if position < self.groups[index].mains.len() && facts.turn.end().is_some() {
                let unanswered_tools = match &facts.turn {
                    Turn::Open(calls) => calls.iter().map(|(_, tool)| tool.clone()).collect(),
                    _ => Vec::new(),
                };
                last_exchange = Exchange {
                    prompt: detail.last_prompt,
                    reply: detail.last_reply,
                    unanswered_tools,
                };
            }
        }

        let mut session = self.assemble(index);
        let gather = |session: &Session, trail: &Trail<'_>| {
            trail.evidence(
                &progress,
                &self.rivals(index, trail),
                &options.work_refs,
                session.title.as_deref(),
            )
        };
        let placed = self
            .place(index, &mut session, gather)
            .ok_or_else(|| LookupError::NotFound { query: query.to_string() })?;
        self.save(placed.update.map(|update| (index, update)).as_slice());
        let mut evidence = placed.found;
        if !options.content {
            evidence.commits.iter_mut().for_each(|commit| commit.subject = None);
        }

        let locators: Vec<_> =
            self.groups[index].files().map(|file| self.files[file].transcript.locator()).collect();
        let mut warnings = self.warnings();
        warnings.retain(|warning| {
            locators.iter().any(|locator| *locator == warning.path)
                || matches!(warning.kind, WarningKind::Cache | WarningKind::State)
        });
        Ok(Description { session, last_exchange, evidence, warnings })
    }

    /// The other sessions that were running git when this one made a commit that printed no id.
    fn rivals(&self, committer: usize, trail: &Trail<'_>) -> Vec<Rival> {
        let Some((from, to)) = trail.quiet_commit_span() else { return Vec::new() };
        // Git's times are in whole seconds.
        let from_second = from.minus(Duration::from_secs(1));
        let to_second = to.plus(Duration::from_secs(1));
        let was_going = |&index: &usize| {
            let group = &self.groups[index];
            index != committer
                && group.created_at <= Some(to_second)
                && group.last_activity_at >= Some(from_second)
        };
        let others: Vec<usize> = (0..self.groups.len()).filter(was_going).collect();
        self.preload(&others);
        let overlaps =
            |&index: &usize| self.work(index).any(|work| work.may_have_committed(from, to));
        let rival = |index: usize| {
            let name = |session: &Session, trail: &Trail<'_>| trail.as_rival(session.full_id());
            Some(self.place(index, &mut self.assemble(index), name)?.found)
        };
        others.into_iter().filter(overlaps).filter_map(rival).collect()
    }
}
