//! Naming a session by the start of its id.

use towpath_session_model::{Harness, Session, SessionId};

const SHORTEST_ID: usize = 4;
const LONGEST_TAG: usize = 5;

/// An id does not name exactly one session.
#[derive(Debug, thiserror::Error)]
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
pub(crate) fn find<'s>(
    sessions: impl Iterator<Item = (&'s Harness, &'s SessionId)>,
    query: &str,
) -> Vec<usize> {
    let (wanted, prefix) =
        query.split_once(':').map_or((None, query), |(harness, prefix)| (Some(harness), prefix));
    let is_match = |(_, (harness, id)): &(usize, (&Harness, &SessionId))| {
        id.as_str().get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
            && wanted.is_none_or(|wanted| harness.as_str().eq_ignore_ascii_case(wanted))
    };
    // An empty id is a script's unset variable, not a wish for the only session.
    let found: Vec<_> =
        sessions.enumerate().filter(|_| !prefix.is_empty()).filter(is_match).collect();
    let has_whole = found.iter().any(|(_, (_, id))| id.as_str() == prefix);
    found
        .into_iter()
        .filter(|(_, (_, id))| !has_whole || id.as_str() == prefix)
        .map(|(index, _)| index)
        .collect()
}

/// For each id, the length of the shortest start by which [`find`] finds it, unless another is the same.
pub(crate) fn unique_lengths<'s>(ids: impl Iterator<Item = &'s SessionId>) -> Vec<Option<u8>> {
    let mut order: Vec<(String, usize)> =
        ids.map(|id| id.as_str().to_ascii_lowercase()).zip(0..).collect();
    order.sort_unstable();
    let mut lengths = vec![None; order.len()];
    for (position, (id, index)) in order.iter().enumerate() {
        let neighbours = || {
            [position.wrapping_sub(1), position + 1]
                .into_iter()
                .filter_map(|at| Some(&order.get(at)?.0))
        };
        let common = |other: &String| {
            id.bytes().zip(other.bytes()).take_while(|(left, right)| left == right).count()
        };
        // A tag such as `ses_` is in all of a harness's ids.
        let tag =
            id.bytes().take(LONGEST_TAG).position(|byte| byte == b'_').map_or(0, |end| end + 1);
        let length =
            neighbours().map(|other| common(other) + 1).fold(tag + SHORTEST_ID, usize::max);
        lengths[*index] =
            length.min(id.len()).try_into().ok().filter(|_| neighbours().all(|other| other != id));
    }
    lengths
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(towpath_testkit::seeded(200))]

        #[test]
        fn a_short_id_finds_its_session_and_a_shorter_one_does_not(
            ids in prop::collection::btree_set((any::<bool>(), "[ab]{3,8}"), 1..30),
        ) {
            let harness = |is_first| if is_first { Harness::new("one") } else { Harness::new("two") };
            let sessions: Vec<(_, SessionId)> = ids.iter().map(|(is_first, id)| (harness(*is_first), id.parse().unwrap())).collect();
            let find = |query: &str| find(sessions.iter().map(|(harness, id)| (harness, id)), query);
            let lengths = unique_lengths(sessions.iter().map(|(_, id)| id));
            for (index, (harness, id)) in sessions.iter().enumerate() {
                let Some(length) = lengths[index].map(usize::from) else {
                    prop_assert_eq!((find(id.as_str()).len(), find(&format!("{harness}:{id}"))), (2, vec![index]));
                    continue;
                };
                prop_assert_eq!(find(&id.as_str()[..length]), [index]);
                if length > SHORTEST_ID {
                    prop_assert_ne!(find(&id.as_str()[..length - 1]), [index]);
                }
            }
        }
    }
}
