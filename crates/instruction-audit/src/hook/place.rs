//! Which workspace a call is in. Its own folder follows the agent's `cd`, which is no change of workspace.

use std::path::{Path, PathBuf};

use towpath_prompt_state::{Disk, LoadError, Workspace};

use super::call::{Call, Occasion};

pub(super) fn of(
    call: &Call,
    launch: Option<&Workspace>,
    saved: Option<&Path>,
) -> Result<Workspace, LoadError> {
    // A client that starts has not yet had the chance to `cd`.
    let is_underway = matches!(call.occasion, Occasion::AfterTool | Occasion::Compacted);
    let saved = saved.filter(|_| is_underway).and_then(|folder| Workspace::at(&Disk, folder).ok());
    let here = match Workspace::at(&Disk, &call.cwd) {
        Ok(here) => here,
        // The agent has deleted the folder that it is in.
        Err(error) => return saved.or(launch.cloned()).ok_or(error),
    };
    let is_loose = !here.root.join(".git").exists();
    // Such as a submodule that it has stepped into, while it works on files outside.
    let is_passing_through = || {
        let is_outside =
            |(_, path): &(_, PathBuf)| !here.resolve(&Disk, path).starts_with(&here.root);
        !call.touches.is_empty()
            && call.touches.iter().all(is_outside)
            && here.main_checkout(&Disk).is_none()
    };
    let holds_it = |earlier: &&Workspace| {
        earlier.root == here.root
            || (here.cwd.starts_with(&earlier.root) && (is_loose || is_passing_through()))
    };
    match launch.into_iter().chain(&saved).find(holds_it) {
        Some(earlier) => Ok(earlier.clone()),
        None if launch.or(saved.as_ref()).is_some() => Workspace::at(&Disk, &here.root),
        None => Ok(here),
    }
}
