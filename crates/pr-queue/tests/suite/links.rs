use std::time::Duration;

use towpath_platform::Environment;
use towpath_pr_queue::{
    BranchWork, Host, Links, ProblemKind, PullState, Readers, Refreshed, Remotes, WorkPeriod,
};
use towpath_session_model::{PullRequest, Relation};
use towpath_testkit::{Home, TestRepository};

use crate::minute;
use crate::site::Site;

const DAY: usize = 24 * 60;

struct Fixture {
    home: Home,
    repository: TestRepository,
    site: Site,
    links: Links,
}

impl Fixture {
    fn new(scripts: &[&str]) -> Self {
        let home = Home::new();
        let repository = home.repository("api");
        repository.save(&[("a", "")]);
        repository.git(&["remote", "add", "origin", "git@github.com:o/r.git"]);
        let links = Links::new(&home.path().join("cache"), &home.path().join("state"));
        Self { home, repository, site: Site::with(scripts), links }
    }

    fn work(&self, day: usize) -> BranchWork {
        let span = WorkPeriod { from: minute(day * DAY), to: minute(day * DAY) };
        BranchWork::new(self.repository.path().to_owned(), "main".to_owned(), Some(span))
    }

    fn with_remotes<T>(&self, work: impl FnOnce(&Remotes<'_>) -> T) -> T {
        work(&Remotes::new(
            &Environment::new(
                [("HOME", self.home.path().into()), ("PATH", std::env::var_os("PATH").unwrap())],
                "/",
            ),
            &[Host::default(), "git.example".parse().unwrap()],
            &Readers::new(self.home.path().join("readers"), Duration::from_secs(60)),
        ))
    }

    fn refresh(&self, branches: &[BranchWork], links: &[PullRequest], minutes: usize) -> Refreshed {
        self.with_remotes(|remotes| {
            self.links.refresh((branches, links), &[&self.site], remotes, minute(minutes))
        })
    }
}

fn link(url: &str) -> PullRequest {
    PullRequest::new(url, Relation::Created)
}

#[test]
fn a_reused_name_attaches_only_what_was_open_near_the_work_or_has_its_commit() {
    let mut fixture = Fixture::new(&["me, me pushes, me closes", "me", "me"]);
    fixture.site.stories[2].pull.created_at = minute(30 * DAY);
    fixture.site.stories[1].pull.updated_at = minute(20 * DAY);
    fixture.site.stories[2].pull.updated_at = minute(30 * DAY);
    let numbers = |work| {
        fixture
            .refresh(&[work], &[], 0)
            .matches
            .iter()
            .map(|url| &url[url.len() - 1..])
            .collect::<String>()
    };
    assert_eq!(
        [fixture.work(6), fixture.work(8), fixture.work(24), fixture.work(40)].map(numbers),
        ["12", "2", "23", ""]
    );
    let mut work = fixture.work(8);
    work.commits.push(fixture.site.stories[0].pull.head_commit.clone());
    assert_eq!(numbers(work), "12");
    assert_eq!(fixture.site.asked(""), ["branch o/r"]);
}

#[test]
fn an_answer_is_dropped_if_its_branch_or_checkout_changed_meanwhile() {
    for change in [
        &["remote", "set-url", "origin", "https://github.com/o/other"][..],
        &["switch", "-qc", "other"],
    ] {
        let mut fixture = Fixture::new(&["me"]);
        let repository = TestRepository::at_path(fixture.repository.path());
        fixture.site.meanwhile = Some(Box::new(move || drop(repository.git(change))));
        let refreshed = fixture.refresh(&[fixture.work(0)], &[], 0);
        assert_eq!(
            (refreshed.matches.len(), refreshed.problems[0].kind),
            (0, ProblemKind::Changed)
        );
    }
}

#[test]
fn links_follow_a_rename_and_keep_their_last_state_when_a_look_fails() {
    let mut fixture = Fixture::new(&["me, me closes", "me"]);
    let links = ["o/old/pull/1", "o/old/pull/2", "o/r/pull/2"]
        .map(|path| link(&format!("https://github.com/{path}")));
    let refreshed = fixture.refresh(&[], &links[1..2], 1);
    assert_eq!(
        (refreshed.renamed, refreshed.matches),
        (vec![links[1].url.clone()], vec![links[2].url.clone()])
    );
    fixture.refresh(&[], &links, 2);
    fixture.site.fail("sighting 1", ProblemKind::Offline);
    fixture.refresh(&[], &links, 3);
    let (described, _) = fixture.links.describe(&links);
    let rows = Vec::from_iter(described.iter().map(|link| {
        (&link.url[19..], link.state.unwrap(), link.checked_at.unwrap(), link.offline)
    }));
    assert_eq!(
        rows,
        [
            ("o/r/pull/2", PullState::Open, minute(3), false),
            ("o/r/pull/1", PullState::Closed, minute(2), true)
        ]
    );
}

#[test]
fn a_record_of_the_first_format_is_read() {
    let fixture = Fixture::new(&[]);
    fixture.home.file("state/pull-requests/o+r+1.json", include_str!("link-v1.json"));
    let link = fixture.links.describe(&[link("https://github.com/O/R/pull/1")]).0.remove(0);
    assert_eq!(
        (link.title.unwrap().as_str(), link.state, link.offline),
        ("Retry", Some(PullState::Draft), true)
    );
}

#[test]
fn a_branch_is_looked_for_where_it_is_pushed() {
    let fixture = Fixture::new(&[]);
    let head = || {
        fixture
            .with_remotes(|remotes| remotes.pushed_to(fixture.repository.path(), "fix.1"))
            .map(|remote| remote.map(|remote| remote.repo))
    };
    fixture.repository.git(&["remote", "add", "mine", "https://github.com/mine/r"]);
    fixture.repository.git(&["update-ref", "refs/remotes/mine/fix.1", "HEAD"]);
    assert_eq!(head().unwrap().unwrap().as_str(), "mine/r");
    fixture.repository.git(&["remote", "remove", "mine"]);
    for (key, value, expected) in [
        ("remote.up.url", "ssh://git@ssh.github.com:443/up/r", Some("o/r")),
        ("branch.fix.1.remote", "up", Some("o/r")),
        ("branch.fix.1.merge", "refs/heads/fix.1", Some("up/r")),
        ("remote.pushDefault", "origin", Some("o/r")),
        (
            "remote.origin.pushurl",
            "https://user:token@GitHub.com/fork/r.js.git/",
            Some("fork/r.js"),
        ),
        ("branch.fix.1.pushRemote", "git@github.com-work:work/r.git", Some("work/r")),
        ("remote.pushDefault", "up", Some("work/r")),
        ("branch.fix.1.pushRemote", "git@Git.Example:corp/r.git", Some("git.example/corp/r")),
        ("branch.fix.1.pushRemote", "/a/folder:x", None),
    ] {
        fixture.repository.git(&["config", key, value]);
        assert_eq!(head().unwrap().as_ref().map(|name| name.as_str()), expected, "{key}");
    }
    fixture.repository.git(&["config", "branch.fix.1.pushRemote", "up"]);
    fixture.repository.git(&["config", "remote.up.url", "hub:short/r"]);
    assert!(head().unwrap_err().message.starts_with("hub is not looked up, since"));
    fixture.repository.git(&["config", "url.https://github.com/.insteadOf", "hub:"]);
    assert_eq!(head().unwrap().unwrap().as_str(), "short/r");
}

#[test]
fn a_link_to_a_host_that_gh_has_no_account_on_is_never_asked_about() {
    let fixture = Fixture::new(&["me"]);
    let refreshed = fixture.refresh(&[], &[link("https://stranger.example/o/r/pull/1")], 0);
    assert_eq!(refreshed.problems[0].kind, ProblemKind::OtherHost);
    assert_eq!(fixture.site.asked(""), [""; 0]);
}
