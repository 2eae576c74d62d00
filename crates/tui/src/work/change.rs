//! Changes to a repository, each of which the user has confirmed.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use towpath::documents;
use towpath::merge::{BranchName, Progress, RepoPath, SET_ASIDE_DAYS, Surroundings, SyncOutcome};
use towpath::messages::Note;
use towpath::model::Warning;
use towpath::{Error, Launch, OrderOptions, PrOptions, StartOptions, Target, Towpath};
use towpath_render::progress::{self, HookAnswers, Narrator};
use towpath_render::sheet::{News, Sheet};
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
    Merge {
        delete: bool,
    },
    Sync,
    AbortSync,
    Verify,
    Enqueue,
    Dequeue,
    RunOrder(Vec<BranchName>),
    Undo,
    /// An agent, with this prompt.
    Start(String),
    Remove,
    PullRequest,
    Fetch,
}

impl Change {
    pub(crate) fn new(repository: &Path, kind: ChangeKind, target: Target) -> Self {
        Self { repository: repository.to_owned(), kind, target, is_stopped: Arc::default() }
    }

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
            ChangeKind::Start(_) => "Start".to_owned(),
            ChangeKind::Remove => format!("Remove {branch}"),
            ChangeKind::PullRequest => format!("Pull request for {branch}"),
            ChangeKind::Fetch => "Fetch".to_owned(),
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
        if self.options.is_sample
            && matches!(kind, ChangeKind::Start(_) | ChangeKind::PullRequest | ChangeKind::Fetch)
        {
            sheet.say(style::PLAIN, "The demo starts no agent, and does not use the network.");
            return Ok(Vec::new());
        }
        if matches!(
            kind,
            ChangeKind::Merge { .. }
                | ChangeKind::Sync
                | ChangeKind::RunOrder(_)
                | ChangeKind::Start(_)
                | ChangeKind::PullRequest
        ) {
            towpath.fetch(target, None)?.iter().for_each(|warning| relay.warn(warning));
        }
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
            ChangeKind::Start(ref prompt) => {
                let mut options = StartOptions::default();
                options.prompt = Some(prompt.clone());
                options.launch = Launch::Window(None);
                let done = towpath.start(&options, relay)?;
                sheet.say(
                    style::PLAIN,
                    format!("Started {} on {}. g goes to it.", done.harness, done.created.branch),
                );
                done.warnings
            }
            ChangeKind::Remove => self.remove(&towpath, relay, sheet)?,
            ChangeKind::PullRequest => {
                let done = towpath.pr(target, &PrOptions::default(), relay)?;
                *sheet = outcomes::proposed(&done);
                outcomes::stowaways(&done).iter().for_each(|warning| relay.warn(warning));
                done.problems.iter().for_each(|problem| relay.warn(problem));
                done.warnings
            }
            ChangeKind::Fetch => {
                towpath.fetch(target, Some(true))?;
                towpath
                    .refresh_branches(&|| relay.is_cancelled())?
                    .iter()
                    .for_each(|problem| relay.warn(problem));
                sheet.say(style::PLAIN, "Fetched.");
                Vec::new()
            }
        })
    }

    fn remove(
        &self,
        towpath: &Towpath,
        relay: &Relay<'_>,
        sheet: &mut Sheet,
    ) -> Result<Vec<Warning>, Error> {
        let targets = std::slice::from_ref(&relay.change.target);
        for agent in towpath.plan_removal(targets)?.idle_agents {
            if relay.agrees(&outcomes::closing_question(&agent)) {
                towpath.close_idle_agent(&agent.key())?;
            }
        }
        let plan = towpath.plan_removal(targets)?;
        plan.displaced.iter().for_each(|worktree| relay.warn(&outcomes::displacement(worktree)));
        let losses = Vec::from_iter(plan.branches.iter().flat_map(|removal| &removal.losses));
        let named = Vec::from_iter(losses.iter().map(ToString::to_string)).join("; and ");
        let accepts = !losses.is_empty()
            && losses.iter().all(|loss| loss.can_be_accepted())
            && relay.agrees(&format!(
                "Remove it, although {named}? u takes it back for {SET_ASIDE_DAYS} days."
            ));
        let done = towpath.remove(plan, accepts, relay);
        for removal in &done.branches {
            removal.deleted.iter().for_each(|deleted| {
                sheet.say(style::PLAIN, outcomes::deletion(&self.viewpoint, deleted))
            });
            removal.problem.iter().for_each(|problem| sheet.say(style::BAD, problem));
        }
        Ok(done.warnings)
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
    fn warn(&self, problem: &impl ToString) {
        (self.send)(Message::Progress(News::Warning(problem.to_string())));
    }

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
