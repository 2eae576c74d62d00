//! A harness's store as it would be if nothing that was kept had been deleted.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use towpath_platform::store::StoreError;
use towpath_session_index::Copies;
use towpath_session_model::{Discovery, Kept, Provider, Storage, Transcript, Warning};

use super::KeptStore;
use super::manifest::{KeptFile, TranscriptKey};
use super::marks::begins_alike;

impl KeptStore {
    /// Every kept file of a provider's store, with its session's folder of copies.
    fn kept_files(
        &self,
        provider: &dyn Provider,
        warnings: &mut Vec<Warning>,
    ) -> Vec<(KeptFile, PathBuf)> {
        let mut warn =
            |error: StoreError| warnings.push(error.into_warning("a kept copy cannot be used"));
        let harness = provider.harness();
        let manifests = self.manifests(&harness);
        let mut files = Vec::new();
        for (id, _) in manifests.list().map_err(&mut warn).unwrap_or_default() {
            let Ok(Some(manifest)) = manifests.read(&id).map_err(&mut warn) else { continue };
            if manifest.is_of_other_store(provider.root()) {
                continue;
            }
            let folder = self.folder(&harness, &id);
            files.extend(manifest.files.into_iter().map(|file| (file, folder.clone())));
        }
        files
    }
}

impl Copies for KeptStore {
    fn add_to(&self, found: &mut Discovery, provider: &dyn Provider) {
        let kept_files = self.kept_files(provider, &mut found.warnings);
        if kept_files.is_empty() {
            return;
        }
        let ids: HashSet<_> = kept_files
            .iter()
            .filter_map(|(file, _)| Some(file.transcript.as_ref()?.id.clone()))
            .collect();
        let mut originals: HashMap<_, Vec<&mut Transcript>> = HashMap::new();
        for transcript in
            found.transcripts.iter_mut().filter(|transcript| ids.contains(&transcript.id))
        {
            originals.entry(TranscriptKey::of(transcript)).or_default().push(transcript);
        }

        let mut only_copies = Vec::new();
        for (file, folder) in kept_files {
            let Some((identity, key)) = file.transcript.as_ref().zip(file.key()) else { continue };
            let mut copy = identity.at(file.copy(&folder), &folder);
            let mut is_needed = true;
            for original in originals.get_mut(&key).into_iter().flatten() {
                let is_comparable = original.is_compressed() == file.is_verbatim();
                let version = original.version().ok().filter(|_| is_comparable);
                let is_current = version.is_some_and(|version| file.is_current(&version));
                original.kept = Some(if is_current { Kept::Current } else { Kept::Behind });
                // A client can leave a few lines of bookkeeping where a deleted transcript was.
                is_needed &= original.storage == Storage::Lines
                    && version.is_some_and(|version| version.size() < file.size)
                    && !begins_alike(provider, original, &copy);
            }
            if is_needed {
                copy.kept = Some(Kept::OnlyCopy);
                only_copies.push(copy);
            }
        }
        found.transcripts.extend(only_copies);
    }
}
