//! What goes wrong at the database.

use super::checkouts::Stage;
use super::{Observer, World};
use crate::base::Seconds;
use crate::sim::pool::Event;
use crate::sim::slab::Id;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    pub start: Seconds,
    pub length: Seconds,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    /// Queries that start in it wait for its end. Connects work.
    Stall,
    /// Holds that start in it take so many times longer.
    Slowdown(f64),
    /// Connections are reset, and connects refused.
    Outage,
    /// Connections that are open hang for ever. New ones work.
    Blackhole,
}

impl Fault {
    fn lasts_at(&self, time: Seconds) -> bool {
        (self.start..self.start + self.length).contains(&time)
    }

    fn breaks_connections(&self) -> bool {
        matches!(self.kind, FaultKind::Outage | FaultKind::Blackhole)
    }
}

impl<O: Observer> World<'_, O> {
    pub(super) fn is_down_at(&self, time: Seconds) -> bool {
        self.scene
            .fault
            .is_some_and(|fault| fault.kind == FaultKind::Outage && fault.lasts_at(time))
    }

    pub(super) fn is_broken(&self, pool: u32, opened: Seconds) -> bool {
        let is_older = |fault: Fault| opened < fault.start && fault.start <= self.now;
        self.scene.fault.is_some_and(|fault| fault.breaks_connections() && is_older(fault))
            && self.talks_to_database(pool)
    }

    pub(super) fn do_broken_connections_hang(&self) -> bool {
        self.scene.fault.is_some_and(|fault| fault.kind == FaultKind::Blackhole)
    }

    pub(super) fn run_query_in(&mut self, fault: Fault, checkout: Id, loan: Id) {
        let last_pool = self.processes.len() as u32 - 1;
        if self.is_broken(last_pool, self.loans[loan].connection.opened) {
            return self.break_query(checkout);
        }
        match fault.kind {
            FaultKind::Stall if fault.lasts_at(self.now) => {
                self.checkouts[checkout].stage = Stage::Stalled;
                self.stalled.push(checkout);
            }
            FaultKind::Slowdown(factor) if fault.lasts_at(self.now) => {
                self.start_hold(checkout, loan, factor);
            }
            _ => self.start_hold(checkout, loan, 1.0),
        }
    }

    fn break_query(&mut self, checkout: Id) {
        match self.do_broken_connections_hang() {
            true => self.checkouts[checkout].stage = Stage::Hung,
            false => self.end_checkout(checkout, false, true),
        }
    }

    pub(super) fn begin_fault(&mut self) {
        if !self.scene.fault.is_some_and(|fault| fault.breaks_connections()) {
            return;
        }
        // The database that comes up knows nothing of the old connections.
        self.database.open = 0;
        if !self.do_broken_connections_hang() {
            let first = if self.scene.proxy.is_some() { self.scene.pools } else { 0 };
            (first..self.processes.len() as u32).for_each(|pool| self.tell(pool, Event::Reset));
        }
        let running: Vec<_> = self.holds_due.due().map(|(slot, _)| Id::at(slot)).collect();
        for loan in running {
            self.interrupt_hold(loan);
            self.break_query(self.loans[loan].checkout);
        }
    }

    pub(super) fn end_fault(&mut self) {
        for checkout in std::mem::take(&mut self.stalled) {
            let is_stalled = self.checkouts[checkout].stage == Stage::Stalled;
            if let Some(loan) = self.checkouts[checkout].loan.filter(|_| is_stalled) {
                self.start_hold(checkout, loan, 1.0);
            }
        }
    }
}
