//! Finding every transcript and its version, without opening any.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use foldhash::HashMap;
use towpath_platform::parallel;
use towpath_session_model::{Discovery, Provider, Transcript};

use super::{File, Retention, Scan, Scanner};
use crate::cache::Key;
use crate::card;

/// Each takes one call to the system.
const VERSIONS_WORTH_A_THREAD: usize = 64;

impl Scanner<'_> {
    /// What each provider finds.
    pub(super) fn discover(&self) -> Vec<Discovery> {
        let discover = |provider: &dyn Provider| {
            let mut found = provider.discover();
            if let Some(copies) = &self.catalog.copies {
                copies.add_to(&mut found, provider);
            }
            found
        };
        self.catalog.providers().map(discover).collect()
    }

    /// Gives each transcript its version. None has a card yet.
    pub(super) fn look_at(&self, stores: Vec<Discovery>) -> Scan {
        let mut scan = Scan::default();
        scan.files.reserve(stores.iter().map(|found| found.transcripts.len()).sum());
        for (provider, mut found) in stores.into_iter().enumerate() {
            scan.warnings.append(&mut found.warnings);
            scan.unread_databases.push(found.unread_database);
            scan.retentions
                .push(Retention { ordinary: found.retention, desktop: found.desktop_retention });
            if !found.transcripts.is_empty() {
                self.add_files(&mut scan, provider, found.transcripts);
            }
        }
        self.drop_shared_files(&mut scan.files);
        scan
    }

    fn add_files(&self, scan: &mut Scan, provider: usize, transcripts: Vec<Transcript>) {
        let look = |transcript: &Transcript| -> io::Result<_> {
            let version = transcript.version()?;
            let signature = card::signature(&version, self.recipe(provider, transcript));
            Ok((Key::of(&transcript.locator()), version, signature))
        };
        let (looks, order) = parallel::join(
            || parallel::map_in_batches(&transcripts, VERSIONS_WORTH_A_THREAD, look),
            || order_of(&transcripts),
        );
        let mut transcripts = Vec::from_iter(transcripts.into_iter().map(Some));
        for index in order {
            let transcript = transcripts[index].take().expect("each index comes once");
            match looks[index] {
                Ok((key, version, signature)) => scan.files.push(File {
                    provider,
                    transcript,
                    key,
                    version,
                    signature,
                    card: None,
                    has_edits_read: AtomicBool::new(false),
                    digest: OnceLock::new(),
                }),
                Err(ref error) => scan.unreadable(&transcript, error),
            }
        }
    }

    /// Stores that share a database, or link to one folder of transcripts, leave those to the first.
    fn drop_shared_files(&self, files: &mut Vec<File>) {
        let mut first_store = HashMap::default();
        files.retain(|file| {
            if self.catalog.stores_like(file.provider).len() == 1 {
                return true;
            }
            let identity = file.version.file_id().ok_or(file.key);
            *first_store.entry(identity).or_insert(file.provider) == file.provider
        });
    }
}

/// The indexes of transcripts, in the order of their locators.
fn order_of(transcripts: &[Transcript]) -> Vec<usize> {
    let locators = Vec::from_iter(transcripts.iter().map(Transcript::locator));
    let mut order = Vec::from_iter(locators.iter().map(|locator| locator.as_os_str()).zip(0..));
    order.sort_unstable();
    order.into_iter().map(|(_, index)| index).collect()
}
