//! Everything that can happen to the dashboard.

use std::path::PathBuf;
use std::sync::mpsc::Sender;

use towpath::documents::{Branches, DaemonStatus, Land, Preview, Prs, Search, Show};
use towpath::index::{DialoguePage, ReadProgress};
use towpath::merge::Diff;
use towpath::prs::Thread;
use towpath::{Error, model};
use towpath_render::sheet::{News, Sheet};

use crate::errand::{Errand, Outcome};
use crate::key::Key;
use crate::listing::Listing;
use crate::ticket::Stub;

/// What the merge view shows.
pub(crate) struct Inspection {
    pub(crate) preview: Preview,
    pub(crate) diff: Option<Diff>,
}

pub(crate) enum Message {
    Key(Key),
    Paste(String),
    Reading(ReadProgress),
    Sessions(Result<Listing, Error>),
    /// The sessions in a scope other than the default.
    Scoped(Result<Listing, Error>),
    /// From the search that is running.
    Scanning(ReadProgress),
    Found(Result<Search, Error>),
    Excerpt(Result<Vec<model::Message>, Error>),
    Page(Stub, Result<Option<DialoguePage>, Error>),
    Shown(Box<Result<Show, Error>>),
    Repositories(Vec<PathBuf>),
    Branches(PathBuf, Result<Branches, Error>),
    Order(PathBuf, Result<Land, Error>),
    Previewed(Box<Result<Inspection, Error>>),
    Threads(Result<Vec<Thread>, Error>),
    Prs(Box<Result<Prs, Error>>),
    Daemon(Box<Result<DaemonStatus, Error>>),
    /// From the change that is running.
    Progress(News),
    Question(String, Sender<bool>),
    Changed(Sheet),
    Ran(Errand, Result<Outcome, Error>),
    Signal(i32),
}
