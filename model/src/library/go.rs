//! Go's `database/sql`, as of Go 1.26.

use super::*;

pub static GO: Library = Library {
    id: LibraryId::Go,
    name: "Go database/sql",
    engine: None,
    http_server: HttpServer::Go,
    variant: |_, _| None,
    mechanics: Mechanics {
        waiters: WaiterOrder::Random,
        reuse: ReuseOrder::Newest,
        connector: Connector::CallerThenOpener,
        minimum: Minimum::Floor,
        shrink: Shrink::EachIdle,
        expiry: Expiry { on_acquire: true, on_return: true, while_idle: IdleExpiry::ByReaper },
        reaper: Reaper::WhenDue(1.0),
        lifetime_jitter: 0.0,
        timeout_covers_connect: true,
        connect_retry: None,
        validation: None,
        notices_resets: true,
    },
    advised_mechanics: |mechanics, _| mechanics,
    names: SettingNames {
        max_open: "SetMaxOpenConns",
        max_idle: Some("SetMaxIdleConns"),
        min_idle: None,
        max_idle_time: Some("SetConnMaxIdleTime"),
        max_lifetime: Some("SetConnMaxLifetime"),
        acquire_timeout: Some("context.WithTimeout"),
        query_timeout: Some("context.WithTimeout, for the query"),
        keepalive: None,
    },
    defaults: Settings { max_idle: Some(2), ..Settings::OFF },
    default_pool_size: DefaultPoolSize::Fixed,
    effective: |settings| GO.names.keep(settings),
    shortest: ShortestTimers::ANY,
    connection_per_thread: false,
    close_aborts_borrowed: false,
    cancels_with_caller: true,
    on_lambda: OnLambda {
        release: "SetMaxIdleConns(0)",
        release_trap: Some(
            "Release with SetMaxIdleConns(0), never with db.Close(). A widely copied middleware closes the pool after each request, and every later query in that environment fails with \"sql: database is closed\".",
        ),
        closes_on_sigterm: true,
    },
    pinning: |engine| {
        (engine == Engine::MySql).then_some(Pinning {
            cause: "Go's MySQL driver prepares each query that has arguments",
            cure: Some("interpolateParams=true"),
            is_by_statements: true,
        })
    },
    metrics: Metrics {
        open: Some("go_sql_open_connections"),
        in_use: Some("go_sql_in_use_connections"),
        cap: Some("go_sql_max_open_connections"),
        wait_seconds: Some("go_sql_wait_duration_seconds_total"),
        turnover: &[
            "go_sql_max_idle_closed_total",
            "go_sql_max_idle_time_closed_total",
            "go_sql_max_lifetime_closed_total",
        ],
        setup: "Export the metrics with prometheus.MustRegister(collectors.NewDBStatsCollector(db, \"app\")).",
        ..Metrics::EXPORTED
    },
    templates: TEMPLATES,
};

static TEMPLATES: &[Template] = &[
    Template {
        id: "go-lambda",
        title: "Go and Gin on Lambda",
        language: "go",
        when: "«?lambda»",
        code: &[shutdown::GO_IMPORTS, SQL_IMPORT, "\n\n\t\"github.com/gin-gonic/gin\"", DRIVER, POOL, GIN_MAIN],
        note: &[r#"
For Lambda Web Adapter, with AWS_LWA_READINESS_CHECK_PATH=/healthz.
«?release»SetMaxIdleConns(0) closes each connection as it is returned, before the environment freezes; for several queries on one connection, take db.Conn or a transaction.
Do not copy the middleware that calls db.Close() after each request: every later query then fails with "sql: database is closed"."#, BEHIND_PROXY],
        ..Template::POOL
    },
    Template {
        id: "go",
        title: "Go",
        language: "go",
        when: "",
        code: &[r#"

package main

import (
	"context"
	"database/sql"
	"time"

"#, DRIVER, POOL],
        note: &["
«!release»To confirm it under load, log db.Stats() a minute apart: WaitDuration and MaxIdleClosed should barely grow, and InUse should stay under «cap».
«?release»To confirm it, check that db.Stats().OpenConnections is 0 after each request.
«?lambda»Never call db.Close() after a request: every later query would fail.", BEHIND_PROXY],
        ..Template::POOL
    },
    Template { code: &[shutdown::GO_IMPORTS, SQL_IMPORT, "\n\n", DRIVER, POOL, shutdown::GO_MAIN], ..shutdown::GO },
];

const SQL_IMPORT: &str = "\t\"database/sql\"";

const DRIVER: &str = r#"
«!mysql»	_ "github.com/lib/pq"
«?mysql»	_ "github.com/go-sql-driver/mysql"
)"#;

const POOL: &str = r#"

// Go has no acquire timeout. This deadline covers the wait for a connection and the query.
const dbTimeout = «deadline:go»

// openDB opens the one pool that the whole process shares. Call it once, never per request.
func openDB(dsn string) (*sql.DB, error) {
«!mysql»	db, err := sql.Open("postgres", dsn)
«?mysql»	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(«cap»)
	db.SetMaxIdleConns(«max_idle»)
	db.SetConnMaxIdleTime(«idle_time:go»)
	db.SetConnMaxLifetime(«lifetime:go»)
	return db, nil
}

// query shows how every query takes the deadline.
func query(ctx context.Context, db *sql.DB) error {
	ctx, cancel := context.WithTimeout(ctx, dbTimeout)
	defer cancel()
	var result any
	return db.QueryRowContext(ctx, "SELECT 1").Scan(&result)
}"#;

const GIN_MAIN: &str = r#"

func main() {
	db, err := openDB(os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	router := gin.Default()
	router.GET("/healthz", func(c *gin.Context) { c.Status(http.StatusOK) })
	// No handler or middleware may call db.Close(): the pool never opens again.
	router.GET("/", func(c *gin.Context) {
		if err := query(c.Request.Context(), db); err != nil {
			c.AbortWithError(http.StatusServiceUnavailable, err)
			return
		}
		c.String(http.StatusOK, "ok")
	})

	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	go func() { log.Fatal(router.Run(":" + cmp.Or(os.Getenv("PORT"), "8080"))) }()
	// Lambda signals only an environment that is idle, so there is nothing to drain.
	<-signalled.Done()
	db.Close()
}"#;

const BEHIND_PROXY: &str = "
«?pgbouncer_transaction»Behind PgBouncer, lib/pq needs binary_parameters=yes in the DSN.
«?rds_proxy»«?mysql»Add interpolateParams=true to the DSN, or each query with arguments pins its connection.";
