use std::path::{Path, PathBuf};
use std::sync::Arc;

use proptest::prelude::*;
use towpath_git_evidence::{
    BlamedFile, Changeset, Checkout, CommitFacts, CommitRange, GitError, Located, Recorder,
    RecorderState, Repositories, Trail, Work, WorkRefPatterns,
};
use towpath_session_model::{
    ContextKind, Event, Head, Observer, Receipt, Timestamp, ToolAction, ToolCall, ToolOutcome,
};

/// Every folder is a checkout of its own.
struct Everywhere;

impl Repositories for Everywhere {
    fn locate(&self, folder: &Path) -> Located {
        Located::In(Arc::new(Checkout::new(folder.to_owned(), folder.to_owned(), Head::Detached)))
    }

    fn commits(&self, _: &Path, ids: &[&str]) -> Result<Vec<Option<CommitFacts>>, GitError> {
        Ok(vec![None; ids.len()])
    }

    fn resolve(&self, _: &Path, _: &str) -> Result<Option<String>, GitError> {
        Ok(None)
    }

    fn has_commits(&self, _: &Path, ids: &[&str]) -> Vec<bool> {
        vec![false; ids.len()]
    }

    fn changesets(&self, _: &Path, _: CommitRange<'_>) -> Result<Vec<Changeset>, GitError> {
        Ok(Vec::new())
    }

    fn blame(&self, _: &Path, _: &Path, _: Option<u32>) -> Result<BlamedFile, GitError> {
        Ok(BlamedFile::default())
    }

    fn is_committed(&self, _: &Path, _: &Path) -> Result<bool, GitError> {
        Ok(false)
    }

    fn share_history(&self, _: &Path, _: &Path) -> Option<bool> {
        None
    }
}

#[derive(Clone, Debug)]
struct Operation {
    folder: u8,
    joins_previous: bool,
    outcome: ToolOutcome,
    /// How many later starts its result waits for, then its turn among the results due together.
    delay: (usize, u8),
    is_repeated: bool,
}

fn operation() -> impl Strategy<Value = Operation> {
    let outcome = prop::sample::select(vec![
        ToolOutcome::Succeeded,
        ToolOutcome::Succeeded,
        ToolOutcome::Succeeded,
        ToolOutcome::Failed,
        ToolOutcome::Pending,
    ]);
    (
        0..4_u8,
        prop::bool::weighted(0.2),
        outcome,
        (0..8_usize, any::<u8>()),
        prop::bool::weighted(0.3),
    )
        .prop_map(|(folder, joins_previous, outcome, delay, is_repeated)| Operation {
            folder,
            joins_previous,
            outcome,
            delay,
            is_repeated,
        })
}

/// Plays the operations, saving and reloading the recording wherever `splits` says.
fn record(operations: &[Operation], splits: &[bool], has_times: bool) -> Work {
    let mut steps: Vec<((usize, u16), usize, bool)> = Vec::new();
    for (index, operation) in operations.iter().enumerate() {
        let due = (index + operation.delay.0, 1 + u16::from(operation.delay.1));
        steps.extend([((index, 0), index, true), (due, index, false)]);
        if operation.is_repeated {
            steps.extend([((due.0 + 2, 0), index, true), ((due.0 + 2, 1), index, false)]);
        }
    }
    steps.sort();
    let patterns = WorkRefPatterns::default();
    let mut recorder = Recorder::new(Work::default(), RecorderState::default(), &patterns, true);
    for (step, (_, index, is_start)) in steps.into_iter().enumerate() {
        let operation = &operations[index];
        let id = index.to_string();
        let folder = format!("/r/{}", operation.folder);
        let mut call = ToolCall::new(
            id.as_str().into(),
            "Bash".into(),
            ToolAction::Shell("make".into()),
            folder.as_str().into(),
        );
        call.joins_previous = operation.joins_previous;
        let event = if is_start {
            Event::Call(call)
        } else {
            Event::Receipt(Receipt::new(call.id, operation.outcome, "".into()))
        };
        recorder.observe(has_times.then(|| Timestamp::from_unix_millis(step as i64 / 2)), event);
        if splits[step % splits.len()] {
            let (work, progress) =
                postcard::from_bytes(&postcard::to_stdvec(&recorder.finish()).unwrap()).unwrap();
            recorder = Recorder::new(work, progress, &patterns, true);
        }
    }
    recorder.finish().0
}

proptest! {
    #![proptest_config(towpath_testkit::seeded(1000))]

    #[test]
    fn the_last_to_start_is_current_whatever_the_order_of_results(
        operations in prop::collection::vec(operation(), 1..9),
        splits in prop::collection::vec(any::<bool>(), 1..12),
        has_times: bool,
    ) {
        let work = record(&operations, &splits, has_times);
        prop_assert_eq!(&work, &record(&operations, &[false], has_times));

        let groups: Vec<&[Operation]> = operations.chunk_by(|_, next| next.joins_previous).collect();
        let has_succeeded = |operation: &&Operation| operation.outcome == ToolOutcome::Succeeded;
        let newest = groups.iter().rposition(|group| group.iter().any(|operation| has_succeeded(&operation)));
        let mut expected: Vec<PathBuf> =
            newest.iter().flat_map(|&newest| groups[newest]).filter(has_succeeded).map(|operation| format!("/r/{}", operation.folder).into()).collect();
        expected.sort();
        expected.dedup();
        let kind = match expected.len() {
            0 => ContextKind::LaunchWorkspace,
            1 if newest == Some(groups.len() - 1) => ContextKind::Checkout,
            1 => ContextKind::LocationUnknown,
            _ => ContextKind::SeveralWorkspaces,
        };

        let session = crate::session();
        let parts = [&work];
        let mut context = Trail::new(&session, &parts, None, &Everywhere).context().clone();
        context.workspaces.sort();
        prop_assert_eq!((context.kind, context.workspaces), (kind, expected));
    }
}
