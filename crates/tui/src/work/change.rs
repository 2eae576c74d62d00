//! Changes to a repository, each of which the user has confirmed.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use towpath::documents;
use towpath::merge::{BranchName, Progress, RepoPath, Surroundings, SyncOutcome};
use towpath::messages::Note;
use towpath::model::Warning;
use towpath::{Error, OrderOptions, Target};
use towpath_render::progress::{self, HookAnswers, Narrator};
use towpath_render::sheet::Sheet;
use towpath_render::text::some_of;
use towpath_render::{Viewpoint, order, outcomes, style};

use super::{Outbox, Worker};
use crate::message::Message;

/// A hook's question is declined after this long.
const PATIENCE: Duration = Duration::from_secs(5 * 60);

pub(crate) struct Change {
    pub(crate) repository: PathBuf,
    pub(crate) kind: ChangeKind,
    /// Without one, it is about the whole repository.
    pub(crate) target: Target,
    pub(crate) is_stopped: Arc<AtomicBool>,
}

pub(crate) enum ChangeKind {
    Merge { delete: bool },
    Sync,
    AbortSync,
    Verify,
    Enqueue,
    Dequeue,
    RunOrder(Vec<BranchName>),
    Undo,
}

impl Change {
    pub(crate) fn title(&self) -> String {
        let branch = self.target.name.as_deref().unwrap_or_default();
        match self.kind {
            ChangeKind::Merge { .. } => format!("Merge {branch}"),
            ChangeKind::Sync => format!("Sync {branch}"),
            ChangeKind::AbortSync => format!("Give up the sync of {branch}"),
            ChangeKind::Verify => format!("Verify {branch}"),
            ChangeKind::Enqueue | ChangeKind::Dequeue | ChangeKind::RunOrder(_) => {
                "Land order".to_owned()
            }
            ChangeKind::Undo => "Undo".to_owned(),
        }
    }
}

impl Worker {
    pub(super) fn make(&self, change: &Change, send: Outbox<'_>) -> Sheet {
        let relay = Relay {
            change,
            viewpoint: &self.viewpoint,
            narrator: Mutex::default(),
            hook_answers: HookAnswers::default(),
            send,
        };
        let mut sheet = Sheet::default();
        match self.try_to_make(&relay, &mut sheet) {
            Ok(warnings) => {
                warnings.iter().for_each(|warning| sheet.say(style::ATTENTION, warning.to_string()))
            }
            Err(error) => error.to_string().lines().for_each(|line| sheet.say(style::BAD, line)),
        }
        sheet
    }

    fn try_to_make(&self, relay: &Relay<'_>, sheet: &mut Sheet) -> Result<Vec<Warning>, Error> {
        let Change { repository, kind, target, .. } = relay.change;
        let towpath = self.towpath.in_folder(repository);
        let branch = target.name.clone().unwrap_or_default();
        Ok(match *kind {
            ChangeKind::Merge { delete } => {
                let done = towpath.merge(target, delete, relay)?;
                done.notes.iter().for_each(|note| relay.tell(note));
                *sheet = outcomes::merged(&self.viewpoint, &done);
                let refusals = done.blockers.iter().map(|blocker| format!("Not merged: {blocker}"));
                refusals.chain(done.not_deleted).for_each(|refusal| sheet.say(style::BAD, refusal));
                done.warnings
            }
            ChangeKind::Sync => synced(towpath.sync(target, relay)?, relay, sheet),
            ChangeKind::AbortSync => synced(towpath.abort_sync(target, relay)?, relay, sheet),
            ChangeKind::Verify => {
                let done = towpath.verify(target, None, relay)?;
                *sheet = outcomes::verified(&self.viewpoint, &done.verified);
                done.warnings
            }
            ChangeKind::Enqueue => {
                let order = towpath.add_to_land_order(std::slice::from_ref(target))?;
                sheet.say(style::PLAIN, format!("Added {branch}. L runs the order."));
                order.warnings
            }
            ChangeKind::Dequeue => {
                let order = towpath.remove_from_land_order(std::slice::from_ref(&branch))?;
                sheet.say(style::PLAIN, format!("Took {branch} out."));
                order.warnings
            }
            ChangeKind::RunOrder(ref agreed) => {
                let mut options = OrderOptions::default();
                options.only = Some(agreed.clone());
                let done = towpath.run_land_order(&options, relay, &|note| relay.tell(note))?;
                sheet.say(style::PLAIN, order::summary(&done));
                done.report
                    .entries
                    .iter()
                    .for_each(|entry| sheet.say(style::ATTENTION, order::why_left(entry)));
                done.warnings
            }
            ChangeKind::Undo => {
                let done = towpath.undo(relay)?;
                *sheet = outcomes::undone(&done);
                done.warnings
            }
        })
    }
}

fn synced(done: documents::Sync, relay: &Relay<'_>, sheet: &mut Sheet) -> Vec<Warning> {
    done.notes.iter().for_each(|note| relay.tell(note));
    *sheet = outcomes::synced(&done.synced);
    if done.synced.outcome == SyncOutcome::Conflicts {
        let files = some_of(&done.synced.conflicts);
        sheet.say(style::BAD, format!("Sync unresolved in {files}. Have it resolved and committed in the worktree, or give it up with a."));
    }
    done.warnings
}

/// Carries a change's progress and questions to the screen.
struct Relay<'a> {
    change: &'a Change,
    viewpoint: &'a Viewpoint,
    narrator: Mutex<Narrator>,
    hook_answers: HookAnswers,
    send: Outbox<'a>,
}

impl Relay<'_> {
    fn tell(&self, note: &Note) {
        (self.send)(Message::Progress(progress::of_note(note)));
    }
}

impl Surroundings for Relay<'_> {
    fn report(&self, progress: Progress<'_>) {
        let news = self
            .narrator
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .tell(self.viewpoint, progress);
        news.into_iter().map(Message::Progress).for_each(self.send);
    }

    fn is_cancelled(&self) -> bool {
        self.change.is_stopped.load(Ordering::Relaxed)
    }

    fn agrees(&self, question: &str) -> bool {
        let (reply, answer) = mpsc::channel();
        (self.send)(Message::Question(question.to_owned(), reply));
        answer.recv_timeout(PATIENCE).unwrap_or(false)
    }

    fn trusts_hooks(&self, changed: &[RepoPath]) -> bool {
        let ask = || {
            self.agrees(&format!(
                "The branch has changed {}. Run the hooks as the branch has them?",
                some_of(changed)
            ))
        };
        !matches!(self.change.kind, ChangeKind::RunOrder(_))
            && self.hook_answers.get_or_ask(changed, ask)
    }
}
