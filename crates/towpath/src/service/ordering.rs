//! The land order.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use towpath_agent_messages::Note;
use towpath_merge_engine::{
    BranchName, GateOptions, LandOptions, LandReport, Progress, Repository, Strategy, Surroundings,
    Unattended,
};

use super::Towpath;
use super::agents::WithSessions;

use super::targets::Target;
use crate::Error;
use crate::documents::{Land, SCHEMA_VERSION};

/// How to run the land order. The default checks in batches, and stops when nothing more can move.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OrderOptions {
    /// Land only trees that passed, even if the configuration does not ask for that.
    pub requires_verify: bool,
    /// Run no checks. If a pass is required, that is an error.
    pub skips_verify: bool,
    /// Check each entry by itself.
    pub one_at_a_time: bool,
    /// Go on until the order is empty.
    pub waits: bool,
    /// How long each run of the checks may take.
    pub timeout: Option<Duration>,
    /// The entries that the user has agreed to. With this, any other stays where it is.
    pub only: Option<Vec<BranchName>>,
    /// Leave the uncommitted work in each worktree out, and where it is.
    pub only_commits: bool,
    /// The message for the commits, and what is let through the gate.
    pub gate: GateOptions,
    /// How each entry lands. The default is the repository's setting, else the user's.
    pub strategy: Option<Strategy>,
}

impl Towpath {
    /// The land order of the environment's repository. This changes nothing.
    pub fn land_order(&self) -> Result<Land, Error> {
        self.order_of(&self.repository(self.environment.cwd())?)
    }

    /// Puts branches of one repository at the end of its land order, and returns that. One that is there
    /// already keeps its place, and is tried again.
    pub fn add_to_land_order(&self, targets: &[Target]) -> Result<Land, Error> {
        let found =
            targets.iter().map(|target| self.find_target(target)).collect::<Result<Vec<_>, _>>()?;
        let Some(repository) = found.first().map(|first| first.repository.clone()) else {
            return self.land_order();
        };
        if found.iter().any(|other| other.repository.git_folder() != repository.git_folder()) {
            return Err(Error::SeveralRepositories);
        }
        repository.add_to_order(&Vec::from_iter(found.into_iter().map(|found| found.request)))?;
        self.order_of(&repository)
    }

    /// Moves an entry to a place, counted from 1, or else to the end.
    pub fn move_in_land_order(&self, target: &str, place: usize) -> Result<Land, Error> {
        let (repository, branch) = self.find_entry(target)?;
        repository.move_in_order(&branch, place.saturating_sub(1))?;
        self.order_of(&repository)
    }

    /// Takes entries out of a land order. Their branches stay.
    pub fn remove_from_land_order(&self, targets: &[String]) -> Result<Land, Error> {
        let (repositories, branches): (Vec<_>, Vec<_>) =
            targets.iter().map(|target| self.find_entry(target)).collect::<Result<_, _>>()?;
        let Some(repository) = repositories.first() else { return self.land_order() };
        if repositories.iter().any(|other| other.git_folder() != repository.git_folder()) {
            return Err(Error::SeveralRepositories);
        }
        repository.remove_from_order(&branches)?;
        self.order_of(repository)
    }

    /// Syncs, verifies and lands every entry that can go, and sends conflicts and failures to their
    /// agents. `on_note` hears of each note as it is written or handed over.
    pub fn run_land_order(
        &self,
        options: &OrderOptions,
        surroundings: &dyn Surroundings,
        on_note: &(dyn Fn(&Note) + Sync),
    ) -> Result<Land, Error> {
        let repository = self.repository(self.environment.cwd())?;
        let mut land = LandOptions::new(self.verify_options(options.timeout));
        land.requires_pass = options.requires_verify || self.config.land.require_verify;
        if options.skips_verify && land.requires_pass {
            return Err(Error::VerifyRequired);
        }
        land.only.clone_from(&options.only);
        land.with_leftovers = !options.only_commits;
        land.gate = options.gate.clone();
        land.verify.take_if(|_| options.skips_verify);
        land.is_batched = !options.one_at_a_time;
        land.waits = options.waits;
        let (strategy, unknown_keys) = self.strategy(&repository, options.strategy)?;
        land.strategy = strategy;
        land.pr_docs = self.config.land.pr_docs.clone();

        let outbox = Mutex::new(self.outbox(&repository));
        let listen = |progress: Progress<'_>| {
            let news =
                outbox.lock().unwrap_or_else(PoisonError::into_inner).follow_land_order(progress);
            news.iter().for_each(on_note);
        };
        let report = repository.run_order(
            &land,
            &WithSessions::new(self, &repository, surroundings).heard_by(&listen),
        )?;
        listen(Progress::Resting(&report.entries));
        let (notes, warnings) =
            outbox.into_inner().unwrap_or_else(PoisonError::into_inner).finish();
        Ok(Land {
            schema_version: SCHEMA_VERSION,
            report,
            notes,
            warnings: self.after_config_warnings([unknown_keys, warnings].concat()),
        })
    }

    /// An entry whose branch is gone can still be named.
    fn find_entry(&self, name: &str) -> Result<(Repository, BranchName), Error> {
        if let Ok(here) = self.repository(self.environment.cwd()) {
            let order = here.branches_in_order()?;
            if let Some(branch) = [name.into(), BranchName::of_session(name)]
                .into_iter()
                .find(|branch| order.contains(branch))
            {
                return Ok((here, branch));
            }
        }
        self.find_target(&Target::named(name)).map(|found| (found.repository, found.request.branch))
    }

    fn order_of(&self, repository: &Repository) -> Result<Land, Error> {
        let mut report = LandReport::default();
        report.entries = repository.order(&WithSessions::new(self, repository, &Unattended))?;
        Ok(Land {
            schema_version: SCHEMA_VERSION,
            report,
            notes: Vec::new(),
            warnings: self.config_warnings.clone(),
        })
    }
}
