//! A slow question whose subject changes faster than it can be answered.

/// One is asked at a time, and whatever was wanted in between is skipped.
pub(crate) struct Latest<Q, A> {
    asked: Option<Q>,
    answered: Option<(Q, A)>,
}

impl<Q, A> Default for Latest<Q, A> {
    fn default() -> Self {
        Self { asked: None, answered: None }
    }
}

impl<Q: PartialEq, A> Latest<Q, A> {
    /// True if the caller is now to ask it.
    pub(crate) fn want(&mut self, question: Q) -> bool {
        let is_new = self.asked.is_none() && self.answer_if(|last| *last == question).is_none();
        if is_new {
            self.asked = Some(question);
        }
        is_new
    }

    pub(crate) fn arrive(&mut self, answer: A) {
        self.answered = self.asked.take().map(|question| (question, answer));
    }

    /// The one that was asked will get no answer.
    pub(crate) fn give_up(&mut self) {
        self.asked = None;
    }

    pub(crate) fn answer_if(&self, is_relevant: impl FnOnce(&Q) -> bool) -> Option<&A> {
        self.answered
            .as_ref()
            .filter(|(question, _)| is_relevant(question))
            .map(|(_, answer)| answer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_wanted_during_a_question_is_asked_only_if_it_is_still_wanted() {
        let mut latest = Latest::default();
        assert_eq!(["r", "re", "ret"].map(|query| latest.want(query)), [true, false, false]);
        latest.arrive(1);
        assert_eq!(latest.answer_if(|&query| query == "ret"), None);
        assert!(latest.want("ret"));
        latest.arrive(3);
        assert!(!latest.want("ret"));
        assert_eq!(latest.answer_if(|&query| query == "ret"), Some(&3));
    }
}
