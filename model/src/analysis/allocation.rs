//! Shares out limited connections among claims on them. It knows nothing of pools.
//!
//! Claims grow in rounds, from what they cannot do without to what is merely nice. Each round goes as
//! far as anything fits. So sizes that are handed back as today's come out the same again.

use crate::base::maths::least_passing;

/// What one adjustable size asks for, such as a service's pool size. Each is at least the one before.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    /// It gets this much even if that does not fit.
    pub smallest: u32,
    pub least_that_works: u32,
    pub bad_day: u32,
    /// What it would take with room to spare, where today's size does not already cover the bad day.
    pub comfortable: u32,
    pub resilient: u32,
    /// Today's size. It is kept as far as it fits.
    pub today: Option<u32>,
    /// More is no use, or not allowed.
    pub most: u32,
    /// With nothing to size it by, a small size is a risk that outweighs free slots.
    pub is_blind: bool,
}

/// How much of each limit a round may fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    All,
    /// A tenth stays free, and what a lost server would take with it.
    WithSpare,
    Half,
}

/// What some sizes take of one limit, and what that limit allows.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub taken: u64,
    pub allowed: u64,
}

/// Every limit's usage, always in the same order.
pub type Limits<'a> = &'a dyn Fn(&[u32], Fill) -> Vec<Usage>;

/// The size that each claim grows towards, and how far that may fill the limits.
type Round<'a> = (&'a dyn Fn(&Claim) -> u32, Fill);

impl Claim {
    pub const NOTHING: Self = Self::fixed(0);

    pub const fn fixed(size: u32) -> Self {
        Self {
            smallest: size,
            least_that_works: size,
            bad_day: size,
            comfortable: size,
            resilient: size,
            today: None,
            most: u32::MAX,
            is_blind: false,
        }
    }

    pub fn todays_is_enough(&self) -> bool {
        self.today.is_some_and(|today| today >= self.bad_day)
    }
}

impl Fill {
    pub fn of(self, limit: u32) -> u32 {
        match self {
            Fill::All => limit,
            Fill::WithSpare => limit - limit.div_ceil(10),
            Fill::Half => limit / 2,
        }
    }
}

/// A size for each claim.
pub fn allocate(claims: &[Claim], limits: Limits) -> Vec<u32> {
    let today = |claim: &Claim| claim.today.unwrap_or(0);
    let unless_kept = |claim: &Claim, size| if claim.todays_is_enough() { 0 } else { size };
    let rounds: [Round; 7] = [
        (&|claim| claim.least_that_works, Fill::All),
        (&|claim| today(claim).min(claim.bad_day), Fill::All),
        (&|claim| claim.bad_day, Fill::WithSpare),
        (&today, Fill::All),
        (
            &|claim| if claim.is_blind { unless_kept(claim, claim.comfortable) } else { 0 },
            Fill::All,
        ),
        (&|claim| unless_kept(claim, claim.comfortable), Fill::WithSpare),
        (&|claim| unless_kept(claim, claim.resilient), Fill::Half),
    ];
    let mut sizes: Vec<_> = claims.iter().map(|claim| claim.smallest).collect();
    for (target, fill) in rounds {
        let targets: Vec<_> = claims.iter().map(|claim| target(claim).min(claim.most)).collect();
        grow(&mut sizes, &targets, &|sizes| limits(sizes, fill));
    }
    sizes
}

/// First all together, in proportion to what each lacks, and then each as far as it still can.
fn grow(sizes: &mut [u32], targets: &[u32], usage: &dyn Fn(&[u32]) -> Vec<Usage>) {
    const STEPS: u32 = 1 << 12;
    if sizes.iter().zip(targets).all(|(size, target)| size >= target) {
        return;
    }
    let (start, before) = (sizes.to_vec(), usage(sizes));
    // A limit that is passed already blocks only what would pass it further.
    let fits = |sizes: &[u32]| {
        let after = usage(sizes);
        after.iter().zip(&before).all(|(now, before)| now.taken <= now.allowed.max(before.taken))
    };
    let part_way = |step: u32| -> Vec<u32> {
        let grown = |(size, target): (&u32, &u32)| {
            let lack = u64::from(target.saturating_sub(*size));
            size + (lack * u64::from(step) / u64::from(STEPS)) as u32
        };
        start.iter().zip(targets).map(grown).collect()
    };
    let too_far = least_passing(1, STEPS + 1, STEPS, &mut |step| !fits(&part_way(step)));
    sizes.copy_from_slice(&part_way(too_far - 1));
    for (index, target) in targets.iter().enumerate().filter(|_| too_far <= STEPS) {
        let from = sizes[index].saturating_add(1);
        let too_large =
            least_passing(from, target.saturating_add(1).max(from), from, &mut |size| {
                sizes[index] = size;
                !fits(sizes)
            });
        sizes[index] = too_large - 1;
    }
}
