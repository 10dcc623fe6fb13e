//! Rules that span fields.

use super::fields::Values;
use super::lower::CPU_TIME_SLACK;
use super::scopes::{OWN_DATABASE_KEYS, Scopes};
use super::{Field, FieldError, Group, Inputs, Shape, qualified, unqualified};
use crate::base::words::{count, duration, duration_input};
use crate::system::{PoolClose, Portion};

/// Past this ratio of p99 to median, nearly all the load lies in holds too rare to sample.
const MAX_TAIL_RATIO: f64 = 10_000.0;

const MOST_WORKER_THREADS: u32 = 1_000_000;

pub(super) struct BrokenRule {
    /// The key to blame comes first, and then those that it is judged against.
    pub keys: &'static [&'static str],
    pub message: String,
}

pub(super) fn broken(values: &Values) -> Vec<BrokenRule> {
    let Values { latency_p50, latency_p99, burst_length, replicas, .. } = *values;
    let mut broken = Vec::new();
    let mut require = |holds: bool, keys, message: &dyn Fn() -> String| {
        if !holds {
            broken.push(BrokenRule { keys, message: message() });
        }
    };
    require(values.max_replicas >= replicas, &["max_replicas", "replicas"], &|| {
        format!("expected at least replicas, which is {replicas}")
    });
    require(values.imbalance <= replicas.into(), &["imbalance", "replicas"], &|| {
        format!(
            "expected at most replicas, which is {replicas}: one replica then has all the traffic"
        )
    });
    let tail_is_sane = (latency_p50..=latency_p50 * MAX_TAIL_RATIO).contains(&latency_p99);
    require(tail_is_sane, &["latency_p99", "latency_p50"], &|| {
        let (median, most) = (duration_input(latency_p50), count(MAX_TAIL_RATIO as u32));
        format!("expected from latency_p50, which is {median}, to {most} times that")
    });
    require(
        values.slow_share == 0.0 || values.slow_time.is_some(),
        &["slow_time", "slow_share"],
        &|| "expected how long the slow holders hold, because slow_share is given".to_owned(),
    );
    let mean_hold = values.holds().mean();
    let cpu_fits = values.db_cpu_time.is_none_or(|cpu| cpu <= mean_hold * CPU_TIME_SLACK);
    require(cpu_fits || !tail_is_sane, &["db_cpu_time", "latency_p50", "latency_p99"], &|| {
        format!(
            "expected at most the mean hold time, which latency_p50 and latency_p99 put at {}",
            duration(mean_hold)
        )
    });
    let bursts_overlap = values.shape == Shape::Bursts && values.burst_every < burst_length;
    require(!bursts_overlap, &["burst_every", "burst_length"], &|| {
        format!("expected at least burst_length, which is {}", duration_input(burst_length))
    });
    require(
        values.shape != Shape::Custom || values.traffic.is_some(),
        &["traffic", "shape"],
        &|| "expected request rates separated by commas, because shape is custom".to_owned(),
    );
    let is_zero = |portion| matches!(portion, Some(Portion::Count(0) | Portion::Percent(0)));
    let cannot_start = is_zero(values.max_surge) && is_zero(values.max_unavailable);
    require(!cannot_start, &["max_surge", "max_unavailable"], &|| {
        "expected more than 0, because max_unavailable is 0 and the rollout could not start"
            .to_owned()
    });
    let each_request = values.pool_close == PoolClose::EachRequest;
    require(
        !each_request || values.platform.of_servers().is_none() || !values.library().has_pool(),
        &["pool_close", "platform"],
        &|| {
            "expected after-drain, on-signal or never; each-request needs platform=lambda, or a library without a pool"
                .to_owned()
        },
    );
    let is_bounded = |connections| (1..=MOST_WORKER_THREADS).contains(&connections);
    require(
        values.connections_of_workers().is_none_or(is_bounded),
        &["threads", "library", "processes"],
        &|| {
            format!(
                "expected 1 to {} in all processes: each thread keeps a connection, so with no limit on them (ASGI, gevent) only a pool bounds the connections",
                count(MOST_WORKER_THREADS)
            )
        },
    );
    broken
}

/// Keys that point at another service or database, where they point nowhere.
pub(super) fn misplaced(inputs: &Inputs) -> Vec<FieldError> {
    let names = inputs.service_names();
    let fault = |key: &str, text: &str| {
        let (service, key) = unqualified(key);
        if key == "pool_of" {
            let is_service = |name: &&str| inputs.get(&qualified(Some(name), key)).is_none();
            let services: Vec<_> = names.iter().copied().filter(is_service).collect();
            return (service.is_none() || !services.contains(&text)).then(|| match services[..] {
                [] => {
                    "expected under a prefix, with another prefix as its value: reader.pool_of=web"
                        .to_owned()
                }
                _ => format!(
                    "expected under a prefix, with one of {} as its value",
                    services.join(", ")
                ),
            });
        }
        Field::find(key).filter(|field| field.group == Group::Database && key != "db_name")?;
        match Scopes::of(inputs, Some(service?)).database {
            describer if describer == service => None,
            Some(describer) => {
                Some(format!("{describer} already describes this database, so give {key} there"))
            }
            None => Some(format!(
                "all services share the database, so give {key} once, outside them; or put this pool on another with one of {}",
                OWN_DATABASE_KEYS.join(", ")
            )),
        }
    };
    inputs
        .iter()
        .filter_map(|(key, text)| Some(FieldError::new(key, text, fault(key, text)?)))
        .collect()
}
