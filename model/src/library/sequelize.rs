//! Sequelize 6.37 and its pool, sequelize-pool 7.1.

use super::*;

pub static SEQUELIZE: Library = Library {
    id: LibraryId::Sequelize,
    name: "Sequelize",
    engine: None,
    http_server: HttpServer::Other,
    variant: |_, _| None,
    mechanics: Mechanics {
        connector: Connector::Parallel { counts_pending: false },
        reaper: Reaper::Every(1.0),
        ..Mechanics::PLAIN
    },
    advised_mechanics: |mechanics, _| mechanics,
    names: SettingNames {
        max_open: "pool.max",
        max_idle: None,
        min_idle: Some("pool.min"),
        max_idle_time: Some("pool.idle"),
        max_lifetime: None,
        acquire_timeout: Some("pool.acquire"),
        query_timeout: Some("beforeQuery timer"),
        keepalive: None,
    },
    defaults: Settings {
        max_open: Some(5),
        min_idle: Some(0),
        max_idle_time_s: Some(10.0),
        acquire_timeout_s: Some(60.0),
        ..Settings::OFF
    },
    default_pool_size: DefaultPoolSize::Fixed,
    effective: with_timers_on,
    shortest: ShortestTimers::ANY,
    connection_per_thread: false,
    close_aborts_borrowed: false,
    cancels_with_caller: false,
    on_lambda: OnLambda::released_by("maxUses: 1"),
    pinning: |engine| {
        Some(match engine {
            Engine::Postgres => Pinning {
                cause: "Sequelize sends SET on every connect",
                cure: Some("keepDefaultTimezone: true and clientMinMessages: \"ignore\""),
                is_by_statements: false,
            },
            Engine::MySql => Pinning {
                cause: "Sequelize prepares its inserts and updates",
                cure: None,
                is_by_statements: true,
            },
        })
    },
    metrics: Metrics { waiting: Some("db_pool_waiting"), ..Metrics::EXPORTED },
    templates: TEMPLATES,
};

/// A timer of 0 is not off: the pool takes 30 s in its place.
fn with_timers_on(settings: Settings) -> Settings {
    SEQUELIZE.names.keep(Settings {
        max_idle_time_s: settings.max_idle_time_s.or(Some(30.0)),
        acquire_timeout_s: settings.acquire_timeout_s.or(Some(30.0)),
        ..settings
    })
}

static TEMPLATES: &[Template] = &[
    Template {
        id: "sequelize",
        title: "JavaScript",
        language: "javascript",
        when: "",
        code: &[r#"
import { Sequelize } from "sequelize";

// One pool for the whole process, never one per request.
export const sequelize = new Sequelize(process.env.DATABASE_URL, {
  pool: {
    max: «cap»,
    min: «min_idle|0»,
    idle: «idle_time:ms»,
    acquire: «timeout:ms»,
«?release»    maxUses: 1, // Closes each connection as it is released, before Lambda freezes.
  },
  dialectOptions: {
«!mysql»    connectionTimeoutMillis: «connect_timeout:ms»,
«?mysql»    connectTimeout: «connect_timeout:ms»,
«?rds_proxy»«!mysql»    clientMinMessages: "ignore",
  },
«?rds_proxy»«!mysql»  keepDefaultTimezone: true,
});
«?query_timeout»
«?query_timeout»// A query that gets no answer closes its connection, which frees its place.
«?query_timeout»sequelize.addHook("beforeQuery", (_, query) => {
«?query_timeout»«!mysql»  const socket = query.connection.connection.stream;
«?query_timeout»«?mysql»  const socket = query.connection.stream;
  query.timer = setTimeout(() => socket.destroy(new Error("The query timed out")), «query_timeout:ms»);
«?query_timeout»});
«?query_timeout»sequelize.addHook("afterQuery", (_, query) => clearTimeout(query.timer));"#],
        note: &["
«!release»Sequelize has no lifetime: a busy connection stays on a former primary until you restart.
«?rds_proxy»«!mysql»Sessions now keep the database's time zone, so check that SHOW timezone gives UTC.
«!release»With replication, the writer and the readers each get a pool of this size.
«!release»To confirm it under load, log sequelize.connectionManager.pool.waiting, which should stay near 0.
«?release»Await every query before you respond; for several queries on one connection, use a transaction.", LONG_QUERIES],
        ..Template::POOL
    },
    Template {
        code: &[
            shutdown::NODE_START,
            "  server.close(() => sequelize.close());",
            shutdown::NODE_END,
        ],
        ..shutdown::NODE
    },
    Template {
        code: &[
            node_pg::PROM_CLIENT,
            r#"
const { pool } = sequelize.connectionManager;
gauge("db_pool_open", "Connections open", () => pool.size);
gauge("db_pool_in_use", "Connections in use", () => pool.using);
gauge("db_pool_waiting", "Callers waiting", () => pool.waiting);
sequelize.addHook("afterConnect", () => opened.inc());"#,
        ],
        note: &["With replication, read pool.write and pool.read. Scrape each process on its own."],
        ..node_pg::EXPORTER
    },
];
