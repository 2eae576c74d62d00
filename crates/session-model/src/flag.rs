use std::path::Path;

/// An option of a harness's command line, and whether a session that had it gets it again.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Flag {
    /// Its spellings, with their dashes.
    pub names: &'static [&'static str],
    /// The values that it takes.
    pub values: Values,
    /// Judges one value, given the folder that a relative path starts from.
    pub replay: fn(&str, &Path) -> Replay,
    /// Whether giving it again adds to it, rather than replacing it.
    pub adds_up: bool,
    /// Whether a value may be a path.
    pub takes_paths: bool,
    /// The options that it would undo, or that the client refuses beside it.
    pub excludes: &'static [&'static str],
}

/// How many values a [`Flag`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// None.
    None,
    /// The next word.
    One,
    /// Every word up to the next option.
    Many,
}

/// Whether an option is given again when its session is reopened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Replay {
    /// It is: a restriction, a folder, a model.
    Always,
    /// It was for that one launch.
    Never,
    /// It widens permissions, so only with the user's consent.
    WithConsent {
        /// A value with just the restrictions that this one also holds.
        instead: Option<String>,
    },
    /// It may hold a prompt or a secret, so it is not even stored.
    Private {
        /// A value with just the restrictions that this one also holds.
        instead: Option<String>,
    },
}

impl Replay {
    /// [`WithConsent`](Self::WithConsent), and nothing otherwise.
    pub const WIDENS: Self = Self::WithConsent { instead: None };
    /// [`Private`](Self::Private), and nothing in its place.
    pub const PRIVATE: Self = Self::Private { instead: None };
}

impl Flag {
    /// One that is judged by its value.
    pub const fn new(
        names: &'static [&'static str],
        values: Values,
        replay: fn(&str, &Path) -> Replay,
    ) -> Self {
        Self { names, values, replay, adds_up: false, takes_paths: false, excludes: &[] }
    }

    /// One that is [always](Replay::Always) given again.
    pub const fn replayed(names: &'static [&'static str], values: Values) -> Self {
        Self::new(names, values, |_, _| Replay::Always)
    }

    /// One that is [never](Replay::Never) given again.
    pub const fn once(names: &'static [&'static str], values: Values) -> Self {
        Self::new(names, values, |_, _| Replay::Never)
    }

    /// One that [widens](Replay::WIDENS) permissions.
    pub const fn widening(names: &'static [&'static str], values: Values) -> Self {
        Self::new(names, values, |_, _| Replay::WIDENS)
    }

    /// The same, but [adding up](Self::adds_up).
    #[must_use]
    pub const fn adding_up(self) -> Self {
        Self { adds_up: true, ..self }
    }

    /// The same, but [excluding](Self::excludes) these.
    #[must_use]
    pub const fn excluding(self, excludes: &'static [&'static str]) -> Self {
        Self { excludes, ..self }
    }

    /// The same, but [taking paths](Self::takes_paths).
    #[must_use]
    pub const fn with_paths(self) -> Self {
        Self { takes_paths: true, ..self }
    }
}
