use std::io::{self, IsTerminal, Read};

use towpath::audit::{HookReply, MAX_HOOK_INPUT_BYTES};
use towpath::model::Harness;
use towpath::{Environment, Options, Towpath};
use towpath_render::text::{printable, printable_lines};

use crate::context::Context;
use crate::failure::Failure;
use crate::output;

/// A client shows a `systemMessage` only from a hook that exits 0, so a failure does too.
pub(super) fn answer(environment: &Environment, harness: &Harness) -> Result<(), Failure> {
    if io::stdin().is_terminal() {
        return Err(Failure::usage(format!("this is for {harness} to call"))
            .hint(format!("`towpath hook print {harness}` gives the settings")));
    }
    let reply = reply(environment, harness).unwrap_or_else(|error| {
        output::error(&error.to_string());
        let message = format!("towpath: nested instructions were not supplied: {error}");
        Some(HookReply::warning(printable(&message)))
    });
    reply.map_or(Ok(()), |reply| output::json(&reply))
}

fn reply(
    environment: &Environment,
    harness: &Harness,
) -> Result<Option<HookReply>, Box<dyn std::error::Error>> {
    let mut input = Vec::new();
    io::stdin().take(MAX_HOOK_INPUT_BYTES as u64 + 1).read_to_end(&mut input)?;
    Ok(Towpath::open(environment, Options::default())?.answer_hook(harness, &input)?)
}

pub(super) fn print(context: &Context, harness: &Harness) -> Result<(), Failure> {
    let command = context.towpath.hook_command(harness);
    let settings = context.towpath.hook_settings(harness, &command)?;
    output::text(&printable_lines(
        &serde_json::to_string_pretty(&settings).map_err(Failure::new)?,
    ))?;
    output::hint(format!(
        "put this in {}, beside any hooks that are there",
        context.path(&settings.file)
    ));
    Ok(())
}
