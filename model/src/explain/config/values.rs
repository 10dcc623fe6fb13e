//! What each name in a template stands for.

use super::Prescription;
use super::blanks::Value;
use crate::base::Seconds;
use crate::library::{Engine, HttpServer};
use crate::pool::{Mechanics, Validation, ValidationLimit};
use crate::system::{ProxyKind, ProxyMode, ServerPlatform, SpringBoot};

/// Long enough for a login that queues behind a whole fleet's.
const USUAL_CONNECT_TIMEOUT: Seconds = 10.0;

impl<'a> Prescription<'a> {
    pub(super) fn value(&self, name: &str) -> Option<Value<'a>> {
        let (service, servers) = (self.service, self.service.runtime.servers());
        let flag = |holds: bool| holds.then_some(Value::Text(""));
        let is_on = |platform| flag(servers?.platform == platform);
        let proxy = self.proxy.map(|(proxy, _)| proxy);
        match name {
            "name" => Some(Value::Text(service.name.as_deref().unwrap_or("app"))),
            "mysql" => flag(self.database.engine == Engine::MySql),
            "release" => flag(self.lambda?.strategy.releases()),
            "kubernetes" => is_on(ServerPlatform::Kubernetes),
            "ecs" => is_on(ServerPlatform::Ecs),
            "cloud_run" => is_on(ServerPlatform::CloudRun),
            "static" => is_on(ServerPlatform::Static),
            "lambda" => flag(self.lambda.is_some()),
            "rollout" => flag(self.rollout.is_some()),
            // Not the advice's counts: they hold at `max_replicas`, and could stop all of a smaller fleet.
            "max_surge" => servers?.max_surge.map(Value::Portion),
            "max_unavailable" => servers?.max_unavailable.map(Value::Portion),
            "pgbouncer" => flag(proxy?.kind == ProxyKind::PgBouncer),
            "rds_proxy" => flag(proxy?.kind == ProxyKind::Rds),
            "pgbouncer_transaction" => {
                flag(proxy?.kind == ProxyKind::PgBouncer && proxy?.mode == ProxyMode::Transaction)
            }
            "multiplexed" => {
                flag(proxy?.kind == ProxyKind::Rds || proxy?.mode == ProxyMode::Transaction)
            }
            "proxy_mode" => Some(Value::Text(proxy?.mode.id())),
            "undertow" => flag(servers?.http_server == HttpServer::Undertow),
            "spring_graceful" => flag(servers?.spring_boot >= Some(SpringBoot::V3_4)),
            _ => match name.split_once('.') {
                Some(("metric", name)) => service.pool.library.metrics.name(name).map(Value::Text),
                Some(("alert", name)) => self.alert_number(name).map(Value::Number),
                Some(("platform", name)) => self.platform_number(name).map(Value::Number),
                Some(("proxy", name)) => self.proxy_number(name).map(Value::Number),
                _ => self.pool_number(name).map(Value::Number),
            },
        }
    }

    fn pool_number(&self, name: &str) -> Option<f64> {
        let settings = self.settings;
        match name {
            "cap" => Some(self.cap()),
            "max_idle" => Some(self.max_idle()),
            "overflow" => Some(self.cap() - self.max_idle()),
            "min_idle" => settings.min_idle.map(f64::from),
            "idle_time" => settings.max_idle_time_s,
            "lifetime" => settings.max_lifetime_s,
            "lifetime_jitter" => self.lifetime_jitter(),
            "lifetime_less_jitter" => Some(settings.max_lifetime_s? - self.lifetime_jitter()?),
            "timeout" => settings.acquire_timeout_s,
            "query_timeout" => settings.query_timeout_s,
            "connect_timeout" => Some(self.connect_timeout()),
            "statement_timeout" => self.statement_timeout(),
            "lock_timeout" => self.lock_timeout(),
            "validation_timeout" => match self.mechanics().validation? {
                Validation { limit: ValidationLimit::Own(limit), .. } => Some(limit),
                _ => None,
            },
            "keepalive" => settings.keepalive_s,
            "tcp_keepalive" => self.tcp_keepalive(),
            "borrows_per_second" => Some((self.cap() / self.service.requests.holds.mean()).ceil()),
            "workers" => Some(self.service.runtime.servers()?.workers?.count.into()),
            "drain" => self.shutdown.map(|shutdown| shutdown.drain_s.into()),
            _ => unreachable!("bug: {name} is not a value"),
        }
    }

    pub(super) fn cap(&self) -> f64 {
        self.settings.max_open.expect("bug: advice always has a cap").into()
    }

    fn max_idle(&self) -> f64 {
        self.settings.max_idle.map_or(self.cap(), f64::from)
    }

    /// It outlasts the slowest connect, and otherwise nobody who waits for it.
    fn connect_timeout(&self) -> Seconds {
        let waiters = [self.settings.acquire_timeout_s, self.service.callers.timeout];
        let roomy = USUAL_CONNECT_TIMEOUT.max((2.0 * self.slowest_connect).ceil());
        waiters.into_iter().flatten().fold(roomy, f64::min).max(self.slowest_connect)
    }

    fn lifetime_jitter(&self) -> Option<Seconds> {
        Some((self.settings.max_lifetime_s? * self.mechanics().lifetime_jitter).floor())
    }

    fn mechanics(&self) -> Mechanics {
        let library = self.service.pool.library;
        (library.advised_mechanics)(library.mechanics, self.settings)
    }

    /// Probes often enough that a hop which counts packets sees no idle connection.
    fn tcp_keepalive(&self) -> Option<Seconds> {
        let cutoffs =
            [self.service.network.idle_cutoff, self.service.network.hop.map(|hop| hop.idle_cutoff)];
        let shortest = cutoffs.into_iter().flatten().filter(|time| *time > 0.0).reduce(f64::min)?;
        Some((shortest / 2.0).floor().clamp(1.0, 60.0))
    }
}
