//! The files that an `apply_patch` envelope names.

use std::path::Path;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const TARGET_HEADERS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

pub(crate) fn is_tool(name: &[u8]) -> bool {
    matches!(name, b"apply_patch" | b"applypatch")
}

/// Every file that the patch adds, updates, deletes or moves to. None if it is not a whole patch.
pub(crate) fn targets(patch: &str) -> Vec<String> {
    let body = patch.split_once(BEGIN).and_then(|(_, body)| body.rsplit_once(END));
    let lines = body.into_iter().flat_map(|(body, _)| body.lines());
    let target = |line: &str| {
        TARGET_HEADERS.iter().find_map(|header| Some(line.strip_prefix(header)?.trim().to_owned()))
    };
    lines.filter_map(target).collect()
}

/// The targets of `[cd DIR &&] apply_patch <<EOF`, which Codex applies itself instead of running.
pub(crate) fn heredoc_targets(script: &str) -> Option<Vec<String>> {
    let (first_line, patch) = script.trim_start().split_once('\n')?;
    let (command, _) = first_line.split_once("<<")?;
    let (folder, program) = match command.split_once("&&") {
        Some((cd, program)) => (cd.strip_prefix("cd ")?.trim().trim_matches(['\'', '"']), program),
        None => ("", command),
    };
    let in_folder = |target: String| Path::new(folder).join(target).to_string_lossy().into_owned();
    (is_tool(program.trim().as_bytes()) && !folder.contains(['$', '`', '~', '\\']))
        .then(|| targets(patch).into_iter().map(in_folder).collect())
}
