//! The reasons. "After" is always strict, so an answer in the same second counts.

use towpath_session_model::Timestamp;

use crate::mention::mentions;
use crate::{
    Actor, ActorKind, Attention, CheckState, Login, Post, Pull, PullActivity, PullState, Reason,
    Relationship, RepoName, Review, ReviewState, Reviewer, ReviewerStanding, Thread, Turn,
};

/// The user whose turn it may be.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Viewer {
    /// Their account.
    pub login: Login,
    /// Their teams, as `organization/slug`.
    pub teams: Vec<String>,
    /// The accounts that are to count as bots.
    pub ignored: Vec<Login>,
    /// The repositories that they watch, by their present names.
    pub watched: Vec<RepoName>,
}

impl Viewer {
    /// One with no team, who ignores and watches nothing.
    pub fn new(login: Login) -> Self {
        Self { login, teams: Vec::new(), ignored: Vec::new(), watched: Vec::new() }
    }
}

/// All that is known of one pull request.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PullFacts<'a> {
    /// The pull request.
    pub pull: &'a Pull,
    /// What has happened on it.
    pub activity: &'a PullActivity,
    /// Whether it could be merged. Only the viewer's own need this.
    pub standing: Option<&'a ReviewerStanding>,
    /// The reasons that held last time. They stand in for what GitHub is still working out.
    pub earlier: &'a [Reason],
}

impl<'a> PullFacts<'a> {
    /// Those of one whose standing is not known.
    pub fn new(pull: &'a Pull, activity: &'a PullActivity) -> Self {
        Self { pull, activity, standing: None, earlier: &[] }
    }
}

/// None if it is not open, or the viewer has nothing to do with it.
pub fn classify(facts: &PullFacts<'_>, viewer: &Viewer) -> Option<Turn> {
    use Attention::*;
    let case = Case::new(facts, viewer);
    let relationship = case.relationship().filter(|_| facts.pull.state.is_open())?;
    let mut times = match relationship {
        Relationship::Author => vec![
            (ChangesRequested, case.changes_requested()),
            (Feedback, oldest(case.feedback())),
            (Conflict, case.conflict()),
            (ChecksFailed, case.checks_failed()),
            (ReadyToMerge, case.ready_to_merge()),
            (BotFeedback, oldest(case.bot_feedback())),
            (Behind, case.behind()),
        ],
        Relationship::Reviewer => vec![
            (ReviewRequested, case.requested(|reviewer| case.is_me(reviewer))),
            (Reply, oldest(case.replies())),
            (NewCommits, case.new_commits()),
            (ReviewDismissed, case.review_dismissed()),
            (TeamReviewRequested, case.requested(|reviewer| case.is_my_team(reviewer))),
        ],
        Relationship::Participant => vec![(Reply, oldest(case.replies()))],
        Relationship::Observer => vec![(NewPr, case.new_pr())],
    };
    times.push((Mentioned, case.mentioned()));
    let holds_on_drafts =
        |attention| matches!(attention, ChangesRequested | Feedback | Reply | Mentioned);
    let reasons: Vec<Reason> = times
        .into_iter()
        .filter(|&(attention, _)| {
            facts.pull.state != PullState::Draft || holds_on_drafts(attention)
        })
        .filter_map(|(attention, since)| Some(Reason { attention, since: since? }))
        .collect();

    // The time of a conflict is only that of the last push, which may be long before it.
    let dated = reasons.iter().filter(|reason| reason.attention != Conflict || reasons.len() == 1);
    let news = case.of_people(case.posts()).map(|post| post.at).chain(
        reasons.iter().filter(|reason| reason.attention != ChecksFailed).map(|reason| reason.since),
    );
    Some(Turn {
        relationship,
        attention: reasons.first().map(|reason| reason.attention),
        since: dated.map(|reason| reason.since).min(),
        news_at: news.fold(facts.pull.created_at, Ord::max),
        reasons,
    })
}

/// What the viewer has yet to answer or is owed an answer to, and then every other thread that is not resolved.
/// A post outside any thread is a thread with no path, after the bot's post that it may be about.
pub(crate) fn open_threads(facts: &PullFacts<'_>, viewer: &Viewer) -> Vec<Thread> {
    let case = Case::new(facts, viewer);
    let is_mention =
        |post: &&Post| is_after(post, case.spoke) && mentions(&post.body, &viewer.login);
    let mut posts = Vec::from_iter(case.of_people(case.posts()).filter(is_mention));
    if case.is_mine(&facts.pull.author) {
        posts.extend(case.feedback().chain(case.bot_feedback()));
        posts.extend(case.verdicts_that(ReviewState::ChangesRequested));
    } else {
        posts.extend(case.replies());
        if case.new_commits().or(case.review_dismissed()).is_some() {
            posts.extend(case.posts().filter(|post| case.is_mine(&post.author)));
        }
    }
    let is_one = |post: &Post| posts.iter().any(|other| std::ptr::eq(*other, post));
    let mut outside =
        Vec::from_iter(case.outside_threads().filter(|post| !post.body.trim().is_empty()));
    outside.sort_by_key(|post| post.at);
    let mut threads = Vec::new();
    for (place, &post) in outside.iter().enumerate().filter(|(_, post)| is_one(post)) {
        let is_context = |before: &&Post| {
            before.author.kind == ActorKind::Bot && !before.is_minimized && !is_one(before)
        };
        let before = outside[..place].last().copied().filter(is_context);
        threads.push(Thread {
            posts: before.into_iter().chain([post]).cloned().collect(),
            ..Thread::default()
        });
    }
    let visible = |thread: &Thread| Thread {
        posts: thread.posts.iter().filter(|post| !post.is_minimized).cloned().collect(),
        ..thread.clone()
    };
    let (unanswered, others): (Vec<_>, Vec<_>) =
        case.open_threads().partition(|thread| thread.posts.iter().any(is_one));
    threads.extend(
        unanswered.into_iter().chain(others).map(visible).filter(|thread| !thread.posts.is_empty()),
    );
    threads
}

struct Case<'a> {
    facts: &'a PullFacts<'a>,
    activity: &'a PullActivity,
    viewer: &'a Viewer,
    /// My latest post anywhere on it.
    spoke: Option<Timestamp>,
    ready: Timestamp,
    pushed: Timestamp,
}

fn oldest<'a>(posts: impl Iterator<Item = &'a Post>) -> Option<Timestamp> {
    posts.map(|post| post.at).min()
}

fn is_after(post: &Post, time: Option<Timestamp>) -> bool {
    Some(post.at) > time
}

/// The terms that the reasons are written in.
impl<'a> Case<'a> {
    fn new(facts: &'a PullFacts<'a>, viewer: &'a Viewer) -> Self {
        let activity = facts.activity;
        let opened = facts.pull.created_at;
        let ready = activity.ready_at.unwrap_or(opened);
        let pushed = activity.pushed_at.unwrap_or(opened);
        let case = Self { facts, activity, viewer, spoke: None, ready, pushed };
        Self { spoke: case.my_last(case.posts()), ..case }
    }

    fn relationship(&self) -> Option<Relationship> {
        let PullActivity { requested, reviews, .. } = self.activity;
        if self.is_mine(&self.facts.pull.author) {
            Some(Relationship::Author)
        } else if requested.iter().any(|reviewer| self.is_me(reviewer) || self.is_my_team(reviewer))
            || reviews.iter().any(|review| self.is_mine(&review.post.author))
        {
            Some(Relationship::Reviewer)
        } else if self.spoke.is_some() || self.mentions_in(self.posts()).next().is_some() {
            Some(Relationship::Participant)
        } else {
            self.viewer
                .watched
                .contains(&self.facts.pull.name.repo)
                .then_some(Relationship::Observer)
        }
    }

    fn is_mine(&self, actor: &Actor) -> bool {
        actor.kind == ActorKind::User && actor.login == self.viewer.login
    }

    fn is_me(&self, reviewer: &Reviewer) -> bool {
        matches!(reviewer, Reviewer::User(login) if *login == self.viewer.login)
    }

    fn is_my_team(&self, reviewer: &Reviewer) -> bool {
        matches!(reviewer, Reviewer::Team(team) if self.viewer.teams.iter().any(|name| name.eq_ignore_ascii_case(team)))
    }

    fn is_person(&self, actor: &Actor) -> bool {
        actor.kind != ActorKind::Bot
            && !self.is_mine(actor)
            && !self.viewer.ignored.contains(&actor.login)
    }

    fn of_people(
        &self,
        posts: impl IntoIterator<Item = &'a Post>,
    ) -> impl Iterator<Item = &'a Post> {
        posts.into_iter().filter(|post| self.is_person(&post.author) && !post.is_minimized)
    }

    fn my_last(&self, posts: impl IntoIterator<Item = &'a Post>) -> Option<Timestamp> {
        posts.into_iter().filter(|post| self.is_mine(&post.author)).map(|post| post.at).max()
    }

    fn outside_threads(&self) -> impl Iterator<Item = &'a Post> + use<'a> {
        self.activity.comments.iter().chain(self.activity.reviews.iter().map(|review| &review.post))
    }

    fn posts(&self) -> impl Iterator<Item = &'a Post> + use<'a> {
        self.outside_threads().chain(self.activity.threads.iter().flat_map(|thread| &thread.posts))
    }

    fn top_level(&self) -> impl Iterator<Item = &'a Post> + use<'a> {
        let remarks =
            self.activity.reviews.iter().filter(|review| review.state == ReviewState::Commented);
        let remarks =
            remarks.map(|review| &review.post).filter(|post| !post.body.trim().is_empty());
        self.activity.comments.iter().chain(remarks)
    }

    fn open_threads(&self) -> impl Iterator<Item = &'a Thread> + use<'a> {
        self.activity.threads.iter().filter(|thread| !thread.is_resolved)
    }

    /// Each reviewer's latest review that decided something.
    fn verdicts(&self) -> Vec<&'a Review> {
        let mut verdicts: Vec<&Review> = Vec::new();
        for review in
            self.activity.reviews.iter().filter(|review| review.state != ReviewState::Commented)
        {
            match verdicts.iter_mut().find(|known| known.post.author == review.post.author) {
                Some(known) if known.post.at <= review.post.at => *known = review,
                Some(_) => {}
                None => verdicts.push(review),
            }
        }
        verdicts
    }

    fn verdicts_that(&self, state: ReviewState) -> impl Iterator<Item = &'a Post> + use<'a> {
        self.verdicts()
            .into_iter()
            .filter(move |review| review.state == state)
            .map(|review| &review.post)
    }

    fn my_verdict(&self) -> Option<&'a Review> {
        self.verdicts().into_iter().find(|review| self.is_mine(&review.post.author))
    }

    /// Whether its writer has since approved, or been asked for a review again.
    fn is_settled(&self, post: &Post) -> bool {
        let is_approval = |review: &Review| {
            review.state == ReviewState::Approved
                && review.post.author == post.author
                && review.post.at > post.at
        };
        let is_request = |(reviewer, at): &(Reviewer, Timestamp)| {
            *at > post.at
                && matches!(reviewer, Reviewer::User(login) if *login == post.author.login)
        };
        self.activity.reviews.iter().any(is_approval)
            || self.activity.requests.iter().any(is_request)
    }

    /// The times of the mentions in these posts and in the description.
    fn mentions_in(
        &self,
        posts: impl Iterator<Item = &'a Post>,
    ) -> impl Iterator<Item = Timestamp> {
        let pull = self.facts.pull;
        let names_me = |text: &str| mentions(text, &self.viewer.login);
        let is_at_top = self.is_person(&pull.author) && names_me(&self.activity.description);
        let in_posts = self.of_people(posts).filter(move |post| names_me(&post.body));
        is_at_top.then_some(pull.created_at).into_iter().chain(in_posts.map(|post| post.at))
    }

    fn earlier(&self, attention: Attention) -> Option<Timestamp> {
        self.facts
            .earlier
            .iter()
            .find(|reason| reason.attention == attention)
            .map(|reason| reason.since)
    }
}

/// The reasons. Each gives its time if it holds, or the posts that make it hold.
impl<'a> Case<'a> {
    fn changes_requested(&self) -> Option<Timestamp> {
        let answered = self.spoke.max(Some(self.pushed));
        let demands = self.verdicts_that(ReviewState::ChangesRequested);
        oldest(demands.filter(|post| is_after(post, answered) && !self.is_settled(post)))
    }

    fn feedback(&self) -> impl Iterator<Item = &'a Post> {
        let answered = self.spoke.max(Some(self.pushed));
        let in_thread = |thread: &'a Thread| {
            let answered =
                self.my_last(&thread.posts).max(thread.is_outdated.then_some(self.pushed));
            thread.posts.iter().filter(move |post| is_after(post, answered))
        };
        let at_top = self.top_level().filter(move |post| is_after(post, answered));
        self.of_people(at_top.chain(self.open_threads().flat_map(in_thread)))
            .filter(|post| !self.is_settled(post))
    }

    fn conflict(&self) -> Option<Timestamp> {
        match self.facts.standing?.has_conflict {
            Some(has_conflict) => has_conflict.then_some(self.pushed),
            None => self.earlier(Attention::Conflict),
        }
    }

    fn checks_failed(&self) -> Option<Timestamp> {
        let standing =
            self.facts.standing.filter(|standing| standing.checks == Some(CheckState::Failed))?;
        Some(standing.failures.iter().filter_map(|check| check.at).min().unwrap_or(self.pushed))
    }

    fn ready_to_merge(&self) -> Option<Timestamp> {
        let ready =
            self.approved_and(Attention::ReadyToMerge, |standing| standing.is_clean == Some(true));
        ready.filter(|_| self.bot_feedback().next().is_none())
    }

    fn behind(&self) -> Option<Timestamp> {
        self.approved_and(Attention::Behind, |standing| standing.is_behind)
    }

    fn approved_and(
        &self,
        attention: Attention,
        holds: fn(&ReviewerStanding) -> bool,
    ) -> Option<Timestamp> {
        let standing = self.facts.standing.filter(|standing| !standing.is_merging)?;
        let is_opposed = self.verdicts_that(ReviewState::ChangesRequested).next().is_some();
        if is_opposed {
            return None;
        }
        let approved = self.verdicts_that(ReviewState::Approved).map(|post| post.at).max()?;
        match standing.has_conflict.and(standing.is_clean) {
            Some(_) => holds(standing).then_some(approved.max(self.pushed)),
            None => self.earlier(attention),
        }
    }

    fn bot_feedback(&self) -> impl Iterator<Item = &'a Post> {
        let in_thread = |thread: &'a Thread| {
            let answered = self.my_last(&thread.posts);
            thread.posts.iter().filter(move |post| is_after(post, answered))
        };
        let posts = self.open_threads().filter(|thread| !thread.is_outdated).flat_map(in_thread);
        posts.filter(|post| {
            post.author.kind == ActorKind::Bot
                && !post.is_minimized
                && !self.viewer.ignored.contains(&post.author.login)
        })
    }

    fn requested(&self, is_wanted: impl Fn(&Reviewer) -> bool) -> Option<Timestamp> {
        let last_asked = |reviewer: &Reviewer| {
            let requests = self.activity.requests.iter().filter(|(asked, _)| asked == reviewer);
            requests.map(|&(_, at)| at).fold(self.ready, Ord::max)
        };
        self.activity.requested.iter().filter(|reviewer| is_wanted(reviewer)).map(last_asked).min()
    }

    fn replies(&self) -> impl Iterator<Item = &'a Post> {
        let verdict = self.my_verdict();
        let author = &self.facts.pull.author;
        let in_thread = move |thread: &'a Thread| {
            let mine = self.my_last(&thread.posts);
            let answered = mine.max(verdict.map(|review| review.post.at));
            thread.posts.iter().filter(move |post| mine.is_some() && is_after(post, answered))
        };
        // Two deleted accounts are not known to be one.
        let awaits_author = self.spoke.is_some()
            && author.kind != ActorKind::Ghost
            && verdict.is_none_or(|review| review.state != ReviewState::Approved);
        let at_top = self.top_level().filter(move |post| {
            awaits_author && post.author == *author && is_after(post, self.spoke)
        });
        self.of_people(self.open_threads().flat_map(in_thread).chain(at_top))
    }

    fn new_commits(&self) -> Option<Timestamp> {
        let verdict =
            self.my_verdict().filter(|review| review.state == ReviewState::ChangesRequested)?;
        let at = self.pushed.max(verdict.post.at);
        (verdict.commit.as_ref() != Some(&self.facts.pull.head_commit) && self.spoke <= Some(at))
            .then_some(at)
    }

    fn review_dismissed(&self) -> Option<Timestamp> {
        let verdict = self.my_verdict().filter(|review| review.state == ReviewState::Dismissed)?;
        verdict.dismissed_at.filter(|&at| Some(at) > self.spoke)
    }

    fn mentioned(&self) -> Option<Timestamp> {
        let posts =
            self.outside_threads().chain(self.open_threads().flat_map(|thread| &thread.posts));
        self.mentions_in(posts).filter(|&at| Some(at) > self.spoke).min()
    }

    fn new_pr(&self) -> Option<Timestamp> {
        let author = &self.facts.pull.author;
        let mut reviewers = self.activity.reviews.iter().map(|review| &review.post.author);
        let is_reviewed = reviewers.any(|reviewer| self.is_person(reviewer) && reviewer != author);
        (self.is_person(author) && !is_reviewed).then_some(self.ready)
    }
}
