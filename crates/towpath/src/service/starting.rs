//! Starting a session in a worktree of its own.

use serde::Deserialize;
use towpath_agent_messages::{BriefSetting, TrayError, first_message};
use towpath_merge_engine::{
    AgentIds, BranchName, Created, HookEvent, NewWorktree, Repository, Surroundings, Unattended,
};
use towpath_platform::tmux::SessionName;
use towpath_session_model::{Harness, Provider, ResumeSpec, StartRequest, Warning, WarningKind};
use towpath_session_restore::{
    ArgumentSources, LaunchError, TurnHook, WORKTREE_VARIABLE, ready_hook,
};

use super::Towpath;
use super::agents::WithSessions;
use super::targets::{Found, Target};
use crate::Error;
use crate::documents::{SCHEMA_VERSION, Start};

/// The session to start. The default is the configured harness on a new branch from the default one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StartOptions {
    /// Its branch is this after the configured prefix, `towpath/` by default. The default is made from the prompt.
    pub name: Option<String>,
    /// Instead of a new branch, one that is there already.
    pub existing: Option<ExistingBranch>,
    /// The default is the configured one, else the first that is installed.
    pub harness: Option<Harness>,
    /// The branch to start from and to land on.
    pub base: Option<String>,
    /// Instead of a base, a session, branch or worktree whose branch is the base.
    pub from: Option<String>,
    /// Whether its first message begins with a brief of the session that `from` names.
    pub with_brief: bool,
    /// Its first message.
    pub prompt: Option<String>,
    /// Whether the tray goes before that. Unless the launch is only described, it is then emptied.
    pub with_tray: bool,
    /// Whether to commit its work after each turn. The default is as configured.
    pub commits_turns: Option<bool>,
    /// More arguments for the harness.
    pub arguments: Vec<String>,
    /// Who runs the harness.
    pub launch: Launch,
}

/// A branch to go on with.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExistingBranch {
    /// A local one, or a remote one as it was last fetched.
    Named(String),
    /// That of a pull request, which is fetched.
    #[cfg(feature = "github")]
    OfPullRequest {
        /// Its number in the environment's repository, `owner/name#number` or URL.
        name: String,
        /// The user's consent to its agent settings, hooks and instructions, if it is someone else's.
        trusts: bool,
    },
}

/// Who runs a new session's harness.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Launch {
    /// The caller, straight away.
    #[default]
    Here,
    /// Perhaps nobody, so it need not be installed.
    Described,
    /// Towpath, in a new window: of this tmux session, else the caller's, else `towpath`.
    Window(Option<SessionName>),
}

/// What a harness gives a hook.
#[derive(Default, Deserialize)]
struct HookInput {
    session_id: Option<String>,
    turn_id: Option<String>,
    prompt_id: Option<String>,
}

impl Towpath {
    /// Makes a branch and a worktree, runs the `session-created` hooks, and says how to start a
    /// harness there. Nothing is made unless the harness and the message will do.
    pub fn start(
        &self,
        options: &StartOptions,
        surroundings: &dyn Surroundings,
    ) -> Result<Start, Error> {
        let fork =
            options.from.as_ref().map(|from| self.find_target(&Target::named(from))).transpose()?;
        let repository = fork.as_ref().map_or_else(
            || self.repository(self.environment.cwd()),
            |fork| Ok(fork.repository.clone()),
        )?;
        let forked_harness = || {
            Some(self.look(|snapshot, _| snapshot.session(options.from.as_ref()?).ok())?.harness)
        };
        let harness =
            options.harness.clone().or_else(|| fork.as_ref().and_then(|_| forked_harness()));
        let provider =
            self.harness_to_start(harness.as_ref(), options.launch == Launch::Described)?;
        if matches!(options.launch, Launch::Window(_)) {
            self.launcher.tmux()?;
        }
        let tray = self.tray_of(&repository);
        let items = if options.with_tray { tray.items()? } else { Vec::new() };
        if options.with_tray && items.is_empty() {
            return Err(TrayError::Empty.into());
        }
        let mut message = first_message(&items, options.prompt.as_deref())?;
        if let Some(from) = options.from.as_ref().filter(|_| options.with_brief) {
            let (_, brief) = self.brief(
                from,
                BriefSetting { is_new_worktree: true, has_request: !message.is_empty() },
            )?;
            message = first_message(&[], Some(format!("{brief}\n{message}").trim_end()))?;
        }

        let mut request = self.start_request(provider, &repository, message, options)?;
        let mut warnings = self.config_warnings.clone();
        warnings.extend(drop_hooks_unless_taken(provider, &mut request, &repository)?);
        if provider.start(&request).is_none() {
            return Err(LaunchError::HooksOverridden { harness: provider.harness() }.into());
        }

        #[cfg(feature = "github")]
        let mut pull = None;
        let mut new = match (&options.existing, &options.name) {
            (Some(ExistingBranch::Named(name)), _) => NewWorktree::existing(name),
            #[cfg(feature = "github")]
            (Some(ExistingBranch::OfPullRequest { name, trusts }), _) => {
                let (new, found) = self.worktree_for_pull_named(&repository, name, *trusts)?;
                pull = Some(found);
                new
            }
            (None, Some(name)) => NewWorktree::named(name),
            (None, None) => NewWorktree::named_after(options.prompt.as_deref().unwrap_or_default()),
        };
        new.base = fork
            .as_ref()
            .map(|fork| fork.request.branch.clone())
            .or(options.base.clone().map(BranchName::from))
            .or(new.base);
        let surroundings = WithSessions::new(self, &repository, surroundings);
        let created =
            repository.create_with(&self.as_configured(new), &surroundings, &mut |created| {
                request.cwd.clone_from(&created.worktree);
                let command = self.start_command(provider, &request, created);
                warnings.extend(self.open_sessions.record_start(provider, &command, self.now()));
            })?;
        #[cfg(feature = "github")]
        if let Some(pull) = pull.filter(|pull| {
            repository.branch_has(&created.branch, &pull.head_commit).is_ok_and(|has| !has)
        }) {
            let message = format!(
                "{} has commits that this worktree lacks; `git pull` there brings them in",
                pull.name
            );
            warnings.push(Warning::new(WarningKind::Git, &created.worktree, message));
        }
        let command = self.start_command(provider, &request, &created);
        let pane = match &options.launch {
            Launch::Window(name) => {
                Some(self.launcher.start_in_window(&command, &created.name, name.clone())?)
            }
            _ => None,
        };
        if options.with_tray && options.launch != Launch::Described {
            tray.clear(&items)?;
        }
        let uncommitted = |Found { repository, request, .. }| {
            Some(repository.status(&request, &Unattended).ok()?.uncommitted.len())
        };
        Ok(Start {
            schema_version: SCHEMA_VERSION,
            created,
            harness: provider.harness(),
            command,
            pane,
            left_behind: fork.and_then(uncommitted).unwrap_or_default(),
            warnings,
        })
    }

    /// Does what a harness that [`start`](Self::start) set up calls for: the commit if `commits`, and
    /// then the event's hooks. `input` is the JSON that the harness gave.
    pub fn on_session_event(
        &self,
        event: HookEvent,
        commits: bool,
        input: &[u8],
        surroundings: &dyn Surroundings,
    ) -> Result<bool, Error> {
        let Some(worktree) = self
            .environment
            .path(WORKTREE_VARIABLE)
            .filter(|worktree| worktree.join(".git").exists())
        else {
            return Ok(true);
        };
        let repository = self.repository(&worktree)?;
        let input = serde_json::from_slice::<HookInput>(input).unwrap_or_default();
        if commits {
            repository.commit_turn(surroundings)?;
        }
        let mut ids = AgentIds::default();
        ids.session = input.session_id;
        ids.turn = input.turn_id.or(input.prompt_id);
        Ok(!repository.has_hooks(event)?
            || repository.announce(event, &ids, surroundings)?.iter().all(|hook| hook.passed))
    }

    pub(super) fn as_configured(&self, mut new: NewWorktree) -> NewWorktree {
        new.parent = self.config.start.worktrees.clone().unwrap_or(new.parent);
        new.prefix = self.config.start.branch_prefix.clone().unwrap_or(new.prefix);
        new
    }

    /// The `chosen` harness, else the configured one, else the first that is installed.
    pub(super) fn harness_to_start(
        &self,
        chosen: Option<&Harness>,
        is_only_described: bool,
    ) -> Result<&dyn Provider, LaunchError> {
        self.launcher.harness_to_start(
            &self.catalog,
            chosen.or(self.config.start.harness.as_ref()),
            is_only_described,
        )
    }

    /// A harness is given a hook only if that has something to do.
    fn start_request(
        &self,
        provider: &dyn Provider,
        repository: &Repository,
        message: String,
        options: &StartOptions,
    ) -> Result<StartRequest, Error> {
        let sources = ArgumentSources {
            defaults: self.config.harness.arguments.of(&provider.harness()),
            given: &options.arguments,
            ..ArgumentSources::default()
        };
        let turn_hook = if options.commits_turns.unwrap_or(self.config.start.commit_turns) {
            Some(TurnHook::Commit)
        } else {
            repository.has_hooks(HookEvent::Turn)?.then_some(TurnHook::Announce)
        };
        let mut request = StartRequest::default();
        request.prompt = Some(message).filter(|message| !message.trim().is_empty());
        request.arguments = sources.combine(provider, self.environment.cwd()).arguments;
        request.on_ready = repository.has_hooks(HookEvent::Ready)?.then(ready_hook);
        request.on_turn_end = turn_hook.map(TurnHook::command);
        Ok(request)
    }

    fn start_command(
        &self,
        provider: &dyn Provider,
        request: &StartRequest,
        created: &Created,
    ) -> ResumeSpec {
        let mut command = provider.start(request).expect("it took the request in another folder");
        command.env.extend(created.values.clone());
        if request.on_ready.is_some() || request.on_turn_end.is_some() {
            command.env.extend(self.launcher.hook_variables(&created.worktree));
        }
        command
    }
}

/// A repository's hooks do not keep a harness that cannot call them from starting. Turn commits do.
fn drop_hooks_unless_taken(
    provider: &dyn Provider,
    request: &mut StartRequest,
    repository: &Repository,
) -> Result<Option<Warning>, LaunchError> {
    if provider.abilities().takes_hooks {
        return Ok(None);
    }
    let harness = provider.harness();
    if request.on_turn_end == Some(TurnHook::Commit.command()) {
        return Err(LaunchError::NoHooks { harness });
    }
    let dropped = request.on_ready.take().or(request.on_turn_end.take());
    let message = format!(
        "{harness} cannot be given a hook, so `session-ready` and `session-turn` hooks will not run"
    );
    Ok(dropped.map(|_| Warning::new(WarningKind::Config, repository.folder(), message)))
}
