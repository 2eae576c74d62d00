//! The sample home that `towpath demo` shows. All of it is invented, and building it needs only git.
//!
//! This is for Towpath's own use, so its API may change.

mod branches;
mod pulls;
mod sessions;

use std::ffi::OsString;
use std::time::Duration;

pub use sessions::build_sessions;
use towpath::model::Timestamp;
use towpath::{Environment, Error, Options, Towpath};
use towpath_testkit::Home;

/// The start of the id of the session that shows the most.
pub const FEATURED_SESSION: &str = "e721";

/// A line that it wrote, as a path from the home.
pub const FEATURED_LINE: &str = "src/api-retries/src/client.rs:1";

/// The repository with the most branches, as a path from the home.
pub const FEATURED_REPOSITORY: &str = "src/api";

/// The remotes are made up, so git must not go to them.
const GIT_CONFIG: &str =
    "[user]\nname = Sample\nemail = sample@example.com\n[protocol]\nallow = never\n";

/// The environment in which a sample is seen. Nothing of the user's own home is passed on, so the demo can
/// neither show nor change it.
pub fn environment(home: &Home, users: &Environment) -> Environment {
    let passed_on = ["PATH", "COLUMNS", "NO_COLOR", "TZ", "TOWPATH_TEST_NOW"]
        .map(|name| Some((name, users.variable(name)?.to_owned())));
    let sample = [
        ("HOME", home.path().into()),
        ("TMUX_TMPDIR", home.path().into()),
        ("GIT_CONFIG_NOSYSTEM", OsString::from("1")),
    ];
    Environment::new(passed_on.into_iter().flatten().chain(sample), home.path())
}

/// Fills `home` with sessions, branches and pull requests, as seen from its [`environment`].
pub fn build(home: &Home, environment: &Environment) -> Result<(), Error> {
    let towpath = Towpath::open(environment, Options::default())?;
    let clock = Clock(environment.now());
    home.file(".gitconfig", GIT_CONFIG);
    build_sessions(home, clock.0);
    branches::build(home, &towpath, clock)?;
    pulls::build(home, clock)
}

/// For a sample that outlives this process, which stood in for a client. Its arguments were no session's.
pub fn forget_launch(environment: &Environment) {
    let folders = environment.folders().expect("the sample has a home");
    drop(std::fs::remove_dir_all(folders.state.join("attachments")));
}

#[derive(Clone, Copy)]
struct Clock(Timestamp);

impl Clock {
    fn ago(self, minutes: u64) -> Timestamp {
        self.0.minus(Duration::from_secs(minutes * 60))
    }
}
