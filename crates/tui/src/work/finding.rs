//! Searching sessions, and reading parts of one.

use std::ops::ControlFlow;

use towpath::documents::Search;
use towpath::index::{
    DialoguePage, PageSeek, Pattern, ReadProgress, RepositoryFilter, SearchOptions,
};
use towpath::model::{self, MessageKind, SessionId, SessionKey, Timestamp};
use towpath::{Error, Filter};
use towpath_render::dialogue;

use super::{Outbox, Worker};
use crate::message::Message;
use crate::ticket::Stub;

/// Nobody reads further down a list that is ranked.
const HITS: usize = 100;
const FILES_A_REPORT: usize = 64;
/// More messages, and more of a reply, than a preview has room for.
const EXCERPT_MESSAGES: usize = 30;
const EXCERPT_BYTES: usize = 8 << 10;

/// Which sessions are listed and searched.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Scope {
    pub(crate) is_here: bool,
    pub(crate) is_all: bool,
}

/// Where in a session to start reading. The default is its end.
#[derive(Clone, Default)]
pub(crate) struct Bookmark {
    pub(crate) subagent: Option<SessionId>,
    /// That of the match.
    pub(crate) at: Option<Timestamp>,
    pub(crate) pattern: Option<Pattern>,
}

/// A sort of message to move to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stop {
    Any,
    Match,
    Prompt,
    Failure,
    Subagent,
}

impl Stop {
    pub(crate) fn is_at(self, message: &model::Message, pattern: Option<&Pattern>) -> bool {
        match self {
            Self::Any => true,
            Self::Match => pattern.is_some_and(|pattern| pattern.is_in(message)),
            Self::Prompt => dialogue::speaker(message).is_some(),
            Self::Failure => dialogue::trouble(message).is_some(),
            Self::Subagent => matches!(message.kind, MessageKind::Subagent | MessageKind::Report),
        }
    }
}

pub(crate) struct PageRequest {
    pub(crate) session: SessionKey,
    pub(crate) subagent: Option<SessionId>,
    pub(crate) seek: PageSeek,
    pub(crate) stop: Stop,
    pub(crate) pattern: Option<Pattern>,
}

impl Worker {
    pub(super) fn filter(&self, scope: Scope) -> Filter {
        let mut filter = Filter::default();
        filter.all = scope.is_all;
        filter.repository = scope.is_here.then(|| RepositoryFilter::Containing(self.cwd.clone()));
        filter
    }

    pub(super) fn search(
        &self,
        query: &str,
        scope: Scope,
        stub: &Stub,
        send: Outbox<'_>,
    ) -> Result<Search, Error> {
        let mut filter = self.filter(scope);
        filter.limit = Some(HITS);
        self.towpath.search_with(
            query,
            &filter,
            &SearchOptions::default(),
            &|progress: ReadProgress| {
                if progress.done.is_multiple_of(FILES_A_REPORT) {
                    send(Message::Scanning(progress));
                }
                if stub.is_called_off() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            },
        )
    }

    pub(super) fn page(
        &self,
        request: &PageRequest,
        stub: &Stub,
    ) -> Result<Option<DialoguePage>, Error> {
        let PageRequest { session, subagent, seek, stop, pattern } = request;
        let is_wanted = |message: &_| stub.is_called_off() || stop.is_at(message, pattern.as_ref());
        self.towpath.dialogue_page(session, subagent.as_ref(), *seek, &is_wanted)
    }

    /// The matches near a bookmark, that one first, or else the last prompts and replies.
    pub(super) fn excerpt(
        &self,
        session: &SessionKey,
        bookmark: &Bookmark,
    ) -> Result<Vec<model::Message>, Error> {
        let page = |seek, is_wanted: &dyn Fn(&model::Message) -> bool| {
            let page =
                self.towpath.dialogue_page(session, bookmark.subagent.as_ref(), seek, is_wanted)?;
            let mut messages = page.map(|page| page.messages).unwrap_or_default();
            messages.retain(is_wanted);
            Ok::<_, Error>(messages)
        };
        if let Some((at, pattern)) = bookmark.at.zip(bookmark.pattern.as_ref()) {
            let mut matches = page(PageSeek::Time(at), &|message| pattern.is_in(message))?;
            let best = matches.iter().rposition(|message| message.at <= Some(at));
            matches.rotate_left(best.unwrap_or(0));
            matches.truncate(EXCERPT_MESSAGES);
            matches.iter_mut().for_each(|message| shorten(message, Some(pattern)));
            return Ok(matches);
        }
        let is_said = |message: &model::Message| {
            message.kind == MessageKind::Reply || Stop::Prompt.is_at(message, None)
        };
        let mut said = page(PageSeek::Backward(usize::MAX), &is_said)?;
        said.drain(..said.len().saturating_sub(EXCERPT_MESSAGES));
        said.iter_mut().for_each(|message| shorten(message, None));
        Ok(said)
    }
}

/// Keeps of each long text what follows its first match, so that drawing it takes no time.
fn shorten(message: &mut model::Message, pattern: Option<&Pattern>) {
    let details = message.details.iter_mut().flat_map(|details| {
        let diffs = details.changes.iter_mut().map(|change| &mut change.diff);
        diffs.chain([&mut details.command, &mut details.output])
    });
    for text in details.chain([&mut message.text]).filter(|text| text.len() > EXCERPT_BYTES) {
        let found = pattern.and_then(|pattern| pattern.find(text).first().map(|found| found.start));
        let start = text.floor_char_boundary(found.unwrap_or(0).saturating_sub(EXCERPT_BYTES / 4));
        *text = text[start..text.floor_char_boundary(start + EXCERPT_BYTES)].to_owned();
    }
}
