//! A trial is judged as the advice and today's settings are.

use model::plan::Tried;
use model::{Bench, Scenario, Trial};

const LINK: &str = "replicas=4&max_connections=400&latency_p50=20ms&rps=400";

fn tried(trial: Trial) -> Tried {
    let bench = Bench::new(Scenario::from_query(LINK).unwrap().system()).unwrap();
    model::try_out(&bench, trial)
}

#[test]
fn a_trial_that_changes_nothing_is_the_advice() {
    let (plan, tried) =
        (model::plan(&Scenario::from_query(LINK).unwrap()), tried(Trial::default()));
    assert_eq!(tried.outcome, plan.recommended);
    assert_eq!(tried.drills, plan.drills.iter().map(|it| it.recommended).collect::<Vec<_>>());
    assert!(tried.timelines.iter().all(|(id, _)| plan.charts.iter().any(|it| it.id == *id)));
}

#[test]
fn a_pool_size_counts_against_the_limit_at_a_rollouts_worst_moment() {
    let at = |size| tried(Trial { pool_size: Some(size), ..Trial::default() });
    let (last_that_fits, too_large) = (at(49), at(50));
    assert_eq!((last_that_fits.outcome.peak_connections, last_that_fits.fits), (Some(392), true));
    assert_eq!((too_large.outcome.peak_connections, too_large.fits), (Some(400), false));
}

#[test]
fn traffic_beyond_the_pools_saturates_them() {
    let tried = tried(Trial { peak_rps: Some(40_000.0), ..Trial::default() });
    assert!(tried.outcome.forecast.unwrap().saturated);
}

#[test]
fn an_acquire_timeout_shorter_than_a_stall_fails_requests_in_it() {
    let tried = tried(Trial { acquire_timeout: Some(0.1), ..Trial::default() });
    assert!(tried.drills[0].failed_requests > 500, "{:?}", tried.drills[0]);
}
