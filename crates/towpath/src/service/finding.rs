//! Finding sessions, and reporting on them.

use std::ops::ControlFlow;

use towpath_platform::store::StoreError;
use towpath_session_index::{ReadProgress, Snapshot};
use towpath_session_model::{Message, Provider, Warning, WarningKind};
use towpath_session_restore::OpenSessions;

use super::Towpath;
use crate::documents::{Doctor, Program, SCHEMA_VERSION, Search, Sessions, Show, Store, Who};
use crate::{Error, Filter};

const PROGRAMS: [(&str, &str); 5] = [
    ("claude", "resuming Claude Code sessions"),
    ("codex", "resuming Codex sessions"),
    ("gh", "the pull request queue, and `show --refresh`"),
    ("git", "the commands that work on branches, and `who PATH:LINE`"),
    ("tmux", "`resume --tmux`, and having `restore` open the sessions itself"),
];

impl Towpath {
    /// Reads the transcripts that are new or have changed, which any other call would do without a word.
    /// `on_progress` hears of each, from several threads. If it breaks, what has been read is kept.
    pub fn catch_up(&self, on_progress: &(dyn Fn(ReadProgress) -> ControlFlow<()> + Sync)) {
        self.catalog.catch_up(on_progress);
    }

    /// The same for the search index, which [`search`](Self::search) would bring up to date without a word.
    /// Call it after [`catch_up`](Self::catch_up). With content off there is no index, and it does nothing.
    pub fn catch_up_search(&self, on_progress: &(dyn Fn(ReadProgress) -> ControlFlow<()> + Sync)) {
        self.look(|snapshot, _| snapshot.catch_up_search(on_progress));
    }

    /// Lists sessions.
    pub fn sessions(&self, filter: &Filter) -> Result<Sessions, Error> {
        self.look(|snapshot, view| self.list(snapshot, view, filter))
    }

    pub(super) fn list(
        &self,
        snapshot: &Snapshot<'_>,
        view: &OpenSessions<'_>,
        filter: &Filter,
    ) -> Result<Sessions, Error> {
        let store = |provider: &dyn Provider| Store {
            harness: provider.harness(),
            path: provider.root().to_owned(),
        };
        let listing = snapshot.list(filter)?;
        Ok(Sessions {
            schema_version: SCHEMA_VERSION,
            sessions: listing.sessions,
            total: listing.total,
            archived_not_shown: listing.archived_not_shown,
            expiring: snapshot.count_expiring(),
            restorable: view.count_lost(snapshot),
            stores: self.catalog.providers().map(store).collect(),
            content: self.content,
            warnings: self.warnings(view, listing.warnings),
        })
    }

    /// Finds the sessions that have every word of `query` in their titles, prompts, replies, branch
    /// names or paths. Any text is a valid query, and double quotes make a phrase.
    pub fn search(&self, query: &str, filter: &Filter) -> Result<Search, Error> {
        self.look(|snapshot, view| {
            let hits = snapshot.search(query, filter)?;
            Ok(Search {
                schema_version: SCHEMA_VERSION,
                sessions: hits.sessions,
                matched: hits.matched,
                archived_not_shown: hits.archived_not_shown,
                filtered_out: hits.filtered_out,
                warnings: self.warnings(view, hits.warnings),
            })
        })
    }

    /// Describes the session that a unique `prefix` or `harness:prefix` of an id names.
    pub fn show(&self, id: &str) -> Result<Show, Error> {
        self.look(|snapshot, view| self.describe(snapshot, view, id))
    }

    /// Like [`show`](Self::show), with the session's whole dialogue.
    pub fn show_with_transcript(&self, id: &str) -> Result<Show, Error> {
        self.look(|snapshot, view| {
            let mut transcript = Vec::new();
            snapshot.read_dialogue(id, &mut |message| transcript.push(message))?;
            Ok(Show { transcript: Some(transcript), ..self.describe(snapshot, view, id)? })
        })
    }

    /// Hands `listen` that dialogue one message at a time, so that its length costs no memory.
    pub fn read_dialogue(&self, id: &str, listen: &mut dyn FnMut(Message)) -> Result<(), Error> {
        self.look(|snapshot, _| Ok(snapshot.read_dialogue(id, listen)?))
    }

    fn describe(
        &self,
        snapshot: &Snapshot<'_>,
        view: &OpenSessions<'_>,
        id: &str,
    ) -> Result<Show, Error> {
        let mut description = snapshot.describe(id)?;
        #[cfg(feature = "github")]
        let pull_requests =
            self.describe_links(&mut description.evidence.pull_requests, &mut description.warnings);
        let mut session = description.session;
        session.pull_requests.clone_from(&description.evidence.pull_requests);
        let summary = self.content.then(|| self.summaries.read(&session, &description.evidence));
        let summary =
            summary.unwrap_or(Ok(None)).unwrap_or_else(|StoreError { path, problem, .. }| {
                let message = format!("the summary cannot be used: {problem}");
                description.warnings.push(Warning::new(WarningKind::State, path, message));
                None
            });
        Ok(Show {
            schema_version: SCHEMA_VERSION,
            folder_exists: session.resume_cwd.as_ref().is_some_and(|folder| folder.is_dir()),
            tmux_session: view.tmux_session_of(&session),
            launch: view.launch_of(&session, snapshot),
            session,
            last_exchange: description.last_exchange,
            evidence: description.evidence,
            #[cfg(feature = "github")]
            pull_requests,
            #[cfg(feature = "github")]
            lookup_problems: Vec::new(),
            summary,
            transcript: None,
            content: self.content,
            warnings: self.warnings(view, description.warnings),
        })
    }

    /// Finds the sessions behind a commit, `PATH`, `PATH:LINE`, a branch, a pull request's URL or
    /// number, or a work reference. Paths and revisions start from the environment's folder.
    pub fn who(&self, thing: &str) -> Result<Who, Error> {
        self.look(|snapshot, view| {
            let found = snapshot.who(thing, self.environment.cwd())?;
            Ok(Who {
                schema_version: SCHEMA_VERSION,
                commit: found.commit,
                sessions: found.sessions,
                warnings: self.warnings(view, found.warnings),
            })
        })
    }

    /// Reports what was found, and what is wrong or missing.
    pub fn doctor(&self) -> Doctor {
        let (stores, warnings) = self.look(|snapshot, view| {
            snapshot.check_histories();
            (snapshot.stores(), self.warnings(view, snapshot.warnings()))
        });
        let program = |(name, needed_for): (&str, &str)| Program {
            name: name.to_owned(),
            path: self.programs.find(name).map(|path| path.to_string_lossy().into_owned()),
            needed_for: needed_for.to_owned(),
        };
        Doctor {
            schema_version: SCHEMA_VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            config_file: self.config_file.clone(),
            cache_folder: self.folders.cache.clone(),
            state_folder: self.folders.state.clone(),
            content: self.content,
            stores,
            programs: PROGRAMS.map(program).into(),
            warnings,
        }
    }
}
