//! Putting together the arguments of a launch: the configured ones, the recorded ones and the user's own.

use std::collections::HashMap;
use std::path::Path;

use towpath_session_model::{Harness, Provider, Replay};

use super::words::{Part, split};
use super::{LaunchArguments, TurnHook};

/// Where a launch gets its arguments from. Of an option that can be given once, the later source wins.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArgumentSources<'a> {
    /// The user's configuration for the harness.
    pub defaults: &'a [String],
    /// The session's last launch.
    pub recorded: Option<&'a LaunchArguments>,
    /// The user's command line.
    pub given: &'a [String],
    /// Whether the user agrees to recorded arguments that widen permissions.
    pub has_consent: bool,
    /// Whether the folder is someone else's, where not even the defaults may widen them.
    pub is_untrusted: bool,
}

/// The arguments for a launch, and how they fall short of the recorded ones.
#[derive(Clone, Debug, Default)]
pub struct Replayed {
    /// For the harness.
    pub arguments: Vec<String>,
    /// Those that need the user's consent.
    pub left_out: Vec<String>,
    /// The names of options that the last launch had, and that were not recorded.
    pub missing: Vec<String>,
    /// What is to be done after each turn.
    pub turn_hook: Option<TurnHook>,
}

impl ArgumentSources<'_> {
    /// The arguments for a launch in `cwd`.
    pub fn combine(&self, provider: &dyn Provider, cwd: &Path) -> Replayed {
        let split = |arguments| split(provider.flags(), arguments);
        let mut parts = split(self.defaults);
        let mut given = split(self.given);
        if self.is_untrusted {
            parts = parts.into_iter().filter_map(|part| without_consent(part, cwd).ok()).collect();
        }
        let mut replayed = Replayed::default();
        if let Some(launch) = self.recorded {
            let recorded = split(&launch.arguments);
            let recorded =
                self.select(launch, recorded, &parts, &given, cwd, &mut replayed.left_out);
            parts.retain(|part| !recorded.iter().any(|later| later.overrides(part)));
            parts.extend(recorded);
            let is_given = |name: &&String| {
                parts.iter().chain(&given).any(|part| part.name == **name && !launch.has(part))
            };
            replayed.missing =
                launch.not_recorded.iter().filter(|name| !is_given(name)).cloned().collect();
            // Anywhere else, it would commit in a checkout that is not the session's own.
            replayed.turn_hook = launch.turn_hook.filter(|_| cwd.starts_with(&launch.folder));
        }
        parts.retain(|part| !given.iter().any(|later| later.overrides(part)));
        // After an option that takes many values, a prompt would be one more.
        let leading =
            given.iter().take_while(|part| !part.is_option() && part.words[0] != "--").count();
        given.splice(leading..leading, parts);
        replayed.arguments = given.into_iter().flat_map(|part| part.words).collect();
        replayed
    }

    fn select(
        &self,
        launch: &LaunchArguments,
        recorded: Vec<Part>,
        defaults: &[Part],
        given: &[Part],
        cwd: &Path,
        left_out: &mut Vec<String>,
    ) -> Vec<Part> {
        let mut parts = Vec::new();
        for mut part in recorded {
            let is_default = defaults.iter().any(|default| default.words == part.words);
            if is_default || given.iter().any(|later| later.overrides(&part)) {
                continue;
            }
            if cwd != launch.folder {
                part.anchor_paths(&launch.folder);
            }
            let words = part.words.clone();
            match without_consent(part.clone(), cwd) {
                Err(narrower) if !self.has_consent => {
                    left_out.extend(words);
                    parts.extend(narrower);
                }
                _ => parts.push(part),
            }
        }
        parts
    }
}

/// The option if it needs no consent, and otherwise whatever can be given in its place.
fn without_consent(part: Part, cwd: &Path) -> Result<Part, Option<Part>> {
    match part.replay(cwd) {
        Replay::WithConsent { instead } => Err(instead.map(|value| part.with_value(value))),
        _ => Ok(part),
    }
}

impl LaunchArguments {
    fn has(&self, part: &Part) -> bool {
        self.arguments.windows(part.words.len()).any(|words| words == part.words)
    }
}

/// The arguments that the user gives every launch of each harness.
#[derive(Debug, Default)]
pub struct DefaultArguments(pub HashMap<Harness, Vec<String>>);

impl DefaultArguments {
    /// Those for one harness.
    pub fn of(&self, harness: &Harness) -> &[String] {
        self.0.get(harness).map_or(&[], Vec::as_slice)
    }
}
