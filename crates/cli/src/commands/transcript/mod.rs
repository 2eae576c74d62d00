//! A session's dialogue, as `show --transcript` prints it while it is being read.

mod markdown;
mod text;

use std::ops::ControlFlow;

use anstyle::Style;
use towpath::Error;
use towpath::documents::Show;
use towpath::index::{DialogueOptions, Turns};
use towpath::model::{Message, MessageKind, Session, SessionId};
use towpath_render::{Viewpoint, dialogue, style};

use crate::arguments::TranscriptArguments;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::{self, JsonRows};
use crate::pager::Pager;

/// Turns messages into one format. Each call returns what is to be printed next.
trait Page {
    fn heading(&self) -> String;
    fn add(&mut self, message: &Message) -> String;
    fn end(&mut self) -> String;
}

pub(super) fn print_json(
    context: &Context,
    mut show: Show,
    part: &TranscriptArguments,
) -> Result<(), Failure> {
    show.transcript = Some(Vec::new());
    let mut rows = JsonRows::new(&show, "transcript");
    read(context, &show.session, part, &mut |message| rows.push(&message))?;
    rows.finish()
}

pub(super) fn print(
    context: &Context,
    session: &Session,
    part: &TranscriptArguments,
    mut pager: Pager<'_>,
) -> Result<(), Failure> {
    let pattern = part.grep.as_ref();
    let page: &mut dyn Page = if part.markdown {
        &mut markdown::MarkdownPage::new(context, session, pattern)
    } else {
        &mut text::TextPage::new(context, session, pattern)
    };
    let mut heading = Some(page.heading());
    let read = read(context, session, part, &mut |message| {
        pager.write(&(heading.take().unwrap_or_default() + &page.add(&message)))
    });
    _ = pager.write(&page.end());
    pager.finish()?;
    read?;
    match (heading, pattern) {
        (None, _) => Ok(()),
        (Some(_), Some(_)) => {
            output::text("Nothing there has that text, in its dialogue, tool calls or subagents.\n")
        }
        (Some(heading), None) => output::text(&heading),
    }
}

/// With `--grep`, the matches of the subagents that started in those turns follow the session's own.
fn read(
    context: &Context,
    session: &Session,
    part: &TranscriptArguments,
    listen: &mut dyn FnMut(Message) -> ControlFlow<()>,
) -> Result<(), Error> {
    let mut options = DialogueOptions::default();
    options.subagent.clone_from(&part.subagent);
    options.details = part.grep.is_some();
    options.turns = match (&part.range, part.tail) {
        (Some(range), _) => Turns::Within(range.clone()),
        (None, Some(count)) => Turns::Last(count.get()),
        (None, None) => Turns::All,
    };
    let Some(pattern) = &part.grep else {
        return context.towpath.read_dialogue_with(session.key(), &options, listen);
    };
    let mut flow = ControlFlow::Continue(());
    let mut subagents = Vec::new();
    context.towpath.read_dialogue_with(session.key(), &options, &mut |message| {
        subagents.extend(message.subagent.clone());
        if pattern.is_in(&message) {
            flow = listen(message);
        }
        flow
    })?;
    options.turns = Turns::All;
    for subagent in subagents {
        if flow.is_break() {
            break;
        }
        options.subagent = Some(subagent.to_string());
        context.towpath.read_dialogue_with(session.key(), &options, &mut |mut message| {
            if pattern.is_in(&message) {
                message.subagent = Some(subagent.clone());
                flow = listen(message);
            }
            flow
        })?;
    }
    Ok(())
}

/// The lines that say which session it is.
fn origin(viewpoint: &Viewpoint, session: &Session) -> Vec<String> {
    let folder = session.resume_cwd.as_ref().map(|cwd| format!(" in {}", viewpoint.path(cwd)));
    let identity = format!("{} {}{}", session.harness, session.id, folder.unwrap_or_default());
    let fork = session
        .forked_from
        .as_ref()
        .map(|parent| format!("What came before it was forked is in {parent}."));
    [identity].into_iter().chain(fork).collect()
}

/// Whose turn the last message was part of, so that each speaker is named once.
#[derive(Default)]
struct Speakers {
    last: Option<(Option<u32>, Option<SessionId>)>,
}

impl Speakers {
    /// The name to put above a message, unless it goes on from the one before.
    fn announce(&mut self, message: &Message) -> Option<(Style, String)> {
        let subagent = message.subagent.clone().filter(|_| message.kind != MessageKind::Subagent);
        let speaker = dialogue::speaker(message).filter(|_| subagent.is_none());
        if let Some((style, name)) = speaker {
            self.last = None;
            return Some((style, name.to_owned()));
        }
        let name = subagent.as_ref().map_or("Agent".to_owned(), |id| format!("Subagent {id}"));
        let this = Some((message.turn, subagent));
        (std::mem::replace(&mut self.last, this) != self.last).then(|| (style::GOOD.bold(), name))
    }
}
