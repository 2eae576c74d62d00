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
        self.queue().refresh(&self.site, &self.settings, minute(self.minutes)).unwrap()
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
    let mut own = Fixture::new(&["me", "a, a pushes, a asks me", "a, a asks o/core", "a"]);
    assert_eq!(own.pass(), "3! 2! 1");
    own.site.asked("");
    own.step(1, "site fails");
    own.step(2, "me approves");
    assert_eq!(own.pass(), "1! 3! 2");
    assert_eq!(own.site.asked("activity"), ["activity 2"]);
    own.minutes += 30;
    own.pass();
    assert_eq!(own.site.asked("activity"), ["activity 1", "activity 3"]);
    own.minutes += 330;
    own.pass();
    assert!(own.site.asked("activity").contains(&"activity 2".to_owned()));
}

#[test]
fn a_watched_repository_is_known_by_its_new_name_until_it_is_dropped() {
    let mut own = Fixture::new(&["a"]);
    (own.settings.watched, own.site.lags) = (vec!["o/old".parse().unwrap()], true);
    assert_eq!(own.pass(), "1!");
    own.site.fail("watched", ProblemKind::Overloaded);
    assert_eq!(own.pass(), "1!");
    own.settings.watched.clear();
    assert_eq!(own.pass(), "");
}

#[test]
fn only_github_saying_so_ends_an_entry() {
    let mut own = Fixture::new(&["me, a says x"; 3]);
    own.pass();
    own.site.lags = true;
    own.step(2, "me closes");
    own.site.stories.pop();
    assert_eq!(own.pass(), "1!");
    own.site.fail("sighting", ProblemKind::Saml);
    assert_eq!(own.pass(), "1!?");
    own.site.viewer = Some("another");
    assert_eq!(own.pass(), "");
}

#[test]
fn what_cannot_be_read_whole_is_stale_or_named_and_never_classified() {
    let mut own = Fixture::new(&["me, a says x", "a, a asks o/core"]);
    own.site.fail("viewer", ProblemKind::Offline);
    assert_eq!(own.refresh().health.fetched_at, None);
    own.site.fail("teams", ProblemKind::Scopes);
    assert_eq!(own.pass(), "1!");
    assert_eq!(own.refresh().health.incomplete, ["o/r#2".parse().unwrap()]);
    own.step(1, "me says x");
    for question in ["activity 1", "standing 1"] {
        own.site.fail(question, ProblemKind::Truncated);
        assert_eq!(own.pass(), "1!? 2!");
    }
    own.site.fail("viewer", ProblemKind::SignedOut);
    own.minutes += 1;
    assert_eq!(
        (own.pass().as_str(), own.refresh().health.fetched_at),
        ("1!? 2!?", Some(minute(100)))
    );
    own.site.failing = None;
    assert_eq!(own.pass(), "2! 1");
}

#[test]
fn what_github_is_still_working_out_keeps_its_last_answer() {
    let mut own =
        Fixture::new(&["me, site conflicts", "me, a approves", "me, a approves, site blocks"]);
    assert_eq!(own.pass(), "1! 2! 3");
    (1..=3).for_each(|number| own.step(number, "site ponders"));
    assert_eq!([own.pass(), own.pass()], ["1! 2! 3"; 2]);
}

#[test]
fn a_rate_limit_is_obeyed_and_a_secondary_one_doubles() {
    let mut own = Fixture::new(&["me"]);
    own.site.fail("viewer", ProblemKind::Throttled).retry_at = Some(minute(102));
    own.pass();
    own.minutes = 101;
    own.pass();
    assert_eq!(own.site.asked("").len(), 1);
    own.minutes = 102;
    own.site.fail("viewer", ProblemKind::Throttled).retry_at = Some(minute(103));
    assert_eq!(own.refresh().health.problems[0].retry_at, Some(minute(106)));
}

#[test]
fn a_snooze_lasts_until_its_time_or_something_new() {
    let mut own = Fixture::new(&[
        "me, a notes t, a notes u",
        "me, a says x",
        "a, a asks me",
        "me, site conflicts",
        "a, a asks me",
    ]);
    own.pass();
    for (name, until) in [
        ("1", None),
        ("#2", None),
        ("r#3", None),
        ("O/R#4", None),
        ("https://github.com/o/r/pull/5/files", Some(minute(110))),
    ] {
        own.queue().snooze(name, until, minute(100)).unwrap();
    }
    assert!(matches!(
        own.queue().snooze("other#1", None, minute(100)),
        Err(QueueError::NotInQueue(_))
    ));
    ["me notes t", "bot says @me"].into_iter().for_each(|step| own.step(1, step));
    fs::remove_dir_all(own.home.path().join("cache")).unwrap();
    assert!(!own.pass().contains('!'));

    own.step(2, "b says x");
    own.step(3, "a pushes");
    own.step(4, "site fails");
    own.minutes = 110;
    assert_eq!(own.pass(), "2! 3! 5! 4! 1");
    own.site.stories[3].standing.has_failed = false;
    own.queue().unsnooze("1", minute(110)).unwrap();
    assert_eq!(own.pass(), "4! 2! 3! 5! 1!");
}

#[test]
fn first_format_snoozes_hold_and_a_damaged_cache_is_no_data() {
    let own = Fixture::new(&["me, a says x"]);
    own.home.file("state/snoozes/snoozes.json", include_str!("snoozes-v1.json"));
    assert_eq!(own.pass(), "1");
    own.home.file("cache/prs.db", "not a database, whatever its name may say");
    assert_eq!(own.queue().read(minute(100)).unwrap(), Queue::default());
    own.home.file("state/snoozes/snoozes.json", "{");
    assert!(matches!(
        own.queue().refresh(&own.site, &own.settings, minute(100)),
        Err(QueueError::State(_))
    ));
    assert_eq!(fs::read(own.home.path().join("state/snoozes/snoozes.json")).unwrap(), b"{");
}
