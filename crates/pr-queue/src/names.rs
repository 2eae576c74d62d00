//! The names of accounts, repositories and pull requests. GitHub ignores their case.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Host;

/// Text that is not a name of the kind that was wanted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {expected}")]
pub struct InvalidName {
    text: String,
    expected: &'static str,
}

impl InvalidName {
    pub(crate) fn new(text: &str, expected: &'static str) -> Self {
        Self { text: text.to_owned(), expected }
    }
}

/// An account's name.
#[derive(Clone, Debug, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String")]
pub struct Login(String);

impl Login {
    /// As it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Login {
    /// Also takes `@name` and `name[bot]`, as the website shows them.
    fn from(name: &str) -> Self {
        Self(name.trim().trim_start_matches('@').trim_end_matches("[bot]").to_owned())
    }
}

impl From<String> for Login {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

impl PartialEq for Login {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

/// `owner/name` on github.com, and `host/owner/name` anywhere else.
#[derive(Clone, Debug, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct RepoName(String);

impl RepoName {
    /// As it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Its site.
    pub fn host(&self) -> Host {
        self.0.rsplitn(3, '/').nth(2).and_then(|host| host.parse().ok()).unwrap_or_default()
    }

    /// Its owner, and its own name.
    pub fn parts(&self) -> (&str, &str) {
        let mut parts = self.0.rsplit('/');
        let name = parts.next().unwrap_or_default();
        (parts.next().unwrap_or_default(), name)
    }

    /// Its page.
    pub fn url(&self) -> String {
        let (owner, name) = self.parts();
        format!("https://{}/{owner}/{name}", self.host())
    }

    /// The one of the same owner and name on a host.
    pub(crate) fn on(&self, host: &Host) -> Self {
        let (owner, name) = self.parts();
        Self(if host.is_public() {
            format!("{owner}/{name}")
        } else {
            format!("{host}/{owner}/{name}")
        })
    }

    /// The same for every way of writing it.
    pub(crate) fn key(&self) -> String {
        self.0.to_ascii_lowercase().replace('/', "+")
    }
}

impl FromStr for RepoName {
    type Err = InvalidName;

    /// Also takes its URL.
    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let name = text.trim().trim_start_matches("https://").trim_end_matches('/');
        let name = name.strip_suffix(".git").unwrap_or(name);
        let is_part = |part: &str| {
            (1..=100).contains(&part.len())
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        let is_url = text.trim().starts_with("https://");
        let (host, owner, short) = match Vec::from_iter(name.split('/'))[..] {
            [owner, short] if !is_url => (Some(Host::default()), owner, short),
            [host, owner, short] => (host.parse().ok(), owner, short),
            _ => (None, "", ""),
        };
        match host {
            Some(host) if is_part(owner) && is_part(short) => {
                Ok(Self(format!("{owner}/{short}")).on(&host))
            }
            _ => Err(InvalidName::new(text, "owner/name, or host/owner/name")),
        }
    }
}

impl TryFrom<String> for RepoName {
    type Error = InvalidName;

    fn try_from(text: String) -> Result<Self, InvalidName> {
        text.parse()
    }
}

impl PartialEq for RepoName {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// `owner/name#number`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PullName {
    /// The repository that it asks to be merged into.
    pub repo: RepoName,
    /// Its number there.
    pub number: u32,
}

impl PullName {
    /// Its page.
    pub fn url(&self) -> String {
        format!("{}/pull/{}", self.repo.url(), self.number)
    }

    /// Whether a person may mean this one by `7`, `#7`, `name#7`, `owner/name#7` or a URL.
    pub(crate) fn is_meant_by(&self, text: &str) -> bool {
        let (repo, number) = text.trim().rsplit_once('#').unwrap_or(("", text.trim()));
        let (owner, name) = self.repo.parts();
        let is_here = ["", name, &format!("{owner}/{name}")]
            .iter()
            .any(|short| repo.eq_ignore_ascii_case(short));
        text.parse().as_ref() == Ok(self) || (is_here && number.parse() == Ok(self.number))
    }
}

impl FromStr for PullName {
    type Err = InvalidName;

    /// Also takes the URL of any of its pages.
    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let parse = |text: &str| {
            let (repo, number) = if text.starts_with("https://") {
                text.rsplit_once("/pull/")?
            } else {
                text.split_once('#')?
            };
            let number = number.split(['/', '#', '?']).next()?.parse().ok()?;
            Some(Self { repo: repo.parse().ok()?, number })
        };
        parse(text.trim())
            .ok_or_else(|| InvalidName::new(text, "owner/name#number, or a pull request's URL"))
    }
}

impl fmt::Display for PullName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}#{}", self.repo, self.number)
    }
}
