//! How the passes have gone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use towpath_session_model::Timestamp;

use crate::{Host, Login, Problem, PullName};

/// How the passes over one host have gone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct HostHealth {
    /// The host.
    pub host: Host,
    /// The account there.
    pub viewer: Option<Login>,
    /// When its last pass began.
    pub last_pass_at: Option<Timestamp>,
    /// When the last one that got any list began.
    pub fetched_at: Option<Timestamp>,
    /// What went wrong in its last pass.
    pub problems: Vec<Problem>,
    /// Its pull requests that could not be read whole, and were not known to be waiting.
    pub incomplete: Vec<PullName>,
    /// How much of its hour's rate limit was left.
    pub points_left: Option<u32>,
}

/// How the passes have gone, over all hosts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Health {
    /// The account that the queue is of, on the first of the hosts.
    pub viewer: Option<Login>,
    /// When the last pass began.
    pub last_pass_at: Option<Timestamp>,
    /// When the last one that got any list began. None means that there is no data, which is not an empty queue.
    pub fetched_at: Option<Timestamp>,
    /// What went wrong in the last pass. If anything did, the queue may lack entries.
    pub problems: Vec<Problem>,
    /// The pull requests that could not be read whole, and were not known to be waiting. Any of them may be.
    pub incomplete: Vec<PullName>,
    /// How much of the hour's rate limit was left after it, on the first of the hosts.
    pub points_left: Option<u32>,
    /// Each host's own, with github.com first.
    pub hosts: Vec<HostHealth>,
}

impl From<Vec<HostHealth>> for Health {
    fn from(hosts: Vec<HostHealth>) -> Self {
        Self {
            viewer: hosts.first().and_then(|first| first.viewer.clone()),
            last_pass_at: hosts.iter().filter_map(|host| host.last_pass_at).max(),
            fetched_at: hosts.iter().filter_map(|host| host.fetched_at).max(),
            problems: hosts.iter().flat_map(|host| host.problems.clone()).collect(),
            incomplete: hosts.iter().flat_map(|host| host.incomplete.clone()).collect(),
            points_left: hosts.first().and_then(|first| first.points_left),
            hosts,
        }
    }
}
