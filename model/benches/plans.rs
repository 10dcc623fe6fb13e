//! Time from a scenario to its plan, for ordinary and extreme scenarios.

#[path = "../tests/plans/generate.rs"]
mod generate;

use std::hint::black_box;
use std::time::Instant;

use generate::Generator;
use model::library::LIBRARIES;
use model::{Detail, Scenario};

const SCENARIOS: u64 = 300;
const SERVICE: &str =
    "replicas=6&rps=1800&latency_p50=12ms&latency_p99=70ms&max_open=10&max_connections=400";
const EXTREMES: [(&str, &str); 6] = [
    (
        "No cap on a database past its cores",
        "replicas=2&latency_p50=500us&fanout=3&queries=10&rps=10000&threads=200&max_open=0&db_cores=4&db_cpu_time=500us&connect_time=2s",
    ),
    ("A million requests a second, one pool", "rps=1000000&max_open=7000&max_connections=50000"),
    ("5,000 replicas", "replicas=5000&rps=1000000&max_open=5&max_connections=100000"),
    (
        "A pool of thousands",
        "rps=20000&latency_p50=150ms&max_open=4000&max_idle=4000&max_connections=20000",
    ),
    ("A day-long shape", "replicas=8&rps=9000&shape=daily&max_open=10&max_connections=500"),
    (
        "An hour's burst every day",
        "replicas=4&rps=2000&burst_factor=8&burst_length=1h&burst_every=24h&max_open=30&max_connections=900",
    ),
];

/// In milliseconds.
fn time_once(query: &str, detail: Detail) -> f64 {
    let start = Instant::now();
    let scenario = Scenario::from_query(query).expect("a valid scenario");
    black_box(model::plan_in_detail(&scenario, detail));
    start.elapsed().as_secs_f64() * 1000.0
}

/// The best of two runs, in each detail.
fn time(query: &str) -> [f64; 3] {
    let best = |detail| time_once(query, detail).min(time_once(query, detail));
    [Detail::Settings, Detail::Report, Detail::Charts].map(best)
}

fn report(name: &str, query: &str) {
    let [settings, report, charts] = time(query);
    println!("| {name} | {settings:.0} | {report:.0} | {charts:.0} |");
}

fn report_spread(name: &str, queries: Vec<String>) {
    let times: Vec<_> = queries.iter().map(|query| time(query)).collect();
    let spread = |column: usize| {
        let mut sorted: Vec<_> = times.iter().map(|time| time[column]).collect();
        sorted.sort_by(f64::total_cmp);
        let at = |percent: usize| sorted[(sorted.len() - 1) * percent / 100];
        format!("{:.0} / {:.0} / {:.0}", at(50), at(95), at(100))
    };
    println!("| {name}: median / p95 / worst | {} | {} | {} |", spread(0), spread(1), spread(2));
    let mut slowest: Vec<_> = times.iter().zip(&queries).collect();
    slowest.sort_by(|a, b| b.0[2].total_cmp(&a.0[2]));
    slowest.iter().take(5).for_each(|([settings, report, charts], query)| {
        eprintln!("{settings:.0} {report:.0} {charts:.0} {query}")
    });
}

/// Climbs from the slowest of some wild scenarios, by keeping each change that makes it slower still.
fn slowest_found(generator: &mut Generator, steps: u64) -> String {
    let timed = |query: String| (time_once(&query, Detail::Charts), query);
    let slower = |a: (f64, String), b: (f64, String)| if b.0 > a.0 { b } else { a };
    let start = (0..steps).map(|_| timed(generator.wild())).reduce(slower).expect("a scenario");
    let (_, query) = (0..steps).fold(start, |best, _| {
        let next = timed(generator.near(&best.1));
        slower(best, next)
    });
    eprintln!("{query}");
    query
}

fn main() {
    let setting = |name| std::env::var(name).ok().and_then(|value| value.parse().ok());
    let (seed, scenarios) = (setting("SEED").unwrap_or(100), setting("CASES").unwrap_or(SCENARIOS));
    let mut generator = Generator::new(seed);
    println!("| Scenario | Settings, ms | With drills, ms | With charts, ms |\n|---|---|---|---|");
    report_spread("Ordinary, at random", (0..scenarios).map(|_| generator.ordinary()).collect());
    report_spread(
        "With retries, proxies and Lambda",
        (0..scenarios).map(|_| generator.varied()).collect(),
    );
    report_spread(
        "Anything accepted, at random",
        (0..scenarios).map(|_| generator.wild()).collect(),
    );
    report_spread(
        "One service on each library",
        LIBRARIES.iter().map(|library| format!("library={}&{SERVICE}", library.id)).collect(),
    );
    report_spread(
        "Twenty ordinary services",
        (0..scenarios / 15).map(|_| generator.services(20)).collect(),
    );
    EXTREMES.iter().for_each(|(name, query)| report(name, query));
    report("The slowest that a search finds", &slowest_found(&mut generator, scenarios / 2));
}
