//! The answer of the rules.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use towpath_session_model::Timestamp;

/// What I am to a pull request, and whether it is my turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Turn {
    /// What I am to it.
    pub relationship: Relationship,
    /// The first of the reasons. None if it is not my turn.
    pub attention: Option<Attention>,
    /// When it became my turn: the earliest time of the reasons, so that a nudge never moves it down.
    #[serde(serialize_with = "to_the_second")]
    pub since: Option<Timestamp>,
    /// Every reason that holds, the weightiest first.
    pub reasons: Vec<Reason>,
    /// When a person last posted on it, or a reason last arose.
    pub news_at: Timestamp,
}

/// GitHub's times have no fraction, and this one is written as GitHub writes it.
fn to_the_second<S: Serializer>(
    time: &Option<Timestamp>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    time.map(|time| time.to_string().replace(".000Z", "Z")).serialize(serializer)
}

/// One reason that it is my turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reason {
    /// Which.
    pub attention: Attention,
    /// When it arose.
    pub since: Timestamp,
}

/// What I am to a pull request: the first of these that is so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Relationship {
    /// I opened it.
    Author,
    /// I or a team of mine is asked for a review, or I have submitted one.
    Reviewer,
    /// I have posted on it, or been mentioned.
    Participant,
    /// Its repository is watched.
    Observer,
}

/// Why it is my turn, from the weightiest reason to the lightest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Attention {
    /// A reviewer wants changes to mine, and I have neither answered nor pushed.
    ChangesRequested,
    /// A person's comment on mine is unanswered.
    Feedback,
    /// Mine conflicts with its base.
    Conflict,
    /// The checks of mine have failed.
    ChecksFailed,
    /// Mine is approved, and nothing stands in its way.
    ReadyToMerge,
    /// A bot has the last word in an open thread of mine.
    BotFeedback,
    /// Mine is approved, and only has to catch up with its base.
    Behind,
    /// My review is asked for.
    ReviewRequested,
    /// Someone has answered me.
    Reply,
    /// There has been a push since I asked for changes.
    NewCommits,
    /// My review was dismissed.
    ReviewDismissed,
    /// The review of a team of mine is asked for.
    TeamReviewRequested,
    /// I am mentioned, and have not posted since.
    Mentioned,
    /// A person has opened it in a watched repository, and nobody has reviewed it.
    NewPr,
}

impl Attention {
    /// A few words for a person to read.
    pub fn label(self) -> &'static str {
        match self {
            Self::ChangesRequested => "changes requested",
            Self::Feedback => "feedback",
            Self::Conflict => "conflict",
            Self::ChecksFailed => "checks failed",
            Self::ReadyToMerge => "ready to merge",
            Self::BotFeedback => "bot feedback",
            Self::Behind => "behind",
            Self::ReviewRequested => "review requested",
            Self::Reply => "reply",
            Self::NewCommits => "new commits",
            Self::ReviewDismissed => "review dismissed",
            Self::TeamReviewRequested => "team review",
            Self::Mentioned => "mentioned",
            Self::NewPr => "new PR",
        }
    }
}
