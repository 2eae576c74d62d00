#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod macos;

use towpath_session_model::ProcessTable;

/// This machine's processes. Every question is answered afresh.
pub fn processes() -> Box<dyn ProcessTable> {
    #[cfg(target_os = "linux")]
    return Box::new(linux::ProcFs);
    #[cfg(not(target_os = "linux"))]
    return Box::new(macos::PsAndLsof::new());
}

/// Whether a process's short name is `program`, or a build of it such as `codex-x86_64-un`.
fn is_program(name: &str, program: &str) -> bool {
    name.strip_prefix(program).is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '.']))
}
