//! Typed changes to a system, and the keys that make them.

use super::rollout::SlowerRollout;
use crate::base::words::duration_input;
use crate::scenario::{Inputs, Scenario, qualified};
use crate::system::presets::DatabasePreset;
use crate::system::{ProxyKind, ProxyMode, Service, System};

#[derive(Clone, Copy, Debug)]
pub enum Edit {
    HoldAutoscaling(u32),
    ScaleOut(u32),
    Threads(u32),
    Workers(u32),
    Concurrency(u32),
    Rollout(SlowerRollout),
    ProxyClients(u32),
    NoNesting,
    FewerReplicas(u32),
    ShorterHolds { percent: u32 },
    Unpin,
    Proxy(ProxyKind),
    LeaveCloudSqlSocket,
    ReadReplicas(u32),
    Preset(&'static DatabasePreset),
    ConnectionLimit(u32),
    Cores(u32),
}

impl Edit {
    /// Whether an on-call engineer can do it in minutes: a setting, more replicas, a hold on autoscaling.
    pub fn is_quick(&self) -> bool {
        matches!(
            self,
            Self::HoldAutoscaling(_)
                | Self::ScaleOut(_)
                | Self::Threads(_)
                | Self::Workers(_)
                | Self::Concurrency(_)
                | Self::Rollout(_)
                | Self::ProxyClients(_)
        )
    }

    /// Whether it changes the database, and not one service.
    pub fn is_shared(&self) -> bool {
        matches!(
            self,
            Self::ReadReplicas(_) | Self::Preset(_) | Self::ConnectionLimit(_) | Self::Cores(_)
        )
    }

    /// An empty value removes the key.
    fn keys(
        &self,
        system: &System,
        service: &Service,
        given: &Inputs,
    ) -> Vec<(&'static str, String)> {
        let (requests, servers) = (&service.requests, service.runtime.servers());
        let one = |key, value: &dyn ToString| vec![(key, value.to_string())];
        let removed = |keys: &[&'static str]| {
            keys.iter().map(|key| (*key, String::new())).collect::<Vec<_>>()
        };
        match *self {
            Self::HoldAutoscaling(most) => one("max_replicas", &most),
            Self::ScaleOut(replicas) => {
                let most = servers.map_or(replicas, |it| it.max_replicas.max(replicas));
                [one("replicas", &replicas), one("max_replicas", &most)].concat()
            }
            Self::FewerReplicas(replicas) => {
                [one("replicas", &replicas), one("max_replicas", &replicas)].concat()
            }
            Self::Threads(threads) => one("threads", &threads),
            Self::Workers(workers) => one("processes", &workers),
            Self::Concurrency(limit) => one("concurrency", &limit),
            Self::Rollout(SlowerRollout { surge, unavailable, startup }) => vec![
                ("max_surge", surge.to_string()),
                ("max_unavailable", unavailable.to_string()),
                ("startup_time", duration_input(startup)),
            ],
            Self::ProxyClients(limit) => one("proxy_clients", &limit),
            Self::NoNesting => {
                [one("nested", &1), one("queries", &(requests.queries * requests.nested))].concat()
            }
            Self::ShorterHolds { percent } => {
                let (share, holds) = (f64::from(100 - percent) / 100.0, requests.holds);
                let times = [
                    ("latency_p50", Some(holds.median)),
                    ("latency_p99", Some(holds.usual_above(0.01))),
                    ("slow_time", (holds.slow_share > 0.0).then_some(holds.slow_time)),
                    ("db_cpu_time", requests.database_cpu_time),
                ];
                times
                    .into_iter()
                    .filter_map(|(key, time)| Some((key, duration_input(time? * share))))
                    .collect()
            }
            Self::Unpin => match system.proxy_of(service).map(|proxy| proxy.mode) {
                Some(ProxyMode::Session) => one("proxy_mode", &ProxyMode::Transaction.id()),
                _ => [one("pinned_share", &0), removed(&["statements"])].concat(),
            },
            Self::Proxy(kind) => {
                let of_another = [
                    "proxy_pool",
                    "proxy_timeout",
                    "proxy_idle_timeout",
                    "statements",
                    "pinned_share",
                ];
                let stale: Vec<_> =
                    of_another.into_iter().filter(|key| given.get(key).is_some()).collect();
                [one("proxy", &kind.id()), removed(&stale)].concat()
            }
            Self::LeaveCloudSqlSocket => one("cloud_sql_socket", &"no"),
            Self::ReadReplicas(servers) => one("read_replicas", &servers),
            Self::Preset(preset) => {
                [one("database", &preset.id), removed(&["max_connections", "db_cores"])].concat()
            }
            Self::ConnectionLimit(limit) => one("max_connections", &limit),
            Self::Cores(cores) => one("db_cores", &cores),
        }
    }

    /// Whether a later edit, of the same service or of another, makes this one needless.
    pub fn replaces(&self, later: &Self, is_same_service: bool) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(later) && is_same_service
    }
}

/// `None` where the result is past what a scenario can hold.
pub fn apply(scenario: &Scenario, edits: &[(usize, Edit)]) -> Option<Scenario> {
    let (system, mut inputs) = (scenario.system(), with_cpu_as_time(scenario));
    for (at, edit) in edits {
        let service = &system.services[*at];
        for (key, value) in edit.keys(system, service, scenario.given(*at)) {
            inputs.set(&inputs.key_for(service.name.as_deref(), key), &value);
        }
    }
    Scenario::parse(&inputs).ok()
}

/// A percentage holds only for the cores and the holds that it was read with.
fn with_cpu_as_time(scenario: &Scenario) -> Inputs {
    let mut inputs = scenario.inputs().clone();
    for (at, service) in scenario.system().services.iter().enumerate() {
        let (name, time) = (service.name.as_deref(), service.requests.database_cpu_time);
        if let Some(time) = time.filter(|_| scenario.given(at).get("db_cpu_percent").is_some()) {
            inputs.set(&inputs.key_for(name, "db_cpu_percent"), "");
            inputs.set(&qualified(name, "db_cpu_time"), &duration_input(time));
        }
    }
    inputs
}
