//! `path`, and the shell function that goes there.

use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;

use towpath_render::text::printable;

use crate::arguments::{PathArguments, Shell};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

const POSIX_FUNCTION: &str = r#"tcd() {
    local folder
    folder=$(command towpath path "$@") || return
    if [ -d "$folder" ]; then cd -- "$folder"; else printf '%s\n' "$folder"; fi
}
"#;
const FISH_FUNCTION: &str = "function tcd --wraps 'towpath path'
    set --local folder (command towpath path $argv); or return
    if test -d \"$folder\"; cd $folder; else; printf '%s\\n' $folder; end
end
";

pub(super) fn run(context: &Context, arguments: &PathArguments) -> Result<(), Failure> {
    let found = context.towpath.path(arguments.target.as_deref())?;
    if arguments.format.json {
        output::json(&found)
    } else if io::stdout().is_terminal() {
        output::text(&format!("{}\n", printable(&found.path.to_string_lossy())))
    } else {
        // `cd` needs the very bytes.
        output::finish(io::stdout().write_all(&[found.path.as_os_str().as_bytes(), b"\n"].concat()))
    }
}

pub(super) fn print_function(shell: Shell) -> Result<(), Failure> {
    output::text(match shell {
        Shell::Bash | Shell::Zsh => POSIX_FUNCTION,
        Shell::Fish => FISH_FUNCTION,
    })
}
