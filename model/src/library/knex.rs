//! Knex 3.3 and its pool, tarn 3.1.

use super::*;

pub static KNEX: Library = Library {
    id: LibraryId::Knex,
    name: "Knex",
    engine: None,
    http_server: HttpServer::Other,
    variant: |_, _| None,
    mechanics: Mechanics {
        connector: Connector::Parallel { counts_pending: true },
        expiry: Expiry { on_acquire: true, on_return: false, while_idle: IdleExpiry::Never },
        reaper: Reaper::Every(1.0),
        ..Mechanics::PLAIN
    },
    advised_mechanics: |mechanics, _| Mechanics { lifetime_jitter: 0.1, ..mechanics },
    names: SettingNames {
        max_open: "pool.max",
        max_idle: None,
        min_idle: Some("pool.min"),
        max_idle_time: Some("idleTimeoutMillis"),
        max_lifetime: Some("maxConnectionLifetimeMillis + jitter"),
        acquire_timeout: Some("acquireConnectionTimeout"),
        query_timeout: Some("socket.setTimeout"),
        keepalive: None,
    },
    defaults: Settings {
        max_open: Some(10),
        min_idle: Some(2),
        max_idle_time_s: Some(30.0),
        acquire_timeout_s: Some(60.0),
        ..Settings::OFF
    },
    default_pool_size: DefaultPoolSize::Fixed,
    effective: |settings| KNEX.names.keep(settings),
    shortest: ShortestTimers::ANY,
    connection_per_thread: false,
    close_aborts_borrowed: false,
    cancels_with_caller: false,
    on_lambda: OnLambda::released_by("db.destroy(), after each request"),
    pinning: |_| None,
    metrics: Metrics { waiting: Some("db_pool_waiting"), ..Metrics::EXPORTED },
    templates: TEMPLATES,
};

static TEMPLATES: &[Template] = &[
    Template {
        id: "knex",
        title: "JavaScript",
        language: "javascript",
        code: &[
            r#"
import knex from "knex";

// One pool for the whole process, never one per request.
export const db = knex({
«!mysql»  client: "pg",
«!mysql»  connection: process.env.DATABASE_URL,
«?mysql»  client: "mysql2",
«?mysql»  connection: { uri: process.env.DATABASE_URL, connectTimeout: «connect_timeout:ms» },
  acquireConnectionTimeout: «timeout:ms|2147483647»,
  pool: {
    max: «cap»,
    min: «min_idle|0»,
    idleTimeoutMillis: «idle_time:ms|2147483647»,
    maxConnectionLifetimeMillis: «lifetime_less_jitter:ms»,
    maxConnectionLifetimeJitterMillis: «lifetime_jitter:ms»,
    createTimeoutMillis: «connect_timeout:ms»,
    afterCreate(connection, done) {
      const socket = socketOf(connection);
      socket.on("timeout", () => socket.destroy(new Error("The connection was silent for too long")));
      done(null, connection);
    },
  },
});

// A connection that is silent while it is lent gets closed, which frees its place.
«!mysql»const socketOf = (connection) => connection.connection.stream;
«?mysql»const socketOf = (connection) => connection.stream;
db.client.pool.on("acquireSuccess", (_, connection) => socketOf(connection).setTimeout(«query_timeout:ms|0»));
db.client.pool.on("release", (connection) => socketOf(connection).setTimeout(0));"#,
        ],
        note: &["
«?lifetime»The lifetime needs Knex 3.2: older versions refuse its two lines.
«!mysql»The driver's query_timeout is no substitute for the socket's: Knex lends the hung connection again.
«?rds_proxy»«!mysql»Leave searchPath unset: it sends SET, which pins the connection.
To confirm it under load, log db.client.pool.numPendingAcquires(), which should stay near 0.", LONG_QUERIES],
        ..Template::POOL
    },
    Template {
        id: "knex",
        title: "JavaScript",
        language: "javascript",
        code: &[r#"
import knex from "knex";

// Gives a request its own connection. A pool that stays would close it on a timer, too late.
export async function withDatabase(work) {
  const db = knex({
«!mysql»    client: "pg",
«!mysql»    connection: process.env.DATABASE_URL,
«?mysql»    client: "mysql2",
«?mysql»    connection: { uri: process.env.DATABASE_URL, connectTimeout: «connect_timeout:ms» },
    acquireConnectionTimeout: «timeout:ms|2147483647»,
    pool: {
      max: «cap»,
      min: 0,
      createTimeoutMillis: «connect_timeout:ms»,
      afterCreate(connection, done) {
«!mysql»        const socket = connection.connection.stream;
«?mysql»        const socket = connection.stream;
        socket.setTimeout(«query_timeout:ms», () => socket.destroy(new Error("The connection was silent for too long")));
        done(null, connection);
      },
    },
  });
  try {
    return await work(db);
  } finally {
    await db.destroy();
  }
}"#],
        ..Template::RELEASE
    },
    Template {
        code: &[shutdown::NODE_START, "  server.close(() => db.destroy());", shutdown::NODE_END],
        ..shutdown::NODE
    },
    Template {
        code: &[
            node_pg::PROM_CLIENT,
            r#"
const { pool } = db.client;
gauge("db_pool_open", "Connections open", () => pool.numUsed() + pool.numFree());
gauge("db_pool_in_use", "Connections in use", () => pool.numUsed());
gauge("db_pool_waiting", "Callers waiting", () => pool.numPendingAcquires());
pool.on("createSuccess", () => opened.inc());"#,
        ],
        ..node_pg::EXPORTER
    },
];
