//! Which files are an event's hooks, and how each is started.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::NamedTempFile;
use towpath_platform::{Programs, RunError};

use super::{HookEvent, REPOSITORY_HOOKS};
use crate::MergeError;

/// Notes, and what editors and people leave beside a script.
const NOT_HOOKS: [&str; 9] =
    ["README", ".bak", ".disabled", ".md", ".off", ".orig", ".sample", ".txt", "~"];
/// Anything longer is taken to be a program.
const SCRIPT_BYTES: u64 = 1 << 20;

pub(crate) struct Hook {
    pub(crate) file: PathBuf,
    pub(crate) name: String,
    is_executable: bool,
}

/// Why a hook cannot be run. It then fails, and is never passed over.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unrunnable {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error("it has no #! line, and its name does not end in .sh")]
    NoInterpreter,
    #[error("it is not executable, and is no script in UTF-8")]
    NotText,
    #[error("its line ends are a mix of CR and LF")]
    MixedLineEnds,
}

impl Hook {
    /// `EVENT.sh` or the like, and then the files in `EVENT.d` by name. They are named as if they were in `shown_in`.
    pub(super) fn find(
        folder: &Path,
        event: HookEvent,
        shown_in: &Path,
    ) -> Result<Vec<Self>, MergeError> {
        let more = PathBuf::from(format!("{}.d", event.name()));
        let is_note =
            |path: &Path| NOT_HOOKS.iter().any(|end| path.to_string_lossy().ends_with(end));
        let mut paths = names_in(folder)?;
        paths.retain(|name| {
            name.file_stem().is_some_and(|stem| stem == event.name()) && !is_note(name)
        });
        paths.extend(names_in(&folder.join(&more))?.into_iter().map(|name| more.join(name)));
        let hook = |path: PathBuf| {
            let file = folder.join(&path);
            // A link that leads nowhere is a check that fails, and not one that is not there.
            let metadata = file
                .metadata()
                .or_else(|_| file.symlink_metadata())
                .ok()
                .filter(|metadata| !metadata.is_dir())?;
            let is_executable = metadata.permissions().mode() & 0o111 != 0;
            let name = shown_in.join(&path).display().to_string();
            (is_executable || !is_note(&path)).then_some(Self { file, name, is_executable })
        };
        Ok(paths.into_iter().filter_map(hook).collect())
    }

    /// A checkout's own hooks, and the places in it that they really lie in once links are followed.
    pub(crate) fn of_checkout(
        checkout: &Path,
        event: HookEvent,
    ) -> Result<(Vec<Self>, Vec<PathBuf>), MergeError> {
        let folder = checkout.join(REPOSITORY_HOOKS);
        let hooks = Self::find(&folder, event, REPOSITORY_HOOKS.as_ref())?;
        let root = checkout.canonicalize().map_err(MergeError::at(checkout))?;
        let real =
            |place: PathBuf| Some(place.canonicalize().ok()?.strip_prefix(&root).ok()?.to_owned());
        let more = folder.join(format!("{}.d", event.name()));
        let places =
            hooks.iter().map(|hook| hook.file.clone()).chain([more]).filter_map(real).collect();
        Ok((hooks, places))
    }

    /// Its command, and the copy with plain line ends that this runs, if it needed one.
    pub(super) fn prepare(
        &self,
        programs: &Programs,
    ) -> Result<(Command, Option<NamedTempFile>), Unrunnable> {
        let mut bytes = Vec::new();
        File::open(&self.file)?.take(SCRIPT_BYTES).read_to_end(&mut bytes)?;
        if bytes.contains(&0) || bytes.len() as u64 == SCRIPT_BYTES {
            // The system would hand UTF-16 to the shell, which may take all of it for a comment.
            let is_program =
                self.is_executable && !matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
            return is_program
                .then(|| (programs.command_at(&self.file), None))
                .ok_or(Unrunnable::NotText);
        }
        let script = with_plain_line_ends(&bytes)?;
        let first_line =
            String::from_utf8_lossy(script.split(|&byte| byte == b'\n').next().unwrap_or_default());
        let is_for_shell =
            self.file.extension().map_or(self.is_executable, |extension| extension == "sh");
        let interpreter = first_line.strip_prefix("#!").or(is_for_shell.then_some("/bin/sh"));
        let mut words = interpreter.ok_or(Unrunnable::NoInterpreter)?.trim().splitn(2, [' ', '\t']);
        let mut command = programs.command(words.next().unwrap_or_default())?;
        command.args(words.next().map(str::trim));

        let copy = (script != bytes).then(|| self.copy(&script)).transpose()?;
        command.arg(copy.as_ref().map_or(self.file.as_path(), NamedTempFile::path));
        Ok((command, copy))
    }

    /// It lies beside the hook, which may look for other files there.
    fn copy(&self, script: &[u8]) -> io::Result<NamedTempFile> {
        let folder = self.file.parent().unwrap_or(&self.file);
        let name = self.file.file_name().unwrap_or_default();
        let mut copy = tempfile::Builder::new().prefix(".").suffix(name).tempfile_in(folder)?;
        copy.write_all(script).map(|()| copy)
    }
}

/// Sorted, and without those that begin with a dot.
fn names_in(folder: &Path) -> Result<Vec<PathBuf>, MergeError> {
    let entries = match fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Vec::new()
        }
        entries => entries.map_err(MergeError::at(folder))?,
    };
    let names = entries
        .iter()
        .map(fs::DirEntry::file_name)
        .filter(|name| !name.as_encoded_bytes().starts_with(b"."));
    let mut names = Vec::from_iter(names.map(PathBuf::from));
    names.sort();
    Ok(names)
}

/// To a shell, a script with CR line ends is one comment, and `set -e` before a CRLF sets nothing.
fn with_plain_line_ends(script: &[u8]) -> Result<Vec<u8>, Unrunnable> {
    let script = script.strip_prefix("\u{feff}".as_bytes()).unwrap_or(script);
    let lines =
        script.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let script = Vec::from_iter(lines).join(&b'\n');
    if script.contains(&b'\r') && script.trim_ascii_end().contains(&b'\n') {
        return Err(Unrunnable::MixedLineEnds);
    }
    Ok(script.into_iter().map(|byte| if byte == b'\r' { b'\n' } else { byte }).collect())
}
