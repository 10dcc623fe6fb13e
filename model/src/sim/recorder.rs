//! What a run on an ordinary day measures.

use super::metrics::{Moment, PoolMetrics};
use super::run::ProxiedWaits;
use super::tally::{Tally, Until};
use super::waits::{BINS, Waits, bin};
use super::world::{Observer, Scene};
use crate::base::{NEVER, Seconds};

/// Open connections are sampled in this many cycles, which may be tiny and very many.
const PROBED_CYCLES: usize = 64;
/// The standard error to reach on stretched holds.
const HOLD_PRECISION: f64 = 0.015;

pub struct Recorder {
    tally: Tally,
    in_proxy: Option<Tally>,
    settling: f64,
    slices: Vec<SliceRecord>,
    /// Whether each slice keeps its own waits, for a timeline.
    is_charted: bool,
    cycle_length: Seconds,
    probes: usize,
    counted_share: f64,
    totals: Totals,
    is_congested: bool,
    /// The total hold time at the end of each span.
    hold_times: Vec<f64>,
}

struct SliceRecord {
    counted: bool,
    start: Seconds,
    length: Seconds,
    waits: Vec<u32>,
    open_sum: f64,
    probes: f64,
}

/// Since the warm-up ended.
#[derive(Default)]
struct Totals {
    since: Seconds,
    open_time: f64,
    hold_time: f64,
    holds: u32,
    connects: u32,
    found_short: u32,
    overflows: u32,
}

impl Recorder {
    pub fn new(scene: &Scene, settling: f64) -> Self {
        let is_charted = scene.schedule.slices.len() > 4;
        let mut end = 0.0;
        let slices = scene.schedule.slices.iter().map(|slice| {
            end += slice.length;
            SliceRecord {
                counted: slice.counted,
                start: end - slice.length,
                length: slice.length,
                waits: vec![0; if is_charted { BINS } else { 0 }],
                open_sum: 0.0,
                probes: 0.0,
            }
        });
        Self {
            tally: Tally::new(Until::Spent, settling),
            in_proxy: scene.proxy.map(|_| Tally::new(Until::Spent, settling)),
            settling,
            slices: slices.collect(),
            is_charted,
            cycle_length: scene.schedule.length(),
            probes: 0,
            counted_share: scene.schedule.counted_length() / scene.schedule.length(),
            is_congested: scene.workload.congestion.is_some(),
            hold_times: Vec::new(),
            totals: Totals::default(),
        }
    }

    /// Forgets the warm-up.
    pub fn restart(&mut self, now: Seconds, until: Until) {
        for tally in std::iter::once(&mut self.tally).chain(&mut self.in_proxy) {
            *tally = Tally::new(until, self.settling);
        }
        self.totals = Totals { since: now, ..Totals::default() };
        let is_still_probing = self.probes < (PROBED_CYCLES - 1) * self.slices.len();
        for slice in &mut self.slices {
            slice.waits.fill(0);
            if is_still_probing {
                (slice.open_sum, slice.probes) = (0.0, 0.0);
            }
        }
    }

    /// Says whether the run may stop.
    pub fn end_span(&mut self) -> bool {
        self.hold_times.push(self.totals.hold_time);
        let knows_proxy = self.in_proxy.as_mut().is_none_or(Tally::end_span);
        self.tally.end_span() && knows_proxy && (!self.is_congested || self.knows_mean_hold())
    }

    /// A congested database can stretch holds wildly while the pool itself never waits.
    fn knows_mean_hold(&self) -> bool {
        const BATCHES: usize = 8;
        let size = self.hold_times.len() / BATCHES;
        let until =
            |batch: usize| (batch * size).checked_sub(1).map_or(0.0, |span| self.hold_times[span]);
        let mean = until(BATCHES) / BATCHES as f64;
        let errors = (0..BATCHES).map(|batch| until(batch + 1) - until(batch) - mean);
        let variance =
            errors.map(|error| error * error).sum::<f64>() / (BATCHES * (BATCHES - 1)) as f64;
        variance.sqrt() <= HOLD_PRECISION * mean
    }

    /// When to count the open connections next.
    pub fn next_probe(&self) -> Seconds {
        let (cycle, slice) =
            (self.probes / self.slices.len(), &self.slices[self.probes % self.slices.len()]);
        match self.is_charted && cycle < PROBED_CYCLES {
            true => cycle as f64 * self.cycle_length + slice.start + slice.length / 2.0,
            false => NEVER,
        }
    }

    pub fn probe(&mut self, open: u32) {
        let index = self.probes % self.slices.len();
        self.slices[index].open_sum += f64::from(open);
        self.slices[index].probes += 1.0;
        self.probes += 1;
    }

    /// For one of so many pools.
    pub fn metrics(&self, now: Seconds, pools: f64, is_deadlocked: bool) -> PoolMetrics {
        let totals = &self.totals;
        let pool_time = (now - totals.since).max(1e-9) * pools;
        let counted_time = pool_time * self.counted_share;
        let waits = if is_deadlocked { Waits::unbounded(1.0) } else { self.tally.waits() };
        let acquires = (waits.samples as f64).max(1.0);
        let probed = self.slices.iter().filter(|slice| slice.probes > 0.0);
        PoolMetrics {
            waits,
            acquires_per_s: acquires / counted_time,
            connects_per_s: f64::from(totals.connects) / counted_time,
            overflows_per_s: f64::from(totals.overflows) / counted_time,
            connect_share: (f64::from(totals.found_short) / acquires).min(1.0),
            open_mean: totals.open_time / pool_time,
            hold_mean: totals.hold_time / f64::from(totals.holds.max(1)),
            timeline: probed.map(|slice| slice.moment(pools)).collect(),
            by_formula: false,
        }
    }

    pub fn proxied_waits(&self) -> Option<ProxiedWaits> {
        Some(ProxiedWaits {
            in_pool: self.tally.waits(),
            in_proxy: self.in_proxy.as_ref()?.waits(),
        })
    }
}

impl Observer for Recorder {
    #[inline]
    fn time_passes(&mut self, elapsed: Seconds, connections: u32, holds: u32) {
        self.totals.open_time += elapsed * f64::from(connections);
        self.totals.hold_time += elapsed * f64::from(holds);
    }

    #[inline]
    fn acquire_ended(&mut self, _: Seconds, wait: Seconds, slice: u8, was_served: bool) {
        let slice = &mut self.slices[usize::from(slice)];
        if self.is_charted {
            slice.waits[bin(wait)] += 1;
        }
        match (slice.counted, was_served) {
            (true, true) => self.tally.record(wait),
            (true, false) => self.tally.record_timeout(wait),
            (false, _) => {}
        }
    }

    fn proxy_wait_ended(&mut self, _: Seconds, wait: Seconds) {
        self.in_proxy.iter_mut().for_each(|tally| tally.record(wait));
    }

    fn found_pool_short(&mut self, slice: u8) {
        self.totals.found_short += u32::from(self.slices[usize::from(slice)].counted);
    }

    #[inline]
    fn hold_ended(&mut self) {
        self.totals.holds += 1;
    }

    fn connected(&mut self) {
        self.totals.connects += 1;
    }

    fn closed_surplus(&mut self) {
        self.totals.overflows += 1;
    }
}

impl SliceRecord {
    fn moment(&self, pools: f64) -> Moment {
        let waits = Waits::from_counts(&self.waits, f64::INFINITY);
        Moment {
            time: self.start,
            wait_p99: (waits.samples > 0).then(|| waits.p99()),
            open: self.open_sum / self.probes / pools,
        }
    }
}
