//! Naming a session by the start of its id.

use towpath_session_model::Session;

const SHORTEST_ID: usize = 4;

/// An id does not name exactly one session.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LookupError {
    /// It names none.
    #[error("no session matches {query:?}")]
    NotFound {
        /// What was asked for.
        query: String,
    },
    /// It names several.
    #[error("{query:?} matches {} sessions", candidates.len())]
    Ambiguous {
        /// What was asked for.
        query: String,
        /// The sessions, newest activity first.
        candidates: Vec<Session>,
    },
}

/// The indexes of the sessions that `prefix` or `harness:prefix` names. A whole id wins over the
/// longer ids that it begins.
pub(crate) fn find(sessions: &[Session], query: &str) -> Vec<usize> {
    let (harness, prefix) =
        query.split_once(':').map_or((None, query), |(harness, prefix)| (Some(harness), prefix));
    let is_match = |&index: &usize| {
        let session = &sessions[index];
        harness.is_none_or(|harness| session.harness.as_str().eq_ignore_ascii_case(harness))
            && session
                .id
                .as_str()
                .get(..prefix.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    // An empty id is a script's unset variable, not a wish for the only session.
    let mut found: Vec<usize> =
        (0..sessions.len()).filter(|_| !prefix.is_empty()).filter(is_match).collect();
    let is_whole = |&index: &usize| sessions[index].id.as_str() == prefix;
    if found.iter().any(is_whole) {
        found.retain(is_whole);
    }
    found
}

/// Gives each session the shortest name by which [`find`] finds it.
pub(crate) fn shorten_ids(sessions: &mut [Session]) {
    let mut order: Vec<(String, usize)> =
        sessions.iter().map(|session| session.id.as_str().to_ascii_lowercase()).zip(0..).collect();
    order.sort_unstable();
    for (position, (id, index)) in order.iter().enumerate() {
        let neighbours = || {
            [position.wrapping_sub(1), position + 1]
                .into_iter()
                .filter_map(|at| Some(&order.get(at)?.0))
        };
        let common = |other: &String| {
            id.bytes().zip(other.bytes()).take_while(|(left, right)| left == right).count()
        };
        let length = neighbours().map(|other| common(other) + 1).fold(SHORTEST_ID, usize::max);
        let session = &mut sessions[*index];
        session.short_id = if neighbours().any(|other| other == id) {
            format!("{}:{}", session.harness, session.id)
        } else {
            session.id.as_str()[..length.min(id.len())].to_owned()
        };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use towpath_session_model::Harness;

    use super::*;

    proptest! {
        #![proptest_config(towpath_testkit::seeded(200))]

        #[test]
        fn a_short_id_finds_its_session_and_a_shorter_one_does_not(
            ids in prop::collection::btree_set((any::<bool>(), "[ab]{3,8}"), 1..30),
        ) {
            let harness = |is_claude| if is_claude { Harness::CLAUDE } else { Harness::CODEX };
            let mut sessions: Vec<_> = ids.iter().map(|(is_claude, id)| Session::new(harness(*is_claude), id.parse().unwrap())).collect();
            shorten_ids(&mut sessions);
            for (index, short) in sessions.iter().map(|session| &session.short_id).enumerate() {
                prop_assert_eq!(find(&sessions, short), [index]);
                if short.len() > SHORTEST_ID && !short.contains(':') {
                    prop_assert_ne!(find(&sessions, &short[..short.len() - 1]), [index]);
                }
            }
        }
    }
}
