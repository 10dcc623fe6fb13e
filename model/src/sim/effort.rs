//! How much simulation an answer may cost, and how much it has cost.

use std::cell::Cell;
use std::rc::Rc;

/// Work is counted in acquires that the world simulates, never in time.
#[derive(Clone, Debug)]
pub struct Effort {
    /// The most that one run may simulate. With 0, formulas stand in.
    pub acquires: f64,
    /// Shared by all the runs of a plan.
    spent: Rc<Cell<f64>>,
}

impl Effort {
    pub const FULL: f64 = 400_000.0;

    pub fn new(acquires: f64) -> Self {
        Self { acquires, spent: Rc::default() }
    }

    /// Another size of run, on the same account.
    pub fn resized(&self, acquires: f64) -> Self {
        Self { acquires, spent: Rc::clone(&self.spent) }
    }

    pub fn spent(&self) -> f64 {
        self.spent.get()
    }

    pub fn spend(&self, acquires: f64) {
        self.spent.set(self.spent.get() + acquires);
    }

    /// A pool that takes more acquires than this to settle changes too slowly for a run to average it.
    pub(super) fn longest_settling(&self) -> f64 {
        self.acquires / 48.0
    }

    /// Bursts and gaps that span more acquires than this are cut.
    pub(super) fn longest_stretch(&self) -> f64 {
        self.acquires / 40.0
    }

    /// Lifetimes that span more acquires than this are hurried.
    pub(super) fn longest_lifetime(&self) -> f64 {
        self.acquires / 12.0
    }
}

/// The account does not change a run's result.
impl PartialEq for Effort {
    fn eq(&self, other: &Self) -> bool {
        self.acquires == other.acquires
    }
}
