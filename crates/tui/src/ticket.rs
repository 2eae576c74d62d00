//! How a slow job learns that its answer is no longer wanted.

use std::sync::{Arc, Weak};

/// Held by whoever waits. Dropping it calls the job off.
#[derive(Default)]
pub(crate) struct Ticket(Arc<()>);

/// Goes with the job, and comes back with its answer.
pub(crate) struct Stub(Weak<()>);

impl Ticket {
    pub(crate) fn stub(&self) -> Stub {
        Stub(Arc::downgrade(&self.0))
    }

    pub(crate) fn has(&self, stub: &Stub) -> bool {
        self.stub().0.ptr_eq(&stub.0)
    }
}

impl Stub {
    pub(crate) fn is_called_off(&self) -> bool {
        self.0.strong_count() == 0
    }
}
