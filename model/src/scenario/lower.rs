//! From each service's flat values to the nested [`System`]. Nothing below this knows a key.

use super::choices::{Shape, YesOrNo};
use super::fields::Values;
use super::{FieldError, Inputs};
use crate::base::holds::Holds;
use crate::base::words::percent;
use crate::library::{DefaultPoolSize, Library};
use crate::pool::{SettingKey, Settings};
use crate::system::*;

/// Over Cloud Run's built-in socket to Cloud SQL.
const CLOUD_SQL_CONNECTIONS_PER_INSTANCE: u32 = 100;
/// CPU time and hold time are measured apart, so work that is all CPU can read a little over.
pub(super) const CPU_TIME_SLACK: f64 = 1.1;

pub(super) fn system(inputs: &Inputs, all: &[Values]) -> Result<System, FieldError> {
    let mut system = System { databases: Vec::new(), proxies: Vec::new(), services: Vec::new() };
    let (mut describers, mut proxy_owners) = (Vec::new(), Vec::new());
    for values in all {
        let database = position_or_add(&mut describers, &values.database_prefix, || {
            system.databases.push(values.database());
        });
        let proxy = values.proxy(database).map(|proxy| {
            let owner = values.name.as_deref().filter(|name| inputs.has_own_proxy(name));
            position_or_add(&mut proxy_owners, (owner, database), || system.proxies.push(proxy))
        });
        system.services.push(values.service(database, proxy));
    }
    (0..system.databases.len())
        .try_for_each(|database| share_out_cpu(&mut system, database, inputs, all))?;
    Ok(system)
}

fn position_or_add<T: PartialEq>(known: &mut Vec<T>, item: T, on_new: impl FnOnce()) -> usize {
    known.iter().position(|other| *other == item).unwrap_or_else(|| {
        on_new();
        known.push(item);
        known.len() - 1
    })
}

/// Turns a dashboard's CPU figure into CPU time, as the same share of every hold that has none given.
fn share_out_cpu(
    system: &mut System,
    database: usize,
    inputs: &Inputs,
    all: &[Values],
) -> Result<(), FieldError> {
    let users = || system.services.iter().zip(all).filter(|(it, _)| it.pool.database == database);
    let measured = users().find_map(|(_, values)| Some((values, values.db_cpu_percent?)));
    let Some(((values, cpu_percent), cores)) = measured.zip(system.databases[database].all_cores())
    else {
        return Ok(());
    };
    let (mut busy_cores, mut busy_connections) = (cores * cpu_percent / 100.0, 0.0);
    for (Service { traffic, requests, .. }, _) in users() {
        let per_request = f64::from(requests.queries * requests.connections_at_once());
        let acquires = traffic.as_ref().map_or(0.0, |traffic| traffic.rate * per_request);
        match requests.database_cpu_time {
            Some(time) => busy_cores -= acquires * time,
            None => busy_connections += acquires * requests.holds.mean(),
        }
    }
    let share = busy_cores.max(0.0) / busy_connections;
    if share > CPU_TIME_SLACK {
        let most = cpu_percent / 100.0 - (busy_cores - busy_connections) / cores;
        let message = format!(
            "expected at most {}: this traffic holds connections too briefly to use more of the cores, so check the hold time and the rate",
            percent(most)
        );
        let key = inputs.key_for(values.name.as_deref(), "db_cpu_percent");
        return Err(FieldError::new(&key, &cpu_percent.to_string(), message));
    }
    for service in system.services.iter_mut().filter(|it| it.pool.database == database) {
        let requests = &mut service.requests;
        requests.database_cpu_time.get_or_insert(share.min(1.0) * requests.holds.mean());
    }
    Ok(())
}

impl Values {
    pub fn is_given(&self, key: &str) -> bool {
        self.given.get(key).is_some()
    }

    pub fn library(&self) -> &'static Library {
        self.library.on(self.engine, self.hikari_version)
    }

    pub fn holds(&self) -> Holds {
        Holds::new(self.latency_p50, self.latency_p99)
            .with_slow(self.slow_share, self.slow_time.unwrap_or(0.0))
    }

    pub fn rate(&self) -> Option<f64> {
        let series = self.traffic.as_deref().filter(|_| self.shape == Shape::Custom);
        self.rps.or(series.map(peak))
    }

    pub fn is_in(&self, mode: ProxyMode) -> bool {
        self.proxy.kind() == Some(ProxyKind::PgBouncer) && self.proxy_mode == mode
    }

    fn database(&self) -> Database {
        Database {
            name: self.db_name.clone().or_else(|| self.database_prefix.clone()),
            engine: self.engine,
            preset: self.database,
            connection_limit: self.max_connections,
            is_limit_known: self.is_given("max_connections") || self.database.is_some(),
            reserved_slots: self.reserved,
            slots_used_by_others: self.other_connections,
            cores: self.db_cores,
            connect_cpu_time: self.connect_cpu_time,
            servers: self.read_replicas,
        }
    }

    fn proxy(&self, database: usize) -> Option<Proxy> {
        Some(Proxy {
            kind: self.proxy.kind()?,
            database,
            mode: self.proxy_mode,
            processes: self.proxy_processes,
            pairs: self.proxy_pairs,
            todays_pool_size: self.proxy_pool,
            max_clients: self.proxy_clients,
            borrow_timeout: self.proxy_timeout,
            is_borrow_timeout_given: self.is_given("proxy_timeout"),
            idle_client_timeout: self.proxy_idle_timeout,
        })
    }

    fn service(&self, database: usize, proxy: Option<usize>) -> Service {
        Service {
            name: self.name.clone(),
            runtime: match self.platform.of_servers() {
                Some(platform) => Runtime::Servers(self.servers(platform)),
                None => Runtime::Functions(self.functions()),
            },
            traffic: self.rate().map(|rate| Traffic { rate, shape: self.traffic_shape() }),
            requests: Requests {
                holds: self.holds(),
                are_holds_known: self.is_given("latency_p50") || self.is_given("latency_p99"),
                queries: self.queries,
                fanout: self.fanout,
                nested: self.nested,
                duration: self.request_time,
                database_cpu_time: self.db_cpu_time,
            },
            callers: Callers {
                timeout: on(Some(self.caller_timeout)),
                retries: self.retries,
                retry_backoff: self.retry_backoff,
                cancels: self.cancels == YesOrNo::Yes,
            },
            pool: Pool {
                library: self.library(),
                today: self.todays_settings(),
                database,
                proxy,
                pinned_share: if proxy.is_some() { self.pinned_share } else { 0.0 },
                extra_connections: self.extra_connections,
            },
            network: Network {
                connect_time: self.connect_time,
                connect_pause: self.dial_pause,
                hop: self.hop,
                idle_cutoff: self.idle_cutoff,
                age_cutoff: self.age_cutoff,
            },
            goals: Goals {
                wait_target: self.wait_target,
                headroom: self.headroom,
                failover_goal: on(Some(self.failover_goal)),
                is_failover_goal_given: self.is_given("failover_goal"),
            },
            faults: Faults {
                stall_length: self.stall_length,
                slowdown_factor: self.slowdown_factor,
                slowdown_length: self.slowdown_length,
                outage_length: self.outage_length,
            },
        }
    }

    fn servers(&self, platform: ServerPlatform) -> Servers {
        let uses_socket =
            platform == ServerPlatform::CloudRun && self.cloud_sql_socket == YesOrNo::Yes;
        let workers = self.workers();
        Servers {
            platform,
            workers,
            replicas: self.replicas,
            max_replicas: self.max_replicas,
            processes: workers.map_or(self.processes, |_| 1),
            threads: self.connections_of_workers().or(self.threads).filter(|threads| *threads > 0),
            imbalance: self.imbalance,
            connection_limit_per_replica: uses_socket.then_some(CLOUD_SQL_CONNECTIONS_PER_INSTANCE),
            max_surge: self.max_surge,
            max_unavailable: self.max_unavailable,
            startup_time: self.startup_time,
            pre_stop: self.pre_stop,
            drain_time: self.drain_time,
            grace_period: self.grace_period,
            pool_close: self.is_given("pool_close").then_some(self.pool_close),
            http_server: self.http_server,
            spring_boot: self.spring_boot,
        }
    }

    fn workers(&self) -> Option<Workers> {
        let threads_each = self.threads.unwrap_or(1);
        (!self.library().has_pool()).then_some(Workers { count: self.processes, threads_each })
    }

    pub fn connections_of_workers(&self) -> Option<u32> {
        self.workers().map(|workers| workers.count * workers.threads_each)
    }

    fn functions(&self) -> Functions {
        let keeps_none =
            self.todays_settings().is_some_and(|today| today.effective.max_idle == Some(0));
        // SIGTERM needs an extension and a handler, so a function has it only if the scenario says so.
        let todays_strategy = match self.is_given("pool_close").then_some(self.pool_close) {
            _ if keeps_none => Strategy::ReleaseEachRequest,
            Some(PoolClose::EachRequest) => Strategy::ReleaseEachRequest,
            Some(PoolClose::AfterDrain | PoolClose::OnSignal) => Strategy::CloseOnSigterm,
            Some(PoolClose::Never) | None => Strategy::NeverClose,
        };
        Functions {
            concurrency: self.concurrency,
            is_concurrency_given: self.is_given("concurrency"),
            warm_time: self.warm_time,
            todays_strategy,
        }
    }

    fn traffic_shape(&self) -> TrafficShape {
        let burst = |every| Burst { factor: self.burst_factor, length: self.burst_length, every };
        match (self.shape, &self.traffic) {
            (Shape::Bursts, _) => TrafficShape::Bursts(burst(Some(self.burst_every))),
            (Shape::Spike, _) => TrafficShape::Bursts(burst(None)),
            (Shape::Daily, _) => TrafficShape::Daily,
            (Shape::Custom, Some(rates)) => TrafficShape::Series {
                shares: rates.iter().map(|rate| rate / peak(rates)).collect(),
                step: self.traffic_step,
            },
            (Shape::Steady | Shape::Custom, _) => TrafficShape::Steady,
        }
    }

    /// `None` for a pool unless a setting is given. The others take the library's defaults.
    fn todays_settings(&self) -> Option<TodaysSettings> {
        let (library, as_written) = (self.library(), self.settings_as_written());
        SettingKey::ALL.iter().find(|key| self.is_given(key.id()) || !library.has_pool())?;
        let keeps_none = !library.has_pool() && self.pool_close == PoolClose::EachRequest;
        let effective = (library.effective)(as_written);
        let depends_on_machine = matches!(library.default_pool_size, DefaultPoolSize::CpuCount);
        Some(TodaysSettings {
            as_written,
            effective: Settings {
                max_idle: keeps_none.then_some(0).or(effective.max_idle),
                ..effective
            },
            is_pool_size_known: self.max_open.is_some() || !depends_on_machine,
        })
    }

    pub fn settings_as_written(&self) -> Settings {
        let defaults = self.library().defaults;
        let others = Settings {
            max_open: defaults.max_open,
            max_idle: self.max_idle.or(defaults.max_idle),
            min_idle: self.min_idle.or(defaults.min_idle),
            max_idle_time_s: on(self.max_idle_time.or(defaults.max_idle_time_s)),
            max_lifetime_s: on(self.max_lifetime.or(defaults.max_lifetime_s)),
            acquire_timeout_s: on(self.acquire_timeout.or(defaults.acquire_timeout_s)),
            query_timeout_s: on(self.query_timeout.or(defaults.query_timeout_s)),
            keepalive_s: on(self.keepalive.or(defaults.keepalive_s)),
        };
        let by_default =
            self.library().pool_size_by_default(&others).or(self.connections_of_workers());
        Settings { max_open: self.max_open.or(by_default).filter(|size| *size > 0), ..others }
    }
}

/// In a scenario, a timer of 0 is off.
fn on(timer: Option<f64>) -> Option<f64> {
    timer.filter(|time| *time > 0.0)
}

fn peak(rates: &[f64]) -> f64 {
    rates.iter().copied().fold(0.0, f64::max)
}
