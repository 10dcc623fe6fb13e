//! The wording of errors, which tells the layer that they come from.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symptom {
    DatabaseFull,
    UserLimit,
    ProxyFull,
    ProxyTimeout,
    PoolTimeout,
    ConnectFailed,
    PortsExhausted,
    Leak,
    /// HikariCP's warning that a connection has been out for long.
    OutTooLong,
    /// Its notice that such a connection came back.
    CameBack,
    IdleTransaction,
    Stale,
    ReadOnly,
    PoolClosed,
    Pinned,
    PreparedStatement,
    Deadline,
}

pub struct Phrase {
    pub symptom: Symptom,
    /// The library, engine or proxy that words it so.
    pub speaker: Option<&'static str>,
    pub what: &'static str,
    /// Case and spaces do not count. `{key}` is a number, and `…` skips to what follows it.
    pub templates: &'static [&'static str],
}

macro_rules! phrases {
    ($($symptom:ident { $($speaker:literal, $what:literal: $($template:literal),+;)* })*) => {
        pub static PHRASES: &[Phrase] = &[$($(Phrase {
            symptom: Symptom::$symptom,
            speaker: if $speaker.is_empty() { None } else { Some($speaker) },
            what: $what,
            templates: &[$($template),+],
        },)*)*];
    };
}

phrases! {
    PoolTimeout {
        "hikari", "HikariCP's timeout": "Connection is not available, request timed out after {waited_ms}";
        "sqlalchemy", "SQLAlchemy's timeout":
            "QueuePool limit of size {max_idle} overflow {overflow} reached, connection timed out, timeout {acquire_timeout}";
        "rails", "Active Record's timeout":
            "could not obtain a connection from the pool within {acquire_timeout}",
            "could not obtain a database connection within {acquire_timeout}";
        "prisma", "Prisma's timeout":
            "Timed out fetching a new connection from the…pool timeout: {acquire_timeout}, connection limit: {max_open}",
            "Unable to start a transaction in the given time";
        "", "the MariaDB connector's timeout":
            "failed to retrieve a connection from pool after {waited_ms}", "retrieve connection from pool timeout after {waited_ms}";
        "node-pg", "node-postgres's timeout": "timeout exceeded when trying to connect";
        "sqlx", "sqlx's timeout": "pool timed out while waiting for an open connection", "PoolTimedOut";
        "npgsql", "Npgsql's timeout":
            "The connection pool has been exhausted, either raise…(currently {max_open}…(currently {acquire_timeout}";
        "psycopg", "psycopg's timeout": "couldn't get a connection after {acquire_timeout}", "psycopg_pool.TooManyRequests";
        "mysql2", "mysql2's full queue": "Queue limit reached.", "Error: No connections available.";
        "", "a pool's timeout":
            "Timeout acquiring a connection. The pool is probably full", "ConnectionAcquireTimeoutError",
            "prior to obtaining a connection from the pool", "Timeout waiting for idle object", "Timeout: Pool empty",
            "connection not available and request was dropped from queue", "PoolError: connection pool exhausted",
            "Sorry, acquisition timeout", "Sequel::PoolTimeout", "Timed out waiting for connection from pool";
    }
    ConnectFailed {
        "node-pg", "node-postgres's connect timeout": "Connection terminated due to connection timeout";
        "", "a refused or unanswered connect":
            ":5432: connect: connection refused", ":3306: connect: connection refused", ":5432: i/o timeout", ":3306: i/o timeout",
            "Check that the hostname and port are correct", "Is the server running on that host and accepting",
            "The driver has not received any packets from the server", "Can't connect to MySQL server", "Can't reach database server",
            "the database system is starting up", "the database system is shutting down";
    }
    DatabaseFull {
        "postgres", "PostgreSQL's refusal at its limit":
            "sorry, too many clients already", "remaining connection slots are reserved";
        "mysql", "MySQL's refusal at its limit":
            "1040: Too many connections", "(08004): Too many connections", "(HY000): Too many connections",
            "1040, 'Too many connections", "[1040] Too many connections", "ER_CON_COUNT_ERROR";
        "", "a refusal at the database's limit": "Too many connections", "Too many database connections opened";
    }
    UserLimit {
        "postgres", "PostgreSQL's refusal at a role's or database's limit":
            "too many connections for role", "too many connections for database";
        "mysql", "MySQL's refusal at a user's limit":
            "has exceeded the 'max_user_connections'", "more than 'max_user_connections' active connections";
    }
    ProxyFull {
        "pgbouncer", "PgBouncer's refusal at its client limit": "no more connections allowed";
        "", "a pooler's refusal at its client limit": "Max client connections reached";
    }
    ProxyTimeout {
        "pgbouncer", "PgBouncer's wait timeout":
            "error: query_wait_timeout", "because: query_wait_timeout", "FATAL: query_wait_timeout", "pq: query_wait_timeout",
            "Violation: query_wait_timeout";
        "rds-proxy", "RDS Proxy's borrow timeout": "Timed-out waiting to acquire database connection";
        "", "ProxySQL's timeout": "Max connect timeout reached while reaching hostgroup";
    }
    PortsExhausted {
        "", "a connect that found no free port": "cannot assign requested address", "can't assign requested address", "EADDRNOTAVAIL";
    }
    Leak {
        "sqlalchemy", "SQLAlchemy's warning of a connection never returned": "garbage collector is trying to clean up";
    }
    OutTooLong {
        "hikari", "HikariCP's leak warning": "Apparent connection leak detected";
    }
    CameBack {
        "hikari", "HikariCP's notice that a suspected leak came back": "was returned to the pool (unleaked)";
    }
    IdleTransaction {
        "postgres", "PostgreSQL's end of an idle transaction": "terminating connection due to idle-in-transaction timeout";
    }
    Stale {
        "hikari", "HikariCP's failed validation": "Failed to validate connection";
        "mysql", "a MySQL connection found dead":
            "server has gone away", "Lost connection to MySQL server", "The last packet successfully received from the server was",
            "disconnected by the server because of inactivity", "closing bad idle connection", "PROTOCOL_CONNECTION_LOST",
            ":3306: read: connection reset by peer", ":3306: write: broken pipe", ":3306: read: connection timed out";
        "postgres", "a PostgreSQL connection found dead":
            "server closed the connection unexpectedly", "SSL connection has been closed unexpectedly", "SSL SYSCALL error",
            "terminating connection due to idle-session timeout", "An I/O error occurred while sending to the backend",
            ":5432: read: connection reset by peer", ":5432: write: broken pipe", ":5432: read: connection timed out";
        "node-pg", "a node-postgres connection found dead": "Connection terminated unexpectedly";
        "pgbouncer", "PgBouncer's end of an idle client": "because: client_idle_timeout", "FATAL: client_idle_timeout";
        "go", "a connection that Go's driver found dead": "driver: bad connection", "packets.go:";
    }
    ReadOnly {
        "postgres", "a write that PostgreSQL refused as read-only": "in a read-only transaction";
        "mysql", "a write that MySQL refused as read-only": "running with the --read-only option", "running with the --super-read-only option";
    }
    PoolClosed {
        "go", "Go's use of a closed pool": "sql: database is closed";
        "hikari", "HikariCP's use of a closed pool": "HikariDataSource HikariDataSource (", "HikariDataSource has been closed";
        "pgx", "pgx's use of a closed pool": ": closed pool", "\"closed pool\"";
        "sqlx", "sqlx's use of a closed pool": "attempted to acquire a connection on a closed pool";
        "node-pg", "node-postgres's use of a closed pool": "Cannot use a pool after calling end on the pool";
        "psycopg", "psycopg's use of a closed pool": "psycopg_pool.PoolClosed";
        "mysql2", "mysql2's use of a closed pool": "Pool is closed.";
    }
    Pinned {
        "rds-proxy", "RDS Proxy's pinning warning": "client session was pinned to the database connection";
    }
    PreparedStatement {
        "postgres", "a prepared statement on the wrong connection":
            "unnamed prepared statement does not exist", "DuplicatePreparedStatement", "InvalidSqlStatementName", "SQLSTATE 42P05", "SQLSTATE 26000";
    }
    Deadline {
        "", "Go's expired deadline": "context deadline exceeded";
    }
}

/// Text that contains a phrase above or a marker below, and means something else.
pub static HARMLESS: &[&str] = &[
    "too many connections from",
    "too many connections to redis",
    "httpconnectionpool(",
    "httpsconnectionpool(",
    "redis.connectionpool(",
];

/// Words that show which library, engine or proxy the lines near them are about.
pub static MARKERS: &[(&str, &str)] = &[
    ("go", "database/sql sql.open( sql.dbstats gorm."),
    ("hikari", "hikari"),
    ("pgx", "pgxpool"),
    ("sqlx", "pooloptions sqlx:: .max_connections("),
    ("node-pg", "newpool( pg.pool( require('pg') require(\"pg\") from'pg' from\"pg\" pg-pool"),
    ("sqlalchemy", "sqlalchemy create_engine( create_async_engine("),
    (
        "rails",
        "activerecord active_record rails_max_threads database.yml adapter:postgres adapter:mysql adapter:trilogy",
    ),
    ("npgsql", "npgsql ;username= ;userid="),
    (
        "psycopg",
        "psycopg_pool connectionpool( django.db.backends databases[ conn_max_age \"options\":{\"pool\" 'options':{'pool'",
    ),
    ("prisma", "prisma connection_limit="),
    ("mysql2", "createpool( connectionlimit waitforconnections"),
    ("node-orm", "sequelize knex pool:{ \"pool\":{\"max\" \"pool\":{\"min\""),
    ("server", "gunicorn uvicorn puma"),
    ("pgbouncer", "pgbouncer [databases]"),
    ("postgres", "postgres pg_stat_activity pq: :5432"),
    ("mysql", "mysql mariadb :3306"),
    ("aurora", "aurora"),
    ("instance-class", "db.t3. db.t4g. db.m5 db.m6 db.m7 db.r5 db.r6 db.r7"),
];
