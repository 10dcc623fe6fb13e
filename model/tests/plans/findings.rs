//! Every finding has a scenario that raises it, and a near twin that does not.

use model::explain::findings::Code;

use crate::{finding, plan};

/// What both share, what raises the finding, and what does not.
fn example(code: Code) -> [&'static str; 3] {
    const HIKARI: &str =
        "library=hikari&threads=200&rps=100&latency_p50=40ms&latency_p99=160ms&max_open=10";
    match code {
        Code::OverLimit => ["platform=static&replicas=10", "max_open=10", "max_open=9"],
        Code::OverLimitInRollout => ["replicas=10", "max_open=5", "max_open=4"],
        Code::NoCapFits => ["", "replicas=49", "replicas=48"],
        Code::PoolTooSmall => ["rps=1000", "max_open=7&max_idle=7", "max_open=12&max_idle=12"],
        Code::ProxyTooSmall => {
            ["replicas=10&rps=1500&proxy=pgbouncer", "proxy_pool=10", "proxy_pool=20"]
        }
        Code::Throttled => {
            ["platform=lambda&rps=100&request_time=1s", "concurrency=110", "concurrency=140"]
        }
        Code::DeadlockRisk => ["nested=2&threads=10", "max_open=10", "max_open=11"],
        Code::ThreadsSaturated => ["rps=1000", "threads=6", "threads=8"],
        Code::DatabaseSaturated => {
            ["rps=1000&db_cores=2", "db_cpu_percent=85", "db_cpu_percent=75"]
        }
        Code::IdleChurn => ["rps=1000&max_open=20", "max_idle=2", "max_idle=20"],
        Code::ColdBursts => [
            "library=node-pg&rps=1&burst_factor=500&burst_length=1s&burst_every=1m",
            "max_idle_time=10s",
            "max_idle_time=2m",
        ],
        Code::SynchronizedExpiry => [
            "rps=1000&max_open=12&max_idle=12&connect_time=200ms",
            "max_lifetime=30s",
            "max_lifetime=30m",
        ],
        Code::StaleConnections => ["hop=aws-nlb", "max_idle_time=10m", "max_idle_time=4m"],
        Code::TimerMissing => ["failover_goal=1m", "library=mysql2", "library=go"],
        Code::ClosedBeforeDrain => ["", "pool_close=on-signal", "pool_close=after-drain"],
        Code::KilledBeforeDrain => ["", "drain_time=40s", "drain_time=20s"],
        Code::PoolNeverClosed => ["", "pool_close=never", "pool_close=after-drain"],
        Code::FrozenConnections => {
            ["platform=lambda", "pool_close=never", "pool_close=each-request"]
        }
        Code::Pinned => ["library=npgsql", "proxy=rds-proxy", "proxy=rds-proxy&pinned_share=0"],
        Code::TimeoutTooShort => ["latency_p50=1s", "query_timeout=5s", "query_timeout=30s"],
        Code::RetryStorm => [
            HIKARI,
            "caller_timeout=1s&retries=2",
            "caller_timeout=1s&retries=2&acquire_timeout=500ms",
        ],
        Code::HungConnections => [HIKARI, "query_timeout=0", "query_timeout=10s"],
        Code::WrongEngine => ["library=pgx", "engine=mysql", "engine=postgres"],
        Code::IgnoredKey => ["max_idle=5", "library=hikari", "library=go"],
        Code::LimitAbovePreset => {
            ["database=rds-postgres-db.t4g.micro", "max_connections=300", "max_connections=100"]
        }
        Code::ClosePerRequest => {
            ["platform=lambda&pool_close=each-request", "library=go", "library=pgx"]
        }
        Code::ConnectionPerThread => ["library=rails&threads=10", "max_open=5", "max_open=10"],
        Code::DialWaits => ["rps=0.02", "connect_time=300ms", "connect_time=10ms"],
        Code::DrainCutShort => {
            ["library=hikari&grace_period=2m", "drain_time=40s", "drain_time=20s"]
        }
        Code::FewIdle => ["max_open=10", "max_idle=2", "max_idle=10"],
        Code::LongHolds => ["rps=100&slow_share=0.005", "slow_time=2s", "slow_time=50ms"],
        Code::LongLifetime => ["", "max_lifetime=2h", "max_lifetime=20m"],
        Code::NoTimeout => ["", "acquire_timeout=0", "acquire_timeout=5s"],
        Code::PinningUnknown => ["library=mysql2&proxy=rds-proxy", "", "statements=plain"],
        Code::ProxyNotNeeded => ["proxy=pgbouncer", "replicas=2", "replicas=20"],
        Code::ProxyWouldNotHelp => ["", "replicas=2&rps=30000", "replicas=200&rps=2000"],
        Code::RefusedDuringDrain => ["drain_time=5s", "", "pre_stop=5s"],
        Code::SettingOverridden => ["library=hikari", "max_lifetime=10s", "max_lifetime=10m"],
        Code::SmallerDatabase => [
            "database=rds-postgres-db.m6g.2xlarge&rps=1000",
            "db_cpu_percent=5",
            "db_cpu_percent=30",
        ],
    }
}

#[test]
fn each_finding_is_raised_when_it_should_be_and_only_then() {
    for code in Code::ALL {
        let [shared, with, without] = example(*code);
        let is_raised = |own| finding(&plan(&format!("{shared}&{own}")), code.id()).is_some();
        assert_eq!([with, without].map(is_raised), [true, false], "{}", code.id());
    }
}

#[test]
fn the_manual_lists_every_finding() {
    let manual = include_str!("../../../docs/findings.md");
    for code in Code::ALL {
        let row = format!("| `{}` | {} |", code.id(), code.label());
        assert!(manual.contains(&row), "{row}");
    }
}
