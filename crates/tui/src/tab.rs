//! The tabs, and what the frame around them shows of their keys.

/// Keys and what they do, the most needed first.
pub(crate) type Hints = &'static [(&'static str, &'static str)];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tab {
    Sessions,
    Branches,
    Pulls,
}

impl Tab {
    pub(crate) const ALL: [Self; 3] = [Self::Sessions, Self::Branches, Self::Pulls];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sessions => "Sessions",
            Self::Branches => "Branches",
            Self::Pulls => "Pull requests",
        }
    }

    pub(crate) fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }
}
