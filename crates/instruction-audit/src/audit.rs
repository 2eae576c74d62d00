//! The rules that a session worked under, and never had.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_prompt_state::{
    ClientContext, Disk, InstructionRules, Instructions, LoadError, Options, ToolKind, Trace,
    Workspace,
};
use towpath_session_model::reader::Buffer;
use towpath_session_model::{Provider, Timestamp, Transcript, lossy_path, lossy_paths};

use crate::hook::wording::supplied_in;

/// What a session did.
#[derive(Clone, Copy)]
pub struct AuditedWork<'a> {
    /// Where it was launched.
    pub client: &'a ClientContext,
    /// Its transcripts, with those of its subagents and of the sessions that it was forked from.
    pub transcripts: &'a [Transcript],
    /// The provider that found those.
    pub provider: &'a dyn Provider,
    /// The files that it read. A rule that it read is one that it had.
    pub read: &'a [PathBuf],
    /// The files that it changed.
    pub changed: &'a [PathBuf],
    /// When it was last active.
    pub ended_at: Option<Timestamp>,
}

/// The rules that govern what a session changed, going by the files as they are now, and that it shows
/// no sign of having had.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Audit {
    /// The rules, by path.
    pub unloaded: Vec<Unloaded>,
    /// Whether its transcript names the files that it began with. If not, those are predicted.
    pub launch_is_recorded: bool,
    /// The changed files that are not judged, since their folders are gone.
    #[serde(serialize_with = "lossy_paths")]
    pub unjudged: Vec<PathBuf>,
}

/// A rule that a session never had.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Unloaded {
    /// The instruction file.
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    /// The files under it that the session changed.
    #[serde(serialize_with = "lossy_paths")]
    pub governs: Vec<PathBuf>,
    /// Whether it was written after the session's last activity, and so may not have been there to load.
    pub is_newer: bool,
}

/// Each changed file is judged in the checkout that it is in, by Towpath's rules and by the harness's.
pub fn audit(
    work: AuditedWork<'_>,
    rules: &dyn InstructionRules,
    options: &Options,
) -> Result<Audit, LoadError> {
    let (mut had, launch_is_recorded) = loaded(work, rules)?;
    if !launch_is_recorded {
        let mut launch = work.client.clone();
        launch.touches.clear();
        had.extend(
            rules
                .predict(&launch)?
                .files
                .into_iter()
                .filter(|file| file.kept > 0)
                .map(|file| file.path),
        );
    }
    let had = had.iter().chain(work.read).chain(work.changed);
    let had: HashSet<PathBuf> = had.filter_map(|path| path.canonicalize().ok()).collect();

    let mut lacked = BTreeMap::<PathBuf, (PathBuf, Vec<PathBuf>)>::new();
    let mut unjudged = Vec::new();
    for file in work.changed {
        let Some(workspace) = checkout_of(file, &work.client.workspace.root) else {
            unjudged.push(file.clone());
            continue;
        };
        let mut real_paths = HashSet::new();
        for rule in governing(file, &workspace, rules, options)? {
            let twin = work
                .client
                .workspace
                .root
                .join(rule.strip_prefix(&workspace.root).unwrap_or(&rule));
            let had_its_text = twin
                .canonicalize()
                .is_ok_and(|twin| had.contains(&twin) && crate::is_copy(&rule, &twin));
            let real = rule.canonicalize().map_err(LoadError::at(&rule))?;
            if !had.contains(&real) && !had_its_text && real_paths.insert(real.clone()) {
                lacked.entry(real).or_insert((rule, Vec::new())).1.push(file.clone());
            }
        }
    }
    let describe = |(path, governs): (PathBuf, _)| {
        let written = path.metadata().and_then(|file| file.modified()).ok().map(Timestamp::from);
        let is_newer = written.zip(work.ended_at).is_some_and(|(written, ended)| written > ended);
        Unloaded { path, governs, is_newer }
    };
    let unloaded = lacked.into_values().map(describe).collect();
    Ok(Audit { unloaded, launch_is_recorded, unjudged })
}

/// The files that the transcripts name, and whether those of the launch are among them.
fn loaded(
    work: AuditedWork<'_>,
    rules: &dyn InstructionRules,
) -> Result<(Vec<PathBuf>, bool), LoadError> {
    let mut paths = Vec::new();
    let mut has_launch = false;
    let mut buffer = Buffer::default();
    let mut note = |record: &[u8]| {
        for trace in rules.traces(record) {
            has_launch |= matches!(trace, Trace::Launched(_));
            match trace {
                Trace::Launched(files) => paths.extend(files),
                Trace::Loaded(file) => paths.push(file),
                Trace::FromHook(text) => paths.extend(supplied_in(&text)),
                _ => {}
            }
        }
        Ok(())
    };
    for transcript in work.transcripts {
        work.provider
            .open(transcript, None)
            .and_then(|source| source.read(&mut buffer, &mut note))
            .map_err(LoadError::at(&transcript.locator()))?;
    }
    Ok((paths, has_launch))
}

/// The top of the checkout that a file is in. What lies above a removed worktree is another checkout.
fn checkout_of(file: &Path, launch_root: &Path) -> Option<Workspace> {
    let nearest = Workspace::at(&Disk, file.parent()?).ok()?;
    let is_loose = !nearest.root.join(".git").exists();
    let root =
        if is_loose && nearest.root.starts_with(launch_root) { launch_root } else { &nearest.root };
    Workspace::at(&Disk, root).ok()
}

/// What lies on the way to the file, and what the harness would load on reading it from the top.
fn governing(
    file: &Path,
    workspace: &Workspace,
    rules: &dyn InstructionRules,
    options: &Options,
) -> Result<Vec<PathBuf>, LoadError> {
    let mut ours = Instructions::load(&Disk, workspace.clone(), options.clone())?;
    ours.touch(&Disk, file)?;
    let mut client = ClientContext::new(workspace.clone());
    client.touches.push((ToolKind::Read, workspace.resolve(&Disk, file)));
    let theirs = rules.predict(&client)?;
    let paths = ours.report().files.iter().chain(&theirs.files).map(|rule| rule.path.clone());
    Ok(paths.filter(|path| path.starts_with(&workspace.root)).collect())
}
