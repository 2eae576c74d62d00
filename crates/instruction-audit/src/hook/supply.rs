//! One call's step: from what was saved to what to save, and what the model is owed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use towpath_prompt_state::{
    ClientContext, Disk, InstructionFile, Instructions, LoadError, Origin, SavedInstructions,
    Section, SectionError, Workspace,
};

use super::call::{Call, Occasion};
use super::context::{Context, Reach};
use super::wording::{self, Starts};
use super::{Hook, place};

/// A stored format: every release reads what earlier ones wrote.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Saved {
    #[serde(flatten)]
    instructions: SavedInstructions,
    #[serde(flatten)]
    had: Had,
}

/// The files that are in the model's context, from the root.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Had {
    from_hook: BTreeSet<String>,
    from_client: BTreeSet<String>,
    /// Claude Code writes a fork's transcript only after the hook for its start.
    inherits: bool,
}

pub(super) struct Step<'a> {
    pub(super) hook: &'a Hook<'a>,
    pub(super) call: &'a Call,
    pub(super) outcome: OnceLock<Result<String, LoadError>>,
}

pub(super) struct Supply;

impl Section<Step<'_>> for Supply {
    type State = Saved;

    fn text(&self, step: &Step<'_>) -> String {
        step.outcome.get().into_iter().flatten().cloned().collect()
    }

    /// What the model has lost is saved even if the files cannot be read, so that a later call supplies it.
    async fn prepare(
        &self,
        step: &Step<'_>,
        mut saved: Option<Saved>,
    ) -> Result<Option<Saved>, SectionError> {
        if let Some(Saved { had, .. }) = &mut saved
            && matches!(step.call.occasion, Occasion::Compacted | Occasion::Resumed)
        {
            had.from_hook.clear();
        }
        let outcome = step.take(saved.clone()).map(|(text, new)| (saved = Some(new), text).1);
        // The client is about to bring some of its own back. The next call sees which.
        if let Some(saved) = saved.as_mut().filter(|_| step.call.occasion == Occasion::Compacted) {
            saved.had.from_client.clear();
        }
        step.outcome.get_or_init(|| outcome);
        Ok(saved)
    }
}

impl Step<'_> {
    fn take(&self, saved: Option<Saved>) -> Result<(String, Saved), LoadError> {
        let Self { hook, call, .. } = *self;
        let launch = hook.launch.as_ref().and_then(|folder| Workspace::at(&Disk, folder).ok());
        let workspace = place::of(
            call,
            launch.as_ref(),
            saved.as_ref().map(|saved| Path::new(&saved.instructions.cwd)),
        )?;
        let (instructions, mut had) = self.discover(&workspace, saved)?;
        let key = |file: &InstructionFile| key(&workspace, &file.path);

        let files = &instructions.report().files;
        // A file that was deleted is owed anew if it comes back.
        for known in [&mut had.from_hook, &mut had.from_client] {
            known.retain(|path| files.iter().any(|file| key(file) == *path));
        }
        let is_owed = |file: &&InstructionFile| {
            !had.from_hook.contains(&key(file))
                && !had.from_client.contains(&key(file))
                && (file.origin == Origin::Nested
                    || launch.as_ref().is_some_and(|launch| is_news(file, &workspace, launch)))
                && !hook.rules.withholds(&workspace, &file.path)
        };
        let mut owed: Vec<&InstructionFile> = files.iter().filter(is_owed).collect();
        let touched = Vec::from_iter(
            call.touches.iter().map(|(kind, path)| (*kind, workspace.resolve(&Disk, path))),
        );
        if call.occasion == Occasion::AfterTool && !owed.is_empty() {
            let mut client = ClientContext::new(launch.unwrap_or(workspace.clone()));
            client.touches = touched.clone();
            client.version = Some(hook.version.clone());
            let predicted =
                real_paths(hook.rules.predict(&client)?.files.into_iter().map(|file| file.path));
            let recorded = real_paths(Context::read(call, hook.rules, Reach::Tail).by_client);
            // A client that has moved does not load what is at the top of where it is.
            let is_loaded = |file: &mut &InstructionFile| {
                file.path.canonicalize().is_ok_and(|real| {
                    recorded.contains(&real)
                        || (file.origin == Origin::Nested && predicted.contains(&real))
                })
            };
            had.from_client.extend(owed.extract_if(.., is_loaded).map(key));
        }
        // Those for the file in hand must not wait behind any that an earlier call had no room for.
        owed.sort_by_key(|file| {
            !touched
                .iter()
                .any(|(_, path)| file.path.parent().is_some_and(|folder| path.starts_with(folder)))
        });
        let (text, given) = wording::supply(&owed);
        had.from_hook.extend(given.into_iter().map(key));
        Ok((text, Saved { instructions: instructions.saved(), had }))
    }

    /// The files that apply after this call, and those that the model had before it.
    fn discover(
        &self,
        workspace: &Workspace,
        saved: Option<Saved>,
    ) -> Result<(Instructions, Had), LoadError> {
        let Self { hook, call, .. } = *self;
        let mut instructions =
            Instructions::load(&Starts, workspace.clone(), hook.options.clone())?;
        let mut had = Had {
            inherits: call.occasion == Occasion::Forked && saved.is_none(),
            ..Had::default()
        };
        if let Some(saved) = saved {
            instructions.restore(&Starts, &saved.instructions)?;
            had = if saved.instructions.is_of(workspace) { saved.had } else { had };
        }
        let is_written = call.transcript.as_ref().is_some_and(|path| path.exists());
        if had.inherits && is_written && call.occasion != Occasion::Forked {
            had.inherits = false;
            for path in Context::read(call, hook.rules, Reach::Whole).by_hook {
                instructions.touch(&Starts, &path)?;
                had.from_hook
                    .extend((call.occasion == Occasion::AfterTool).then(|| key(workspace, &path)));
            }
        }
        call.touches
            .iter()
            .try_for_each(|(_, path)| instructions.touch(&Starts, path).map(drop))?;
        Ok((instructions, had))
    }
}

fn key(workspace: &Workspace, path: &Path) -> String {
    path.strip_prefix(&workspace.root).unwrap_or(path).to_string_lossy().into_owned()
}

fn real_paths(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    paths.into_iter().filter_map(|path| path.canonicalize().ok()).collect()
}

/// Whether a startup file is of another checkout than the one that the client began in, and differs from its twin there.
fn is_news(file: &InstructionFile, workspace: &Workspace, launch: &Workspace) -> bool {
    launch.root != workspace.root
        && !crate::is_copy(&file.path, &launch.root.join(key(workspace, &file.path)))
}
