//! Waits by formula: the first guess of a search, and the answer where a pool is too large to simulate.

use std::f64::consts::FRAC_PI_2;

use super::waits::Waits;
use super::workload::Workload;
use crate::base::Seconds;
use crate::base::maths::inverse_erlang_b;
use crate::pool::WaiterOrder;

/// A warm pool under steady traffic.
///
/// This is Erlang C, extended to a fixed timeout (M/M/c+D). Variable holds scale the waits by
/// Allen and Cunneen's factor, and acquires that come together count by Hayward's rule. It is exact
/// for exponential holds in arrival order, and errs towards longer waits for heavy tails.
pub struct SteadyQueue {
    order: WaiterOrder,
    timeout: Option<Seconds>,
    load: f64,
    size: f64,
    hold: Seconds,
    at_once: f64,
    /// How fast the chance of a longer wait decays; negative in overload.
    decay: f64,
    /// The weights of being served at once, and of waiting, before they are scaled to sum to 1.
    unwaited: f64,
    waiting: f64,
}

impl SteadyQueue {
    pub fn new(
        workload: &Workload,
        rate: f64,
        size: u32,
        order: WaiterOrder,
        timeout: Option<Seconds>,
    ) -> Self {
        let hold = workload.stretched_hold(rate, size);
        let (size, load) = (f64::from(size), rate * workload.acquires_per_request() * hold);
        let at_once = workload.acquires_at_once();
        let spare = if (size - load).abs() < 1e-6 { -1e-6 } else { size - load };
        let clump = workload.clumping();
        Self {
            order,
            timeout,
            load,
            size,
            hold,
            at_once,
            decay: 2.0 * spare / (hold * (at_once + workload.holds.variability())),
            unwaited: inverse_erlang_b(size / clump, load / clump) - 1.0,
            waiting: size / spare,
        }
    }

    pub fn waits(&self) -> Waits {
        if self.decay < 0.0 && self.timeout.is_none() {
            return Waits::unbounded((1.0 - self.size / self.load).max(0.0));
        }
        Waits::from_tail(&self.tail(), self.timeout)
    }

    /// The share of acquires that wait longer than a given time.
    pub fn tail(&self) -> impl Fn(Seconds) -> f64 {
        let Self { decay, size, .. } = *self;
        let timeout = self.timeout.unwrap_or(f64::INFINITY);
        // Keeps the exponentials from overflowing in overload.
        let shift = (-decay * timeout).max(0.0);
        let giving_up = libm::exp(-decay * timeout - shift);
        let beyond = move |wait: Seconds| {
            self.waiting * (libm::exp(-decay * wait - shift) - giving_up) + giving_up
        };
        let total = self.unwaited * libm::exp(-shift) + beyond(0.0);
        let (waiting, timed_out) = (beyond(0.0) / total, giving_up / total);
        // Served at random, a waiter has the same chance at every moment of a standing queue.
        let standing_wait = timeout / -libm::log(timed_out.clamp(1e-3, 1.0 - 1e-12));
        let own_batch = (self.at_once - size) * self.hold / size;
        move |wait| {
            let behind_others = match self.order {
                WaiterOrder::FirstCome => beyond(wait) / total,
                WaiterOrder::Random if decay < 0.0 => waiting * libm::exp(-wait / standing_wait),
                WaiterOrder::Random => {
                    waiting * random_order_tail(wait * decay.max(1.0 / standing_wait))
                }
            };
            let behind_own = (1.0 - size / self.at_once) * (1.0 - wait / own_batch);
            if wait < own_batch { behind_others.max(behind_own) } else { behind_others }
        }
    }
}

/// Kingman's heavy-traffic law for random order, `z K₁(z)`, for a wait in units of its mean.
fn random_order_tail(wait: f64) -> f64 {
    let z = 2.0 * wait.sqrt();
    libm::exp(-z) * (1.0 + FRAC_PI_2 * z).sqrt()
}

/// The waits during a long burst that asks for more than the pool size can carry, as a fluid backlog.
pub fn overrun(
    workload: &Workload,
    length: Seconds,
    size: u32,
    order: WaiterOrder,
    timeout: Option<Seconds>,
) -> Waits {
    const STEPS: usize = 16;
    let served_per_s = workload.capacity(size) / workload.holds.mean();
    let asked_per_s = workload.peak_rate() * workload.acquires_per_request();
    let excess = (asked_per_s / served_per_s - 1.0).max(0.0);
    let standing_wait = match (timeout, order) {
        (None, _) => f64::INFINITY,
        (Some(timeout), WaiterOrder::FirstCome) => timeout,
        (Some(timeout), WaiterOrder::Random) => timeout / libm::log1p(1.0 / excess.max(1e-6)),
    };
    let wait_at = |step: usize| {
        let elapsed = length * (step as f64 + 0.5) / STEPS as f64;
        // Chance alone builds a backlog when the excess is slight.
        excess * elapsed + (asked_per_s * elapsed).sqrt() / served_per_s
    };
    let last_wait = wait_at(STEPS);
    let tail = |wait: Seconds| match order {
        WaiterOrder::FirstCome if wait >= standing_wait => {
            (1.0 - wait / last_wait).max(0.0) * excess / (1.0 + excess)
        }
        WaiterOrder::FirstCome => (1.0 - wait / last_wait).max(0.0),
        WaiterOrder::Random => {
            let shares = (0..STEPS).map(|step| libm::exp(-wait / wait_at(step).min(standing_wait)));
            shares.sum::<f64>() / STEPS as f64
        }
    };
    Waits::from_tail(&tail, timeout)
}
