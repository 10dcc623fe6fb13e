//! Opening connections: by callers for themselves, for the queue, or by one opener in turn.

use super::{ConnectFor, Connection, Effect, Outbox, Pool};
use crate::base::Seconds;
use crate::pool::{Connector, Minimum};

impl Pool {
    /// Brings the pool to a size at once and at no cost, as if it had been running that way.
    /// Returns the count of connections that it added.
    pub fn settle_at(&mut self, now: Seconds, open: u32, out: &mut Outbox) -> u32 {
        self.now = now;
        while let Some(surplus) = self.idle.pop_front_if(|_| self.open > open) {
            self.disconnect(surplus, false, out);
            self.open -= 1;
        }
        let added = open.saturating_sub(self.open);
        for _ in 0..added {
            self.take_slot();
            let connection = self.new_connection();
            self.release(connection, out);
        }
        out.work += u64::from(added);
        self.top_up(out);
        added
    }

    pub(super) fn take_slot(&mut self) {
        self.open += 1;
        assert!(self.open <= self.config.size, "bug: more connections are open than the pool size");
    }

    pub(super) fn free_slot(&mut self, out: &mut Outbox) {
        self.open -= 1;
        match self.config.mechanics.connector {
            Connector::Caller => {
                if let Some(waiter) = self.waiters.take_next() {
                    self.take_slot();
                    self.start_connect(ConnectFor::Checkout(waiter), out);
                }
            }
            Connector::CallerThenOpener if self.waiters.count() > 0 => self.reserve_for_opener(out),
            Connector::CallerThenOpener | Connector::Opener { .. } => {}
            Connector::Parallel { counts_pending } => self.connect_for_queue(counts_pending, out),
        }
        self.top_up(out);
    }

    pub(super) fn connect_for_queue(&mut self, counts_pending: bool, out: &mut Outbox) {
        let provided_for = if counts_pending { self.open - self.connected } else { 0 };
        if self.waiters.count() > provided_for as usize && self.open < self.config.size {
            self.take_slot();
            self.start_connect(ConnectFor::Queue, out);
        }
    }

    /// The slot is already taken.
    pub(super) fn start_connect(&mut self, purpose: ConnectFor, out: &mut Outbox) {
        out.send(Effect::Connect { purpose, after: 0.0, failures: 0 });
    }

    pub(super) fn connected(&mut self, purpose: ConnectFor, out: &mut Outbox) {
        self.is_failing = false;
        let connection = self.new_connection();
        let taker = match purpose {
            ConnectFor::Checkout(checkout) => Some(checkout),
            ConnectFor::Opener | ConnectFor::Queue | ConnectFor::Replacement => {
                self.waiters.take_next()
            }
        };
        match taker {
            Some(checkout) => out.send(Effect::Lend(checkout, connection)),
            None => self.keep_idle(connection, out),
        }
        if matches!(purpose, ConnectFor::Opener) {
            self.rest_opener(self.config.connect_pause, out);
        }
    }

    pub(super) fn refused(&mut self, purpose: ConnectFor, failures: u32, out: &mut Outbox) {
        self.is_failing = true;
        if let Some(retry) = self.config.mechanics.connect_retry {
            let after = retry.pause(failures, self.config.acquire_timeout);
            return out.send(Effect::Connect { purpose, after, failures });
        }
        let victim = match (purpose, self.config.mechanics.connector) {
            (ConnectFor::Checkout(checkout), _) => Some(checkout),
            (ConnectFor::Queue, _) | (_, Connector::CallerThenOpener) => self.waiters.take_next(),
            _ => None,
        };
        victim.into_iter().for_each(|checkout| out.send(Effect::Refuse(checkout)));
        self.free_slot(out);
        if matches!(purpose, ConnectFor::Opener) {
            // With nobody to hand the error to, it was filling the minimum, which can wait.
            let pause = if victim.is_some() { self.config.connect_pause } else { REFILL_PAUSE };
            self.rest_opener(pause, out);
        }
    }

    /// Starts the opener if waiters that depend on it, or the minimum, call for a connection.
    pub(super) fn top_up(&mut self, out: &mut Outbox) {
        let opens_for_waiters = matches!(self.config.mechanics.connector, Connector::Opener { .. });
        let is_wanted = self.is_below_minimum() || opens_for_waiters && self.waiters.count() > 0;
        if is_wanted && !self.opener_is_busy && self.open < self.config.size {
            self.reserve_for_opener(out);
        }
    }

    pub(super) fn is_below_minimum(&self) -> bool {
        match self.config.mechanics.minimum {
            Minimum::Idle => self.idle.len() < self.config.minimum as usize,
            Minimum::Total => self.open < self.config.minimum,
            Minimum::Floor => false,
        }
    }

    fn reserve_for_opener(&mut self, out: &mut Outbox) {
        self.take_slot();
        self.opener_backlog += 1;
        if !self.opener_is_busy {
            self.resume_opener(out);
        }
    }

    fn rest_opener(&mut self, pause: Seconds, out: &mut Outbox) {
        self.opener_backlog -= 1;
        self.upkeep.opener_resumes = self.now + pause;
        self.upkeep.set_alarm(out);
    }

    pub(super) fn resume_opener(&mut self, out: &mut Outbox) {
        self.opener_is_busy = self.opener_backlog > 0;
        match self.opener_is_busy {
            true => self.start_connect(ConnectFor::Opener, out),
            false => self.top_up(out),
        }
    }

    fn new_connection(&mut self) -> Connection {
        self.connected += 1;
        let jitter = self.config.mechanics.lifetime_jitter * self.jitter.share();
        let expires = self.now + self.config.lifetime * (1.0 - jitter);
        Connection { opened: self.now, idle_since: self.now, expires }
    }
}

/// Pools that do not retry come back to their minimum at their next round of upkeep.
const REFILL_PAUSE: Seconds = 1.0;

#[cfg(test)]
mod tests {
    use super::super::{Event, PoolConfig};
    use super::*;
    use crate::library::LibraryId;
    use crate::pool::Settings;
    use crate::sim::slab::Id;

    /// Of five, with one connection open.
    fn pool_of(library: LibraryId) -> Pool {
        let settings = Settings { max_open: Some(5), ..Settings::OFF };
        let mut pool =
            Pool::new(PoolConfig::new(library.library().mechanics, &settings, 1.0, 0.0), 0);
        pool.settle_at(0.0, 1, &mut Outbox::default());
        pool
    }

    fn tell(pool: &mut Pool, event: Event) -> Vec<Effect> {
        let mut out = Outbox::default();
        pool.handle(0.0, event, &mut out);
        out.effects.into_iter().map(|(_, effect)| effect).collect()
    }

    #[test]
    fn a_connection_that_comes_back_overtakes_a_connect_for_the_queue() {
        for (library, connects) in [(LibraryId::Knex, 1), (LibraryId::Sequelize, 2)] {
            let mut pool = pool_of(library);
            let [Effect::Lend(_, lent)] = tell(&mut pool, Event::Acquire(Id::at(0)))[..] else {
                panic!()
            };
            tell(&mut pool, Event::Acquire(Id::at(1)));
            let effects = tell(&mut pool, Event::Release(lent));
            assert!(matches!(effects[..], [Effect::Lend(to, _)] if to == Id::at(1)));
            tell(&mut pool, Event::Acquire(Id::at(2)));
            assert_eq!(pool.open - pool.connected, connects, "{library}");
        }
    }

    #[test]
    fn a_refused_connect_for_the_queue_fails_its_first_waiter() {
        let mut pool = pool_of(LibraryId::Knex);
        (0..3).for_each(|number| drop(tell(&mut pool, Event::Acquire(Id::at(number)))));
        let effects = tell(&mut pool, Event::ConnectRefused(ConnectFor::Queue, 1));
        assert!(matches!(effects[..], [Effect::Refuse(first)] if first == Id::at(1)));
    }
}
