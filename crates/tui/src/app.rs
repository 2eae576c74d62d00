//! The dashboard's whole state. It takes messages and asks for jobs, and does no input or output itself.

use std::path::{Path, PathBuf};

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use signal_hook::consts::SIGHUP;
use towpath::Error;
use towpath::documents::DaemonStatus;
use towpath_render::Viewpoint;
use towpath_render::sheet::News;
use towpath_render::text::count;

use crate::errand::Outcome;
use crate::key::Key;
use crate::message::Message;
use crate::shell::Shell;
use crate::tab::Tab;
use crate::views::{BranchesView, Help, PullsView, SessionsView};
use crate::work::Job;
use crate::{DashboardOptions, Exit, chrome};

pub(crate) struct App {
    pub(crate) shell: Shell,
    options: DashboardOptions,
    tab: Tab,
    sessions: SessionsView,
    branches: BranchesView,
    pulls: PullsView,
    help: Option<Help>,
    daemon: Option<Result<DaemonStatus, Error>>,
    exit: Option<Exit>,
    /// What the terminal is yet to be asked to copy.
    pub(crate) to_copy: Option<String>,
    /// The user has asked twice to stop a change.
    is_impatient: bool,
    is_too_small: bool,
}

impl App {
    pub(crate) fn new(viewpoint: Viewpoint, cwd: PathBuf, options: DashboardOptions) -> Self {
        Self {
            shell: Shell::new(viewpoint),
            options,
            tab: Tab::Sessions,
            sessions: SessionsView::default(),
            branches: BranchesView::new(cwd),
            pulls: PullsView::default(),
            help: None,
            daemon: None,
            exit: None,
            to_copy: None,
            is_impatient: false,
            is_too_small: false,
        }
    }

    /// Git is asked about a repository only while that is on the screen.
    pub(crate) fn repository_in_view(&self) -> Option<&Path> {
        self.branches.repository().filter(|_| self.tab == Tab::Branches)
    }

    /// A change to a repository is seen to its end. If the user will not wait, the next change settles it.
    pub(crate) fn take_exit(&mut self) -> Option<Exit> {
        self.exit.take_if(|_| self.is_impatient || !self.branches.task.is_running())
    }

    pub(crate) fn handle(&mut self, message: Message) {
        match message {
            // No question could be seen.
            Message::Key(key) if self.is_too_small && key != Key::Control('c') => {}
            Message::Key(key) => self.press(key),
            Message::Paste(text) if self.is_typing() && self.tab == Tab::Branches => {
                self.branches.paste(&text)
            }
            Message::Paste(text) if self.is_typing() => self.sessions.paste(&text),
            // Pasted letters are no commands.
            Message::Paste(_) => {}
            Message::Reading(reading) => self.sessions.reading = Some(reading),
            Message::Sessions(listing) => self.sessions.set_listing(listing),
            Message::Found(found) => self.sessions.set_found(found),
            Message::Scoped(listing) => self.sessions.set_scoped(listing),
            Message::Scanning(progress) => self.sessions.scanning = Some(progress),
            Message::Excerpt(excerpt) => self.sessions.excerpt.arrive(excerpt),
            Message::Page(stub, page) => self.sessions.set_page(&stub, page, &mut self.shell),
            Message::Shown(shown) => self.sessions.shown.arrive(*shown),
            Message::Repositories(found) => self.branches.set_repositories(found),
            Message::Branches(repository, survey) => self.branches.set_survey(&repository, survey),
            Message::Order(repository, order) => self.branches.set_order(&repository, order),
            Message::Previewed(preview) => self.branches.previewed.arrive(*preview),
            Message::Threads(threads) => self.pulls.threads.arrive(threads),
            Message::Prs(prs) => self.pulls.set_prs(*prs),
            Message::Daemon(status) => self.daemon = Some(*status),
            Message::Progress(news) => self.branches.task.hear(news),
            Message::Question(question, reply) => self.branches.task.ask(question, reply),
            Message::Changed(outcome) => self.branches.end_task(outcome),
            Message::Ran(errand, outcome) => {
                self.shell.end(&errand);
                match outcome {
                    Ok(Outcome::Told(news)) => self.shell.notice = Some(news),
                    Ok(Outcome::CopyByTerminal(text)) => {
                        let lines = count(text.lines().count(), "line");
                        self.shell.notice =
                            Some(News::Step(format!("Asked the terminal to copy {lines}.")));
                        self.to_copy = Some(text);
                    }
                    Ok(Outcome::Leave(exit)) => self.leave(exit),
                    Err(error) => self.shell.notice = Some(News::Warning(error.to_string())),
                }
            }
            Message::Signal(signal) => {
                // Closing a terminal sends several hang-ups.
                self.is_impatient = self.branches.task.is_stopping() && signal != SIGHUP;
                self.branches.task.stop();
                self.exit = Some(Exit::Signal(signal));
            }
        }
    }

    /// All that is to be started, including what the view lacks.
    pub(crate) fn take_jobs(&mut self) -> Vec<Job> {
        match self.tab {
            Tab::Sessions => self.sessions.ask(&mut self.shell),
            Tab::Branches => self.branches.ask(&mut self.shell, self.sessions.listing.as_ref()),
            Tab::Pulls => self.pulls.ask(&mut self.shell),
        }
        std::mem::take(&mut self.shell.jobs)
    }

    fn is_typing(&self) -> bool {
        let takes_text = match self.tab {
            Tab::Sessions => true,
            Tab::Branches => self.branches.is_typing(),
            Tab::Pulls => false,
        };
        takes_text && self.help.is_none()
    }

    fn press(&mut self, key: Key) {
        self.shell.notice = None;
        if let Some(confirmation) = self.shell.confirmation.take() {
            if matches!(key, Key::Char('y' | 'Y')) {
                self.branches.task.begin(&confirmation.job);
                self.shell.start(confirmation.job);
            }
            return;
        }
        match key {
            Key::Control('c') if self.branches.task.is_stopping() => {
                self.is_impatient = true;
                self.exit = Some(Exit::Quit);
            }
            Key::Control('c') if self.branches.task.is_running() => {
                self.tab = Tab::Branches;
                self.branches.task.stop();
            }
            Key::Control('c') => self.leave(Exit::Quit),
            _ if self.help.is_some() => _ = self.help.take_if(|help| !help.press(key)),
            Key::Char('?')
                if !(self.is_typing()
                    && (self.tab == Tab::Branches || self.sessions.takes_question_mark())) =>
            {
                self.help = Some(Help::default())
            }
            Key::Tab => self.tab = self.tab.next(),
            Key::BackTab => self.tab = self.tab.next().next(),
            Key::Char('q') if !self.is_typing() => self.leave(Exit::Quit),
            _ => {
                let is_used = match self.tab {
                    Tab::Sessions => self.sessions.press(key, &mut self.shell),
                    Tab::Branches => self.branches.press(key, &mut self.shell),
                    Tab::Pulls => self.pulls.press(key, &mut self.shell),
                };
                match (key, self.tab) {
                    (Key::Escape, Tab::Sessions) if !is_used => self.leave(Exit::Quit),
                    (Key::Escape, _) if !is_used => self.tab = Tab::Sessions,
                    _ => {}
                }
            }
        }
    }

    fn leave(&mut self, exit: Exit) {
        if self.branches.task.is_running() {
            self.shell.refuse("A change to a repository is still running; Ctrl-C stops it");
        } else {
            self.exit.get_or_insert(exit);
        }
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>) {
        let viewpoint = &self.shell.viewpoint;
        self.is_too_small = chrome::is_too_small(frame);
        if self.is_too_small {
            return;
        }
        let hints = match self.tab {
            _ if self.shell.confirmation.is_some() => &[("y", "yes"), ("any other key", "no")],
            _ if self.help.is_some() => Help::HINTS,
            Tab::Sessions => self.sessions.hints(),
            Tab::Branches => self.branches.hints(),
            Tab::Pulls => PullsView::HINTS,
        };
        let footer = chrome::footer(hints, self.shell.notice.as_ref(), frame.area().width);
        let heights = [
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(footer.height() as u16),
            Constraint::Length(1),
        ];
        let [top, body, keys, bottom] = Layout::vertical(heights).areas(frame.area());

        let badges = [self.sessions.badge(), self.branches.task.badge(), self.pulls.badge()];
        frame.render_widget(chrome::tabs(self.tab, badges, self.options.is_sample, top.width), top);
        match (&mut self.help, self.tab) {
            (Some(help), tab) => help.draw(frame, body, tab, self.sessions.is_reading()),
            (_, Tab::Sessions) => self.sessions.draw(frame, body, viewpoint),
            (_, Tab::Branches) => self.branches.draw(frame, body, viewpoint),
            (_, Tab::Pulls) => self.pulls.draw(frame, body, viewpoint),
        }
        if let Some(confirmation) = &self.shell.confirmation {
            chrome::dialog(frame, body, &confirmation.question);
        }
        frame.render_widget(footer, keys);
        frame.render_widget(chrome::status(self.daemon.as_ref(), viewpoint), bottom);
    }
}
