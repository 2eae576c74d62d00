use std::time::Duration;

use towpath::merge::VerifyOutcome;
use towpath_render::outcomes;

use crate::arguments::VerifyArguments;
use crate::commands::watcher::{Consent, Watcher};
use crate::context::Context;
use crate::failure::Failure;
use crate::output;

pub(crate) fn run(context: &Context, arguments: &VerifyArguments) -> Result<(), Failure> {
    let watcher = Watcher::new(context)
        .with_consent(Consent::given_or(arguments.trust_hooks, Consent::Asked));
    let timeout = arguments.timeout.map(|seconds| Duration::from_secs(seconds.get().into()));
    let target = super::target(&arguments.target, &arguments.leftovers);
    super::fetch(context, &target, &arguments.target.fetch)?;
    let done = context.towpath.verify(&target, timeout, &watcher)?;
    let verified = &done.verified;
    if arguments.format.json {
        output::json(&done)?;
    } else {
        output::text(&outcomes::verified(&context.viewpoint, verified).finish())?;
        output::warnings(&done.warnings);
    }
    let again = super::again(verified.branch.as_str(), &target);
    let next_step = match verified.outcome {
        VerifyOutcome::Passed | VerifyOutcome::NothingToMerge => return Ok(()),
        VerifyOutcome::Conflicts => {
            format!("`towpath sync {again}` opens the conflict in the branch's own worktree")
        }
        VerifyOutcome::NothingChecked if verified.untrusted_hooks.is_empty() => {
            super::HOW_TO_ADD_A_CHECK.to_owned()
        }
        VerifyOutcome::NothingChecked => {
            format!("read those changes, and then run `towpath verify {again} --trust-hooks`")
        }
        _ if verified.checks.iter().any(|check| check.timed_out) => {
            "--timeout allows more time".to_owned()
        }
        _ => return Err(Failure::silent()),
    };
    Err(Failure::silent().hint(next_step))
}
