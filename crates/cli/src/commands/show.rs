use towpath::Environment;
use towpath::documents::Show;
use towpath::model::{Client, Kept, Session};
use towpath::restore::{LaunchArguments, LaunchSource};
use towpath_render::sessions::{last_turn, state};
use towpath_render::sheet::Sheet;
use towpath_render::text::count;
use towpath_render::{links, style, usage, when};

use super::launch::shell_words;
use super::{edits, evidence, summarize, transcript};
use crate::arguments::ShowArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output;
use crate::pager::Pager;

pub(super) fn run(
    context: &Context,
    environment: &Environment,
    arguments: &ShowArguments,
) -> Result<(), Failure> {
    let id = &arguments.id;
    let pager = || Pager::new(environment, !arguments.no_pager);
    // What the session did is not needed here, and may take a pass over all of it.
    if arguments.wants_transcript() && !arguments.format.json {
        let session = context.towpath.find_session(id)?;
        context.towpath.mark_read(&session);
        return transcript::print(context, &session, &arguments.part, pager());
    }
    let problems = if arguments.refresh {
        context.towpath.refresh_pull_requests(id, &|| false)?
    } else {
        Vec::new()
    };
    let mut show = context.towpath.show(id)?;
    show.lookup_problems = problems;
    match (arguments.diff, arguments.format.json) {
        _ if arguments.wants_transcript() => {
            return transcript::print_json(context, show, &arguments.part);
        }
        (true, true) => return edits::print_json(context, show),
        (true, false) => edits::print(context, &show, pager())?,
        (false, true) => return output::json(&show),
        (false, false) => output::text(&overview(context, &show, arguments.more))?,
    }
    context.towpath.mark_read(&show.session);
    output::problems(&show.lookup_problems);
    output::warnings(&show.warnings);
    Ok(())
}

fn overview(context: &Context, show: &Show, all_links: bool) -> String {
    let mut sheet = Sheet::new(context.width);
    if let Some(title) = &show.session.title {
        sheet.heading(title);
    }
    identity(&mut sheet, context, show);
    times(&mut sheet, context, &show.session);
    tokens(&mut sheet, &show.session);
    sheet.gap();
    evidence::describe(&mut sheet, context, show);
    sheet.gap();
    links::describe(&mut sheet, &context.viewpoint, &show.pull_requests, all_links);
    sheet.gap();
    conversation(&mut sheet, show);
    if let Some(summary) = &show.summary {
        sheet.gap();
        summarize::describe(&mut sheet, context, &show.session, summary);
    }
    sheet.finish()
}

fn identity(sheet: &mut Sheet, context: &Context, show: &Show) {
    let session = &show.session;
    let version =
        session.harness_version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
    sheet.styled("Session", style::ID, format!("{} ({}{version})", session.id, session.harness));
    let (state_style, state) = state(session, true);
    let reason =
        session.state_reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    sheet.styled("State", state_style, state + &reason);
    sheet.list("", session.clients.iter().map(client));
    match &session.resume_cwd {
        Some(folder) if show.folder_exists => sheet.field("Folder", context.path(folder)),
        Some(folder) => {
            sheet.styled("Folder", style::ATTENTION, format!("{} (gone)", context.path(folder)))
        }
        None => sheet.field("Folder", "unknown"),
    }
    sheet.list(
        "Moved to",
        session.moved_to.as_ref().map(|folder| format!("{}, it seems", context.path(folder))),
    );
    let launch = session.launch_cwd.as_ref().filter(|_| session.launch_cwd != session.resume_cwd);
    sheet.list("Launched in", launch.map(|folder| context.path(folder)));
    sheet.field("Last worked", session.context.describe(|path| context.path(path)));
    let labels = [(session.starred, "starred"), (session.hidden, "hidden")];
    let labels = Vec::from_iter(labels.into_iter().filter_map(|(has, label)| has.then_some(label)));
    sheet.list("Labels", (!labels.is_empty()).then(|| labels.join(", ")));
    sheet.list("Forked from", session.forked_from.as_ref().map(ToString::to_string));
    sheet.list("Carried from", session.carried_from.as_ref().map(ToString::to_string));
    sheet.list("Carried to", show.carried_on_in.iter().map(ToString::to_string));
    let threads = [(session.subagents, "subagent"), (session.helper_threads, "helper thread")];
    let threads: Vec<_> = threads
        .into_iter()
        .filter(|&(number, _)| number > 0)
        .map(|(number, noun)| count(number, noun))
        .collect();
    sheet.list("Threads", (!threads.is_empty()).then(|| threads.join(", ")));
    sheet.list("Transcript", session.transcripts.iter().map(|path| context.path(path)));
    sheet.list("tmux", show.tmux_session.as_ref().map(ToString::to_string));
    arguments(sheet, show.launch.as_ref());
    keeping(sheet, context, session);
}

fn arguments(sheet: &mut Sheet, launch: Option<&LaunchArguments>) {
    let Some(launch) = launch else {
        return sheet.styled(
            "Arguments",
            style::QUIET,
            "unknown: Towpath neither started it nor saw it running",
        );
    };
    let words = if launch.arguments.is_empty() {
        "none".to_owned()
    } else {
        shell_words(&launch.arguments)
    };
    let source = match launch.source {
        LaunchSource::Start => " (as started in its folder)",
        LaunchSource::Parent => " (its parent's)",
        _ => "",
    };
    sheet.field("Arguments", words + source);
    if launch.commits_turns {
        sheet.field("", "its work is committed after each turn");
    }
    if !launch.widening.is_empty() {
        sheet.styled(
            "",
            style::ATTENTION,
            format!("given again only on a yes: {}", shell_words(&launch.widening)),
        );
    }
    if !launch.not_recorded.is_empty() {
        sheet.styled(
            "",
            style::ATTENTION,
            format!("not recorded: {}", launch.not_recorded.join(", ")),
        );
    }
}

fn keeping(sheet: &mut Sheet, context: &Context, session: &Session) {
    let kept = session.kept.map(|kept| match kept {
        Kept::Current => "yes",
        Kept::OnlyCopy => "only the copy is left; `towpath resume` puts it back",
        _ => "in part: the copy could not be brought up to date",
    });
    sheet.list("Kept", kept);
    if let Some(end) = session.expires_at.filter(|_| session.expiring) {
        let when = if end <= context.viewpoint.now {
            "any time now".to_owned()
        } else {
            context.viewpoint.zone.to_the_minute(end)
        };
        let advice = format!("{when}; `towpath keep {}` keeps a copy", session.short_id);
        sheet.styled("Expires", style::ATTENTION, advice);
    }
}

fn client(client: &Client) -> String {
    let notes = [
        Some(format!("pid {}", client.pid)),
        client.tmux.as_ref().map(|pane| format!("tmux pane {pane}")),
        client.shown_in.as_ref().map(|place| format!("in {place}")),
        client.waiting_for.as_ref().map(|what| format!("waiting for: {what}")),
        client.can_rejoin.then(|| "a shared daemon, which `towpath resume` rejoins".to_owned()),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn times(sheet: &mut Sheet, context: &Context, session: &Session) {
    for (label, time) in [
        ("Started", session.created_at),
        ("Last human", session.last_human_at),
        ("Last active", session.last_activity_at),
    ] {
        sheet.field(
            label,
            time.map_or("unknown".to_owned(), |time| when::age_and_time(time, &context.viewpoint)),
        );
    }
}

fn tokens(sheet: &mut Sheet, session: &Session) {
    sheet.list("Models", (!session.models.is_empty()).then(|| session.models.join(", ")));
    sheet.field("Tokens", session.usage.as_ref().map_or("unknown".to_owned(), usage::describe));
    sheet.list("Context", session.context_fill.map(usage::context_fill));
}

fn conversation(sheet: &mut Sheet, show: &Show) {
    let session = &show.session;
    let exchange = &show.last_exchange;
    if let Some(first) =
        session.first_prompt.as_ref().filter(|_| session.first_prompt != session.last_prompt)
    {
        sheet.prose("First prompt", first);
    }
    for (label, text) in [("Last prompt", &exchange.prompt), ("Last reply", &exchange.reply)] {
        sheet.prose(label, text.as_deref().unwrap_or_default());
    }
    if !show.content {
        sheet.styled("Content", style::QUIET, "off, so prompts and replies are not shown");
    }
    let (style, end) = last_turn(session);
    match exchange.unanswered_tools.join(", ") {
        tools if tools.is_empty() => sheet.styled("Last turn", style, end),
        tools => sheet.styled("Last turn", style, format!("{end} (no result from {tools})")),
    }
}
