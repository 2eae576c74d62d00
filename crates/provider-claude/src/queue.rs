//! Messages typed mid-turn in older versions, which record only the queue that they pass through.

use std::collections::VecDeque;

use towpath_session_model::{Text, Timestamp};

/// More than anyone types in one turn. It bounds what a file with no removals can pile up.
const MAX_WAITING: usize = 64;

#[derive(Default)]
pub(crate) struct Queue {
    waiting: VecDeque<Queued>,
    /// What has been handed to the model since it last spoke.
    delivered: Vec<String>,
}

pub(crate) struct Queued {
    pub(crate) text: String,
    pub(crate) at: Option<Timestamp>,
}

impl Queue {
    /// Follows one `queue-operation`. Returns the message that it hands to the model in the middle of a
    /// turn. One that waits for the turn's end is dequeued instead, and gets a `user` record.
    pub(crate) fn apply(
        &mut self,
        operation: Text<'_>,
        content: Text<'_>,
        at: Option<Timestamp>,
    ) -> Option<Queued> {
        match operation.as_written() {
            b"enqueue" if self.waiting.len() < MAX_WAITING => {
                self.waiting.push_back(Queued { text: content.decode().into_owned(), at });
            }
            b"dequeue" => drop(self.take(content)),
            b"popAll" => self.waiting.clear(),
            b"remove" => {
                let message = self.take(content)?;
                self.delivered.push(message.text.clone());
                return Some(message);
            }
            _ => {}
        }
        None
    }

    /// Most operations do not say which message they mean, and then it is the oldest.
    fn take(&mut self, content: Text<'_>) -> Option<Queued> {
        let content = content.decode();
        let is_meant = |queued: &Queued| content.is_empty() || queued.text == content;
        self.waiting.remove(self.waiting.iter().position(is_meant)?)
    }

    /// Notes that a message has a record of its own after all. False if it has been reported already.
    pub(crate) fn is_news(&mut self, message: Text<'_>) -> bool {
        if self.is_empty() {
            return true;
        }
        let message = message.decode();
        if let Some(queued) = self.waiting.iter_mut().find(|queued| queued.text == message) {
            // It keeps its place, since its removal is still to come.
            queued.text.clear();
        }
        let earlier = self.delivered.iter().position(|text| *text == message);
        earlier.map(|index| self.delivered.remove(index)).is_none()
    }

    pub(crate) fn note_reply(&mut self) {
        self.delivered.clear();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.delivered.is_empty()
    }
}
