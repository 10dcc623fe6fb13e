//! Prisma 7, which has no pool of its own: its adapters use pg-pool, or mariadb's pool on MySQL.

use super::node_pg::{self, NODE_PG};
use super::*;

pub static PRISMA: Library = Library {
    id: LibraryId::Prisma,
    name: "Prisma 7",
    engine: None,
    variant: |engine, _| (engine == Engine::MySql).then_some(&PRISMA_ON_MYSQL),
    templates: TEMPLATES,
    ..NODE_PG
};

static PRISMA_ON_MYSQL: Library = Library {
    id: LibraryId::Prisma,
    name: "Prisma 7",
    engine: Some(Engine::MySql),
    mechanics: Mechanics {
        reuse: ReuseOrder::LongestIdle,
        connector: Connector::Opener { pauses: false },
        minimum: Minimum::Idle,
        expiry: Expiry { on_acquire: false, on_return: false, while_idle: IdleExpiry::Never },
        reaper: Reaper::Every(0.5),
        connect_retry: Some(ConnectRetry::doubling(0.5, 0.5)),
        validation: Some(Validation { after_idle: 0.5, limit: ValidationLimit::Own(PING_TIMEOUT) }),
        ..NODE_PG.mechanics
    },
    names: SettingNames {
        max_open: "connectionLimit",
        max_idle: None,
        min_idle: Some("minimumIdle"),
        max_idle_time: Some("idleTimeout"),
        max_lifetime: None,
        acquire_timeout: Some("acquireTimeout"),
        query_timeout: Some("socketTimeout"),
        keepalive: None,
    },
    defaults: Settings {
        max_open: Some(10),
        max_idle_time_s: Some(1800.0),
        acquire_timeout_s: Some(10.0),
        ..Settings::OFF
    },
    effective: |settings| {
        // Before 3.5, mariadb connects only to keep its minimum, so with 0 it never connects.
        let min_idle = settings.min_idle.or(settings.max_open).map(|count| count.max(1));
        PRISMA_ON_MYSQL.names.keep(Settings { min_idle, ..settings })
    },
    on_lambda: OnLambda::released_by("$disconnect()"),
    metrics: Metrics { open: None, in_use: None, ..Metrics::EXPORTED },
    pinning: |_| {
        Some(Pinning {
            cause: "Prisma's mariadb adapter prepares its statements",
            cure: None,
            is_by_statements: true,
        })
    },
    templates: MYSQL_TEMPLATES,
    ..NODE_PG
};

/// mariadb's default.
const PING_TIMEOUT: Seconds = 0.25;

static TEMPLATES: &[Template] = &[
    Template {
        id: "prisma",
        title: "Prisma 7",
        language: "typescript",
        when: "",
        code: &[
            r#"
import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import { PrismaClient } from "./generated/prisma/client";"#,
            node_pg::POOL,
            "

const adapter = new PrismaPg(pool, { disposeExternalPool: true });",
            CLIENT,
        ],
        note: &[node_pg::NOTE, LONG_QUERIES],
        ..Template::POOL
    },
    VERSION_6,
    SHUTDOWN,
    node_pg::EXPORTER,
];

static MYSQL_TEMPLATES: &[Template] = &[
    Template {
        id: "prisma",
        title: "Prisma 7",
        language: "typescript",
        when: "",
        code: &[r#"
import { PrismaMariaDb } from "@prisma/adapter-mariadb";
import { PrismaClient } from "./generated/prisma/client";

// One client for the whole process, never one per request.
const adapter = new PrismaMariaDb({
  host: process.env.DB_HOST,
  port: Number(process.env.DB_PORT ?? 3306),
  user: process.env.DB_USER,
  password: process.env.DB_PASSWORD,
  database: process.env.DB_NAME,
  connectionLimit: «cap»,
  minimumIdle: «min_idle», // With 0, mariadb 3.4 never connects.
  idleTimeout: «idle_time|0», // seconds
  acquireTimeout: «timeout:ms|86400000»,
  connectTimeout: «connect_timeout:ms»,
  socketTimeout: «query_timeout:ms»,
  keepAliveDelay: «tcp_keepalive:ms»,
});"#, CLIENT, "
«?release»
«?release»// Run each request in this, so that its connection closes before Lambda freezes.
«?release»export const released = <T>(work: () => Promise<T>) => work().finally(() => prisma.$disconnect());"],
        note: &["
On MySQL, Prisma uses the mariadb driver's pool, which has no lifetime.
The socket timeout also closes a connection that is idle that long, and the pool then replaces it.
To confirm it under load, count this user's rows in SHOW PROCESSLIST.", LONG_QUERIES],
        ..Template::POOL
    },
    VERSION_6,
    SHUTDOWN,
];

const SHUTDOWN: Template = Template {
    code: &[
        shutdown::NODE_START,
        "  server.close(() => prisma.$disconnect());",
        shutdown::NODE_END,
    ],
    ..shutdown::NODE
};

const CLIENT: &str = "
«!timeout»export const prisma = new PrismaClient({ adapter });
export const prisma = new PrismaClient({ adapter, transactionOptions: { maxWait: «timeout:ms» } });";

const VERSION_6: Template = Template {
    id: "prisma-6-url",
    title: "Prisma 6 URL",
    language: "sh",
    code: &["
«!mysql»DATABASE_URL='postgresql://USER@HOST/DATABASE?connection_limit=«cap»&pool_timeout=«timeout:s|0»&connect_timeout=«connect_timeout:s»&socket_timeout=«query_timeout:s»&max_idle_connection_lifetime=«idle_time|0»&max_connection_lifetime=«lifetime|0»'
«?mysql»DATABASE_URL='mysql://USER@HOST/DATABASE?connection_limit=«cap»&pool_timeout=«timeout:s|0»&connect_timeout=«connect_timeout:s»&socket_timeout=«query_timeout:s»&max_idle_connection_lifetime=«idle_time|0»'"],
    note: &["
Only for Prisma 6 and earlier without an adapter; Prisma 7 ignores these parameters.
Its timeouts are whole seconds, rounded up.
That pool checks the idle time only on an acquire, so it does not shrink as forecast."],
    ..Template::POOL
};
