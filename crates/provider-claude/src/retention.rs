//! How long the client lets a transcript lie before it deletes it.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use serde::Deserialize;
use towpath_session_model::json::{self, Json};
use towpath_session_model::{Warning, WarningKind};

const DEFAULT_DAYS: u64 = 30;
const MAX_BYTES: u64 = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings<'a> {
    #[serde(borrow)]
    cleanup_period_days: Json<'a>,
}

/// The period in the user's settings. Where they do not say, it is the client's default.
pub(crate) fn read(settings: &Path, warnings: &mut Vec<Warning>) -> Duration {
    let days = configured_days(settings).unwrap_or_else(|error| {
        let message = format!("transcripts are taken to last {DEFAULT_DAYS} days, since {error}");
        warnings.push(Warning::new(WarningKind::Config, settings, message));
        None
    });
    Duration::from_secs(days.unwrap_or(DEFAULT_DAYS).saturating_mul(24 * 60 * 60))
}

fn configured_days(settings: &Path) -> Result<Option<u64>, String> {
    match settings.metadata() {
        Ok(file) if file.len() > MAX_BYTES => return Err("it is over 16 MiB".to_owned()),
        Ok(file) if file.is_file() => {}
        _ => return Ok(None),
    }
    let text = fs::read_to_string(settings)
        .map_err(|error: io::Error| format!("it cannot be read: {error}"))?;
    let text = text.trim_start_matches('\u{FEFF}').trim();
    if text.is_empty() {
        return Ok(None);
    }
    let settings: Settings<'_> =
        json::parse(text.as_bytes()).map_err(|_| "it is not valid JSON")?;
    let period = Some(settings.cleanup_period_days).filter(|period| !period.is_null());
    let days = |period: Json<'_>| period.integer()?.try_into().ok();
    period
        .map(|period| days(period).ok_or("`cleanupPeriodDays` is not a whole number".to_owned()))
        .transpose()
}
