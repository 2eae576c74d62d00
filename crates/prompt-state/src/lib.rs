//! Project instructions that stay with a session's workspace, for any harness.
//!
//! [`Instructions`] is the pure part: the `AGENTS.md` files of one [`Workspace`], read through a
//! [`FileSystem`] within a byte budget, and the nested ones that turn up as files are touched.
//!
//! A [`Prompt`] is a list of [`Section`]s that is prepared before every model request. What a section
//! must remember goes to the session's [`State`], and from there to a [`StateLog`] such as
//! [`JsonlLog`], before the request may go out. A [`Tracker`] is one session's instructions as such a
//! section. It saves paths and never text, so after a compaction, a fork or a resume they are read anew.
//!
//! [`InstructionRules`] describes which files an existing harness loads by itself.
//!
//! The futures need no particular runtime. [`Disk`] and [`JsonlLog`] do their small reads and writes on
//! the calling thread. `examples/harness.rs` is a whole loop.
//!
//! ```
//! use towpath_prompt_state::{Disk, JsonlLog, Options, ProjectInstructions, Prompt, State, Tracker};
//!
//! let home = towpath_testkit::Home::new();
//! home.file("app/api/AGENTS.md", "Keep handlers short.");
//!
//! let mut prompt = Prompt::new();
//! prompt.add_text("role", |_| "You are a coding agent.".to_owned());
//! prompt.add("instructions", ProjectInstructions)?;
//!
//! let tracker = Tracker::new(Disk, Options::default(), home.path().join("app"));
//! let mut state = State::new(JsonlLog::new(home.path().join("session.jsonl")));
//! tracker.touch("api/server.rs".as_ref())?;
//! let text = pollster::block_on(prompt.prepare(&tracker, &mut state, &|| false))?;
//! assert!(text.contains("## api/AGENTS.md\n\nKeep handlers short."));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod file_system;
mod harness_rules;
mod instructions;
mod prompt;
mod tracker;

pub use file_system::{Disk, Entry, FileSystem};
pub use harness_rules::{ClientContext, HookSupport, InstructionRules, Trace};
pub use instructions::{
    Fate, InstructionFile, Instructions, LoadError, Options, Origin, Report, SavedInstructions,
    Skip, Skipped, Workspace,
};
pub use prompt::{
    JsonlLog, PrepareError, Prompt, Record, RegisterError, Secrets, Section, SectionError, State,
    StateLog,
};
pub use tracker::{ProjectInstructions, ToolKind, Tracker};
