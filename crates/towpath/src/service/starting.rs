//! Starting a session in a worktree of its own.

use std::path::PathBuf;
use std::thread;

use serde::Deserialize;
use towpath_agent_messages::{TrayError, first_message};
use towpath_merge_engine::{
    AgentIds, BranchName, Created, HookEvent, NewWorktree, Repository, Surroundings, Unattended,
};
use towpath_platform::store::StoreError;
use towpath_platform::tmux::{Multiplexer, Pane, SessionName};
use towpath_session_model::{Harness, Provider, ResumeSpec, StartRequest, Warning, WarningKind};
use towpath_session_restore::{ArgumentSources, TurnHook, ready_hook};

use super::Towpath;
use super::launching::{START_TIME, WORKTREE_VARIABLE, default_tmux_session, is_alive};
use super::targets::{Found, Target};
use crate::Error;
use crate::documents::{SCHEMA_VERSION, Start};

const NAME_WORDS: usize = 4;
const NAME_BYTES: usize = 40;

/// The session to start. The default is the configured harness on a new branch from the default one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StartOptions {
    /// Its branch is `towpath/NAME`. The default is made from the prompt.
    pub name: Option<String>,
    /// The default is the configured one, else the first that is installed.
    pub harness: Option<Harness>,
    /// The branch to start from and to land on.
    pub base: Option<String>,
    /// Instead of a base, a session, branch or worktree whose branch is the base.
    pub from: Option<String>,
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
    /// The `towpath` program, for the harness's hooks to call. The default is the one on the `PATH`.
    pub program: Option<PathBuf>,
}

/// Who runs a new session's harness.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Launch {
    /// The caller, straight away.
    #[default]
    Here,
    /// Perhaps nobody, so it need not be installed.
    Described,
    /// Towpath, in a new window: of this tmux session, else the caller's, else `towpath`.
    Window(Option<SessionName>),
}

/// What both harnesses give a hook.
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
        let provider = self.harness_to_start(options)?;
        if matches!(options.launch, Launch::Window(_)) {
            self.tmux()?;
        }
        let tray = self.tray_of(&repository);
        let items = if options.with_tray { tray.items()? } else { Vec::new() };
        if options.with_tray && items.is_empty() {
            return Err(TrayError::Empty.into());
        }
        let message = first_message(&items, options.prompt.as_deref())?;

        let mut request = self.start_request(provider, &repository, message, options)?;
        if provider.start(&request).is_none() {
            return Err(Error::HooksOverridden { harness: provider.harness() });
        }

        let mut new = NewWorktree::named(
            options.name.clone().unwrap_or_else(|| name_from(options.prompt.as_deref())),
        );
        new.may_number = options.name.is_none();
        new.base = fork
            .as_ref()
            .map(|fork| fork.request.branch.clone())
            .or(options.base.clone().map(BranchName::from));
        new.parent = self.config.start.worktrees.clone().unwrap_or(new.parent);
        let mut warnings = self.config_warnings.clone();
        let created =
            repository.create_with(&new, surroundings, &mut |created| {
                request.cwd.clone_from(&created.worktree);
                warnings.extend(self.record_start(
                    provider,
                    &self.start_command(provider, &request, created, options),
                ));
            })?;
        let command = self.start_command(provider, &request, &created, options);
        let pane = match &options.launch {
            Launch::Window(name) => {
                Some(self.open_started(created.branch.session_name(), &command, name.clone())?)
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
        let (repository, input) = (
            self.repository(&worktree)?,
            serde_json::from_slice::<HookInput>(input).unwrap_or_default(),
        );
        if commits {
            repository.commit_turn(surroundings)?;
        }
        let mut ids = AgentIds::default();
        (ids.session, ids.turn) = (input.session_id, input.turn_id.or(input.prompt_id));
        Ok(!repository.has_hooks(event)?
            || repository.announce(event, &ids, surroundings)?.iter().all(|hook| hook.passed))
    }

    pub(super) fn harness_to_start(&self, options: &StartOptions) -> Result<&dyn Provider, Error> {
        let forked = || {
            self.look(|snapshot, _| snapshot.session(options.from.as_ref()?).ok())
                .map(|session| session.harness)
        };
        let chosen = options
            .harness
            .clone()
            .or_else(|| options.from.as_ref().and_then(|_| forked()))
            .or(self.config.start.harness.clone());
        let mut able: Vec<_> = self
            .catalog
            .providers()
            .filter_map(|provider| Some((provider, program_of(provider)?)))
            .collect();
        able.retain(|(provider, _)| {
            chosen.as_ref().is_none_or(|harness| provider.harness() == *harness)
        });
        able.sort_by_key(|(_, program)| self.programs.find(program).is_none());
        match able.into_iter().next() {
            Some((provider, program))
                if options.launch == Launch::Described
                    || self.programs.find(&program).is_some() =>
            {
                Ok(provider)
            }
            Some((_, program)) => Err(Error::NoHarness { program }),
            None => Err(Error::UnknownHarness {
                harness: chosen.map(|harness| harness.to_string()).unwrap_or_default(),
            }),
        }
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
            defaults: self.config.arguments_for(&provider.harness()),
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

    pub(super) fn record_start(
        &self,
        provider: &dyn Provider,
        command: &ResumeSpec,
    ) -> Vec<Warning> {
        let recorded =
            self.desk.record_start(provider, &command.argv[1..], &command.cwd, self.now());
        let warning = |StoreError { path, problem, .. }| {
            let message = format!("a resume will not give these arguments again: {problem}");
            Warning::new(WarningKind::State, path, message)
        };
        recorded.err().map(warning).into_iter().collect()
    }

    fn start_command(
        &self,
        provider: &dyn Provider,
        request: &StartRequest,
        created: &Created,
        options: &StartOptions,
    ) -> ResumeSpec {
        let mut command = provider.start(request).expect("it took the request in another folder");
        command.env.extend(created.values.clone());
        if request.on_ready.is_some() || request.on_turn_end.is_some() {
            command.env.extend(self.hook_variables(&created.worktree, options.program.as_ref()));
        }
        command
    }

    pub(super) fn open_started(
        &self,
        window_name: &str,
        command: &ResumeSpec,
        name: Option<SessionName>,
    ) -> Result<Pane, Error> {
        let open = || {
            let tmux = self.tmux()?;
            let current =
                tmux.panes()?.into_iter().find(|pane| Some(&pane.id) == self.tmux_pane.as_ref());
            let target =
                name.or(current.map(|pane| pane.session)).unwrap_or_else(default_tmux_session);
            let pane = tmux.open(&self.window(command, window_name, target)?)?;
            thread::sleep(START_TIME);
            Ok::<_, Error>(
                Some(pane).filter(|pane| tmux.panes().is_ok_and(|panes| is_alive(pane, &panes))),
            )
        };
        let failed =
            |problem: String| Error::NotLaunched { worktree: command.cwd.clone(), problem };
        open()
            .map_err(|error| failed(error.to_string()))?
            .ok_or_else(|| failed("it ended as soon as it was started".to_owned()))
    }
}

/// The name of a harness's client.
pub(super) fn program_of(provider: &dyn Provider) -> Option<String> {
    provider.start(&StartRequest::new("/"))?.argv.into_iter().next()
}

fn name_from(prompt: Option<&str>) -> String {
    let words = prompt
        .unwrap_or_default()
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let words: Vec<String> = words.take(NAME_WORDS).map(str::to_lowercase).collect();
    let name = words.join("-");
    let name = name[..name.floor_char_boundary(NAME_BYTES)].trim_end_matches('-');
    if name.is_empty() { "session" } else { name }.to_owned()
}
