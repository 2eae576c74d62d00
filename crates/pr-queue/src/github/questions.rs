//! Each question of a [`Forge`], as requests.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::sync::PoisonError;

use serde_json::{Map, json};
use towpath_session_model::mask_secrets;

use super::paging::{PAGE, whole};
use super::reply::{Fault, Reply, Step};
use super::wire::{self, One, Page, Paged};
use super::{GitHub, queries};
use crate::{
    Forge, Found, Host, Login, Problem, ProblemKind, Pull, PullActivity, PullName, RepoName,
    ReviewerStanding, SearchQuery, Sighting, Thread,
};

/// A search gives no more than this, however many it finds.
const SEARCH_CAP: usize = 1000;
const ACTIVITIES_AT_ONCE: usize = 10;
const STANDINGS_AT_ONCE: usize = 50;
const REPOSITORIES_AT_ONCE: usize = 10;
/// The size to shrink from for a request that cannot be made smaller.
const TWO_TRIES: usize = 2;

impl Forge for GitHub<'_> {
    fn host(&self) -> Host {
        self.host.clone()
    }

    fn viewer(&self) -> Result<Login, Problem> {
        let answer = self.shrinking(&mut { TWO_TRIES }, |_| self.item(queries::VIEWER, &json!({})));
        answer.and_then(whole).map(|account: wire::Account| account.login.into())
    }

    fn teams(&self, organization: &str, member: &Login) -> Result<Vec<String>, Problem> {
        let teams = self.walk(Page::start(), |after, size| {
            let variables = json!({ "organization": organization, "member": member, "size": size, "after": after });
            self.item(&queries::teams(), &variables).map(|(Paged { page }, hole)| (page, hole))
        });
        teams.map(|team: wire::Team| team.combined_slug).whole()
    }

    /// Past the cap, it searches again from the last one found.
    fn search(&self, search: SearchQuery) -> Found<Sighting> {
        let qualifier = match search {
            SearchQuery::Involves => "involves",
            SearchQuery::ReviewRequested => "review-requested",
            SearchQuery::Reviewed => "reviewed-by",
        };
        let mut all = Found { items: Vec::new(), problem: None };
        let mut ids = HashSet::new();
        let mut from = String::new();
        loop {
            let text =
                format!("is:pr is:open archived:false {qualifier}:@me sort:created-asc{from}");
            let total = Cell::new(0);
            let Found { items, problem } =
                self.walk(Page::<wire::PullRequest>::start(), |after, size| {
                    let answer = self.item(
                        &queries::search(),
                        &json!({ "text": text, "size": size, "after": after }),
                    );
                    answer.inspect(|(page, _): &(Page<_>, _)| {
                        total.set(page.issue_count.unwrap_or_default())
                    })
                });
            let count = items.len();
            let known = ids.len();
            from = items
                .last()
                .map(|last| format!(" created:>={}Z", &last.created_at.to_string()[..19]))
                .unwrap_or_default();
            all.items.extend(
                items
                    .into_iter()
                    .filter(|pull| ids.insert(pull.id.clone()))
                    .map(|pull| Sighting::on(&self.host, pull)),
            );
            all.problem = all.problem.or(problem);
            if count >= total.get() {
                return all;
            }
            if total.get() <= SEARCH_CAP || ids.len() == known {
                all.problem.get_or_insert_with(|| {
                    Problem::truncated(format!(
                        "a search gave {count} of its {total} results",
                        total = total.get()
                    ))
                });
                return all;
            }
        }
    }

    fn open_in(&self, repositories: &[RepoName]) -> Vec<Found<Sighting>> {
        let answers = self.in_batches(repositories, REPOSITORIES_AT_ONCE, |names, size| {
            let mut variables = Map::new();
            for (number, (owner, name)) in names.iter().map(RepoName::parts).enumerate() {
                variables.extend([
                    (format!("owner{number}"), owner.into()),
                    (format!("name{number}"), name.into()),
                ]);
            }
            let query = queries::open_pulls(names.len(), PAGE * size / REPOSITORIES_AT_ONCE);
            let Reply { mut data, holes } =
                self.ask::<HashMap<String, Option<wire::Repository>>>(&query, &variables.into())?;
            let answer = |alias: String| {
                let hole = holes.iter().find(
                    |hole| matches!(hole.path.first(), Some(Step::Field(field)) if *field == alias),
                );
                (data.remove(&alias).flatten(), hole.map(Fault::problem))
            };
            Ok((0..names.len()).map(|number| format!("r{number}")).map(answer).collect())
        });
        let list = |(answer, name)| match answer {
            Ok((wire::Repository { id, page, .. }, hole)) => {
                let found = self
                    .rest(page, &queries::OPEN_PULLS, &id, None)
                    .map(|pull| Sighting::on(&self.host, pull));
                Found { problem: Option::or(hole, found.problem), ..found }
            }
            Err(problem) => naming(format!("the watched repository {name}"))(problem).into(),
        };
        answers.into_iter().zip(repositories).map(list).collect()
    }

    fn sightings(&self, ids: &[&str]) -> Vec<Result<Sighting, Problem>> {
        let pulls = self.pulls(ids, PAGE, |_| queries::of_pulls(queries::PULL));
        pulls.map(|pull| pull.map(|pull| Sighting::on(&self.host, pull))).collect()
    }

    fn activities(&self, ids: &[&str]) -> Vec<Result<PullActivity, Problem>> {
        self.pulls(ids, ACTIVITIES_AT_ONCE, |size| queries::activity(size * 3))
            .map(|first| self.activity(first?))
            .collect()
    }

    fn standings(&self, ids: &[&str]) -> Vec<Result<ReviewerStanding, Problem>> {
        self.pulls(ids, STANDINGS_AT_ONCE, |size| queries::standing(size * 2))
            .map(|first| self.standing(first?))
            .collect()
    }

    fn pull(&self, name: &PullName) -> Result<Pull, Problem> {
        let (owner, short) = name.repo.parts();
        let variables = json!({ "owner": owner, "name": short, "number": name.number });
        let answer =
            self.shrinking(&mut { TWO_TRIES }, |_| self.item(&queries::pull(), &variables));
        let One::<wire::PullRequest> { item } = answer.and_then(whole).map_err(naming(name))?;
        Ok(Sighting::on(&self.host, item.ok_or_else(|| Problem::not_found(name))?).pull)
    }

    fn pulls_from(&self, repository: &RepoName, branch: &str) -> Found<Pull> {
        let (owner, name) = repository.parts();
        let ask = |size| {
            self.item(
                &queries::pulls_of_branch(),
                &json!({ "owner": owner, "name": name, "branch": branch, "size": size }),
            )
        };
        let (mut answer, hole): (wire::Repository, _) = match self.shrinking(&mut { PAGE }, ask) {
            Ok(answer) => answer,
            Err(problem) => return naming(repository)(problem).into(),
        };
        let head = answer.id.clone();
        let parent = answer.parent.take();
        let mut all = Found { items: Vec::new(), problem: hole };
        for wire::Repository { id, page, .. } in
            [answer].into_iter().chain(parent.map(|parent| *parent))
        {
            let Found { mut items, problem } =
                self.rest(page, &queries::PULLS_OF_BRANCH, &id, Some(branch));
            // The name matches in every fork.
            items.retain(|pull| {
                pull.head_repository.as_ref().is_some_and(|repository| repository.id == head)
            });
            all.items.extend(items.into_iter().map(|pull| Sighting::on(&self.host, pull).pull));
            all.problem = all.problem.or(problem);
        }
        all
    }

    fn is_cancelled(&self) -> bool {
        (self.is_cancelled)()
    }

    fn points_left(&self) -> Option<u32> {
        *self.points_left.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl GitHub<'_> {
    fn activity(&self, first: wire::Conversation) -> Result<PullActivity, Problem> {
        let id = &first.id;
        let posts = |comments: Found<wire::Comment>| {
            comments
                .whole()
                .map(|all| Vec::from_iter(all.into_iter().filter_map(wire::Comment::into_post)))
        };
        let thread = |wire::ReviewThread { id, path, line, is_resolved, is_outdated, comments }| {
            let posts = posts(self.rest(comments, &queries::THREAD_COMMENTS, &id, None))?;
            Ok(Thread { path, line, is_resolved, is_outdated, posts })
        };
        let threads = self.rest(first.review_threads, &queries::THREADS, id, None).whole()?;
        let reviews = self.rest(first.reviews, &queries::REVIEWS, id, None).whole()?;
        let requested = self.rest(first.review_requests, &queries::REQUESTS, id, None).whole()?;
        let events = self.rest(first.timeline_items, &queries::EVENTS, id, None).whole()?;
        let latest = |kind: &str| {
            events.iter().filter(|event| event.kind == kind).map(|event| event.created_at).max()
        };
        let committed_at = first
            .commits
            .nodes
            .iter()
            .flatten()
            .find_map(|head| head.commit.committed_date.parse().ok());
        Ok(PullActivity {
            description: mask_secrets(&first.body).into_owned(),
            comments: posts(self.rest(first.comments, &queries::COMMENTS, id, None))?,
            reviews: reviews.into_iter().filter_map(|review| review.into_review(&events)).collect(),
            threads: threads.into_iter().map(thread).collect::<Result<_, Problem>>()?,
            requested: requested
                .into_iter()
                .filter_map(|request| request.requested_reviewer?.into_reviewer())
                .collect(),
            ready_at: latest("ReadyForReviewEvent"),
            pushed_at: latest("HeadRefForcePushedEvent").max(committed_at),
            requests: events
                .into_iter()
                .filter_map(|event| {
                    Some((event.requested_reviewer?.into_reviewer()?, event.created_at))
                })
                .collect(),
        })
    }
}

/// Has a problem say what it is that was not found.
fn naming(what: impl std::fmt::Display) -> impl FnOnce(Problem) -> Problem {
    move |problem| {
        if problem.kind == ProblemKind::NotFound { Problem::not_found(what) } else { problem }
    }
}
