//! Who wrote which lines, by their content alone. Nothing here reads a file or asks git.
//!
//! A [`Search`] names the lines that are wanted, and finds [`Sighting`]s of them in each session's
//! edits. [`Sightings::credit`] then gives each line of a changeset to one writer.

mod credit;
mod search;

pub use credit::{Credit, Share, Sightings, WINDOW};
pub use search::{Search, Sighting, Site};
