//! Keys that were given and cannot have any effect.

use super::fields::Values;
use super::value::Value;
use super::{Field, Shown};
use crate::library::Engine;
use crate::pool::SettingKey;
use crate::system::ProxyMode;

/// A key that changes nothing, because of the rest of the scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IgnoredKey {
    /// As it was given, with its service's prefix.
    pub key: String,
    /// To follow "because".
    pub reason: String,
}

/// Why a given field has no effect on a service, if it has none. `value` gives any field's.
pub(super) fn why_ignored(
    field: &Field,
    values: &Values,
    value: &dyn Fn(&str) -> Option<Value>,
) -> Option<String> {
    let library = values.library();
    match field.shown {
        Shown::When(key, ids) if !ids.iter().any(|id| value(key) == Some(Value::Choice(id))) => {
            Some(format!("it applies only where {key} is {}", ids.join(" or ")))
        }
        Shown::Setting => SettingKey::from_id(field.key)
            .is_some_and(|key| library.setting_name(key).is_none())
            .then(|| format!("{} has no such setting", library.name)),
        _ => lacks_its_partner(field, values).map(str::to_owned),
    }
}

fn lacks_its_partner(field: &Field, values: &Values) -> Option<&'static str> {
    const NO_TRAFFIC: &str = "it needs traffic: give rps";
    let has_traffic = values.rate().is_some();
    let is_on_servers = values.platform.of_servers().is_some();
    let differs = values.given.get(field.key) != Some(field.default_text());
    Some(match field.key {
        "replicas" if !is_on_servers => "Lambda has no replicas: give concurrency",
        "spring_boot" if !is_on_servers => "Lambda does not shut Spring Boot down",
        "fanout" | "nested" if differs && !values.library().has_pool() => {
            "a thread has one connection, on which its queries take turns: give queries"
        }
        "slow_time" if values.slow_share == 0.0 => "it needs slow_share",
        "db_cpu_time" | "db_cpu_percent" | "connect_cpu_time" if values.db_cores.is_none() => {
            "it needs db_cores"
        }
        "shape" | "burst_factor" | "burst_length" | "burst_every" | "imbalance" | "db_cpu_time"
        | "connect_cpu_time" | "retries"
            if !has_traffic && differs =>
        {
            NO_TRAFFIC
        }
        "db_cpu_percent" if !has_traffic => NO_TRAFFIC,
        "db_cpu_percent" if values.db_cpu_time.is_some() => "db_cpu_time is given in its place",
        "retry_backoff" if values.retries == 0 && differs => "it needs retries",
        "pinned_share" if values.is_in(ProxyMode::Session) => {
            "in session mode every client is pinned"
        }
        "statements" if values.engine != Engine::MySql => "prepared statements pin only on MySQL",
        "statements" if values.is_given("pinned_share") => "pinned_share is given in its place",
        _ => return None,
    })
}
