//! Builds sample homes for Towpath's tests, benchmarks and demo.
//!
//! This is for Towpath's own use, so its API may change.
//!
//! A [`Home`] is a throwaway folder. [`ClaudeSession`] and [`CodexSession`] write transcripts into
//! it in the harnesses' own formats, a [`SampleSession`] does so for any harness, and [`TestRepository`] makes git repositories. Everything is
//! invented here; nothing is copied from a real session.
//!
//! [`conformance`] checks a provider, and an `Oracle` reads a repository without the git program.
//! All of these panic on failure.
//!
//! ```
//! let home = towpath_testkit::Home::new();
//! let file = home.codex("01a2ad02", "/src/api").prompt("Raise the limit").reply("Done.").write();
//! assert!(file.starts_with(home.path().join(".codex/sessions")));
//! ```

mod claude;
mod codex;
pub mod conformance;
mod events;
mod files;
mod home;
#[cfg(feature = "oracle")]
mod oracle;
mod processes;
mod repository;
mod sample;
mod transcript;

pub use claude::{ClaudeSession, ForkStyle};
pub use codex::CodexSession;
pub use events::{events, events_of};
pub use files::append;
pub use home::Home;
#[cfg(feature = "oracle")]
pub use oracle::Oracle;
pub use processes::Processes;
pub use repository::TestRepository;
pub use sample::{OpenCodeDatabase, SampleSession};
pub use transcript::{START, SampleTranscript};

/// Settings that make a property test run the same `cases` every time.
#[cfg(feature = "proptest")]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0x746f_7770_6174),
        failure_persistence: None,
        ..Default::default()
    }
}
