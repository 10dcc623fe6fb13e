//! Any other pool, taken to be a plain first-come queue with the usual timers.

use super::*;

pub static GENERIC: Library = Library {
    id: LibraryId::Generic,
    name: "Another pool",
    engine: None,
    http_server: HttpServer::Other,
    variant: |_, _| None,
    mechanics: Mechanics {
        expiry: Expiry { on_acquire: true, on_return: false, while_idle: IdleExpiry::Never },
        notices_resets: false,
        ..Mechanics::PLAIN
    },
    advised_mechanics: |mechanics, _| mechanics,
    names: SettingNames {
        max_open: "pool size",
        max_idle: None,
        min_idle: Some("minimum"),
        max_idle_time: Some("idle time"),
        max_lifetime: Some("lifetime"),
        acquire_timeout: Some("acquire timeout"),
        query_timeout: Some("socket timeout"),
        keepalive: None,
    },
    defaults: Settings { max_open: Some(10), min_idle: Some(0), ..Settings::OFF },
    default_pool_size: DefaultPoolSize::Fixed,
    effective: |settings| GENERIC.names.keep(settings),
    shortest: ShortestTimers::ANY,
    connection_per_thread: false,
    close_aborts_borrowed: false,
    cancels_with_caller: false,
    on_lambda: OnLambda::released_by("a connection for each request, with no pool"),
    pinning: |_| None,
    metrics: Metrics {
        waiting: Some("db_pool_waiting"),
        setup: "Export the gauges db_pool_open, db_pool_in_use and db_pool_waiting and the counter db_pool_opened_total, or put your pool's own names in their place.",
        ..Metrics::EXPORTED
    },
    templates: TEMPLATES,
};

static TEMPLATES: &[Template] = &[
    Template {
        id: "generic",
        title: "Values to set",
        language: "yaml",
        code: &[r#"
# These names are no library's: look up your pool's own, and its units.
database:
  # The most connections that one process may open.
  pool_size: «cap»
  # Idle connections are not closed below this many.
  min_idle: «min_idle|0»
«?idle_time»  # A connection that is unused for this long is closed.
  max_idle_time: «idle_time:short»
«?lifetime»  # A connection this old is replaced.
  max_lifetime: «lifetime:short»
«?timeout»  # A caller waits no longer for a connection.
  acquire_timeout: «timeout:short»
«?query_timeout»  # The driver closes a connection that leaves a query unanswered for this long.
  socket_timeout: «query_timeout:short»
  connect_timeout: «connect_timeout:short»"#],
        note: &["
«?query_timeout»A limit that the server enforces, such as statement_timeout, cannot free a connection to a server that has gone.
«?rds_proxy»Check whether your driver pins its connections: see DatabaseConnectionsCurrentlySessionPinned in CloudWatch.
To confirm it under load, watch the callers who wait for a connection, who should be few.", LONG_QUERIES],
        ..Template::POOL
    },
    Template {
        id: "generic",
        title: "Values to set",
        language: "yaml",
        code: &[r#"
# Use no pool: connect in each request, and close the connection before responding.
# These names are no library's: look up your driver's own, and its units.
database:
  socket_timeout: «query_timeout:short»
  connect_timeout: «connect_timeout:short»"#],
        ..Template::RELEASE
    },
    Template {
        id: "generic-shutdown",
        title: "Graceful shutdown",
        language: "yaml",
        code: &["
on SIGTERM:
  - Stop accepting requests.
  - Wait up to «drain:words» for those in flight.
  - Only then close the pool."],
        ..Template::SHUTDOWN
    },
];
