//! From one transcript's events to its [`Facts`].

use std::collections::BTreeMap;
use std::mem::take;
use std::path::Path;
use std::time::Duration;

use towpath_git_evidence::Recorder;
use towpath_session_model::{
    Decoder, Event, Named, Observer, SessionId, Text, Timestamp, TitleSource, TranscriptEntry,
    TurnEnd, hand_over,
};

use crate::CatalogOptions;
use crate::digest::{CopyMark, Detail, Facts, IdHash, NameTarget, Told, Turn, Waypoint};
use crate::excerpt::{Draft, EXCHANGE_CHARS, PROMPT_CHARS, cut};
use crate::titles::says_something;
use crate::usage::CallLog;

/// An old summary names a turn near the end of a session, so only the last few are kept.
const TURN_ENDS_KEPT: usize = 16;
/// This much takes a few milliseconds to show.
const BYTES_BETWEEN_WAYPOINTS: u64 = 2 << 20;
/// No day fits in a shorter one.
const SHORTEST_PAUSE: Duration = Duration::from_secs(22 * 3600);
const MAX_PAUSES: usize = 256;
const MAX_OPEN_CALLS: usize = 128;
const MAX_UNRECOGNIZED_TYPES: usize = 32;
/// Longer than any real path, branch or version; it bounds what a bad record can put in the cache.
const MAX_NAME_BYTES: usize = 4096;

pub(crate) struct Fold<'o> {
    facts: Facts,
    detail: Detail,
    recorder: Recorder<'o>,
    calls: CallLog,
    /// None while content is off.
    drafts: Option<Drafts>,
    inherited: u32,
    is_in_inherited_record: bool,
    /// What an earlier read was told, until this one has been told the same.
    pub(crate) untold: Option<Told>,
}

/// The newest text of each kind in this read, masked only once the read is over.
#[derive(Default)]
struct Drafts {
    prompt: Option<Draft>,
    reply: Option<Draft>,
    user_title: Option<Draft>,
    harness_title: Option<Draft>,
    names: BTreeMap<NameTarget, Draft>,
}

impl<'o> Fold<'o> {
    /// Goes on from `facts` and `detail`, leaving out the file's first `inherited` entries.
    pub(crate) fn new(
        mut facts: Facts,
        mut detail: Detail,
        inherited: u32,
        options: &'o CatalogOptions,
        home: Option<&'o Path>,
        is_scratch: &'o dyn Fn(&Path) -> bool,
    ) -> Self {
        let work = take(&mut facts.work);
        let progress = take(&mut detail.progress);
        let recorder = Recorder::new(work, progress, &options.work_refs, options.content)
            .with_home(home)
            .with_scratch(is_scratch);
        let drafts = options.content.then(Drafts::default);
        Self {
            calls: CallLog::new(take(&mut facts.call_totals), take(&mut detail.calls)),
            facts,
            detail,
            recorder,
            drafts,
            inherited,
            is_in_inherited_record: false,
            untold: None,
        }
    }

    /// Comes before `decoder` is given a record on the line at `offset`.
    pub(crate) fn start_record(&mut self, offset: u64, decoder: &dyn Decoder) {
        self.is_in_inherited_record = false;
        let last = self.detail.waypoints.last().map_or(0, |waypoint| waypoint.offset);
        if offset >= last + BYTES_BETWEEN_WAYPOINTS {
            self.detail.waypoints.push(Waypoint {
                offset,
                decoder: decoder.save(),
                entries: self.facts.entries.count,
                turns: self.detail.turns,
                after: self.facts.last_activity_at,
            });
        }
    }

    pub(crate) fn finish(mut self) -> (Facts, Detail) {
        (self.facts.work, self.detail.progress) = self.recorder.finish();
        (self.facts.call_totals, self.detail.calls) = self.calls.finish();
        self.facts.has_edits_followed = self.detail.progress.follows_edits();
        let drafts = self.drafts.unwrap_or_default();
        let words = &mut self.facts.words;
        if words.prompt_title.is_some() {
            words.command_title = None;
            words.relayed_title = None;
        }
        if let Some(prompt) = drafts.prompt {
            let prompt = prompt.excerpt(EXCHANGE_CHARS);
            words.last_prompt = Some(cut(&prompt, PROMPT_CHARS));
            self.detail.last_prompt = Some(prompt);
        }
        if let Some(reply) = drafts.reply {
            self.detail.last_reply = Some(reply.excerpt(EXCHANGE_CHARS));
        }
        if let Some(title) = drafts.user_title {
            words.user_title = title.title();
        }
        if let Some(title) = drafts.harness_title {
            words.harness_title = title.title();
        }
        for (target, name) in drafts.names {
            match name.title() {
                Some(name) => words.names.insert(target, name),
                None => words.names.remove(&target),
            };
        }
        (self.facts, self.detail)
    }

    fn enter(&mut self, entry: TranscriptEntry<'_>) {
        let entries = &mut self.facts.entries;
        let id = IdHash::of(entry.id);
        entries.count += 1;
        if !entry.id.is_empty() && (entries.starts.is_empty() || entry.is_restart) {
            entries.starts.push(id);
        }
        if let Some(parent) = entry.copied_from.and_then(session_id) {
            entries.copy_mark =
                Some(CopyMark { parent, marked: entries.count, before_next_input: None });
        }
        self.is_in_inherited_record = entries.count <= self.inherited;
        if !self.is_in_inherited_record {
            entries.previous = entries.last.replace(id);
        }
    }

    /// Notes that the current entry is something a person typed, so the one before it ended a turn.
    fn start_input(&mut self) {
        let entries = &mut self.facts.entries;
        if let Some(mark) = entries.copy_mark.as_mut().filter(|mark| mark.marked < entries.count) {
            mark.before_next_input.get_or_insert(entries.count - 1);
        }
        entries.turn_ends.extend(entries.previous.take());
        if entries.turn_ends.len() > TURN_ENDS_KEPT {
            entries.turn_ends.remove(0);
        }
    }

    fn prompt(&mut self, at: Option<Timestamp>, text: Text<'_>) {
        if self.detail.turns == 1 {
            self.first_prompt(text);
        }
        let facts = &mut self.facts;
        facts.turn = Turn::Open(Vec::new());
        facts.continued_in = None;
        // Two clients on one file, or a prompt typed ahead, can put the newest one earlier.
        let is_newest = at.is_none() || at >= facts.last_human_at;
        facts.last_human_at = facts.last_human_at.max(at);
        let Some(drafts) = &mut self.drafts else { return };
        let prompt = Draft::new(text);
        facts.words.first_prompt.get_or_insert_with(|| prompt.excerpt(PROMPT_CHARS));
        let title = &mut facts.words.prompt_title;
        if !title.as_deref().is_some_and(says_something) && prompt.has_words() {
            let candidate = prompt.title().filter(|new| title.is_none() || says_something(new));
            *title = candidate.or(title.take());
        }
        if is_newest {
            drafts.prompt = Some(prompt);
            drafts.reply = None;
            self.detail.last_reply = None;
        }
    }

    fn first_prompt(&mut self, text: Text<'_>) {
        if let Some((title, source)) = hand_over::read_opening(&text.head(hand_over::OPENING_BYTES))
        {
            self.facts.carried_from = Some(source);
            self.facts.words.prompt_title =
                self.drafts.as_ref().and_then(|_| Draft::new(title.into()).title());
        }
    }

    fn command(&mut self, text: Text<'_>) {
        let title = &mut self.facts.words.command_title;
        if self.drafts.is_some() && title.is_none() {
            *title = Draft::new(text).title().filter(|command| command.contains(' '));
        }
    }

    fn relayed(&mut self, text: Text<'_>) {
        let title = &mut self.facts.words.relayed_title;
        if self.drafts.is_some() && title.is_none() {
            *title = Draft::new(text).title();
        }
    }

    fn folder(&mut self, cwd: Text<'_>) {
        let Some(launch) = &self.facts.launch_cwd else {
            return assign(&mut self.facts.launch_cwd, cwd);
        };
        let below = cwd.as_written().strip_prefix(launch.as_bytes());
        if !cwd.is_empty() && !matches!(below, Some([] | [b'/', ..])) {
            assign(&mut self.facts.outside_cwd, cwd);
        }
    }

    fn title(&mut self, named: Named<'_>, source: TitleSource, text: Text<'_>) {
        let Some(drafts) = &mut self.drafts else { return };
        let title = Draft::new(text);
        match named {
            Named::Session(id) if source == TitleSource::User => {
                drafts.names.extend([(NameTarget::SessionByUser(IdHash::of(id)), title)])
            }
            Named::Session(id) => {
                drafts.names.extend([(NameTarget::Session(IdHash::of(id)), title)])
            }
            Named::EndingAt(id) => {
                drafts.names.extend([(NameTarget::EndingAt(IdHash::of(id)), title)])
            }
            _ if source == TitleSource::User => drafts.user_title = Some(title),
            _ => drafts.harness_title = Some(title),
        }
    }

    fn open_calls(&mut self) -> &mut Vec<(IdHash, String)> {
        let turn = &mut self.facts.turn;
        if !matches!(turn, Turn::Open(_)) {
            *turn = Turn::Open(Vec::new());
        }
        let Turn::Open(calls) = turn else { unreachable!("the turn was just opened") };
        calls
    }

    fn note_told(&mut self, event: Event<'_>) {
        let Some(told) = &mut self.facts.told else { return };
        self.untold.take_if(|earlier| earlier == told);
        match event {
            Event::Prompt(text)
            | Event::Command(text)
            | Event::Relayed(text)
            | Event::Reply(text)
            | Event::Plan(text)
            | Event::Summary(text)
            | Event::Assigned(text)
            | Event::Reported(text)
            | Event::Title(_, _, text) => told.add(text.as_written()),
            Event::Call(call) => {
                call.action.command().iter().for_each(|word| told.add(word.as_written()));
                told.add(call.subject.as_written());
                told.add(call.arguments.as_bytes());
            }
            _ => {}
        }
        self.untold.take_if(|earlier| earlier == told);
    }

    fn own_event(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        self.note_told(event);
        self.detail.turns += u32::from(event.begins_turn());
        let facts = &mut self.facts;
        if matches!(event, Event::Opened | Event::Entry(_) | Event::Activity | Event::Prompt(_)) {
            facts.created_at = facts.created_at.or(at);
        }
        if matches!(event, Event::Activity | Event::Prompt(_) | Event::Reply(_)) {
            if let Some((last, now)) = facts.last_activity_at.zip(at)
                && now.since(last) > SHORTEST_PAUSE
                && facts.pauses.len() < MAX_PAUSES
            {
                facts.pauses.push(last..now);
            }
            facts.last_activity_at = facts.last_activity_at.max(at);
        }
        if matches!(
            event,
            Event::Prompt(_)
                | Event::Relayed(_)
                | Event::Reply(_)
                | Event::Call(_)
                | Event::TurnStarted
        ) {
            facts.ends_with_reply = matches!(event, Event::Reply(_));
        }
        match event {
            Event::Opened => facts.has_purpose = true,
            Event::ContinuedIn(id) => facts.continued_in = session_id(id),
            Event::ForkedFrom(id) => facts.forked_from = session_id(id),
            Event::ThreadOf(id, role) if facts.thread_of.is_none() => {
                facts.thread_of = Some((session_id(id), role))
            }
            Event::Delegated(agent) => facts.delegated.extend([IdHash::of(agent)]),
            Event::Version(version) if !version.is_empty() => assign(&mut facts.version, version),
            Event::Used(call) => self.calls.add(at, call),
            Event::Filled(fill) => facts.context_fill = fill,
            Event::Headless(is_headless) => facts.is_headless = is_headless,
            Event::InDesktopApp => facts.was_in_desktop_app = true,
            Event::Attached => facts.is_attached = Some(true),
            Event::Detached => facts.is_attached = Some(false),
            Event::Folder(cwd) => self.folder(cwd),
            Event::Relocated(cwd) if !cwd.is_empty() => assign(&mut facts.relocated_cwd, cwd),
            Event::Title(named, source, text) => self.title(named, source, text),
            Event::Prompt(text) => self.prompt(at, text),
            Event::Command(text) => self.command(text),
            Event::Relayed(text) => {
                self.open_calls();
                self.relayed(text);
            }
            Event::Assigned(text) => self.relayed(text),
            Event::Reply(text) => {
                self.open_calls();
                if let Some(drafts) = &mut self.drafts {
                    drafts.reply = Some(Draft::new(text));
                }
            }
            Event::TurnStarted => {
                facts.turn = Turn::Open(Vec::new());
                // An imported turn is older than its file.
                facts.created_at = facts.created_at.into_iter().chain(at).min();
            }
            // Harnesses also close a turn that has already failed or been interrupted.
            Event::TurnEnded(TurnEnd::Finished) if matches!(facts.turn, Turn::Ended(_)) => {}
            Event::TurnEnded(end) => facts.turn = Turn::Ended(end),
            Event::Call(call) => {
                facts.has_purpose = true;
                if !call.is_nested && self.open_calls().len() < MAX_OPEN_CALLS {
                    self.open_calls().push((IdHash::of(call.id), call.tool.head(128).into_owned()));
                }
            }
            Event::Receipt(receipt) => {
                if let Turn::Open(calls) = &mut facts.turn {
                    let answered = IdHash::of(receipt.call);
                    calls.retain(|(id, _)| *id != answered);
                }
            }
            Event::UnknownShape => facts.has_unknown_shape = true,
            Event::Unrecognized(kind) => {
                let kind = kind.head(64);
                if facts.unrecognized.len() < MAX_UNRECOGNIZED_TYPES
                    || facts.unrecognized.contains_key(&*kind)
                {
                    *facts.unrecognized.entry(kind.into_owned()).or_default() += 1;
                }
            }
            _ => {}
        }
    }
}

impl Observer for Fold<'_> {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        match event {
            Event::Entry(entry) => self.enter(entry),
            Event::Prompt(_) | Event::Command(_) | Event::Relayed(_) => self.start_input(),
            _ => {}
        }
        self.facts.has_conversation |= matches!(
            event,
            Event::Opened
                | Event::Prompt(_)
                | Event::Relayed(_)
                | Event::Reply(_)
                | Event::Call(_)
                | Event::TurnStarted
        );
        if !self.is_in_inherited_record {
            self.own_event(at, event);
            self.recorder.observe(at, event);
        }
    }
}

fn session_id(text: Text<'_>) -> Option<SessionId> {
    text.head(MAX_NAME_BYTES).parse().ok()
}

/// Most records repeat the last one's value, which then costs no allocation.
fn assign(slot: &mut Option<String>, text: Text<'_>) {
    if slot.as_deref().unwrap_or_default().as_bytes() != text.as_written() {
        *slot = text.non_empty().map(|text| text.head(MAX_NAME_BYTES).into_owned());
    }
}
