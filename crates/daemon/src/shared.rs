//! What the daemon's threads share.

use std::sync::mpsc::SyncSender;
use std::sync::{Mutex, MutexGuard, PoisonError, Weak};
use towpath::control::{DaemonInfo, PassReport};

#[derive(Default)]
pub(crate) struct Shared {
    status: Mutex<DaemonInfo>,
    subscribers: Mutex<Vec<Weak<SyncSender<PassReport>>>>,
}

impl Shared {
    pub(crate) fn status(&self) -> MutexGuard<'_, DaemonInfo> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn subscribers(&self) -> MutexGuard<'_, Vec<Weak<SyncSender<PassReport>>>> {
        self.subscribers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn publish(&self, report: &PassReport) {
        self.subscribers().retain(|subscriber| {
            subscriber.upgrade().is_some_and(|sender| sender.try_send(report.clone()).is_ok())
        });
    }
}

pub(crate) enum Wake {
    Refresh(SyncSender<PassReport>),
    Stop,
}
