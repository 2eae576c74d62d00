//! github.com, and the GitHub Enterprise servers that `gh` is signed in to.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_platform::Environment;

use crate::InvalidName;

const PUBLIC: &str = "github.com";

/// The name of a GitHub site. The default is github.com.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Host(String);

impl Host {
    /// The name, in lower case.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is github.com.
    pub fn is_public(&self) -> bool {
        self.0 == PUBLIC
    }

    /// Those that `gh` has an account or a token for, with github.com first. With none, it is github.com.
    pub fn signed_in(environment: &Environment) -> Vec<Self> {
        let has_any =
            |names: [&str; 2]| names.iter().any(|name| environment.variable(name).is_some());
        let mut hosts = listed_by_gh(environment);
        hosts.extend(has_any(["GH_TOKEN", "GITHUB_TOKEN"]).then(Self::default));
        if has_any(["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]) {
            hosts.extend(
                environment.variable("GH_HOST").and_then(|host| host.to_str()?.parse().ok()),
            );
        }
        hosts.resize_with(hosts.len().max(1), Self::default);
        Self::in_order(hosts)
    }

    /// Each once, with github.com first.
    pub fn in_order(mut hosts: Vec<Self>) -> Vec<Self> {
        hosts.sort_by_key(|host| (!host.is_public(), host.0.clone()));
        hosts.dedup();
        hosts
    }
}

/// The keys at the margin of `hosts.yml`. The lines below them, which may hold tokens, are passed over.
fn listed_by_gh(environment: &Environment) -> Vec<Host> {
    let folder = (environment.path("GH_CONFIG_DIR"))
        .or_else(|| Some(environment.path("XDG_CONFIG_HOME")?.join("gh")))
        .or_else(|| Some(environment.path("HOME")?.join(".config/gh")));
    let Some(file) = folder.and_then(|folder| File::open(folder.join("hosts.yml")).ok()) else {
        return Vec::new();
    };
    let lines = BufReader::new(file).lines().map_while(Result::ok);
    lines
        .filter_map(|line| {
            line.split_once(':')?.0.trim_matches(['"', '\'', '\u{FEFF}']).parse().ok()
        })
        .collect()
}

impl Default for Host {
    fn default() -> Self {
        Self(PUBLIC.to_owned())
    }
}

impl FromStr for Host {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let is_name = text.len() <= 100
            && text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
        match text.to_ascii_lowercase() {
            _ if !is_name => Err(InvalidName::new(text, "a host's name")),
            name if ["www.github.com", "ssh.github.com"].contains(&name.as_str()) => {
                Ok(Self::default())
            }
            name => Ok(Self(name)),
        }
    }
}

impl TryFrom<String> for Host {
    type Error = InvalidName;

    fn try_from(text: String) -> Result<Self, InvalidName> {
        text.parse()
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_hosts_with_an_account_or_a_token_of_their_own_are_asked() {
        let home = towpath_testkit::Home::new();
        let hosts = |variables: &[(&str, &str)]| {
            let variables = [&[("HOME", home.path().to_str().unwrap())], variables].concat();
            Vec::from_iter(
                Host::signed_in(&Environment::new(variables, "/")).into_iter().map(|host| host.0),
            )
            .join(" ")
        };
        assert_eq!(hosts(&[("GH_HOST", "other.example")]), "github.com");
        assert_eq!(
            hosts(&[("GH_HOST", "other.example"), ("GH_ENTERPRISE_TOKEN", "x")]),
            "other.example"
        );
        home.file(
            ".config/gh/hosts.yml",
            "# Work: yes\r\nGit.Example:\r\n    user: me\r\n    oauth_token: x\r\n",
        );
        assert_eq!(hosts(&[]), "git.example");
        assert_eq!(hosts(&[("GH_TOKEN", "x")]), "github.com git.example");
    }
}
