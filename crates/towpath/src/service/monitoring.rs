//! What the daemon does for running sessions on each pass.

use std::collections::BTreeSet;

use super::Towpath;

impl Towpath {
    /// Notes which sessions are open and where, warns those that their base now conflicts with, and if asked,
    /// refreshes their pull requests. Returns how many there are. A problem is left for `show` and `notes` to tell.
    pub fn monitor_running(
        &self,
        refreshes_pull_requests: bool,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> usize {
        let running = self.look(|snapshot, _| snapshot.running());
        let folders = running.iter().flat_map(|session| {
            session.clients.iter().flat_map(|client| &client.cwd).chain(&session.resume_cwd)
        });
        for folder in BTreeSet::from_iter(folders.filter_map(|folder| self.repository_of(folder)))
            .iter()
            .take_while(|_| !is_cancelled())
        {
            if let Ok(repository) = self.repository(folder) {
                let mut outbox = self.outbox(&repository);
                outbox.warn_of_collisions();
                outbox.hand_over();
            }
        }
        for session in running.iter().take_while(|_| refreshes_pull_requests && !is_cancelled()) {
            _ = self.refresh_pull_requests(session.key(), is_cancelled);
        }
        running.len()
    }
}
