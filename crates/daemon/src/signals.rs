//! What there is to tell the user.

use towpath::DaemonSettings;
use towpath::model::Timestamp;
use towpath::platform::notify::Banner;
use towpath::prs::QueueEntry;
use towpath::restore::{WaitingAgent, WaitingFor};

use crate::alerts::Signal;

pub(crate) struct Signals<'a> {
    pub(crate) settings: &'a DaemonSettings,
    /// Tells this home's banners from another's.
    pub(crate) home: &'a str,
    /// The command that runs Towpath in this home.
    pub(crate) towpath: &'a [String],
}

impl Signals<'_> {
    pub(crate) fn of_queue(&self, entries: &[QueueEntry]) -> Option<Signal> {
        let waiting = Vec::from_iter(entries.iter().filter(|entry| entry.is_waiting()));
        let title = match waiting.len() {
            0 => return None,
            1 => "1 pull request is waiting on you".to_owned(),
            count => format!("{count} pull requests are waiting on you"),
        };
        let line = |QueueEntry { pull, turn, .. }: &QueueEntry| {
            format!(
                "{}, {}: {}",
                pull.name,
                turn.attention.map_or("", |attention| attention.label()),
                pull.title
            )
        };
        let mut banner = self.banner("prs", title, &["investigate"]);
        banner.lines = waiting.iter().copied().take(self.settings.top).map(line).collect();
        Some(Signal { banner, news_at: waiting.iter().filter_map(|entry| entry.turn.since).max() })
    }

    pub(crate) fn of_agents(&self, agents: &[WaitingAgent], now: Timestamp) -> Vec<Signal> {
        let signal = |WaitingAgent { session, waiting_for, since, .. }: &WaitingAgent| {
            let news = match waiting_for {
                WaitingFor::Answer => "is waiting for your answer",
                WaitingFor::Note => "has a note that could not be delivered",
                _ => "has finished a long turn",
            };
            let id = session.full_id();
            let mut banner = self.banner(
                &id,
                format!("{} {} {news}", session.harness, session.short_id),
                &["next", &id],
            );
            let folder = session.resume_cwd.as_ref().map(|folder| folder.display().to_string());
            banner.lines = session.title.clone().into_iter().chain(folder).collect();
            Signal { banner, news_at: Some(*since) }
        };
        let mut overdue = Vec::from_iter(
            agents.iter().filter(|agent| now.since(agent.since) >= self.settings.agent_wait),
        );
        overdue.retain(|agent| agent.waiting_for != WaitingFor::Unread);
        // One that cannot go on must not be crowded out by those that are done.
        overdue.sort_by_key(|agent| agent.waiting_for != WaitingFor::Answer);
        overdue.into_iter().take(self.settings.top).map(signal).collect()
    }

    fn banner(&self, topic: &str, title: String, arguments: &[&str]) -> Banner {
        let mut banner = Banner::new(format!("{}-{topic}", self.home), title);
        banner.on_click = self
            .towpath
            .iter()
            .cloned()
            .chain(arguments.iter().map(|&word| word.to_owned()))
            .collect();
        banner
    }
}
