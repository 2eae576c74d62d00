use std::fs;

use towpath_pr_queue::{ProblemKind, PullQueue, Queue, QueueEntry, QueueError, Settings};
use towpath_testkit::Home;

use crate::minute;
use crate::site::Site;

struct Fixture {
    home: Home,
    site: Site,
    settings: Settings,
    minutes: usize,
}

impl Fixture {
    fn new(scripts: &[&str]) -> Self {
        Self {
            home: Home::new(),
            site: Site::with(scripts),
            settings: Settings::default(),
            minutes: 100,
        }
    }

    fn queue(&self) -> PullQueue {
        PullQueue::new(&self.home.path().join("cache"), &self.home.path().join("state"))
    }

    fn refresh(&self) -> Queue {
        self.queue().refresh(&[&self.site], &self.settings, minute(self.minutes)).unwrap()
    }

    /// Each entry's number, with `!` if it is waiting and `?` if it is stale.
    fn pass(&self) -> String {
        let mark = |entry: &QueueEntry| {
            format!(
                "{}{}{}",
                entry.pull.name.number,
                "!".repeat(entry.is_waiting().into()),
                "?".repeat(entry.stale.into())
            )
        };
        Vec::from_iter(self.refresh().entries.iter().map(mark)).join(" ")
    }

    fn step(&mut self, number: usize, step: &str) {
        self.site.stories[number - 1].step(step);
    }
}

#[test]
fn the_longest_wait_is_first_and_only_what_changed_is_read_again() {
    let mut fixture = Fixture::new(&["me", "a, a pushes, a asks me", "a, a asks o/core", "a"]);
    assert_eq!(fixture.pass(), "3! 2! 1");
    fixture.site.asked("");
    fixture.step(1, "site fails");
    fixture.step(2, "me approves");
    assert_eq!(fixture.pass(), "1! 3! 2");
    assert_eq!(fixture.site.asked("activity"), ["activity 2"]);
    fixture.minutes += 30;
    fixture.pass();
    assert_eq!(fixture.site.asked("activity"), ["activity 1", "activity 3"]);
    fixture.minutes += 330;
    fixture.pass();
    assert!(fixture.site.asked("activity").contains(&"activity 2".to_owned()));
}

#[test]
fn a_watched_repository_is_known_by_its_new_name_until_it_is_dropped() {
    let mut fixture = Fixture::new(&["a"]);
    fixture.settings.watched = vec!["o/old".parse().unwrap()];
    fixture.site.lags = true;
    assert_eq!(fixture.pass(), "1!");
    fixture.site.fail("watched", ProblemKind::Overloaded);
    assert_eq!(fixture.pass(), "1!");
    fixture.settings.watched.clear();
    assert_eq!(fixture.pass(), "");
}

#[test]
fn only_github_saying_so_ends_an_entry() {
    let mut fixture = Fixture::new(&["me, a says x"; 3]);
    fixture.pass();
    fixture.site.lags = true;
    fixture.step(2, "me closes");
    fixture.site.stories.pop();
    assert_eq!(fixture.pass(), "1!");
    fixture.site.fail("sighting", ProblemKind::Saml);
    assert_eq!(fixture.pass(), "1!?");
    fixture.site.viewer = Some("another");
    assert_eq!(fixture.pass(), "");
}

#[test]
fn what_cannot_be_read_whole_is_stale_or_named_and_never_classified() {
    let mut fixture = Fixture::new(&["me, a says x", "a, a asks o/core"]);
    fixture.site.fail("viewer", ProblemKind::Offline);
    assert_eq!(fixture.refresh().health.fetched_at, None);
    fixture.site.fail("teams", ProblemKind::Scopes);
    assert_eq!(fixture.pass(), "1!");
    assert_eq!(fixture.refresh().health.incomplete, ["o/r#2".parse().unwrap()]);
    fixture.step(1, "me says x");
    for question in ["activity 1", "standing 1"] {
        fixture.site.fail(question, ProblemKind::Truncated);
        assert_eq!(fixture.pass(), "1!? 2!");
    }
    fixture.site.fail("viewer", ProblemKind::SignedOut);
    fixture.minutes += 1;
    assert_eq!(
        (fixture.pass().as_str(), fixture.refresh().health.fetched_at),
        ("1!? 2!?", Some(minute(100)))
    );
    fixture.site.failing = None;
    assert_eq!(fixture.pass(), "2! 1");
}

#[test]
fn what_github_is_still_working_out_keeps_its_last_answer() {
    let mut fixture =
        Fixture::new(&["me, site conflicts", "me, a approves", "me, a approves, site blocks"]);
    assert_eq!(fixture.pass(), "1! 2! 3");
    (1..=3).for_each(|number| fixture.step(number, "site ponders"));
    assert_eq!([fixture.pass(), fixture.pass()], ["1! 2! 3"; 2]);
}

#[test]
fn a_rate_limit_is_obeyed_and_a_secondary_one_doubles() {
    let mut fixture = Fixture::new(&["me"]);
    fixture.site.fail("viewer", ProblemKind::Throttled).retry_at = Some(minute(102));
    fixture.pass();
    fixture.minutes = 101;
    fixture.pass();
    assert_eq!(fixture.site.asked("").len(), 1);
    fixture.minutes = 102;
    fixture.site.fail("viewer", ProblemKind::Throttled).retry_at = Some(minute(103));
    assert_eq!(fixture.refresh().health.problems[0].retry_at, Some(minute(106)));
}

#[test]
fn a_snooze_lasts_until_its_time_or_something_new() {
    let mut fixture = Fixture::new(&[
        "me, a notes t, a notes u",
        "me, a says x",
        "a, a asks me",
        "me, site conflicts",
        "a, a asks me",
    ]);
    fixture.pass();
    for (name, until) in [
        ("1", None),
        ("#2", None),
        ("r#3", None),
        ("O/R#4", None),
        ("https://github.com/o/r/pull/5/files", Some(minute(110))),
    ] {
        fixture.queue().snooze(name, until, minute(100)).unwrap();
    }
    assert!(matches!(
        fixture.queue().snooze("other#1", None, minute(100)),
        Err(QueueError::NotInQueue(_))
    ));
    ["me notes t", "bot says @me"].into_iter().for_each(|step| fixture.step(1, step));
    fs::remove_dir_all(fixture.home.path().join("cache")).unwrap();
    assert!(!fixture.pass().contains('!'));

    fixture.step(2, "b says x");
    fixture.step(3, "a pushes");
    fixture.step(4, "site fails");
    fixture.minutes = 110;
    assert_eq!(fixture.pass(), "2! 3! 5! 4! 1");
    fixture.site.stories[3].standing.failures.clear();
    fixture.site.stories[3].standing.checks = None;
    fixture.queue().unsnooze("1", minute(110)).unwrap();
    assert_eq!(fixture.pass(), "4! 2! 3! 5! 1!");
}

#[test]
fn first_format_snoozes_hold_and_a_damaged_cache_is_no_data() {
    let fixture = Fixture::new(&["me, a says x"]);
    fixture.home.file("state/snoozes/snoozes.json", include_str!("snoozes-v1.json"));
    assert_eq!(fixture.pass(), "1");
    fixture.home.file("cache/prs.db", "not a database, whatever its name may say");
    assert_eq!(fixture.queue().read(minute(100)).unwrap(), Queue::default());
    fixture.home.file("state/snoozes/snoozes.json", "{");
    assert!(matches!(
        fixture.queue().refresh(&[&fixture.site], &fixture.settings, minute(100)),
        Err(QueueError::State(_))
    ));
    assert_eq!(fs::read(fixture.home.path().join("state/snoozes/snoozes.json")).unwrap(), b"{");
}

#[test]
fn a_first_format_snooze_is_not_ended_by_a_reason_that_its_release_did_not_know() {
    let mut fixture = Fixture::new(&["me, a approves"]);
    fixture.site.stories[0].standing.is_behind = true;
    fixture.site.stories[0].standing.is_clean = Some(false);
    assert_eq!(fixture.pass(), "1!");
    let after_the_approval = include_str!("snoozes-v1.json").replace("00:01:00", "00:30:00");
    fixture.home.file("state/snoozes/snoozes.json", after_the_approval);
    assert_eq!(fixture.pass(), "1");
}

#[test]
fn each_host_has_its_own_account_and_health_and_one_failing_leaves_the_other_alone() {
    let mut fixture = Fixture::new(&["me, a says x"]);
    let mut work = Site::with(&["me-at-work, a says x"]);
    work.host = "git.example".parse().unwrap();
    work.viewer = Some("me-at-work");
    work.stories[0].pull.name = "git.example/o/r#1".parse().unwrap();
    let pass = |fixture: &Fixture, work: &Site| {
        let queue = fixture
            .queue()
            .refresh(&[&fixture.site, work], &fixture.settings, minute(fixture.minutes))
            .unwrap();
        let mut entries = Vec::from_iter(queue.entries.iter().map(|entry| {
            format!(
                "{}{}{}",
                entry.pull.name,
                "!".repeat(entry.is_waiting().into()),
                "?".repeat(entry.stale.into())
            )
        }));
        entries.sort();
        (entries.join(" "), queue.health)
    };
    let (entries, health) = pass(&fixture, &work);
    assert_eq!(entries, "git.example/o/r#1! o/r#1!");
    let viewers =
        Vec::from_iter(health.hosts.iter().map(|host| host.viewer.as_ref().unwrap().as_str()));
    assert_eq!(viewers, ["me", "me-at-work"]);

    // The two have the same id, number, owner and name.
    fixture.queue().snooze("git.example/o/r#1", None, minute(100)).unwrap();
    assert_eq!(pass(&fixture, &work).0, "git.example/o/r#1 o/r#1!");

    work.fail("viewer", ProblemKind::RateLimited).retry_at = Some(minute(160));
    pass(&fixture, &work);
    work.asked("");
    fixture.step(1, "me says x");
    let (entries, health) = pass(&fixture, &work);
    assert_eq!(entries, "git.example/o/r#1? o/r#1");
    assert_eq!(Vec::from_iter(health.hosts.iter().map(|host| host.problems.len())), [0, 1]);
    assert!(work.asked("").is_empty());
    assert_eq!(fixture.pass(), "1");
}

#[test]
fn the_open_threads_include_a_bots_and_those_that_i_have_answered() {
    let fixture = Fixture::new(&[
        "me, a notes answered, me notes answered, bot notes nit, a notes nit agreed, a notes done, a resolves done",
    ]);
    let entry = fixture.refresh().entries.remove(0);
    let threads = fixture.queue().open_threads(&entry, &fixture.settings).unwrap();
    let bodies = threads
        .iter()
        .map(|thread| Vec::from_iter(thread.posts.iter().map(|post| post.body.as_str())));
    assert_eq!(Vec::from_iter(bodies), [["nit", "nit agreed"], ["answered", "answered"]]);
}
