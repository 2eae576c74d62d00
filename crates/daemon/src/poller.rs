//! The loop: a pass, and then sleep until the next is due or is asked for.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::time::{Duration, Instant};
use std::{fs, thread};

use towpath::control::{self, PassReport};
use towpath::platform::notify;
use towpath::prs::{HostHealth, Problem, ProblemKind};
use towpath::{Environment, Options, Towpath};

use crate::alerts::{self, Wanted};
use crate::server;
use crate::shared::{Shared, Wake};
use crate::signals::Signals;
use crate::{Daemon, StartError, Supervisor, log};

const LONGEST_BACKOFF: Duration = Duration::from_secs(300);
/// Each branch and link of each running session costs a point.
const BETWEEN_SESSION_REFRESHES: Duration = Duration::from_secs(300);
const ERRORS_REPORTED: usize = 8;

/// What a daemon needs to keep running.
pub struct Setup {
    environment: Environment,
    program: PathBuf,
    stopper: Stopper,
    wakes: Receiver<Wake>,
}

impl Setup {
    /// The configuration is read from the environment before each pass. `program` is the `towpath` that a
    /// click on a banner runs.
    pub fn new(environment: Environment, program: PathBuf) -> Self {
        let (wake, wakes) = mpsc::channel();
        Self { environment, program, stopper: Stopper { wake, is_stopped: Arc::default() }, wakes }
    }

    /// The way to end the run from another thread.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }
}

/// Ends a daemon's run, even in the middle of a pass.
#[derive(Clone)]
pub struct Stopper {
    wake: Sender<Wake>,
    is_stopped: Arc<AtomicBool>,
}

impl Stopper {
    /// Asks for that, and does not wait.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
        _ = self.wake.send(Wake::Stop);
    }
}

struct Poller<'a> {
    daemon: Daemon,
    setup: &'a Setup,
    shared: Arc<Shared>,
    banners: Sender<Wanted>,
    /// How many fetches in a row have got nothing.
    failures: u32,
    fetch_due: Instant,
    sessions_due: Instant,
}

impl Daemon {
    /// Polls until it is stopped, and gives `on_pass` each line of its log. The thread that accepts clients
    /// lasts as long as the process.
    pub fn run(self, setup: &Setup, on_pass: &dyn Fn(&str)) -> Result<(), StartError> {
        let folder = self.towpath.daemon_folder();
        let (listener, socket) = control::listen(&folder).map_err(StartError::at(&folder))?;
        let shared = Arc::new(Shared::default());
        let (banners, wanted) = mpsc::channel();
        {
            let mut status = shared.status();
            status.pid = std::process::id();
            status.release = env!("CARGO_PKG_VERSION").to_owned();
            status.started_at = Some(setup.environment.now());
        }
        let for_clients = Arc::clone(&shared);
        let for_banners = Arc::clone(&shared);
        let wake = setup.stopper.wake.clone();
        thread::spawn(move || server::serve(&listener, &for_clients, &wake));
        let environment = setup.environment.clone();
        let memory = folder.join("banners");
        let detect = move || {
            notify::detect(&environment.programs(), &memory, |name| environment.variable(name))
        };
        let notifier = thread::spawn(move || alerts::deliver(&wanted, &for_banners, detect));

        let now = Instant::now();
        let mut poller = Poller {
            daemon: self,
            setup,
            shared,
            banners,
            failures: 0,
            fetch_due: now,
            sessions_due: now,
        };
        poller.poll(on_pass);
        if poller.daemon.has_its_lock() {
            _ = fs::remove_file(socket);
        }
        drop(poller.banners);
        _ = notifier.join();
        Ok(())
    }
}

impl Poller<'_> {
    fn poll(&mut self, on_pass: &dyn Fn(&str)) {
        let mut askers = Vec::new();
        while !self.setup.stopper.is_stopped.load(Relaxed) && self.daemon.has_its_lock() {
            let report = self.pass(!askers.is_empty());
            if self.setup.stopper.is_stopped.load(Relaxed) {
                return;
            }
            let line = log::line(&report);
            // A full disk must not end the polling, and the line is still in the status.
            _ = log::append(&self.daemon.towpath.daemon_folder(), &line);
            on_pass(&line);
            {
                let mut status = self.shared.status();
                status.passes += 1;
                status.last_pass = Some(report.clone());
            }
            self.shared.publish(&report);
            askers.into_iter().for_each(|asker: SyncSender<_>| _ = asker.try_send(report.clone()));

            let first =
                self.setup.wakes.recv_timeout(self.daemon.towpath.daemon_settings().interval);
            let wakes = first.into_iter().chain(self.setup.wakes.try_iter());
            askers = wakes
                .filter_map(|wake| if let Wake::Refresh(asker) = wake { Some(asker) } else { None })
                .collect();
        }
    }

    fn pass(&mut self, is_asked_for: bool) -> PassReport {
        let started = Instant::now();
        let environment = &self.setup.environment;
        let mut report = PassReport { at: Some(environment.now()), ..PassReport::default() };
        // Turning content off again would delete, at every pass, the text that other commands cache.
        let mut options = Options::default();
        if self.daemon.towpath.has_content() {
            options = options.with_content(true);
        }
        match Towpath::open(environment, options) {
            Ok(fresh) => self.daemon.towpath = fresh,
            Err(error) => {
                report.errors.push(format!("{error}; the last good configuration is in use"))
            }
        }
        let towpath = &self.daemon.towpath;
        let is_stopped = &self.setup.stopper.is_stopped;
        let settings = towpath.daemon_settings();
        let is_cancelled =
            || is_stopped.load(Relaxed) || started.elapsed() > settings.pass_deadline;

        let fetches = is_asked_for || started >= self.fetch_due;
        self.shared.status().next_fetch_at.take_if(|_| fetches);
        let queue = if fetches {
            towpath.fetch_queue(&|| is_stopped.load(Relaxed))
        } else {
            towpath.stored_queue()
        };
        let queue = queue.map_err(|error| report.errors.push(error.to_string())).ok();
        let problems = queue.iter().flat_map(|queue| &queue.health.problems);
        report.errors.extend(problems.map(|problem| format!("{problem}; {}", problem.next_step)));
        if fetches {
            // One host's trouble must not slow the passes over the others.
            let hosts = queue.as_ref().map_or(&[][..], |queue| &queue.health.hosts);
            let is_failing = |host: &HostHealth| host.problems.iter().any(calls_for_backoff);
            let has_failed = !hosts.is_empty() && hosts.iter().all(is_failing);
            self.failures = if has_failed { self.failures + 1 } else { 0 };
            let wait = backoff(settings.interval, self.failures);
            self.fetch_due = Instant::now() + wait;
            let reset_of = |host: &HostHealth| {
                host.problems.iter().filter_map(|problem| problem.retry_at).max()
            };
            let reset = hosts.iter().map(reset_of).min().flatten();
            self.shared.status().next_fetch_at = reset.max(Some(environment.now().plus(wait)));
        }

        let agents = towpath.waiting_agents();
        // With no queue to go by, the banners stay as they are.
        if let Some(queue) = &queue {
            let supervisor = Supervisor::new(environment, towpath, &self.setup.program);
            let now = environment.now();
            let signals = Signals {
                settings: &settings,
                home: &supervisor.name(),
                towpath: &supervisor.command(),
            };
            let signals =
                signals.of_queue(&queue.entries).into_iter().chain(signals.of_agents(&agents, now));
            let is_quiet = settings
                .quiet_hours
                .is_some_and(|hours| hours.contains(environment.zone().minute_of_day(now)));
            let signals = signals.filter(|_| settings.notifies).collect();
            _ = self.banners.send(Wanted {
                signals,
                now,
                is_quiet,
                remind_after: settings.remind_after,
            });
            report.pull_requests = queue.entries.len();
            report.waiting = queue.entries.iter().filter(|entry| entry.is_waiting()).count();
        }

        let refreshes =
            fetches && self.failures == 0 && (is_asked_for || started >= self.sessions_due);
        if refreshes {
            self.sessions_due = started + BETWEEN_SESSION_REFRESHES;
        }
        report.sessions = towpath.monitor_running(refreshes, &is_cancelled);
        report.errors.truncate(ERRORS_REPORTED);
        report.milliseconds = started.elapsed().as_millis() as u64;
        report
    }
}

/// A rate limit has its own time, and a hole in one organization is no reason to neglect the rest.
fn calls_for_backoff(problem: &Problem) -> bool {
    use ProblemKind::*;
    matches!(problem.kind, NoGh | SignedOut | Offline | TimedOut | Overloaded)
}

fn backoff(interval: Duration, failures: u32) -> Duration {
    interval
        .saturating_mul(1 << failures.saturating_sub(1).min(16))
        .min(LONGEST_BACKOFF)
        .max(interval)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_a_limit_and_is_never_under_the_interval() {
        let waits = |interval| {
            [0, 1, 2, 3, 99]
                .map(|failures| backoff(Duration::from_secs(interval), failures).as_secs())
        };
        assert_eq!([waits(60), waits(900)], [[60, 60, 120, 240, 300], [900; 5]]);
    }
}
