//! The advice with a few values changed by hand, on an ordinary day and through the drills.

use super::capacity::grown;
use super::demand::Demand;
use super::drills::{DrillId, Driller};
use super::evaluator::Evaluator;
use super::forecast::{Evaluation, Setup};
use super::recommendation::Recommendation;
use super::{OUTLOOK_BUDGET, SETTINGS_BUDGET};
use crate::base::Seconds;
use crate::pool::Settings;
use crate::sim::DrillOutcome;
use crate::system::System;

/// The values that are tried in place of the advice's, and of the traffic given.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Trial {
    pub pool_size: Option<u32>,
    /// The whole service's requests per second at the peak.
    pub peak_rps: Option<f64>,
    pub acquire_timeout: Option<Seconds>,
}

/// One service with its advice, found once for any number of trials.
pub struct Bench {
    system: System,
    advised: Setup,
    peak_rps: f64,
    /// The connections that its fleet may open; `None` behind a proxy that takes any number.
    room: Option<u32>,
    evaluator: Evaluator,
}

pub struct TrialAnalysis {
    pub evaluation: Evaluation,
    pub peak_connections: Option<u64>,
    pub fits: bool,
    pub drills: [(DrillId, DrillOutcome); 4],
}

impl Bench {
    /// For a lone service on servers, with traffic.
    pub fn new(system: &System) -> Option<Self> {
        let [service] = &system.services[..] else { return None };
        service.runtime.servers()?;
        let evaluator = Evaluator::new(SETTINGS_BUDGET);
        let found = Recommendation::for_an_ordinary_day(system, &evaluator).for_faults(&evaluator);
        Some(Self {
            system: system.clone(),
            advised: found.advice[0].evaluation.setup,
            peak_rps: found.requirements.demands[0].load.as_ref()?.all.peak_rate(),
            room: found.sizing.services[0].room,
            evaluator,
        })
    }

    pub fn run(&self, trial: Trial) -> TrialAnalysis {
        let evaluator = &self.evaluator.fork(OUTLOOK_BUDGET);
        let factor = trial.peak_rps.map_or(1.0, |rps| rps / self.peak_rps);
        let demand = &Demand::of_system(&grown(&self.system, factor))[0];
        let setup = self.advised.with_settings(trial.applied_to(self.advised.settings));
        let driller = Driller::new(demand, setup, evaluator).expect("bug: a bench has traffic");
        let fleet = &demand.fleet;
        let peak_connections =
            fleet.per_pool(&setup.settings).map(|per_pool| fleet.connections(fleet.peak, per_pool));
        TrialAnalysis {
            evaluation: setup.evaluate(demand, evaluator),
            peak_connections,
            fits: self.room.is_none_or(|room| peak_connections.is_some_and(|it| it <= room.into())),
            drills: DrillId::ALL.map(|id| (id, driller.run(id))),
        }
    }
}

impl Trial {
    /// An idle limit or a minimum that was the whole pool stays the whole pool.
    fn applied_to(self, advised: Settings) -> Settings {
        let max_open = self.pool_size.or(advised.max_open);
        let following = |count| if count == advised.max_open { max_open } else { count };
        let settings = Settings {
            max_open,
            max_idle: following(advised.max_idle),
            min_idle: following(advised.min_idle),
            acquire_timeout_s: self.acquire_timeout.or(advised.acquire_timeout_s),
            ..advised
        };
        settings.within_pool_size()
    }
}
