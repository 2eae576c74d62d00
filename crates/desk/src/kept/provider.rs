//! A harness's store as it would be if nothing that was kept had been deleted.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use towpath_session_model::{
    Census, Composer, Decoder, Discovery, Harness, InstructionRules, Kept, ProcessTable, Provider,
    ResumeRequest, ResumeSpec, Screen, Session, StartRequest, Transcript, Warning, WarningKind,
};
use towpath_store::StoreError;

use super::Shelf;
use super::manifest::{KeptFile, is_compressed};

pub(super) struct WithKept {
    pub(super) inner: Box<dyn Provider>,
    pub(super) shelf: Shelf,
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
        let mut by_id: HashMap<_, Vec<&mut Transcript>> = HashMap::new();
        for transcript in &mut found.transcripts {
            by_id.entry(transcript.id.clone()).or_default().push(transcript);
        }
        let mut copies = Vec::new();
        for (file, copy) in kept_files {
            let Some(identity) = &file.transcript else { continue };
            let mut is_needed = true;
            for original in
                by_id.get_mut(&identity.id).into_iter().flatten().filter(|own| file.is_of(own))
            {
                let is_comparable = is_compressed(&original.path) == file.is_verbatim();
                let size =
                    original.path.metadata().ok().filter(|_| is_comparable).map(|own| own.len());
                original.kept =
                    Some(if size == Some(file.size) { Kept::Current } else { Kept::Behind });
                // A client can leave a few lines of bookkeeping where a deleted transcript was.
                is_needed &= size.is_some_and(|size| size < file.size);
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

    fn composer(&self, screen: &Screen) -> Composer {
        self.inner.composer(screen)
    }

    fn census<'p>(&self, processes: &'p dyn ProcessTable) -> Box<dyn Census + 'p> {
        self.inner.census(processes)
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
