//! The callers queued for a connection.

use std::collections::VecDeque;

use crate::pool::WaiterOrder;
use crate::sim::random::Stream;
use crate::sim::slab::Id;

/// Kept in arrival order, so that the next to time out is first. A waiter picked at random leaves
/// a hole; the first place is never one.
pub struct Waiters {
    places: VecDeque<Option<Id>>,
    count: usize,
    order: WaiterOrder,
    stream: Stream,
}

impl Waiters {
    pub fn new(order: WaiterOrder, stream: Stream) -> Self {
        Self { places: VecDeque::new(), count: 0, order, stream }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn join(&mut self, checkout: Id) {
        self.places.push_back(Some(checkout));
        self.count += 1;
    }

    /// Whoever gives up has usually waited longest, so the search is short.
    pub fn leave(&mut self, checkout: Id) {
        let place = self.places.iter().position(|other| *other == Some(checkout));
        self.take(place.expect("bug: one who leaves the queue is not in it"));
    }

    #[inline]
    pub fn take_next(&mut self) -> Option<Id> {
        if self.count == 0 {
            return None;
        }
        if self.order == WaiterOrder::FirstCome {
            return self.take(0);
        }
        if self.places.len() > 2 * self.count {
            self.places.retain(Option::is_some);
        }
        loop {
            let place = self.stream.index(self.places.len());
            if let Some(checkout) = self.take(place) {
                return Some(checkout);
            }
        }
    }

    fn take(&mut self, place: usize) -> Option<Id> {
        let checkout = self.places.get_mut(place)?.take()?;
        self.count -= 1;
        while self.places.pop_front_if(|place| place.is_none()).is_some() {}
        Some(checkout)
    }
}
