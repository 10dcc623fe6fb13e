//! Forecasts against waits measured on real pools. docs/validation.md has the method.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{scenario, todays_forecast};

#[derive(Deserialize)]
struct Case {
    name: String,
    scenario: String,
    measured: BTreeMap<String, Interval>,
}

#[derive(Deserialize)]
struct Interval {
    value: f64,
    low: f64,
    high: f64,
}

/// Each measure may lie 10% outside its measured interval, and this much more.
const SLACK: [(&str, f64); 4] = [
    ("wait_mean_ms", 1.0),
    ("wait_p99_ms", 2.0),
    ("timeout_share", 0.002),
    ("connects_per_s", 0.05),
];

fn check(cases: &str, known_misses: &[(&str, &str)]) {
    let cases: Vec<Case> = serde_json::from_str(cases).unwrap();
    let (mut misses, mut p99_errors) = (Vec::new(), Vec::new());
    for case in &cases {
        let forecast = serde_json::to_value(todays_forecast(&case.scenario)).unwrap();
        let of = |measure: &str| (forecast[measure].as_f64().unwrap(), &case.measured[measure]);
        misses.extend(SLACK.into_iter().filter_map(|(measure, slack)| {
            let (value, real) = of(measure);
            let is_inside = (real.low * 0.9 - slack..=real.high * 1.1 + slack).contains(&value);
            (!is_inside).then(|| (case.name.as_str(), measure, value / real.value))
        }));
        let (p99, real) = of("wait_p99_ms");
        p99_errors.push((p99 / real.value - 1.0).abs());
    }
    p99_errors.sort_by(f64::total_cmp);
    assert_eq!(
        misses.iter().map(|miss| (miss.0, miss.1)).collect::<Vec<_>>(),
        known_misses,
        "{misses:?}"
    );
    assert!(p99_errors[p99_errors.len() / 2] <= 0.08, "{p99_errors:?}");
}

#[test]
fn go_hikari_and_node_pools_wait_as_forecast() {
    check(include_str!("../data/measured.json"), &[]);
}

#[test]
fn the_labs_pools_wait_as_forecast() {
    // sqlx drops a connection whose test a timeout interrupts, which the model leaves out.
    let known_misses = [("sqlx-overload", "connects_per_s")];
    check(include_str!("../../../end2end/lab/measurements/pools.json"), &known_misses);
}

/// HikariCP's published experiment: 50 requests at once on 5 idle connections, 150 ms to connect, 2 ms queries.
#[test]
fn a_spike_grows_hikari_by_one_and_a_pool_whose_callers_dial_by_forty() {
    let spike = "shape=spike&rps=0.05&burst_factor=1000000&burst_length=1ms&latency_p50=2ms&latency_p99=2ms&connect_time=150ms&max_open=50&min_idle=5";
    let open_at_the_end = |library: &str| {
        let plan = model::plan(&scenario(&format!("library={library}&{spike}")));
        let chart = plan.charts.iter().find(|chart| chart.id == "connections-over-time").unwrap();
        chart.series[1].points.last().unwrap().y.unwrap()
    };
    assert!((5.0..=6.0).contains(&open_at_the_end("hikari")), "{}", open_at_the_end("hikari"));
    // The spike's size varies here by chance, around 50, and a few returns are reused within it.
    assert!((40.0..=50.0).contains(&open_at_the_end("pgx")), "{}", open_at_the_end("pgx"));
}
