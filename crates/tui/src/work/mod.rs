//! All of the dashboard's calls to the facade. They block, so each runs on a thread of its own.

mod change;
mod errand;
mod feed;
mod finding;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub(crate) use change::{Change, ChangeKind};
pub(crate) use feed::Feed;
pub(crate) use finding::{Bookmark, PageRequest, Scope, Stop};
use towpath::model::{Session, SessionKey};
use towpath::platform::Programs;
use towpath::prs::QueueEntry;
use towpath::{Environment, Filter, Target, Towpath};
use towpath_render::Viewpoint;

use crate::DashboardOptions;
use crate::errand::Errand;
use crate::listing::Listing;
use crate::message::{Inspection, Message};
use crate::ticket::Stub;

pub(crate) type Outbox<'a> = &'a (dyn Fn(Message) + Sync);

pub(crate) enum Job {
    List(Scope),
    Search(String, Scope, Stub),
    Excerpt(SessionKey, Bookmark),
    Page(PageRequest, Stub),
    Show(SessionKey),
    MarkRead(Box<Session>),
    /// Those that these folders are in.
    FindRepositories(Vec<PathBuf>),
    Preview(PathBuf, Target),
    Threads(Box<QueueEntry>),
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
    cwd: PathBuf,
    /// Those that text is copied with.
    programs: Programs,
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
            cwd: environment.cwd().to_owned(),
            programs: if options.is_sample {
                Programs::with_variables(Vec::new())
            } else {
                environment.programs()
            },
            options,
            is_in_tmux,
        }
    }

    pub(crate) fn run(&self, job: Job, send: Outbox<'_>) {
        let towpath = &self.towpath;
        send(match job {
            Job::List(scope) => {
                Message::Scoped(towpath.sessions(&self.filter(scope)).map(Listing::new))
            }
            Job::Search(query, scope, stub) => {
                Message::Found(self.search(&query, scope, &stub, send))
            }
            Job::Excerpt(session, bookmark) => Message::Excerpt(self.excerpt(&session, &bookmark)),
            Job::Page(request, stub) => {
                let page = self.page(&request, &stub);
                Message::Page(stub, page)
            }
            Job::Show(session) => Message::Shown(towpath.show(session).into()),
            Job::MarkRead(session) => return towpath.mark_read(&session),
            Job::FindRepositories(folders) => {
                let mut seen = BTreeSet::new();
                let found = folders.iter().filter_map(|folder| towpath.repository_of(folder));
                Message::Repositories(found.filter(|found| seen.insert(found.clone())).collect())
            }
            Job::Preview(repository, target) => {
                let towpath = towpath.in_folder(&repository);
                // The preview says why there is no diff.
                let with_diff = |preview| Inspection {
                    preview,
                    diff: towpath.diff(&target, &[]).ok().map(|done| done.diff),
                };
                Message::Previewed(towpath.preview(&target).map(with_diff).into())
            }
            Job::Threads(entry) => Message::Threads(towpath.open_threads(&entry)),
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
