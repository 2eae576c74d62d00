//! The document of `towpath instructions`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_instruction_audit::{Audit, Finding};
use towpath_prompt_state::Report;
use towpath_session_model::{Harness, SessionId, lossy_path};

/// The output of `towpath instructions`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
#[schemars(rename = "Instructions")]
pub struct InstructionsReport {
    /// The version of this document's shape.
    pub schema_version: u32,
    /// The folder that the agent is launched in.
    #[serde(serialize_with = "lossy_path")]
    pub cwd: PathBuf,
    /// The harness that this is a prediction for. None for Towpath's own rules.
    pub predicted_for: Option<Harness>,
    /// The files.
    #[serde(flatten)]
    pub report: Report,
    /// Their text, if it was asked for.
    pub rendered: Option<String>,
    /// What a session lacked, if one was named.
    pub session: Option<SessionAudit>,
    /// What is probably not as it was meant. Without a harness to predict for, this covers each.
    pub warnings: Vec<Finding>,
}

/// The rules that a session lacked.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionAudit {
    /// Its harness.
    pub harness: Harness,
    /// Its id.
    pub id: SessionId,
    /// The shortest start of that which is unique.
    pub short_id: String,
    /// What it lacked.
    #[serde(flatten)]
    pub audit: Audit,
}
