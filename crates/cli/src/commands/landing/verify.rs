use std::time::Duration;

use towpath::merge::{Check, Verified, VerifyOutcome};

use super::preview::some_of;
use crate::arguments::VerifyArguments;
use crate::commands::watcher::{Consent, Watcher};
use crate::context::Context;
use crate::failure::Failure;
use crate::style::paint;
use crate::text::{count, printable};
use crate::{output, style};

pub(crate) fn run(context: &Context, arguments: &VerifyArguments) -> Result<(), Failure> {
    let watcher = Watcher::new(context).with_consent(if arguments.trust_hooks {
        Consent::Given
    } else {
        Consent::Asked
    });
    let timeout = arguments.timeout.map(|seconds| Duration::from_secs(seconds.get().into()));
    let target = super::target(&arguments.target, arguments.no_commit);
    let done = context.towpath.verify(&target, timeout, &watcher)?;
    let verified = &done.verified;
    if arguments.format.json {
        output::json(&done)?;
    } else {
        output::text(&report(context, verified))?;
        output::warnings(&done.warnings);
    }
    let again = super::again(verified.branch.as_str(), &target);
    let next_step = match verified.outcome {
        VerifyOutcome::Passed | VerifyOutcome::NothingToMerge => return Ok(()),
        VerifyOutcome::Conflicts => {
            format!("`towpath sync {again}` opens the conflict in the branch's own worktree")
        }
        VerifyOutcome::NothingChecked if verified.untrusted_hooks.is_empty() => {
            "add a script to .towpath/hooks/session-integrate.d/".to_owned()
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

fn report(context: &Context, verified: &Verified) -> String {
    let Verified { branch, base, checks, .. } = verified;
    let failed: Vec<&Check> = checks.iter().filter(|check| !check.passed).collect();
    let (style, verdict) = match verified.outcome {
        VerifyOutcome::Passed => (style::GOOD, format!("passed {}", count(checks.len(), "check"))),
        VerifyOutcome::Failed => (
            style::BAD,
            format!(
                "failed {} of {}",
                failed.len(),
                count(checks.len() + verified.not_run.len(), "check")
            ),
        ),
        VerifyOutcome::Conflicts if verified.conflicts.is_empty() => {
            (style::BAD, "conflicts, so nothing was run".to_owned())
        }
        VerifyOutcome::Conflicts => (
            style::BAD,
            format!("conflicts in {}, so nothing was run", some_of(&verified.conflicts)),
        ),
        VerifyOutcome::NothingToMerge => {
            (style::QUIET, "nothing to merge, so nothing was run".to_owned())
        }
        _ if verified.untrusted_hooks.is_empty() => (
            style::ATTENTION,
            "nothing checked, since there is no session-integrate hook".to_owned(),
        ),
        _ => (
            style::ATTENTION,
            format!(
                "nothing checked, since the branch has changed {}",
                some_of(&verified.untrusted_hooks)
            ),
        ),
    };
    let not_run = verified
        .not_run
        .iter()
        .map(|name| format!("{} was not run\n", context.path(name.as_ref())));
    let failures: String =
        failed.into_iter().map(|check| failure(context, check)).chain(not_run).collect();
    format!(
        "{failures}{}: {}\n",
        printable(&format!("{branch} → {base}")),
        paint(style, printable(&verdict))
    )
}

fn failure(context: &Context, check: &Check) -> String {
    let end = check.ending();
    let lines: String = output::without_colour(&check.output)
        .lines()
        .map(|line| format!("  {}\n", printable(line)))
        .collect();
    format!(
        "{}\n{lines}",
        paint(style::BAD, format!("{} {end}", context.path(check.name.as_ref())))
    )
}
