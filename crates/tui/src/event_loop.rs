//! The threads around the [`App`]. The one that draws does nothing else.

use std::any::Any;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ratatui::crossterm::event::{self, KeyEventKind};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use towpath::{Environment, SubscriptionHandle, Towpath};
use towpath_render::Viewpoint;

use crate::app::App;
use crate::key::Key;
use crate::message::Message;
use crate::screen::Screen;
use crate::work::{Feed, Job, Worker};
use crate::{DashboardOptions, Exit};

const INPUT_POLL: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
const SIGNAL_POLL: Duration = Duration::from_millis(200);
/// Ages are shown to the minute.
const REDRAW_FOR_AGES: Duration = Duration::from_secs(10);
/// How long a reading of a repository gets to delete its temporary files.
const TIME_TO_TIDY: Duration = Duration::from_secs(2);

enum Event {
    Message(Message),
    Resized,
    InputFailed(io::Error),
    Panicked(Box<dyn Any + Send>),
}

/// Shows the dashboard on the process's terminal until the user leaves it.
///
/// While it runs, SIGINT, SIGTERM, SIGHUP and SIGQUIT end it rather than the process, once any change to a
/// repository has stopped at a safe point. Afterwards they end the process again.
pub fn run(
    towpath: &Towpath,
    environment: &Environment,
    options: DashboardOptions,
) -> io::Result<Exit> {
    let (events, received) = mpsc::channel();
    let mut threads = Threads::new(Worker::new(towpath, environment, options), events)?;
    let mut screen = Screen::open(environment.variable("NO_COLOR").is_none())?;
    let mut app = App::new(Viewpoint::of(environment), environment.cwd().to_owned(), options);
    threads.start();
    let exit = turn(&mut app, &mut screen, &mut threads, &received, environment);
    // Keys that follow belong to whatever has the terminal next.
    drop(threads);
    exit
}

fn turn(
    app: &mut App,
    screen: &mut Screen,
    threads: &mut Threads,
    events: &Receiver<Event>,
    environment: &Environment,
) -> io::Result<Exit> {
    let mut failure = None;
    let mut drawn_at = None::<Instant>;
    loop {
        let mut is_outdated = drawn_at.is_none_or(|time| time.elapsed() >= REDRAW_FOR_AGES);
        let signal = threads.take_signal().map(|signal| Event::Message(Message::Signal(signal)));
        let first = signal.or_else(|| events.recv_timeout(SIGNAL_POLL).ok());
        let mut shown = Ok(());
        if threads.was_stopped.swap(false, Ordering::SeqCst) {
            shown = screen.retake();
            is_outdated = true;
        }
        for event in first.into_iter().chain(events.try_iter()) {
            is_outdated = true;
            match event {
                Event::Message(Message::Key(Key::Control('z'))) => shown = screen.suspend(),
                Event::Message(Message::Key(Key::Control('l'))) => shown = screen.forget(),
                Event::Message(message) => {
                    // An edit in a worktree shows in no pulse, and Enter opens the merge view.
                    if matches!(
                        message,
                        Message::Changed(_) | Message::Ran(..) | Message::Key(Key::Enter)
                    ) {
                        threads.look_now();
                    }
                    app.handle(message);
                }
                Event::Resized => {}
                Event::InputFailed(error) => shown = Err(error),
                Event::Panicked(payload) => panic::resume_unwind(payload),
            }
        }
        if is_outdated {
            app.shell.viewpoint.now = environment.now();
            let jobs = app.take_jobs();
            shown = shown.and(screen.draw(|frame| app.draw(frame)));
            if let Some(text) = app.to_copy.take() {
                shown = shown.and(screen.copy(&text));
            }
            drawn_at = Some(Instant::now());
            jobs.into_iter().for_each(|job| threads.run(job));
            threads.follow(app.repository_in_view().map(Into::into));
        }
        if let Err(error) = shown {
            failure.get_or_insert(error);
            app.handle(Message::Signal(SIGHUP));
        }
        if let Some(exit) = app.take_exit() {
            return failure.map_or(Ok(exit), Err);
        }
    }
}

struct Threads {
    worker: Worker,
    events: Sender<Event>,
    signal: Arc<AtomicUsize>,
    is_over: Arc<AtomicBool>,
    was_stopped: Arc<AtomicBool>,
    feeds: Vec<SubscriptionHandle>,
    followed: Option<(PathBuf, [SubscriptionHandle; 2])>,
    /// Those that read the terminal or run git.
    awaited: Vec<JoinHandle<()>>,
}

impl Threads {
    fn new(worker: Worker, events: Sender<Event>) -> io::Result<Self> {
        let signal = Arc::<AtomicUsize>::default();
        let is_over = Arc::<AtomicBool>::default();
        for number in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
            signal_hook::flag::register_conditional_default(number, Arc::clone(&is_over))?;
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
        }
        let was_stopped = Arc::default();
        signal_hook::flag::register(SIGCONT, Arc::clone(&was_stopped))?;
        Ok(Self {
            was_stopped,
            worker,
            events,
            signal,
            is_over,
            feeds: Vec::new(),
            followed: None,
            awaited: Vec::new(),
        })
    }

    fn start(&mut self) {
        let feeds = self.worker.standing_feeds();
        self.feeds = feeds.iter().map(Feed::handle).collect();
        let worker = self.worker.clone();
        let events = self.events.clone();
        spawn(&self.events, move |send| {
            // The feeds would each read the same transcripts, and hold up the first frame.
            worker.first_page(send);
            feeds.into_iter().for_each(|feed| drop(spawn(&events, |send| feed.for_each(send))));
        });
        let is_over = Arc::clone(&self.is_over);
        let events = self.events.clone();
        self.awaited.push(spawn(&self.events, move |_| {
            if let Err(error) = read_input(&is_over, &events) {
                _ = events.send(Event::InputFailed(error));
            }
        }));
    }

    fn run(&mut self, job: Job) {
        let worker = self.worker.clone();
        let runs_git = job.runs_git();
        let thread = spawn(&self.events, move |send| worker.run(job, send));
        self.awaited.retain(|thread| !thread.is_finished());
        self.awaited.extend(runs_git.then_some(thread));
    }

    fn follow(&mut self, repository: Option<PathBuf>) {
        if self.followed.as_ref().map(|(followed, _)| followed) == repository.as_ref() {
            return;
        }
        self.followed.iter().flat_map(|(_, handles)| handles).for_each(SubscriptionHandle::stop);
        self.followed = repository.map(|repository| {
            let feeds = self.worker.repository_feeds(&repository);
            let handles = feeds.each_ref().map(Feed::handle);
            self.awaited.extend(feeds.map(|feed| spawn(&self.events, |send| feed.for_each(send))));
            (repository, handles)
        });
    }

    fn look_now(&self) {
        let followed = self.followed.iter().flat_map(|(_, handles)| handles);
        self.feeds.iter().chain(followed).for_each(SubscriptionHandle::look_now);
    }

    fn take_signal(&self) -> Option<i32> {
        Some(self.signal.swap(0, Ordering::SeqCst) as i32).filter(|&signal| signal != 0)
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::SeqCst);
        self.feeds.iter().for_each(SubscriptionHandle::stop);
        self.follow(None);
        let started = Instant::now();
        while started.elapsed() < TIME_TO_TIDY && !self.awaited.iter().all(JoinHandle::is_finished)
        {
            thread::sleep(Duration::from_millis(5));
        }
    }
}

fn spawn(
    events: &Sender<Event>,
    work: impl FnOnce(&(dyn Fn(Message) + Sync)) + Send + 'static,
) -> JoinHandle<()> {
    let events = events.clone();
    thread::spawn(move || {
        // Nobody listens once the dashboard has closed.
        let send = |message| _ = events.send(Event::Message(message));
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| work(&send))) {
            _ = events.send(Event::Panicked(payload));
        }
    })
}

fn read_input(is_over: &AtomicBool, events: &Sender<Event>) -> io::Result<()> {
    while !is_over.load(Ordering::SeqCst) {
        if !event::poll(Duration::ZERO)? {
            wait_for_input()?;
            continue;
        }
        let event = match event::read()? {
            event::Event::Key(key) if key.kind != KeyEventKind::Release => {
                Key::of(key).map(Message::Key).map(Event::Message)
            }
            event::Event::Paste(text) => Some(Event::Message(Message::Paste(text))),
            event::Event::Resize(..) => {
                wake_input();
                Some(Event::Resized)
            }
            _ => None,
        };
        event.into_iter().for_each(|event| _ = events.send(event));
    }
    Ok(())
}

/// Crossterm forgets that keys are waiting if it hears of a resize with them. Setting the terminal's modes,
/// even to what they are, has the system tell it again.
fn wake_input() {
    let terminal = io::stdin();
    _ = tcgetattr(&terminal).and_then(|modes| tcsetattr(&terminal, OptionalActions::Now, &modes));
}

/// Crossterm's own wait spins for good once the terminal has hung up.
fn wait_for_input() -> io::Result<()> {
    let terminal = io::stdin();
    let mut watched = [PollFd::new(&terminal, PollFlags::IN)];
    rustix::io::retry_on_intr(|| poll(&mut watched, Some(&INPUT_POLL)))?;
    if watched[0].revents().intersects(PollFlags::HUP | PollFlags::ERR) {
        Err(io::ErrorKind::UnexpectedEof.into())
    } else {
        Ok(())
    }
}
