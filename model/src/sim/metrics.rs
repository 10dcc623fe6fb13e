//! What happens to a pool over its life cycle.

use super::waits::Waits;
use crate::base::Seconds;

/// Rates are for one pool.
#[derive(Clone, Debug, Default)]
pub struct PoolMetrics {
    pub waits: Waits,
    pub acquires_per_s: f64,
    pub connects_per_s: f64,
    /// Connections closed because too many were idle.
    pub overflows_per_s: f64,
    /// The share of acquires that found no connection ready while the pool was below its pool size.
    pub connect_share: f64,
    pub open_mean: f64,
    pub hold_mean: Seconds,
    /// One cycle of bursty traffic, from the start of the burst; empty otherwise.
    pub timeline: Vec<Moment>,
    /// Some of it came from a formula, which knows nothing of connects.
    pub by_formula: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub time: Seconds,
    /// `None` where no acquire was counted.
    pub wait_p99: Option<Seconds>,
    pub open: f64,
}

impl PoolMetrics {
    /// Takes the waits of a finer run of the same pool, which holds while nobody connects or times out.
    pub fn refined_by(self, waits: Option<&Waits>, timeout: Option<Seconds>) -> Self {
        let is_valid = |waits: &&Waits| {
            self.connect_share < 1e-3 && timeout.is_none_or(|time| waits.above(1e-4) < time)
        };
        Self { waits: waits.filter(is_valid).cloned().unwrap_or(self.waits), ..self }
    }

    /// Pools stretches by how long each lasts. The first gives the timeline.
    pub(super) fn mix(parts: &[(Seconds, PoolMetrics)]) -> Self {
        let time: f64 = parts.iter().map(|(length, _)| length).sum();
        let acquires: f64 =
            parts.iter().map(|(length, metrics)| length * metrics.acquires_per_s).sum();
        let weighted = || {
            parts.iter().map(|(length, metrics)| {
                (length * metrics.acquires_per_s / acquires.max(1e-300), metrics)
            })
        };
        let by_time = |of: fn(&PoolMetrics) -> f64| {
            parts.iter().map(|(length, metrics)| length * of(metrics)).sum::<f64>() / time
        };
        let by_acquire = |of: fn(&PoolMetrics) -> f64| {
            weighted().map(|(share, metrics)| share * of(metrics)).sum()
        };
        Self {
            waits: Waits::mix(weighted().map(|(share, metrics)| (share, &metrics.waits))),
            acquires_per_s: acquires / time,
            connects_per_s: by_time(|metrics| metrics.connects_per_s),
            overflows_per_s: by_time(|metrics| metrics.overflows_per_s),
            connect_share: by_acquire(|metrics| metrics.connect_share),
            open_mean: by_time(|metrics| metrics.open_mean),
            hold_mean: by_acquire(|metrics| metrics.hold_mean),
            timeline: parts[0].1.timeline.clone(),
            by_formula: parts.iter().any(|(_, metrics)| metrics.by_formula),
        }
    }
}
