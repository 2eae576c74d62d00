//! The facade, as another program uses it.

mod front_end;
mod providers;
mod stores;

use std::ops::ControlFlow;
use std::sync::Mutex;

use towpath::documents::{Sessions, Update};
use towpath::model::{Activity, SessionState};
use towpath::{
    Environment, Error, Filter, Options, Subscription, SubscriptionHandle, Target, Towpath,
};
use towpath_testkit::Home;

fn open(home: &Home) -> Towpath {
    let variables = [
        ("HOME", home.path().into()),
        ("TMUX_TMPDIR", home.path().into()),
        ("PATH", std::env::var_os("PATH").unwrap()),
    ];
    Towpath::open(&Environment::new(variables, home.path()), Options::default().with_content(true))
        .unwrap()
}

#[test]
fn everything_can_be_shared_between_threads() {
    let home = Home::new();
    home.claude("e721", "/r").prompt("Hello").write();
    fn shared<T: Send + Sync + 'static>(value: T) -> T {
        value
    }
    let towpath = shared(open(&home));
    let mut subscription: Subscription<Sessions> =
        shared(towpath.watch_sessions(Filter::default()));
    let handle: SubscriptionHandle = shared(subscription.handle());
    let first: Result<Update<Sessions>, Error> = shared(subscription.next().unwrap());
    assert_eq!(first.unwrap().document.total, 1);
    let waiting = std::thread::spawn(move || subscription.count());
    handle.stop();
    assert_eq!(waiting.join().unwrap(), 0);
}

#[test]
fn a_subscription_follows_new_sessions_prompts_and_clients() {
    let home = Home::new();
    let mut subscription = open(&home).watch_sessions(Filter::default());
    let mut next = |version| {
        let update = subscription.next().unwrap().unwrap();
        assert_eq!(update.version, version);
        update.document.sessions
    };
    assert_eq!(next(1), []);
    let session = home.claude("e721", "/r").prompt("First");
    session.write();
    assert_eq!(next(2)[0].last_prompt.as_deref(), Some("First"));
    session.prompt("Second").write();
    assert_eq!(next(3)[0].last_prompt.as_deref(), Some("Second"));
    let record = home.claude_client("e721", "waiting");
    assert_eq!(next(4)[0].activity, Some(Activity::Waiting));
    std::fs::remove_file(record).unwrap();
    assert_eq!(next(5)[0].state, SessionState::Resumable);
}

#[test]
fn branches_and_the_land_order_of_any_repository_can_be_followed() {
    let home = Home::new();
    let main = home.repository("api");
    let fix = main.worktree(&home.path().join("fix"), "fix");
    assert!(open(&home).watch_branches(None).next().unwrap().is_err());
    let towpath = open(&home).in_folder("api".as_ref());
    let mut branches = towpath.watch_branches(None);
    let mut order = towpath.watch_land_order();
    let mut ahead = || branches.next().unwrap().unwrap().document.branches[0].status.ahead;
    let mut entries = || order.next().unwrap().unwrap().document.report.entries.len();
    assert_eq!((ahead(), entries()), (0, 0));
    fix.commit("retry.rs", "Retry");
    towpath.add_to_land_order(&[Target::named("fix")]).unwrap();
    assert_eq!((ahead(), entries()), (1, 1));
}

#[test]
fn reading_reports_progress_and_what_was_read_before_a_stop_is_kept() {
    let home = Home::new();
    (0..600).for_each(|number| _ = home.claude(&format!("s{number}"), "/r").prompt("Hi").write());
    let catch_up = |answer| {
        let heard = Mutex::new(Vec::new());
        open(&home).catch_up(&|reading| {
            heard.lock().unwrap().push(reading.total);
            answer
        });
        heard.into_inner().unwrap()
    };
    let stopped = catch_up(ControlFlow::Break(()));
    let left = 600 - stopped.len();
    assert!(stopped[0] == 600 && left > 0);
    assert_eq!(catch_up(ControlFlow::Continue(())), vec![left; left]);
    assert!(catch_up(ControlFlow::Continue(())).is_empty());
}

#[test]
fn indexing_that_is_stopped_goes_on_later_and_finds_the_same() {
    let home = Home::new();
    let towpath = open(&home);
    let catch_up = |answer| {
        let heard = Mutex::new(Vec::new());
        towpath.catch_up_search(&|reading| {
            heard.lock().unwrap().push(reading.total);
            answer
        });
        heard.into_inner().unwrap()
    };
    let matched = |query| towpath.search(query, &Filter::default()).unwrap().matched;
    for (prompt, earlier) in [("apple", "banana"), ("cherry", "apple")] {
        for number in 0..300 {
            home.claude(&format!("s{number}"), "/r").prompt(prompt).write();
        }
        let stopped = catch_up(ControlFlow::Break(()));
        let left = stopped[0] - stopped.len();
        assert!(left > 0);
        assert_eq!(catch_up(ControlFlow::Continue(())), vec![left; left]);
        assert!(catch_up(ControlFlow::Continue(())).is_empty());
        assert_eq!((matched(prompt), matched(earlier)), (300, 0));
    }
}
