//! The rate of borrows and the time that they hold, measured or worked out.

use super::trend::Trend;
use crate::paste::measure::Measure::{self, *};
use model::Seconds;
use model::library::LibraryId;
use model::maths::inverse_erlang_b;

/// With fewer, a rate or a mean is mostly chance.
const ENOUGH_WAITS: f64 = 100.0;
/// Connections seen in use, over all samples, for their mean to be good to about a third.
const ENOUGH_IN_USE: f64 = 10.0;
const LARGEST_SOLVED_POOL: f64 = 10_000.0;

#[derive(Default)]
pub struct Load {
    /// Borrows per second.
    pub rate: Option<Derived>,
    /// The mean.
    pub hold: Option<Derived>,
    pub connect_time: Option<Seconds>,
}

pub struct Derived {
    pub value: f64,
    pub how: &'static str,
}

pub fn derived(value: Option<f64>, how: &'static str) -> Option<Derived> {
    value.filter(|value| *value > 0.0 && value.is_finite()).map(|value| Derived { value, how })
}

/// A mean between the samples, or else since the process started.
pub fn mean(trend: Trend, total: Measure, count: Measure) -> Option<f64> {
    let since_start = || Some(trend.last().get(total)? / trend.last().get(count)?);
    trend.per(total, count).or_else(since_start).filter(|mean| mean.is_finite() && *mean > 0.0)
}

pub fn measured(trend: Trend) -> Load {
    let last = trend.last();
    let borrows = if last.get(Borrows).is_some() { Borrows } else { Returns };
    let returns = if last.get(Returns).is_some() { Returns } else { Borrows };
    // pgx leaves the borrows that gave up out of its count.
    let given_up =
        trend.rate(Timeouts).filter(|_| trend.pool.library == Some(LibraryId::Pgx)).unwrap_or(0.0);
    let lifelong = last
        .get(borrows)
        .zip(trend.pool.uptime.filter(|_| !trend.lasts()))
        .map(|(count, uptime)| count / uptime);
    let how = if trend.per(HoldTime, returns).is_some() {
        "time held over returns, between the samples"
    } else {
        "time held over returns, since the process started"
    };
    Load {
        rate: derived(
            trend.rate(borrows).map(|rate| rate + given_up),
            "borrows counted between the samples",
        )
        .or(derived(lifelong, "borrows over the process's whole uptime, so less than its peak")),
        hold: derived(mean(trend, HoldTime, returns), how),
        connect_time: mean(trend, DialTime, Dials),
    }
}

impl Load {
    /// Fills in what the pool does not count, where the rest determines it.
    pub fn estimate(&mut self, trend: Trend, request_rate: Option<f64>) {
        if self.rate.is_none() {
            self.rate = derived(
                request_rate,
                "HTTP requests counted between the scrapes, at one borrow each",
            );
        }
        if let Some((rate, hold)) = from_queue(trend).filter(|_| self.rate.is_none()) {
            const HOW: &str = "a rough estimate from how often and how long borrows waited; if some gave up, the load is higher";
            (self.rate, self.hold) = (derived(Some(rate), HOW), derived(Some(hold), HOW));
        }
        let is_seen_enough = trend.lasts() && trend.levels(InUse).sum::<f64>() >= ENOUGH_IN_USE;
        let served = trend.rate(Borrows).or(self.rate.as_ref().map(|rate| rate.value));
        if self.hold.is_none() && is_seen_enough {
            let hold = trend.mean(InUse).zip(served).map(|(in_use, rate)| in_use / rate);
            self.hold = derived(
                hold,
                "a rough estimate: connections in use over borrows a second (Little's law)",
            );
        }
    }
}

/// Go counts neither borrows nor holds. But in an M/M/c queue the mean number waiting fixes the
/// load, the load fixes the share of borrows that wait, and that turns waits into borrows.
fn from_queue(trend: Trend) -> Option<(f64, Seconds)> {
    let cap = trend.cap().filter(|cap| *cap <= LARGEST_SOLVED_POOL)?.ceil();
    let (waits, waiting) = (trend.rate(Waits)?, trend.rate(WaitTime)?);
    let share_waiting =
        |load: f64| 1.0 / (load / cap + (1.0 - load / cap) * inverse_erlang_b(cap, load));
    let (mut low, mut high) = (0.0, cap);
    for _ in 0..50 {
        let load = (low + high) / 2.0;
        if share_waiting(load) * load / (cap - load) < waiting { low = load } else { high = load }
    }
    let (load, rate) = (high, waits / share_waiting(high));
    // Bursts queue at a load that the samples do not show, and then the formula does not apply.
    let tolerance = 2.0 * (load / trend.samples.len() as f64).sqrt();
    let agrees = (trend.mean(InUse)? - load).abs() <= tolerance.min(load / 3.0);
    (trend.increase(Waits)? >= ENOUGH_WAITS && share_waiting(load) >= 0.2 && agrees)
        .then_some((rate, load / rate))
}
