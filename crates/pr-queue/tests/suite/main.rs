//! The rules and the queue, with no GitHub. End-to-end tests have the real `gh`.

mod links;
mod passes;
mod rules;
mod site;

use towpath_pr_queue::{
    Actor, CheckRun, CheckState, Post, Pull, PullActivity, PullFacts, PullState, Review,
    ReviewState, Reviewer, ReviewerStanding, Thread, Turn, Viewer, classify,
};
use towpath_session_model::Timestamp;

fn minute(number: usize) -> Timestamp {
    Timestamp::from_unix_millis(number as i64 * 60_000)
}

fn actor(name: &str) -> Actor {
    match name {
        "bot" => Actor::bot(name),
        "ghost" => Actor::ghost(),
        _ => Actor::user(name),
    }
}

fn reviewer(name: &str) -> Reviewer {
    if name.contains('/') { Reviewer::Team(name.to_owned()) } else { Reviewer::User(name.into()) }
}

/// A pull request and all that has happened on it.
#[derive(Clone, Debug)]
struct Story {
    pull: Pull,
    activity: PullActivity,
    standing: ReviewerStanding,
    minutes: usize,
}

impl Story {
    /// The first step names the author. Each other is `WHO VERB [WHAT]`, and takes a minute unless it begins with `&`.
    fn tell(script: &str) -> Self {
        let (author, steps) = script.split_once(", ").unwrap_or((script, ""));
        let pull = Pull::new("1", "o/r#1".parse().unwrap(), actor(author), minute(0));
        let mut story = Self {
            pull,
            activity: PullActivity::default(),
            standing: ReviewerStanding::default(),
            minutes: 0,
        };
        story.standing.has_conflict = Some(false);
        story.standing.is_clean = Some(true);
        steps.split_terminator(", ").for_each(|step| story.step(step));
        story
    }

    fn step(&mut self, step: &str) {
        self.minutes += usize::from(!step.starts_with('&'));
        let mut words = step.trim_start_matches('&').splitn(3, ' ');
        let [who, verb, what] = [(); 3].map(|()| words.next().unwrap_or_default());
        let at = minute(self.minutes);
        let Self { pull, activity, standing, .. } = self;
        let post = |body: &str| Post::new(actor(who), at, body);
        let mut review = |state, body| {
            let mut review = Review::new(post(body), state);
            review.commit = Some(pull.head_commit.clone());
            activity.reviews.push(review);
            activity.requested.retain(|asked| *asked != reviewer(who));
        };
        match verb {
            "says" | "spams" => {
                activity.comments.push(post(what));
                activity.comments.last_mut().unwrap().is_minimized = verb == "spams";
            }
            "describes" => activity.description = what.to_owned(),
            "approves" => review(ReviewState::Approved, what),
            "objects" => review(ReviewState::ChangesRequested, what),
            "remarks" => review(ReviewState::Commented, what),
            "notes" => {
                review(ReviewState::Commented, "");
                thread(activity, what).posts.push(post(what));
            }
            "resolves" => thread(activity, what).is_resolved = true,
            "outdates" => thread(activity, what).is_outdated = true,
            "asks" => {
                activity.requested.push(reviewer(what));
                activity.requests.push((reviewer(what), at));
            }
            "dismisses" => {
                let review = activity
                    .reviews
                    .iter_mut()
                    .rfind(|review| review.post.author == actor(what))
                    .unwrap();
                review.state = ReviewState::Dismissed;
                review.dismissed_at = Some(at);
            }
            "pushes" => (activity.pushed_at, pull.head_commit) = (Some(at), at.to_string()),
            "drafts" => pull.state = PullState::Draft,
            "readies" => (pull.state, activity.ready_at) = (PullState::Open, Some(at)),
            "closes" => (pull.state, pull.closed_at) = (PullState::Closed, Some(at)),
            "fails" => {
                standing.failures.push(CheckRun::new("test", what.is_empty().then_some(at)));
                standing.checks = Some(CheckState::Failed);
                standing.is_clean = Some(false);
            }
            "conflicts" => (standing.has_conflict, standing.is_clean) = (Some(true), Some(false)),
            "outruns" => {
                standing.is_behind = true;
                standing.is_clean = Some(false);
            }
            "blocks" => standing.is_clean = Some(false),
            "ponders" => (standing.has_conflict, standing.is_clean) = (None, None),
            "enqueues" => standing.is_merging = true,
            _ => panic!("no such step: {step}"),
        }
        if who != "site" {
            pull.updated_at = at;
        }
    }

    fn turn(&self) -> Option<Turn> {
        let mut viewer = Viewer::new("Me".into());
        viewer.teams = vec!["o/core".to_owned()];
        viewer.ignored = vec!["Noisy[bot]".into()];
        viewer.watched.push("O/R".parse().unwrap());
        let mut facts = PullFacts::new(&self.pull, &self.activity);
        facts.standing = Some(&self.standing);
        classify(&facts, &viewer)
    }
}

/// The thread that is named by the first word.
fn thread<'a>(activity: &'a mut PullActivity, words: &str) -> &'a mut Thread {
    let path = words.split(' ').next().unwrap();
    let index = activity
        .threads
        .iter()
        .position(|thread| thread.path == path)
        .unwrap_or(activity.threads.len());
    activity.threads.resize_with(activity.threads.len().max(index + 1), Thread::default);
    activity.threads[index].path = path.to_owned();
    &mut activity.threads[index]
}
