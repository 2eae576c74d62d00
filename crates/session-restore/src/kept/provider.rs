//! A harness's store as it would be if nothing that was kept had been deleted.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use towpath_platform::store::StoreError;
use towpath_session_model::{
    Composer, Decoder, Discovery, Flag, Harness, InstructionRules, Kept, LiveSessions,
    ProcessTable, Provider, ResumeRequest, ResumeSpec, Screen, Session, StartRequest, Transcript,
    Warning, WarningKind,
};

use super::KeptStore;
use super::copying::begins_like;
use super::manifest::{KeptFile, TranscriptKey, is_compressed};

pub(super) struct WithKept {
    pub(super) inner: Box<dyn Provider>,
    pub(super) shelf: KeptStore,
}

impl WithKept {
    /// Every kept file of this store, with where its copy is.
    fn kept_files(&self, warnings: &mut Vec<Warning>) -> Vec<(KeptFile, PathBuf)> {
        let (harness, mut files) = (self.harness(), Vec::new());
        let mut warn = |StoreError { path, problem, .. }| {
            warnings.push(Warning::new(
                WarningKind::State,
                path,
                format!("a kept copy cannot be used: {problem}"),
            ));
        };
        let manifests = self.shelf.manifests(&harness);
        for (id, _) in manifests.list().map_err(&mut warn).unwrap_or_default() {
            let manifest = manifests.read(&id).map_err(&mut warn).unwrap_or_default();
            let folder = self.shelf.folder(&harness, &id);
            for file in manifest
                .into_iter()
                .filter(|own| !own.is_of_other_store(self.root()))
                .flat_map(|own| own.files)
            {
                let copy = file.copy(&folder);
                files.push((file, copy));
            }
        }
        files
    }
}

impl Provider for WithKept {
    fn discover(&self) -> Discovery {
        let mut found = self.inner.discover();
        let kept_files = self.kept_files(&mut found.warnings);
        if kept_files.is_empty() {
            return found;
        }
        let mut by_key: HashMap<_, Vec<&mut Transcript>> = HashMap::new();
        let ids = HashSet::<_>::from_iter(
            kept_files.iter().filter_map(|(file, _)| Some(file.transcript.as_ref()?.id.clone())),
        );
        for transcript in found.transcripts.iter_mut().filter(|own| ids.contains(&own.id)) {
            by_key.entry(TranscriptKey::of(transcript)).or_default().push(transcript);
        }
        let mut copies = Vec::new();
        for (file, copy) in kept_files {
            let Some((identity, key)) = file.transcript.as_ref().zip(file.key()) else { continue };
            let mut is_needed = true;
            for original in by_key.get_mut(&key).into_iter().flatten() {
                let is_comparable = is_compressed(&original.path) == file.is_verbatim();
                let metadata = original.path.metadata().ok().filter(|_| is_comparable);
                let is_current = metadata.as_ref().is_some_and(|own| file.is_current(own));
                original.kept = Some(if is_current { Kept::Current } else { Kept::Behind });
                // A client can leave a few lines of bookkeeping where a deleted transcript was.
                is_needed &= metadata.is_some_and(|own| own.len() < file.size)
                    && !begins_like(&*self.inner, original, &copy);
            }
            if is_needed {
                let mut transcript = identity.at(copy);
                transcript.kept = Some(Kept::OnlyCopy);
                copies.push(transcript);
            }
        }
        found.transcripts.extend(copies);
        found
    }

    fn harness(&self) -> Harness {
        self.inner.harness()
    }

    fn root(&self) -> &Path {
        self.inner.root()
    }

    fn decoder(&self, transcript: &Transcript) -> Box<dyn Decoder> {
        self.inner.decoder(transcript)
    }

    fn resume(&self, session: &Session, request: &ResumeRequest) -> ResumeSpec {
        self.inner.resume(session, request)
    }

    fn start(&self, request: &StartRequest) -> Option<ResumeSpec> {
        self.inner.start(request)
    }

    fn flags(&self) -> &'static [Flag] {
        self.inner.flags()
    }

    fn tool_variables(&self) -> &'static [&'static str] {
        self.inner.tool_variables()
    }

    fn fork_needs_parent(&self) -> bool {
        self.inner.fork_needs_parent()
    }

    fn project_retention(&self, folders: &[&Path]) -> Option<Duration> {
        self.inner.project_retention(folders)
    }

    fn composer(&self, screen: &Screen) -> Composer {
        self.inner.composer(screen)
    }

    fn live_sessions<'p>(&self, processes: &'p dyn ProcessTable) -> Box<dyn LiveSessions + 'p> {
        self.inner.live_sessions(processes)
    }

    fn companion_folder(&self, transcript: &Path) -> Option<PathBuf> {
        self.inner.companion_folder(transcript)
    }

    fn project_files(&self) -> &'static [&'static str] {
        self.inner.project_files()
    }

    fn instructions(&self) -> Option<&dyn InstructionRules> {
        self.inner.instructions()
    }

    fn one_shot(&self, cwd: &Path) -> Option<ResumeSpec> {
        self.inner.one_shot(cwd)
    }

    fn revision(&self) -> u32 {
        self.inner.revision()
    }
}
