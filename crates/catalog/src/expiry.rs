//! Which sessions the harness is about to delete, and whether anything would be lost.

use std::time::Duration;

use towpath_session_model::{Kept, Timestamp};

use crate::Snapshot;
use crate::roster::Group;

const NOTICE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub(crate) struct Expiry {
    pub(crate) kept: Option<Kept>,
    pub(crate) at: Option<Timestamp>,
    /// Whether that is soon, and no copy has all of the session.
    pub(crate) is_near: bool,
}

pub(crate) fn assess(snapshot: &Snapshot<'_>, group: &Group) -> Expiry {
    let mains = || group.mains.iter().map(|&index| &snapshot.files[index]);
    let copies = || group.files().map(|index| snapshot.files[index].transcript.kept);
    if mains().any(|file| file.transcript.kept == Some(Kept::OnlyCopy)) {
        return Expiry { kept: Some(Kept::OnlyCopy), at: None, is_near: false };
    }
    let is_whole = copies().all(|copy| copy.is_some_and(|copy| copy != Kept::Behind));
    let kept = copies().any(|copy| copy.is_some()).then_some(if is_whole {
        Kept::Current
    } else {
        Kept::Behind
    });
    // The harness goes by the file's time, which merely opening a session moves.
    let written = mains().map(|file| file.stamp.modified_at()).min();
    let at = written
        .zip(snapshot.retentions[group.provider])
        .map(|(written, period)| written.plus(period));
    Expiry {
        kept,
        at,
        is_near: !is_whole && at.is_some_and(|end| end <= snapshot.now.plus(NOTICE)),
    }
}
