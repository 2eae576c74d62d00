//! The land order as it is stored: `towpath/order/entries.json` in the git folder.

use serde::{Deserialize, Serialize};
use towpath_platform::store::{Folder, Versioned};

use super::{LandOptions, Setback};
use crate::repository::Layout;
use crate::{BranchName, MergeError, ObjectId, Repository, Request};

const FILE: &str = "entries";

/// A stored format: every release must read what earlier ones wrote.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Order {
    pub(super) entries: Vec<Entry>,
}

impl Versioned for Order {
    const VERSION: u32 = 1;
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) branch: BranchName,
    /// None for the branch's own base, whichever that is when it lands.
    base: Option<BranchName>,
    pub(super) returned: Option<(Mark, Setback)>,
}

/// What an entry was like when it did not land. It is tried again once any of this changes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub(super) tip: ObjectId,
    /// With its leftovers.
    pub(super) tree: ObjectId,
    pub(super) user_checks: u64,
    /// Where its base was, unless that is known not to be the cause.
    pub(super) base_tip: Option<ObjectId>,
}

impl Entry {
    pub(super) fn request(&self, options: Option<&LandOptions>) -> Request {
        let mut request = Request { base: self.base.clone(), ..Request::new(self.branch.clone()) };
        if let Some(options) = options {
            request.with_leftovers = options.with_leftovers;
            request.gate = options.gate.clone();
            request.skips_checks = options.verify.is_none();
            request.strategy = options.strategy;
        }
        request
    }
}

impl Order {
    pub(super) fn place_of(&self, branch: &BranchName) -> Result<usize, MergeError> {
        let place = self.entries.iter().position(|entry| entry.branch == *branch);
        place.ok_or_else(|| MergeError::NotInOrder { branch: branch.clone() })
    }
}

impl Repository {
    /// Puts branches at the end of the land order: all of them, or none. One that is there already
    /// keeps its place, and is tried again even if it has not moved.
    pub fn add_to_order(&self, requests: &[Request]) -> Result<(), MergeError> {
        let layout = self.layout()?;
        self.change_order(|order| {
            for request in requests {
                let (branch, base) = layout.resolve(request)?;
                let entry =
                    Entry { branch, base: request.base.as_ref().map(|_| base), returned: None };
                match order.place_of(&entry.branch).map(|place| &mut order.entries[place]) {
                    Ok(known) => *known = Entry { base: entry.base.or(known.base.take()), ..entry },
                    Err(_) => order.entries.push(entry),
                }
            }
            Ok(())
        })
    }

    /// Moves an entry to a place, counted from 0, or else to the end.
    pub fn move_in_order(&self, branch: &BranchName, place: usize) -> Result<(), MergeError> {
        self.change_order(|order| {
            let entry = order.entries.remove(order.place_of(branch)?);
            order.entries.insert(place.min(order.entries.len()), entry);
            Ok(())
        })
    }

    /// Takes entries out of the land order: all of them, or none. The branches stay.
    pub fn remove_from_order(&self, branches: &[BranchName]) -> Result<(), MergeError> {
        let order = self.saved_order()?;
        branches.iter().try_for_each(|branch| order.place_of(branch).map(drop))?;
        self.strike_from_order(branches)
    }

    /// The branches in the land order, first to last, whether or not they still exist.
    pub fn branches_in_order(&self) -> Result<Vec<BranchName>, MergeError> {
        Ok(self.saved_order()?.entries.into_iter().map(|entry| entry.branch).collect())
    }

    pub(crate) fn strike_from_order(&self, branches: &[BranchName]) -> Result<(), MergeError> {
        if self.saved_order()?.entries.iter().all(|entry| !branches.contains(&entry.branch)) {
            return Ok(());
        }
        self.change_order(|order| {
            order.entries.retain(|entry| !branches.contains(&entry.branch));
            Ok(())
        })
    }

    /// Has each entry whose agent has made a branch of its own name that one.
    pub(super) fn follow_entries(&self, layout: &Layout, order: &mut Order) {
        for place in 0..order.entries.len() {
            if let Ok(current) = self.follow(layout, &order.entries[place].branch)
                && order.place_of(&current).is_err()
            {
                order.entries[place].branch = current;
            }
        }
    }

    fn order_folder(&self) -> Folder<Order> {
        Folder::new(self.own_folder().join("order"))
    }

    /// It holds no file. Whoever is making a pass has its lock.
    pub(super) fn pass_folder(&self) -> Folder<Order> {
        Folder::new(self.own_folder().join("order/pass"))
    }

    pub(super) fn saved_order(&self) -> Result<Order, MergeError> {
        Ok(self.order_folder().read(FILE)?.unwrap_or_default())
    }

    pub(super) fn change_order(
        &self,
        change: impl FnOnce(&mut Order) -> Result<(), MergeError>,
    ) -> Result<(), MergeError> {
        let folder = self.order_folder();
        let lock = folder.lock()?;
        let mut order = self.saved_order()?;
        change(&mut order)?;
        Ok(lock.update(FILE, |_| Some(order))?)
    }
}
