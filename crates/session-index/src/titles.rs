//! What a session is called.

use towpath_session_model::TitleSource;

use crate::Snapshot;
use crate::digest::{IdHash, NameTarget, Words};
use crate::roster::Group;

/// A greeting, a yes or a nudge is made of nothing but these.
const SMALL_TALK: [&str; 44] = [
    "again",
    "ahead",
    "are",
    "bonjour",
    "carry",
    "ciao",
    "continue",
    "do",
    "evening",
    "go",
    "going",
    "good",
    "hallo",
    "hello",
    "hey",
    "hi",
    "hola",
    "how",
    "image",
    "it",
    "keep",
    "morning",
    "no",
    "ok",
    "okay",
    "on",
    "ping",
    "please",
    "proceed",
    "resume",
    "sup",
    "sure",
    "test",
    "testing",
    "thank",
    "thanks",
    "there",
    "up",
    "yes",
    "yo",
    "you",
    "привет",
    "こんにちは",
    "你好",
];

/// False for a title that any session could have: small talk, a few letters, or a command with no argument.
pub(crate) fn says_something(title: &str) -> bool {
    let is_bare_command =
        title.strip_prefix(['/', '$']).is_some_and(|name| !name.contains([' ', '/']));
    let mut words =
        title.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty());
    let greets_by_name =
        matches!(Vec::from_iter(title.to_lowercase().split(' '))[..], ["hi" | "hey" | "hello", _]);
    let is_too_short = title.len() < 4;
    !is_too_short
        && !is_bare_command
        && !greets_by_name
        && words.any(|word| !SMALL_TALK.contains(&word.to_lowercase().as_str()))
}

impl Snapshot<'_> {
    /// The name that another file gives to a session, or to the turn that ends at an entry.
    pub(crate) fn name(&self, provider: usize, target: &NameTarget) -> Option<&String> {
        let file = &self.files[*self.namers[provider].get(target)?];
        file.card.as_ref()?.names.get(target)
    }

    pub(crate) fn title(&self, group: &Group, depth: usize) -> Option<(String, TitleSource)> {
        let words = || self.digests(group).map(|digest| &digest.facts.words);
        let last = |field: fn(&Words) -> &Option<String>| {
            words().rev().find_map(|words| field(words).clone())
        };
        let named = |target: NameTarget| self.name(group.provider, &target).cloned();
        let summary = || {
            let entries = self.digests(group).map(|digest| &digest.facts.entries);
            let ends = entries.flat_map(|entries| entries.turn_ends.iter().chain(&entries.last));
            ends.rev().find_map(|end| named(NameTarget::EndingAt(*end)))
        };
        let id = IdHash::of(group.id.as_str().into());
        let label = group.label.name.clone().filter(|_| self.scanner.catalog.options.content);
        let user_title = label
            .or_else(|| last(|words| &words.user_title))
            .or_else(|| named(NameTarget::SessionByUser(id)));
        let harness_title = || {
            named(NameTarget::Session(id))
                .or_else(|| last(|words| &words.harness_title))
                .or_else(summary)
        };
        // The rest are for sessions in which nothing telling was typed.
        let parent_title = || {
            let id = self.parent(group)?;
            let parent = self
                .groups
                .iter()
                .find(|other| other.provider == group.provider && other.id == *id)?;
            Some(self.title(parent, depth.checked_sub(1)?)?.0)
        };
        let typed = |words: &Words| {
            let first_line = || Some(words.first_prompt.as_ref()?.lines().next()?.to_owned());
            words.command_title.clone().or_else(first_line)
        };
        let prompt_titles = || words().filter_map(|words| words.prompt_title.clone());
        let telling_title = || {
            let harness = harness_title().filter(|title| says_something(title));
            let prompt = || prompt_titles().find(|title| says_something(title));
            harness
                .zip(Some(TitleSource::Harness))
                .or_else(|| prompt().zip(Some(TitleSource::Prompt)))
        };
        let relayed_title = || words().find_map(|words| words.relayed_title.clone());
        (user_title.zip(Some(TitleSource::User)))
            .or_else(telling_title)
            .or_else(|| harness_title().zip(Some(TitleSource::Harness)))
            .or_else(|| parent_title().zip(Some(TitleSource::Parent)))
            .or_else(|| prompt_titles().next().zip(Some(TitleSource::Prompt)))
            .or_else(|| words().find_map(typed).zip(Some(TitleSource::Prompt)))
            .or_else(|| relayed_title().zip(Some(TitleSource::Harness)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_talk_and_bare_commands_say_nothing() {
        for title in [
            "hi",
            "Hello there!",
            "hey robot",
            "ls",
            "/review",
            "$ship:release",
            "ok, go ahead",
            "[Image #1]",
            "你好",
        ] {
            assert!(!says_something(title), "{title}");
        }
        for title in ["hi, fix the build", "/review the retry loop", "/etc/hosts", "go vet", "修复"]
        {
            assert!(says_something(title), "{title}");
        }
    }
}
