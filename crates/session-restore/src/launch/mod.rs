//! The arguments that sessions were launched with. A harness forgets most of them on a resume.

pub(crate) mod record;
mod replay;
mod turn_hook;
mod words;

use towpath_session_index::Snapshot;
use towpath_session_model::{Provider, ResumeSpec, Session, Timestamp, Warning};

use crate::{OpenSessionStore, OpenSessions};
use record::{Launch, Starts, starts_file};
pub use record::{LaunchArguments, LaunchSource};
pub use replay::{ArgumentSources, DefaultArguments, Replayed};
pub use turn_hook::{PROGRAM_VARIABLE, TurnHook, ready_hook};

/// How many starts in one folder are remembered.
const STARTS_KEPT: usize = 20;

impl OpenSessionStore {
    /// Records the arguments of a client that is about to be started in a folder of its own. A failure
    /// is only a warning.
    pub fn record_start(
        &self,
        provider: &dyn Provider,
        command: &ResumeSpec,
        now: Timestamp,
    ) -> Option<Warning> {
        let add = |starts: Option<Starts>| {
            let Starts(mut starts) = starts.unwrap_or_default();
            starts.push((now, Launch::of(provider, &command.argv[1..], &command.cwd)));
            starts.drain(..starts.len().saturating_sub(STARTS_KEPT));
            Some(Starts(starts))
        };
        let file = starts_file(&provider.harness(), &command.cwd);
        let error = self.starts.lock().and_then(|lock| lock.update(&file, add)).err()?;
        Some(error.into_warning("a resume will not give these arguments again"))
    }
}

impl OpenSessions<'_> {
    /// What a session was last launched with, if that is known.
    pub fn launch_of(&self, session: &Session, snapshot: &Snapshot<'_>) -> Option<LaunchArguments> {
        let lineage = snapshot.lineage(session);
        let recorded = |(depth, ancestor): (usize, Session)| {
            let source = if depth == 0 { LaunchSource::Session } else { LaunchSource::Parent };
            Some((self.attachment(&ancestor).launch?, source))
        };
        let started = || Some((self.start_of(session)?, LaunchSource::Start));
        let (launch, source) = lineage.enumerate().find_map(recorded).or_else(started)?;
        Some(launch.describe(snapshot.provider_of(session), source))
    }

    /// Records the arguments that a session is being reopened with, and the options that are still `missing`.
    pub fn record_launch(
        &self,
        session: &Session,
        provider: &dyn Provider,
        command: &ResumeSpec,
        missing: &[String],
    ) {
        let mut launch = Launch::of(provider, &command.argv[1..], &command.cwd);
        launch.not_recorded.extend_from_slice(missing);
        // Where nothing was known, giving nothing does not make it so.
        if !launch.is_bare()
            || self.attachment(session).launch.or_else(|| self.start_of(session)).is_some()
        {
            self.or_warn(self.change(session, |attachment| attachment.launch = Some(launch)));
        }
    }

    pub(crate) fn record_running_launches(&self, snapshot: &Snapshot<'_>) {
        for session in &self.running {
            let folder = session
                .launch_cwd
                .as_ref()
                .filter(|folder| folder.is_dir())
                .or(session.resume_cwd.as_ref());
            let Some((arguments, folder)) = self.arguments_of(session).zip(folder) else {
                continue;
            };
            let provider = snapshot.provider_of(session);
            let mut launch = Launch::of(provider, &arguments, folder);
            // A resume by hand drops the restrictions by itself, so that is no choice to do without them.
            if let Some(earlier) = self.launch_of(session, snapshot) {
                launch.inherit(provider, &earlier);
            }
            if self.attachment(session).launch.as_ref() != Some(&launch) {
                self.or_warn(self.change(session, |attachment| attachment.launch = Some(launch)));
            }
        }
    }

    /// A daemon's terminal counts if it names the session, or if no other can be meant.
    fn arguments_of(&self, session: &Session) -> Option<Vec<String>> {
        let processes = self.machine.processes;
        let panes = self.panes();
        if let Some(client) = session.clients.iter().find(|client| !client.can_rejoin) {
            return processes.arguments(client.pid);
        }
        let terminals = panes.terminals(session);
        let mut all = terminals.iter().filter_map(|&pid| processes.arguments(pid));
        if let Some(naming) =
            all.find(|arguments| arguments.iter().any(|word| word == session.id.as_str()))
        {
            return Some(naming);
        }
        let [terminal] = terminals[..] else { return None };
        let takers = self.running.iter().filter(|other| panes.terminals(other).contains(&terminal));
        let latest = takers.max_by_key(|other| other.last_activity_at)?;
        // A terminal that has had no prompt yet has no thread, and may be beside one that was just quit.
        processes
            .arguments(terminal)
            .filter(|_| latest.id == session.id && self.attachment(session).launch.is_none())
    }

    /// A worktree can be removed and made again, so the start is the last one before the session.
    fn start_of(&self, session: &Session) -> Option<Launch> {
        let file = starts_file(&session.harness, session.launch_cwd.as_ref()?);
        let Starts(starts) = self.or_warn(self.store.starts.read(&file))??;
        let before = starts.iter().rfind(|(at, _)| Some(*at) <= session.created_at);
        before.or(starts.first()).map(|(_, launch)| launch.clone())
    }
}
