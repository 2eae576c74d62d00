//! Copying text through the desktop's or tmux's own program.

use std::process::Stdio;

use crate::{Programs, input_for};

/// Each with the variable that shows that it has somewhere to copy to.
const COPIERS: [(Option<&str>, &[&str]); 5] = [
    (None, &["pbcopy"]),
    (Some("WAYLAND_DISPLAY"), &["wl-copy"]),
    (Some("DISPLAY"), &["xclip", "-selection", "clipboard"]),
    (Some("DISPLAY"), &["xsel", "--input", "--clipboard"]),
    (Some("TMUX"), &["tmux", "load-buffer", "-w", "-"]),
];

/// Returns the name of the program that took the text, if one did.
pub fn copy(programs: &Programs, text: &str) -> Option<&'static str> {
    let is_usable = |(variable, words): &(Option<&str>, &[&str])| {
        // Over ssh, the desktop that is wanted is at the other end.
        let is_remote = words[0] == "pbcopy" && programs.variable("SSH_CONNECTION").is_some();
        !is_remote && variable.is_none_or(|variable| programs.variable(variable).is_some())
    };
    COPIERS.into_iter().filter(is_usable).find_map(|(_, words)| {
        let mut command = programs.command(words[0]).ok()?;
        let input = input_for(&command, text.as_bytes()).ok()?;
        // Some stay in the background to serve the text, and would hold a pipe open.
        command.args(&words[1..]).stdin(input).stdout(Stdio::null()).stderr(Stdio::null());
        command.status().ok()?.success().then_some(words[0])
    })
}
