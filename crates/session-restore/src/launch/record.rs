//! What is stored of a launch.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use towpath_platform::store::Versioned;
use towpath_session_model::{Harness, Provider, Replay, Timestamp, lossy_path, mask_secrets};
use xxhash_rust::xxh3::xxh3_64;

use super::turn_hook::{PROGRAM_VARIABLE, TurnHook};
use super::words::{self, Part};

/// What a session was last launched with, less its prompt and anything secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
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
    pub(super) turn_hook: Option<TurnHook>,
}

/// How a session's [`LaunchArguments`] are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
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
    pub(super) not_recorded: Vec<String>,
    turn_hook: Option<TurnHook>,
    folder: PathBuf,
}

/// The starts in one folder, oldest first: `starts/HARNESS.HASH.json` in the state folder. A new session
/// has no id yet. A stored format: every release must read what earlier ones wrote.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Starts(pub(super) Vec<(Timestamp, Launch)>);

impl Versioned for Starts {
    const VERSION: u32 = 1;
}

pub(super) fn starts_file(harness: &Harness, folder: &Path) -> String {
    format!("{harness}.{:016x}", xxh3_64(folder.as_os_str().as_encoded_bytes()))
}

fn has_secret(part: &Part) -> bool {
    let line = part.words.join(" ");
    mask_secrets(&line) != line
}

impl Launch {
    /// Takes what may be stored from all of a client's arguments.
    pub(super) fn of(provider: &dyn Provider, arguments: &[String], folder: &Path) -> Self {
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
    pub(super) fn inherit(&mut self, provider: &dyn Provider, earlier: &LaunchArguments) {
        let parts_now = words::split(provider.flags(), &self.arguments);
        let mut parts = words::split(provider.flags(), &earlier.arguments);
        parts.retain(|part| {
            part.replay(&earlier.folder) == Replay::Always
                && !parts_now.iter().any(|later| later.overrides(part))
        });
        self.arguments = parts.into_iter().chain(parts_now).flat_map(|part| part.words).collect();
        self.not_recorded.extend(earlier.not_recorded.iter().cloned());
        self.not_recorded.sort();
        self.not_recorded.dedup();
        self.turn_hook = self.turn_hook.or(earlier.turn_hook);
        if earlier.folder.is_dir() {
            self.folder.clone_from(&earlier.folder);
        }
    }

    pub(super) fn is_bare(&self) -> bool {
        self.arguments.is_empty() && self.turn_hook.is_none()
    }

    pub(super) fn describe(self, provider: &dyn Provider, source: LaunchSource) -> LaunchArguments {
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
