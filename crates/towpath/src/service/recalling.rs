//! Answering an agent's questions about sessions. See [`recall`](crate::recall).

use std::ops::RangeInclusive;
use std::path::Path;

use towpath_session_index::{Description, Snapshot, is_in_project};
use towpath_session_model::{Relation, Session, Timestamp};

use super::Towpath;
use crate::config::Scope;
use crate::recall::page::{self, clip};
use crate::recall::reading::Reader;
use crate::recall::{
    Author, Authors, CommitLine, DialoguePart, FoundSession, FoundSessions, ListRequest, PageEnd,
    ReadRequest, SearchRequest, SessionLine, SessionList, SessionReport, ShowRequest, WhoRequest,
};
use crate::{Error, Filter, harnesses};

const PROMPT_BYTES: usize = 900;
const REPLY_BYTES: usize = 1400;
const MODELS_SHOWN: usize = 3;

impl Towpath {
    /// Lists the project's sessions.
    pub fn recall_sessions(&self, request: &ListRequest) -> Result<SessionList, Error> {
        let filter = self.filter_for(request)?;
        let listing = self.look(|snapshot, _| snapshot.list(&filter))?;
        let mut list =
            SessionList { sessions: Vec::new(), total: listing.matched, end: PageEnd::default() };
        list.sessions =
            request.page.room_in(&list).fill(listing.sessions.iter().map(SessionLine::from));
        list.end = PageEnd::before(filter.offset + list.sessions.len(), list.total);
        Ok(list)
    }

    /// Searches them.
    pub fn recall_matches(&self, request: &SearchRequest) -> Result<FoundSessions, Error> {
        let filter = self.filter_for(&request.among)?;
        let hits = self.look(|snapshot, _| snapshot.search(&request.query, &filter))?;
        let mut found = FoundSessions {
            sessions: Vec::new(),
            total: hits.matched,
            approximate: hits.approximate,
            end: PageEnd::default(),
        };
        found.sessions =
            request.among.page.room_in(&found).fill(hits.sessions.iter().map(FoundSession::from));
        found.end = PageEnd::before(filter.offset + found.sessions.len(), found.total);
        Ok(found)
    }

    /// Describes one of them.
    pub fn recall_session(&self, request: &ShowRequest) -> Result<SessionReport, Error> {
        let offset = request.page.offset()?;
        let (Description { session, last_exchange, evidence, .. }, turns) =
            self.look(|snapshot, _| {
                let key = self.session_in_scope(snapshot, &request.id)?.key();
                Ok::<_, Error>((snapshot.describe(&key)?, snapshot.count_turns(&key, None).ok()))
            })?;
        let text = |text: &Option<String>, bytes| {
            text.as_deref().filter(|_| offset == 0).map(|text| clip(text, bytes))
        };
        let mut report = SessionReport {
            session: (&session).into(),
            created_at: session.created_at,
            turns,
            last_turn: session.last_turn,
            first_prompt: text(&session.first_prompt, PROMPT_BYTES),
            last_prompt: text(&session.last_prompt, PROMPT_BYTES)
                .filter(|_| session.last_prompt != session.first_prompt),
            last_reply: text(&last_exchange.reply, REPLY_BYTES),
            forked_from: session.forked_from.clone(),
            carried_from: session.carried_from.clone(),
            models: session
                .models
                .iter()
                .take(MODELS_SHOWN)
                .map(|model| clip(model, 100))
                .collect(),
            usage: session.usage,
            context_fill: session.context_fill,
            pull_requests: Vec::new(),
            commits: Vec::new(),
            files_modified: Vec::new(),
            end: PageEnd::default(),
        };

        let links =
            evidence.pull_requests.iter().filter(|link| link.relation != Relation::Referenced);
        let commits = evidence.commits.iter().filter(|commit| commit.relation == Relation::Created);
        let from_folder = |file: &Path| {
            let inside =
                session.resume_cwd.as_ref().and_then(|folder| file.strip_prefix(folder).ok());
            page::path(inside.unwrap_or(file))
        };
        let items = Vec::from_iter(
            (links.map(|link| Item::PullRequest(page::name(&link.url))))
                .chain(commits.map(|commit| Item::Commit(commit.into())))
                .chain(evidence.files_modified.iter().map(|file| Item::File(from_folder(file)))),
        );
        let total = items.len();
        let shown = request.page.room_in(&report).fill(items.into_iter().skip(offset));
        report.end = PageEnd::before(offset + shown.len(), total);
        for item in shown {
            match item {
                Item::PullRequest(url) => report.pull_requests.push(url),
                Item::Commit(commit) => report.commits.push(commit),
                Item::File(path) => report.files_modified.push(path),
            }
        }
        Ok(report)
    }

    /// Reads a page of one's conversation.
    pub fn recall_dialogue(&self, request: &ReadRequest) -> Result<DialoguePart, Error> {
        self.look(|snapshot, _| {
            let session = self.session_in_scope(snapshot, &request.id)?;
            Reader::new(snapshot, session.key(), request)?.page()
        })
    }

    /// Finds those of them that are behind a line, a file, a commit, a branch or a pull request.
    pub fn recall_authors(&self, request: &WhoRequest) -> Result<Authors, Error> {
        if request.target.trim().is_empty() {
            return Err(Error::BadRequest { field: "target", problem: "is empty" });
        }
        let offset = request.page.offset()?;
        if self.config.mcp.scope == Scope::Project && !self.may_ask_about(&request.target) {
            return Err(Error::BadRequest { field: "target", problem: "is outside this project" });
        }
        let mut who = self.who(&request.target)?;
        let everywhere = who.sessions.len();
        if everywhere > 0 && self.config.mcp.scope == Scope::Project {
            let sessions = Vec::from_iter(who.sessions.iter().map(|involved| &involved.session));
            let mut passes =
                self.look(|snapshot, _| snapshot.passing(&sessions, &self.scope()))?.into_iter();
            who.sessions.retain(|_| passes.next() == Some(true));
        }
        let mut authors = Authors {
            commit: who.commit,
            sessions: Vec::new(),
            in_other_projects: Some(everywhere - who.sessions.len()).filter(|&count| count > 0),
            end: PageEnd::default(),
        };
        authors.sessions =
            request.page.room_in(&authors).fill(who.sessions.iter().skip(offset).map(Author::from));
        authors.end = PageEnd::before(offset + authors.sessions.len(), who.sessions.len());
        Ok(authors)
    }

    /// What is no path is a name in the working folder, and so passes.
    fn may_ask_about(&self, target: &str) -> bool {
        let cwd = self.environment.cwd();
        let without_line = target.rsplit_once(':').map_or(target, |(path, _)| path);
        let repositories = self.repositories();
        [target, without_line]
            .iter()
            .all(|path| is_in_project(&*repositories, &cwd.join(path), cwd))
    }

    /// Every session that an agent here may hear of.
    fn scope(&self) -> Filter {
        let mut filter = Filter::default();
        filter.all = true;
        filter.project =
            (self.config.mcp.scope == Scope::Project).then(|| self.environment.cwd().to_owned());
        filter
    }

    fn session_in_scope(&self, snapshot: &Snapshot<'_>, id: &str) -> Result<Session, Error> {
        Ok(snapshot.session_within(id, &self.scope())??)
    }

    fn filter_for(&self, request: &ListRequest) -> Result<Filter, Error> {
        if request.harness.as_ref().is_some_and(|harness| {
            self.catalog.provider(harness).is_none()
                && harnesses::names().all(|name| name != harness.as_str())
        }) {
            return Err(Error::BadRequest {
                field: "harness",
                problem: "is not the name of a harness",
            });
        }
        let span = |field, text: &Option<String>| {
            text.as_deref().map(|text| self.span_of(field, text)).transpose()
        };
        let most = request.page.most_sessions();
        let mut filter = self.scope();
        filter.all = request.all;
        filter.harness.clone_from(&request.harness);
        filter.branch.clone_from(&request.branch);
        filter.since = span("since", &request.since)?.map(|span| *span.start());
        filter.until = span("until", &request.until)?.map(|span| *span.end());
        filter.running = request.running;
        filter.limit = Some(request.limit.unwrap_or(most).clamp(1, most));
        filter.offset = request.page.offset()?;
        Ok(filter)
    }

    fn span_of(&self, field: &'static str, text: &str) -> Result<RangeInclusive<Timestamp>, Error> {
        let of_day = || Some(self.environment.zone().span_of(text.parse().ok()?));
        let span = text.parse().ok().map(|time| time..=time).or_else(of_day);
        span.ok_or(Error::BadRequest {
            field,
            problem: "must be a date such as 2026-01-31, or an RFC 3339 time",
        })
    }
}

/// The lists of a report are paged as one.
#[derive(serde::Serialize)]
enum Item {
    PullRequest(String),
    Commit(CommitLine),
    File(String),
}
