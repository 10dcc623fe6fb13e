//! Ways to type a scenario that its checked link does not keep: a rate for each pool, and the words
//! that an empty box shows.

use super::aliases::squashed;
use super::{Field, Inputs, MAX_RPS, Unset, VERSION, qualified, unqualified};
use crate::base::words::significant;

/// One pool's requests a second, in place of `rps`, which then follows the replicas and processes.
pub const POOL_RATE: &str = "rps_per_pool";

/// The other key for the same thing, which giving this one replaces.
pub fn rival_key(key: &str) -> Option<String> {
    match unqualified(key) {
        (service, "rps") => Some(qualified(service, POOL_RATE)),
        (service, POOL_RATE) => Some(qualified(service, "rps")),
        _ => None,
    }
}

/// The field whose values a key takes.
pub fn field_of(key: &str) -> Option<&'static Field> {
    Field::find(if key == POOL_RATE { "rps" } else { key })
}

/// The pair that names a service which has no keys of its own, and overrides nothing.
pub fn service_marker(name: &str) -> (String, String) {
    (qualified(Some(name), "v"), VERSION.to_string())
}

impl Inputs {
    /// The `rps` that a service's pools add up to, unless it is given one.
    pub fn rate_of_pools(&self, service: Option<&str>) -> Option<String> {
        let scope = [service, None].into_iter().find(|scope| {
            ["rps", POOL_RATE].iter().any(|key| self.get(&qualified(*scope, key)).is_some())
        })?;
        let rate = self.pool_rate(&qualified(scope, POOL_RATE))?;
        let count = |key| Field::find(key)?.number(self, service);
        let total = rate * count("replicas")? * count("processes")?;
        Some(significant(total, 12).min(MAX_RPS).to_string())
    }

    /// `None` also if it is bad or contradicted, so that it stays to be refused.
    fn pool_rate(&self, key: &str) -> Option<f64> {
        let is_alone = self.iter().filter(|(other, _)| *other == key).count() == 1
            && self.get(&rival_key(key)?).is_none();
        field_of(POOL_RATE)?.canonical(self.get(key).filter(|_| is_alone)?)?.parse().ok()
    }

    /// The same scenario in the fields' own keys and values.
    pub fn spelled_out(&self) -> Inputs {
        let mut pairs = Vec::new();
        for (key, text) in self.iter() {
            let (service, own_key) = unqualified(key);
            if (own_key == POOL_RATE && self.pool_rate(key).is_some()) || self.is_unset(key, text) {
                pairs.extend(service.map(service_marker));
            } else {
                pairs.push((key.to_owned(), text.to_owned()));
            }
        }
        let names = self.service_names();
        let unnamed = names.is_empty().then_some(None);
        for service in names.into_iter().map(Some).chain(unnamed) {
            pairs.extend(self.rate_of_pools(service).map(|rate| (qualified(service, "rps"), rate)));
        }
        pairs.into_iter().collect()
    }

    /// Typing what an empty box shows leaves it empty, unless a value for all services would then apply.
    fn is_unset(&self, key: &str, text: &str) -> bool {
        let (service, key) = unqualified(key);
        let Some(Field { unset: Unset::Means(words), .. }) = Field::find(key) else { return false };
        squashed(text) == squashed(words) && (service.is_none() || self.get(key).is_none())
    }
}
