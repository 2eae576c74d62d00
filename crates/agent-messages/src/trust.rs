//! Whether an agent may be steered by the files of a pull request.

use towpath_pr_queue::Relationship;
use towpath_session_model::Provider;

/// Whether a pull request's own agent settings, hooks and instructions may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// It is the user's own, or they have agreed.
    Trusted,
    /// It is someone else's. Not even a session that once committed to it is resumed, since that would
    /// be among their settings too.
    Untrusted,
}

impl Trust {
    /// The trust in a pull request that the user stands to in this way.
    pub fn of(relationship: Relationship, has_consent: bool) -> Self {
        if has_consent || relationship == Relationship::Author {
            Self::Trusted
        } else {
            Self::Untrusted
        }
    }

    /// The name of its checkout. A trusted one has the files, so the two are never the same folder.
    pub fn checkout_name(self, number: u32) -> String {
        match self {
            Self::Trusted => format!("pr-{number}"),
            Self::Untrusted => format!("review-{number}"),
        }
    }

    /// The files that its checkout must not have. Those of every harness are left out, which also guards
    /// a later resume, and any other harness that is run there.
    pub fn files_left_out<'p>(
        self,
        providers: impl Iterator<Item = &'p dyn Provider>,
    ) -> Vec<&'static str> {
        match self {
            Self::Trusted => Vec::new(),
            Self::Untrusted => providers.flat_map(Provider::project_files).copied().collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use towpath_provider_claude::ClaudeProvider;

    use super::*;

    #[test]
    fn someone_elses_pull_request_needs_consent() {
        assert_eq!(Trust::of(Relationship::Author, false), Trust::Trusted);
        assert_eq!(Trust::of(Relationship::Reviewer, false), Trust::Untrusted);
        assert_eq!(Trust::of(Relationship::Reviewer, true), Trust::Trusted);
    }

    #[test]
    fn an_untrusted_checkout_is_apart_and_lacks_what_steers_an_agent() {
        let provider = ClaudeProvider::at("/nowhere");
        let left_out =
            |trust: Trust| trust.files_left_out([&provider as &dyn Provider].into_iter());
        assert!(left_out(Trust::Untrusted).contains(&".mcp.json"));
        assert!(left_out(Trust::Trusted).is_empty());
        assert_ne!(Trust::Trusted.checkout_name(7), Trust::Untrusted.checkout_name(7));
    }
}
