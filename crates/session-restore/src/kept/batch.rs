//! Keeping or forgetting several sessions, and saying what became of each.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_index::Snapshot;
use towpath_session_model::{Harness, Session, SessionId, Timestamp, Transcript, Warning};

use super::upkeep::parents_of;
use super::{KeepError, KeptCopy, KeptStore};

/// A session that was to be kept or forgotten.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct KeptSession {
    /// The program that wrote it.
    pub harness: Harness,
    /// That program's id for it.
    pub id: SessionId,
    /// The shortest start of the id that no other session has now.
    pub short_id: String,
    /// Its title.
    pub title: Option<String>,
    /// The fork that it is kept for, if it was not named itself.
    pub parent_of: Option<String>,
    /// What became of it.
    pub outcome: KeepOutcome,
    /// The size of its copy, if it was kept.
    pub copy: Option<KeptCopy>,
    /// Whether the copy has, or had, some of the conversation that the harness no longer does.
    pub is_only_copy: bool,
    /// Why it failed.
    pub problem: Option<String>,
}

/// What became of a session that was to be kept or forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeepOutcome {
    /// Its copy is up to date.
    Kept,
    /// Its copy is deleted.
    Forgotten,
    /// Neither could be done.
    Failed,
}

impl KeptStore {
    /// Keeps each session once, and each fork's parents, where what it inherited is shown. One that fails
    /// does not stop the rest. The warnings are of parents that are needed, and gone.
    pub fn keep_all(
        &self,
        snapshot: &Snapshot<'_>,
        sessions: &[Session],
        now: Timestamp,
    ) -> (Vec<KeptSession>, Vec<Warning>) {
        let mut wanted: Vec<_> = sessions.iter().map(|session| (session.clone(), None)).collect();
        let mut warnings = Vec::new();
        for fork in sessions {
            let parents = parents_of(fork, snapshot);
            wanted.extend(parents.into_iter().map(|parent| (parent, Some(fork.short_id.clone()))));
            warnings.extend(Self::needed_by(fork, snapshot).1);
        }
        let mut seen = HashSet::new();
        wanted.retain(|(session, _)| seen.insert(session.key()));

        let keep = |(session, parent_of): (Session, Option<String>)| {
            let provider = snapshot.provider_of(&session);
            let row = self.report(snapshot, &session, |transcripts| {
                self.keep(provider, &session, transcripts, now).map(Some)
            });
            KeptSession { parent_of, ..row }
        };
        (wanted.into_iter().map(keep).collect(), warnings)
    }

    /// Deletes the copy of each, unless a kept fork that is not among them needs it.
    pub fn forget_all(&self, snapshot: &Snapshot<'_>, sessions: &[Session]) -> Vec<KeptSession> {
        let forget = |session: &Session| match Self::kept_fork_of(session, sessions, snapshot) {
            Some(fork) => Err(KeepError::NeededByFork { short_id: fork.short_id }),
            None => self.forget(session).map(|()| None),
        };
        sessions.iter().map(|session| self.report(snapshot, session, |_| forget(session))).collect()
    }

    fn report(
        &self,
        snapshot: &Snapshot<'_>,
        session: &Session,
        act: impl FnOnce(&[&Transcript]) -> Result<Option<KeptCopy>, KeepError>,
    ) -> KeptSession {
        let transcripts = snapshot.transcripts(session.key()).unwrap_or_default();
        let is_only_copy = self.has_only_copy(snapshot.provider_of(session), session, &transcripts);
        let (outcome, copy, problem) = match act(&transcripts) {
            Ok(Some(copy)) => (KeepOutcome::Kept, Some(copy), None),
            Ok(None) => (KeepOutcome::Forgotten, None, None),
            Err(error) => (KeepOutcome::Failed, None, Some(error.to_string())),
        };
        let Session { harness, id, short_id, title, .. } = session.clone();
        KeptSession {
            harness,
            id,
            short_id,
            title,
            parent_of: None,
            outcome,
            copy,
            is_only_copy,
            problem,
        }
    }
}
