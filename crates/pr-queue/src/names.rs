//! The names of accounts, repositories and pull requests. GitHub ignores their case.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const SITE: &str = "https://github.com/";

/// Text that is not a name of the kind that was wanted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {expected}")]
pub struct InvalidName {
    text: String,
    expected: &'static str,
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

/// `owner/name` on github.com.
#[derive(Clone, Debug, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct RepoName(String);

impl RepoName {
    /// As it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn parts(&self) -> (&str, &str) {
        self.0.split_once('/').expect("it was checked to have two parts")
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
        let name = text.trim().trim_start_matches(SITE).trim_end_matches('/');
        let name = name.strip_suffix(".git").unwrap_or(name);
        let is_part = |part: &str| {
            (1..=100).contains(&part.len())
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        match name.split_once('/') {
            Some((owner, short)) if is_part(owner) && is_part(short) => Ok(Self(name.to_owned())),
            _ => Err(InvalidName {
                text: text.to_owned(),
                expected: "owner/name on github.com, the only host for now",
            }),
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
    /// The repository that it asks to be merged into, as `owner/name`.
    pub repo: RepoName,
    /// Its number there.
    pub number: u32,
}

impl PullName {
    /// Its page.
    pub fn url(&self) -> String {
        format!("{SITE}{}/pull/{}", self.repo, self.number)
    }

    /// Whether a person may mean this one by `7`, `#7`, `name#7`, `owner/name#7` or a URL.
    pub(crate) fn is_meant_by(&self, text: &str) -> bool {
        let (repo, number) = text.trim().rsplit_once('#').unwrap_or(("", text.trim()));
        let is_here = repo.is_empty() || repo.eq_ignore_ascii_case(self.repo.parts().1);
        text.parse().as_ref() == Ok(self) || (is_here && number.parse() == Ok(self.number))
    }
}

impl FromStr for PullName {
    type Err = InvalidName;

    /// Also takes the URL of any of its pages.
    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let parse = |text: &str| {
            let (repo, number) = match text.strip_prefix(SITE) {
                Some(path) => path.rsplit_once("/pull/")?,
                None => text.split_once('#')?,
            };
            let number = number.split(['/', '#', '?']).next()?.parse().ok()?;
            Some(Self { repo: repo.parse().ok()?, number })
        };
        parse(text.trim()).ok_or_else(|| InvalidName {
            text: text.to_owned(),
            expected: "a pull request on github.com",
        })
    }
}

impl fmt::Display for PullName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}#{}", self.repo, self.number)
    }
}
