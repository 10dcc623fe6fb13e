//! The simulators against exact results for queues, and against each other.
//!
//! Tolerances are four standard errors, estimated from independent stretches of the same run.

use std::rc::Rc;

use super::formula::SteadyQueue;
use super::random::{Sampler, Source, Stream};
use super::replay::Replay;
use super::run::Run;
use super::schedule::ArrivalSchedule;
use super::*;
use crate::base::holds::Holds;
use crate::base::maths::least_passing;
use crate::library;
use crate::pool::Settings;
use crate::pool::WaiterOrder;
use crate::system::Burst;
use WaiterOrder::{FirstCome, Random};

const ACQUIRES: f64 = 2_000_000.0;

/// Holds with a mean of 1, drawn by `sampler`; formulas see only their variability.
fn workload(load: f64, variability: f64, sampler: Sampler) -> Workload {
    let sigma = libm::log1p(variability).sqrt();
    let holds =
        Holds { median: libm::exp(-sigma * sigma / 2.0), sigma, slow_share: 0.0, slow_time: 0.0 };
    let mut workload = Workload::new(load, holds);
    workload.effort = Effort::new(ACQUIRES);
    workload.samplers.holds.get_or_init(|| sampler);
    workload
}

fn exponential(load: f64) -> Workload {
    workload(load, 1.0, Sampler::exponential())
}

fn constant(load: f64) -> Workload {
    workload(load, 0.0, Sampler::new(|_| 1.0))
}

/// Two exponential phases with balanced means and a variability of 4.
fn hyperexponential(load: f64) -> Workload {
    let share = (1.0 + 0.6_f64.sqrt()) / 2.0;
    let tail = move |t: f64| {
        share * libm::exp(-2.0 * share * t) + (1.0 - share) * libm::exp(-2.0 * (1.0 - share) * t)
    };
    let above = move |wanted: f64| {
        let halve = |(low, high): (f64, f64), _| {
            let middle = (low + high) / 2.0;
            if tail(middle) > wanted { (middle, high) } else { (low, middle) }
        };
        (0..40).fold((0.0, 200.0), halve).0
    };
    workload(load, 4.0, Sampler::new(above))
}

fn world(workload: &Workload, pool: &PoolConfig) -> PoolMetrics {
    let schedule = &ArrivalSchedule::steady(workload.rate);
    Run {
        workload,
        schedule,
        pool,
        open_at_start: 0,
        settling: 1000.0,
        until: Some(Until::Spent),
        budget: workload.effort.acquires,
    }
    .simulate()
}

fn replay(workload: &Workload, size: u32, order: WaiterOrder) -> Waits {
    let schedule = &ArrivalSchedule::steady(workload.rate);
    Replay { workload, schedule, order, until: Until::Spent, budget: workload.effort.acquires }
        .run(&[(size, 1000.0)])
        .remove(0)
}

fn both(workload: &Workload, size: u32, order: WaiterOrder) -> [Waits; 2] {
    [world(workload, &PoolConfig::warm(size, order)).waits, replay(workload, size, order)]
}

#[track_caller]
fn assert_mean(waits: &Waits, exact: f64) {
    assert!(waits.mean_error < 0.03 * exact, "too few samples to tell: ±{}", waits.mean_error);
    assert!(
        (waits.mean - exact).abs() <= 4.0 * waits.mean_error,
        "{} ± {}, not {exact}",
        waits.mean,
        waits.mean_error
    );
}

/// Allows for sampling error on both sides, and for the 1.6% width of a bin.
#[track_caller]
fn assert_p99(waits: &Waits, other: &Waits) {
    let error = 4.0 * libm::hypot(waits.tail_error, other.tail_error);
    let range = waits.above(0.01 + error) / 1.016..=waits.above(0.01 - error) * 1.016;
    assert!(range.contains(&other.p99()), "{} is outside {range:?}", other.p99());
}

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value / expected - 1.0).abs() <= tolerance,
        "{value} is not within {tolerance} of {expected}"
    );
}

#[test]
fn the_sampler_keeps_the_mean_and_the_tail() {
    let holds = Holds::new(0.02, 0.4).with_slow(0.001, 2.0);
    let (sampler, mut stream) = (Sampler::of_holds(holds), Stream::new(Source::Holds));
    let draws: Vec<_> = (0..ACQUIRES as u32).map(|_| sampler.draw(&mut stream)).collect();
    assert_near(
        draws.iter().sum::<f64>() / ACQUIRES,
        holds.mean(),
        4.0 * (holds.variability() / ACQUIRES).sqrt(),
    );
    let beyond_p99 = draws.iter().filter(|hold| **hold > 0.4).count() as f64;
    assert_near(beyond_p99, ACQUIRES * (0.001 + 0.999 * 0.01), 4.0 / beyond_p99.sqrt());
}

#[test]
fn the_formula_gives_erlang_c() {
    let cases = [
        (10.0, 14, 0.174_131_93),
        (10.0, 15, 0.102_042_37),
        (950.0, 1000, 0.068_253_42),
        (9900.0, 10_000, 0.222_776_93),
    ];
    for (load, size, waiting) in cases {
        assert_near(
            SteadyQueue::new(&exponential(load), load, size, FirstCome, None).tail()(0.0),
            waiting,
            1e-6,
        );
    }
    let served_in_time =
        1.0 - SteadyQueue::new(&exponential(10.0), 10.0, 14, FirstCome, None).tail()(0.11);
    assert_near(served_in_time, 0.887_852_69, 1e-6);
}

#[test]
fn exponential_holds_wait_as_erlang_c_says() {
    for (load, size) in [(0.5, 1), (10.0, 14), (72.0, 80)] {
        let exact = SteadyQueue::new(&exponential(load), load, size, FirstCome, None).waits();
        let workload = Workload { effort: Effort::new(4.0 * ACQUIRES), ..exponential(load) };
        for waits in both(&workload, size, FirstCome) {
            assert_mean(&waits, exact.mean);
            assert_p99(&waits, &exact);
        }
    }
}

#[test]
fn constant_and_heavy_holds_give_the_exact_mean_in_either_order() {
    let cases = [
        (constant(0.8), 1, 2.0),
        (constant(1.6), 2, 0.903_283_9),
        (constant(4.0), 5, 0.289_06),
        (constant(9.0), 10, 0.344_582_1),
        (constant(45.0), 50, 0.039_525_9),
        (hyperexponential(4.0), 5, 1.254_151_4),
        (hyperexponential(8.0), 10, 0.432_368_6),
    ];
    for (workload, size, exact) in cases {
        for order in [FirstCome, Random] {
            both(&workload, size, order).iter().for_each(|waits| assert_mean(waits, exact));
        }
    }
}

#[test]
fn the_replay_and_the_engine_agree_on_random_order_and_fanout() {
    let mut workload = Workload::new(30.0, Holds::new(0.03, 0.12));
    workload.fanout = 5;
    let [world, replay] = both(&workload, 10, Random);
    assert_p99(&world, &replay);
    assert!(replay.p99() > 1.2 * self::replay(&workload, 10, FirstCome).p99());
}

#[test]
fn a_timeout_of_nothing_loses_erlang_b() {
    let pool = PoolConfig { acquire_timeout: Some(0.0), ..PoolConfig::warm(17, FirstCome) };
    // Losses come in runs of about two, which doubles the variance of their count.
    assert_near(
        world(&exponential(10.0), &pool).waits.timeout_share,
        0.012_949,
        4.0 * (4.0 / (0.013 * ACQUIRES)).sqrt(),
    );
}

#[test]
fn a_fixed_timeout_gives_the_exact_mean_under_and_over_load() {
    for load in [9.0, 10.0, 12.0] {
        let exact = SteadyQueue::new(&exponential(load), load, 10, FirstCome, Some(2.0)).waits();
        let waits = world(
            &exponential(load),
            &PoolConfig { acquire_timeout: Some(2.0), ..PoolConfig::warm(10, FirstCome) },
        )
        .waits;
        assert_mean(&waits, exact.mean);
    }
}

#[test]
fn acquires_in_turn_wait_as_independent_ones_do() {
    let mut workload = exponential(2.0);
    workload.queries = 4;
    let exact = SteadyQueue::new(&exponential(8.0), 8.0, 10, FirstCome, None).waits();
    assert_mean(&world(&workload, &PoolConfig::warm(10, FirstCome)).waits, exact.mean);
}

#[test]
fn shared_cores_queue_like_that_many_servers() {
    let mut workload = Workload { effort: Effort::new(4.0 * ACQUIRES), ..exponential(1.6) };
    let processor = Some(Rc::new(Processor::new(2.0, 1.0)));
    workload.congestion = Some(Congestion { pools: 1.0, processor, proxy_servers: None });
    let in_system = 1.0 + SteadyQueue::new(&exponential(1.6), 1.6, 2, FirstCome, None).waits().mean;
    for size in [2, 4, 64] {
        let metrics = world(&workload, &PoolConfig::warm(size, FirstCome));
        // The time in the system has a standard error of 0.4% at this load and length of run.
        assert_near(metrics.waits.mean + metrics.hold_mean, in_system, 0.016);
    }
}

#[test]
fn nested_acquires_deadlock_with_fewer_connections_than_threads() {
    let mut workload = exponential(20.0);
    (workload.nested, workload.threads) = (2, Some(6));
    assert!(world(&workload, &PoolConfig::warm(7, Random)).waits.is_bounded());
    assert!(!world(&workload, &PoolConfig::warm(5, Random)).waits.is_bounded());
}

/// A pool asserts that its connections never pass its size, and that whoever leaves its queue is in it.
/// This drives each library through all its timers to try that.
#[test]
fn no_library_passes_its_pool_size() {
    for library in library::LIBRARIES {
        let settings = Settings {
            max_open: Some(6),
            max_idle: Some(3),
            min_idle: Some(2),
            max_idle_time_s: Some(2.0),
            max_lifetime_s: Some(7.0),
            acquire_timeout_s: Some(0.15),
            ..Settings::OFF
        };
        let mut workload = Workload::new(2.0, Holds::new(0.02, 0.2));
        workload.burst = Some(Burst { factor: 30.0, length: 1.0, every: Some(40.0) });
        (workload.queries, workload.fanout, workload.nested, workload.threads) = (2, 2, 2, Some(9));
        let metrics =
            life_cycle(&workload, &PoolConfig::new(library.mechanics, &settings, 0.1, 0.03));
        assert!(
            metrics.waits.timeout_share > 0.0 && metrics.connects_per_s > 0.0,
            "{}",
            library.id
        );
        assert!(metrics.timeline.iter().all(|moment| moment.open <= 6.0), "{}", library.id);
    }
}

fn go_pool(
    size: u32,
    idle_time: Option<f64>,
    lifetime: Option<f64>,
    connect_time: f64,
) -> PoolConfig {
    let settings = Settings {
        max_open: Some(size),
        max_idle_time_s: idle_time,
        max_lifetime_s: lifetime,
        ..Settings::OFF
    };
    PoolConfig::new(library::find("go").unwrap().mechanics, &settings, connect_time, 0.0)
}

/// The same pool with enough effort to be simulated whole, and with so little that it is cut.
fn whole_and_cut(workload: &Workload, pool: &PoolConfig, cut_effort: f64) -> [PoolMetrics; 2] {
    [20_000_000.0, cut_effort].map(|effort| {
        let mut workload = workload.clone();
        workload.effort = Effort::new(effort);
        life_cycle(&workload, pool)
    })
}

// The cuts and formulas are approximations, held to the 15% that docs/model.md states.

#[test]
fn a_cut_burst_and_gap_agree_with_the_whole_cycle() {
    let mut workload = Workload::new(200.0, Holds::new(0.02, 0.08));
    workload.burst = Some(Burst { factor: 6.0, length: 60.0, every: Some(600.0) });
    let [whole, cut] = whole_and_cut(&workload, &go_pool(32, Some(60.0), None, 0.05), Effort::FULL);
    assert_near(cut.waits.p99(), whole.waits.p99(), 0.15);
    assert_near(cut.waits.mean, whole.waits.mean, 0.15);
    assert_near(cut.connects_per_s, whole.connects_per_s, 0.15);
}

#[test]
fn a_hurried_lifetime_agrees_with_as_many_real_ones() {
    let workload = Workload::new(1000.0, Holds::new(0.02, 0.06));
    let pool = go_pool(28, None, Some(120.0), 0.2);
    let hurried = life_cycle(&workload, &pool);
    let real = life_cycle(&Workload { effort: Effort::new(12.0 * 120_000.0), ..workload }, &pool);
    assert_near(hurried.connects_per_s, real.connects_per_s, 0.15);
    // Waves of expiry are few and unlike each other, so this p99 is known only to its interval.
    let ((low, high), (real_low, real_high)) =
        (hurried.waits.p99_interval(), real.waits.p99_interval());
    assert!(
        low <= real_high && real_low <= high,
        "{low} to {high}, against {real_low} to {real_high}"
    );
}

#[test]
fn expiry_that_spare_connections_absorb_costs_few_samples_and_no_accuracy() {
    let workload = Workload::new(1000.0, Holds::new(0.02, 0.06));
    let pool = go_pool(60, None, Some(1800.0), 0.05);
    let [real, hurried] = whole_and_cut(&workload, &pool, Effort::FULL);
    assert!((hurried.waits.samples as f64) < Effort::FULL / 2.0, "{}", hurried.waits.samples);
    assert_eq!((hurried.waits.p99(), real.waits.p99()), (0.0, 0.0));
    assert_near(hurried.connects_per_s, real.connects_per_s, 0.15);
}

#[test]
fn the_formulas_agree_with_the_engine_in_overload() {
    for order in [FirstCome, Random] {
        let pool = PoolConfig { acquire_timeout: Some(1.0), ..PoolConfig::warm(40, order) };
        let mut workload = Workload::new(2000.0, Holds::new(0.02, 0.08));
        let [world, formula] = whole_and_cut(&workload, &pool, 1.0);
        assert!(formula.by_formula && !world.by_formula);
        assert_near(formula.waits.timeout_share, world.waits.timeout_share, 0.15);
        assert_near(formula.waits.mean, world.waits.mean, 0.15);

        workload.rate = 500.0;
        workload.burst = Some(Burst { factor: 4.0, length: 20.0, every: Some(100.0) });
        let [world, formula] = whole_and_cut(&workload, &PoolConfig::warm(40, order), 100_000.0);
        assert!(formula.by_formula && !world.by_formula);
        assert_near(formula.waits.p99(), world.waits.p99(), 0.15);
    }
}

#[test]
fn the_formula_sizes_a_large_pool_within_a_percent_or_two() {
    for (order, p99) in [(FirstCome, 0.2), (Random, 0.2), (Random, 0.5)] {
        let mut workload = Workload::new(0.0, Holds::new(0.1, p99));
        workload.rate = 800.0 / workload.mean_hold();
        let [simulated, by_formula] = [Effort::new(20_000_000.0), Effort::new(0.0)].map(|effort| {
            workload.effort = effort;
            let waits =
                |size| queueing(&workload, order, &[size], Until::Decided(0.02), 0.18).remove(0);
            f64::from(least_passing(800, 1000, 840, &mut |size| waits(size).meets(0.02)))
        });
        assert_near(by_formula, simulated, 0.02);
    }
}
