//! The handlers for `towpath hook` in a harness's hook settings. No harness has a command that adds one.

use std::collections::BTreeMap;
use std::path::Path;

use jsonc_parser::cst::{CstArray, CstNode};
use serde_json::Value;
use towpath_instruction_audit::HookSettings;
use towpath_session_model::Harness;

use crate::settings_file::{edit_table, input, is_bare, read_table};
use crate::{Integration, OwnProgram, SetupError, SetupPart, SetupState};

const HOOKS: &str = "hooks";

/// Towpath's instruction hook in one harness's settings.
pub struct HookIntegration<'a> {
    /// The harness.
    pub harness: Harness,
    /// What goes in which file.
    pub settings: HookSettings,
    /// The program that answers.
    pub program: OwnProgram<'a>,
}

impl HookIntegration<'_> {
    /// Each event's name, with the groups of handlers that it is to have.
    fn events(&self) -> BTreeMap<String, Vec<Value>> {
        let mut settings =
            serde_json::to_value(&self.settings).expect("the settings are plain data");
        serde_json::from_value(settings[HOOKS].take()).expect("each event has a list of groups")
    }

    /// None unless a shell command is this hook and nothing more.
    fn state_of(&self, command: &str) -> Option<SetupState> {
        let word = command.trim().strip_suffix(&format!(" hook {}", self.harness))?;
        match word.strip_prefix('\'').and_then(|quoted| quoted.strip_suffix('\'')) {
            Some(quoted) => self.program.state_of(&quoted.replace(r"'\''", "'")),
            None if word.contains([';', '&', '|']) || word.contains(char::is_whitespace) => None,
            None => self.program.state_of(word.trim_matches('"')),
        }
    }

    /// The user may have put the hook in a longer command. That counts, and is theirs to change.
    fn is_wrapped(&self, command: &str) -> bool {
        command.contains("towpath")
            && command.contains(&format!(" hook {}", self.harness))
            && self.state_of(command).is_none()
    }

    /// The shell commands that the settings have for each of the hook's events.
    fn commands(&self) -> Result<BTreeMap<String, Vec<String>>, SetupError> {
        let table = read_table(&self.settings.file, HOOKS)?;
        let mut commands = BTreeMap::new();
        for event in self.events().into_keys() {
            let groups = match table.get(&event).map(Value::as_array) {
                Some(Some(groups)) => groups.as_slice(),
                Some(None) => return Err(SetupError::Shape(event)),
                None => &[],
            };
            let handlers = groups.iter().filter_map(|group| group[HOOKS].as_array()).flatten();
            commands.insert(
                event,
                handlers
                    .filter_map(|handler| handler["command"].as_str())
                    .map(str::to_owned)
                    .collect(),
            );
        }
        Ok(commands)
    }

    /// Takes out its handlers, and the groups that had no other.
    fn remove_from(&self, groups: &CstArray) {
        let is_ours = |handler: &CstNode| {
            let command = || {
                handler.as_object()?.get("command")?.value()?.as_string_lit()?.decoded_value().ok()
            };
            command().is_some_and(|command| self.state_of(&command).is_some())
        };
        for group in groups.elements() {
            let Some(handlers) = group.as_object().and_then(|group| group.array_value(HOOKS))
            else {
                continue;
            };
            let (ours, others): (Vec<_>, Vec<_>) =
                handlers.elements().into_iter().partition(is_ours);
            if others.is_empty() && !ours.is_empty() {
                group.remove();
            } else {
                ours.into_iter().for_each(CstNode::remove);
            }
        }
    }
}

impl Integration for HookIntegration<'_> {
    fn place(&self) -> (Harness, SetupPart, &Path) {
        (self.harness.clone(), SetupPart::InstructionHook, &self.settings.file)
    }

    fn state(&self) -> Result<SetupState, SetupError> {
        let state_of = |command: &String| {
            self.state_of(command).or(self.is_wrapped(command).then_some(SetupState::Present))
        };
        let commands = self.commands()?;
        let states = commands
            .values()
            .map(|commands| commands.iter().find_map(state_of).unwrap_or(SetupState::Missing));
        let merge = |left, right| if left == right { left } else { SetupState::Broken };
        Ok(states.reduce(merge).unwrap_or(SetupState::Missing))
    }

    fn add(&self) -> Result<(), SetupError> {
        let commands = self.commands()?;
        let mut events = self.events();
        events.retain(|event, _| !commands[event].iter().any(|command| self.is_wrapped(command)));
        edit_table(&self.settings.file, HOOKS, |table| {
            for (event, groups) in events {
                let list = table.array_value_or_create(&event).ok_or(SetupError::Shape(event))?;
                for group in groups {
                    list.append(input(group));
                }
            }
            Ok(())
        })
    }

    fn remove(&self) -> Result<(), SetupError> {
        edit_table(&self.settings.file, HOOKS, |table| {
            for event in self.events().keys().filter_map(|event| table.get(event)) {
                let Some(groups) = event.array_value() else { continue };
                self.remove_from(&groups);
                if is_bare(&groups.children()) {
                    event.remove();
                }
            }
            Ok(())
        })
    }
}
