//! What the daemon asks for each pass, and what others ask of the daemon.

use std::collections::BTreeSet;
use std::path::PathBuf;

use towpath_control::{Client, PassReport};
use towpath_session_model::{Activity, Session, TurnEnd};

use super::Towpath;
use super::noting::Post;
use crate::documents::{DaemonStatus, Next, SCHEMA_VERSION, WaitingAgent, WaitingFor};
use crate::{DaemonSettings, Error};

impl Towpath {
    /// The folder for the daemon's own files. It need not exist.
    pub fn daemon_folder(&self) -> PathBuf {
        self.folders.state.join("daemon")
    }

    /// How the user wants the daemon to behave.
    pub fn daemon_settings(&self) -> DaemonSettings {
        DaemonSettings::new(&self.config.daemon, &self.config.notify)
    }

    /// What the daemon says of itself, and how the last pass went.
    pub fn daemon_status(&self) -> Result<DaemonStatus, Error> {
        let answer = Client::connect(&self.daemon_folder()).and_then(|mut client| client.status());
        Ok(DaemonStatus {
            schema_version: SCHEMA_VERSION,
            error: answer.as_ref().err().map(ToString::to_string),
            daemon: answer.ok(),
            queue: self.stored_queue()?.health,
            folder: self.daemon_folder(),
            warnings: self.config_warnings.clone(),
        })
    }

    /// Has the daemon make a pass, and waits for it. With no daemon, nothing is fetched.
    pub fn refresh_queue(&self) -> Result<PassReport, Error> {
        // It may have to finish another pass first.
        Ok(Client::connect(&self.daemon_folder())?
            .refresh(self.daemon_settings().pass_deadline * 3)?)
    }

    /// The agents at a permission prompt, and those that have finished a long turn, the longest first.
    pub fn waiting_agents(&self) -> Vec<WaitingAgent> {
        let long_turn = self.daemon_settings().long_turn;
        let mut agents = self.look(|snapshot, view| {
            let waiting = |session: Session| {
                let since = session.last_activity_at.filter(|_| {
                    session.clients.iter().any(|client| !client.terminals.is_empty())
                })?;
                let was_long =
                    session.last_human_at.is_some_and(|asked| since.since(asked) >= long_turn);
                let waiting_for = match (session.activity?, session.last_turn) {
                    (Activity::Waiting, _) => WaitingFor::Answer,
                    (Activity::Idle, Some(TurnEnd::Finished | TurnEnd::Failed)) if was_long => {
                        WaitingFor::Prompt
                    }
                    _ => return None,
                };
                Some(WaitingAgent {
                    pane: view.pane_of(&session).cloned(),
                    session,
                    waiting_for,
                    since,
                })
            };
            Vec::from_iter(snapshot.running().into_iter().filter_map(waiting))
        });
        agents.sort_by_key(|agent| agent.since);
        agents
    }

    /// The waiting agents, and which to go to. Going there is [`go_to`](Self::go_to).
    pub fn next(&self) -> Next {
        let agents = self.waiting_agents();
        let is_here = |agent: &WaitingAgent| {
            agent.pane.as_ref().is_some_and(|pane| Some(&pane.id) == self.tmux_pane.as_ref())
        };
        let first = agents.iter().position(is_here).map_or(0, |here| here + 1);
        let next =
            (first..agents.len()).chain(0..first).find(|&index| agents[index].pane.is_some());
        Next { schema_version: SCHEMA_VERSION, agents, next }
    }

    /// Notes which sessions are open and where, warns those that their base now conflicts with, and if asked,
    /// refreshes their pull requests. Returns how many there are. A problem is left for `show` and `notes` to tell.
    pub fn tend_running(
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
                let mut post = Post::new(self, &repository);
                post.warn_of_collisions();
                post.hand_over(false);
            }
        }
        for session in running.iter().take_while(|_| refreshes_pull_requests && !is_cancelled()) {
            _ = self.refresh_links(&session.full_id(), is_cancelled);
        }
        running.len()
    }
}
