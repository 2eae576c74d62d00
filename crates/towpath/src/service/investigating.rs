//! Opening the right agent on a pull request.

use std::collections::BTreeMap;
use std::path::PathBuf;

use towpath_agent_messages::{
    DeliveryMode, Note, NoteKind, Trust, investigation_command, investigation_prompt,
};
use towpath_merge_engine::{DetachedCheckout, MergeError, Repository, Unattended};
use towpath_platform::tmux::Pane;
use towpath_pr_queue::{Problem, Pull, QueueEntry, Relationship};
use towpath_session_index::{Filter, ResumeOptions};
use towpath_session_model::{Harness, Session, SessionState};
use towpath_session_restore::{ArgumentSources, NotReplayed, Reopened, TmuxChoice};

use super::Towpath;
use super::agents::WithSessions;
use crate::Error;
use crate::documents::{Investigate, Investigation, SCHEMA_VERSION};

/// When more jobs than this fail, they mostly fail alike.
const LOGS_READ: usize = 12;

/// What to look into. The default is the pull request that has waited longest, in a tmux window.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InvestigateOptions {
    /// Its number, `name#number`, `owner/name#number` or URL.
    pub pull_request: Option<String>,
    /// The harness of a new session. The default is the configured one, else the first that is installed.
    pub harness: Option<Harness>,
    /// The user's consent to someone else's agent settings, hooks and instructions.
    pub trusts: bool,
    /// Whether to make the checkout and give the command, and open no window.
    pub only_describes: bool,
}

impl Towpath {
    /// Finds the agent that is open on a pull request, else resumes the session that made it, else starts one on
    /// its branch, or if it is someone else's, in a checkout of its head. Nothing is switched to: that is [`go_to`](Self::go_to).
    pub fn investigate(&self, options: &InvestigateOptions) -> Result<Investigate, Error> {
        let queue = self.stored_queue()?;
        let entry = match &options.pull_request {
            Some(name) => queue.find(name)?,
            None if queue.health.fetched_at.is_none() => return Err(Error::NoQueue),
            None => queue
                .entries
                .iter()
                .find(|entry| entry.is_waiting())
                .ok_or(Error::NothingWaiting)?,
        };
        let (logs, problems) = self.logs_of(entry);
        let mut found = Investigate {
            schema_version: SCHEMA_VERSION,
            pull_request: entry.clone(),
            action: Investigation::Found,
            session: self.makers(std::slice::from_ref(entry)).remove(0).map(|maker| maker.session),
            prompt: investigation_prompt(entry, &self.open_threads(entry)?, &logs),
            command: None,
            not_replayed: NotReplayed::default(),
            pane: None,
            note: None,
            is_guarded: false,
            problems,
        };
        if options.only_describes {
            self.open_agent(&mut found, options)?;
            return Ok(found);
        }
        // tmux allows two windows for one thing, so calls take turns from looking for one until it is marked.
        let tmux = self.launcher.tmux()?;
        let _turn =
            towpath_platform::store::wait_for_lock(&self.folders.state.join("investigations"))?;
        let item = format!("{} {}", entry.pull.id, entry.turn.news_at);
        if !self.find_agent(&mut found, &item)? {
            self.open_agent(&mut found, options)?;
        }
        found.pane.iter().try_for_each(|pane| tmux.mark(pane, &item))?;
        Ok(found)
    }

    /// The end of each failed job's log, and why any is missing.
    fn logs_of(&self, entry: &QueueEntry) -> (BTreeMap<u64, String>, Vec<Problem>) {
        let repo = &entry.pull.name.repo;
        let forges = self.forges();
        let site = forges.github(repo.host());
        let mut logs = BTreeMap::new();
        let mut problems = Vec::new();
        for job in entry.failures.iter().filter_map(|check| check.job).take(LOGS_READ) {
            match site.log_end(repo, job) {
                Ok(end) => logs.extend([(job, end)]),
                Err(problem) => problems.push(problem.on(&repo.host())),
            }
        }
        problems.dedup();
        (logs, problems)
    }

    /// An agent that is open gets the prompt unless it has had it since the last news.
    fn find_agent(&self, found: &mut Investigate, item: &str) -> Result<bool, Error> {
        let is_for_it = |pane: &Pane| {
            pane.item
                .as_ref()
                .is_some_and(|marked_item| marked_item.split(' ').next() == item.split(' ').next())
        };
        let marked = self.launcher.tmux()?.panes()?.into_iter().find(is_for_it);
        let (pane, session) = self.look(|snapshot, open| {
            let maker = found.session.as_ref().and_then(|maker| snapshot.session(maker.key()).ok());
            let is_in_it = |session: &Session| {
                open.pane_of(session)
                    .zip(marked.as_ref())
                    .is_some_and(|(pane, marked)| pane.id == marked.id)
            };
            match &marked {
                Some(pane) => {
                    (Some(pane.clone()), snapshot.running().into_iter().find(is_in_it).or(maker))
                }
                None => (maker.as_ref().and_then(|maker| open.pane_of(maker).cloned()), maker),
            }
        });
        let is_in_a_terminal =
            session.iter().flat_map(|session| &session.clients).any(|client| !client.can_rejoin);
        if pane.is_none() && !is_in_a_terminal {
            return Ok(false);
        }
        if let Some(session) = session
            .as_ref()
            .filter(|_| pane.as_ref().is_none_or(|pane| pane.item.as_deref() != Some(item)))
        {
            let mut note = Note::new(NoteKind::PullRequest, found.prompt.clone(), self.now());
            note.session = Some(session.key());
            found.note = Some(self.courier().send(note, DeliveryMode::Paste)?);
        }
        found.pane = pane;
        found.session = session;
        Ok(true)
    }

    fn open_agent(
        &self,
        found: &mut Investigate,
        options: &InvestigateOptions,
    ) -> Result<(), Error> {
        let Pull { name, .. } = &found.pull_request.pull;
        let window_name = format!("#{} {}", name.number, name.repo.parts().1);
        let trust = Trust::of(found.pull_request.turn.relationship, options.trusts);
        let session = match found.session.take() {
            Some(session) if trust == Trust::Trusted && self.get_folder_ready(&session) => session,
            _ => return self.start_agent(found, options, trust, &window_name),
        };
        let key = session.key();
        let mut resuming = ResumeOptions::default();
        resuming.prompt = Some(found.prompt.clone());
        found.action = Investigation::Resumed;
        found.session = Some(session);
        if options.only_describes {
            let resume = self.resume(key, &resuming)?;
            found.command = Some(resume.command);
            found.not_replayed = resume.not_replayed;
            return Ok(());
        }
        let choice = TmuxChoice::Window(None);
        match self.with_reopener(|reopener| {
            reopener.reopen(key, &resuming, &choice, Some(&window_name))
        })? {
            Reopened::InNewPane(resume, pane) => {
                found.command = Some(resume.command);
                found.not_replayed = resume.not_replayed;
                found.pane = Some(pane);
            }
            Reopened::InPane(_, pane) => {
                found.action = Investigation::Found;
                found.pane = Some(pane);
            }
            Reopened::Here(_) => unreachable!("a window was asked for"),
        }
        Ok(())
    }

    /// Makes a session's worktree again if need be. False if it cannot be resumed even so.
    fn get_folder_ready(&self, session: &Session) -> bool {
        let recreate =
            || self.recreate(&self.lost_worktree(session.key()).ok()??, &Unattended).ok();
        session.state != SessionState::Expired
            && (session.resume_cwd.as_ref().is_some_and(|folder| folder.is_dir())
                || recreate().is_some())
    }

    fn start_agent(
        &self,
        found: &mut Investigate,
        options: &InvestigateOptions,
        trust: Trust,
        window_name: &str,
    ) -> Result<(), Error> {
        let pull = &found.pull_request.pull;
        let provider = self.harness_to_start(options.harness.as_ref(), options.only_describes)?;
        let (folder, remote) =
            self.clone_of(pull).ok_or_else(|| Error::NoClone { repo: pull.name.repo.clone() })?;
        let repository = self.repository(&folder)?;
        let is_own = found.pull_request.turn.relationship == Relationship::Author;
        let on_branch = if is_own { self.check_out_branch_of(&repository, pull)? } else { None };
        let checkout = match on_branch {
            Some(worktree) => worktree,
            None => {
                found.prompt += "This folder was made for it, and is on no branch.\n";
                repository.check_out_detached(&DetachedCheckout {
                    name: trust.checkout_name(pull.name.number),
                    commit: &pull.head_commit,
                    remote: &remote,
                    reference: format!("refs/pull/{}/head", pull.name.number),
                    left_out: trust.files_left_out(self.catalog.providers()),
                })?
            }
        };
        let sources = ArgumentSources {
            defaults: self.config.harness.arguments.of(&provider.harness()),
            is_untrusted: trust == Trust::Untrusted,
            ..ArgumentSources::default()
        };
        let arguments = sources.combine(provider, &checkout).arguments;
        let command = investigation_command(provider, &checkout, &found.prompt, arguments, trust)
            .expect("it was chosen for being able to");
        // The files that were left out guard a later resume even if this fails.
        self.open_sessions.record_start(provider, &command, self.now());
        if !options.only_describes {
            found.pane = Some(self.launcher.start_in_window(&command, window_name, None)?);
        }
        found.action = Investigation::Started;
        found.command = Some(command);
        found.is_guarded = trust == Trust::Untrusted;
        Ok(())
    }

    /// The checkout of a pull request's own branch, which is made if there is none.
    fn check_out_branch_of(
        &self,
        repository: &Repository,
        pull: &Pull,
    ) -> Result<Option<PathBuf>, Error> {
        let Some(new) = self.worktree_on_branch_of(repository, pull)? else { return Ok(None) };
        match repository
            .create(&self.as_configured(new), &WithSessions::new(self, repository, &Unattended))
        {
            Ok(created) => Ok(Some(created.worktree)),
            Err(MergeError::CheckedOut { checkout, .. }) => Ok(Some(checkout)),
            Err(MergeError::Namesake { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// The environment's repository, else the latest that a session was in, which has a remote for the pull
    /// request's repository or for its fork. The second is what to fetch from.
    fn clone_of(&self, pull: &Pull) -> Option<(PathBuf, String)> {
        let mut filter = Filter::default();
        filter.hidden = true;
        let sessions = self
            .look(|snapshot, _| snapshot.list(&filter))
            .map(|listing| listing.sessions)
            .unwrap_or_default();
        let folders = sessions
            .iter()
            .flat_map(|session| session.context.workspaces.iter().chain(&session.resume_cwd));
        let forges = self.forges();
        let mut tried = Vec::new();
        [self.environment.cwd()].into_iter().chain(folders.map(PathBuf::as_path)).find_map(
            |folder| {
                let repository =
                    self.repository_of(folder).filter(|found| !tried.contains(found))?;
                tried.push(repository.clone());
                let remote = forges.remotes().source_of(&repository, pull)?;
                Some((repository, remote))
            },
        )
    }
}
