//! One call's step: from what was saved to what to save, and what the model is owed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use towpath_prompt_state::{
    Disk, InstructionFile, Instructions, LoadError, Options, Origin, SavedInstructions, Section,
    SectionError, Workspace,
};
use towpath_session_model::{InstructionRules, Scene};

use super::call::{Call, Occasion};
use super::context::Context;
use super::wording;

/// A stored format: every release reads what earlier ones wrote.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    #[serde(flatten)]
    instructions: SavedInstructions,
    #[serde(flatten)]
    had: Had,
}

/// The nested files that are in the model's context, from the root.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Had {
    from_hook: BTreeSet<String>,
    from_client: BTreeSet<String>,
    /// Claude Code writes a fork's transcript only after the hook for its start.
    inherits: bool,
}

pub(super) struct Step<'a> {
    pub(super) call: &'a Call,
    pub(super) rules: &'a dyn InstructionRules,
    pub(super) options: &'a Options,
    pub(super) launch: Option<&'a Path>,
    pub(super) version: &'a str,
    pub(super) text: OnceLock<String>,
}

pub(super) struct Supply;

impl Section<Step<'_>> for Supply {
    type State = Saved;

    fn text(&self, step: &Step<'_>) -> String {
        step.text.get().cloned().unwrap_or_default()
    }

    async fn prepare(
        &self,
        step: &Step<'_>,
        saved: Option<Saved>,
    ) -> Result<Option<Saved>, SectionError> {
        Ok(Some(step.take(saved)?))
    }
}

impl Step<'_> {
    fn take(&self, saved: Option<Saved>) -> Result<Saved, LoadError> {
        let workspace =
            self.workspace(saved.as_ref().map(|saved| Path::new(&saved.instructions.cwd)))?;
        let mut instructions = Instructions::load(&Disk, workspace.clone(), self.options.clone())?;
        let mut had = Had {
            inherits: self.call.occasion == Occasion::Forked && saved.is_none(),
            ..Had::default()
        };
        if let Some(saved) = saved {
            instructions.restore(&Disk, &saved.instructions)?;
            if saved.instructions.is_of(&workspace) {
                had = saved.had;
            }
        }
        let key = |path: &Path| {
            path.strip_prefix(&workspace.root).unwrap_or(path).to_string_lossy().into_owned()
        };
        if had.inherits && self.call.occasion != Occasion::Forked {
            had.inherits = false;
            for path in self.context().by_hook {
                instructions.touch(&Disk, &path)?;
                had.from_hook.insert(key(&path));
            }
        }
        for (_, path) in &self.call.touches {
            instructions.touch(&Disk, path)?;
        }

        let nested =
            instructions.report().files.iter().filter(|file| file.origin == Origin::Nested);
        let mut owed: Vec<&InstructionFile> = nested.collect();
        // A file that was deleted is owed anew if it comes back.
        for known in [&mut had.from_hook, &mut had.from_client] {
            known.retain(|path| owed.iter().any(|file| key(&file.path) == *path));
        }
        if matches!(self.call.occasion, Occasion::Compacted | Occasion::Resumed) {
            had.from_hook.clear();
        }
        owed.retain(|file| {
            !had.from_hook.contains(&key(&file.path)) && !had.from_client.contains(&key(&file.path))
        });
        match self.call.occasion {
            // The client is about to bring some of its own back. The next call sees which.
            Occasion::Compacted => had.from_client.clear(),
            Occasion::AfterTool if !owed.is_empty() => {
                let loaded = self.loaded_by_client(&workspace)?;
                let is_loaded = |file: &mut &InstructionFile| {
                    file.path.canonicalize().is_ok_and(|real| loaded.contains(&real))
                };
                had.from_client.extend(owed.extract_if(.., is_loaded).map(|file| key(&file.path)));
            }
            _ => {}
        }
        // Those for the file in hand must not wait behind any that an earlier call had no room for.
        let is_urgent = |file: &InstructionFile| {
            let mut touched =
                self.call.touches.iter().map(|(_, path)| workspace.resolve(&Disk, path));
            touched.any(|path| file.path.parent().is_some_and(|folder| path.starts_with(folder)))
        };
        owed.sort_by_cached_key(|file| !is_urgent(file));
        let (text, given) = wording::supply(&owed);
        had.from_hook.extend(given.iter().map(|file| key(&file.path)));
        self.text.get_or_init(|| text);
        Ok(Saved { instructions: instructions.saved(), had })
    }

    /// A `cd` inside a checkout is no change of workspace.
    fn workspace(&self, saved: Option<&Path>) -> Result<Workspace, LoadError> {
        let here = Workspace::at(&Disk, &self.call.cwd)?;
        let is_loose = !here.root.join(".git").exists();
        let holds_it = |own: &Workspace| {
            own.root == here.root || (is_loose && here.cwd.starts_with(&own.root))
        };
        // A client that starts has not yet had the chance to `cd`.
        let is_underway = matches!(self.call.occasion, Occasion::AfterTool | Occasion::Compacted);
        let earlier = self.launch.into_iter().chain(saved.filter(|_| is_underway));
        let kept = earlier.filter_map(|folder| Workspace::at(&Disk, folder).ok()).find(holds_it);
        Ok(kept.unwrap_or(here))
    }

    fn context(&self) -> Context {
        Context::read(self.call.transcript.as_deref(), self.rules)
    }

    /// The real paths of what it has loaded, and of what it is about to for this call.
    fn loaded_by_client(&self, workspace: &Workspace) -> Result<Vec<PathBuf>, LoadError> {
        let mut scene = Scene::new(workspace.clone());
        scene.touches = self
            .call
            .touches
            .iter()
            .map(|(kind, path)| (*kind, workspace.resolve(&Disk, path)))
            .collect();
        scene.version = Some(self.version.to_owned());
        let predicted = self.rules.predict(&scene)?.files.into_iter().map(|file| file.path);
        Ok(predicted
            .chain(self.context().by_client)
            .filter_map(|path| path.canonicalize().ok())
            .collect())
    }
}
