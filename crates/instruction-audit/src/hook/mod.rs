//! The session-start and after-tool hook that gives a client's model its nested instructions.

mod call;
mod context;
mod place;
mod protocol;
mod supply;
pub(crate) mod wording;

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use towpath_prompt_state::{
    InstructionRules, JsonlLog, LoadError, Options, PrepareError, Prompt, State,
};
use towpath_session_model::SessionId;

use call::{Call, Occasion};
use context::{Context, Reach};
pub use protocol::{HookReply, HookSettings};
use supply::{Step, Supply};

/// The most that a client may give a hook. It includes the whole of a file that was read or written.
pub const MAX_HOOK_INPUT_BYTES: usize = 256 << 20;

/// Why the model got nothing from a call. A later call for the same files makes up for it.
#[derive(Debug, thiserror::Error)]
pub enum HookError {
    /// The input is past [`MAX_HOOK_INPUT_BYTES`].
    #[error("the hook's input is over 256 MiB")]
    TooLarge,
    /// The input did not come from a client.
    #[error("the hook's input is not a JSON object")]
    NotJson,
    /// The input has no such field, or its value will not do.
    #[error("the hook's input has no usable `{0}`")]
    Lacks(&'static str),
    /// The session's log cannot be made or locked.
    #[error("{}: {source}", path.display())]
    Log {
        /// The log.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The instructions cannot be read.
    #[error(transparent)]
    Instructions(#[from] LoadError),
    /// The log cannot be read or written.
    #[error(transparent)]
    State(#[from] PrepareError),
}

/// The hook for one harness's clients.
pub struct Hook<'a> {
    /// The harness.
    pub rules: &'a dyn InstructionRules,
    /// The folder of its sessions' logs. It is made if need be.
    pub logs: PathBuf,
    /// Which files are instructions.
    pub options: Options,
    /// The folder that the calling client was launched in, if it says.
    pub launch: Option<PathBuf>,
    /// Text with its version. One that does not say is taken to load as little as any does.
    pub version: String,
}

impl<'a> Hook<'a> {
    /// For a client that says nothing of itself.
    pub fn new(rules: &'a dyn InstructionRules, logs: PathBuf, mut options: Options) -> Self {
        let override_name = rules.hooks().and_then(|support| support.override_name);
        options.names.splice(..0, override_name.map(str::to_owned));
        Self { rules, logs, options, launch: None, version: String::new() }
    }

    /// Takes what the client wrote to standard input. What is supplied is saved before it is returned,
    /// and calls for one session wait for each other, so that no file is given twice.
    pub fn answer(&self, input: &[u8]) -> Result<Option<HookReply>, HookError> {
        if input.len() > MAX_HOOK_INPUT_BYTES {
            return Err(HookError::TooLarge);
        }
        let Some(call) = Call::parse(input, self.rules)? else { return Ok(None) };
        let path = self.log(&call.session, call.agent.as_ref());
        let _lock =
            self.lock(&path).map_err(|source| HookError::Log { path: path.clone(), source })?;
        let text = pollster::block_on(self.prepare(&call, JsonlLog::new(path)))?;
        Ok((!text.is_empty()).then(|| HookReply::adding(text, call.occasion)))
    }

    async fn prepare(&self, call: &Call, log: JsonlLog) -> Result<String, HookError> {
        let parent = (call.occasion == Occasion::Forked)
            .then(|| Context::read(call, self.rules, Reach::Tail).parent);
        let mut state = match parent.flatten() {
            Some(parent) => State::new(JsonlLog::new(self.log(&parent, None))).fork(log).await?,
            None => State::new(log),
        };
        if call.occasion == Occasion::NewConversation {
            state.clear().await?;
        }
        let step = Step { hook: self, call, outcome: OnceLock::new() };
        let mut prompt = Prompt::new();
        prompt.add("instructions", Supply).expect("it is the only section");
        let text = prompt.prepare(&step, &mut state, &|| false).await?;
        drop(prompt);
        Ok(step.outcome.into_inner().transpose().map(|_| text)?)
    }

    fn log(&self, session: &SessionId, agent: Option<&SessionId>) -> PathBuf {
        let agent = agent.map(|agent| format!(".{agent}")).unwrap_or_default();
        self.logs.join(format!("{session}{agent}.jsonl"))
    }

    fn lock(&self, log: &Path) -> io::Result<File> {
        towpath_platform::store::make_private_folder(&self.logs)?;
        let file = OpenOptions::new().append(true).create(true).mode(0o600).open(log)?;
        file.lock().map(|()| file)
    }
}
