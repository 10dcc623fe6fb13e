//! One pool's mechanics and settings as the simulator takes them, and what they settle to.

use crate::base::{NEVER, Seconds};
use crate::pool::{Connector, Mechanics, Minimum, ReuseOrder, Settings, Shrink, WaiterOrder};
use crate::sim::workload::{SharedLimit, Workload};

/// A pool that never shrinks is taken to have run this long.
const UPTIME: Seconds = 86_400.0;

/// Timers that are off are infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PoolConfig {
    pub mechanics: Mechanics,
    pub size: u32,
    pub max_idle: u32,
    pub minimum: u32,
    /// Connections that stay in use through a stretch of traffic that the run leaves out.
    pub(crate) kept_by_traffic: u32,
    pub idle_time: Seconds,
    pub lifetime: Seconds,
    pub acquire_timeout: Option<Seconds>,
    pub query_timeout: Option<Seconds>,
    pub connect_time: Seconds,
    /// How long a database that is down takes to say so: a whole connect, except in a scaled drill.
    pub refusal_time: Seconds,
    /// The opener's rest after each connect.
    pub connect_pause: Seconds,
}

impl PoolConfig {
    pub fn new(
        mechanics: Mechanics,
        settings: &Settings,
        connect_time: Seconds,
        connect_pause: Seconds,
    ) -> Self {
        let pauses = mechanics.connector == Connector::Opener { pauses: true };
        Self {
            mechanics,
            size: settings.max_open.unwrap_or(u32::MAX),
            max_idle: settings.max_idle.unwrap_or(u32::MAX),
            minimum: settings.min_idle.unwrap_or(0),
            kept_by_traffic: 0,
            idle_time: settings.max_idle_time_s.unwrap_or(NEVER),
            lifetime: settings.max_lifetime_s.unwrap_or(NEVER),
            acquire_timeout: settings.acquire_timeout_s,
            query_timeout: settings.query_timeout_s,
            connect_time,
            refusal_time: connect_time,
            connect_pause: if pauses { connect_pause } else { 0.0 },
        }
    }

    /// A pool that only queues: connections cost nothing and last for ever.
    pub fn warm(size: u32, waiters: WaiterOrder) -> Self {
        let settings = Settings { max_open: Some(size), ..Settings::OFF };
        Self::new(Mechanics { waiters, ..Mechanics::PLAIN }, &settings, 0.0, 0.0)
    }

    pub fn with_timeout(self, acquire_timeout: Option<Seconds>) -> Self {
        Self { acquire_timeout, ..self }
    }

    /// The lone pool that behaves most like this one under its share of a database's limit.
    /// Unless it retries, a caller whose connect is refused fails at once and does not queue.
    pub fn within(&self, limit: Option<SharedLimit>) -> Self {
        let share = limit.map_or(u32::MAX, |limit| ((limit.slots / limit.pools) as u32).max(1));
        match self.mechanics.connect_retry {
            _ if share >= self.size => *self,
            Some(_) => Self { size: share, ..*self },
            None => Self { size: share, acquire_timeout: Some(self.connect_time), ..*self },
        }
    }

    /// The connections that steady traffic keeps from going idle, if a burst has opened that many.
    pub(in crate::sim) fn kept_busy(&self, workload: &Workload, rate: f64) -> u32 {
        match self.rotates() {
            true => (rate * workload.acquires_per_request() * self.idle_time) as u32,
            false => self.settled_open(workload, rate),
        }
    }

    /// How often steady traffic reconnects a connection that the idle timer closed.
    ///
    /// The nth connection is asked for at a rate that falls by `n / load` with each n, so those asked
    /// for about once per idle time add up to this.
    pub(in crate::sim) fn idle_reconnects_per_s(&self, workload: &Workload) -> f64 {
        let (open, load) =
            (self.settled_open(workload, workload.rate), workload.load_at(workload.rate));
        let is_closed = self.mechanics.shrink == Shrink::EachIdle
            && !self.rotates()
            && self.idle_time < self.lifetime;
        let is_free_to_vary =
            open > self.minimum && f64::from(open) < workload.most_in_use().min(self.size.into());
        if is_closed && is_free_to_vary {
            1.0 / (self.idle_time * libm::log(f64::from(open + 1) / load)).max(1.0)
        } else {
            0.0
        }
    }

    /// Taking connections in turn keeps every one of them from its idle timer.
    fn rotates(&self) -> bool {
        self.mechanics.reuse == ReuseOrder::LongestIdle && self.mechanics.shrink == Shrink::EachIdle
    }

    /// How often connections are replaced for their age. Beyond the minimum, only an acquire opens one.
    pub fn expiries_per_s(&self, open: f64, acquires_per_s: f64) -> f64 {
        let lifetime = self.lifetime * (1.0 - self.mechanics.lifetime_jitter / 2.0);
        (open / lifetime)
            .min(acquires_per_s + f64::from(self.minimum) / (lifetime + self.connect_time))
    }

    /// The connections that steady traffic leaves open: those needed again before a timer closes them.
    pub fn settled_open(&self, workload: &Workload, rate: f64) -> u32 {
        let needed_within = |span: Seconds| match rate * span.min(UPTIME) {
            ..1.0 => 0.0,
            requests => workload.in_use_above(rate, 1.0 / requests) + workload.acquires_at_once(),
        };
        let in_use = match self.rotates() {
            true => needed_within(self.lifetime).min(self.kept_busy(workload, rate).into()),
            false => needed_within(self.idle_time.min(self.lifetime)),
        };
        let load = workload.load_at(rate).floor();
        let kept = match self.mechanics.minimum {
            Minimum::Idle => f64::from(self.minimum) + load,
            Minimum::Total => f64::from(self.minimum),
            Minimum::Floor => needed_within(self.lifetime).min(self.minimum.into()),
        };
        let open =
            in_use.min(workload.most_in_use()).max(kept).min(load + f64::from(self.max_idle));
        (open as u32).min(self.size)
    }
}
