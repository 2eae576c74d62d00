//! Giving harnesses the MCP server and the instruction hook.

use towpath_harness_setup::{
    HookIntegration, Integration, OwnProgram, ServerIntegration, SetupChange, SetupItem,
};
use towpath_instruction_audit::HookSettings;
use towpath_platform::FOLDER_VARIABLES;
use towpath_session_model::words::shell_word;
use towpath_session_model::{Harness, Provider};

use super::Towpath;
use crate::documents::{SCHEMA_VERSION, Setup};
use crate::harnesses;

impl Towpath {
    /// Which parts each installed harness has, or only this one. This changes nothing.
    pub fn setup_status(&self, only: Option<&Harness>) -> Setup {
        self.each_integration(only, &|integration| integration.inspect())
    }

    /// Adds what is missing there, or takes out what is present. One failure does not stop the rest.
    pub fn set_up(&self, only: Option<&Harness>, change: SetupChange) -> Setup {
        self.each_integration(only, &|integration| integration.apply(change))
    }

    /// The shell command that has this program [answer a harness's hook](Self::answer_hook).
    pub fn hook_command(&self, harness: &Harness) -> String {
        format!("{} hook {harness}", shell_word(&self.own_program().to_string_lossy()))
    }

    fn each_integration(
        &self,
        only: Option<&Harness>,
        act: &dyn Fn(&dyn Integration) -> SetupItem,
    ) -> Setup {
        let path = self.own_program();
        let program = OwnProgram { path: &path, programs: &self.programs };
        let variables = self.folder_variables();
        let is_wanted = |provider: &&dyn Provider| {
            only.is_none_or(|only| *only == provider.harness())
                && provider.program().is_some_and(|name| self.programs.find(&name).is_some())
        };
        let mut items: Vec<SetupItem> = Vec::new();
        for provider in self.catalog.providers().filter(is_wanted) {
            let harness = provider.harness();
            // Several stores may share one file of settings.
            let settings = provider
                .mcp_settings()
                .filter(|settings| items.iter().all(|item| item.file != settings.file));
            if let Some(mut settings) = settings {
                for command in settings.add.iter_mut().chain(&mut settings.remove) {
                    self.launcher.pin_store(&harness, command);
                }
                items.push(act(&ServerIntegration {
                    harness: harness.clone(),
                    settings,
                    program,
                    variables: &variables,
                }));
            }
            if let Ok(support) = self.hook_support(&harness, Some(provider.root())) {
                let settings = HookSettings::new(support, &self.hook_command(&harness));
                items.push(act(&HookIntegration { harness, settings, program }));
            }
        }
        Setup { schema_version: SCHEMA_VERSION, items, warnings: self.config_warnings.clone() }
    }

    /// Without these, a server would not find the user's settings or stores.
    fn folder_variables(&self) -> Vec<String> {
        let stores = harnesses::ALL.iter().flat_map(|known| known.variables());
        let assignment =
            |name| Some(format!("{name}={}", self.environment.variable(name)?.to_string_lossy()));
        let folder = |name| Some(format!("{name}={}", self.environment.path(name)?.display()));
        FOLDER_VARIABLES
            .into_iter()
            .filter_map(folder)
            .chain(stores.filter_map(assignment))
            .collect()
    }
}
