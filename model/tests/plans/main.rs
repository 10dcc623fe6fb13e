//! Plans, judged from the outside.

mod advice;
mod deployments;
mod drills;
mod findings;
mod generate;
mod incidents;
mod input;
mod measured;
mod properties;
mod services;
mod snapshots;
mod workers;

use model::plan::{Finding, Forecast};
use model::{Plan, Scenario};

#[track_caller]
fn scenario(query: &str) -> Scenario {
    Scenario::from_query(query).unwrap_or_else(|errors| panic!("{query}: {errors:?}"))
}

#[track_caller]
fn plan(query: &str) -> Plan {
    model::plan_without_charts(&scenario(query))
}

fn finding<'a>(plan: &'a Plan, code: &str) -> Option<&'a Finding> {
    plan.findings.iter().find(|finding| finding.code == code)
}

fn cap(plan: &Plan) -> u32 {
    plan.recommended.settings.max_open.unwrap()
}

/// An unbounded wait is infinite, so that it fails every comparison that a long one would.
fn milliseconds(wait: Option<f64>) -> f64 {
    wait.unwrap_or(f64::INFINITY)
}

fn todays_forecast(query: &str) -> Forecast {
    plan(query).current.unwrap().forecast.unwrap()
}
