//! All of the dashboard's calls to the facade. They block, so each runs on a thread of its own.

mod change;
mod errand;
mod feed;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub(crate) use change::{Change, ChangeKind};

pub(crate) use feed::Feed;
use towpath::model::SessionKey;
use towpath::{Environment, Filter, Target, Towpath};
use towpath_render::Viewpoint;

use crate::DashboardOptions;
use crate::errand::Errand;
use crate::message::Message;

/// Nobody reads further down a list that is ranked.
const HITS: usize = 100;

pub(crate) type Outbox<'a> = &'a (dyn Fn(Message) + Sync);

pub(crate) enum Job {
    Search(String),
    Show(SessionKey),
    /// Those that these folders are in.
    FindRepositories(Vec<PathBuf>),
    Preview(PathBuf, Target),
    Change(Change),
    Errand(Errand),
}

impl Job {
    pub(crate) fn runs_git(&self) -> bool {
        matches!(self, Self::Preview(..) | Self::Change(_) | Self::Errand(Errand::Investigate(_)))
    }
}

#[derive(Clone)]
pub(crate) struct Worker {
    towpath: Towpath,
    viewpoint: Viewpoint,
    options: DashboardOptions,
    is_in_tmux: bool,
}

impl Worker {
    pub(crate) fn new(
        towpath: &Towpath,
        environment: &Environment,
        options: DashboardOptions,
    ) -> Self {
        let is_in_tmux = environment.variable("TMUX").is_some();
        Self {
            towpath: towpath.clone(),
            viewpoint: Viewpoint::of(environment),
            options,
            is_in_tmux,
        }
    }

    pub(crate) fn run(&self, job: Job, send: Outbox<'_>) {
        let towpath = &self.towpath;
        send(match job {
            Job::Search(query) => Message::Found(towpath.search(&query, &at_most(HITS))),
            Job::Show(session) => Message::Shown(towpath.show(session).into()),
            Job::FindRepositories(folders) => {
                let mut seen = BTreeSet::new();
                let found = folders.iter().filter_map(|folder| towpath.repository_of(folder));
                Message::Repositories(found.filter(|found| seen.insert(found.clone())).collect())
            }
            Job::Preview(repository, target) => {
                Message::Previewed(towpath.in_folder(&repository).preview(&target).into())
            }
            Job::Change(change) => Message::Changed(self.make(&change, send)),
            Job::Errand(errand) => {
                let outcome = self.run_errand(&errand);
                Message::Ran(errand, outcome)
            }
        });
    }
}

fn at_most(limit: usize) -> Filter {
    let mut filter = Filter::default();
    filter.limit = Some(limit);
    filter
}
