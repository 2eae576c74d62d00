//! The documents that can be subscribed to.

use towpath_session_index::Watchlist;

use super::Towpath;
use crate::Subscription;
use crate::{Error, Filter, documents};

impl Towpath {
    /// [`sessions`](Self::sessions), now and after each change.
    pub fn watch_sessions(&self, filter: Filter) -> Subscription<documents::Sessions> {
        self.subscribe(move |towpath| {
            towpath.look(|snapshot, open| {
                Ok((towpath.list(snapshot, open, &filter)?, snapshot.watchlist()))
            })
        })
    }

    fn subscribe<T: serde::Serialize>(
        &self,
        read: impl Fn(&Self) -> Result<(T, Watchlist), Error> + Send + Sync + 'static,
    ) -> Subscription<T> {
        let reading = self.clone();
        let checking = self.clone();
        Subscription::new(
            move || read(&reading),
            move |watchlist| checking.catalog.pulse(watchlist, &*towpath_platform::processes()),
        )
    }
}

#[cfg(feature = "merge")]
impl Towpath {
    /// [`branches`](Self::branches), now and after each change.
    pub fn watch_branches(&self, base: Option<String>) -> Subscription<documents::Branches> {
        self.subscribe(move |towpath| {
            Ok((towpath.branches(base.as_deref())?, towpath.repository_watchlist()?))
        })
    }

    /// [`land_order`](Self::land_order), now and after each change.
    pub fn watch_land_order(&self) -> Subscription<documents::Land> {
        self.subscribe(|towpath| {
            let signs = towpath.repository(towpath.environment.cwd())?.signs_of_change();
            Ok((towpath.land_order()?, Watchlist::default().and(signs)))
        })
    }

    /// An agent's edits show in its transcript, and nowhere in the git folder.
    fn repository_watchlist(&self) -> Result<Watchlist, Error> {
        let signs = self.repository(self.environment.cwd())?.signs_of_change();
        let watchlist = self.look(|snapshot, _| snapshot.watchlist()).and(signs);
        #[cfg(feature = "github")]
        let watchlist = watchlist.and(self.queue().signs_of_change());
        Ok(watchlist.and([self.open_sessions.read_marks_folder().to_owned()]))
    }
}

#[cfg(feature = "github")]
impl Towpath {
    /// [`prs`](Self::prs), now and after each change. The passing of time is none, so `age_seconds` is
    /// left out: go by `fetched_at`. This never asks GitHub.
    pub fn watch_prs(&self, all: bool) -> Subscription<documents::Prs> {
        self.subscribe(move |towpath| {
            let prs = documents::Prs { age_seconds: None, ..towpath.prs(all)? };
            Ok((prs, Watchlist::default().and(towpath.queue().signs_of_change())))
        })
    }

    /// [`daemon_status`](Self::daemon_status), now and after each change.
    pub fn watch_daemon(&self) -> Subscription<documents::DaemonStatus> {
        self.subscribe(|towpath| {
            let signs =
                towpath.queue().signs_of_change().into_iter().chain([towpath.daemon_folder()]);
            Ok((towpath.daemon_status()?, Watchlist::default().and(signs)))
        })
    }
}
