//! SQLAlchemy's QueuePool, as of 2.0.

use super::*;
use crate::config::shutdown;

pub static SQLALCHEMY: Library = Library {
    id: LibraryId::SqlAlchemy,
    name: "SQLAlchemy",
    engine: None,
    http_server: HttpServer::Other,
    mechanics: Mechanics {
        waiters: WaiterOrder::FirstCome,
        reuse: ReuseOrder::LongestIdle,
        dialler: Dialler::Caller,
        minimum: Minimum::Floor,
        shrink: Shrink::EachIdle,
        expiry: Expiry { on_borrow: true, on_return: false, while_idle: IdleExpiry::Never },
        reaper: Reaper::EveryShortestTimer,
        lifetime_jitter: 0.0,
        timeout_covers_dial: false,
    },
    names: Names {
        max_open: "pool_size + max_overflow",
        max_idle: Some("pool_size"),
        min_idle: None,
        max_idle_time: None,
        max_lifetime: Some("pool_recycle"),
        acquire_timeout: Some("pool_timeout"),
        keepalive: None,
    },
    defaults: Settings {
        max_open: Some(15),
        max_idle: Some(5),
        acquire_timeout_s: Some(30.0),
        ..Settings::OFF
    },
    effective: |settings| SQLALCHEMY.names.keep(settings),
    limits: Limits::ANY,
    connection_per_thread: false,
    close_aborts_borrowed: false,
    checks_on_borrow: false,
    release: "poolclass=NullPool",
    advised_jitter: 0.0,
    on_mysql: None,
    metrics: Metrics::EXPORTED,
};

pub(super) static FORMS: &[Form] = &[
    Form {
        id: "sqlalchemy",
        title: "Python",
        language: "python",
        when: "",
        code: &[r#"
import os

«!release»from sqlalchemy import create_engine
«?release»from sqlalchemy import NullPool, create_engine

# One engine for the whole process, never one per request.
engine = create_engine(
    os.environ["DATABASE_URL"],
«?release»    poolclass=NullPool,  # pool_size=0 would mean no limit.
«!release»    pool_size=«max_idle»,
«!release»    max_overflow=«overflow»,
«!release»    pool_recycle=«lifetime|-1»,
«!release»    pool_timeout=«timeout|None»,
«!release»    pool_pre_ping=True,
)"#],
        note: &[
            "
create_async_engine takes the same arguments.
«?release»Close the session before you respond, because a frozen environment closes nothing.",
            NOTE,
        ],
        ..Form::POOL
    },
    Form {
        id: "flask-sqlalchemy",
        title: "Flask-SQLAlchemy",
        language: "python",
        code: &[r#"
SQLALCHEMY_ENGINE_OPTIONS = {
    "pool_size": «max_idle»,
    "max_overflow": «overflow»,
    "pool_recycle": «lifetime|-1»,
    "pool_timeout": «timeout|None»,
    "pool_pre_ping": True,
}"#],
        note: &[NOTE],
        ..Form::POOL
    },
    shutdown::GUNICORN,
    Form {
        id: "exporter",
        title: "Exporter code",
        language: "python",
        code: &[r#"
from prometheus_client import Counter, Gauge
from sqlalchemy import event

Gauge("db_pool_open", "Connections open").set_function(
    lambda: engine.pool.checkedin() + engine.pool.checkedout()
)
Gauge("db_pool_in_use", "Connections in use").set_function(lambda: engine.pool.checkedout())
opened = Counter("db_pool_opened_total", "Connections opened")
event.listen(engine, "connect", lambda *_: opened.inc())"#],
        note: &[
            "Scrape each worker on its own: the client's multiprocess mode does not call these functions.",
        ],
        ..Form::MONITORING
    },
];

const NOTE: &str = "
«!release»pool_pre_ping costs a round trip per borrow, and replaces a dead connection before your query meets it.
«!release»To confirm it under load, log engine.pool.checkedout(), which should seldom reach «cap».";
