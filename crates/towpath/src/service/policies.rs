//! The settings that say how a repository's branches land: its strategy, and whether to fetch first.

use std::path::Path;

use towpath_merge_engine::{MergeError, Repository, Strategy};
use towpath_session_model::{Warning, WarningKind};

use super::Towpath;
use super::targets::{Found, Target};
use crate::Error;
use crate::config::{self, ProjectConfig};

const PROJECT_CONFIG: &str = ".towpath/config.toml";

impl Towpath {
    /// Fetches the remotes of a target's repository: if that is `asked` for, or else if the configuration says to.
    /// No other call fetches them. If nobody asked, a failure is only a warning.
    pub fn fetch(&self, target: &Target, asked: Option<bool>) -> Result<Option<Warning>, Error> {
        if !asked.unwrap_or(self.config.land.fetch) {
            return Ok(None);
        }
        let repository = match target.name {
            Some(_) => self.find_target(target)?.repository,
            None => self.repository(self.environment.cwd())?,
        };
        #[cfg(feature = "github")]
        let proposed = self.proposed_heads(&repository)?;
        #[cfg(not(feature = "github"))]
        let proposed = [];
        match repository
            .fetch()
            .and_then(|_| repository.note_squashes(&proposed, &towpath_merge_engine::Unattended))
        {
            Ok(()) => Ok(None),
            Err(error @ (MergeError::Git { .. } | MergeError::Run(_))) if asked.is_none() => {
                let message = format!("going by what was fetched earlier, since {error}");
                Ok(Some(Warning::new(WarningKind::Config, repository.folder(), message)))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The `chosen` one, else the repository's, else the user's, and the keys in the repository's file that are unknown.
    pub(super) fn strategy(
        &self,
        repository: &Repository,
        chosen: Option<Strategy>,
    ) -> Result<(Strategy, Vec<Warning>), Error> {
        if let Some(chosen) = chosen {
            return Ok((chosen, Vec::new()));
        }
        let file = repository.project_file(PROJECT_CONFIG)?.unwrap_or_default();
        let (project, warnings) = config::parse::<ProjectConfig>(
            &String::from_utf8_lossy(&file),
            Path::new(PROJECT_CONFIG),
        )?;
        Ok((project.land.strategy.unwrap_or(self.config.land.strategy), warnings))
    }

    /// A target, with its strategy.
    pub(super) fn find_target_to_land(
        &self,
        target: &Target,
    ) -> Result<(Found, Vec<Warning>), Error> {
        let mut found = self.find_target(target)?;
        let (strategy, warnings) = self.strategy(&found.repository, target.strategy)?;
        found.request.strategy = strategy;
        Ok((found, warnings))
    }
}
