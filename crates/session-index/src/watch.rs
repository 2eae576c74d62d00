//! A document, again each time that it changes.

use std::fmt::Display;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Pulse, Watchlist};

/// How long to rest after work, as a multiple of the time that it took. A small store is so followed
/// closely, and a large one takes no more of the processor.
struct Rest {
    times: u32,
    least: Duration,
    most: Duration,
}

impl Rest {
    const fn new(times: u32, least_millis: u64, most_millis: u64) -> Self {
        Self {
            times,
            least: Duration::from_millis(least_millis),
            most: Duration::from_millis(most_millis),
        }
    }

    fn after(&self, work: Duration) -> Duration {
        (work * self.times).clamp(self.least, self.most)
    }
}

const BETWEEN_PULSES: Rest = Rest::new(1_000, 250, 2_000);
const BETWEEN_READS: Rest = Rest::new(15, 250, 10_000);
/// For what a pulse does not show.
const UNTIL_READ_ANYWAY: Rest = Rest::new(2_000, 4_000, 60_000);

/// An iterator that blocks until its document has changed. The first item is the document as it is.
///
/// An error is given once, however long it lasts, and does not end the subscription. Only
/// [`SubscriptionHandle::stop`] does. There is no thread behind it, so dropping it is enough.
pub struct Watch<T, E> {
    read: Box<dyn Fn() -> Result<(T, Watchlist), E> + Send + Sync>,
    take_pulse: Box<dyn Fn(&Watchlist) -> Pulse + Send + Sync>,
    handle: SubscriptionHandle,
    /// The lock is only there to make it `Sync`.
    requests: Mutex<Receiver<Request>>,
    watchlist: Watchlist,
    /// From before the last read, so that a change during that read is not lost.
    pulse: Pulse,
    last: Option<LastRead>,
    version: u64,
    is_stopped: bool,
}

struct LastRead {
    ended: Instant,
    took: Duration,
    /// The document's JSON, or the error's text.
    outcome: Result<Vec<u8>, String>,
}

#[derive(Debug)]
enum Request {
    LookNow,
    Stop,
}

/// Steers a [`Watch`] from another thread.
#[derive(Clone, Debug)]
pub struct SubscriptionHandle(Sender<Request>);

impl SubscriptionHandle {
    /// Has it look at once, as after a change of the caller's own. It still gives nothing if nothing changed.
    pub fn look_now(&self) {
        _ = self.0.send(Request::LookNow);
    }

    /// Ends it, once any read that is under way is over.
    pub fn stop(&self) {
        _ = self.0.send(Request::Stop);
    }
}

impl<T, E> Watch<T, E> {
    /// `read` gives the document, and where its next change is likely to show.
    pub fn new(
        read: impl Fn() -> Result<(T, Watchlist), E> + Send + Sync + 'static,
        take_pulse: impl Fn(&Watchlist) -> Pulse + Send + Sync + 'static,
    ) -> Self {
        let (sender, requests) = mpsc::channel();
        Self {
            read: Box::new(read),
            take_pulse: Box::new(take_pulse),
            handle: SubscriptionHandle(sender),
            requests: requests.into(),
            watchlist: Watchlist::default(),
            pulse: Pulse::default(),
            last: None,
            version: 0,
            is_stopped: false,
        }
    }

    /// A way to wake or end it while it blocks.
    pub fn handle(&self) -> SubscriptionHandle {
        self.handle.clone()
    }

    /// Returns when a read is due, or it has been stopped.
    fn wait(&mut self) {
        let requests = self.requests.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut rest = self.last.as_ref().map_or(Duration::ZERO, |last| {
            BETWEEN_READS.after(last.took).saturating_sub(last.ended.elapsed())
        });
        loop {
            let asked =
                Vec::from_iter(requests.recv_timeout(rest).into_iter().chain(requests.try_iter()));
            self.is_stopped = asked.iter().any(|request| matches!(request, Request::Stop));
            let started = Instant::now();
            let before = std::mem::replace(&mut self.pulse, (self.take_pulse)(&self.watchlist));
            let is_overdue =
                |last: &LastRead| last.ended.elapsed() >= UNTIL_READ_ANYWAY.after(last.took);
            if !asked.is_empty()
                || self.pulse != before
                || self.last.as_ref().is_none_or(is_overdue)
            {
                return;
            }
            rest = BETWEEN_PULSES.after(started.elapsed());
        }
    }
}

impl<T: Serialize, E: Display> Iterator for Watch<T, E> {
    type Item = Result<Update<T>, E>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.is_stopped {
            self.wait();
            if self.is_stopped {
                break;
            }
            let started = Instant::now();
            let read = (self.read)().map(|(document, watchlist)| {
                self.watchlist = watchlist;
                document
            });
            let outcome = match &read {
                Ok(document) => serde_json::to_vec(document).map_err(|error| error.to_string()),
                Err(error) => Err(error.to_string()),
            };
            let has_changed = self.last.as_ref().is_none_or(|last| last.outcome != outcome);
            self.last = Some(LastRead { ended: Instant::now(), took: started.elapsed(), outcome });
            if has_changed {
                self.version += u64::from(read.is_ok());
                return Some(read.map(|document| Update { version: self.version, document }));
            }
        }
        None
    }
}

/// A document as a subscription gives it. A line of `towpath sessions --watch --json` is one.
#[derive(Clone, Debug, Serialize, JsonSchema)]

pub struct Update<T> {
    /// 1 for a subscription's first, and one more for each change. Drop any that is not above the last one seen.
    pub version: u64,
    /// The whole document, and not only what changed.
    #[serde(flatten)]
    pub document: T,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_rises_only_with_a_change_and_an_error_is_given_once() {
        let reads =
            Mutex::new([Some(7), Some(7), None, None, Some(7), Some(8), Some(8)].into_iter());
        let (give_handle, handle) = mpsc::channel::<SubscriptionHandle>();
        let handle = Mutex::new(handle.into_iter());
        let read = move || {
            let mut reads = reads.lock().unwrap();
            let handle = handle.lock().unwrap().next().unwrap();
            let read = reads.next().expect("it was stopped");
            if reads.len() == 0 {
                handle.stop()
            } else {
                handle.look_now()
            }
            read.map(|number| (number, Watchlist::default())).ok_or("it is gone")
        };
        let subscription = Watch::new(read, |_| Pulse::default());
        (0..7).for_each(|_| give_handle.send(subscription.handle()).unwrap());
        let given =
            subscription.map(|item| item.ok().map(|update| (update.version, update.document)));
        assert_eq!(Vec::from_iter(given), [Some((1, 7)), None, Some((2, 7)), Some((3, 8))]);
    }
}
