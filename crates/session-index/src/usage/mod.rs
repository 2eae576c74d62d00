//! Totals of the tokens that sessions used.

mod calls;
mod pulls;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_git_evidence::{Commit, Trail};
use towpath_platform::Zone;
use towpath_session_model::{Session, Timestamp, Usage, lossy_optional_path};

use crate::{Filter, FilterError, RepositoryFilter, Snapshot};
pub(crate) use calls::{Call, CallLog, CallTotals};
use pulls::Pulls;
pub use pulls::{KnownPulls, PullOfBranch};

/// What to total tokens by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    /// The day of each call, in the user's time zone.
    #[default]
    Day,
    /// The repository, or outside git, the folder.
    Project,
    /// The model.
    Model,
    /// The harness.
    Harness,
    /// The branch that was checked out at each call.
    Branch,
    /// The pull request of that branch.
    Pr,
    /// The session.
    Session,
}

/// What to report of the tokens used.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct UsageOptions {
    /// What to total by.
    pub by: Grouping,
    /// Whether to say what each session worked on and committed, too.
    pub with_work: bool,
}

/// The tokens used, totalled in one way.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UsageTotals {
    /// What they are totalled by.
    pub by: Grouping,
    /// The newest day first, or else the most tokens first. Any whose `key` is null come last.
    pub rows: Vec<UsageRow>,
    /// The `offset` of the next page, if the limit left rows out.
    pub next_offset: Option<usize>,
    /// The sum of every row, shown or not. It is null if there is none.
    pub total: Option<Usage>,
    /// How many sessions that is of.
    pub sessions: usize,
    /// How many more pass the filters and record no tokens, or have lost their transcripts.
    pub sessions_unknown: usize,
    /// What each session did, the earliest first, if that was asked for.
    pub work: Option<Vec<SessionWork>>,
}

/// The tokens of one day, project, model, harness, branch, pull request or session.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UsageRow {
    /// The date, folder, name, URL or `harness:id`. It is null for the calls of which that is not known.
    pub key: Option<String>,
    /// The project, for a branch or a pull request.
    #[serde(serialize_with = "lossy_optional_path")]
    pub project: Option<PathBuf>,
    /// The short id, for a session.
    pub short_id: Option<String>,
    /// The title, for a session.
    pub title: Option<String>,
    /// How many sessions made the calls.
    pub sessions: usize,
    /// Their tokens.
    pub usage: Usage,
}

/// What one session did between the filter's times.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionWork {
    /// The session.
    pub session: Session,
    /// The branches that it was on, in order.
    pub branches: Vec<String>,
    /// The commits that it wrote.
    pub commits: Vec<Commit>,
}

/// One call, placed.
struct Spend {
    at: Option<Timestamp>,
    model: Option<String>,
    project: Option<PathBuf>,
    branch: Option<String>,
    usage: Usage,
}

struct Spending {
    calls: Vec<Spend>,
    work: SessionWork,
}

impl Snapshot<'_> {
    /// Totals the calls that pass a filter. Its times, repository and branch apply to each call, and its limit
    /// to the rows. Sessions that are put away always count.
    pub fn usage(
        &self,
        filter: &Filter,
        options: UsageOptions,
        zone: &Zone,
        known: &dyn KnownPulls,
    ) -> Result<UsageTotals, FilterError> {
        let (offset, limit) = (filter.offset, filter.limit.unwrap_or(usize::MAX));
        let mut filter = Filter { all: true, ..filter.resolved(self.repositories)?.unpaged() };
        // Only its pull requests tell which projects are clones of `owner/name`.
        let link_part = filter.repository.as_ref().and_then(RepositoryFilter::link_part);
        filter.repository.take_if(|_| link_part.is_some());
        let mut sessions = self.select(0..self.groups.len(), &filter).shown;
        let spending = self.place_all(&mut sessions, |index, session, trail| {
            Some(self.spending(index, session, trail, &filter, options))
        });
        let mut spending = Vec::from_iter(spending.into_iter().zip(sessions).filter_map(
            |(found, (_, session))| {
                let (calls, commits) = found?;
                let mut branches = Vec::new();
                for branch in calls.iter().filter_map(|spend| spend.branch.as_ref()) {
                    if !branches.contains(branch) {
                        branches.push(branch.clone());
                    }
                }
                Some(Spending { calls, work: SessionWork { session, branches, commits } })
            },
        ));
        spending.retain(|Spending { calls, work }| {
            !calls.is_empty() || !work.commits.is_empty() || work.session.usage.is_none()
        });
        spending.sort_by_key(|Spending { calls, work }| {
            calls.first().map_or(work.session.created_at, |first| first.at)
        });

        let mut pulls = Pulls::default();
        if options.by == Grouping::Pr || link_part.is_some() {
            pulls = self.pulls_for(spending.iter().flat_map(|found| &found.calls), known);
        }
        if let Some(part) = &link_part {
            let clones = pulls.projects_with(part);
            let is_in_clone = |project: Option<&PathBuf>| {
                project.is_some_and(|project| clones.contains(project.as_path()))
            };
            spending.retain_mut(|Spending { calls, work }| {
                calls.retain(|spend| is_in_clone(spend.project.as_ref()));
                let mut folders = work.session.context.workspaces.iter();
                !calls.is_empty()
                    || (work.session.usage.is_none()
                        && folders.any(|folder| is_in_clone(Some(folder))))
            });
        }
        let rows = rows(&spending, options.by, zone, &pulls);
        let end = offset.saturating_add(limit);
        Ok(UsageTotals {
            by: options.by,
            total: rows.iter().map(|row| row.usage).reduce(|sum, usage| sum + usage),
            next_offset: (end < rows.len()).then_some(end),
            rows: rows.into_iter().skip(offset).take(limit).collect(),
            sessions: spending.iter().filter(|found| !found.calls.is_empty()).count(),
            sessions_unknown: spending
                .iter()
                .filter(|found| found.work.session.usage.is_none())
                .count(),
            work: options.with_work.then(|| spending.into_iter().map(|found| found.work).collect()),
        })
    }

    /// A session's calls that pass the filter, oldest first, and its commits in that time.
    fn spending(
        &self,
        index: usize,
        session: &Session,
        trail: &Trail<'_>,
        filter: &Filter,
        options: UsageOptions,
    ) -> (Vec<Spend>, Vec<Commit>) {
        let is_timed = filter.since.is_some() || filter.until.is_some();
        let span = filter.since.unwrap_or(Timestamp::from_unix_millis(0))
            ..=filter.until.unwrap_or(Timestamp::from_unix_millis(i64::MAX));
        let mut timelines = BTreeMap::new();
        let mut projects = BTreeMap::new();
        let mut calls = Vec::new();
        for call in self.calls_of(&self.groups[index]) {
            if is_timed && !call.at.is_some_and(|at| span.contains(&at)) {
                continue;
            }
            let timeline =
                timelines.entry(call.part).or_insert_with(|| trail.timeline(session, call.part));
            let (place, branch) = timeline.at(call.at).unzip();
            let branch = branch.flatten();
            let is_elsewhere = (filter.repository.as_ref().zip(place))
                .is_some_and(|(repository, place)| !repository.has(place, self.repositories));
            if is_elsewhere || (filter.branch.is_some() && filter.branch != branch) {
                continue;
            }
            let project = place.map(|place| {
                projects.entry(place.root).or_insert_with(|| self.project_of(place)).clone()
            });
            calls.push(Spend {
                at: call.at,
                model: call.model.map(str::to_owned),
                project,
                branch,
                usage: call.usage,
            });
        }
        calls.sort_by_key(|spend| spend.at);
        let mut commits = if options.with_work { trail.commits_during(&span) } else { Vec::new() };
        commits.retain(|commit| filter.branch.is_none() || filter.branch == commit.branch);
        if !self.scanner.catalog.options.content {
            commits.iter_mut().for_each(|commit| commit.subject = None);
        }
        (calls, commits)
    }
}

fn rows(spending: &[Spending], by: Grouping, zone: &Zone, pulls: &Pulls) -> Vec<UsageRow> {
    let mut rows = BTreeMap::<_, UsageRow>::new();
    for Spending { calls, work: SessionWork { session, .. } } in spending {
        let mut counted_in = BTreeSet::new();
        for spend in calls {
            let key = match by {
                Grouping::Day => spend.at.map(|at| zone.day_at(at).to_string()),
                Grouping::Project => {
                    spend.project.as_ref().map(|path| path.to_string_lossy().into_owned())
                }
                Grouping::Model => spend.model.clone(),
                Grouping::Harness => Some(session.harness.to_string()),
                Grouping::Branch => spend.branch.clone(),
                Grouping::Pr => pulls.url_for(spend).map(str::to_owned),
                Grouping::Session => Some(session.full_id()),
            };
            // Every project has a `main`, while a pull request is the same from any clone.
            let identity = (key.clone(), spend.project.as_ref().filter(|_| by == Grouping::Branch));
            let has_project = by == Grouping::Branch || (by == Grouping::Pr && key.is_some());
            let its_session = (by == Grouping::Session).then_some(session);
            let row =
                rows.entry(identity.clone()).and_modify(|row| row.usage = row.usage + spend.usage);
            let row = row.or_insert_with(|| UsageRow {
                key,
                project: spend.project.clone().filter(|_| has_project),
                short_id: its_session.map(|session| session.short_id.clone()),
                title: its_session.and_then(|session| session.title.clone()),
                sessions: 0,
                usage: spend.usage,
            });
            row.sessions += usize::from(counted_in.insert(identity));
        }
    }
    let mut rows = Vec::from_iter(rows.into_values());
    match by {
        Grouping::Day => rows.reverse(),
        _ => rows.sort_by_key(|row| (row.key.is_none(), Reverse(row.usage.total()))),
    }
    rows
}
