//! What each service needs, and the claim that it therefore makes. Servers size their pools;
//! functions have a connection for each acquire, and size their concurrency.

use super::allocation::Claim;
use super::demand::Demand;
use super::evaluator::Evaluator;
use super::functions::{self, Environments};
use super::search::WaitGoal;
use crate::pool::Settings;
use crate::system::{Runtime, Strategy};

/// A few stuck queries must not stall a replica.
pub const SMALLEST_ADVISED_SIZE: u32 = 5;
/// Where there is no traffic to size by and no size today.
pub const USUAL_SIZE: u32 = 10;

/// The least sizes that meet the wait target and cannot deadlock: now, and on a bad day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    pub least_that_works: u32,
    pub bad_day: u32,
    /// The size that lets it recover from every drill, where that was found to take more. Else 0.
    pub to_recover: u32,
}

impl Needs {
    pub fn new(least_that_works: u32, bad_day: u32) -> Self {
        Self { least_that_works, bad_day, to_recover: 0 }
    }

    pub fn of_goal(now: &WaitGoal, bad_day_factor: f64, evaluator: &Evaluator) -> Self {
        let least_that_works = now.least_size(evaluator);
        let workload = now.workload.scaled(bad_day_factor);
        let bad_day = match bad_day_factor > 1.0 {
            true => WaitGoal { workload, at_least: least_that_works, ..*now }.least_size(evaluator),
            false => least_that_works,
        };
        Self::new(least_that_works, bad_day)
    }

    /// Of one pool. `for_bad_day` is false where only the least that works is asked for.
    pub fn of_service(demand: &Demand, for_bad_day: bool, evaluator: &Evaluator) -> Self {
        let (service, least) = (&demand.service, demand.least_usable_size());
        let needs = match (&service.runtime, demand.load.as_ref().zip(demand.wait_goal(1.0))) {
            (Runtime::Functions(_), _) => Self::new(
                functions::least_pool_size(demand),
                service.requests.connections_at_once(),
            ),
            (Runtime::Servers(_), Some((load, goal))) => {
                let factor =
                    if for_bad_day { load.sizing_factor(load.bad_day_factor) } else { 1.0 };
                Self::of_goal(&goal, factor, evaluator)
            }
            (Runtime::Servers(_), None) => Self::new(least, least),
        };
        let bad_day = demand.size_for_threads().unwrap_or(needs.bad_day);
        Self { bad_day: bad_day.max(needs.least_that_works), ..needs }
    }

    pub fn with_least(self, least_that_works: u32) -> Self {
        Self { least_that_works, bad_day: self.bad_day.max(least_that_works), ..self }
    }
}

/// What is adjusted to make a service fit: its claim is a size of this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lever {
    PoolSize,
    Concurrency { strategy: Strategy, pool_size: u32 },
}

impl Lever {
    /// The ways to run a service, best first. Each is tried only if the one before does not fit.
    pub fn options(demand: &Demand, needs: Needs) -> Vec<Self> {
        let Some(functions) = demand.service.runtime.functions() else {
            return vec![Self::PoolSize];
        };
        let library = demand.service.pool.library;
        let keeping = match functions.todays_strategy {
            Strategy::NeverClose if library.on_lambda.closes_on_sigterm => Strategy::CloseOnSigterm,
            today => today,
        };
        // Only a pool that checks a connection's age as it lends it can outlast a cut-off while frozen.
        let goes_stale = demand.cutoffs.idle.is_some() && !library.mechanics.expiry.on_acquire;
        let released =
            |pool_size| Self::Concurrency { strategy: Strategy::ReleaseEachRequest, pool_size };
        let kept = Self::Concurrency { strategy: keeping, pool_size: needs.bad_day };
        let mut options = vec![kept, released(needs.bad_day), released(needs.least_that_works)];
        options.drain(..usize::from(goes_stale));
        options.dedup();
        options
    }

    /// `slots` are all that the service could have to itself.
    pub fn claim(self, demand: &Demand, needs: Needs, slots: u32) -> Claim {
        match self.environments(demand, 0) {
            Some(environments) => concurrency_claim(environments, slots),
            None => pool_claim(demand, needs),
        }
    }

    pub fn environments(self, demand: &Demand, concurrency: u32) -> Option<Environments<'_>> {
        let Self::Concurrency { strategy, .. } = self else { return None };
        Some(Environments { strategy, concurrency, ..Environments::today(demand)? })
    }

    /// The most connections that the service opens at a size.
    pub fn connections(self, demand: &Demand, size: u32) -> u64 {
        match (self, self.environments(demand, size)) {
            (Self::Concurrency { pool_size, .. }, Some(all)) => all.peak_connections(pool_size),
            _ => {
                // A size beyond what the threads use is only ever today's, and keeps today's minimum.
                let today = demand.service.todays_settings().unwrap_or(Settings::OFF);
                let per_pool = demand.fleet.per_pool(&Settings { max_open: Some(size), ..today });
                demand.fleet.connections(demand.fleet.peak, per_pool.unwrap_or(size))
            }
        }
    }

    /// Whether its connections stay open between acquires, and so can pin a proxy's.
    pub fn keeps_connections(self) -> bool {
        !matches!(self, Self::Concurrency { strategy, .. } if strategy.releases())
    }
}

/// The pool size past which the wait only moves into an overloaded database.
pub fn most_for_cpu(demand: &Demand) -> Option<u32> {
    Some((demand.enough_for_cpu()? / demand.fleet.pools()).ceil() as u32)
}

/// The pool size at which one replica reaches the platform's own limit.
pub fn most_for_platform(demand: &Demand) -> Option<u32> {
    let limit = demand.service.runtime.servers()?.connection_limit_per_replica?;
    Some(demand.fleet.most_that_fits(limit, 1))
}

/// What a slowdown needs, as far as that is worth its slots.
pub fn resilient(comfortable: u32, in_slowdown: Option<u32>) -> u32 {
    in_slowdown.unwrap_or(0).clamp(comfortable, comfortable.saturating_mul(2))
}

fn pool_claim(demand: &Demand, needs: Needs) -> Claim {
    let (service, fleet) = (&demand.service, &demand.fleet);
    let bad_day = needs.bad_day.max(needs.to_recover);
    let usable = |size: u32| size.min(fleet.most_in_use.unwrap_or(size)).max(bad_day);
    let comfortable =
        usable(if demand.load.is_some() { SMALLEST_ADVISED_SIZE } else { USUAL_SIZE });
    let in_slowdown = demand.wait_goal(1.0).filter(|_| demand.has_cpu_to_spare());
    let in_slowdown = in_slowdown.map(|goal| goal.size_in_slowdown(service.faults.slowdown_factor));
    let today = service.pool.today.filter(|today| today.is_pool_size_known);
    Claim {
        smallest: match service.pool.library.has_pool() {
            true => service.deadlock_free_size(1),
            false => needs.least_that_works,
        },
        least_that_works: needs.least_that_works,
        bad_day,
        comfortable,
        resilient: if needs.to_recover > 0 {
            bad_day
        } else {
            usable(resilient(comfortable, in_slowdown))
        },
        // With no size of its own, a pool has that of its threads.
        today: today
            .and_then(|today| today.effective.max_open.or(fleet.per_pool(&today.effective))),
        most: most_for_cpu(demand)
            .into_iter()
            .chain(most_for_platform(demand))
            .min()
            .unwrap_or(u32::MAX),
        is_blind: demand.load.is_none(),
    }
}

fn concurrency_claim(environments: Environments, slots: u32) -> Claim {
    let Environments { demand, functions, strategy, .. } = environments;
    let most = functions::reservable(functions);
    let (least_that_works, bad_day) = demand.load.as_ref().map_or((1, most), |load| {
        let least = environments.least_concurrency(&load.all);
        let bad_day = load.all.scaled(demand.service.goals.headroom);
        (least, environments.started_by(&bad_day).max(environments.least_concurrency(&bad_day)))
    });
    // An account's limit is no setting of this function's, so it stays only if nothing is wrong with it.
    let is_reserved = functions.is_concurrency_given && most == functions.concurrency;
    let todays_peak = Environments::today(demand).zip(demand.service.todays_settings()).and_then(
        |(today, settings)| Some(today.peak_connections(demand.fleet.per_pool(&settings)?)),
    );
    let fits_today = todays_peak.is_some_and(|peak| peak <= slots.into());
    Claim {
        smallest: 1,
        least_that_works,
        bad_day,
        comfortable: bad_day,
        // In a stall every environment holds a connection, which a release's budget does not allow for.
        resilient: if strategy.releases() { bad_day } else { bad_day.saturating_mul(2) },
        today: (is_reserved || fits_today).then_some(most),
        most,
        is_blind: false,
    }
}
