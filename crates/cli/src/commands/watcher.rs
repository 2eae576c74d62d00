//! Telling the user how long work is going, and asking what it needs.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use towpath::merge::{Progress, RepoPath, Surroundings};
use towpath_render::progress::{HookAnswers, Narrator};
use towpath_render::sheet::News;

use crate::context::Context;
use crate::interrupt::Interrupt;
use crate::output;

/// A hook's question is declined after this long.
const PATIENCE: Duration = Duration::from_secs(5 * 60);

pub(super) struct Watcher<'c> {
    context: &'c Context,
    interrupt: Interrupt,
    consent: Consent,
    only_warns: bool,
    narrator: Mutex<Narrator>,
    hook_answers: HookAnswers,
}

/// Whether hooks that a branch has changed may run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Consent {
    Given,
    Asked,
    Withheld,
}

impl Consent {
    pub(super) fn given_or(is_given: bool, otherwise: Self) -> Self {
        if is_given { Self::Given } else { otherwise }
    }
}

impl<'c> Watcher<'c> {
    /// From here on, Ctrl-C stops only what can stop without leaving anything half done.
    pub(super) fn new(context: &'c Context) -> Self {
        Self {
            context,
            interrupt: Interrupt::catch(),
            consent: Consent::Withheld,
            only_warns: false,
            narrator: Mutex::default(),
            hook_answers: HookAnswers::default(),
        }
    }

    pub(super) fn with_consent(self, consent: Consent) -> Self {
        Self { consent, ..self }
    }

    pub(super) fn only_warning(self) -> Self {
        Self { only_warns: true, ..self }
    }
}

impl Surroundings for Watcher<'_> {
    fn report(&self, progress: Progress<'_>) {
        let mut narrator = self.narrator.lock().unwrap_or_else(PoisonError::into_inner);
        // With no output of the hook's to be seen, its last line has to explain the failure.
        let last_words = match progress {
            Progress::HookFailed(hook) if self.only_warns => hook.output.lines().next_back(),
            _ => None,
        };
        for news in narrator.tell(&self.context.viewpoint, progress) {
            match (news, last_words) {
                (News::Step(_), _) if self.only_warns => {}
                (News::Warning(problem), Some(line)) => {
                    output::warning(format!("{problem}: {line}"))
                }
                (news, _) => output::news(&news),
            }
        }
    }

    fn is_cancelled(&self) -> bool {
        self.interrupt.has_come()
    }

    fn agrees(&self, question: &str) -> bool {
        let is_attended = io::stdin().is_terminal() && !self.only_warns;
        if !is_attended && !self.only_warns {
            output::progress(format!(
                "  {question} Declined, since there is no terminal to ask on"
            ));
        }
        is_attended && output::confirm_within(question, Some(PATIENCE))
    }

    fn trusts_hooks(&self, changed: &[RepoPath]) -> bool {
        let ask = || {
            changed
                .iter()
                .for_each(|file| output::warning(format!("the branch has changed {file}")));
            output::confirm("Run the hooks as the branch has them?")
        };
        self.consent == Consent::Given
            || (self.consent == Consent::Asked
                && io::stdin().is_terminal()
                && self.hook_answers.get_or_ask(changed, ask))
    }
}
