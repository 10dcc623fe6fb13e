//! The distribution of waits, whether simulated, computed, or a mix.

use crate::base::Seconds;

/// Bins are cut from a float's own bits: 64 to each doubling, from 8 µs to 36 hours.
/// The first bin holds everything shorter, which counts as no wait.
pub(super) const BINS: usize = 34 << FRACTION_BITS;
const FRACTION_BITS: u32 = 6;
const SHIFT: u32 = 52 - FRACTION_BITS;
const FIRST_BIN: i64 = (1023 - 17) << FRACTION_BITS;

/// The share of acquires that may wait longer than the p99.
pub const TAIL: f64 = 0.01;
/// A formula's share below this is none.
const SMALLEST_SHARE: f64 = 1e-12;
/// Standard errors in a 95% interval, for the dozen or so batches that a run has.
pub(super) const INTERVAL: f64 = 2.2;

#[inline]
pub(super) fn bin(wait: Seconds) -> usize {
    (((wait.to_bits() as i64) >> SHIFT) - FIRST_BIN).clamp(0, BINS as i64 - 1) as usize
}

fn upper_edge(bin: usize) -> Seconds {
    f64::from_bits(((bin as i64 + 1 + FIRST_BIN) as u64) << SHIFT)
}

#[derive(Clone, Debug, Default)]
pub struct Waits {
    /// The share of waits beyond each bin, up to the last bin with any.
    pub(super) beyond: Vec<f64>,
    /// The standard error of that share, at the p99.
    pub(super) tail_error: f64,
    pub(super) longest: Seconds,
    /// Infinite in a queue that grows without end.
    pub mean: Seconds,
    pub(super) mean_error: Seconds,
    pub timeout_share: f64,
    /// 0 for a formula.
    pub samples: u64,
}

impl Waits {
    pub(super) fn unbounded(unserved_share: f64) -> Self {
        Self { mean: f64::INFINITY, timeout_share: unserved_share, ..Self::default() }
    }

    pub(super) fn from_counts(counts: &[u32], longest: Seconds) -> Self {
        let total: u32 = counts.iter().sum();
        let mut left = total;
        let shares = counts.iter().map(|count| {
            left -= count;
            f64::from(left) / f64::from(total.max(1))
        });
        let beyond = shares.take_while(|share| *share > 0.0).collect();
        Self { beyond, longest, samples: total.into(), ..Self::default() }
    }

    /// From the share that waits longer than a given time. Whoever reaches the timeout gives up.
    pub fn from_tail(tail: &dyn Fn(Seconds) -> f64, timeout: Option<Seconds>) -> Self {
        let longest = timeout.unwrap_or(f64::INFINITY);
        let edges = (0..BINS).map(upper_edge).take_while(|edge| *edge < longest);
        let beyond: Vec<f64> =
            edges.map(tail).take_while(|share| *share > SMALLEST_SHARE).collect();
        let area = |(bin, share): (usize, &f64)| {
            let (from, to) = (upper_edge(bin), upper_edge(bin + 1).min(longest));
            (to - from) * (share + beyond.get(bin + 1).unwrap_or(share)) / 2.0
        };
        let mean = beyond.iter().enumerate().map(area).sum::<f64>() + 0.0;
        let timeout_share =
            timeout.map(tail).filter(|share| *share > SMALLEST_SHARE).unwrap_or(0.0);
        Self { mean, beyond, longest, timeout_share, ..Self::default() }
    }

    /// Pools parts by their shares of the acquires.
    pub(super) fn mix<'a>(parts: impl Iterator<Item = (f64, &'a Waits)>) -> Self {
        let mut mixed = Self::default();
        for (weight, part) in parts.filter(|(weight, _)| *weight > 0.0) {
            mixed.beyond.resize(mixed.beyond.len().max(part.beyond.len()), 0.0);
            for (sum, share) in mixed.beyond.iter_mut().zip(&part.beyond) {
                *sum += weight * share;
            }
            mixed.tail_error = libm::hypot(mixed.tail_error, weight * part.tail_error);
            mixed.longest = mixed.longest.max(part.longest);
            mixed.mean += weight * part.mean;
            mixed.mean_error = libm::hypot(mixed.mean_error, weight * part.mean_error);
            mixed.timeout_share += weight * part.timeout_share;
            mixed.samples += part.samples;
        }
        mixed
    }

    pub fn is_bounded(&self) -> bool {
        self.mean.is_finite()
    }

    /// The wait that this share of acquires exceeds.
    pub fn above(&self, tail: f64) -> Seconds {
        if !self.is_bounded() {
            return f64::INFINITY;
        }
        let bin = self.beyond.partition_point(|share| *share > tail);
        let Some(before) = bin.checked_sub(1) else { return 0.0 };
        let (from, to) = (self.beyond[before], self.beyond.get(bin).copied().unwrap_or(0.0));
        let (low, high) = (upper_edge(before), upper_edge(bin));
        (low + (high - low) * (from - tail) / (from - to)).min(self.longest)
    }

    pub fn p99(&self) -> Seconds {
        self.above(TAIL)
    }

    /// The 95% interval that sampling leaves around the p99.
    pub fn p99_interval(&self) -> (Seconds, Seconds) {
        let margin = INTERVAL * self.tail_error;
        (self.above(TAIL + margin), self.above((TAIL - margin).max(0.0)))
    }

    /// The share of waits longer than a time, plus one standard error.
    pub fn cautious_share_beyond(&self, wait: Seconds) -> f64 {
        let share = self.beyond.get(bin(wait)).copied().unwrap_or(0.0);
        if self.is_bounded() { share * (1.0 + self.tail_error / TAIL) } else { 1.0 }
    }

    /// Whether the p99 is within a target, with one standard error to spare.
    pub fn meets(&self, target: Seconds) -> bool {
        self.above((TAIL - self.tail_error).max(0.0)) <= target
    }
}
