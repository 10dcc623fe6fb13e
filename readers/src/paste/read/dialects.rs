//! How each pool names its statistics.

use crate::paste::evidence::Layer;
use crate::paste::measure::Measure::{self, *};
use model::Seconds;
use model::library::LibraryId;

pub struct Dialect {
    pub source: &'static str,
    pub library: Option<LibraryId>,
    pub layer: Layer,
    /// A word that, near the keys, shows this dialect as a `!` key does.
    pub marker: &'static str,
    /// Its keys are so common that they need more company than a library's.
    pub is_guessed: bool,
    /// A measure, its keys, and the unit of a time that has none. A key with `!` is this dialect's alone.
    pub keys: &'static [(Measure, &'static str, Seconds)],
}

const COUNT: Seconds = 1.0;
const S: Seconds = 1.0;
const MS: Seconds = 1e-3;
const US: Seconds = 1e-6;
/// Go's `time.Duration`, which loggers also write as seconds or milliseconds.
pub const GO_DURATION: Seconds = 1e-9;

const fn pool(
    source: &'static str,
    library: Option<LibraryId>,
    marker: &'static str,
    keys: &'static [(Measure, &'static str, Seconds)],
) -> Dialect {
    Dialect { source, library, layer: Layer::Application, marker, is_guessed: false, keys }
}

pub const GO: usize = 0;
pub const PGBOUNCER_LOG: usize = 1;

/// The first wins a tie.
#[rustfmt::skip]
pub static DIALECTS: &[Dialect] = &[
    pool("Go database/sql statistics", Some(LibraryId::Go), "go_sql", &[
        (Cap, "!max_open_connections !connections_max_open max_open_conns max_open connection_max_open max", COUNT),
        (Open, "open_connections open_conns open", COUNT),
        (InUse, "in_use in_use_connections in_use_conns used", COUNT),
        (Idle, "idle idle_connections idle_conns", COUNT),
        (Waits, "!wait_count !waited_for waits", COUNT),
        (WaitTime, "!wait_duration !connections_blocked wait_time", GO_DURATION),
        (IdleClosed, "!max_idle_closed !closed_max_idle max_idle_closed_connections", COUNT),
        (IdleTimeClosed, "!max_idle_time_closed !closed_max_idle_time max_idle_time_closed_connections", COUNT),
        (LifetimeClosed, "!max_lifetime_closed !closed_max_lifetime max_lifetime_closed_connections", COUNT),
    ]),
    Dialect { layer: Layer::ProxyTotals, ..pool("PgBouncer's rates and times", None, "", &[
        (BorrowRate, "!avg_xact_count", COUNT),
        (AssignmentRate, "avg_server_assignment_count", COUNT),
        (QueryRate, "avg_query_count", COUNT),
        (MeanHold, "!avg_xact_time", US),
        (MeanQuery, "avg_query_time", US),
        (MeanWait, "avg_wait_time", US),
        (Returns, "!total_xact_count !sql_transactions_pooled", COUNT),
        (HoldTime, "!total_xact_time !server_in_transaction", US),
    ]) },
    Dialect { layer: Layer::ProxyPool, ..pool("PgBouncer's pool", None, "", &[
        (Clients, "!cl_active !client_active_connections", COUNT),
        (Waiting, "!cl_waiting !client_waiting_connections", COUNT),
        (InUse, "!sv_active !server_active_connections", COUNT),
        (Idle, "sv_idle server_idle_connections", COUNT),
        (LongIdle, "sv_used server_used_connections", COUNT),
        (LongestWait, "max_wait", S),
        (LongestWaitFraction, "max_wait_us", US),
    ]) },
    pool("pgx statistics", Some(LibraryId::Pgx), "pgx", &[
        (Cap, "max_conns max_connections max_resources max", COUNT),
        (Open, "total_conns total_connections total_resources total", COUNT),
        (InUse, "!acquired_conns !acquired_connections !acquired_resources acquired", COUNT),
        (Idle, "idle_conns idle_connections idle_resources idle", COUNT),
        (Borrows, "!acquire_count !acquire_count_delta acquires", COUNT),
        (Waits, "!empty_acquire_count !empty_acquire !empty_acquires !empty_acquire_delta empty_acquire_count_delta", COUNT),
        (WaitTime, "!empty_acquire_wait_time acquire_duration", GO_DURATION),
        (MeanWait, "avg_acquire", GO_DURATION),
        (Timeouts, "!canceled_acquire_count canceled_acquires canceled_acquire_delta canceled_acquire_count_delta", COUNT),
        (Dials, "!new_conns_count new_conns", COUNT),
        (IdleTimeClosed, "!max_idle_destroy_count", COUNT),
        (LifetimeClosed, "!max_lifetime_destroy_count", COUNT),
    ]),
    pool("HikariCP statistics", Some(LibraryId::Hikari), "hikari", &[
        (Cap, "max max_connections", COUNT),
        // In full, or its `_min` would be read as minutes.
        (Minimum, "min min_connections hikaricp_connections_min", COUNT),
        (Open, "!hikaricp_connections total total_connections", COUNT),
        (InUse, "active active_connections in_use", COUNT),
        (Idle, "idle idle_connections avail", COUNT),
        (Waiting, "waiting pending !pending_threads !threads_awaiting_connection", COUNT),
        (Borrows, "acquire_seconds_count !acquired_nanos_count", COUNT),
        (WaitTime, "acquire_seconds_sum", S),
        (WaitTime, "acquired_nanos_sum", 1e-9),
        (Returns, "usage_seconds_count !usage_millis_count", COUNT),
        (HoldTime, "usage_seconds_sum", S),
        (HoldTime, "usage_millis_sum", MS),
        (LongestHold, "usage_seconds_max", S),
        (Timeouts, "timeout_total", COUNT),
        (Dials, "creation_seconds_count creation_millis_count", COUNT),
        (DialTime, "creation_seconds_sum", S),
        (DialTime, "creation_millis_sum", MS),
    ]),
    pool("SQLAlchemy statistics", Some(LibraryId::SqlAlchemy), "sqlalchemy", &[
        (IdleCap, "pool_size size", COUNT),
        (Idle, "!connections_in_pool !checked_in", COUNT),
        (Overflow, "!current_overflow overflow", COUNT),
        (InUse, "!checked_out_connections !checked_out", COUNT),
    ]),
    pool("Active Record statistics", Some(LibraryId::Rails), "rails", &[
        (Cap, "size pool_size", COUNT),
        (Open, "connections", COUNT),
        (InUse, "busy", COUNT),
        (Dead, "!dead", COUNT),
        (Idle, "idle", COUNT),
        (Waiting, "waiting", COUNT),
        (Timeout, "checkout_timeout", S),
    ]),
    pool("psycopg statistics", Some(LibraryId::Psycopg), "psycopg", &[
        (Cap, "pool_max", COUNT),
        (Minimum, "pool_min", COUNT),
        (Open, "pool_size", COUNT),
        (Idle, "!pool_available", COUNT),
        (Waiting, "!requests_waiting", COUNT),
        (Borrows, "!requests_num", COUNT),
        (Waits, "requests_queued", COUNT),
        (WaitTime, "requests_wait", MS),
        (Timeouts, "requests_errors", COUNT),
        (HoldTime, "usage_ms", MS),
        (Dials, "connections_num", COUNT),
        (DialTime, "connections_ms", MS),
        (Broken, "connections_lost", COUNT),
    ]),
    pool("Prisma metrics", Some(LibraryId::Prisma), "prisma", &[
        (Open, "open", COUNT),
        (InUse, "busy", COUNT),
        (Idle, "idle", COUNT),
        (Waiting, "!client_queries_wait", COUNT),
        (Borrows, "!queries_wait_histogram_ms_count", COUNT),
        (WaitTime, "queries_wait_histogram_ms_sum", MS),
        (Dials, "opened", COUNT),
    ]),
    pool("node-postgres statistics", Some(LibraryId::NodePg), "node-pg", &[
        (Cap, "max", COUNT),
        (Open, "total_count", COUNT),
        (Idle, "!idle_count", COUNT),
        (Waiting, "!waiting_count", COUNT),
    ]),
    pool("sqlx statistics", Some(LibraryId::Sqlx), "sqlx", &[
        (Cap, "max_connections max", COUNT),
        (Open, "size pool_size", COUNT),
        (Idle, "!num_idle idle", COUNT),
    ]),
    // The state label says whether a count is of idle or of used connections.
    pool("OpenTelemetry pool metrics", None, "db_client_conn", &[
        (Cap, "max", COUNT),
        (Minimum, "idle_min", COUNT),
        (InUse, "!db_client_connection_count !db_client_connections_usage", COUNT),
        (Waiting, "pending_requests", COUNT),
        (Timeouts, "timeouts", COUNT),
        (Borrows, "wait_time_seconds_count wait_time_milliseconds_count", COUNT),
        (WaitTime, "wait_time_seconds_sum", S),
        (WaitTime, "wait_time_milliseconds_sum", MS),
        (Returns, "use_time_seconds_count use_time_milliseconds_count", COUNT),
        (HoldTime, "use_time_seconds_sum", S),
        (HoldTime, "use_time_milliseconds_sum", MS),
        (Dials, "create_time_seconds_count create_time_milliseconds_count", COUNT),
        (DialTime, "create_time_seconds_sum", S),
        (DialTime, "create_time_milliseconds_sum", MS),
    ]),
    Dialect { is_guessed: true, ..pool("pool statistics", None, "pool jdbc db", &[
        (Cap, "max limit pool_max max_connections max_open max_conns", COUNT),
        (Minimum, "min pool_min", COUNT),
        (Open, "total open total_connections open_connections total_conns", COUNT),
        (InUse, "active in_use used busy active_connections", COUNT),
        (Idle, "idle free available idle_connections idle_conns", COUNT),
        (Waiting, "waiting pending", COUNT),
        (WaitTime, "wait_seconds", S),
        (Timeouts, "timeouts", COUNT),
        (Dials, "opened", COUNT),
    ]) },
];
