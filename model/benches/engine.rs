//! Borrows per second on one core, beside poolsim, for the same fixed first-come pool.
//!
//! Both sides draw their own arrivals and lognormal holds, and both produce percentiles.

use std::hint::black_box;
use std::time::Instant;

use model::holds::Holds;
use model::library;
use model::pool::{Settings, WaiterOrder};
use model::sim::{PoolConfig, Until, Workload, life_cycle, queueing};
use poolsim_core::distribution::LatencyDistribution;
use poolsim_core::monte_carlo;
use poolsim_core::types::{SimulationOptions, WorkloadConfig};

const ROUNDS: usize = 7;

/// Millions of borrows a second in the best round; `run` returns how many it simulated.
fn speed(run: impl Fn() -> u64) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        black_box(run()) as f64 / start.elapsed().as_secs_f64() / 1e6
    };
    (0..ROUNDS).map(timed).fold(0.0, f64::max)
}

fn poolsim(rate: f64, holds: Holds, cap: u32) -> u64 {
    let workload = WorkloadConfig {
        requests_per_second: rate,
        latency_p50_ms: 1000.0 * holds.median,
        latency_p95_ms: 1000.0 * holds.usual_above(0.05),
        latency_p99_ms: 1000.0 * holds.usual_above(0.01),
        raw_samples_ms: None,
        step_load_profile: None,
    };
    let holds =
        LatencyDistribution::LogNormal { mu: libm::log(1000.0 * holds.median), sigma: holds.sigma };
    let options = SimulationOptions { iterations: 200_000, seed: Some(1), ..Default::default() };
    monte_carlo::run(&workload, cap, &holds, &options).expect("a valid pool").wait_times_ms.len()
        as u64
}

fn pooltune(workload: &Workload, caps: &[u32]) -> u64 {
    let all = queueing(workload, WaiterOrder::FirstCome, caps, Until::Spent, 0.25);
    assert!(all.iter().all(|waits| waits.samples > 0), "every cap must be simulated");
    all.iter().map(|waits| (black_box(waits.p99()), waits.samples).1).sum()
}

fn main() {
    let holds = Holds::new(0.02, 0.08);
    println!("| Load | Caps | pooltune, M/s | poolsim, M/s | Ratio |\n|---|---|---|---|---|");
    for (load, cap) in [(2.8, 4), (8.0, 10), (25.0, 30), (42.0, 48), (180.0, 200)] {
        let workload = Workload::new(load / holds.mean(), holds);
        for caps in [vec![cap], (cap..cap + 20).collect()]
            .into_iter()
            .filter(|caps| caps.len() == 1 || load > 5.0)
        {
            let ours = speed(|| pooltune(&workload, &caps));
            let theirs = speed(|| caps.iter().map(|cap| poolsim(workload.rate, holds, *cap)).sum());
            let range =
                if caps.len() == 1 { cap.to_string() } else { format!("{cap} to {}", cap + 19) };
            println!("| {load} | {range} | {ours:.0} | {theirs:.1} | {:.1} |", ours / theirs);
        }
    }
    let settings = Settings {
        max_open: Some(10),
        max_idle: Some(8),
        max_idle_time_s: Some(300.0),
        ..Settings::OFF
    };
    let pool = PoolConfig::new(library::LIBRARIES[0].mechanics, &settings, 0.01, 0.0);
    let workload = Workload::new(8.0 / holds.mean(), holds);
    println!(
        "\nThe full life cycle of a Go pool: {:.0} M/s",
        speed(|| life_cycle(&workload, &pool).waits.samples)
    );
}
