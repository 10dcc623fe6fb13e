//! Seeded random scenarios, shared with the benchmarks.

use model::library::LIBRARIES;
use model::scenario::{FIELDS, Group, Kind};
use model::words::{duration_input, significant};
use model::{Inputs, Scenario};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub struct Generator(SplitMix64);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    fn share(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.share() < chance
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[(self.share() * items.len() as f64) as usize]
    }

    /// Evenly over the orders of magnitude.
    fn between(&mut self, low: f64, high: f64) -> f64 {
        significant(low * libm::pow(high / low, self.share()), 3)
    }

    fn count(&mut self, low: u32, high: u32) -> u32 {
        (self.between(low.into(), f64::from(high) + 1.0) as u32).clamp(low, high)
    }

    fn time(&mut self, low: f64, high: f64) -> String {
        duration_input(self.between(low, high))
    }

    /// A service such as teams run: up to 60 replicas, with up to 40 connections busy in a pool.
    pub fn ordinary(&mut self) -> String {
        let (replicas, median) = (self.count(1, 60), self.between(0.001, 0.1));
        let load = self.between(0.05, 40.0);
        let mut query = format!(
            "library={}&replicas={replicas}&max_connections={}&rps={}&latency_p50={}&latency_p99={}&connect_time={}",
            self.pick(LIBRARIES).id,
            self.count(60, 5000),
            significant(load * f64::from(replicas) / median / 2.0, 3),
            duration_input(median),
            self.time(2.0 * median, 12.0 * median),
            self.time(0.003, 0.1),
        );
        let options = [
            (0.6, format!("max_open={}", self.count(2, 100))),
            (0.15, format!("max_lifetime={}", self.time(60.0, 3600.0))),
            (0.15, format!("max_idle_time={}", self.time(10.0, 600.0))),
            (0.15, format!("queries={}", self.count(2, 6))),
            (0.1, format!("fanout={}", self.count(2, 5))),
            (0.15, format!("threads={}", self.count(4, 200))),
            (
                0.1,
                format!(
                    "slow_share={}&slow_time={}",
                    self.between(0.0005, 0.01),
                    self.time(0.5, 3.0)
                ),
            ),
            (0.15, format!("idle_cutoff={}", self.time(120.0, 3600.0))),
            (0.2, "platform=static".to_owned()),
            (0.1, "proxy=rds-proxy".to_owned()),
            (
                0.1,
                format!(
                    "db_cores={}&db_cpu_time={}",
                    self.count(2, 64),
                    self.time(median / 20.0, median / 2.0)
                ),
            ),
        ];
        for (chance, option) in options {
            if self.chance(chance) {
                query += &format!("&{option}");
            }
        }
        let shape = self.pick(&["steady", "steady", "daily", "bursts", "spike"]);
        let (factor, length, every) =
            (self.between(1.5, 6.0), self.time(0.5, 30.0), self.time(40.0, 900.0));
        match shape {
            "bursts" => {
                format!("{query}&burst_factor={factor}&burst_length={length}&burst_every={every}")
            }
            "spike" => format!("{query}&shape=spike&burst_factor={factor}&burst_length={length}"),
            _ => format!("{query}&shape={shape}"),
        }
    }

    /// An ordinary service with what makes drills and limits bite: impatient callers, short
    /// timeouts, functions, PgBouncer and uneven load.
    pub fn varied(&mut self) -> String {
        let mut inputs = Inputs::from_query(&self.ordinary());
        let options = [
            (0.3, "caller_timeout", self.time(0.5, 30.0)),
            (0.3, "retries", self.count(1, 3).to_string()),
            (0.4, "acquire_timeout", self.time(0.25, 60.0)),
            (0.15, "query_timeout", self.time(3.0, 60.0)),
            (0.2, "max_idle", self.count(1, 50).to_string()),
            (0.2, "min_idle", self.count(1, 20).to_string()),
            (0.1, "proxy", "pgbouncer".to_owned()),
            (0.1, "proxy_pool", self.count(5, 200).to_string()),
            (0.1, "platform", self.pick(&["lambda", "lambda", "cloud-run", "ecs"]).to_owned()),
            (0.1, "request_time", self.time(0.02, 0.5)),
            (0.05, "imbalance", "1.5".to_owned()),
            (0.05, "nested", "2".to_owned()),
        ];
        for (chance, key, value) in options {
            let mut changed = inputs.clone();
            changed.set(key, &value);
            if self.chance(chance) && Scenario::parse(&changed).is_ok() {
                inputs = changed;
            }
        }
        inputs.to_query()
    }

    /// Several ordinary services on one database.
    pub fn services(&mut self, count: usize) -> String {
        let mut query = format!("max_connections={}", self.count(500, 50_000));
        for service in 0..count {
            for (key, value) in Inputs::from_query(&self.ordinary()).iter() {
                if Group::Database.fields().all(|field| field.key != key) {
                    query += &format!("&s{service}.{key}={value}");
                }
            }
        }
        query
    }

    /// Anything that the table of fields accepts, with its edges over-represented.
    pub fn wild(&mut self) -> String {
        loop {
            let density = self.pick(&[0.1, 0.25, 0.6]);
            let mut inputs = Inputs::default();
            for field in FIELDS {
                if self.chance(if field.key == "rps" { 0.9 } else { density }) {
                    inputs.set(field.key, &self.value(field.kind));
                }
            }
            if Scenario::parse(&inputs).is_ok() {
                return inputs.to_query();
            }
        }
    }

    /// The same with a few fields changed or removed, for a search that climbs.
    #[allow(dead_code, reason = "only the benchmarks search")]
    pub fn near(&mut self, query: &str) -> String {
        loop {
            let mut inputs = Inputs::from_query(query);
            for _ in 0..self.count(1, 3) {
                let field = &FIELDS[(self.share() * FIELDS.len() as f64) as usize];
                let value = if self.chance(0.2) { String::new() } else { self.value(field.kind) };
                inputs.set(field.key, &value);
            }
            if Scenario::parse(&inputs).is_ok() {
                return inputs.to_query();
            }
        }
    }

    fn value(&mut self, kind: Kind) -> String {
        let mut within = |low: f64, high: f64, least: f64| match self.share() {
            ..0.06 => low,
            0.94.. => high,
            _ => self.between(low.max(least), high).clamp(low, high),
        };
        match kind {
            Kind::Count(low, high) => (within(low.into(), high.into(), 1.0) as u32).to_string(),
            Kind::Number(low, high) => within(low, high, 0.0).to_string(),
            Kind::Share => within(0.0, 1.0, 1e-6).to_string(),
            Kind::Duration(low, high) => duration_input(within(low, high, 1e-5)),
            Kind::Portion => format!("{}{}", within(0.0, 100.0, 1.0) as u32, self.pick(&["", "%"])),
            Kind::Choice(choices) => self.pick(&choices()).id.to_owned(),
            Kind::Name => "other".to_owned(),
            Kind::Rates => {
                let rates: Vec<_> =
                    (0..self.count(1, 288)).map(|_| self.value(Kind::Number(0.001, 1e6))).collect();
                rates.join(",")
            }
        }
    }
}
