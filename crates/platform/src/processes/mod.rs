#[cfg(target_os = "macos")]
mod libproc;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, target_os = "macos"))]
mod macos;

use towpath_session_model::{ProcessTable, Unknowable};

/// Each process's pid and short name.
type Names = Result<Vec<(u32, String)>, Unknowable>;

/// This machine's processes. Which ones there are is read once, so take a new table for each look at them.
pub fn processes() -> Box<dyn ProcessTable> {
    #[cfg(target_os = "linux")]
    return Box::new(linux::ProcFs::default());
    #[cfg(target_os = "macos")]
    return Box::new(macos::MacOs::default());
}

/// Whether a process's short name is `program`, or a build of it such as `codex-x86_64-un`.
fn is_program(name: &str, program: &str) -> bool {
    name.strip_prefix(program).is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '.']))
}

/// What the system calls a process that runs JavaScript. Node names its first thread from version 24 on.
const RUNTIMES: [&str; 5] = ["node", "nodejs", "bun", "MainThread", "node-MainThread"];

/// Whether a process with this short name has one of `names`, or runs a script or a package that has.
fn has_name(name: &str, command_line: impl FnOnce() -> Vec<String>, names: &[&str]) -> bool {
    let is_wanted = |file: &str| {
        let extensions = [".js", ".mjs", ".exe"];
        let stem = extensions.iter().find_map(|extension| file.strip_suffix(extension));
        names.contains(&stem.unwrap_or(file))
    };
    if !RUNTIMES.contains(&name) {
        return is_wanted(name);
    }
    let file_name = |word: &str| word.rsplit('/').next().unwrap_or_default().to_owned();
    let is_script =
        |word: &String| !word.starts_with('-') && !RUNTIMES.contains(&&*file_name(word));
    let Some(script) = command_line().into_iter().find(is_script) else { return false };
    let is_in_package = |package: &&str| {
        package.starts_with('@') && script.contains(&format!("node_modules/{package}/"))
    };
    is_wanted(&file_name(&script)) || names.iter().any(is_in_package)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_known_by_its_file_or_its_package_and_not_by_a_longer_name() {
        for (name, line, expected) in [
            ("jot", "", true),
            ("jot.exe", "", true),
            ("jot-language-se", "", false),
            ("node", "node /usr/bin/jot --resume 1", true),
            ("node", "/opt/node --max-old-space-size=9 /opt/jot.js", true),
            ("MainThread", "/opt/jot", true),
            ("node", "node /lib/node_modules/@maker/jot-cli/dist/index.js", true),
            ("node", "node /home/jot/server.js jot", false),
            ("less", "less /usr/bin/jot", false),
        ] {
            let words = || line.split(' ').map(str::to_owned).collect();
            assert_eq!(
                has_name(name, words, &["jot", "@maker/jot-cli"]),
                expected,
                "{name}: {line}"
            );
        }
    }
}
