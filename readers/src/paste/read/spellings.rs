//! How each pool, proxy and server names its settings.

use model::Seconds;

pub struct Spellings {
    /// The library or proxy, as hints name it. Empty where the keys tell none.
    pub owner: &'static str,
    /// A scenario's key, its spellings, and the unit of a time that has none.
    /// A spelling with `!` is this owner's alone; the others need it mentioned.
    pub keys: &'static [(&'static str, &'static str, Seconds)],
}

const COUNT: Seconds = 1.0;
const S: Seconds = 1.0;
const MS: Seconds = 1e-3;
/// A bare number could be in any unit.
pub const UNSTATED: Seconds = 0.0;

#[rustfmt::skip]
pub static SPELLINGS: &[Spellings] = &[
    Spellings { owner: "go", keys: &[
        ("max_open", "!max_open_conns !max_open_connections !max_open_conn max_open", COUNT),
        ("max_idle", "!set_max_idle_conns max_idle_conns max_idle_connections max_idle_conn max_idle", COUNT),
        ("max_lifetime", "!conn_max_lifetime !connection_max_lifetime max_lifetime max_conn_lifetime", UNSTATED),
        ("max_idle_time", "!conn_max_idle_time !connection_max_idle_time max_idle_time", UNSTATED),
    ] },
    Spellings { owner: "hikari", keys: &[
        ("max_open", "!maximum_pool_size max_pool_size", COUNT),
        ("min_idle", "!minimum_idle min_idle", COUNT),
        ("max_lifetime", "max_lifetime", MS),
        ("max_idle_time", "idle_timeout", MS),
        ("acquire_timeout", "connection_timeout", MS),
        ("keepalive", "keepalive_time", MS),
        ("leak detection", "!leak_detection_threshold", MS),
    ] },
    Spellings { owner: "pgx", keys: &[
        ("max_open", "!pool_max_conns max_conns", COUNT),
        ("min_idle", "!pool_min_conns min_conns", COUNT),
        ("max_lifetime", "!pool_max_conn_lifetime max_conn_lifetime", UNSTATED),
        ("max_idle_time", "!max_conn_idle_time", UNSTATED),
        ("lifetime jitter", "!max_conn_lifetime_jitter", UNSTATED),
    ] },
    Spellings { owner: "sqlx", keys: &[
        ("max_open", "max_connections", COUNT),
        ("min_idle", "min_connections", COUNT),
        ("max_lifetime", "max_lifetime", UNSTATED),
        ("max_idle_time", "idle_timeout", UNSTATED),
        ("acquire_timeout", "acquire_timeout", UNSTATED),
    ] },
    Spellings { owner: "node-pg", keys: &[
        ("max_open", "max pool_max", COUNT),
        ("min_idle", "min pool_min", COUNT),
        ("max_idle_time", "idle_timeout_millis", MS),
        ("acquire_timeout", "!connection_timeout_millis", MS),
        ("max_lifetime", "max_lifetime_seconds", S),
    ] },
    Spellings { owner: "node-orm", keys: &[
        ("max_open", "max pool_max", COUNT),
        ("min_idle", "min pool_min", COUNT),
        ("max_idle_time", "idle idle_timeout_millis", MS),
        ("acquire_timeout", "acquire acquire_timeout_millis", MS),
    ] },
    Spellings { owner: "sqlalchemy", keys: &[
        ("max_idle", "pool_size", COUNT),
        ("overflow", "!max_overflow", COUNT),
        ("acquire_timeout", "pool_timeout", S),
        ("max_lifetime", "!pool_recycle", S),
    ] },
    Spellings { owner: "rails", keys: &[
        ("max_open", "pool max_connections", COUNT),
        ("min_idle", "min_connections", COUNT),
        ("acquire_timeout", "!checkout_timeout", S),
        ("max_idle_time", "idle_timeout", S),
        ("max_lifetime", "max_age", S),
        ("keepalive", "keepalive", S),
    ] },
    Spellings { owner: "npgsql", keys: &[
        ("max_open", "maximum_pool_size max_pool_size", COUNT),
        ("min_idle", "minimum_pool_size min_pool_size", COUNT),
        ("acquire_timeout", "timeout", S),
        ("max_idle_time", "!connection_idle_lifetime", S),
        ("max_lifetime", "connection_lifetime", S),
        ("keepalive", "keepalive", S),
    ] },
    Spellings { owner: "psycopg", keys: &[
        ("max_open", "max_size", COUNT),
        ("min_idle", "min_size", COUNT),
        ("acquire_timeout", "timeout", S),
        ("max_lifetime", "max_lifetime max_lifetime_seconds", S),
        ("max_idle_time", "max_idle", S),
    ] },
    Spellings { owner: "prisma", keys: &[
        ("max_open", "connection_limit", COUNT),
        ("acquire_timeout", "pool_timeout", S),
        ("max_idle_time", "!max_idle_connection_lifetime", S),
        ("max_lifetime", "max_connection_lifetime", S),
    ] },
    Spellings { owner: "mysql2", keys: &[
        ("max_open", "connection_limit", COUNT),
        ("max_idle", "max_idle", COUNT),
        ("max_idle_time", "idle_timeout", MS),
    ] },
    Spellings { owner: "pgbouncer", keys: &[
        ("proxy_pool", "!default_pool_size", COUNT),
        ("proxy_clients", "!max_client_conn", COUNT),
        ("proxy_timeout", "!query_wait_timeout", S),
        ("proxy_idle_timeout", "!client_idle_timeout", S),
        ("proxy_mode", "!pool_mode", COUNT),
        (IGNORED, "pool_size min_pool_size !reserve_pool_size !server_idle_timeout", COUNT),
    ] },
    Spellings { owner: "server", keys: &[
        ("processes", "workers", COUNT),
        ("threads", "threads concurrency", COUNT),
    ] },
    Spellings { owner: "", keys: &[
        ("max_open", "pool_size max_pool_size pool_max pool_max_size max_conns connection_limit", COUNT),
        ("max_idle", "max_idle_conns max_idle_connections", COUNT),
        ("max_lifetime", "max_conn_lifetime max_connection_lifetime", UNSTATED),
        ("max_lifetime", "max_lifetime_seconds", S),
        ("max_idle_time", "idle_timeout_millis", MS),
        ("max_connections", "max_connections", COUNT),
        ("reserved", "superuser_reserved_connections", COUNT),
        ("more reserved", "reserved_connections", COUNT),
        ("idle_cutoff", "wait_timeout", S),
        ("idle_cutoff", "idle_session_timeout", MS),
        ("threads", "rails_max_threads threads_count max_threads_count tomcat_threads_max tomcat_max_threads gunicorn_threads", COUNT),
        ("processes", "web_concurrency gunicorn_workers", COUNT),
        (IGNORED, "lock_wait_timeout command_timeout mysqlx_wait_timeout mysqlx_max_connections errors_max_connections", COUNT),
    ] },
];

/// Claims a spelling that would otherwise be read as a shorter one.
pub const IGNORED: &str = "";

/// Settings under these words belong to something other than a database's pool.
pub const OTHER_THINGS: &str = "http https httpx transport redis rediss aioredis lettuce jedis mongo mongodb mongoose \
    kafka rabbitmq grpc ldap smtp mail cache tomcat jetty undertow netty executor task execution scheduling thread \
    resources limits requests retry upstream nginx haproxy s3";
