//! Carrying a session's work on in a new one, of any harness.

use std::path::PathBuf;

use towpath_agent_messages::{Brief, BriefSetting};
use towpath_platform::tmux::{Pane, SessionName};
use towpath_session_index::{Description, DialogueError, ResumeOptions, Snapshot};
use towpath_session_model::{Harness, Session, SessionQuery, StartRequest};
use towpath_session_restore::{ArgumentSources, LaunchError, NotReplayed};

use super::Towpath;
use crate::Error;
use crate::documents::{Resume, SCHEMA_VERSION};

/// How many sessions back a brief looks for the goal.
const MAX_CHAIN: usize = 16;

/// How to carry a session on. The default is its own folder, with the harness installed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HandOverOptions {
    /// An absolute folder to use instead of the session's own.
    pub cwd: Option<PathBuf>,
    /// More arguments for the harness.
    pub arguments: Vec<String>,
    /// Whether the command is only shown, so that the harness need not be installed.
    pub is_only_described: bool,
}

impl Towpath {
    /// The command that opens a new session of `harness` with a brief of this one. Running it is up to the caller.
    pub fn hand_over(
        &self,
        session: impl Into<SessionQuery>,
        harness: &Harness,
        options: &HandOverOptions,
    ) -> Result<Resume, Error> {
        let provider = self.launcher.harness_to_start(
            &self.catalog,
            Some(harness),
            options.is_only_described,
        )?;
        let (Description { session, warnings, .. }, brief) =
            self.brief(session, BriefSetting { is_new_worktree: false, has_request: false })?;
        let mut place = ResumeOptions::default();
        place.cwd.clone_from(&options.cwd);
        let mut request = StartRequest::new(place.folder_for(&session)?);
        let sources = ArgumentSources {
            defaults: self.config.harness.arguments.of(harness),
            given: &options.arguments,
            ..ArgumentSources::default()
        };
        request.arguments = sources.combine(provider, self.environment.cwd()).arguments;
        request.prompt = Some(brief);
        let command = provider
            .start(&request)
            .ok_or(LaunchError::UnknownHarness { harness: harness.to_string() })?;
        Ok(Resume {
            schema_version: SCHEMA_VERSION,
            command,
            session,
            tmux_session: None,
            not_replayed: NotReplayed::default(),
            put_back: Vec::new(),
            warnings: [self.config_warnings.clone(), warnings].concat(),
        })
    }

    /// Runs that command in a new window: of this tmux session, else the caller's, else `towpath`.
    pub fn open_hand_over(
        &self,
        plan: &Resume,
        tmux_session: Option<SessionName>,
    ) -> Result<Pane, Error> {
        self.launcher.tmux()?;
        let name = plan.session.title.as_ref().unwrap_or(&plan.session.short_id);
        Ok(self.launcher.start_in_window(&plan.command, name, tmux_session)?)
    }

    pub(super) fn brief(
        &self,
        session: impl Into<SessionQuery>,
        setting: BriefSetting,
    ) -> Result<(Description, String), Error> {
        let query = self.resolve(session);
        self.look(|snapshot, _| {
            let found = snapshot.describe(query)?;
            let mut evidence = found.evidence.clone();
            let mut brief = Brief::default();
            let chain = chain(snapshot, &found.session);
            for pair in chain.windows(2).rev() {
                let (later, earlier) = (&pair[0], &pair[1]);
                // What it went on to do by itself is no part of this work.
                let read = snapshot.read_dialogue(earlier.key(), &mut |message| {
                    if message.at <= later.created_at {
                        brief.push(&message);
                    }
                });
                if !matches!(read, Err(DialogueError::Expired { .. })) {
                    read?;
                }
            }
            for earlier in chain.iter().filter_map(|session| session.carried_from.as_ref()) {
                let Ok(Description { evidence: made, .. }) = snapshot.describe(earlier) else {
                    continue;
                };
                evidence.commits.splice(..0, made.commits);
                evidence.files_modified.retain(|file| !made.files_modified.contains(file));
                evidence.files_modified.splice(..0, made.files_modified);
            }
            snapshot.read_dialogue(found.session.key(), &mut |message| brief.push(&message))?;
            let text = brief.write(&found.session, &evidence, setting);
            Ok((found, text))
        })
    }
}

/// A session, and then those that it was forked or carried on from, nearest first.
fn chain(snapshot: &Snapshot<'_>, session: &Session) -> Vec<Session> {
    let earlier = |session: &Session| {
        snapshot.session(session.carried_from.clone().or(session.parent_key())?).ok()
    };
    std::iter::successors(Some(session.clone()), earlier).take(MAX_CHAIN).collect()
}
