//! What the views share, and how they get things done.

use towpath_render::Viewpoint;
use towpath_render::sheet::{News, Sheet};

use crate::errand::Errand;
use crate::work::Job;

pub(crate) struct Shell {
    pub(crate) viewpoint: Viewpoint,
    /// What the event loop is yet to start.
    pub(crate) jobs: Vec<Job>,
    /// Shown until the next key.
    pub(crate) notice: Option<News>,
    pub(crate) confirmation: Option<Confirmation>,
    /// Errands that are under way. A held key must not open ten agents.
    errands: Vec<Errand>,
}

pub(crate) struct Confirmation {
    pub(crate) question: Sheet,
    pub(crate) job: Job,
}

impl Shell {
    pub(crate) fn new(viewpoint: Viewpoint) -> Self {
        Self { viewpoint, jobs: Vec::new(), notice: None, confirmation: None, errands: Vec::new() }
    }

    pub(crate) fn start(&mut self, job: Job) {
        if let Job::Errand(errand) = &job {
            self.notice = Some(News::Step(errand.announcement()));
            if self.errands.contains(errand) {
                return;
            }
            self.errands.push(errand.clone());
        }
        self.jobs.push(job);
    }

    pub(crate) fn end(&mut self, errand: &Errand) {
        self.errands.retain(|other| other != errand);
    }

    pub(crate) fn confirm(&mut self, question: Sheet, job: Job) {
        self.confirmation = Some(Confirmation { question, job });
    }

    pub(crate) fn refuse(&mut self, reason: impl Into<String>) {
        self.notice = Some(News::Warning(reason.into()));
    }
}
