//! How long the client lets a chat lie before it deletes it.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use towpath_session_model::json::Json;
use towpath_session_model::{Sidecar, Text};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings<'a> {
    #[serde(borrow)]
    general: General<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct General<'a> {
    #[serde(borrow)]
    session_retention: Retention<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Retention<'a> {
    #[serde(borrow)]
    enabled: Json<'a>,
    max_age: Text<'a>,
}

/// Settings that cannot be read leave the default, so that a copy is at worst made too early.
pub(crate) fn read(root: &Path) -> Option<Duration> {
    let file = Sidecar::at(root.join("settings.json"));
    let text = without_comments(&file.and_then(|file| file.read().ok()).unwrap_or_default());
    let Retention { enabled, max_age } =
        Json::from(&*text).read::<Settings<'_>>().general.session_retention;
    (enabled.as_bytes() != b"false").then(|| period(&max_age.decode()).unwrap_or(30 * DAY))
}

fn period(text: &str) -> Option<Duration> {
    let units = [('h', DAY / 24), ('d', DAY), ('w', 7 * DAY), ('m', 30 * DAY)];
    units
        .into_iter()
        .find_map(|(suffix, unit)| unit.checked_mul(text.strip_suffix(suffix)?.parse().ok()?))
}

/// The client allows JavaScript's comments in its settings.
fn without_comments(mut rest: &str) -> String {
    let mut json = String::new();
    let mut is_in_string = false;
    while let Some(first) = rest.chars().next() {
        let comment_end =
            [("//", "\n"), ("/*", "*/")].into_iter().find(|(start, _)| rest.starts_with(start));
        if let Some((_, end)) = comment_end.filter(|_| !is_in_string) {
            rest = rest[2..].split_once(end).map_or("", |(_, after)| after);
            continue;
        }
        is_in_string ^= first == '"';
        let (taken, after) =
            rest.split_at(rest.ceil_char_boundary(if first == '\\' { 2 } else { 1 }));
        json += taken;
        rest = after;
    }
    json
}
