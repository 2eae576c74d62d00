//! What an agent can ask, and the compact, paged answers that it gets. `towpath mcp` serves these.
//!
//! They are about the project that the environment's folder is in, unless the configuration says otherwise.

mod answers;
#[cfg(all(feature = "github", feature = "merge"))]
mod branches;
pub(crate) mod page;
pub(crate) mod reading;
mod requests;

pub use answers::{
    Author, Authors, CommitLine, DialogueLine, DialoguePart, FoundSession, FoundSessions,
    PromptLine, SessionLine, SessionList, SessionReport,
};
#[cfg(all(feature = "github", feature = "merge"))]
pub use branches::{BranchLine, BranchList, PullLine, PullList};
pub use page::{PageEnd, PageRequest};
pub use requests::{ListRequest, ReadRequest, SearchRequest, ShowRequest, WhoRequest};
