//! Advice is something that the library can be told, and will then do.

use model::library::{LIBRARIES, Library};
use model::plan::{Settings, Topic};
use model::{Detail, Inputs, Scenario, plan_in_detail};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const SCENARIOS_PER_LIBRARY: usize = 50;

/// A scenario takes one of each row. The values crowd around the libraries' own limits.
const CHOICES: &[&[&str]] = &[
    &["", "engine=mysql"],
    &["", "", "", "rps=0.05", "rps=30&shape=bursts&burst_every=20m&connect_time=300ms"],
    &["", "replicas=60", "threads=1", "threads=8&nested=2"],
    &["", "idle_cutoff=3s", "idle_cutoff=40s", "idle_cutoff=61500ms", "hop=aws-nlb"],
    &["", "", "age_cutoff=8s", "age_cutoff=10m"],
    &["", "failover_goal=0", "failover_goal=1500ms", "failover_goal=31s", "failover_goal=24h"],
    &["", "", "platform=lambda", "platform=lambda&concurrency=5", "proxy=rds-proxy"],
    &["", "max_open=0", "max_open=1", "max_open=12&min_idle=12&max_idle=0"],
    &["", "max_idle_time=1500ms", "max_idle_time=5m&max_lifetime=5m", "keepalive=45500ms"],
    &["", "", "acquire_timeout=100ms", "acquire_timeout=2500ms", "acquire_timeout=1h"],
];

fn timers(library: &Library, settings: &Settings) -> [(Option<f64>, f64); 3] {
    [
        (settings.max_idle_time_s, library.shortest.idle_time),
        (settings.max_lifetime_s, library.shortest.lifetime),
        (settings.keepalive_s, library.shortest.keepalive),
    ]
}

#[test]
fn advice_is_made_of_values_that_the_library_does_not_override() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(5);
    for library in LIBRARIES.iter().flat_map(|library| [library; SCENARIOS_PER_LIBRARY]) {
        let picks = CHOICES.iter().map(|row| row[random.next_u32() as usize % row.len()]);
        let query = picks.fold(format!("library={}", library.id), |query, pick| query + "&" + pick);
        let scenario = Scenario::from_query(&query).unwrap();
        let library = scenario.system().services[0].pool.library;
        let plan = plan_in_detail(&scenario, Detail::Settings);
        let settings = plan.recommended.settings;

        // Entered as a user would, from what the plan shows.
        let mut entered = Inputs::from_query(&query);
        plan.advice.iter().for_each(|row| entered.set(&row.key, &row.value));
        let again = plan_in_detail(&Scenario::parse(&entered).unwrap(), Detail::Settings);
        for row in again.advice.iter().filter(|row| entered.get(&row.key).is_some()) {
            assert_eq!(row.today.as_deref(), entered.get(&row.key), "{} in {query}", row.key);
        }
        assert!(settings.max_open >= Some(1), "{query}");
        for (timer, least) in timers(library, &settings) {
            let is_valid = timer.is_none_or(|time| time >= least && time.fract() == 0.0);
            assert!(is_valid, "{query}: {settings:?}");
        }
        let is_accepted = |time| time >= library.shortest.acquire_timeout;
        assert!(settings.acquire_timeout_s.is_none_or(is_accepted), "{query}: {settings:?}");
        assert_eq!(plan.snippets[0].topic, Topic::Pool, "{query}");
    }
}
