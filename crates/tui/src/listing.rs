//! The sessions, made ready off the drawing thread to be filtered at every key.

use std::collections::HashMap;

use towpath::documents::Sessions;
use towpath::model::{Activity, Session, SessionKey, Warning};

pub(crate) struct Listing {
    /// Those that wait for the user, then those with a star, and then the rest, newest first.
    pub(crate) sessions: Vec<Session>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) restorable: usize,
    /// How many more are archived or hidden.
    pub(crate) put_away: usize,
    /// What each row shows, in lower case.
    texts: Vec<String>,
    by_key: HashMap<SessionKey, usize>,
}

pub(crate) fn is_waiting(session: &Session) -> bool {
    session.activity == Some(Activity::Waiting)
}

impl Listing {
    pub(crate) fn new(document: Sessions) -> Self {
        let put_away = document.archived_not_shown + document.hidden_not_shown;
        let Sessions { mut sessions, warnings, restorable, .. } = document;
        sessions.sort_by_key(|session| (!is_waiting(session), !session.starred));
        let by_key = sessions.iter().map(Session::key).zip(0..).collect();
        Self {
            texts: sessions.iter().map(text).collect(),
            by_key,
            sessions,
            warnings,
            restorable,
            put_away,
        }
    }

    pub(crate) fn position(&self, key: &SessionKey) -> Option<usize> {
        self.by_key.get(key).copied()
    }

    /// Those whose rows have every word, or whose ids start with it.
    pub(crate) fn matching(&self, query: &str) -> Vec<usize> {
        let query = query.to_lowercase();
        let words = Vec::from_iter(query.split_whitespace());
        let has = |index: usize, word: &str| {
            self.texts[index].contains(word) || self.sessions[index].id.as_str().starts_with(word)
        };
        (0..self.sessions.len())
            .filter(|&index| words.iter().all(|word| has(index, word)))
            .collect()
    }
}

fn text(session: &Session) -> String {
    // The folders further up are the same for every session, and would match them all.
    let folder =
        session.resume_cwd.as_ref().and_then(|folder| folder.file_name()).unwrap_or_default();
    let pulls =
        String::from_iter(session.pull_requests.iter().map(|link| format!(" #{}", link.number())));
    let title = session.title.as_deref().unwrap_or_default();
    format!(
        "{title} {} {} {}{pulls}",
        folder.display(),
        session.context.label(),
        towpath_render::sessions::harness(session)
    )
    .to_lowercase()
}
