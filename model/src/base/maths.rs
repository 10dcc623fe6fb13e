//! Distributions, in arithmetic that gives the same bits on every platform.

use std::f64::consts::{PI, SQRT_2};

/// The chance that a standard normal variable exceeds `z`.
pub fn normal_tail(z: f64) -> f64 {
    libm::erfc(z / SQRT_2) / 2.0
}

/// The `z` that a standard normal variable exceeds with this chance.
pub fn normal_above(tail: f64) -> f64 {
    if tail > 0.5 {
        return -normal_above(1.0 - tail);
    }
    // Abramowitz and Stegun 26.2.22 is within 0.003; one step of Halley's method makes that 1e-7.
    let t = (-2.0 * libm::log(tail)).sqrt();
    let z = t - (2.30753 + 0.27061 * t) / (1.0 + t * (0.99229 + 0.04481 * t));
    let step = (normal_tail(z) - tail) * (2.0 * PI).sqrt() * libm::exp(z * z / 2.0);
    z + step / (1.0 - z * step / 2.0)
}

/// The least count that a Poisson variable exceeds with at most this chance.
pub fn poisson_above(mean: f64, tail: f64) -> f64 {
    if tail >= 1.0 {
        return 0.0;
    }
    let tail = tail.max(1e-12);
    if mean > 200.0 {
        let z = normal_above(tail);
        return (mean + z * mean.sqrt() + (z * z - 1.0) / 6.0).round();
    }
    let (mut count, mut chance) = (0.0, libm::exp(-mean));
    let mut above = 1.0 - chance;
    while above > tail {
        count += 1.0;
        chance *= mean / count;
        above -= chance;
    }
    count
}

/// One over Erlang's B, the chance that all servers are busy if nobody queues.
pub fn inverse_erlang_b(servers: f64, load: f64) -> f64 {
    let (mut sum, mut term, mut left) = (1.0, 1.0, servers);
    while left > 0.0 && term > sum * 1e-17 && sum < 1e200 {
        // A fraction of a server adds that fraction of a whole one's term.
        term *= left.max(1.0) / load;
        sum += term * left.min(1.0);
        left -= 1.0;
    }
    sum
}

/// The least number from `low` to `high` that passes a test which, once passed, stays passed.
/// It is `high` if none passes. A good guess costs two tests.
pub fn least_passing(low: u32, high: u32, guess: u32, passes: &mut dyn FnMut(u32) -> bool) -> u32 {
    let (mut low, mut high) = (low.min(high), high);
    let (mut probe, mut stride) = (guess, 1_u32);
    while low < high {
        if !(low..high).contains(&probe) {
            probe = if stride == 1 { probe.clamp(low, high - 1) } else { low + (high - low) / 2 };
        }
        if passes(probe) {
            high = probe;
            probe = probe.wrapping_sub(stride);
        } else {
            low = probe + 1;
            probe = probe.saturating_add(stride);
        }
        stride = stride.saturating_mul(2);
    }
    high
}

/// The later of two times that are not negative, without a branch.
///
/// `f64::max` also handles NaN, which takes several instructions. Browsers choose between floats by
/// branching but between integers without, and the bits of such floats order as they do.
#[inline(always)]
pub fn later(a: f64, b: f64) -> f64 {
    match cfg!(target_arch = "wasm32") {
        true => f64::from_bits(a.to_bits().max(b.to_bits())),
        false if a > b => a,
        false => b,
    }
}

#[inline(always)]
pub fn earlier(a: f64, b: f64) -> f64 {
    match cfg!(target_arch = "wasm32") {
        true => f64::from_bits(a.to_bits().min(b.to_bits())),
        false if a < b => a,
        false => b,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normal_quantiles_invert_the_tail() {
        assert!((normal_above(0.01) - 2.326_347_874).abs() < 1e-7);
        for tail in [1e-10, 1e-4, 0.3, 0.5, 0.9] {
            assert!((normal_tail(normal_above(tail)) / tail - 1.0).abs() < 1e-5, "{tail}");
        }
    }

    #[test]
    fn poisson_quantiles_match_tables() {
        assert_eq!([0.001, 10.0, 400.0].map(|mean| poisson_above(mean, 0.01)), [0.0, 18.0, 447.0]);
    }

    #[test]
    fn erlang_b_matches_published_values() {
        for (servers, load, blocked) in [(1.0, 1.0, 0.5), (2.0, 1.0, 0.2), (17.0, 10.0, 0.012_949)]
        {
            assert!((1.0 / inverse_erlang_b(servers, load) - blocked).abs() < 1e-6);
        }
    }

    #[test]
    fn the_search_finds_the_least_from_any_guess() {
        for least in 1..=40 {
            for guess in [0, 1, 7, 39, 40, 1000] {
                assert_eq!(least_passing(1, 40, guess, &mut |n| n >= least), least);
            }
        }
        assert_eq!(least_passing(1, 40, 3, &mut |_| false), 40);
    }
}
