//! Adding the MCP server and the hook to harnesses. Scripts stand in for those; end-to-end tests have the real ones.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use insta::assert_snapshot;
use serde_json::Value;

use crate::World;

/// As an editor on Windows might leave it.
const SETTINGS: &str = "\u{FEFF}{\r\n\t// Mine.\r\n\t\"model\": \"big\",\r\n\t\"hooks\": {\r\n\t\t\"PostToolUse\": [\r\n\t\t\t{ \"hooks\": [{ \"command\": \"lint\" }] }\r\n\t\t]\r\n\t},\r\n\t\"big\": 1.50\r\n}\r\n";

const CLAUDE: &str = r#"echo "$*" >> ~/calls
for program; do test "$program" = mcp || last=$program; done
case $2 in
add) echo "{\"mcpServers\": {\"towpath\": {\"command\": \"$last\", \"args\": [\"mcp\"]}}}" > ~/.claude.json;;
remove) echo '{}' > ~/.claude.json;;
esac"#;

impl World {
    fn install(&self, name: &str, script: &str) {
        let program = self.home.file(format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn text_of(&self, file: &str) -> String {
        fs::read_to_string(self.home.path().join(file)).unwrap_or_default()
    }

    fn set_up(&self, commands: &[&str]) -> String {
        let run = |words: &&str| {
            format!("$ {words}\n{}\n", self.run(&Vec::from_iter(words.split(' '))).trim_end())
        };
        commands.iter().map(run).collect()
    }
}

#[test]
fn setup_asks_first_can_be_repeated_and_is_undone_to_the_byte() {
    let world = World::empty();
    world.install("claude", CLAUDE);
    let real = world.home.file("dotfiles/claude.json", SETTINGS);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, world.home.folder(".claude").join("settings.json")).unwrap();

    let declined = world.set_up(&["setup"]);
    assert_eq!(world.json(&["setup"])["items"][0]["state"], "missing");
    assert_eq!([world.text_of("calls"), world.text_of("dotfiles/claude.json")], ["", SETTINGS]);
    let added = world.set_up(&["setup --yes", "setup"]);
    let changed = world.text_of("dotfiles/claude.json");
    assert!(
        changed.matches("towpath hook claude").count() == 2 && changed.contains("lint"),
        "{changed}"
    );
    assert!(world.run(&["doctor"]).contains("instruction hook  present"));
    let undone = world.set_up(&["setup --undo --yes"]);
    let calls = world.text_of("calls").replace(env!("CARGO_BIN_EXE_towpath"), "TOWPATH");
    assert_snapshot!([declined, added, undone, calls.replace(world.home.path().to_str().unwrap(), "$HOME")].concat(), @r"
    $ setup
    claude       MCP server        missing  ~/.claude.json
    claude       instruction hook  missing  ~/.claude/settings.json
    Add 2 items? [y/N] 
    error: nothing was changed
    hint: --yes goes ahead without asking
    [exit 1]
    $ setup --yes
    claude       MCP server        added    ~/.claude.json
    claude       instruction hook  added    ~/.claude/settings.json
    hint: a harness may ask you to trust the new hook when it next starts
    hint: running agents get these when they restart; `towpath setup --undo` takes them out
    $ setup
    claude       MCP server        present  ~/.claude.json
    claude       instruction hook  present  ~/.claude/settings.json
    $ setup --undo --yes
    claude       MCP server        removed  ~/.claude.json
    claude       instruction hook  removed  ~/.claude/settings.json
    mcp add --scope user towpath -- /usr/bin/env TOWPATH_HOME=$HOME/towpath TOWPATH mcp
    mcp remove --scope user towpath
    ");
    assert_eq!(world.text_of("dotfiles/claude.json"), SETTINGS);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(world.home.path().join(".claude/settings.json").is_symlink());
}

#[test]
fn what_cannot_be_read_or_is_someone_elses_is_left_alone_and_stops_no_other() {
    let world = World::empty();
    world.install("claude", CLAUDE);
    world.install("codex", "echo 'Error: the disk is full' >&2; exit 1");
    world.install("copilot", "");
    world.install("kiro-cli", "exit 1");
    let files = [
        (".claude/settings.json", r#"{"model": "big""#),
        (".claude.json", r#"{"mcpServers": {"towpath": {"command": "canal-maps"}}}"#),
        (".codex/hooks.json", r#"{"hooks": []}"#),
    ];
    files.iter().for_each(|(file, text)| drop(world.home.file(file, text)));
    assert_snapshot!(world.set_up(&["setup --yes"]), @r"
    $ setup --yes
    claude       MCP server        blocked  ~/.claude.json
                 it has a server named `towpath` that runs something else
    claude       instruction hook  blocked  ~/.claude/settings.json
                 it cannot be parsed: Unterminated object on line 1 column 16
    codex        MCP server        missing  ~/.codex/config.toml
                 `codex mcp add` failed: Error: the disk is full
    codex        instruction hook  blocked  ~/.codex/hooks.json
                 `hooks` in it is not of the usual shape
    copilot      MCP server        missing  ~/.copilot/mcp-config.json
                 it is not as it should be now, so change it by hand
    kiro         MCP server        added    ~/.kiro/settings/mcp.json
    hint: running agents get these when they restart; `towpath setup --undo` takes them out
    [exit 1]
    ");
    assert!(
        files.iter().all(|(file, text)| world.text_of(file) == *text)
            && world.text_of("calls").is_empty()
    );
    let kiro: Value = serde_json::from_str(&world.text_of(".kiro/settings/mcp.json")).unwrap();
    assert_eq!(kiro["mcpServers"]["towpath"]["args"][2], "mcp");
}

#[test]
fn an_entry_for_a_program_that_is_gone_is_mended_in_each_store() {
    let world = World::empty();
    world.install("claude", "exit 1");
    world.home.file("towpath/config.toml", "[harness.claude]\nstores = ['~/work']");
    let old = r#"{"hooks": {"SessionStart": [{"hooks": [{"command": "'/old place/towpath' hook claude"}, {"command": "greet"}]}]}}"#;
    world.home.file("work/settings.json", old);
    let hooks = |arguments: &[&str]| {
        let items = world.json(arguments)["items"].as_array().unwrap().clone();
        Vec::from_iter(
            items
                .iter()
                .filter(|item| item["part"] == "instruction_hook")
                .map(|item| item["state"].clone()),
        )
    };
    assert_eq!(
        [hooks(&["setup"]), hooks(&["setup", "--yes"])],
        [["missing", "broken"], ["present", "present"]]
    );
    let mended = world.text_of("work/settings.json");
    assert!(mended.contains("greet") && !mended.contains("old place"), "{mended}");
}

#[test]
fn a_hook_in_the_users_own_command_is_kept_and_a_key_that_is_there_twice_blocks() {
    let world = World::empty();
    world.install("claude", CLAUDE);
    let wrapped = "timeout 5 /opt/towpath hook claude";
    let own =
        format!(r#"{{"hooks": {{"SessionStart": [{{"hooks": [{{"command": "{wrapped}"}}]}}]}}}}"#);
    world.home.file(".claude/settings.json", own);
    for (command, hooks) in [("setup --yes", 2), ("setup --undo --yes", 1)] {
        world.set_up(&[command]);
        let text = world.text_of(".claude/settings.json");
        assert!(text.contains(wrapped) && text.matches("hook claude").count() == hooks, "{text}");
    }

    let twice = r#"{"hooks": {"Stop": []}, "hooks": {}}"#;
    world.home.file(".claude/settings.json", twice);
    assert!(world.set_up(&["setup --yes"]).contains("it has `hooks` twice"));
    assert_eq!(world.text_of(".claude/settings.json"), twice);
}
