//! The `--settings` value that gives one launch its hooks.

use serde::Serialize;

#[derive(Serialize)]
struct Settings<'a> {
    hooks: Events<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Events<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    session_start: Option<[Group<'a>; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop: Option<[Group<'a>; 1]>,
}

#[derive(Serialize)]
struct Group<'a> {
    matcher: &'static str,
    hooks: [Handler<'a>; 1],
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "command")]
struct Handler<'a> {
    command: &'a str,
}

pub(crate) fn settings(on_ready: Option<&str>, on_turn_end: Option<&str>) -> Option<String> {
    if on_ready.is_none() && on_turn_end.is_none() {
        return None;
    }
    let group = |matcher, command| [Group { matcher, hooks: [Handler { command }] }];
    let hooks = Events {
        session_start: on_ready.map(|command| group("startup", command)),
        stop: on_turn_end.map(|command| group("", command)),
    };
    Some(serde_json::to_string(&Settings { hooks }).expect("the settings are plain data"))
}
