//! The table of fields. It drives the form, links, flags, errors, the API schema and the reference.

use super::Inputs;
use super::choices::*;
use super::field::{Field, Group, Shown, Unset};
use super::value::{FromValue, Kind, MAX_RPS, Value};
use crate::base::Seconds;
use crate::library::{self, Engine, HikariVersion, HttpServer, Library};
use crate::system::presets::{self, DatabasePreset, Hop};
use crate::system::{PoolClose, Portion, ProxyMode, SpringBoot};
use Kind::{Choice, Count, Duration, Name, Number, Rates, Share};
use Shown::{Always, First, Setting, When};
use Unset::{Derived, Is, Means};

pub const MAX_CORES: f64 = 4096.0;

const MINUTE: Seconds = 60.0;
const HOUR: Seconds = 3600.0;
const YEAR: Seconds = 365.0 * 24.0 * HOUR;

const BURSTY: Shown = When("shape", &["bursts", "spike"]);
const CUSTOM: Shown = When("shape", &["custom"]);
const LAMBDA: Shown = When("platform", &["lambda"]);
const SERVERS: Shown = When("platform", &["kubernetes", "ecs", "cloud-run", "static"]);
const STOPPABLE: Shown = When("platform", &["kubernetes", "ecs", "static"]);
const ROLLING: Shown = When("platform", &["kubernetes", "ecs"]);
const PROXIED: Shown = When("proxy", &["pgbouncer", "rds-proxy"]);
const PGBOUNCER: Shown = When("proxy", &["pgbouncer"]);
const RDS_PROXY: Shown = When("proxy", &["rds-proxy"]);
const HIKARI: Shown = When("library", &["hikari"]);
const LIBRARY_DEFAULT: Unset = Means("the library's default");
const PLATFORM_DEFAULT: Unset = Means("the platform's default");

macro_rules! fields {
    ($($group:ident { $($key:ident: $type:ty = $kind:expr, $unset:expr, $shown:expr, $label:literal, $help:literal;)* })*) => {
        pub static FIELDS: &[Field] = &[$($(Field {
            key: stringify!($key),
            group: Group::$group,
            kind: $kind,
            unset: $unset,
            shown: $shown,
            label: $label,
            help: $help,
        },)*)*];

        /// One service's value for every field, with the defaults filled in.
        #[derive(Clone, Debug)]
        pub(super) struct Values {
            /// Its prefix, and the one that describes its database.
            pub name: Option<String>,
            pub database_prefix: Option<String>,
            /// The keys that the user gave, without prefixes, as links spell them.
            pub given: Inputs,
            // Some matter only through the defaults that they imply.
            $($(#[allow(dead_code)] pub $key: $type,)*)*
        }

        impl Values {
            pub fn new(
                name: Option<&str>,
                database_prefix: Option<&str>,
                given: Inputs,
                value: &dyn Fn(&str) -> Option<Value>,
            ) -> Self {
                Self {
                    name: name.map(str::to_owned),
                    database_prefix: database_prefix.map(str::to_owned),
                    given,
                    $($($key: FromValue::from_value(value(stringify!($key)))
                        .expect("bug: a field's type does not match its kind"),)*)*
                }
            }
        }
    };
}

fields! {
    Service {
        library: &'static Library = Choice(library::choices), Is("go"), First,
            "Pool library", "The pool that your code uses. A framework or ORM, such as Spring Boot or GORM, leads to the pool under it.";
        replicas: u32 = Count(1, 100_000), Is("1"), First,
            "Replicas", "Instances serving the traffic given here: kubectl get deployment, or the service's task count.";
        max_replicas: u32 = Count(1, 100_000), Derived("same as replicas"), SERVERS,
            "Most replicas", "The most that autoscaling may start: maxReplicas of the autoscaler.";
        processes: u32 = Count(1, 1024), Is("1"), SERVERS,
            "Processes per replica", "Each worker process has a pool of its own: Puma or Gunicorn workers, Node cluster workers. For PHP-FPM, pm.max_children.";
        threads: Option<u32> = Count(0, 1_000_000), Means("no limit; 1 without a pool"), SERVERS,
            "Threads per process", "The most requests that one process works on at once: RAILS_MAX_THREADS, server.tomcat.threads.max.";
        extra_connections: u32 = Count(0, 100_000), Is("0"), Always,
            "Other connections per replica", "Opened outside this pool: job queues, LISTEN, health checks, a second pool.";
        pool_of: Option<String> = Name, Means("a service of its own"), Always,
            "Second pool of", "The service whose processes also have this pool, such as its reader. It shares that service's replicas, threads and platform.";
    }
    Database {
        database: Option<&'static DatabasePreset> = Choice(presets::database_choices), Means("none"), First,
            "Database", "A preset fills the limit, the reserved slots and the cores. What you type wins.";
        max_connections: u32 = Count(1, 1_000_000), Is("100"), First,
            "Connection limit", "SHOW max_connections in PostgreSQL; SELECT @@max_connections in MySQL.";
        reserved: u32 = Count(0, 1_000_000), Derived("3, or 0 on MySQL"), Always,
            "Reserved slots", "Kept for administrators: superuser_reserved_connections plus reserved_connections.";
        other_connections: u32 = Count(0, 1_000_000), Is("0"), Always,
            "Slots used by others", "Other services, dashboards and people: count them in pg_stat_activity or SHOW PROCESSLIST.";
        db_cores: Option<f64> = Number(0.01, MAX_CORES), Means("not modelled"), Always,
            "Database cores", "The database's vCPUs. With its CPU use, they show where a larger pool stops helping.";
        db_cpu_percent: Option<f64> = Number(0.1, 100.0), Means("not modelled"), Always,
            "Database CPU, %", "As its dashboard shows it at the requests per second given here: CPUUtilization on RDS.";
        connect_cpu_time: Option<Seconds> = Duration(0.0, 10.0), Means("not modelled"), Always,
            "Database CPU per login", "What one connect costs the database, with TLS and SCRAM. It matters when a fleet reconnects at once.";
        engine: Engine = Choice(Engine::choices), Is("postgres"), Always,
            "Engine", "Chooses the driver in the config to copy.";
        read_replicas: u32 = Count(1, 100), Is("1"), Always,
            "Read replicas", "Servers of this kind over which a reader's connections spread. A bad day loses one.";
        db_name: Option<String> = Name, Means("none"), Always,
            "Database name", "Puts a pool on another database than the shared one. Pools that give the same name share it.";
    }
    Holds {
        latency_p50: Seconds = Duration(1e-6, HOUR), Is("5ms"), First,
            "Hold time, median", "How long one acquire keeps its connection. In a transaction or across a remote call, that is much longer than a query.";
        latency_p99: Seconds = Duration(1e-6, 24.0 * HOUR), Derived("5 × the median"), First,
            "Hold time, p99", "From the same histogram or trace as the median. Holds are lognormal through the two.";
        slow_share: f64 = Share, Is("0"), Always,
            "Share of slow holders", "Acquires that hold far longer than the rest, such as reports and exports: 0.005 or 0.5%.";
        slow_time: Option<Seconds> = Duration(1e-6, 24.0 * HOUR), Means("none"), Always,
            "Slow hold time", "How long each slow holder keeps its connection: see the slow query log.";
        queries: u32 = Count(1, 10_000), Is("1"), Always,
            "Acquires per request", "Made one after another. A transaction is one acquire, however many statements it has.";
        fanout: u32 = Count(1, 1000), Is("1"), Always,
            "Acquires at the same instant", "Queries that a request starts together: an errgroup, Promise.all.";
        nested: u32 = Count(1, 16), Is("1"), Always,
            "Connections held at once", "2 if code acquires a connection while it holds one: a query inside a rows loop, REQUIRES_NEW.";
        request_time: Option<Seconds> = Duration(1e-6, 24.0 * HOUR), Means("its holds alone"), Always,
            "Request time", "How long a request runs in all, on average: the Duration metric on Lambda.";
        db_cpu_time: Option<Seconds> = Duration(0.0, HOUR), Means("not modelled"), Always,
            "Database CPU per hold", "The database's busy cores divided by acquires per second.";
        connect_time: Seconds = Duration(0.0, 5.0 * MINUTE), Is("10ms"), Always,
            "Time to connect", "Opening one connection, TLS and login included: time psql -c '' from a replica.";
        dial_pause: Seconds = Duration(0.0, MINUTE), Is("30ms"), HIKARI,
            "Pause after each connect", "HikariCP waits 30ms after opening a connection from version 5.1, and 0 before that.";
        hikari_version: Option<HikariVersion> = Choice(HikariVersion::choices), Means("the worst of all"), HIKARI,
            "HikariCP version", "From 6.3 it pings idle connections by default, and spreads their lifetimes. A Spring Boot version implies it.";
    }
    Traffic {
        rps: Option<f64> = Number(0.0001, MAX_RPS), Means("no forecast"), First,
            "Requests per second", "For the whole service. With bursts or a spike, the rate outside them; with a curve, its peak.";
        shape: Shape = Choice(Shape::choices), Is("steady"), First,
            "Traffic shape", "Look at a day of the request rate, at the finest step that your dashboard has.";
        burst_factor: f64 = Number(1.0, 1_000_000.0), Is("3"), BURSTY,
            "Burst factor", "The rate in a burst, as a multiple of the rate outside it.";
        burst_length: Seconds = Duration(0.001, 24.0 * HOUR), Is("10s"), BURSTY,
            "Burst length", "How long the higher rate lasts.";
        burst_every: Seconds = Duration(0.001, 31.0 * 24.0 * HOUR), Derived("6 × the length"), When("shape", &["bursts"]),
            "Burst every", "From the start of one burst to the start of the next.";
        traffic: Option<Vec<f64>> = Rates, Means("none"), CUSTOM,
            "Traffic series", "Requests per second at equal steps, from a dashboard's export. Requests per second, if given, rescales its peak.";
        traffic_step: Seconds = Duration(0.001, YEAR), Is("5m"), CUSTOM,
            "Series step", "The time from one rate of the series to the next.";
        imbalance: f64 = Number(1.0, 100_000.0), Is("1"), SERVERS,
            "Imbalance", "The busiest replica's traffic, as a multiple of an even share. Long-lived gRPC connections often make it 1.5 or more.";
    }
    Today {
        max_open: Option<u32> = Count(0, 1_000_000), LIBRARY_DEFAULT, Setting,
            "Pool size", "The most connections that one pool may open today. 0 is unlimited.";
        max_idle: Option<u32> = Count(0, 1_000_000), LIBRARY_DEFAULT, Setting,
            "Max idle", "The most idle connections that it keeps. 0 keeps none.";
        min_idle: Option<u32> = Count(0, 1_000_000), LIBRARY_DEFAULT, Setting,
            "Minimum", "The connections that it keeps however quiet it is.";
        max_idle_time: Option<Seconds> = Duration(0.0, YEAR), LIBRARY_DEFAULT, Setting,
            "Idle time", "How long an unused connection stays open. 0 is for ever.";
        max_lifetime: Option<Seconds> = Duration(0.0, YEAR), LIBRARY_DEFAULT, Setting,
            "Lifetime", "The age at which a connection is replaced. 0 is never.";
        acquire_timeout: Option<Seconds> = Duration(0.0, YEAR), LIBRARY_DEFAULT, Setting,
            "Acquire timeout", "How long a caller waits for a connection. 0 is for ever.";
        query_timeout: Option<Seconds> = Duration(0.0, YEAR), LIBRARY_DEFAULT, Setting,
            "Query timeout", "The driver's own limit on a silent socket, after which it closes the connection. 0 is none.";
        keepalive: Option<Seconds> = Duration(0.0, YEAR), LIBRARY_DEFAULT, Setting,
            "Keepalive", "How often the pool pings an idle connection. 0 is never.";
    }
    Goals {
        wait_target: Seconds = Duration(0.0, MINUTE), Is("20ms"), Always,
            "Wait target", "99% of acquires should get a connection within this. Take it from your latency objective.";
        headroom: f64 = Number(1.0, 100.0), Is("2"), Always,
            "Headroom", "The load on a bad day, as a multiple of the traffic given here.";
        failover_goal: Seconds = Duration(0.0, YEAR), Is("30m"), Always,
            "Failover goal", "The greatest age at which a connection may still be lent, so that none stays long on a former primary. 0 sets no goal.";
    }
    Callers {
        caller_timeout: Seconds = Duration(0.0, HOUR), Is("0"), Always,
            "Caller's timeout", "After which the client, gateway or mesh gives up on an attempt. 0 is for ever.";
        retries: u32 = Count(0, 10), Is("0"), Always,
            "Retries", "Further attempts that a caller makes after one fails or times out.";
        retry_backoff: Seconds = Duration(0.0, MINUTE), Is("100ms"), Always,
            "Retry back-off", "Before its first retry a caller pauses for a random time up to this, and twice as long before each next.";
        cancels: YesOrNo = Choice(YesOrNo::choices), Derived("yes for Go, pgx and sqlx, else no"), Always,
            "Cancels with its caller", "Whether the service stops working for a caller who has left. A cancelled query costs its connection.";
    }
    Drills {
        stall_length: Seconds = Duration(0.0, 10.0 * MINUTE), Is("3s"), Always,
            "Stall", "How long a lock or a checkpoint holds up every query.";
        slowdown_factor: f64 = Number(1.0, 1000.0), Is("5"), Always,
            "Slowdown factor", "How many times longer holds take in the slowdown.";
        slowdown_length: Seconds = Duration(0.0, 10.0 * MINUTE), Is("10s"), Always,
            "Slowdown length", "How long the slowdown lasts.";
        outage_length: Seconds = Duration(0.0, 10.0 * MINUTE), Is("30s"), Always,
            "Outage", "How long a restart or a failover refuses connections.";
    }
    Network {
        hop: Option<&'static Hop> = Choice(presets::hop_choices), Means("none"), Always,
            "On the path", "A load balancer, NAT gateway or mesh before the database. Of several, choose the one with the shortest limit.";
        idle_cutoff: Option<Seconds> = Duration(0.0, YEAR), Means("none"), Always,
            "Idle cut-off", "The shortest idle time at which anything on the path drops a connection, wait_timeout included.";
        age_cutoff: Option<Seconds> = Duration(0.0, YEAR), Means("none"), Always,
            "Age cut-off", "The shortest age at which anything on the path cuts a connection, busy or not.";
    }
    Platform {
        platform: Platform = Choice(Platform::choices), Is("kubernetes"), Always,
            "Platform", "Decides how far old and new replicas overlap in a deploy. Static hosts restart in place.";
        max_surge: Option<Portion> = Kind::Portion, PLATFORM_DEFAULT, ROLLING,
            "Max surge", "strategy.rollingUpdate.maxSurge. On ECS, maximumPercent less 100%.";
        max_unavailable: Option<Portion> = Kind::Portion, PLATFORM_DEFAULT, ROLLING,
            "Max unavailable", "strategy.rollingUpdate.maxUnavailable. On ECS, 100% less minimumHealthyPercent.";
        startup_time: Option<Seconds> = Duration(0.0, 24.0 * HOUR), Means("worst case"), ROLLING,
            "Start-up time", "The least time from creating a replica to its counting as available, minReadySeconds included.";
        pre_stop: Option<Seconds> = Duration(0.0, 24.0 * HOUR), Means("none; 5m on ECS"), STOPPABLE,
            "Pre-stop", "The preStop sleep before SIGTERM. On ECS, the target group's deregistration delay.";
        drain_time: Option<Seconds> = Duration(0.0, 24.0 * HOUR), Means("unknown"), SERVERS,
            "Drain time", "How long the slowest request in flight takes to finish after SIGTERM.";
        grace_period: Option<Seconds> = Duration(0.0, 24.0 * HOUR), PLATFORM_DEFAULT, STOPPABLE,
            "Grace period", "The time until SIGKILL: terminationGracePeriodSeconds, or stopTimeout on ECS.";
        pool_close: PoolClose = Choice(PoolClose::choices), Is("after-drain"), Always,
            "Pool is closed", "Where your shutdown code closes the pool. On Lambda it is never, unless given: SIGTERM needs an extension and a handler. Without a pool, each-request means that connections are not persistent.";
        http_server: HttpServer = Choice(HttpServer::choices), Derived("the library's usual one"), SERVERS,
            "HTTP server", "Decides what happens to a request that arrives during the drain.";
        spring_boot: Option<SpringBoot> = Choice(SpringBoot::choices), Means("unknown"), HIKARI,
            "Spring Boot version", "Shutdown is graceful by default from 3.4, and immediate before that.";
        cloud_sql_socket: YesOrNo = Choice(YesOrNo::choices), Derived("yes, unless there is a proxy or another vendor's preset"), When("platform", &["cloud-run"]),
            "Built-in Cloud SQL socket", "The socket under /cloudsql allows 100 connections an instance. A private IP, a connector or a sidecar has no such limit.";
        concurrency: u32 = Count(1, 1_000_000), Is("1000"), LAMBDA,
            "Concurrency limit", "The function's reserved concurrency, or else the account's limit.";
        warm_time: Seconds = Duration(0.0, 24.0 * HOUR), Is("7m"), LAMBDA,
            "Time kept warm", "How long an unused environment stays frozen. AWS does not say; others have measured 5 to 7 minutes.";
    }
    Proxy {
        proxy: ProxyChoice = Choice(ProxyChoice::choices), Is("none"), Always,
            "Proxy", "A connection pooler between the service and the database.";
        proxy_mode: ProxyMode = Choice(ProxyMode::choices), Is("transaction"), PGBOUNCER,
            "Pool mode", "pool_mode in pgbouncer.ini. If that line is missing, PgBouncer runs in session mode.";
        proxy_pool: Option<u32> = Count(1, 1_000_000), Means("recommend one"), PROXIED,
            "Proxy's server connections", "default_pool_size. On RDS Proxy, MaxConnectionsPercent of the connection limit.";
        proxy_clients: Option<u32> = Count(1, 10_000_000), Means("recommend one"), PROXIED,
            "Proxy's client limit", "max_client_conn of one PgBouncer process.";
        proxy_pairs: u32 = Count(1, 10_000), Is("1"), PGBOUNCER,
            "Database and user pairs", "PgBouncer keeps a full pool for each pair: count the rows of SHOW POOLS.";
        proxy_processes: u32 = Count(1, 10_000), Is("1"), PGBOUNCER,
            "PgBouncer processes", "Each has its own pools and limits. Count every replica and sidecar.";
        proxy_timeout: Seconds = Duration(0.0, 24.0 * HOUR), Is("2m"), PROXIED,
            "Proxy's borrow timeout", "query_wait_timeout, or ConnectionBorrowTimeout on RDS Proxy.";
        proxy_idle_timeout: Seconds = Duration(0.0, 24.0 * HOUR), Derived("30m on RDS Proxy, else 0"), PROXIED,
            "Proxy's idle client timeout", "client_idle_timeout, or IdleClientTimeout on RDS Proxy.";
        statements: Statements = Choice(Statements::choices), Is("plain"), RDS_PROXY,
            "Statements", "On MySQL, a prepared statement pins its client. Go's driver prepares every query with arguments unless interpolateParams=true.";
        pinned_share: f64 = Share, Derived("all in session mode, or where the library or its statements pin RDS Proxy; else 0"), PROXIED,
            "Share of clients pinned", "A pinned client keeps a server connection even when idle: DatabaseConnectionsCurrentlySessionPinned over ClientConnections.";
    }
}
