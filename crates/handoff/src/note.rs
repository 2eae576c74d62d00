//! Notes for the agent whose branch needs it.

use std::fmt::Display;
use std::path::Path;

use crate::data::quote;

const FILES_LISTED: usize = 100;
const LINE_BYTES: usize = 4096;

/// Asks an agent to finish the merge of `base` that is open in its worktree. The names come from a
/// repository, so they are marked as data.
pub fn conflict_note(base: &str, worktree: &Path, files: &[&Path]) -> String {
    let line = |label: &str, name: &dyn Display| {
        quote(&format!("{label}{name}").replace('\n', " "), LINE_BYTES)
    };
    let listed: String =
        files.iter().take(FILES_LISTED).map(|file| line("Conflict: ", &file.display())).collect();
    let others = match files.len() {
        0 => "No path is unmerged now. Check that each new or moved file is in the right folder.\n",
        1..=FILES_LISTED => "",
        _ => "`git status` lists the rest.\n",
    };
    format!(
        "Your branch's base was merged into your worktree, and that merge is still open.\n\n\
         {}{}{listed}{others}\n\
         Resolve each conflict so that it keeps the intent of both sides: yours and the base's.\n\
         Then stage the files with `git add`, and finish with `git commit --no-edit`.\n\
         Do not abort the merge, and do not rebase or reset.\n",
        line("Base: ", &base),
        line("Worktree: ", &worktree.display()),
    )
}
