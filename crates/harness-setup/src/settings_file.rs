//! Editing a harness's JSON settings, so that its comments, order and layout stay as they are.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::SetupError;

/// Claude Code's file has a history of every project.
const MAX_BYTES: u64 = 64 << 20;
const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// Empty if there is no such file.
fn read_text(path: &Path) -> io::Result<String> {
    match path.metadata() {
        Err(_) if path.is_symlink() => Err(io::Error::other("it is a link to nothing")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        Ok(file) if !file.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(file) if file.len() > MAX_BYTES => {
            Err(io::Error::other("it is over the limit of 64 MiB"))
        }
        _ => fs::read_to_string(path),
    }
}

fn options() -> ParseOptions {
    ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    }
}

/// The object under a key at the top of a JSON or TOML file. Empty if either is not there.
pub(crate) fn read_table(
    path: &Path,
    key: &str,
) -> Result<serde_json::Map<String, Value>, SetupError> {
    let text = read_text(path)?;
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    let top: Option<serde_json::Map<String, Value>> =
        if path.extension().is_some_and(|extension| extension == "toml") {
            // The whole error would quote the line, which may hold a key.
            Some(
                toml::from_str(text)
                    .map_err(|error| SetupError::Malformed(error.message().to_owned()))?,
            )
        } else {
            expect_once(text, key)?;
            jsonc_parser::parse_to_serde_value(text, &options())
                .map_err(|error| SetupError::Malformed(error.to_string()))?
        };
    match top.unwrap_or_default().remove(key) {
        Some(Value::Object(table)) => Ok(table),
        Some(_) => Err(SetupError::Shape(key.to_owned())),
        None => Ok(serde_json::Map::new()),
    }
}

fn expect_once(text: &str, key: &str) -> Result<(), SetupError> {
    let top = jsonc_parser::parse_to_ast(text, &Default::default(), &options())
        .ok()
        .and_then(|parsed| parsed.value);
    let members = top.iter().filter_map(|top| top.as_object()).flat_map(|top| &top.properties);
    if members.filter(|member| member.name.as_str() == key).count() > 1 {
        return Err(SetupError::Twice(key.to_owned()));
    }
    Ok(())
}

/// Changes the object under a key at the top of a JSON file. It is made if need be, and dropped if it ends up empty.
pub(crate) fn edit_table(
    path: &Path,
    key: &str,
    change: impl FnOnce(&CstObject) -> Result<(), SetupError>,
) -> Result<(), SetupError> {
    let before = read_text(path)?;
    let text = before.trim_start_matches(BYTE_ORDER_MARK);
    let root = CstRootNode::parse(text, &options())
        .map_err(|error| SetupError::Malformed(error.to_string()))?;
    let table = root.object_value_or_create().and_then(|top| top.object_value_or_create(key));
    let table = table.ok_or_else(|| SetupError::Shape(key.to_owned()))?;
    change(&table)?;
    if is_bare(&table.children()) {
        table.parent().into_iter().for_each(|property| property.remove());
    }
    let mark = &before[..before.len() - text.len()];
    replace(path, &before, &format!("{mark}{root}"))
}

/// Whether these are the children of an array or an object that has no value, and not even a comment.
pub(crate) fn is_bare(children: &[CstNode]) -> bool {
    children.iter().all(|child| child.is_token() || child.is_whitespace() || child.is_newline())
}

pub(crate) fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.into_iter().map(|(name, value)| (name, input(value))).collect(),
        ),
    }
}

/// Settings are often a link into a repository of dotfiles, so it is the link's target that is replaced.
fn replace(path: &Path, before: &str, after: &str) -> Result<(), SetupError> {
    let target = if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
    let folder = target.parent().expect("a file is in a folder");
    towpath_platform::store::make_private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(old) = target.metadata() {
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only").into());
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(after.as_bytes())?;
    file.as_file().sync_all()?;
    if read_text(&target)? != before {
        return Err(SetupError::Changed);
    }
    file.persist(target).map(drop).map_err(|failure| failure.error.into())
}
