//! What the end of a transcript shows that the model has.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use towpath_session_model::{InstructionRules, SessionId, Trace};

use super::wording::supplied_in;

/// This keeps the hook quick in a transcript of any size. What it misses is only supplied once more.
const TAIL_BYTES: u64 = 4 << 20;

#[derive(Default)]
pub(super) struct Context {
    /// The files that the client has loaded since the last compaction.
    pub(super) by_client: Vec<PathBuf>,
    /// The files that this hook has supplied, to this session or to one that it is a copy of.
    pub(super) by_hook: Vec<PathBuf>,
    pub(super) parent: Option<SessionId>,
}

impl Context {
    /// A transcript that cannot be read shows nothing.
    pub(super) fn read(transcript: Option<&Path>, rules: &dyn InstructionRules) -> Self {
        let (mut context, tail) =
            (Self::default(), transcript.and_then(|path| tail(path).ok()).unwrap_or_default());
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &tail).chain([tail.len()]) {
            for trace in rules.traces(&tail[start..end]) {
                match trace {
                    Trace::Launched(files) => context.by_client.extend(files),
                    Trace::Loaded(file) => context.by_client.push(file),
                    Trace::FromHook(text) => context.by_hook.extend(supplied_in(&text)),
                    Trace::Compacted => context.by_client.clear(),
                    Trace::ForkedFrom(parent) => context.parent = Some(parent),
                    _ => {}
                }
            }
            start = end + 1;
        }
        context
    }
}

fn tail(path: &Path) -> io::Result<Vec<u8>> {
    let size = Some(path.metadata()?)
        .filter(|own| own.is_file())
        .ok_or(io::ErrorKind::InvalidInput)?
        .len();
    let (mut file, mut bytes) =
        (File::open(path)?, Vec::with_capacity(size.min(TAIL_BYTES) as usize));
    file.seek(SeekFrom::Start(size.saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes).map(|_| bytes)
}
