//! The harnesses that Towpath knows. Outside its own crate, a harness is named only here.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use towpath_platform::Environment;
use towpath_prompt_state::InstructionRules;
use towpath_provider_claude::{self as claude, ClaudeProvider};
use towpath_provider_codex::{self as codex, CodexProvider};
use towpath_provider_copilot::{self as copilot, CopilotProvider};
use towpath_provider_gemini::{self as gemini, GeminiProvider};
use towpath_provider_kiro::{self as kiro, KiroProvider};
use towpath_provider_opencode::{self as opencode, OpenCodeProvider};
use towpath_provider_pi::{self as pi, PiProvider};
use towpath_session_model::{Harness, Provider, Warning, WarningKind};

/// Every harness, in the order in which they are listed and preferred.
pub static ALL: &[KnownHarness] = &[
    KnownHarness {
        harness: claude::HARNESS,
        title: claude::TITLE,
        root_variable: claude::ROOT_VARIABLE,
        other_variables: &[],
        has_instruction_rules: true,
        can_summarize: true,
        open: open_claude,
    },
    KnownHarness {
        harness: codex::HARNESS,
        title: codex::TITLE,
        root_variable: codex::ROOT_VARIABLE,
        other_variables: &[],
        has_instruction_rules: true,
        can_summarize: true,
        open: open_codex,
    },
    KnownHarness {
        harness: opencode::HARNESS,
        title: opencode::TITLE,
        root_variable: opencode::ROOT_VARIABLE,
        other_variables: &[opencode::DATABASE_VARIABLE],
        has_instruction_rules: false,
        can_summarize: false,
        open: open_opencode,
    },
    KnownHarness {
        harness: gemini::HARNESS,
        title: gemini::TITLE,
        root_variable: gemini::ROOT_VARIABLE,
        other_variables: &[],
        has_instruction_rules: false,
        can_summarize: false,
        open: open_gemini,
    },
    KnownHarness {
        harness: pi::HARNESS,
        title: pi::TITLE,
        root_variable: pi::ROOT_VARIABLE,
        other_variables: &[pi::SESSIONS_VARIABLE],
        has_instruction_rules: false,
        can_summarize: false,
        open: open_pi,
    },
    KnownHarness {
        harness: copilot::HARNESS,
        title: copilot::TITLE,
        root_variable: copilot::ROOT_VARIABLE,
        other_variables: &[],
        has_instruction_rules: false,
        can_summarize: false,
        open: open_copilot,
    },
    KnownHarness {
        harness: kiro::HARNESS,
        title: kiro::TITLE,
        root_variable: kiro::ROOT_VARIABLE,
        other_variables: &[],
        has_instruction_rules: false,
        can_summarize: false,
        open: open_kiro,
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
    /// Those that move a part of it.
    pub other_variables: &'static [&'static str],
    /// Whether its stores come with [rules](HarnessStore::instruction_rules).
    pub has_instruction_rules: bool,
    /// Whether its client can be asked for a summary.
    pub can_summarize: bool,
    /// Finds what a client with this environment would use. Nothing, if that depends on `HOME` and it is not set.
    pub open: fn(&Environment) -> Vec<HarnessStore>,
}

/// One store of a harness.
pub struct HarnessStore {
    /// What reads its sessions.
    pub provider: Box<dyn Provider>,
    /// How the harness treats instruction files, if that is known.
    pub instruction_rules: Option<Arc<dyn InstructionRules>>,
}

impl HarnessStore {
    fn new(provider: impl Provider + 'static) -> Self {
        Self { provider: Box::new(provider), instruction_rules: None }
    }

    fn with_rules(provider: impl Provider + InstructionRules + Clone + 'static) -> Self {
        Self { provider: Box::new(provider.clone()), instruction_rules: Some(Arc::new(provider)) }
    }
}

impl KnownHarness {
    /// The variables that say where its sessions are.
    pub fn variables(&self) -> impl Iterator<Item = &'static str> {
        [self.root_variable].into_iter().chain(self.other_variables.iter().copied())
    }

    /// The environment's own store, and then one for each of these values of its variable. With any of
    /// those, the default store is among them, so that each account's shell shows the same sessions.
    pub fn stores(&self, environment: &Environment, folders: &[PathBuf]) -> Vec<HarnessStore> {
        let mut stores = (self.open)(environment);
        if folders.is_empty() {
            return stores;
        }
        let plain = environment.without(self.variables());
        let others = folders.iter().map(|folder| plain.with(self.root_variable, folder));
        let place = |store: &HarnessStore| {
            let root = store.provider.root();
            root.canonicalize().unwrap_or_else(|_| root.to_owned())
        };
        for store in [plain.clone()].into_iter().chain(others).flat_map(|other| (self.open)(&other))
        {
            if store.provider.root().is_dir()
                && stores.iter().all(|known| place(known) != place(&store))
            {
                stores.push(store);
            }
        }
        stores
    }

    /// A warning for each of the configured `folders` that gave none of the `stores`.
    pub(crate) fn unused_stores(
        &self,
        folders: &[PathBuf],
        stores: &[HarnessStore],
    ) -> Vec<Warning> {
        let warning = |folder: &PathBuf| {
            let Some(real) = folder.canonicalize().ok().filter(|real| real.is_dir()) else {
                return Some(format!(
                    "this store of {} is not a folder, so its sessions are not shown",
                    self.title
                ));
            };
            let is_below = |store: &HarnessStore| {
                store.provider.root().canonicalize().is_ok_and(|root| root.starts_with(&real))
            };
            (!stores.iter().any(is_below)).then(|| {
                format!(
                    "no store of {} is here; give what you would set {} to",
                    self.title, self.root_variable
                )
            })
        };
        let unused = |folder| Some(Warning::new(WarningKind::Config, folder, warning(folder)?));
        folders.iter().filter_map(unused).collect()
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

/// The provider for the folder that a variable names, else for the default one.
fn choose<P>(
    environment: &Environment,
    variable: &str,
    at: impl FnOnce(&Path) -> P,
    in_home: impl FnOnce(&Path) -> P,
) -> Option<P> {
    match environment.path(variable) {
        Some(root) => Some(at(&root)),
        None => Some(in_home(&environment.path("HOME")?)),
    }
}

fn open_claude(environment: &Environment) -> Vec<HarnessStore> {
    let at = |root: &Path| ClaudeProvider::at(root).with_home(environment.path("HOME"));
    let provider = choose(environment, claude::ROOT_VARIABLE, at, ClaudeProvider::in_home);
    let managed = environment.path("TOWPATH_TEST_MANAGED").unwrap_or(claude::MANAGED_FOLDER.into());
    Vec::from_iter(
        provider.map(|provider| HarnessStore::with_rules(provider.with_managed_folder(managed))),
    )
}

fn open_codex(environment: &Environment) -> Vec<HarnessStore> {
    let provider = choose(
        environment,
        codex::ROOT_VARIABLE,
        |root| CodexProvider::at(root),
        CodexProvider::in_home,
    );
    Vec::from_iter(provider.map(HarnessStore::with_rules))
}

fn open_opencode(environment: &Environment) -> Vec<HarnessStore> {
    let mut provider = choose(
        environment,
        opencode::ROOT_VARIABLE,
        OpenCodeProvider::at,
        OpenCodeProvider::in_home,
    );
    if let Some(database) = environment.variable(opencode::DATABASE_VARIABLE) {
        provider = provider.map(|provider| provider.with_database(database.as_ref()));
    }
    let provider =
        provider.map(|provider| provider.with_config_folder(environment.config_folder()));
    Vec::from_iter(provider.map(HarnessStore::new))
}

fn open_gemini(environment: &Environment) -> Vec<HarnessStore> {
    let provider =
        choose(environment, gemini::ROOT_VARIABLE, GeminiProvider::at, GeminiProvider::in_home);
    Vec::from_iter(provider.map(HarnessStore::new))
}

fn open_pi(environment: &Environment) -> Vec<HarnessStore> {
    let provider = choose(environment, pi::ROOT_VARIABLE, PiProvider::at, PiProvider::in_home);
    let [sessions, home] = [pi::SESSIONS_VARIABLE, "HOME"].map(|name| environment.path(name));
    let moved = provider
        .as_ref()
        .and_then(|provider| provider.moved_sessions(sessions.as_deref(), home.as_deref()));
    moved.into_iter().chain(provider).map(HarnessStore::new).collect()
}

fn open_copilot(environment: &Environment) -> Vec<HarnessStore> {
    let provider =
        choose(environment, copilot::ROOT_VARIABLE, CopilotProvider::at, CopilotProvider::in_home);
    Vec::from_iter(provider.map(HarnessStore::new))
}

fn open_kiro(environment: &Environment) -> Vec<HarnessStore> {
    let provider =
        choose(environment, kiro::ROOT_VARIABLE, KiroProvider::at, KiroProvider::in_home);
    Vec::from_iter(
        provider.map(|provider| {
            HarnessStore::new(provider.with_data_folder(environment.data_folder()))
        }),
    )
}
