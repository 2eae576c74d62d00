//! Finding sessions, and reporting on them.

use std::ops::ControlFlow;

use towpath_agent_messages::Summaries;
use towpath_session_index::{ReadProgress, SearchOptions, Snapshot, StoredSummaries};
use towpath_session_model::{Harness, Provider, Session, SessionId, SessionQuery};
use towpath_session_restore::OpenSessions;

use super::Towpath;
use crate::documents::{Doctor, Program, SCHEMA_VERSION, Search, Sessions, Show, Store};
use crate::harnesses::{self, KnownHarness};
use crate::{Error, Filter};

/// Besides the harnesses' own.
const PROGRAMS: [(&str, &str); 3] = [
    ("gh", "the pull request queue, and `show --refresh`"),
    ("git", "the commands that work on branches, `blame`, and `who` by content"),
    ("tmux", "`resume --tmux`, and having `restore` open the sessions itself"),
];

pub(super) struct SearchedSummaries(pub(super) Summaries);

impl StoredSummaries for SearchedSummaries {
    fn texts(&self, harness: &Harness) -> Vec<(SessionId, String)> {
        self.0.texts(harness)
    }
}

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
        self.look(|snapshot, open| self.list(snapshot, open, filter))
    }

    pub(super) fn list(
        &self,
        snapshot: &Snapshot<'_>,
        open: &OpenSessions<'_>,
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
            next_offset: filter.next_offset(listing.matched),
            total: listing.total,
            archived_not_shown: listing.archived_not_shown,
            hidden_not_shown: listing.hidden_not_shown,
            expiring: snapshot.count_expiring(),
            restorable: open.count_lost(snapshot),
            stores: self.catalog.providers().map(store).collect(),
            content: self.content,
            warnings: [open.warnings(), listing.warnings].concat(),
        })
    }

    /// Finds the sessions that have every word of `query`, or if none has, the nearest. Any text is a valid
    /// query. Double quotes make a phrase, `in:KIND` narrows it and `not:WORD` leaves sessions out.
    pub fn search(&self, query: &str, filter: &Filter) -> Result<Search, Error> {
        self.search_with(query, filter, &SearchOptions::default(), &|_| ControlFlow::Continue(()))
    }

    /// The same, narrowed. If tool output has to be read, `on_progress` hears of each file and can stop it.
    pub fn search_with(
        &self,
        query: &str,
        filter: &Filter,
        options: &SearchOptions,
        on_progress: &(dyn Fn(ReadProgress) -> ControlFlow<()> + Sync),
    ) -> Result<Search, Error> {
        self.look(|snapshot, open| {
            let hits = snapshot.search_with(query, filter, options, on_progress)?;
            Ok(Search {
                schema_version: SCHEMA_VERSION,
                sessions: hits.sessions,
                matched: hits.matched,
                next_offset: filter.next_offset(hits.matched),
                approximate: hits.approximate,
                corrections: hits.corrections,
                searched: hits.searched,
                sessions_searched: hits.sessions_searched,
                archived_not_shown: hits.archived_not_shown,
                hidden_not_shown: hits.hidden_not_shown,
                filtered_out: hits.filtered_out,
                warnings: [open.warnings(), hits.warnings].concat(),
            })
        })
    }

    /// Describes a session.
    pub fn show(&self, session: impl Into<SessionQuery>) -> Result<Show, Error> {
        let query = self.resolve(session);
        self.look(|snapshot, open| self.describe(snapshot, open, query))
    }

    pub(super) fn describe(
        &self,
        snapshot: &Snapshot<'_>,
        open: &OpenSessions<'_>,
        query: SessionQuery,
    ) -> Result<Show, Error> {
        let mut description = snapshot.describe_with_lines(query)?;
        #[cfg(feature = "github")]
        let pull_requests =
            self.describe_links(&mut description.evidence.pull_requests, &mut description.warnings);
        let mut session = description.session;
        session.pull_requests.clone_from(&description.evidence.pull_requests);
        let summary = self.content.then(|| self.summaries.read(&session, &description.evidence));
        let summary = summary.unwrap_or(Ok(None)).unwrap_or_else(|error| {
            description.warnings.push(error.into_warning("the summary cannot be used"));
            None
        });
        Ok(Show {
            schema_version: SCHEMA_VERSION,
            folder_exists: session.resume_cwd.as_ref().is_some_and(|folder| folder.is_dir()),
            tmux_session: open.tmux_session_of(&session),
            launch: open.launch_of(&session, snapshot),
            carried_on_in: snapshot.carried_on_in(&session).iter().map(Session::key).collect(),
            session,
            last_exchange: description.last_exchange,
            evidence: description.evidence,
            #[cfg(feature = "github")]
            pull_requests,
            #[cfg(feature = "github")]
            lookup_problems: Vec::new(),
            summary,
            transcript: None,
            edits: None,
            content: self.content,
            warnings: [open.warnings(), description.warnings].concat(),
        })
    }

    /// Reports what was found, and what is wrong or missing.
    pub fn doctor(&self) -> Doctor {
        let (stores, warnings) = self.look(|snapshot, open| {
            snapshot.check_histories();
            (snapshot.stores(), [open.warnings(), snapshot.warnings()].concat())
        });
        let program = |(name, needed_for): (&str, &str)| Program {
            name: name.to_owned(),
            path: self.programs.find(name).map(|path| path.to_string_lossy().into_owned()),
            needed_for: needed_for.to_owned(),
        };
        let client = |known: &KnownHarness| {
            let name = self.catalog.provider(&known.harness)?.program()?;
            let client = program((&name, &format!("resuming {} sessions", known.title)));
            // Nobody has them all, so one that has left no sessions is not missed.
            let is_used =
                stores.iter().any(|store| store.harness == known.harness && store.sessions > 0);
            (client.path.is_some() || is_used || known.has_instruction_rules).then_some(client)
        };
        let programs =
            harnesses::ALL.iter().filter_map(client).chain(PROGRAMS.map(program)).collect();
        Doctor {
            schema_version: SCHEMA_VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            config_file: self.config_file.clone(),
            cache_folder: self.folders.cache.clone(),
            state_folder: self.folders.state.clone(),
            content: self.content,
            stores,
            programs,
            setup: self.setup_status(None).items,
            #[cfg(feature = "github")]
            daemon: self.daemon_health(),
            warnings,
        }
    }
}
