//! Ordering, and the reading of real repositories.

mod order;
mod repositories;

use std::path::Path;

use towpath_git_evidence::{Recorder, RecorderState, Work, WorkRefPatterns};
use towpath_session_model::{
    Event, Harness, Observer, Receipt, Session, Timestamp, ToolAction, ToolCall, ToolOutcome,
};

fn session() -> Session {
    Session::new(Harness::new("claude"), "e721".parse().unwrap())
}

/// The work of one `make` that succeeded in `folder` at `when`.
fn work_in(folder: &Path, when: &str) -> Work {
    let patterns = WorkRefPatterns::default();
    let mut recorder = Recorder::new(Work::default(), RecorderState::default(), &patterns, true);
    let at: Option<Timestamp> = Some(when.parse().unwrap());
    let call = ToolCall::new(
        "1".into(),
        "Bash".into(),
        ToolAction::Shell("make".into()),
        folder.to_str().unwrap().into(),
    );
    recorder.observe(at, Event::Call(call));
    recorder.observe(at, Event::Receipt(Receipt::new(call.id, ToolOutcome::Succeeded, "".into())));
    recorder.finish().0
}
