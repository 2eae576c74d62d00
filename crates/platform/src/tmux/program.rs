//! The `tmux` program.
//!
//! It matches a target by prefix and falls back to another one, so only ids are ever given to it.

use std::process::{Command, Output};
use std::time::Duration;

use towpath_session_model::Screen;

use super::{
    Multiplexer, Pane, Server, SessionName, TmuxError, Window, launcher, servers,
    without_separators,
};
use crate::{Programs, RunError, input_for, run, run_until};

/// A listing waits for this, so a server that hangs must not hold it up for long.
const LOOK_DEADLINE: Duration = Duration::from_secs(2);
/// The first window starts the server, which runs the user's configuration.
const OPEN_DEADLINE: Duration = Duration::from_secs(30);

const TAG_OPTION: &str = "@towpath";
const PANE_FORMAT: &str = "#{pane_id}\t#{pane_pid}\t#{pid}\t#{pane_dead}\t#{session_id}\t#{session_name}\t#{@towpath}\t#{@towpath_item}\t#{&&:#{session_attached},#{window_active}}";

/// The tmux server that `tmux` itself would use, given the variables in its [`Programs`].
#[derive(Clone, Debug)]
pub struct Tmux(Programs);

struct Listed {
    pane: Pane,
    session_id: String,
    is_dead: bool,
}

impl Tmux {
    /// None if tmux is not installed.
    pub fn find(programs: &Programs) -> Option<Self> {
        programs.find("tmux").map(|_| Self(programs.clone()))
    }

    /// Shows a pane in the user's terminal, or from outside tmux, in the one that was last used.
    pub fn switch_to(&self, pane: &Pane) -> Result<(), TmuxError> {
        self.select(pane)?;
        answer(self.command()?.args(["switch-client", "-t", &pane.id]), LOOK_DEADLINE).map(drop)
    }

    /// From outside tmux, the command that takes over a terminal to show a pane.
    pub fn attach_to(&self, pane: &Pane) -> Result<Command, TmuxError> {
        self.select(pane)?;
        let mut command = self.0.command("tmux")?;
        command.args(["attach-session", "-t", &pane.id]);
        Ok(command)
    }

    fn select(&self, pane: &Pane) -> Result<(), TmuxError> {
        let select = ["select-window", "-t", &pane.id, ";", "select-pane", "-t", &pane.id];
        answer(self.command()?.args(select), LOOK_DEADLINE).map(drop)
    }

    /// Without `-u` and a UTF-8 locale, tabs and all that is not ASCII are printed as `_`.
    fn command(&self) -> Result<Command, TmuxError> {
        let mut command = self.0.command("tmux")?;
        command.arg("-u");
        Ok(command)
    }

    fn through_buffer(&self, pane: &Pane, text: &str, flags: &str) -> Result<(), TmuxError> {
        let mut command = self.command()?;
        let buffer = format!("towpath-{}-{}", std::process::id(), pane.pid);
        command.args([
            "load-buffer",
            "-b",
            &buffer,
            "-",
            ";",
            "paste-buffer",
            flags,
            "-b",
            &buffer,
            "-t",
            &pane.id,
        ]);
        let input = input_for(&command, text.as_bytes())?;
        printed(run_until(&mut command, input, LOOK_DEADLINE, &|| false)?).map(drop)
    }

    fn list(&self) -> Result<Vec<Listed>, TmuxError> {
        match answer(self.command()?.args(["list-panes", "-a", "-F", PANE_FORMAT]), LOOK_DEADLINE) {
            Err(TmuxError::Refused(reason)) if means_no_panes(&reason) => Ok(Vec::new()),
            listing => Ok(listing?.lines().filter_map(parse_pane).collect()),
        }
    }
}

impl Multiplexer for Tmux {
    fn panes(&self) -> Result<Vec<Pane>, TmuxError> {
        Ok(self
            .list()?
            .into_iter()
            .filter(|listed| !listed.is_dead)
            .map(|listed| listed.pane)
            .collect())
    }

    fn servers(&self) -> Vec<Server> {
        servers::all(&self.0)
    }

    fn open(&self, window: &Window) -> Result<Pane, TmuxError> {
        let mut command = self.command()?;
        // `-c` would expand the folder's name, and silently replace one that is not there.
        command.current_dir(&window.cwd).env("PWD", &window.cwd);
        match self.list()?.iter().find(|listed| listed.pane.session == window.session) {
            Some(listed) => command.args(["new-window", "-t", &format!("{}:", listed.session_id)]),
            None => command.args(["new-session", "-s", &unexpanded(window.session.as_str())]),
        };
        let name = unexpanded(&without_separators(&window.name));
        command.args(["-d", "-P", "-F", PANE_FORMAT, "-n", &name]);
        let (mut script, words) = launcher::write(window)
            .map_err(|source| RunError::Io { program: "tmux".to_owned(), source })?;
        command.arg("--").args(words.map(one_word));

        let printed = answer(&mut command, OPEN_DEADLINE)?;
        let opened = printed.lines().find_map(parse_pane).ok_or(TmuxError::Refused(printed))?;
        script.disable_cleanup(true);
        if let Some(tag) = &window.tag {
            let set =
                ["set-option", "-p", "-t", &opened.pane.id, TAG_OPTION, &one_word(tag.clone())];
            // A program that has already ended takes its pane with it, which the caller will see.
            if let Err(error) = answer(self.command()?.args(set), LOOK_DEADLINE)
                && self.panes()?.contains(&opened.pane)
            {
                return Err(error);
            }
        }
        Ok(Pane { tag: window.tag.clone(), ..opened.pane })
    }

    fn mark(&self, pane: &Pane, item: &str) -> Result<(), TmuxError> {
        let set = ["set-option", "-p", "-t", &pane.id, "@towpath_item", &one_word(item.to_owned())];
        answer(self.command()?.args(set), LOOK_DEADLINE).map(drop)
    }

    fn screen(&self, pane: &Pane) -> Result<Option<Screen>, TmuxError> {
        let format = "#{pane_id} #{pane_pid} #{pane_in_mode}#{pane_input_off}#{pane_dead} #{cursor_x} #{cursor_y}";
        let ask = [
            "capture-pane",
            "-p",
            "-e",
            "-t",
            &pane.id,
            ";",
            "display-message",
            "-p",
            "-t",
            &pane.id,
            format,
        ];
        let printed = answer(self.command()?.args(ask), LOOK_DEADLINE)?;
        let screen = || {
            let (capture, facts) = printed.trim_end().rsplit_once('\n')?;
            let (column, row) =
                facts.strip_prefix(&format!("{} {} 000 ", pane.id, pane.pid))?.split_once(' ')?;
            Some(Screen::parse(capture, (column.parse().ok()?, row.parse().ok()?)))
        };
        Ok(screen())
    }

    /// An escape in the text could end the paste early. If the program has not asked for pastes to be
    /// marked, `-r` still keeps each newline from being an Enter.
    fn paste(&self, pane: &Pane, text: &str) -> Result<(), TmuxError> {
        let text = text
            .trim_end()
            .replace(|character: char| character.is_control() && !"\n\t".contains(character), "");
        self.through_buffer(pane, &text, "-dpr")
    }

    fn press_backspace(&self, pane: &Pane, times: usize) -> Result<(), TmuxError> {
        self.through_buffer(pane, &"\x7f".repeat(times), "-d")
    }

    /// With `synchronize-panes`, `send-keys` would press it in every pane of the window.
    fn press_enter(&self, pane: &Pane) -> Result<(), TmuxError> {
        self.through_buffer(pane, "\r", "-d")
    }
}

fn answer(command: &mut Command, deadline: Duration) -> Result<String, TmuxError> {
    printed(run(command, deadline)?)
}

fn printed(output: Output) -> Result<String, TmuxError> {
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(TmuxError::Refused(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    }
}

/// tmux exits 1 for these as for any failure, and does not translate its messages.
fn means_no_panes(reason: &str) -> bool {
    ["no server running", "No such file or directory", "server exited", "no current target"]
        .iter()
        .any(|sign| reason.contains(sign))
}

fn parse_pane(line: &str) -> Option<Listed> {
    let fields: Vec<&str> = line.split('\t').collect();
    let [id, pid, server, dead, session_id, session, tag, item, in_view] = fields[..] else {
        return None;
    };
    let mut pane =
        Pane::new(id, SessionName::as_printed(session)?, pid.parse().ok()?, server.parse().ok()?);
    [pane.tag, pane.item] = [tag, item].map(|value| (!value.is_empty()).then(|| value.to_owned()));
    pane.is_in_view = in_view == "1";
    Some(Listed { pane, session_id: session_id.to_owned(), is_dead: dead == "1" })
}

/// An argument that ends in `;` would end the tmux command, even after `--`.
fn one_word(mut word: String) -> String {
    if word.ends_with(';') {
        word.insert(word.len() - 1, '\\');
    }
    word
}

/// A name in which no `#S` or `#(command)` is expanded. tmux leaves a run of `#` before `[` alone.
fn unexpanded(name: &str) -> String {
    let escape = |(at, character): (usize, char)| {
        let is_doubled = character == '#' && !name[at..].trim_start_matches('#').starts_with('[');
        std::iter::repeat_n(character, if is_doubled { 2 } else { 1 })
    };
    one_word(name.char_indices().flat_map(escape).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_holds_no_format_and_ends_no_command() {
        assert_eq!(unexpanded("#(id) #{pid} ##[x a;b;"), r"##(id) ##{pid} ##[x a;b\;");
    }
}
