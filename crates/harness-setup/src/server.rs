//! The entry for `towpath mcp` in a harness's list of servers.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use towpath_session_model::{Harness, McpSettings, ResumeSpec, mask_secrets};

use crate::settings_file::{edit_table, input, read_table};
use crate::{Integration, OwnProgram, SetupError, SetupPart, SetupState};

const COMMAND_TIME: Duration = Duration::from_secs(120);

/// Towpath's MCP server in one harness's settings.
pub struct ServerIntegration<'a> {
    /// The harness.
    pub harness: Harness,
    /// Where it lists servers.
    pub settings: McpSettings,
    /// The program that serves.
    pub program: OwnProgram<'a>,
    /// The `NAME=VALUE` of each variable that the server needs. Some harnesses pass on only a few of their own.
    pub variables: &'a [String],
}

impl ServerIntegration<'_> {
    fn argv(&self) -> Vec<String> {
        let env = (!self.variables.is_empty()).then(|| "/usr/bin/env".to_owned());
        let own = [self.program.path.to_string_lossy().into_owned(), "mcp".to_owned()];
        env.into_iter().chain(self.variables.iter().cloned()).chain(own).collect()
    }

    /// The name and the state of the entry that runs it, if one does.
    fn find(&self) -> Result<Option<(String, SetupState)>, SetupError> {
        let mut servers = read_table(&self.settings.file, self.settings.table)?;
        if let Some(entry) = servers.remove(McpSettings::SERVER) {
            let state = self.state_of(&entry).ok_or(SetupError::NameTaken)?;
            return Ok(Some((McpSettings::SERVER.to_owned(), state)));
        }
        let is_working =
            |(_, entry): &(String, Value)| self.state_of(entry) == Some(SetupState::Present);
        Ok(servers.into_iter().find(is_working).map(|(name, _)| (name, SetupState::Present)))
    }

    /// `command` is the program, or all the words.
    fn state_of(&self, entry: &Value) -> Option<SetupState> {
        let lists = ["command", "args"].into_iter().filter_map(|key| entry[key].as_array());
        let words = Vec::from_iter(
            entry["command"].as_str().into_iter().chain(lists.flatten().filter_map(Value::as_str)),
        );
        let before = &words[..words.iter().rposition(|word| *word == "mcp")?];
        before.iter().find_map(|word| self.program.state_of(word))
    }

    /// In an empty folder, the harness finds no project's settings to change or to obey.
    fn run(&self, command: &ResumeSpec, more: &[String]) -> Result<(), SetupError> {
        let folder = tempfile::tempdir()?;
        let mut command = command.clone();
        folder.path().clone_into(&mut command.cwd);
        let mut process = self.program.programs.command(&command.argv[0])?;
        command.prepare(process.args(&command.argv[1..]).args(more));
        let output = towpath_platform::run(&mut process, COMMAND_TIME)?;
        if output.status.success() {
            return Ok(());
        }
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let said = mask_secrets(printed.trim())
            .lines()
            .last()
            .map(|line| line.chars().take(200).collect());
        Err(SetupError::Refused {
            command: command.argv[..3].join(" "),
            said: said.unwrap_or(output.status.to_string()),
        })
    }
}

impl Integration for ServerIntegration<'_> {
    fn place(&self) -> (Harness, SetupPart, &Path) {
        (self.harness.clone(), SetupPart::McpServer, &self.settings.file)
    }

    fn state(&self) -> Result<SetupState, SetupError> {
        Ok(self.find()?.map_or(SetupState::Missing, |(_, state)| state))
    }

    fn add(&self) -> Result<(), SetupError> {
        let argv = self.argv();
        if let Some(command) = &self.settings.add {
            return self.run(command, &argv);
        }
        edit_table(&self.settings.file, self.settings.table, |servers| {
            servers.append(
                McpSettings::SERVER,
                input(json!({ "command": argv[0], "args": argv[1..] })),
            );
            Ok(())
        })
    }

    fn remove(&self) -> Result<(), SetupError> {
        if let Some((name, _)) = self.find()?.filter(|(name, _)| name != McpSettings::SERVER) {
            return Err(SetupError::OtherName(name));
        }
        if let Some(command) = &self.settings.remove {
            return self.run(command, &[]);
        }
        edit_table(&self.settings.file, self.settings.table, |servers| {
            servers.get(McpSettings::SERVER).into_iter().for_each(|entry| entry.remove());
            Ok(())
        })
    }
}
