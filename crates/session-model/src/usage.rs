//! The tokens that a session used.

use std::ops::Add;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Text;

/// The tokens of one or more calls to a model. The four counts do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    /// Those sent, without the ones that were read from the cache or written to it.
    pub input: u64,
    /// Those written by the model, with its reasoning.
    pub output: u64,
    /// Those read from the cache.
    pub cache_read: u64,
    /// Those written to the cache.
    pub cache_write: u64,
    /// Whether `output` is only a lower bound, since a reply was recorded before it had ended.
    pub output_is_floor: bool,
    /// The cost in US dollars, if the harness recorded one.
    pub cost_usd: Option<Cost>,
    /// Whether that is the cost of only some of the calls.
    pub cost_is_partial: bool,
}

impl Usage {
    /// For a harness whose count of the input leaves out the cache.
    pub fn new(input: u64, output: u64, cache_read: u64, cache_write: u64) -> Self {
        Self { input, output, cache_read, cache_write, ..Self::default() }
    }

    /// For one whose count includes it.
    pub fn with_cache_in_input(input: u64, output: u64, cache_read: u64, cache_write: u64) -> Self {
        let uncached = input.saturating_sub(cache_read).saturating_sub(cache_write);
        Self::new(uncached, output, cache_read, cache_write)
    }

    /// The sum of the four counts.
    pub fn total(&self) -> u64 {
        [self.output, self.cache_read, self.cache_write]
            .into_iter()
            .fold(self.input, u64::saturating_add)
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let costs = [self.cost_usd, other.cost_usd].into_iter().flatten();
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            output_is_floor: self.output_is_floor || other.output_is_floor,
            cost_usd: costs.reduce(|left, right| Cost(left.0.saturating_add(right.0))),
            cost_is_partial: self.cost_is_partial
                || other.cost_is_partial
                || self.cost_usd.is_some() != other.cost_usd.is_some(),
        }
    }
}

/// An amount in US dollars. It is held in billionths, so that a sum does not depend on its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "f64", into = "f64")]
#[schemars(inline)]
pub struct Cost(u64);

impl Cost {
    /// None for zero, which is what harnesses write for a model that they have no price for.
    pub fn recorded(dollars: Option<f64>) -> Option<Self> {
        dollars.map(Self::from).filter(|cost| cost.0 > 0)
    }
}

impl From<f64> for Cost {
    fn from(dollars: f64) -> Self {
        Self((dollars * 1e9).round() as u64)
    }
}

impl From<Cost> for f64 {
    fn from(cost: Cost) -> Self {
        cost.0 as Self / 1e9
    }
}

/// One call to a model, as a record reports it.
#[derive(Clone, Copy, Debug)]
pub struct ModelCall<'a> {
    /// What every record of this call has, in any of the session's files. The call counts once.
    pub id: Text<'a>,
    /// The model; empty if the record does not say.
    pub model: Text<'a>,
    /// Its tokens.
    pub usage: Usage,
}

/// How full a model's context is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ContextFill {
    /// The tokens in it.
    pub tokens: u64,
    /// How many it can hold, if the harness records that.
    pub window: Option<u64>,
}

impl ContextFill {
    /// After a call in the conversation itself. A `window` of zero is not known.
    pub fn after(usage: Usage, window: u64) -> Self {
        Self { tokens: usage.total(), window: Some(window).filter(|&window| window > 0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_says_when_only_some_calls_have_a_cost() {
        let free = Usage::new(1, 2, 3, 4);
        let priced = |dollars| Usage { cost_usd: Cost::recorded(Some(dollars)), ..free };
        let both = priced(0.1) + priced(0.2);
        assert_eq!((both.cost_usd.map(f64::from), both.cost_is_partial), (Some(0.3), false));
        assert!((both + free).cost_is_partial && (free + both).cost_is_partial);
        assert_eq!(priced(0.0) + free, Usage::new(2, 4, 6, 8));
    }

    #[test]
    fn absurd_counts_do_not_overflow() {
        let huge = Usage::with_cache_in_input(1, u64::MAX, 5, 5);
        assert_eq!((huge.input, (huge + huge).total()), (0, u64::MAX));
    }
}
