//! What is wrong today, and what to know about the advice.
//!
//! A warning or error is harm that is forecast; missing hygiene is a note.

mod connects;
mod drills;
mod functions;
mod inputs;
mod limits;
mod load;
mod proxy;
mod settings;
mod shutdown;

use super::subject::Subject;
use crate::plan::{Finding, Severity};
use crate::scenario::Scenario;

choices! {
    /// Scripts depend on the ids. The labels are what the manual says of each.
    Code {
        OverLimit = "over-limit", "Today's settings overrun the database, a proxy's client limit or Cloud Run's socket";
        OverLimitInRollout = "over-limit-in-rollout", "They do so only mid-rollout, or once a read replica is lost";
        NoCapFits = "no-cap-fits", "No pool size both fits and carries the traffic";
        PoolTooSmall = "pool-too-small", "Today's pool size misses the wait target";
        ProxyTooSmall = "proxy-too-small", "The proxy's pool of today misses it";
        Throttled = "throttled", "Lambda's concurrency limit turns requests away";
        DeadlockRisk = "deadlock-risk", "Nested acquires can take every connection";
        ThreadsSaturated = "threads-saturated", "Over 90% of the threads are needed; an error from 100%";
        DatabaseSaturated = "database-saturated", "Over 80% of the cores are needed; an error from 100%";
        IdleChurn = "idle-churn", "Today's idle limit or idle time makes callers wait for connects";
        ColdBursts = "cold-bursts", "The pool empties between bursts";
        SynchronizedExpiry = "synchronized-expiry", "Today's lifetime makes callers wait for connects";
        StaleConnections = "stale-connections", "Today's settings miss a cut-off or the failover goal";
        TimerMissing = "timer-missing", "So do any settings that the library offers";
        ClosedBeforeDrain = "closed-before-drain", "Shutdown closes the pool under requests in flight";
        KilledBeforeDrain = "killed-before-drain", "Replicas are killed before their requests end";
        PoolNeverClosed = "pool-never-closed", "Shutdown leaves connections behind";
        FrozenConnections = "frozen-connections", "Idle Lambda environments keep connections";
        Pinned = "pinned", "Clients keep a proxy's server connections to themselves";
        TimeoutTooShort = "timeout-too-short", "Today's acquire timeout ends before a connect can, or the query timeout before a hold";
        RetryStorm = "retry-storm", "After a fault, callers who time out or retry keep the fleet down";
        HungConnections = "hung-connections", "After a silent failover, hung connections keep the fleet down";
        WrongEngine = "wrong-engine", "The library or proxy does not work with the database";
        IgnoredKey = "ignored-key", "A key does not apply, and changes nothing";
        LimitAbovePreset = "limit-above-preset", "The limit given is over twice the preset's";
        ClosePerRequest = "close-per-request", "How not to release a connection on Lambda";
        ConnectionPerThread = "connection-per-thread", "Each thread can keep a connection for a whole request";
        DialWaits = "dial-waits", "Connects keep even the advice from the wait target";
        DrainCutShort = "drain-cut-short", "Spring Boot stops waiting before the drain ends";
        FewIdle = "few-idle", "The idle limit is under the pool size";
        LongHolds = "long-holds", "A few slow holders are much of the load";
        LongLifetime = "long-lifetime", "Connections can stay long on a former primary";
        NoTimeout = "no-timeout", "Callers wait for ever when the pool is full";
        PinningUnknown = "pinning-unknown", "RDS Proxy may pin clients that the plan takes for shared";
        ProxyNotNeeded = "proxy-not-needed", "The pools would fit without the proxy";
        ProxyWouldNotHelp = "proxy-would-not-help", "A proxy would not make them fit";
        RefusedDuringDrain = "refused-during-drain", "Requests still arrive after the drain has begun";
        SettingOverridden = "setting-overridden", "The library silently changes a setting";
        SmallerDatabase = "smaller-database", "A smaller preset would do";
    }
}

/// A finding, with its first sentence still apart so that it can stand as the headline.
#[derive(Clone)]
pub(super) struct Draft {
    pub code: Code,
    pub severity: Severity,
    lead: String,
    rest: String,
    service: Option<String>,
}

impl Draft {
    fn new(
        code: Code,
        severity: Severity,
        lead: impl Into<String>,
        rest: impl Into<String>,
    ) -> Self {
        Self { code, severity, lead: lead.into(), rest: rest.into(), service: None }
    }

    pub fn headline(&self) -> String {
        self.service
            .as_ref()
            .map_or_else(|| self.lead.clone(), |name| format!("{name}: {}", self.lead))
    }

    pub fn finish(self) -> Finding {
        let message = format!("{} {}", self.lead, self.rest).trim_end().to_owned();
        Finding { service: self.service, ..Finding::new(self.code.id(), self.severity, message) }
    }
}

/// About the inputs, the databases and the proxies, which services share.
pub(super) fn of_system(scenario: &Scenario, subjects: &[Subject]) -> Vec<Draft> {
    [
        limits::find(subjects),
        load::of_databases(subjects),
        proxy::of_proxies(subjects),
        inputs::find(scenario, subjects),
    ]
    .concat()
}

pub(super) fn of_service(subject: &Subject) -> Vec<Draft> {
    let kinds = [
        limits::of_service,
        functions::find,
        proxy::find,
        load::find,
        shutdown::find,
        connects::find,
        settings::find,
        drills::find,
    ];
    let owned = |draft: Draft| Draft { service: subject.service().name.clone(), ..draft };
    kinds.into_iter().flat_map(|find| find(subject)).map(owned).collect()
}

/// An assumed value never raises an error.
fn error_if(is_known: bool) -> Severity {
    if is_known { Severity::Error } else { Severity::Warning }
}
