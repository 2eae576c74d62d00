//! The versions at which the client's behaviour changed.

/// The first that takes `AGENTS.md` where there is no `CLAUDE.md`.
pub(crate) const READS_AGENTS_MD: [u32; 3] = [2, 1, 277];
/// The oldest that has been seen to keep a live record.
pub(crate) const KEEPS_LIVE_RECORDS: [u32; 3] = [2, 1, 358];

/// The oldest that has been seen to write `cost-state` when it lets go of a session, and only then.
pub(crate) const RECORDS_DETACHING: [u32; 3] = [2, 1, 358];

/// The oldest that has been seen to give a message that is typed mid-turn a record of its own.
pub(crate) const RECORDS_QUEUED_COMMANDS: [u32; 3] = [2, 1, 98];

/// Takes `2.1.358`, and `claude-code_2-1-358_harness`. Text with no number is older than any version.
pub(crate) fn is_at_least(version: &str, first: [u32; 3]) -> bool {
    let numbers = version.split(|character: char| !character.is_ascii_digit());
    numbers.filter_map(|number| number.parse::<u32>().ok()).ge(first)
}
