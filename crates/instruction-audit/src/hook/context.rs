//! What a transcript shows that the model has.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use towpath_prompt_state::{InstructionRules, Trace};
use towpath_session_model::SessionId;

use super::call::Call;
use super::wording::supplied_in;

/// This keeps the hook quick in a transcript of any size. What it misses is only supplied once more.
const TAIL_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy)]
pub(super) enum Reach {
    Tail,
    Whole,
}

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
    pub(super) fn read(call: &Call, rules: &dyn InstructionRules, reach: Reach) -> Self {
        let mut context = Self::default();
        let mut line = Vec::new();
        let most = if matches!(reach, Reach::Tail) { TAIL_BYTES } else { u64::MAX };
        let Some(Ok(mut tail)) = call.transcript.as_ref().map(|path| tail(path, most)) else {
            return context;
        };
        while tail.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            for trace in rules.traces(&line) {
                match trace {
                    Trace::Launched(files) => context.by_client.extend(files),
                    Trace::Loaded(file) => context.by_client.push(file),
                    Trace::FromHook(text) => context.by_hook.extend(supplied_in(&text)),
                    Trace::Compacted => context.by_client.clear(),
                    Trace::ForkedFrom(parent) => context.parent = parent.parse().ok(),
                }
            }
            line.clear();
        }
        context
    }
}

fn tail(path: &Path, most: u64) -> io::Result<impl BufRead + use<>> {
    let size = Some(path.metadata()?)
        .filter(|metadata| metadata.is_file())
        .ok_or(io::ErrorKind::InvalidInput)?
        .len();
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(size.saturating_sub(most)))?;
    Ok(BufReader::with_capacity(64 << 10, file.take(most)))
}
