//! A fleet through one fault, at a steady rate of requests.

mod outcome;
mod scaling;

pub use outcome::{DrillOutcome, DrillSecond};

use super::pool::PoolConfig;
use super::schedule::ArrivalSchedule;
use super::workload::Workload;
use super::world::{Cores, Fault, FaultKind, Scene, World};
use crate::base::Seconds;
use crate::system::Callers;
use outcome::Timeline;

/// A fleet that is still hurt this long after a fault has ended counts as never recovering.
pub const RECOVERY_HORIZON: Seconds = 120.0;
/// The run ends early after so many seconds in a row in which nearly nobody was hurt.
const CALM_SECONDS: usize = 2;

#[derive(Clone, PartialEq)]
pub struct Drill {
    /// One pool's steady traffic.
    pub workload: Workload,
    pub pool: PoolConfig,
    pub pools: f64,
    /// Like the limit and the cores, for all the pools together.
    pub proxy: Option<PoolConfig>,
    pub connection_limit: f64,
    pub cores: Option<Cores>,
    pub callers: Callers,
    /// A request fails at once if this many wait in its process.
    pub queue_limit: Option<u32>,
    pub fault: FaultKind,
    pub fault_length: Seconds,
    /// A longer wait hurts a request.
    pub bearable_wait: Seconds,
}

/// The connections that ordinary traffic keeps open, in the whole fleet.
#[derive(Clone, Copy)]
struct Open {
    in_pools: f64,
    in_proxy: f64,
}

impl Open {
    fn scaled(self, factor: f64) -> Self {
        Self { in_pools: self.in_pools * factor, in_proxy: self.in_proxy * factor }
    }
}

impl Drill {
    /// On a sample of the fleet, so that its cost depends on neither the replicas nor the traffic.
    pub fn run(&self) -> DrillOutcome {
        let sample = self.sample();
        let fleet_rate = self.workload.rate * self.pools;
        let weight = self.connection_weight(&sample);
        // Those that are open decide what a blackhole leaves, so the sample has the real fleet's.
        let open = self.settled().scaled(1.0 / weight);
        sample.simulate(open, sample.most_work()).outcome(fleet_rate, weight)
    }

    /// Every pool and request, whatever that costs: what the sample is checked against.
    pub fn run_in_full(&self) -> DrillOutcome {
        self.simulate(self.settled(), f64::MAX).outcome(self.workload.rate * self.pools, 1.0)
    }

    /// The ordinary traffic before the fault.
    fn warm_up(&self) -> Seconds {
        let settling = 4.0 * self.workload.request_time() + 2.0 * self.pool.connect_time + 1.0;
        settling.ceil().min(2.0 * RECOVERY_HORIZON)
    }

    fn settled(&self) -> Open {
        let (workload, rate) = (&self.workload, self.workload.rate * self.pools);
        let fleet = Workload { threads: None, ..workload.steady_at(rate) };
        Open {
            in_pools: f64::from(self.pool.settled_open(workload, workload.rate)) * self.pools,
            in_proxy: self.proxy.map_or(0, |proxy| proxy.settled_open(&fleet, rate)).into(),
        }
    }

    fn simulate(&self, open: Open, budget: f64) -> Timeline {
        let Self { workload, pool, .. } = self;
        let rate = workload.rate * self.pools;
        let start = self.warm_up();
        let schedule = &ArrivalSchedule::steady(rate);
        let scene = Scene {
            workload,
            schedule,
            pool,
            pools: self.pools as u32,
            proxy: self.proxy.as_ref(),
            connection_limit: (self.connection_limit.round() as u32).max(1),
            cores: self.cores,
            callers: self.callers,
            queue_limit: self.queue_limit,
            fault: Some(Fault { kind: self.fault, start, length: self.fault_length }),
        };
        let mut world = World::new(scene, Timeline::new(self, start));
        world.settle_pools_at(((open.in_pools / self.pools).round() as u32).min(pool.size));
        world.settle_proxy_at(open.in_proxy.round() as u32);

        // Whether a second's requests were hurt is known only once they have had time to end.
        let lag = (2.0 * workload.request_time() + self.bearable_wait).ceil() as usize;
        let fault_end = self.fault_length.ceil() as usize;
        for second in 0..fault_end + RECOVERY_HORIZON as usize {
            let is_affordable = world.run_until(start + (second + 1) as f64, budget);
            let open = world.connections_at_database();
            world.observer.end_second(open);
            let judged =
                (second + 1).checked_sub(lag + CALM_SECONDS).filter(|from| *from > fault_end);
            if judged.is_some_and(|from| world.observer.is_calm(from..from + CALM_SECONDS)) {
                world.observer.has_calmed = true;
                break;
            }
            if !is_affordable {
                break;
            }
        }
        // Whoever still waits may yet be answered, or may hang for ever.
        world.stop_arrivals();
        let slowest = workload.holds().usual_above(1e-6).max(workload.holds().slow_time);
        let last =
            world.now + 10.0 * RECOVERY_HORIZON + slowest * f64::from(workload.queries) * 100.0;
        let mut step = 1.0;
        while world.open_requests() > 0
            && world.now < last
            && world.run_until(world.now + step, budget)
        {
            step *= 2.0;
        }
        workload.effort.spend(world.work_done());
        world.observer
    }
}
