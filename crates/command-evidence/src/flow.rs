//! Following a script's control flow, with two questions kept apart.
//!
//! *Where* is the shell if a command is reached? That flows forwards, as a [`Place`] for each of
//! success and failure. *Was* the command reached, and did it succeed? That flows backwards from
//! the script's own success, as a [`Proof`]. A location needs both.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::programs::{self, Program};
use crate::syntax::{Chain, Command, Condition, List, Pipeline, Simple};
use crate::{Effects, FileRead, GitAction, PullRequestCall, resolve, wrappers};

/// None if the script does something that this cannot follow.
pub(crate) fn follow(
    script: &List<'_>,
    base: Option<&Path>,
    home: Option<&str>,
) -> Option<Effects> {
    let mut flow = Flow { home, ..Flow::default() };
    flow.list(script, Place::from(resolve(base, "")), Proof::Succeeded)?;
    let Flow { mut effects, idle_location, .. } = flow;
    if effects.locations.is_empty() && !effects.has_unknown_location {
        effects.has_unknown_location = idle_location.is_none();
        effects.locations.extend(idle_location);
    }
    Some(effects)
}

#[derive(Clone, PartialEq)]
enum Place {
    Unreachable,
    At(Rc<Path>),
    Unknown,
}

impl From<Option<PathBuf>> for Place {
    fn from(folder: Option<PathBuf>) -> Self {
        folder.map_or(Self::Unknown, |folder| Self::At(folder.into()))
    }
}

impl Place {
    fn folder(&self) -> Option<&Path> {
        match self {
            Self::At(folder) => Some(folder),
            _ => None,
        }
    }

    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unreachable, place) | (place, Self::Unreachable) => place,
            (left, right) if left == right => left,
            _ => Self::Unknown,
        }
    }
}

/// Where the shell is after a command.
struct After {
    success: Place,
    failure: Place,
}

impl After {
    fn still(place: Place) -> Self {
        Self { success: place.clone(), failure: place }
    }

    fn either(self) -> Place {
        self.success.or(self.failure)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Proof {
    /// It reads a pipe. Wherever it runs, the work was done by the command before it.
    Consumer,
    Nothing,
    Ran,
    Succeeded,
}

#[derive(Default)]
struct Flow<'h> {
    home: Option<&'h str>,
    effects: Effects,
    /// Where a `cd` or an `echo` left the shell, which counts only if nothing else ran.
    idle_location: Option<PathBuf>,
    /// How many `exit`s have been passed in the current shell.
    exits: u32,
    /// False while the current shell is known to have succeeded, so that none of its `exit`s ran.
    may_have_exited: bool,
}

impl Flow<'_> {
    fn list(&mut self, list: &List<'_>, mut place: Place, proof: Proof) -> Option<After> {
        let (last, earlier) = list.0.split_last()?;
        for chain in earlier {
            let after = self.chain(chain, place, proof.min(Proof::Ran))?;
            place = after.either();
        }
        self.chain(last, place, proof)
    }

    fn chain(&mut self, chain: &Chain<'_>, place: Place, proof: Proof) -> Option<After> {
        let mut after = After::still(place);
        for ((condition, pipeline), proof) in chain.iter().zip(self.proofs(chain, proof)) {
            let is_guard = *condition == Condition::AfterFailure;
            after = match condition {
                Condition::AfterFailure => {
                    let next = self.pipeline(pipeline, after.failure, proof, is_guard)?;
                    After { success: after.success.or(next.success), failure: next.failure }
                }
                Condition::AfterSuccess => {
                    let next = self.pipeline(pipeline, after.success, proof, is_guard)?;
                    After { success: next.success, failure: after.failure.or(next.failure) }
                }
                Condition::Always => self.pipeline(pipeline, after.success, proof, is_guard)?,
            };
        }
        Some(after)
    }

    /// What is proven of each pipeline in a chain, working back from what is proven of the whole.
    fn proofs(&self, chain: &Chain<'_>, whole: Proof) -> Vec<Proof> {
        let mut proofs = vec![whole.min(Proof::Nothing); chain.len()];
        let mut of_prefix = whole;
        for (index, (condition, pipeline)) in chain.iter().enumerate().rev() {
            match condition {
                Condition::Always => proofs[index] = of_prefix,
                Condition::AfterSuccess if of_prefix == Proof::Succeeded => {
                    proofs[index] = of_prefix
                }
                Condition::AfterSuccess => {}
                // The shell did not exit, so what came before `|| exit` succeeded.
                Condition::AfterFailure
                    if of_prefix >= Proof::Ran
                        && !self.may_have_exited
                        && always_exits(pipeline) =>
                {
                    of_prefix = Proof::Succeeded;
                }
                Condition::AfterFailure => of_prefix = of_prefix.min(Proof::Ran),
            }
        }
        proofs
    }

    fn pipeline(
        &mut self,
        pipeline: &Pipeline<'_>,
        place: Place,
        proof: Proof,
        is_guard: bool,
    ) -> Option<After> {
        let proof =
            if self.may_have_exited && self.exits > 0 { proof.min(Proof::Nothing) } else { proof };
        let (first, consumers) = pipeline.split_first()?;
        if consumers.is_empty() {
            return self.command(first, place, proof, is_guard);
        }
        self.in_subshell(proof.min(Proof::Ran), |flow, proof| {
            flow.command(first, place.clone(), proof, false)
        })?;
        let mut after = place.clone();
        for consumer in consumers {
            // zsh runs the last command of a pipeline in the shell itself, and bash does not.
            let moved = self.in_subshell(Proof::Consumer, |flow, proof| {
                flow.command(consumer, place.clone(), proof, false)
            })?;
            after = if moved.either() == place { place.clone() } else { Place::Unknown };
        }
        if let Some(Command::Simple(last)) = consumers.last().filter(|_| proof == Proof::Succeeded)
        {
            self.mark_last_create(
                programs::classify(last, self.home)
                    .is_some_and(|program| matches!(program, Program::PullRequest(_))),
            );
        }
        Some(After::still(after))
    }

    fn in_subshell(
        &mut self,
        proof: Proof,
        run: impl FnOnce(&mut Self, Proof) -> Option<After>,
    ) -> Option<After> {
        let outer = (self.exits, self.may_have_exited);
        self.exits = 0;
        self.may_have_exited = proof != Proof::Succeeded;
        let after = run(self, proof);
        (self.exits, self.may_have_exited) = outer;
        after
    }

    fn command(
        &mut self,
        command: &Command<'_>,
        place: Place,
        proof: Proof,
        is_guard: bool,
    ) -> Option<After> {
        match command {
            Command::Simple(simple) => self.simple(simple, place, proof, is_guard),
            Command::Group(list) => self.list(list, place, proof),
            Command::Subshell(list) => {
                self.in_subshell(proof, |flow, proof| flow.list(list, place.clone(), proof))?;
                Some(After::still(place))
            }
        }
    }

    fn simple(
        &mut self,
        command: &Simple<'_>,
        place: Place,
        proof: Proof,
        is_guard: bool,
    ) -> Option<After> {
        let program = programs::classify(command, self.home)?;
        self.mark_last_create(false);
        let has_succeeded = proof == Proof::Succeeded;
        wrappers::add_substituted(&command.assignments, &mut self.effects);
        match program {
            Program::ChangeFolder(target) => {
                let moved = match &place {
                    Place::Unreachable => Place::Unreachable,
                    _ => resolve(place.folder(), &*target).into(),
                };
                self.idle_location = moved.folder().filter(|_| has_succeeded).map(Path::to_owned);
                // When success is proven, the way through failure is one that was not taken.
                let failure = if has_succeeded { Place::Unreachable } else { place };
                return Some(After { success: moved, failure });
            }
            // A bare `exit` repeats the last status, which is a failure only right after `||`.
            Program::Exit { is_failure } if !is_failure && !is_guard => return None,
            Program::Exit { .. } => {
                self.exits += 1;
                return Some(After::still(Place::Unreachable));
            }
            Program::Idle if proof >= Proof::Ran => {
                self.idle_location = place.folder().map(Path::to_owned)
            }
            Program::Idle => {}
            Program::Git { moves, mut call } => {
                call.folder =
                    moves.iter().fold(place.folder().map(Path::to_owned), |folder, step| {
                        resolve(folder.as_deref(), &**step)
                    });
                call.is_proven = has_succeeded;
                // Git runs even if the folder given with `-C` is missing, and then fails.
                let is_there = has_succeeded || call.folder.as_deref() == place.folder();
                self.claim(call.folder.as_deref().filter(|_| is_there), proof);
                self.effects.may_hide_commits |= call.action == GitAction::Alias;
                self.effects.git_calls.push(call);
            }
            Program::PullRequest(mut call) => {
                if let PullRequestCall::Create { is_proven, .. } = &mut call {
                    *is_proven = has_succeeded;
                }
                self.claim(place.folder(), proof);
                self.effects.pull_request_calls.push(call);
                self.mark_last_create(has_succeeded);
            }
            Program::Reader(files) => {
                self.claim(place.folder(), proof);
                if has_succeeded || (proof == Proof::Ran && !command.hides_errors) {
                    let paths = files.iter().filter_map(|file| resolve(place.folder(), &**file));
                    self.effects
                        .reads
                        .extend(paths.map(|path| FileRead { path, is_proven: has_succeeded }));
                }
            }
            Program::Other => {
                self.claim(place.folder(), proof);
                wrappers::add_calls(&command.words, &mut self.effects);
            }
        }
        Some(After::still(place))
    }

    fn mark_last_create(&mut self, is_still_last: bool) {
        let mut calls = self.effects.pull_request_calls.iter_mut();
        if let Some(PullRequestCall::Create { is_last, .. }) = calls.next_back() {
            *is_last = is_still_last;
        }
    }

    fn claim(&mut self, folder: Option<&Path>, proof: Proof) {
        let is_known =
            folder.is_some_and(|folder| self.effects.locations.iter().any(|known| known == folder));
        match (folder, proof) {
            _ if is_known => {}
            (_, Proof::Consumer) => {}
            (Some(folder), Proof::Ran | Proof::Succeeded) => {
                self.effects.locations.push(folder.to_owned())
            }
            _ => self.effects.has_unknown_location = true,
        }
    }
}

/// Whether this is `exit`, or a group that ends in one.
fn always_exits(pipeline: &Pipeline<'_>) -> bool {
    match &pipeline[..] {
        [Command::Simple(command)] => {
            matches!(programs::classify(command, None), Some(Program::Exit { .. }))
        }
        [Command::Group(List(chains))] => {
            matches!(chains.last().map(Vec::as_slice), Some([(_, last)]) if always_exits(last))
        }
        _ => false,
    }
}
