//! Seeded random draws. Each source has its own stream, so that candidates share their luck.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::base::holds::Holds;

#[derive(Clone, Copy)]
pub enum Source {
    Arrivals = 1,
    Holds,
    /// Which waiter is served.
    Order,
    /// Jitter and the reaper's phase.
    Timers,
    /// Which pool a request goes to.
    Balancer,
    /// Pauses before retries.
    Backoff,
}

#[derive(Clone)]
pub struct Stream(Xoshiro256PlusPlus);

impl Stream {
    pub fn new(source: Source) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(source as u64))
    }

    /// For one of several pools, each of which needs luck of its own.
    pub fn of_pool(source: Source, pool: u32) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(source as u64 + (u64::from(pool) << 8)))
    }

    /// From 0 up to 1.
    pub fn share(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// The same index on 32-bit and 64-bit targets.
    #[inline]
    pub fn index(&mut self, length: usize) -> usize {
        (((self.0.next_u64() >> 32) * length as u64) >> 32) as usize
    }
}

const CELL_BITS: u32 = 10;
const CELLS: usize = 1 << CELL_BITS;
/// The quantile function curves too much in the outermost cells to interpolate.
const INTERPOLATED: std::ops::Range<usize> = 6..CELLS - 1;
const WORDS: f64 = 4_294_967_296.0;

/// Draws by interpolating a table of quantiles, several times faster than a logarithm.
pub struct Sampler {
    /// Each cell's first value, and its rise per step of the random word.
    cells: Box<[(f64, f64); CELLS]>,
    above: Box<dyn Fn(f64) -> f64>,
    /// A second random word below this picks `atom` instead.
    atom_below: u64,
    atom: f64,
}

impl Sampler {
    /// `above` gives the value that a share of the draws exceeds.
    pub fn new(above: impl Fn(f64) -> f64 + 'static) -> Self {
        let mut cells = Box::new([(0.0, 0.0); CELLS]);
        let mut start = above(INTERPOLATED.start as f64 / CELLS as f64);
        for cell in INTERPOLATED {
            let end = above((cell + 1) as f64 / CELLS as f64);
            cells[cell] = (start, (end - start) / (WORDS / CELLS as f64));
            start = end;
        }
        Self { cells, above: Box::new(above), atom_below: 0, atom: 0.0 }
    }

    /// With a mean of 1.
    pub fn exponential() -> Self {
        Self::new(|tail| -libm::log(tail))
    }

    pub fn of_holds(holds: Holds) -> Self {
        Self {
            atom_below: (holds.slow_share * WORDS) as u64,
            atom: holds.slow_time,
            ..Self::new(move |tail| holds.usual_above(tail))
        }
    }

    #[inline]
    pub fn draw(&self, stream: &mut Stream) -> f64 {
        let bits = stream.0.next_u64();
        if bits & u64::from(u32::MAX) < self.atom_below {
            return self.atom;
        }
        let word = (bits >> 32) as u32;
        let cell = (word >> (32 - CELL_BITS)) as usize;
        if !INTERPOLATED.contains(&cell) {
            return (self.above)((f64::from(word) + 0.5) / WORDS);
        }
        let (start, rise) = self.cells[cell];
        start + rise * f64::from(word & (u32::MAX >> CELL_BITS))
    }
}
