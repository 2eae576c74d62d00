//! One pass: find the pull requests, read those that may have changed, classify, and store.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use towpath_session_model::Timestamp;

use super::{HEALTH, HostHealth, QueueEntry, Settings, Source, stored};
use crate::cache::{Cache, Table};
use crate::problem::note;
use crate::{
    Attention, BranchPull, CacheError, Forge, Found, Login, Problem, ProblemKind, PullActivity,
    PullFacts, Reviewer, ReviewerStanding, SearchQuery, Sighting, Viewer, classify,
};

const SEARCHES: [(&str, SearchQuery); 3] = [
    ("involves", SearchQuery::Involves),
    ("review_requested", SearchQuery::ReviewRequested),
    ("reviewed", SearchQuery::Reviewed),
];
/// This bounds memory, and what a pass that is cut off loses.
const READ_AT_ONCE: usize = 20;
/// Resolving a thread, or undoing that, need not change anything that a list shows. So a few are read again
/// each pass once they are this old, and sooner if they are waiting.
const TRUSTED_FOR: Duration = Duration::from_secs(6 * 3600);
const TRUSTED_WHILE_WAITING: Duration = Duration::from_secs(30 * 60);
const REREADS: usize = 10;

/// A pull request's activity, as of a sighting.
#[derive(Serialize, Deserialize)]
pub(super) struct Details {
    sighting: Sighting,
    read_at: Timestamp,
    pub(super) activity: PullActivity,
}

/// The same row, without the cost of its activity.
#[derive(Deserialize)]
struct Stamp {
    sighting: Sighting,
    read_at: Timestamp,
}

struct Pass<'a> {
    cache: &'a Cache,
    forge: &'a dyn Forge,
    now: Timestamp,
    viewer: Viewer,
    /// The last pass's entries by id, each with its source.
    earlier: BTreeMap<String, (String, QueueEntry)>,
    /// This pass's pull requests in the same way.
    seen: BTreeMap<String, (String, Sighting)>,
    /// Why each that cannot be classified cannot.
    unread: BTreeMap<String, Problem>,
    sources: BTreeMap<String, Source>,
    /// The organizations whose teams have been asked for, and whether that worked.
    organizations: HashMap<String, Result<(), Problem>>,
    health: HostHealth,
}

pub(super) fn run(
    cache: &Cache,
    forge: &dyn Forge,
    settings: &Settings,
    now: Timestamp,
) -> Result<(), CacheError> {
    let (mut sources, earlier) = stored(cache)?;
    let mut health =
        HostHealth { host: forge.host(), last_pass_at: Some(now), problems: Vec::new(), ..earlier };
    match cache.pause(now)?.map_or_else(|| forge.viewer(), Err) {
        Ok(login) => {
            if health.viewer.as_ref() != Some(&login) {
                sources = Vec::new();
                health.fetched_at = None;
            }
            (sources, health) =
                Pass::new(cache, forge, now, login, sources, health).run(settings)?;
        }
        Err(problem) => {
            for (_, source) in &mut sources {
                source.problem = Some(problem.clone());
                source.entries.iter_mut().for_each(|entry| entry.stale = true);
            }
            health.problems.push(problem);
        }
    }
    if forge.is_cancelled() {
        return Ok(());
    }
    health.points_left = forge.points_left().or(health.points_left);
    health.problems =
        health.problems.into_iter().map(|problem| problem.on(&forge.host())).collect();
    cache.obey(&mut health.problems, now)?;
    cache.at_once(|| {
        cache.put(Table::Health, HEALTH, &health)?;
        cache.retain(Table::Sources, |name| sources.iter().any(|(source, _)| source == name))?;
        sources.iter().try_for_each(|(name, source)| cache.put(Table::Sources, name, source))
    })
}

impl<'a> Pass<'a> {
    fn new(
        cache: &'a Cache,
        forge: &'a dyn Forge,
        now: Timestamp,
        login: Login,
        sources: Vec<(String, Source)>,
        health: HostHealth,
    ) -> Self {
        let entries = |(name, source): (String, Source)| {
            source
                .entries
                .into_iter()
                .map(move |entry| (entry.pull.id.clone(), (name.clone(), entry)))
        };
        let earlier = sources.into_iter().flat_map(entries).collect();
        let health = HostHealth { viewer: Some(login.clone()), incomplete: Vec::new(), ..health };
        Self {
            cache,
            forge,
            now,
            viewer: Viewer::new(login),
            earlier,
            seen: Default::default(),
            unread: Default::default(),
            sources: Default::default(),
            organizations: Default::default(),
            health,
        }
    }

    fn run(
        mut self,
        settings: &Settings,
    ) -> Result<(Vec<(String, Source)>, HostHealth), CacheError> {
        self.viewer.ignored.clone_from(&settings.ignored);
        self.find(settings);
        self.look_for_the_missing();
        for (_, Sighting { pull, .. }) in
            self.seen.values().filter(|(_, sighting)| !sighting.pull.state.is_open())
        {
            if pull.author.login == self.viewer.login {
                BranchPull::new(pull, None, self.now).store(self.cache)?;
            }
        }
        self.seen.retain(|_, (_, sighting)| sighting.pull.state.is_open() && !sighting.is_archived);
        self.read_the_changed()?;
        let standings = self.standings();
        self.cache.at_once(|| {
            standings.iter().try_for_each(|(id, standing)| {
                BranchPull::new(&self.seen[id].1.pull, Some(standing), self.now).store(self.cache)
            })
        })?;

        let seen = std::mem::take(&mut self.seen);
        for (id, (source, sighting)) in &seen {
            match self.entry(sighting, standings.get(id))? {
                Ok(entry) => self.sources.entry(source.clone()).or_default().entries.extend(entry),
                Err(problem) => {
                    let is_shown =
                        self.earlier.get(id).is_some_and(|(_, entry)| entry.is_waiting());
                    self.health.incomplete.extend((!is_shown).then(|| sighting.pull.name.clone()));
                    self.unread.insert(id.clone(), problem);
                }
            }
        }
        for (id, problem) in &self.unread {
            note(&mut self.health.problems, problem.clone());
            if let Some((source, entry)) = self.earlier.remove(id) {
                self.sources
                    .entry(source)
                    .or_default()
                    .entries
                    .push(QueueEntry { stale: true, ..entry });
            }
        }
        if self.health.problems.is_empty() {
            self.cache.retain(Table::Details, |id| seen.contains_key(id))?;
        }
        Ok((self.sources.into_iter().collect(), self.health))
    }

    fn find(&mut self, settings: &Settings) {
        for (name, search) in SEARCHES {
            self.take(name.to_owned(), self.forge.search(search));
        }
        let mut watched = settings.watched.clone();
        watched.retain(|name| name.host() == self.health.host);
        for (name, found) in watched.iter().zip(self.forge.open_in(&watched)) {
            // The repository may have been renamed. If it could not be listed, its old entries say to what.
            let source = format!("watched {}", name.key());
            let old = self
                .earlier
                .values()
                .filter(|(from, _)| *from == source)
                .map(|(_, entry)| &entry.pull);
            let present = found
                .items
                .iter()
                .map(|sighting| &sighting.pull)
                .chain(old)
                .next()
                .map(|pull| &pull.name.repo);
            self.viewer.watched.push(present.unwrap_or(name).clone());
            self.take(source, found);
        }
    }

    fn take(&mut self, source: String, Found { items, problem }: Found<Sighting>) {
        if problem.is_none() || !items.is_empty() {
            self.health.fetched_at = Some(self.now);
        }
        problem.iter().for_each(|problem| note(&mut self.health.problems, problem.clone()));
        for sighting in items {
            self.seen.entry(sighting.pull.id.clone()).or_insert((source.clone(), sighting));
        }
        self.sources.entry(source).or_default().problem = problem;
    }

    /// A search can lag, or silently leave things out, so being absent from one is no proof of being done.
    fn look_for_the_missing(&mut self) {
        let ids = Vec::from_iter(
            self.earlier.keys().filter(|id| !self.seen.contains_key(*id)).map(String::as_str),
        );
        for (&id, answer) in ids.iter().zip(self.forge.sightings(&ids)) {
            match answer {
                Ok(sighting) => {
                    drop(self.seen.insert(id.to_owned(), (self.earlier[id].0.clone(), sighting)))
                }
                Err(problem) if problem.kind == ProblemKind::NotFound => {}
                Err(problem) => drop(self.unread.insert(id.to_owned(), problem)),
            }
        }
    }

    fn read_the_changed(&mut self) -> Result<(), CacheError> {
        let mut changed = Vec::new();
        let mut aged = Vec::new();
        for (id, (_, sighting)) in &self.seen {
            let is_waiting = self.earlier.get(id).is_some_and(|(_, entry)| entry.is_waiting());
            let trusted_for = if is_waiting { TRUSTED_WHILE_WAITING } else { TRUSTED_FOR };
            match self
                .cache
                .get::<Stamp>(Table::Details, id)?
                .filter(|stamp| stamp.sighting == *sighting)
            {
                None => changed.push(id.as_str()),
                Some(stamp) if self.now.since(stamp.read_at) >= trusted_for => {
                    aged.push((stamp.read_at, id.as_str()))
                }
                Some(_) => {}
            }
        }
        // One that GitHub always fails on must not always stand before the others.
        let start = (self.now.unix_millis() / 1000) as usize % changed.len().max(1);
        changed.rotate_left(start);
        aged.sort();
        changed.extend(aged.into_iter().take(REREADS).map(|(_, id)| id));
        for ids in changed.chunks(READ_AT_ONCE) {
            for (&id, answer) in ids.iter().zip(self.forge.activities(ids)) {
                match answer {
                    Ok(activity) => {
                        let details = Details {
                            sighting: self.seen[id].1.clone(),
                            read_at: self.now,
                            activity,
                        };
                        self.cache.put(Table::Details, id, &details)?;
                    }
                    Err(problem) => drop(self.unread.insert(id.to_owned(), problem)),
                }
            }
        }
        Ok(())
    }

    /// Checks and conflicts change without a trace in a list, so the viewer's own are asked about each pass.
    fn standings(&mut self) -> HashMap<String, ReviewerStanding> {
        let pulls = self.seen.values().map(|(_, sighting)| &sighting.pull);
        let viewers = pulls.filter(|pull| pull.author.login == self.viewer.login);
        let ids = Vec::from_iter(viewers.map(|pull| pull.id.as_str()));
        let mut standings = HashMap::new();
        for (&id, answer) in ids.iter().zip(self.forge.standings(&ids)) {
            match answer {
                Ok(standing) => drop(standings.insert(id.to_owned(), standing)),
                Err(problem) => drop(self.unread.insert(id.to_owned(), problem)),
            }
        }
        standings
    }

    /// The inner error is why it cannot be classified. There is no entry for one that is none of the viewer's.
    fn entry(
        &mut self,
        sighting: &Sighting,
        standing: Option<&ReviewerStanding>,
    ) -> Result<Result<Option<QueueEntry>, Problem>, CacheError> {
        let pull = &sighting.pull;
        if let Some(problem) = self.unread.get(&pull.id) {
            return Ok(Err(problem.clone()));
        }
        let Some(Details { activity, .. }) = self.cache.get(Table::Details, &pull.id)? else {
            self.cache.retain(Table::Details, |id| id != pull.id)?;
            return Ok(Err(Problem::truncated("its stored copy is damaged")));
        };
        let teams = if pull.author.login == self.viewer.login {
            Ok(())
        } else {
            self.learn_teams(&activity)
        };
        let earlier = self.earlier.get(&pull.id).map_or(&[][..], |(_, entry)| &entry.turn.reasons);
        let turn =
            classify(&PullFacts { pull, activity: &activity, standing, earlier }, &self.viewer);
        let failures = standing.map(|standing| standing.failures.clone()).unwrap_or_default();
        let entry = |turn| QueueEntry {
            pull: pull.clone(),
            turn,
            failed_checks: failures.iter().map(|check| check.name.clone()).collect(),
            failures,
            checks: standing.and_then(|standing| standing.checks),
            review: standing.and_then(|standing| standing.review),
            checked_at: self.now,
            stale: false,
            snooze: None,
        };
        match teams {
            // No team can change the reason that comes first.
            Err(problem)
                if turn
                    .as_ref()
                    .is_some_and(|turn| turn.attention == Some(Attention::ReviewRequested)) =>
            {
                note(&mut self.health.problems, problem)
            }
            Err(problem) => return Ok(Err(problem)),
            Ok(()) => {}
        }
        Ok(Ok(turn.map(entry)))
    }

    fn learn_teams(&mut self, activity: &PullActivity) -> Result<(), Problem> {
        for reviewer in &activity.requested {
            let Reviewer::Team(team) = reviewer else { continue };
            let organization = team.split('/').next().unwrap_or_default();
            let ask = || {
                self.forge
                    .teams(organization, &self.viewer.login)
                    .map(|teams| self.viewer.teams.extend(teams))
            };
            self.organizations.entry(organization.to_owned()).or_insert_with(ask).clone()?;
        }
        Ok(())
    }
}
