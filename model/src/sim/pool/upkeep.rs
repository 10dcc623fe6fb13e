//! Background work on idle connections. It sleeps until something is due, so a quiet day costs nothing.

use super::{Connection, Effect, Outbox, Pool, PoolConfig};
use crate::base::maths::earlier;
use crate::base::{NEVER, Seconds};
use crate::pool::{IdleExpiry, Minimum, Reaper, Shrink};

pub struct Upkeep {
    pub opener_resumes: Seconds,
    reaper_wakes: Seconds,
    own_timer_fires: Seconds,
    period_ends: Seconds,

    pub has_timers: bool,
    pub watches_acquires: bool,
    /// The earliest work that the reaper knows of; it may wake later than that.
    reaper_needed: Seconds,
    last_pass: Seconds,
    /// Where a periodic reaper's ticks fall, as a share of its period.
    phase: f64,

    /// Since the period began: whether no connection was idle at some point, and how many acquires saw.
    pub ran_out: bool,
    idle_seen: f64,
    acquires_seen: f64,
}

impl Upkeep {
    pub fn new(pool: &PoolConfig) -> Self {
        let refills_idle = pool.mechanics.minimum == Minimum::Idle && pool.minimum > 0;
        Self {
            opener_resumes: NEVER,
            reaper_wakes: NEVER,
            own_timer_fires: NEVER,
            period_ends: NEVER,
            has_timers: pool.idle_time.is_finite() || pool.lifetime.is_finite(),
            watches_acquires: refills_idle || pool.mechanics.shrink != Shrink::EachIdle,
            reaper_needed: NEVER,
            last_pass: 0.0,
            phase: 0.5,
            ran_out: false,
            idle_seen: 0.0,
            acquires_seen: 0.0,
        }
    }

    /// Asks to be woken for whatever is due first.
    pub fn set_alarm(&self, out: &mut Outbox) {
        let for_idle = earlier(self.reaper_wakes, earlier(self.own_timer_fires, self.period_ends));
        out.send(Effect::WakeAt(earlier(for_idle, self.opener_resumes)));
    }
}

impl Pool {
    /// A real reaper's ticks bear no relation to the traffic's bursts, so a run tries many phases.
    pub fn shift_reaper(&mut self) {
        self.upkeep.phase = self.jitter.share();
    }

    pub(super) fn note_acquire(&mut self, out: &mut Outbox) {
        self.upkeep.ran_out |= self.idle.is_empty();
        self.upkeep.idle_seen += self.idle.len() as f64 + 1.0;
        self.upkeep.acquires_seen += 1.0;
        if self.open < self.config.size && self.is_below_minimum() {
            self.need_reaper(self.now, out);
        }
    }

    /// Books whatever will fall due if a connection stays idle.
    #[inline]
    pub(super) fn note_idle(&mut self, expires: Seconds, out: &mut Outbox) {
        match self.config.mechanics.expiry.while_idle {
            IdleExpiry::ByReaper => self.need_reaper(expires, out),
            IdleExpiry::OnTime if expires < self.upkeep.own_timer_fires => {
                self.upkeep.own_timer_fires = expires.max(self.now);
                self.upkeep.set_alarm(out);
            }
            IdleExpiry::OnTime | IdleExpiry::Never => {}
        }
        if !self.may_shrink() {
            return;
        }
        if self.config.mechanics.shrink == Shrink::EachIdle {
            self.need_reaper(self.idle[0].idle_since + self.config.idle_time, out);
        } else if self.upkeep.period_ends == NEVER {
            self.begin_period(out);
        }
    }

    #[inline]
    pub(super) fn need_reaper(&mut self, time: Seconds, out: &mut Outbox) {
        if time < self.upkeep.reaper_needed {
            self.wake_reaper(time, out);
        }
    }

    fn wake_reaper(&mut self, needed: Seconds, out: &mut Outbox) {
        let upkeep = &mut self.upkeep;
        let from = needed.max(self.now);
        let next_tick = |period: Seconds| {
            let from = from.max(upkeep.last_pass + period / 2.0);
            (((from / period - upkeep.phase).ceil() + upkeep.phase) * period).max(from)
        };
        upkeep.reaper_wakes = match self.config.mechanics.reaper {
            Reaper::WhenDue(least_gap) => from.max(upkeep.last_pass + least_gap),
            Reaper::Every(period) => next_tick(period),
            Reaper::EveryShortestTimer => {
                next_tick(self.config.idle_time.min(self.config.lifetime))
            }
        }
        .min(upkeep.reaper_wakes);
        upkeep.reaper_needed = needed;
        upkeep.set_alarm(out);
    }

    pub(super) fn do_upkeep(&mut self, out: &mut Outbox) {
        if self.now >= self.upkeep.opener_resumes {
            self.upkeep.opener_resumes = NEVER;
            self.resume_opener(out);
            return self.upkeep.set_alarm(out);
        }
        out.work += self.idle.len() as u64 / 2;
        let by_reaper = self.config.mechanics.expiry.while_idle == IdleExpiry::ByReaper;
        if self.now >= self.upkeep.own_timer_fires {
            self.upkeep.own_timer_fires = NEVER;
            self.retire_expired(out);
        }
        if self.now >= self.upkeep.reaper_wakes {
            (self.upkeep.reaper_wakes, self.upkeep.reaper_needed) = (NEVER, NEVER);
            self.upkeep.last_pass = self.now;
            if self.config.mechanics.shrink == Shrink::EachIdle {
                self.close_longest_idle(u32::MAX, self.config.idle_time, out);
            }
            while self.idle.len() > self.config.max_idle as usize
                && let Some(connection) = self.idle.pop_front()
            {
                self.close_surplus(connection, out);
            }
            if by_reaper {
                self.retire_expired(out);
            }
            self.top_up(out);
        }
        if self.now >= self.upkeep.period_ends {
            self.end_period(out);
        }
        for place in 0..self.idle.len() {
            self.note_idle(self.idle[place].expires, out);
        }
        self.upkeep.set_alarm(out);
    }

    fn retire_expired(&mut self, out: &mut Outbox) {
        let (expired, alive): (Vec<Connection>, Vec<Connection>) =
            self.idle.iter().partition(|connection| connection.expires <= self.now);
        self.idle = alive.into();
        expired.into_iter().for_each(|connection| self.retire(connection, out));
    }

    fn close_longest_idle(&mut self, most: u32, idle_for: Seconds, out: &mut Outbox) {
        for _ in 0..most {
            let is_due = |connection: &Connection| connection.idle_since + idle_for <= self.now;
            match self.idle.front().copied().filter(is_due) {
                Some(connection) if self.may_shrink() => {
                    self.idle.pop_front();
                    self.close(connection, out);
                }
                _ => return,
            }
        }
    }

    #[inline]
    fn may_shrink(&self) -> bool {
        self.open > self.config.kept_by_traffic
            && match self.config.mechanics.minimum {
                Minimum::Idle => self.idle.len() > self.config.minimum as usize,
                // A reaper that runs once per idle time closes the minimum too, and then reopens it.
                Minimum::Total
                    if self.config.mechanics.reaper == Reaper::EveryShortestTimer
                        && self.config.mechanics.shrink == Shrink::EachIdle =>
                {
                    true
                }
                Minimum::Total | Minimum::Floor => self.open > self.config.minimum,
            }
    }

    fn begin_period(&mut self, out: &mut Outbox) {
        let upkeep = &mut self.upkeep;
        upkeep.period_ends = self.now + self.config.idle_time;
        (upkeep.ran_out, upkeep.idle_seen, upkeep.acquires_seen) = (false, 0.0, 0.0);
        upkeep.set_alarm(out);
    }

    fn end_period(&mut self, out: &mut Outbox) {
        let upkeep = &mut self.upkeep;
        upkeep.period_ends = NEVER;
        let surplus = match self.config.mechanics.shrink {
            Shrink::OnePerPeriod => u32::from(!upkeep.ran_out),
            // Random arrivals see the pool as it is on average.
            _ => ((upkeep.idle_seen + self.idle.len() as f64) / (upkeep.acquires_seen + 1.0))
                .round() as u32,
        };
        self.close_longest_idle(surplus, 0.0, out);
    }
}
