//! The three views, each with its state, its keys and its drawing.

mod branches;
mod compare;
mod help;
mod merge;
mod pulls;
mod reader;
mod sessions;
mod task;

pub(crate) use branches::BranchesView;
pub(crate) use help::Help;
pub(crate) use pulls::PullsView;
pub(crate) use sessions::SessionsView;
