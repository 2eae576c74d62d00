//! From a remote's URL to the repository on GitHub that it names.

use std::path::PathBuf;
use std::time::Duration;

use towpath_platform::{Environment, Programs};

use crate::{Host, Problem, RepoName};

const SSH_DEADLINE: Duration = Duration::from_secs(5);

pub(super) struct Addresses<'a> {
    hosts: &'a [Host],
    programs: Programs,
    ssh_config: Option<PathBuf>,
}

impl<'a> Addresses<'a> {
    pub(super) fn new(environment: &Environment, hosts: &'a [Host]) -> Self {
        let ssh_config = environment.path("HOME").map(|home| home.join(".ssh/config"));
        Self { hosts, programs: environment.programs(), ssh_config }
    }

    /// None for a folder.
    pub(super) fn repository(&self, url: &str) -> Result<Option<RepoName>, Problem> {
        let Some((written, path)) = host_and_path(url) else { return Ok(None) };
        let is_ssh = url.split_once("://").is_none_or(|(scheme, _)| scheme.contains("ssh"));
        let behind_alias = || self.known(&self.ssh_host_name(written).filter(|_| is_ssh)?);
        // `github.com-work` is the usual alias for a second account.
        let by_custom = || {
            let is_start =
                |host: &&Host| written.to_ascii_lowercase().starts_with(&format!("{host}-"));
            self.hosts.iter().find(is_start).cloned()
        };
        let host = self
            .known(written)
            .or_else(behind_alias)
            .or_else(by_custom)
            .ok_or_else(|| Problem::other_host(written))?;
        Ok(format!("{host}/{path}").parse().ok())
    }

    fn known(&self, name: &str) -> Option<Host> {
        name.parse().ok().filter(|host| self.hosts.contains(host))
    }

    /// `ssh -G` connects to nothing. It would find its file by the account's home, and not by `HOME`.
    fn ssh_host_name(&self, alias: &str) -> Option<String> {
        let config = self.ssh_config.as_ref().filter(|file| file.is_file())?;
        let mut ssh = self.programs.command("ssh").ok()?;
        let output = towpath_platform::run(
            ssh.arg("-G").arg("-F").arg(config).args(["--", alias]),
            SSH_DEADLINE,
        )
        .ok()?;
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .find_map(|line| line.strip_prefix("hostname ").map(str::to_owned))
    }
}

/// None for a URL that names no host. What comes before an `@` may be a token, and is never kept.
pub(super) fn host_and_path(url: &str) -> Option<(&str, &str)> {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(authority, _)| !authority.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    (!host.is_empty()).then_some((host, path.trim_start_matches('/')))
}
