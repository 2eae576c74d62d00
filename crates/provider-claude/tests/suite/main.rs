//! What Claude Code's records mean.

mod input;
mod liveness;
