//! psycopg_pool, as of 3.3, which is also Django's pool.

use super::*;
use crate::base::NEVER;

pub static PSYCOPG: Library = Library {
    id: LibraryId::Psycopg,
    name: "psycopg pool (Django)",
    engine: Some(Engine::Postgres),
    http_server: HttpServer::Other,
    variant: |_, _| None,
    mechanics: Mechanics {
        waiters: WaiterOrder::FirstCome,
        reuse: ReuseOrder::LongestIdle,
        connector: Connector::Opener { pauses: false },
        minimum: Minimum::Total,
        shrink: Shrink::OnePerPeriod,
        expiry: Expiry { on_acquire: false, on_return: true, while_idle: IdleExpiry::Never },
        reaper: Reaper::EveryShortestTimer,
        lifetime_jitter: 0.05,
        timeout_covers_connect: true,
        connect_retry: Some(ConnectRetry::doubling(1.0, NEVER)),
        validation: None,
        notices_resets: false,
    },
    advised_mechanics: with_check,
    names: SettingNames {
        max_open: "max_size",
        max_idle: None,
        min_idle: Some("min_size"),
        max_idle_time: Some("max_idle"),
        max_lifetime: Some("max_lifetime"),
        acquire_timeout: Some("timeout"),
        query_timeout: Some("tcp_user_timeout"),
        keepalive: None,
    },
    defaults: Settings {
        min_idle: Some(4),
        max_idle_time_s: Some(600.0),
        max_lifetime_s: Some(3600.0),
        acquire_timeout_s: Some(30.0),
        ..Settings::OFF
    },
    default_pool_size: DefaultPoolSize::Follows(SettingKey::MinIdle, |settings| settings.min_idle),
    effective: sized,
    shortest: ShortestTimers::ANY,
    connection_per_thread: false,
    close_aborts_borrowed: false,
    cancels_with_caller: false,
    on_lambda: OnLambda::released_by("psycopg.connect, with no pool"),
    pinning: |_| None,
    metrics: Metrics {
        wait_seconds: Some("db_pool_wait_seconds_total"),
        timeouts: Some("db_pool_timeouts_total"),
        ..Metrics::EXPORTED
    },
    templates: TEMPLATES,
};

fn with_check(mechanics: Mechanics, _: &Settings) -> Mechanics {
    let validation = Validation { after_idle: 0.0, limit: ValidationLimit::QueryTimeout };
    Mechanics { validation: Some(validation), ..mechanics }
}

/// `max_size` cannot be 0 or unlimited.
fn sized(settings: Settings) -> Settings {
    let max_open = settings.max_open.or(settings.min_idle).max(Some(1));
    PSYCOPG.names.keep(Settings { max_open, ..settings })
}

static TEMPLATES: &[Template] = &[
    Template {
        id: "django",
        title: "Django settings.py",
        language: "python",
        code: &[
            r#"
DATABASES["default"]["CONN_MAX_AGE"] = 0  # The pool refuses any other value.
DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {
    "min_size": «min_idle|0»,
    "max_size": «cap»,
    "max_idle": «idle_time|31536000»,
    "max_lifetime": «lifetime|31536000»,
    "timeout": «timeout|31536000»,
}
DATABASES["default"]["OPTIONS"]["keepalives_idle"] = «tcp_keepalive»"#,
            NO_CURSORS,
        ],
        note: &[
            "
Put it below DATABASES; it needs Django 5.1 and psycopg[pool].
Django holds a connection from a request's first query to its end, so give that as the hold time.",
            NOTE,
        ],
        ..Template::POOL
    },
    Template {
        id: "psycopg",
        title: "Python",
        language: "python",
        code: &[r#"
import os

from psycopg_pool import ConnectionPool

# One pool for the whole process, opened after any fork.
pool = ConnectionPool(
    os.environ["DATABASE_URL"],
    min_size=«min_idle|0»,
    max_size=«cap»,
    max_idle=«idle_time|31536000»,
    max_lifetime=«lifetime|31536000»,
    timeout=«timeout|31536000»,
    check=ConnectionPool.check_connection,
    kwargs={"keepalives_idle": «tcp_keepalive»},
    open=True,
)"#],
        note: &[NOTE],
        ..Template::POOL
    },
    Template {
        id: "django",
        title: "Django settings.py",
        language: "python",
        code: &[
            r#"
# With no pool and no age, Django closes the connection as each request ends.
DATABASES["default"]["CONN_MAX_AGE"] = 0
DATABASES["default"].setdefault("OPTIONS", {})["pool"] = False"#,
            NO_CURSORS,
        ],
        ..Template::RELEASE
    },
    Template {
        id: "psycopg",
        title: "Python",
        language: "python",
        code: &[r#"
import os

import psycopg


def handler(event, context):
    # No pool: the connection closes with this block.
    with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
        return connection.execute("SELECT 1").fetchone()"#],
        ..Template::RELEASE
    },
    shutdown::GUNICORN,
    Template {
        id: "exporter",
        title: "Exporter code",
        language: "python",
        code: &[r#"
from prometheus_client import REGISTRY
from prometheus_client.core import CounterMetricFamily as Counter, GaugeMetricFamily as Gauge


class PoolCollector:
    def collect(self):
        stat = pool.get_stats().get
        yield Gauge("db_pool_open", "Connections open", stat("pool_size"))
        yield Gauge("db_pool_in_use", "Connections in use", stat("pool_size") - stat("pool_available"))
        yield Counter("db_pool_opened", "Connections opened", stat("connections_num", 0))
        yield Counter("db_pool_wait_seconds", "Time queued", stat("requests_wait_ms", 0) / 1000)
        yield Counter("db_pool_timeouts", "Borrows that failed", stat("requests_errors", 0))


REGISTRY.register(PoolCollector())"#],
        note: &["In Django, pool is django.db.connection.pool. Scrape each worker on its own."],
        ..Template::MONITORING
    },
];

/// A cursor outlives its transaction, and the next one may get another server connection.
const NO_CURSORS: &str = r#"
«?pgbouncer_transaction»DATABASES["default"]["DISABLE_SERVER_SIDE_CURSORS"] = True"#;

const NOTE: &str = "
Times are seconds, and 0 never means off.
«?tcp_keepalive»The pool closes only one idle connection per max_idle, so TCP keepalives hold the rest open across a NAT, firewall or load balancer.
«?tcp_keepalive»A proxy such as Envoy or HAProxy ignores them, and there the check on borrow replaces what was cut.
To confirm it under load, log pool.get_stats() a minute apart: requests_wait_ms should barely grow.";
