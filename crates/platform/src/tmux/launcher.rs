//! The script that a new window runs.
//!
//! Any user can read a process's arguments, and tmux refuses a command of about 16 KB. So the
//! variables and the command line go in a private file, which deletes itself as it is run.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use tempfile::{NamedTempFile, TempPath};

use super::Window;

/// tmux sets these for each pane.
const PANE_VARIABLES: [&str; 5] =
    ["TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"];
/// These describe the caller's terminal and shell.
const CALLER_VARIABLES: [&str; 6] = ["COLUMNS", "LINES", "OLDPWD", "PWD", "SHLVL", "_"];

/// The script's file, and the words that run it.
pub(super) fn write(window: &Window) -> io::Result<(TempPath, [String; 4])> {
    let mut file = NamedTempFile::with_prefix("towpath-")?;
    file.write_all(&script(window))?;
    let cleared = PANE_VARIABLES.map(|name| format!(r#" ${{{name}+"{name}=${name}"}}"#)).concat();
    let command = match window.inherits_except {
        Some(_) => r#"exec /bin/sh "$0""#.to_owned(),
        None => format!(r#"exec /usr/bin/env -i{cleared} /bin/sh "$0""#),
    };
    let words = ["/bin/sh", "-c", &command, &file.path().to_string_lossy()].map(str::to_owned);
    Ok((file.into_temp_path(), words))
}

fn script(window: &Window) -> Vec<u8> {
    let mut script = b"command -p rm -f -- \"$0\"\n".to_vec();
    for name in window.inherits_except.iter().flatten().filter(|name| is_shell_name(name)) {
        script.extend(format!("unset {name}\n").bytes());
    }
    let is_passed = |name: &&str| {
        is_shell_name(name) && !PANE_VARIABLES.contains(name) && !CALLER_VARIABLES.contains(name)
    };
    let variables = window
        .env
        .iter()
        .filter_map(|(name, value)| Some((name.to_str().filter(is_passed)?, &**value)));
    for (name, value) in variables.chain([("PWD", window.cwd.as_os_str())]) {
        // With `command`, a name that the shell keeps for itself does not end the script.
        script.extend(format!("command export {name}=").bytes());
        script.extend(quoted(value.as_bytes()));
        script.extend(b" 2>/dev/null\n");
    }
    script.extend(b"exec");
    for word in &window.argv {
        script.push(b' ');
        script.extend(quoted(word.as_bytes()));
    }
    script.push(b'\n');
    script
}

fn is_shell_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn quoted(word: &[u8]) -> Vec<u8> {
    let inside = Vec::from_iter(word.split(|&byte| byte == b'\'')).join(br"'\''".as_slice());
    [b"'", inside.as_slice(), b"'"].concat()
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn variables_in(window: &Window) -> String {
        let (file, [shell, arguments @ ..]) = write(window).unwrap();
        assert!(!arguments.concat().contains("it's"));
        let server = [("STALE", "1"), ("ROOT", "old"), ("TMUX_PANE", "%7")];
        let output = Command::new(shell).args(arguments).env_clear().envs(server).output().unwrap();
        assert!(!file.exists());
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    fn a_window_has_the_callers_variables_and_its_own_pane() {
        let show = r#"printf '%s|' "$KEY" "$STALE" "$ROOT" "$TMUX_PANE" "$0""#;
        let argv = ["/bin/sh", "-c", show, "$(id) 'a'\n"].map(str::to_owned);
        let mut window = Window::new("work".parse().unwrap(), argv.into(), "/".into());
        for (name, value) in [("KEY", "it's `x`\n"), ("TMUX_PANE", "%1"), ("a;b", ""), ("UID", "1")]
        {
            window.env.insert(name.into(), value.into());
        }
        assert_eq!(variables_in(&window), "it's `x`\n|||%7|$(id) 'a'\n|");
        window.inherits_except = Some(vec!["ROOT".to_owned()]);
        assert_eq!(variables_in(&window), "it's `x`\n|1||%7|$(id) 'a'\n|");
    }
}
