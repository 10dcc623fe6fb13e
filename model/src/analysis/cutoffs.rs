//! What cuts connections from outside, and whether a pool's timers act first.

use crate::base::{NEVER, Seconds};
use crate::pool::{IdleExpiry, Mechanics, Reaper, Settings, Shrink};
use crate::system::presets::Hop;
use crate::system::{Database, Proxy, ProxyKind, Service};

#[derive(Clone, Copy, Debug)]
pub struct Cutoffs {
    /// The shortest, unless Lambda discards an unused environment before that.
    pub idle: Option<IdleCutoff>,
    /// The shortest of those that TCP keepalive does not hold off.
    pub idle_despite_tcp_keepalive: Option<IdleCutoff>,
    pub age: Option<Seconds>,
    pub failover: Option<Seconds>,
}

#[derive(Clone, Copy, Debug)]
pub struct IdleCutoff {
    pub time: Seconds,
    pub source: IdleSource,
}

#[derive(Clone, Copy, Debug)]
pub enum IdleSource {
    /// The scenario gives only the time.
    Unnamed,
    Hop(&'static Hop),
    Database,
    Proxy(ProxyKind),
}

impl Cutoffs {
    pub fn of(service: &Service, database: &Database, proxy: Option<&Proxy>) -> Self {
        let network = &service.network;
        let by_database = database.preset.and_then(|preset| preset.idle_cutoff);
        let by_presets = [
            network.hop.map(|hop| (hop.idle_cutoff, IdleSource::Hop(hop))),
            by_database.filter(|_| proxy.is_none()).map(|time| (time, IdleSource::Database)),
        ];
        let named = network.hop.map_or(IdleSource::Unnamed, IdleSource::Hop);
        let on_path = network.idle_cutoff.map_or(by_presets, |time| [Some((time, named)), None]);
        let by_proxy =
            proxy.map(|proxy| (proxy.idle_client_timeout, IdleSource::Proxy(proxy.kind)));
        let kept_for = service.runtime.functions().map_or(NEVER, |functions| functions.warm_time);
        let shortest = |counts: fn(IdleSource) -> bool| {
            let all = on_path.into_iter().chain([by_proxy]).flatten();
            all.filter(|(time, source)| *time > 0.0 && *time < kept_for && counts(*source))
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(time, source)| IdleCutoff { time, source })
        };
        let ages = [network.age_cutoff, proxy.and_then(Proxy::age_cutoff)];
        Self {
            idle: shortest(|_| true),
            idle_despite_tcp_keepalive: shortest(|source| !source.heeds_tcp_keepalive()),
            age: ages.into_iter().flatten().filter(|time| *time > 0.0).reduce(f64::min),
            failover: service.goals.failover_goal,
        }
    }

    pub fn idle_time(&self) -> Option<Seconds> {
        self.idle.map(|cutoff| cutoff.time)
    }
}

impl IdleSource {
    /// One that is not named may be a proxy, so it is not counted on.
    fn heeds_tcp_keepalive(self) -> bool {
        matches!(self, IdleSource::Hop(hop) if hop.heeds_tcp_keepalive)
    }
}

/// How late the reaper can be, given the shorter of the idle time and the lifetime.
pub fn reaper_lag(mechanics: &Mechanics, shortest_timer: Seconds) -> Seconds {
    match mechanics.reaper {
        Reaper::WhenDue(lag) | Reaper::Every(lag) => lag,
        Reaper::EveryShortestTimer => shortest_timer,
    }
}

/// How long past its lifetime an idle connection can still be lent.
pub fn expiry_lag(service: &Service, shortest_timer: Seconds) -> Seconds {
    let mechanics = &service.pool.library.mechanics;
    match mechanics.expiry.while_idle {
        _ if mechanics.expiry.on_acquire => 0.0,
        _ if !service.runtime.runs_timers() => NEVER,
        IdleExpiry::OnTime => 0.0,
        IdleExpiry::ByReaper => reaper_lag(mechanics, shortest_timer),
        IdleExpiry::Never => NEVER,
    }
}

/// Whether the idle time closes every connection that goes unused.
pub fn idle_time_protects(service: &Service, minimum: u32) -> bool {
    let library = service.pool.library;
    library.names.max_idle_time.is_some()
        && library.mechanics.shrink == Shrink::EachIdle
        && minimum == 0
        && service.runtime.runs_timers()
}

/// The longest that a connection can go unused and then be lent.
pub fn longest_silence(service: &Service, settings: &Settings) -> Seconds {
    if settings.max_idle == Some(0) {
        return 0.0;
    }
    let (idle_time, lifetime) =
        (settings.max_idle_time_s.unwrap_or(NEVER), settings.max_lifetime_s.unwrap_or(NEVER));
    let shortest = idle_time.min(lifetime);
    let by_idle_time = match idle_time_protects(service, settings.min_idle.unwrap_or(0)) {
        true => idle_time + reaper_lag(&service.pool.library.mechanics, shortest),
        false => NEVER,
    };
    let by_keepalive = settings.keepalive_s.filter(|_| service.runtime.runs_timers());
    by_idle_time.min(by_keepalive.unwrap_or(NEVER)).min(lifetime + expiry_lag(service, shortest))
}

/// The greatest age at which a connection in steady use is still lent.
pub fn longest_age(service: &Service, settings: &Settings) -> Seconds {
    if settings.max_idle == Some(0) {
        return 0.0;
    }
    let lifetime = settings.max_lifetime_s.unwrap_or(NEVER);
    let lag = expiry_lag(service, settings.max_idle_time_s.unwrap_or(NEVER).min(lifetime));
    lifetime + if lag.is_finite() { lag } else { 0.0 }
}

/// The limits that a pool's timers fail to keep.
#[derive(Clone, Copy, Debug)]
pub struct MissedLimits {
    pub idle: Option<IdleCutoff>,
    pub age: Option<Seconds>,
    pub failover: Option<Seconds>,
}

impl Cutoffs {
    pub fn missed_by(&self, service: &Service, settings: &Settings) -> MissedLimits {
        let (silence, age) = (longest_silence(service, settings), longest_age(service, settings));
        // Lambda replaces its environments within hours, long before a proxy cuts them.
        let can_age = service.runtime.runs_timers() || service.network.age_cutoff.is_some();
        MissedLimits {
            idle: self.idle.filter(|cutoff| silence >= cutoff.time),
            age: self.age.filter(|cutoff| age >= *cutoff && can_age),
            failover: self.failover.filter(|goal| age > *goal),
        }
    }
}
