//! A queue of pull requests, fetched from a forge that is only a list.

use towpath::Error;
use towpath::prs::{
    Actor, CheckRun, CheckState, Forge, Found, Login, Post, Problem, ProblemKind, Pull,
    PullActivity, PullName, PullQueue, PullState, RepoName, Review, ReviewState, Reviewer,
    ReviewerStanding, SearchQuery, Settings, Sighting,
};
use towpath_testkit::{Home, TestRepository};

use crate::{Clock, FEATURED_REPOSITORY};

const VIEWER: &str = "you";

pub(crate) fn build(home: &Home, clock: Clock) -> Result<(), Error> {
    let queue = PullQueue::new(
        &home.path().join(".cache/towpath"),
        &home.path().join(".local/state/towpath"),
    );
    let api = TestRepository::at_path(&home.path().join(FEATURED_REPOSITORY));
    let mut samples = samples(clock);
    for Sample { pull, .. } in &mut samples {
        let branch = format!("refs/heads/{}", pull.head);
        pull.head_commit = api.git(&["for-each-ref", "--format=%(objectname)", &branch]);
    }
    queue.refresh(&[&Samples(samples)], &Settings::default(), clock.ago(2))?;
    Ok(())
}

struct Sample {
    pull: Pull,
    activity: PullActivity,
    standing: ReviewerStanding,
}

impl Sample {
    fn new(
        name: &str,
        author: &str,
        head: &str,
        title: &str,
        opened: towpath::model::Timestamp,
    ) -> Self {
        let mut pull =
            Pull::new(name, name.parse().expect("the name is valid"), Actor::user(author), opened);
        pull.title = title.to_owned();
        pull.head = head.to_owned();
        pull.base = "main".to_owned();
        let mut standing = ReviewerStanding::default();
        standing.has_conflict = Some(false);
        standing.is_clean = Some(false);
        Self { pull, activity: PullActivity::default(), standing }
    }
}

fn samples(clock: Clock) -> Vec<Sample> {
    let review = |minutes, state, body| {
        Review::new(Post::new(Actor::user("reviewer"), clock.ago(minutes), body), state)
    };

    let mut retries = Sample::new(
        "example/api#318",
        VIEWER,
        "fix/retries",
        "Retry webhooks with backoff",
        clock.ago(12),
    );
    retries.activity.reviews.push(review(
        6,
        ReviewState::ChangesRequested,
        "Add jitter, or they will all retry at once.",
    ));

    let mut checkout = Sample::new(
        "example/web#92",
        VIEWER,
        "feat/checkout",
        "Split checkout into steps",
        clock.ago(125),
    );
    checkout.standing.checks = Some(CheckState::Failed);
    checkout.standing.failures.push(CheckRun::new("cart tests", Some(clock.ago(110))));

    let mut exports = Sample::new(
        "example/api#311",
        "teammate",
        "feat/exports",
        "Export invoices as CSV",
        clock.ago(1700),
    );
    exports.activity.requested.push(Reviewer::User(VIEWER.into()));
    exports.activity.requests.push((Reviewer::User(VIEWER.into()), clock.ago(1600)));

    let mut guide = Sample::new(
        "example/docs#47",
        VIEWER,
        "ja-guide",
        "Translate the getting-started guide",
        clock.ago(1480),
    );
    guide.activity.reviews.push(review(240, ReviewState::Approved, ""));
    guide.standing.is_clean = Some(true);

    let upgrade =
        Sample::new("example/web#90", VIEWER, "chore/vite", "Upgrade the bundler", clock.ago(2900));
    let mut draft = Sample::new(
        "example/api#305",
        VIEWER,
        "spike/queue",
        "Try a durable webhook queue",
        clock.ago(5800),
    );
    draft.pull.state = PullState::Draft;
    vec![retries, checkout, exports, guide, upgrade, draft]
}

struct Samples(Vec<Sample>);

impl Samples {
    fn each<T>(&self, ids: &[&str], part: impl Fn(&Sample) -> T) -> Vec<Result<T, Problem>> {
        ids.iter()
            .map(|id| {
                self.0
                    .iter()
                    .find(|sample| sample.pull.id == *id)
                    .map(&part)
                    .ok_or_else(no_such_sample)
            })
            .collect()
    }
}

fn no_such_sample() -> Problem {
    Problem::new(ProblemKind::NotFound, "there is no such sample", "choose another")
}

impl Forge for Samples {
    fn viewer(&self) -> Result<Login, Problem> {
        Ok(VIEWER.into())
    }

    fn teams(&self, _organization: &str, _member: &Login) -> Result<Vec<String>, Problem> {
        Ok(Vec::new())
    }

    fn search(&self, _search: SearchQuery) -> Found<Sighting> {
        Found {
            items: self.0.iter().map(|sample| sample.pull.clone().into()).collect(),
            problem: None,
        }
    }

    fn open_in(&self, repositories: &[RepoName]) -> Vec<Found<Sighting>> {
        repositories.iter().map(|_| no_such_sample().into()).collect()
    }

    fn sightings(&self, ids: &[&str]) -> Vec<Result<Sighting, Problem>> {
        self.each(ids, |sample| sample.pull.clone().into())
    }

    fn activities(&self, ids: &[&str]) -> Vec<Result<PullActivity, Problem>> {
        self.each(ids, |sample| sample.activity.clone())
    }

    fn standings(&self, ids: &[&str]) -> Vec<Result<ReviewerStanding, Problem>> {
        self.each(ids, |sample| sample.standing.clone())
    }

    fn pull(&self, name: &PullName) -> Result<Pull, Problem> {
        self.each(&[&name.to_string()], |sample| sample.pull.clone()).remove(0)
    }

    fn pulls_from(&self, _repository: &RepoName, _branch: &str) -> Found<Pull> {
        no_such_sample().into()
    }
}
