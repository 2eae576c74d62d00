//! The subscriptions, as streams of messages.

use std::ops::ControlFlow;
use std::path::Path;

use towpath::documents::Update;
use towpath::{Error, Filter, Subscription, SubscriptionHandle};

use super::{Outbox, Worker, at_most};
use crate::listing::Listing;
use crate::message::Message;

/// More than a screen holds.
const FIRST_PAGE: usize = 80;
const READINGS_A_REPORT: usize = 64;

pub(crate) struct Feed {
    handle: SubscriptionHandle,
    messages: Box<dyn Iterator<Item = Message> + Send>,
}

impl Feed {
    fn new<T: 'static>(
        subscription: Subscription<T>,
        wrap: impl Fn(Result<T, Error>) -> Message + Send + 'static,
    ) -> Self
    where
        Subscription<T>: Iterator<Item = Result<Update<T>, Error>>,
    {
        let handle = subscription.handle();
        Self {
            handle,
            messages: Box::new(
                subscription.map(move |update| wrap(update.map(|update| update.document))),
            ),
        }
    }

    pub(crate) fn handle(&self) -> SubscriptionHandle {
        self.handle.clone()
    }
}

impl Iterator for Feed {
    type Item = Message;

    fn next(&mut self) -> Option<Message> {
        self.messages.next()
    }
}

impl Worker {
    /// The newest sessions, sooner than all of them could be had.
    pub(crate) fn first_page(&self, send: Outbox<'_>) {
        self.towpath.catch_up(&|reading| {
            if reading.done % READINGS_A_REPORT == 0 {
                send(Message::Reading(reading));
            }
            ControlFlow::Continue(())
        });
        send(Message::Sessions(self.towpath.sessions(&at_most(FIRST_PAGE)).map(Listing::new)));
    }

    pub(crate) fn standing_feeds(&self) -> [Feed; 3] {
        [
            Feed::new(self.towpath.watch_sessions(Filter::default()), |sessions| {
                Message::Sessions(sessions.map(Listing::new))
            }),
            Feed::new(self.towpath.watch_prs(true), |prs| Message::Prs(prs.into())),
            Feed::new(self.towpath.watch_daemon(), |status| Message::Daemon(status.into())),
        ]
    }

    pub(crate) fn repository_feeds(&self, repository: &Path) -> [Feed; 2] {
        let towpath = self.towpath.in_folder(repository);
        let [surveyed, ordered] = [repository; 2].map(Path::to_owned);
        [
            Feed::new(towpath.watch_branches(None), move |survey| {
                Message::Branches(surveyed.clone(), survey)
            }),
            Feed::new(towpath.watch_land_order(), move |order| {
                Message::Order(ordered.clone(), order)
            }),
        ]
    }
}
