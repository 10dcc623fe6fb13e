//! Which input the advice depends on most, judged by how far such inputs are usually off.

use super::demand::Demand;
use super::evaluator::Evaluator;
use super::needs::Needs;
use super::sizing::Requirements;
use super::verdict::{Shortfall, Verdict};
use crate::base::Seconds;
use crate::base::holds::Holds;
use crate::system::{Service, System};

/// Rates and medians are read off a graph; tails are often guessed.
const MEASURED_ERROR: f64 = 1.25;
const TAIL_ERROR: f64 = 2.0;

/// An input, at the value that it might really have.
#[derive(Clone, Copy, Debug)]
pub enum Doubt {
    MedianHold(Seconds),
    P99Hold(Seconds),
    SlowHold(Seconds),
    Traffic(f64),
}

/// What sizing would find if the doubt were true.
pub struct Sensitivity {
    pub doubt: Doubt,
    pub needs: Needs,
    pub pool_size: u32,
    pub shortfall: Option<Shortfall>,
}

/// For a lone pool on servers. Under a tight verdict it is the traffic itself that is in doubt, not the bad day.
pub fn find(system: &System, verdict: Verdict, evaluator: &Evaluator) -> Option<Sensitivity> {
    let [service] = &system.services[..] else { return None };
    service
        .runtime
        .servers()
        .filter(|it| it.workers.is_none() && verdict != Verdict::Infeasible)?;
    let with = |service: Service| System { services: vec![service], ..system.clone() };
    let estimator = evaluator.estimator();
    let weight = |(_, doubted): &(Doubt, System)| {
        let demand = &Demand::of_system(doubted)[0];
        let load = demand.load.as_ref().map_or(0.0, |load| load.all.load_at(load.all.rate));
        (Needs::of_service(demand, true, &estimator).bad_day, load.to_bits())
    };
    let doubted = doubts(service)?.into_iter().map(|(doubt, service)| (doubt, with(service)));
    let (doubt, doubted) = doubted.max_by_key(weight)?;
    let mut requirements = Requirements::of(&doubted, true, &estimator);
    let demand = &requirements.demands[0];
    let load = demand.load.as_ref()?;
    let needs = &mut requirements.needs[0];
    if verdict == Verdict::Tight {
        *needs = needs.with_least(demand.wait_goal(1.0)?.least_size(evaluator));
    } else if !service.pool.library.connection_per_thread {
        let bad_day =
            demand.wait_goal(load.sizing_factor(load.bad_day_factor))?.least_size(evaluator);
        *needs = Needs::new(needs.least_that_works.min(bad_day), bad_day);
    }
    let sizing = requirements.size();
    let shortfall = Shortfall::of_sizing(&requirements, &sizing, 0)
        .into_iter()
        .find(|it| it.verdict() > verdict);
    Some(Sensitivity {
        doubt,
        needs: requirements.needs[0],
        pool_size: sizing.services[0].pool_size(),
        shortfall,
    })
}

fn doubts(service: &Service) -> Option<Vec<(Doubt, Service)>> {
    let holds = service.requests.holds;
    let with_holds = |median: f64, p99: f64, slow_time| {
        let mut doubted = service.clone();
        doubted.requests.holds =
            Holds::new(median, p99.max(median)).with_slow(holds.slow_share, slow_time);
        doubted
    };
    let (median, p99, slow) = (holds.median, holds.usual_above(0.01), holds.slow_time);
    let mut busier = service.clone();
    busier.traffic.as_mut()?.rate *= MEASURED_ERROR;
    let mut doubts = vec![
        (
            Doubt::MedianHold(median * MEASURED_ERROR),
            with_holds(median * MEASURED_ERROR, p99, slow),
        ),
        (Doubt::P99Hold(p99 * TAIL_ERROR), with_holds(median, p99 * TAIL_ERROR, slow)),
        (Doubt::Traffic(service.traffic.as_ref()?.rate * MEASURED_ERROR), busier),
    ];
    doubts.extend(
        (slow > 0.0).then(|| {
            (Doubt::SlowHold(slow * TAIL_ERROR), with_holds(median, p99, slow * TAIL_ERROR))
        }),
    );
    Some(doubts)
}
