//! The advice beyond the pool, as the plan reports it: shutdown, rollout, Lambda and the proxy.

use super::forecast;
use super::subject::Subject;
use crate::analysis::{
    Analysis, Day, Environments, ProxyAnalysis, ProxySetup, Rollout, Shutdown, failed_per_rollout,
};
use crate::base::Seconds;
use crate::base::words::significant;
use crate::plan::{
    LambdaAdvice, ProxyAdvice, ProxyOutcome, ProxySettings, RolloutAdvice, ShutdownAdvice,
};
use crate::system::{ProxyKind, Strategy};

/// PgBouncer's `server_lifetime`.
const USUAL_SERVER_LIFETIME: Seconds = 3600.0;

pub fn shutdown(subject: &Subject) -> Option<ShutdownAdvice> {
    let (service, servers) = (subject.service(), subject.servers()?);
    let advised = Shutdown::recommended(service, servers);
    let failed =
        failed_per_rollout(service, servers, subject.demand.load.as_ref().map(|load| &load.all));
    Some(ShutdownAdvice {
        pre_stop_s: advised.pre_stop as u32,
        drain_s: advised.drain.unwrap_or(0.0) as u32,
        grace_period_s: advised.grace as u32,
        failed_per_rollout: failed.map(|count| significant(count, 3)),
        peak_replicas: subject.demand.fleet.peak,
    })
}

/// The advised shutdown may be longer than today's, so waves are spaced to overlap no further.
pub fn rollout(subject: &Subject) -> Option<RolloutAdvice> {
    let servers = subject.servers()?;
    let (rollout, shutdown) =
        (Rollout::of(servers)?, Shutdown::recommended(subject.service(), servers));
    Some(RolloutAdvice {
        max_surge: rollout.surge,
        max_unavailable: rollout.unavailable,
        wave_s: rollout.wave_spacing(servers.platform, shutdown.lingering())?.ceil() as u32,
    })
}

pub fn lambda(subject: &Subject) -> Option<LambdaAdvice> {
    let (advised, today) = (subject.advised_environments()?, Environments::today(&subject.demand)?);
    let all = subject.demand.load.as_ref().map(|load| &load.all);
    let outcomes = |all| {
        Strategy::ALL.map(|strategy| Environments { strategy, ..today }.outcome(all)).to_vec()
    };
    Some(LambdaAdvice {
        strategy: advised.strategy,
        reserved_concurrency: advised.concurrency,
        environments: all.map(|all| advised.started_by(all)),
        strategies: all.map(outcomes).unwrap_or_default(),
    })
}

pub fn proxy(analysed: &ProxyAnalysis, analysis: &Analysis) -> ProxyAdvice {
    let proxy = &analysed.demand.proxy;
    let outcome = |(setup, day): &(ProxySetup, Option<Day>), max_clients, server_lifetime_s| {
        let connections_percent = analysed.demand.percent(setup.pool_size).min(100) as u32;
        ProxyOutcome {
            settings: ProxySettings {
                pool_size: setup.pool_size,
                max_clients,
                connections_percent,
                idle_connections_percent: connections_percent.div_ceil(2),
                borrow_timeout_s: setup.borrow_timeout,
                idle_client_timeout_s: proxy.idle_client_timeout.ceil(),
                server_lifetime_s,
            },
            database_connections: analysed.database_connections(setup),
            forecast: day.as_ref().map(forecast::of_day),
        }
    };
    // Clients spread unevenly over processes, and each costs the proxy little.
    let roomy = analysed.sizing.clients.saturating_mul(2).div_ceil(proxy.processes.into());
    let roomy = roomy.min(2_000_000_000).next_multiple_of(100) as u32;
    let max_clients = proxy.max_clients.or((proxy.kind == ProxyKind::PgBouncer).then_some(roomy));
    let goals = analysed
        .demand
        .services
        .iter()
        .filter_map(|at| analysis.services[*at].demand.cutoffs.failover);
    let lifetime = goals.reduce(f64::min).unwrap_or(USUAL_SERVER_LIFETIME).floor().max(1.0);
    let todays_lifetime = proxy.age_cutoff().unwrap_or(USUAL_SERVER_LIFETIME);
    ProxyAdvice {
        recommended: outcome(&analysed.advised, max_clients, lifetime),
        current: analysed
            .today
            .as_ref()
            .map(|today| outcome(today, proxy.max_clients, todays_lifetime)),
    }
}
