//! The harnesses that Towpath knows. Outside its own crate, a harness is named only here.

use std::sync::Arc;

use towpath_platform::Environment;
use towpath_prompt_state::InstructionRules;
use towpath_provider_claude::{self as claude, ClaudeProvider};
use towpath_provider_codex::{self as codex, CodexProvider};
use towpath_session_model::{Harness, Provider};

/// Every harness, in the order in which they are listed and preferred.
pub static ALL: &[KnownHarness] = &[
    KnownHarness {
        harness: claude::HARNESS,
        title: claude::TITLE,
        root_variable: claude::ROOT_VARIABLE,
        open: open_claude,
    },
    KnownHarness {
        harness: codex::HARNESS,
        title: codex::TITLE,
        root_variable: codex::ROOT_VARIABLE,
        open: open_codex,
    },
];

/// A harness that Towpath has a provider for.
#[derive(Debug)]
pub struct KnownHarness {
    /// The name that users type.
    pub harness: Harness,
    /// The name that its makers give it.
    pub title: &'static str,
    /// The variable that moves its store.
    pub root_variable: &'static str,
    /// Finds the user's store. None if that depends on `HOME`, and it is not set.
    pub open: fn(&Environment) -> Option<HarnessStore>,
}

/// One user's store of a harness.
pub struct HarnessStore {
    /// What reads its sessions.
    pub provider: Box<dyn Provider>,
    /// How the harness treats instruction files, if that is known.
    pub instruction_rules: Option<Arc<dyn InstructionRules>>,
}

impl HarnessStore {
    fn with_rules(provider: impl Provider + InstructionRules + Clone + 'static) -> Self {
        Self { provider: Box::new(provider.clone()), instruction_rules: Some(Arc::new(provider)) }
    }
}

/// The name of each.
pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|known| known.harness.as_str())
}

/// The variable that moves the store of each.
pub fn root_variables() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|known| known.root_variable)
}

fn open_claude(environment: &Environment) -> Option<HarnessStore> {
    let home = environment.path("HOME");
    let provider = match environment.path(claude::ROOT_VARIABLE) {
        Some(root) => ClaudeProvider::at(root).with_home(home),
        None => ClaudeProvider::in_home(&home?),
    };
    let managed = environment.path("TOWPATH_TEST_MANAGED").unwrap_or(claude::MANAGED_FOLDER.into());
    Some(HarnessStore::with_rules(provider.with_managed_folder(managed)))
}

fn open_codex(environment: &Environment) -> Option<HarnessStore> {
    let provider = match environment.path(codex::ROOT_VARIABLE) {
        Some(root) => CodexProvider::at(root),
        None => CodexProvider::in_home(&environment.path("HOME")?),
    };
    Some(HarnessStore::with_rules(provider))
}
