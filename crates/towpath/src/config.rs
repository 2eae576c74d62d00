//! `config.toml`.
#![cfg_attr(
    not(feature = "merge"),
    expect(dead_code, reason = "the file is shared with programs that have every feature")
)]

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use towpath_git_evidence::WorkRefPatterns;
#[cfg(feature = "merge")]
use towpath_merge_engine::Strategy;
#[cfg(feature = "github")]
use towpath_pr_queue::{Host, Login, RepoName, Settings};
use towpath_prompt_state as prompt;
use towpath_session_index::{AutoKeep, Catalog};
use towpath_session_model::{Harness, Warning, WarningKind};
use towpath_session_restore::DefaultArguments;

use crate::daemon_settings::{DaemonTable, NotifyTable};
use crate::{Error, harnesses};

const MAX_BYTES: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Config {
    pub(crate) privacy: Privacy,
    pub(crate) evidence: Evidence,
    pub(crate) summary: Summary,
    pub(crate) verify: Verify,
    pub(crate) start: Start,
    pub(crate) harness: Harnesses,
    pub(crate) resume: Resume,
    pub(crate) keep: Keep,
    pub(crate) land: Land,
    pub(crate) instructions: Instructions,
    pub(crate) mcp: Mcp,
    #[cfg(feature = "github")]
    pub(crate) prs: Prs,
    #[cfg(not(feature = "github"))]
    prs: de::IgnoredAny,
    pub(crate) daemon: DaemonTable,
    pub(crate) notify: NotifyTable,
}

/// The `[harness.NAME]` tables.
#[derive(Default, Deserialize)]
#[serde(from = "BTreeMap<Harness, HarnessTable>")]
pub(crate) struct Harnesses {
    pub(crate) arguments: DefaultArguments,
    stores: BTreeMap<Harness, Vec<PathBuf>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HarnessTable {
    arguments: Vec<String>,
    #[serde(deserialize_with = "folders")]
    stores: Vec<PathBuf>,
}

fn folders<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    let folders = Vec::<PathBuf>::deserialize(deserializer)?;
    match folders.iter().find(|folder| !folder.is_absolute() && !folder.starts_with("~")) {
        Some(folder) => Err(de::Error::custom(format!("{folder:?} must begin with `/` or `~/`"))),
        None => Ok(folders),
    }
}

impl From<BTreeMap<Harness, HarnessTable>> for Harnesses {
    fn from(tables: BTreeMap<Harness, HarnessTable>) -> Self {
        let mut harnesses = Self::default();
        for (harness, table) in tables {
            harnesses.arguments.0.insert(harness.clone(), table.arguments);
            harnesses.stores.insert(harness, table.stores);
        }
        harnesses
    }
}

impl Harnesses {
    /// The other folders that a harness has sessions in.
    pub(crate) fn stores(&self, harness: &Harness, home: Option<&Path>) -> Vec<PathBuf> {
        let expand = |folder: &PathBuf| match folder.strip_prefix("~").ok().zip(home) {
            Some((below, home)) => home.join(below),
            None => folder.clone(),
        };
        // A client may tell accounts apart by how their folders are spelled, so no slash is left at the end.
        self.stores
            .get(harness)
            .into_iter()
            .flatten()
            .map(|folder| expand(folder).components().collect())
            .collect()
    }
}

#[cfg(feature = "github")]
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Prs {
    watched: Vec<RepoName>,
    ignored_logins: Vec<Login>,
    timeout_seconds: Option<NonZeroU32>,
}

#[cfg(feature = "github")]
impl Prs {
    pub(crate) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.watched = self.watched.clone();
        settings.ignored = self.ignored_logins.clone();
        settings
    }

    pub(crate) fn watched_hosts(&self) -> impl Iterator<Item = Host> {
        self.watched.iter().map(RepoName::host)
    }

    /// GitHub itself gives up on a request after ten seconds.
    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.map_or(15, NonZeroU32::get).into())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Instructions {
    #[serde(deserialize_with = "file_names")]
    names: Option<Vec<String>>,
    max_bytes: Option<NonZeroUsize>,
}

impl Instructions {
    pub(crate) fn options(&self) -> prompt::Options {
        let mut options = prompt::Options::default();
        options.names = self.names.clone().unwrap_or(options.names);
        options.budget = self.max_bytes.unwrap_or(options.budget);
        options
    }
}

fn file_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    let names = Vec::<String>::deserialize(deserializer)?;
    match names.iter().find(|name| Path::new(name).file_name() != Some(name.as_ref())) {
        Some(name) => Err(de::Error::custom(format!("{name:?} is not a file's name"))),
        None => Ok(Some(names)),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Start {
    pub(crate) harness: Option<Harness>,
    pub(crate) commit_turns: bool,
    pub(crate) worktrees: Option<String>,
    #[serde(deserialize_with = "branch_prefix")]
    pub(crate) branch_prefix: Option<String>,
}

fn branch_prefix<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let prefix = String::deserialize(deserializer)?;
    let is_plain =
        prefix.chars().all(|character| character.is_alphanumeric() || "-_./".contains(character))
            && prefix.chars().next().is_none_or(char::is_alphanumeric)
            && !["..", "//", "/."].iter().any(|pair| prefix.contains(pair));
    if is_plain {
        Ok(Some(prefix))
    } else {
        Err(de::Error::custom(format!(
            "{prefix:?} cannot begin a branch's name: use letters and digits, with - _ . or / after them"
        )))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Resume {
    pub(crate) replay_permissions: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Mcp {
    pub(crate) scope: Scope,
}

/// Which sessions and pull requests an agent may hear of.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scope {
    #[default]
    Project,
    All,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Keep {
    pub(crate) auto: AutoKeep,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Land {
    pub(crate) require_verify: bool,
    pub(crate) pr_docs: Vec<String>,
    pub(crate) fetch: bool,
    #[cfg(feature = "merge")]
    pub(crate) strategy: Strategy,
    #[cfg(not(feature = "merge"))]
    strategy: de::IgnoredAny,
}

/// A repository's own `.towpath/config.toml`. Anyone may have written it, so nothing in it runs or fetches anything.
#[cfg(feature = "merge")]
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ProjectConfig {
    pub(crate) land: ProjectLand,
}

#[cfg(feature = "merge")]
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ProjectLand {
    pub(crate) strategy: Option<Strategy>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Verify {
    timeout_seconds: Option<NonZeroU32>,
}

impl Verify {
    pub(crate) fn timeout(&self) -> Option<Duration> {
        self.timeout_seconds.map(|seconds| Duration::from_secs(seconds.get().into()))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Summary {
    pub(crate) command: Vec<String>,
    pub(crate) harness: Option<Harness>,
    timeout_seconds: Option<NonZeroU32>,
}

impl Summary {
    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.map_or(180, NonZeroU32::get).into())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Evidence {
    #[serde(deserialize_with = "patterns")]
    pub(crate) work_refs: WorkRefPatterns,
}

fn patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<WorkRefPatterns, D::Error> {
    WorkRefPatterns::new(&Vec::<String>::deserialize(deserializer)?).map_err(de::Error::custom)
}

#[derive(Deserialize)]
#[serde(default)]
pub(crate) struct Privacy {
    pub(crate) content: bool,
}

impl Default for Privacy {
    fn default() -> Self {
        Self { content: true }
    }
}

impl Config {
    /// A mistyped name would silently drop the restrictions under it.
    pub(crate) fn unknown_harnesses(&self, catalog: &Catalog, path: &Path) -> Vec<Warning> {
        let unknown = self.harness.stores.keys().filter(|harness| {
            catalog.provider(harness).is_none()
                && harnesses::names().all(|name| name != harness.as_str())
        });
        unknown
            .map(|name| {
                Warning::new(
                    WarningKind::Config,
                    path,
                    format!("unknown key `harness.{name}` is ignored"),
                )
            })
            .collect()
    }

    /// Reads the file if there is one. An unknown key only warns, since a newer Towpath may share
    /// the file; anything else is an error, since ignoring it could cache text against its word.
    pub(crate) fn load(path: &Path) -> Result<(Self, Vec<Warning>), Error> {
        match read(path) {
            Ok(text) => parse(&text, path),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                parse("", path)
            }
            Err(error) => Err(Error::Config { path: path.to_owned(), problem: error.to_string() }),
        }
    }
}

/// `path` is what to call the file.
pub(crate) fn parse<T: DeserializeOwned>(
    text: &str,
    path: &Path,
) -> Result<(T, Vec<Warning>), Error> {
    let mut warnings = Vec::new();
    let mut is_content_astray = false;
    let unknown = |key: serde_ignored::Path<'_>| {
        is_content_astray |= key.to_string().rsplit('.').next() == Some("content");
        warnings.push(Warning::new(
            WarningKind::Config,
            path,
            format!("unknown key `{key}` is ignored"),
        ));
    };
    let config = toml::Deserializer::parse(text)
        .and_then(|document| serde_ignored::deserialize(document, unknown));
    let config = config.map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let problem = format!("line {}: {}", before.matches('\n').count() + 1, error.message());
        Error::Config { path: path.to_owned(), problem }
    })?;
    // Ignoring it would keep the text that it was meant to leave out.
    if is_content_astray {
        let problem = "`content` belongs under `[privacy]`, in your own settings".to_owned();
        return Err(Error::Config { path: path.to_owned(), problem });
    }
    Ok((config, warnings))
}

fn read(path: &Path) -> io::Result<String> {
    if path.metadata()?.len() > MAX_BYTES {
        return Err(io::Error::other("the file is over the limit of 1 MiB"));
    }
    fs::read_to_string(path)
}
