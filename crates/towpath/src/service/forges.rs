//! The GitHub sites that the user has to do with.

use towpath_pr_queue::{GitHub, Host, Readers, Remotes};
use towpath_session_model::Timestamp;

use super::Towpath;

/// What one piece of work needs to ask GitHub.
pub(super) struct Forges<'a> {
    towpath: &'a Towpath,
    /// A remote or a link may be on github.com, whether or not `gh` is signed in to that.
    hosts: Vec<Host>,
    readers: Readers,
    clock: Box<dyn Fn() -> Timestamp + Sync + 'a>,
}

impl Towpath {
    /// Those that `gh` is signed in to, and those of the watched repositories.
    pub(super) fn polled_hosts(&self) -> Vec<Host> {
        let mut hosts = Host::signed_in(&self.environment);
        hosts.extend(self.config.prs.watched_hosts());
        Host::in_order(hosts)
    }

    pub(super) fn forges(&self) -> Forges<'_> {
        Forges {
            towpath: self,
            hosts: Host::in_order([self.polled_hosts(), vec![Host::default()]].concat()),
            readers: Readers::new(self.folders.cache.join("readers"), self.config.prs.timeout()),
            clock: Box::new(|| self.now()),
        }
    }
}

impl Forges<'_> {
    pub(super) fn github(&self, host: Host) -> GitHub<'_> {
        GitHub::new(host, &self.towpath.programs, &self.readers, &*self.clock)
    }

    #[cfg(feature = "merge")]
    pub(super) fn has(&self, host: &Host) -> bool {
        self.hosts.contains(host)
    }

    pub(super) fn each(&self) -> impl Iterator<Item = GitHub<'_>> {
        self.hosts.iter().map(|host| self.github(host.clone()))
    }

    pub(super) fn remotes(&self) -> Remotes<'_> {
        Remotes::new(&self.towpath.environment, &self.hosts, &self.readers)
    }
}
