//! What each name in a form stands for.

use super::Prescription;
use super::template::Value;
use crate::Seconds;
use crate::plan::Strategy;
use crate::scenario::{Engine, HttpServer, Platform, Proxy, ProxyMode, SpringBoot};

impl<'a> Prescription<'a> {
    pub(super) fn value(&self, name: &str) -> Option<Value<'a>> {
        let service = self.service;
        let flag = |holds: bool| holds.then_some(Value::Text(""));
        match name {
            "name" => Some(Value::Text(service.name.as_deref().unwrap_or("app"))),
            "go_sql" => flag(service.library.id == crate::library::LibraryId::Go),
            "prisma" => flag(service.library.id == crate::library::LibraryId::Prisma),
            "mysql" => flag(service.engine == Engine::MySql),
            "release" => flag(
                self.lambda.is_some_and(|lambda| lambda.strategy == Strategy::ReleaseEachRequest),
            ),
            "kubernetes" => flag(service.platform == Platform::Kubernetes),
            "ecs" => flag(service.platform == Platform::Ecs),
            "cloud_run" => flag(service.platform == Platform::CloudRun),
            "lambda" => flag(service.is_on_lambda()),
            "static" => flag(service.platform == Platform::Static),
            "rollout" => flag(self.rollout.is_some()),
            // Not the advice's counts: they hold at `max_replicas`, and could stop all of a smaller fleet.
            "max_surge" => service.max_surge.map(Value::Portion),
            "max_unavailable" => service.max_unavailable.map(Value::Portion),
            "pgbouncer" => flag(service.proxy == Proxy::PgBouncer),
            "rds_proxy" => flag(service.proxy == Proxy::Rds),
            "pgbouncer_transaction" => flag(
                service.proxy == Proxy::PgBouncer && service.proxy_mode == ProxyMode::Transaction,
            ),
            "proxy_mode" => Some(Value::Text(service.proxy_mode.id())),
            "undertow" => flag(service.http_server == HttpServer::Undertow),
            "spring_graceful" => flag(service.spring_boot >= Some(SpringBoot::V3_4)),
            _ => match name.split_once('.') {
                Some(("metric", name)) => service.library.metrics.name(name).map(Value::Text),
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
            // Testing a dead connection must leave time to get another. 5 s is HikariCP's default.
            "validation_timeout" => Some((settings.acquire_timeout_s? / 2.0).min(5.0)),
            "keepalive" => settings.keepalive_s,
            "tcp_keepalive" => self.tcp_keepalive(),
            "borrows_per_second" => Some((self.cap() / self.service.holds().mean()).ceil()),
            "deadline" => Some((self.deadline * 10.0).ceil() / 10.0),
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

    fn lifetime_jitter(&self) -> Option<Seconds> {
        Some((self.settings.max_lifetime_s? * self.service.library.advised_jitter).floor())
    }

    /// Probes often enough that a hop which counts packets sees no idle connection.
    fn tcp_keepalive(&self) -> Option<Seconds> {
        let cutoffs = [self.service.idle_cutoff, self.service.hop.map(|hop| hop.idle_cutoff)];
        let shortest = cutoffs.into_iter().flatten().filter(|time| *time > 0.0).reduce(f64::min)?;
        Some((shortest / 2.0).floor().clamp(1.0, 60.0))
    }
}
