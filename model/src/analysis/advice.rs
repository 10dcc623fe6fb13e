//! A service's settings at a given pool size: first those for an ordinary day, then the timeouts.

use super::demand::Demand;
use super::drills::{DrillId, Driller, is_worse};
use super::evaluator::Evaluator;
use super::forecast::{Day, Evaluation, Setup};
use super::timeouts::{self, QueryTimeoutReason, TimeoutReason};
use super::timers::{self, IdleTimeReason, LifetimeReason, RARE_CONNECTS, Timers};
use crate::pool::{Minimum, Settings};

#[derive(Clone)]
pub struct Advice {
    pub evaluation: Evaluation,
    pub minimum_reason: MinimumReason,
    pub idle_time_reason: IdleTimeReason,
    pub lifetime_reason: LifetimeReason,
    pub timeout_reason: TimeoutReason,
    pub query_timeout_reason: QueryTimeoutReason,
    /// Why today's idle time, lifetime and idle limit all stay, if they do.
    pub todays_timers_stay: Option<Harm>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MinimumReason {
    Today,
    KeptBusy,
    AgainstConnects,
    /// Connections that nothing retires would be cut from outside.
    WouldGoStale,
    NoRoom,
    NothingToGoBy,
}

/// What a change of today's timers would make worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    OrdinaryWaits,
    Blackhole,
}

/// `setup` has the pool size, and everything but the other settings.
pub struct Adviser<'a> {
    pub demand: &'a Demand,
    pub setup: Setup,
    pub has_room: bool,
    pub evaluator: &'a Evaluator,
}

impl Adviser<'_> {
    /// With provisional timeouts, which no ordinary day reaches.
    pub fn for_an_ordinary_day(&self) -> Advice {
        let target = self.demand.service.goals.wait_target;
        let (minimum, reason) = self.minimum();
        let mut advice = self.with_minimum(minimum, reason);
        if let Some(larger) = self.minimum_against_connects(&advice.evaluation) {
            let warmer = self.with_minimum(larger, MinimumReason::AgainstConnects);
            if warmer.evaluation.wait_p99() < 0.8 * advice.evaluation.wait_p99() {
                advice = warmer;
            }
        }
        if !advice.evaluation.meets(target) && !advice.evaluation.misses_by_queueing(target) {
            let kept = self.with_todays_timers(&advice, Harm::OrdinaryWaits);
            advice = kept.filter(|kept| kept.evaluation.meets(target)).unwrap_or(advice);
        }
        advice
    }

    /// `today` is given only where today's settings fit, and the advice must then be no worse.
    pub fn for_faults(&self, mut advice: Advice, today: Option<Setup>) -> Advice {
        let driller = |setup| Driller::new(self.demand, setup, self.evaluator);
        let today = today.and_then(driller);
        let timed = |advice: &Advice| {
            self.with_acquire_timeout(advice, driller(advice.evaluation.setup), today)
        };
        // How many more requests fail than today, if that is worse.
        let harm_in_blackhole = |advice: &Advice| {
            let sides = driller(advice.evaluation.setup).zip(today)?;
            let [advised, today] = [sides.0, sides.1].map(|side| side.run(DrillId::Blackhole));
            is_worse(&advised, &today).then_some(advised.failed - today.failed)
        };
        // Each idle connection is one more that can hang, so more are kept only for a gain.
        let target = self.demand.service.goals.wait_target;
        let kept = today.and_then(|_| self.with_todays_timers(&advice, Harm::Blackhole));
        let kept = kept.filter(|kept| {
            kept.evaluation.settings() != advice.evaluation.settings()
                && kept.evaluation.day.as_ref().is_some_and(|day| !day.overflows())
                && kept.evaluation.meets(target)
        });
        advice = timed(&advice);
        let is_worth_it = |kept: &Advice| {
            // Sparing frequent connects is worth a request for each connection, but not a dead pool.
            let churns = |day: &Day| day.metrics.connect_share >= RARE_CONNECTS;
            let connections = self.demand.fleet.pools() * f64::from(self.size());
            let bearable = kept.evaluation.day.as_ref().is_some_and(churns).then_some(connections);
            harm_in_blackhole(&advice).is_some_and(|harm| bearable.is_none_or(|most| harm > most))
        };
        let kept = kept.filter(is_worth_it).map(|kept| timed(&kept));
        kept.filter(|kept| harm_in_blackhole(kept).is_none()).unwrap_or(advice)
    }

    fn with_acquire_timeout(
        &self,
        advice: &Advice,
        advised: Option<Driller>,
        today: Option<Driller>,
    ) -> Advice {
        let before = &advice.evaluation;
        if before.settings().acquire_timeout_s.is_none() {
            return advice.clone();
        }
        let (time, timeout_reason) = timeouts::acquire_timeout(self.demand, advised, today);
        let setup = self.setup_for(Settings { acquire_timeout_s: time, ..*before.settings() });
        let shorter =
            time.into_iter().chain(before.settings().acquire_timeout_s).fold(f64::MAX, f64::min);
        let is_felt =
            before.day.as_ref().is_some_and(|day| day.metrics.waits.above(0.0) >= shorter);
        let mut evaluation =
            if is_felt { setup.evaluate(self.demand, self.evaluator) } else { before.clone() };
        evaluation.setup = setup;
        Advice { evaluation, timeout_reason, ..*advice }
    }

    fn size(&self) -> u32 {
        self.setup.settings.max_open.unwrap_or(u32::MAX)
    }

    fn minimum(&self) -> (u32, MinimumReason) {
        let (demand, service) = (self.demand, &self.demand.service);
        let todays = service.todays_settings().map(|today| today.min_idle.unwrap_or(0));
        let (minimum, reason) = match (todays, &demand.load) {
            _ if !service.runtime.runs_timers() => (0, MinimumReason::NothingToGoBy),
            (Some(today), _) => (today, MinimumReason::Today),
            (None, None) => (0, MinimumReason::NothingToGoBy),
            (None, Some(_)) if !self.has_room => (0, MinimumReason::NoRoom),
            (None, Some(load)) => {
                (load.pool.load_at(load.pool.mean_rate()).round() as u32, MinimumReason::KeptBusy)
            }
        };
        let minimum = minimum.min(self.size());
        if self.goes_stale(minimum) { (0, MinimumReason::WouldGoStale) } else { (minimum, reason) }
    }

    fn goes_stale(&self, minimum: u32) -> bool {
        let is_cut = |minimum| {
            let settings = timers::choose(self.demand, self.size(), minimum).settings;
            self.demand.cutoffs.missed_by(&self.demand.service, &settings).idle.is_some()
        };
        minimum > 0 && is_cut(minimum) && !is_cut(0)
    }

    /// The minimum to try where connects, and not queueing, push the p99 past the target.
    fn minimum_against_connects(&self, evaluation: &Evaluation) -> Option<u32> {
        let (service, Day { workload, pool, metrics, .. }) =
            (&self.demand.service, evaluation.day.as_ref()?);
        service
            .pool
            .library
            .names
            .min_idle
            .filter(|_| service.runtime.runs_timers() && self.has_room)?;
        let is_slow =
            metrics.waits.p99() > service.goals.wait_target && metrics.connect_share > 0.0;
        let at_peak = workload.in_use_above(workload.sustained_peak_rate(), RARE_CONNECTS / 5.0)
            + workload.acquires_at_once();
        let counts_idle = pool.mechanics.minimum == Minimum::Idle;
        let already_busy = if counts_idle { workload.load_at(workload.rate).floor() } else { 0.0 };
        let minimum = ((at_peak - already_busy) as u32).min(self.size());
        // The budget of a pool that is larger than its threads need counts on today's minimum.
        let reach =
            |min_idle| self.demand.fleet.per_pool(&Settings { min_idle, ..*evaluation.settings() });
        let is_budgeted = reach(Some(minimum)) == reach(Some(pool.minimum));
        (is_slow && minimum > pool.minimum && is_budgeted && !self.goes_stale(minimum))
            .then_some(minimum)
    }

    fn with_minimum(&self, minimum: u32, minimum_reason: MinimumReason) -> Advice {
        let Timers { settings, idle_time_reason, lifetime_reason } =
            timers::choose(self.demand, self.size(), minimum);
        let (query_timeout, query_timeout_reason) = timeouts::query_timeout(self.demand);
        let settings = (self.demand.service.pool.library.effective)(Settings {
            acquire_timeout_s: Some(timeouts::provisional_timeout(self.demand)),
            query_timeout_s: Some(query_timeout),
            ..settings
        });
        let releases = self.setup.environments.is_some_and(|(strategy, _)| strategy.releases());
        let settings = if releases { Settings { max_idle: Some(0), ..settings } } else { settings };
        Advice {
            evaluation: self.setup_for(settings).evaluate(self.demand, self.evaluator),
            minimum_reason,
            idle_time_reason,
            lifetime_reason,
            timeout_reason: TimeoutReason::Longest,
            query_timeout_reason,
            todays_timers_stay: None,
        }
    }

    /// `None` where today's timers miss a limit that the scenario states.
    fn with_todays_timers(&self, advice: &Advice, harm: Harm) -> Option<Advice> {
        let service = &self.demand.service;
        let today = service.todays_settings().filter(|_| service.runtime.runs_timers())?;
        let keeps_all = today.max_idle == today.max_open;
        let settings = (service.pool.library.effective)(Settings {
            max_idle: if keeps_all {
                advice.evaluation.settings().max_idle
            } else {
                today.max_idle
            },
            min_idle: today.min_idle,
            max_idle_time_s: today.max_idle_time_s,
            max_lifetime_s: match harm {
                Harm::OrdinaryWaits => today.max_lifetime_s,
                Harm::Blackhole => advice.evaluation.settings().max_lifetime_s,
            },
            ..*advice.evaluation.settings()
        });
        let missed = self.demand.cutoffs.missed_by(service, &settings);
        let misses_goal = missed.failover.is_some() && service.goals.is_failover_goal_given;
        (missed.idle.is_none() && missed.age.is_none() && !misses_goal).then(|| Advice {
            evaluation: self.setup_for(settings).evaluate(self.demand, self.evaluator),
            minimum_reason: MinimumReason::Today,
            todays_timers_stay: Some(harm),
            ..*advice
        })
    }

    fn setup_for(&self, settings: Settings) -> Setup {
        let library = self.demand.service.pool.library;
        let mechanics = (library.advised_mechanics)(library.mechanics, &settings);
        Setup { settings, mechanics, ..self.setup }
    }
}
