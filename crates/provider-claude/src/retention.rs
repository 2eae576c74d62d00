//! How long the client lets a transcript lie before it deletes it.
//!
//! Any client sweeps the whole store, by the settings of the project that it was started in.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use towpath_session_model::json::{self, Json};
use towpath_session_model::{Discovery, Warning, WarningKind};

const DEFAULT_DAYS: u64 = 30;
const MAX_BYTES: u64 = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SettingsFile<'a> {
    #[serde(borrow)]
    cleanup_period_days: Json<'a>,
    desktop_session_cleanup_period_days: Json<'a>,
}

#[derive(Clone, Copy, Default)]
struct Days {
    ordinary: Option<u64>,
    desktop: Option<u64>,
}

/// Sets the periods that hold in a project with no setting of its own.
pub(crate) fn read(root: &Path, managed: Option<&Path>, found: &mut Discovery) {
    let mut files = managed_files(root, managed);
    files.push(root.join("settings.json"));
    let days = first_of(&files, &mut found.warnings);
    found.retention = Some(period(days.ordinary.unwrap_or(DEFAULT_DAYS)));
    found.desktop_retention = days.desktop.filter(|&days| days > 0).map(period);
}

/// A project's settings are for others to mend, so their faults are no warnings.
pub(crate) fn shortest_in(
    root: &Path,
    managed: Option<&Path>,
    projects: &[&Path],
) -> Option<Duration> {
    let ordinary = |files: &[PathBuf]| first_of(files, &mut Vec::new()).ordinary;
    let folders = projects.iter().map(|project| project.join(".claude"));
    let of_projects =
        folders.filter(|folder| folder != root && folder.is_dir()).filter_map(|folder| {
            ordinary(&[folder.join("settings.local.json"), folder.join("settings.json")])
        });
    of_projects.min().filter(|_| ordinary(&managed_files(root, managed)).is_none()).map(period)
}

/// The one that wins comes first.
fn managed_files(root: &Path, managed: Option<&Path>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if let Some(folder) = managed.filter(|folder| folder.is_dir()) {
        let additions =
            folder.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
        files.extend(additions.map(|entry| entry.path()));
        files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
        files.sort();
        files.insert(0, folder.join("managed-settings.json"));
    }
    files.push(root.join("remote-settings.json"));
    files.reverse();
    files
}

fn first_of(files: &[PathBuf], warnings: &mut Vec<Warning>) -> Days {
    let mut days = Days::default();
    for file in files {
        match configured_days(file) {
            Ok(configured) => {
                days.ordinary = days.ordinary.or(configured.ordinary);
                days.desktop = days.desktop.or(configured.desktop);
            }
            Err(problem) => {
                let message = format!("it has no say in when transcripts expire, since {problem}");
                warnings.push(Warning::new(WarningKind::Config, file, message));
            }
        }
    }
    days
}

fn period(days: u64) -> Duration {
    Duration::from_secs(days.saturating_mul(24 * 60 * 60))
}

fn configured_days(settings: &Path) -> Result<Days, String> {
    match settings.metadata() {
        Ok(file) if file.len() > MAX_BYTES => return Err("it is over 16 MiB".to_owned()),
        Ok(file) if file.is_file() => {}
        _ => return Ok(Days::default()),
    }
    let text =
        fs::read_to_string(settings).map_err(|error| format!("it cannot be read: {error}"))?;
    let text = text.trim_start_matches('\u{FEFF}').trim();
    if text.is_empty() {
        return Ok(Days::default());
    }
    let settings: SettingsFile<'_> =
        json::parse(text.as_bytes()).map_err(|_| "it is not valid JSON")?;
    let days = |period: Json<'_>, name: &str| match period.integer().map(u64::try_from) {
        Some(Ok(days)) => Ok(Some(days)),
        _ if period.is_null() => Ok(None),
        _ => Err(format!("`{name}` is not a whole number")),
    };
    Ok(Days {
        ordinary: days(settings.cleanup_period_days, "cleanupPeriodDays")?,
        desktop: days(
            settings.desktop_session_cleanup_period_days,
            "desktopSessionCleanupPeriodDays",
        )?,
    })
}
