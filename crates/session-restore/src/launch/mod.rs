//! The arguments that sessions were launched with. A harness forgets most of them on a resume.

mod replay;
mod words;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_platform::store::{StoreError, Versioned};
use towpath_session_index::Snapshot;
use towpath_session_model::{
    Harness, Provider, Replay, ResumeSpec, Session, Timestamp, lossy_path, mask_secrets,
};
use xxhash_rust::xxh3::xxh3_64;

use crate::{OpenSessionStore, OpenSessions};
pub use replay::{ArgumentSources, Replayed};
use words::Part;

/// The variable in which a harness's hooks find Towpath.
pub const PROGRAM_VARIABLE: &str = "TOWPATH_PROGRAM";
/// How many starts in one folder are remembered.
const STARTS_KEPT: usize = 20;
/// It ends the walk if forks form a cycle.
const MAX_FORK_DEPTH: usize = 16;

/// What Towpath has a harness call for at the end of each turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnHook {
    /// The `session-turn` hooks.
    Announce,
    /// A commit, and then those.
    Commit,
}

impl TurnHook {
    /// The words never vary, so a harness that asks before it trusts a hook asks only once.
    pub fn command(self) -> String {
        callback(self.event())
    }

    fn event(self) -> &'static str {
        match self {
            Self::Announce => "on-event turn",
            Self::Commit => "on-event turn --commit",
        }
    }
}

/// The command for a harness to run once a new session has an id.
pub fn ready_hook() -> String {
    callback("on-event ready")
}

fn callback(event: &str) -> String {
    format!("\"${PROGRAM_VARIABLE}\" {event}")
}

/// What a session was last launched with, less its prompt and anything secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LaunchArguments {
    /// The options that are recorded, with their values.
    pub arguments: Vec<String>,
    /// Those of them that widen permissions, and are given again only with consent.
    pub widening: Vec<String>,
    /// The names of the options that are not recorded: they may hold a prompt or a secret, or are not known.
    pub not_recorded: Vec<String>,
    /// Whether its work is committed after each turn.
    pub commits_turns: bool,
    /// The folder that it was launched in.
    #[serde(serialize_with = "lossy_path")]
    pub folder: PathBuf,
    /// Whose launch this is.
    pub source: LaunchSource,
    #[serde(skip)]
    turn_hook: Option<TurnHook>,
}

/// How a session's [`LaunchArguments`] are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LaunchSource {
    /// It was seen running with them, or Towpath reopened it with them.
    Session,
    /// Towpath started a session in its folder with them.
    Start,
    /// They are those of the session that it was forked from.
    Parent,
}

/// A stored format, as part of others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Launch {
    arguments: Vec<String>,
    not_recorded: Vec<String>,
    turn_hook: Option<TurnHook>,
    folder: PathBuf,
}

/// The starts in one folder, oldest first: `starts/HARNESS.HASH.json` in the state folder. A new session
/// has no id yet. A stored format: every release must read what earlier ones wrote.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Starts(Vec<(Timestamp, Launch)>);

impl Versioned for Starts {
    const VERSION: u32 = 1;
}

fn starts_file(harness: &Harness, folder: &Path) -> String {
    format!("{harness}.{:016x}", xxh3_64(folder.as_os_str().as_encoded_bytes()))
}

fn has_secret(part: &Part) -> bool {
    let line = part.words.join(" ");
    mask_secrets(&line) != line
}

impl Launch {
    /// Takes what may be stored from all of a client's arguments.
    fn of(provider: &dyn Provider, arguments: &[String], folder: &Path) -> Self {
        let mut launch = Self {
            arguments: Vec::new(),
            not_recorded: Vec::new(),
            turn_hook: None,
            folder: folder.to_owned(),
        };
        for mut part in
            words::split(provider.flags(), arguments).into_iter().filter(Part::is_option)
        {
            part.drop_values(|single| single.replay(folder) == Replay::Never);
            if part.drop_values(|single| {
                has_secret(single) || single.replay(folder) == Replay::PRIVATE
            }) {
                launch.not_recorded.push(part.name.clone());
            }
            let line = part.words.join(" ");
            if line.contains(PROGRAM_VARIABLE) {
                let hook = [TurnHook::Commit, TurnHook::Announce]
                    .into_iter()
                    .find(|hook| line.contains(hook.event()));
                launch.turn_hook = launch.turn_hook.or(hook);
                continue;
            }
            let instead = match part.replay(folder) {
                Replay::Never => continue,
                Replay::Private { instead } => instead,
                _ if has_secret(&part) => None,
                _ => {
                    launch.arguments.extend(part.words);
                    continue;
                }
            };
            let name = part.name.split_whitespace().next().unwrap_or_default();
            launch.not_recorded.push(mask_secrets(name).into_owned());
            launch
                .arguments
                .extend(instead.into_iter().flat_map(|value| part.with_value(value).words));
        }
        launch.not_recorded.dedup();
        launch
    }

    /// Takes over from an `earlier` launch what this one does not replace, unless it widens permissions.
    fn inherit(&mut self, provider: &dyn Provider, earlier: &LaunchArguments) {
        let own = words::split(provider.flags(), &self.arguments);
        let mut parts = words::split(provider.flags(), &earlier.arguments);
        parts.retain(|part| {
            part.replay(&earlier.folder) == Replay::Always
                && !own.iter().any(|later| later.overrides(part))
        });
        self.arguments = parts.into_iter().chain(own).flat_map(|part| part.words).collect();
        self.not_recorded.extend(earlier.not_recorded.iter().cloned());
        self.not_recorded.sort();
        self.not_recorded.dedup();
        self.turn_hook = self.turn_hook.or(earlier.turn_hook);
        if earlier.folder.is_dir() {
            self.folder.clone_from(&earlier.folder);
        }
    }

    fn is_bare(&self) -> bool {
        self.arguments.is_empty() && self.turn_hook.is_none()
    }

    fn describe(self, provider: &dyn Provider, source: LaunchSource) -> LaunchArguments {
        let Self { arguments, not_recorded, turn_hook, folder } = self;
        let mut parts = words::split(provider.flags(), &arguments);
        parts.retain(|part| matches!(part.replay(&folder), Replay::WithConsent { .. }));
        let widening = parts.into_iter().flat_map(|part| part.words).collect();
        let commits_turns = turn_hook == Some(TurnHook::Commit);
        LaunchArguments {
            arguments,
            widening,
            not_recorded,
            commits_turns,
            folder,
            source,
            turn_hook,
        }
    }
}

impl OpenSessionStore {
    /// Records the arguments of a client that is about to be started in a folder of its own.
    pub fn record_start(
        &self,
        provider: &dyn Provider,
        arguments: &[String],
        folder: &Path,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        self.starts.lock()?.update(&starts_file(&provider.harness(), folder), |starts| {
            let Starts(mut starts) = starts.unwrap_or_default();
            starts.push((now, Launch::of(provider, arguments, folder)));
            starts.drain(..starts.len().saturating_sub(STARTS_KEPT));
            Some(Starts(starts))
        })
    }
}

impl OpenSessions<'_> {
    /// What a session was last launched with, if that is known.
    pub fn launch_of(&self, session: &Session, snapshot: &Snapshot<'_>) -> Option<LaunchArguments> {
        let parent = |child: &Session| {
            snapshot.session(&format!("{}:{}", child.harness, child.forked_from.as_ref()?)).ok()
        };
        let lineage = std::iter::successors(Some(session.clone()), parent).take(MAX_FORK_DEPTH);
        let own = |(depth, own): (usize, Session)| {
            let source = if depth == 0 { LaunchSource::Session } else { LaunchSource::Parent };
            Some((self.attachment(&own).launch?, source))
        };
        let started = || Some((self.start_of(session)?, LaunchSource::Start));
        let (launch, source) = lineage.enumerate().find_map(own).or_else(started)?;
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
                .filter(|own| own.is_dir())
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
        let (processes, panes) = (self.machine.processes, self.panes());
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
        let Starts(starts) = self.or_warn(self.desk.starts.read(&file))??;
        let before = starts.iter().rfind(|(at, _)| Some(*at) <= session.created_at);
        before.or(starts.first()).map(|(_, launch)| launch.clone())
    }
}
