//! How many connections a fleet can open.

use super::rollout::Rollout;
use crate::pool::{Minimum, Settings};
use crate::system::{Runtime, Service};

/// On Lambda, a replica is an environment.
#[derive(Clone, Copy, Debug)]
pub struct Fleet {
    /// Replicas now, scaled out, and at a rollout's worst moment.
    pub steady: u32,
    pub scaled_out: u32,
    pub peak: u32,
    pub processes: u32,
    /// What each replica opens outside its pools.
    pub extra: u32,
    /// The most connections that one process's threads can use at once.
    pub most_in_use: Option<u32>,
    minimum: Minimum,
}

impl Fleet {
    pub fn new(service: &Service) -> Self {
        let (steady, scaled_out, peak, processes) = match &service.runtime {
            Runtime::Functions(functions) => {
                (functions.concurrency, functions.concurrency, 2 * functions.concurrency, 1)
            }
            Runtime::Servers(servers) => {
                let peak = Rollout::of(servers).map_or(servers.max_replicas, |it| it.peak());
                (servers.replicas, servers.max_replicas, peak, servers.processes)
            }
        };
        Self {
            steady,
            scaled_out,
            peak,
            processes,
            extra: service.pool.extra_connections,
            most_in_use: service.most_in_use(),
            minimum: service.pool.library.mechanics.minimum,
        }
    }

    /// Pools that share the given traffic.
    pub fn pools(&self) -> f64 {
        f64::from(self.steady) * f64::from(self.processes)
    }

    /// What one pool can open: its size, or less if its threads and its minimum cannot reach that.
    pub fn per_pool(&self, settings: &Settings) -> Option<u32> {
        let minimum = settings.min_idle.unwrap_or(0);
        let reach = self.most_in_use.map(|in_use| match self.minimum {
            Minimum::Idle => in_use.saturating_add(minimum),
            Minimum::Total => in_use.max(minimum),
            Minimum::Floor => in_use,
        });
        [settings.max_open, reach].into_iter().flatten().min()
    }

    pub fn connections(&self, replicas: u32, per_pool: u32) -> u64 {
        u64::from(replicas)
            .saturating_mul(u64::from(self.processes) * u64::from(per_pool) + u64::from(self.extra))
    }

    /// The most replicas whose pools fit at once.
    pub fn most_replicas(&self, slots: u32, per_pool: u32) -> u32 {
        (u64::from(slots) / self.connections(1, per_pool).max(1)) as u32
    }

    /// The largest pool size at which so many replicas fit.
    pub fn most_that_fits(&self, slots: u32, replicas: u32) -> u32 {
        (slots / replicas).saturating_sub(self.extra) / self.processes
    }
}
