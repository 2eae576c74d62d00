//! What the facade's calls take and return from the crates that are only its parts. What is hidden
//! here is for the daemon.

/// Faults in project instructions, and what the hook answers.
pub mod briefing {
    pub use towpath_instruction_audit::{
        Audit, Finding, FindingKind, HookError, HookReply, HookSettings, MAX_HOOK_INPUT_BYTES,
        Unloaded,
    };
}

/// Filters, search hits, and the ways in which finding a session can fail.
pub mod catalog {
    pub use towpath_session_index::{
        DialogueError, Exchange, Field, Filter, FilterError, Hit, Involved, Involvement,
        LookupError, Reading, RepositoryFilter, ResumeError, ResumeOptions, SearchError, Snippet,
        SnippetPart, StoreHealth, WhoError,
    };
}

/// Kept transcripts, launch arguments, and why a session is offered for restoring.
pub mod desk {
    pub use towpath_session_restore::{KeepError, KeptCopy, LaunchArguments, LaunchSource, Reason};
}

/// Notes, the tray and summaries.
pub mod handoff {
    pub use towpath_agent_messages::{
        About, AskError, Note, NoteKind, NoteState, Summary, TrayError, TrayItem, first_message,
    };
}

/// The machine's programs and processes.
pub mod host {
    #[cfg(feature = "notify")]
    #[doc(hidden)]
    pub use towpath_platform::notify;
    #[doc(hidden)]
    pub use towpath_platform::service;
    pub use towpath_platform::{BrowserError, Programs, RunError, processes};

    /// Where a session is in tmux.
    pub mod tmux {
        pub use towpath_platform::tmux::{InvalidSessionName, Pane, SessionName, TmuxError};
    }
}

/// Why a state file could not be used.
pub mod store {
    #[doc(hidden)]
    pub use towpath_platform::store::make_private_folder;
    pub use towpath_platform::store::{Problem, StoreError};
}
