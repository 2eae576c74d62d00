//! The dashboard on the demo's sample, with every job run to its end between keys.

mod picture;
mod reader;
mod sessions;
mod views;

use std::sync::Mutex;

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use towpath::{Environment, Towpath};
use towpath_render::Viewpoint;
use towpath_testkit::{Home, TestRepository};
use unicode_width::UnicodeWidthStr;

use crate::DashboardOptions;
use crate::app::App;
use crate::key::Key;
use crate::message::Message;
use crate::work::Worker;

const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (160, 40);

struct Driver {
    app: App,
    worker: Worker,
    towpath: Towpath,
    home: Home,
}

impl Driver {
    fn new(fill: impl FnOnce(&Home, &Environment)) -> Self {
        let home = Home::new();
        let outer = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("TZ", "UTC".to_owned()),
            ("TOWPATH_TEST_NOW", "2026-03-05T12:00:00Z".to_owned()),
        ];
        let environment = towpath_demo::environment(&home, &Environment::new(outer, "/"));
        fill(&home, &environment);
        let towpath =
            Towpath::open(&environment, towpath::Options::default().with_content(true)).unwrap();
        // So that no key can start an agent or a browser.
        let options = DashboardOptions { is_sample: true };
        let app = App::new(Viewpoint::of(&environment), home.path().to_owned(), options);
        let mut driver =
            Self { app, worker: Worker::new(&towpath, &environment, options), towpath, home };
        driver.refresh();
        driver
    }

    fn demo() -> Self {
        Self::new(|home, environment| towpath_demo::build(home, environment).unwrap())
    }

    fn api(&self) -> TestRepository {
        TestRepository::at_path(&self.home.path().join(towpath_demo::FEATURED_REPOSITORY))
    }

    /// Does what the subscriptions would.
    fn refresh(&mut self) -> &mut Self {
        let repository = self
            .app
            .repository_in_view()
            .map(|repository| self.worker.repository_feeds(repository));
        for mut feed in
            self.worker.standing_feeds().into_iter().chain(repository.into_iter().flatten())
        {
            self.app.handle(feed.next().unwrap());
        }
        self.run_jobs()
    }

    fn run_jobs(&mut self) -> &mut Self {
        while let jobs = self.app.take_jobs()
            && !jobs.is_empty()
        {
            let sent = Mutex::new(Vec::new());
            let send = |message| match message {
                // Nobody could answer while the job holds this thread.
                Message::Question(_, reply) => reply.send(true).unwrap(),
                message => sent.lock().unwrap().push(message),
            };
            jobs.into_iter().for_each(|job| self.worker.run(job, &send));
            sent.into_inner().unwrap().into_iter().for_each(|message| self.app.handle(message));
        }
        self
    }

    fn press(&mut self, keys: &[Key]) -> &mut Self {
        for &key in keys {
            self.app.handle(Message::Key(key));
            self.run_jobs();
        }
        self
    }

    fn type_in(&mut self, text: &str) -> &mut Self {
        self.press(&Vec::from_iter(text.chars().map(Key::Char)))
    }

    /// To the branch at this place in the list of the demo's.
    fn go_to_branch(&mut self, row: usize) -> &mut Self {
        self.press(&[Key::Tab]).refresh().press(&vec![Key::Down; row])
    }

    fn buffer(&mut self, (width, height): (u16, u16)) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| self.app.draw(frame)).unwrap().buffer.clone()
    }

    fn screen(&mut self, size: (u16, u16)) -> String {
        let line = |cells| {
            String::from_iter(visible(cells).map(|(_, cell)| cell.symbol())).trim_end().to_owned()
                + "\n"
        };
        self.buffer(size).content.chunks(size.0.into()).map(line).collect()
    }

    fn at_both_sizes(&mut self) -> String {
        self.screen(SMALL) + "\n" + &self.screen(LARGE)
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen(SMALL);
        assert!(screen.contains(text), "{text:?} is not in:\n{screen}");
        self
    }
}

/// The cells of a row that no wide character covers, with their columns.
fn visible(row: &[ratatui::buffer::Cell]) -> impl Iterator<Item = (usize, &ratatui::buffer::Cell)> {
    row.iter()
        .enumerate()
        .filter(|&(column, _)| column == 0 || row[column - 1].symbol().width() < 2)
}
