//! The pool libraries. Each has one file: its mechanics, defaults, valid settings and config.

mod asyncpg;
mod django;
mod generic;
mod go;
mod hikari;
mod knex;
mod metrics;
mod mysql2;
mod node_pg;
mod npgsql;
mod pgx;
mod php;
mod prisma;
mod psycopg;
mod rails;
mod sequelize;
mod shutdown;
mod sqlalchemy;
mod sqlx;
mod template;

pub use hikari::HikariVersion;
pub use metrics::Metrics;
pub use template::{Template, Topic};

use crate::base::{Choice, Seconds};
use crate::pool::*;
use template::LONG_QUERIES;

/// Declares the libraries: for each, its variant, its id in links and its description.
macro_rules! libraries {
    ($($variant:ident = $id:literal, $description:path;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum LibraryId { $($variant),* }

        pub static LIBRARIES: &[&Library] = &[$(&$description),*];

        impl LibraryId {
            /// As a link spells it.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $id),* }
            }

            pub fn library(self) -> &'static Library {
                match self { $(Self::$variant => &$description),* }
            }
        }
    };
}

libraries! {
    Go = "go", go::GO;
    Hikari = "hikari", hikari::HIKARI;
    Pgx = "pgx", pgx::PGX;
    Sqlx = "sqlx", sqlx::SQLX;
    NodePg = "node-pg", node_pg::NODE_PG;
    SqlAlchemy = "sqlalchemy", sqlalchemy::SQLALCHEMY;
    Rails = "rails", rails::RAILS;
    Npgsql = "npgsql", npgsql::NPGSQL;
    Psycopg = "psycopg", psycopg::PSYCOPG;
    Prisma = "prisma", prisma::PRISMA;
    Mysql2 = "mysql2", mysql2::MYSQL2;
    Django = "django", django::DJANGO;
    Php = "php", php::PHP;
    Knex = "knex", knex::KNEX;
    Sequelize = "sequelize", sequelize::SEQUELIZE;
    Asyncpg = "asyncpg", asyncpg::ASYNCPG;
    Generic = "generic", generic::GENERIC;
}

impl std::fmt::Display for LibraryId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

choices! {
    Engine {
        Postgres = "postgres", "PostgreSQL";
        MySql = "mysql", "MySQL or MariaDB";
    }
    HttpServer {
        Go = "go", "Go's http.Server";
        Tomcat = "tomcat", "Tomcat";
        Jetty = "jetty", "Jetty";
        ReactorNetty = "reactor-netty", "Reactor Netty";
        Undertow = "undertow", "Undertow";
        Other = "other", "Another server";
    }
}

#[derive(Debug)]
pub struct Library {
    pub id: LibraryId,
    pub name: &'static str,
    /// The only engine that it talks to, if it has just one.
    pub engine: Option<Engine>,
    pub http_server: HttpServer,
    /// Another description, where the engine or the version changes how the pool works.
    pub variant: fn(Engine, Option<HikariVersion>) -> Option<&'static Library>,
    /// With the library's defaults.
    pub mechanics: Mechanics,
    /// What the advised config changes in them.
    pub advised_mechanics: fn(Mechanics, &Settings) -> Mechanics,
    pub names: SettingNames,
    pub defaults: Settings,
    pub default_pool_size: DefaultPoolSize,
    /// What the library really runs with, after its silent corrections. Advice must pass unchanged.
    pub effective: fn(Settings) -> Settings,
    pub shortest: ShortestTimers,
    /// A thread keeps its connection for a whole request, so the pool size should equal the threads.
    pub connection_per_thread: bool,
    /// Closing the pool breaks connections that are in use.
    pub close_aborts_borrowed: bool,
    /// A request normally stops when its caller leaves, and takes its query with it.
    pub cancels_with_caller: bool,
    pub on_lambda: OnLambda,
    /// What pins its clients to RDS Proxy's connections, if anything does.
    pub pinning: fn(Engine) -> Option<Pinning>,
    pub metrics: Metrics,
    /// The config to paste, in the most usual form first.
    pub templates: &'static [Template],
}

/// The library's own name for each setting, or `None` where it has no such setting.
#[derive(Clone, Copy, Debug)]
pub struct SettingNames {
    pub max_open: &'static str,
    pub max_idle: Option<&'static str>,
    pub min_idle: Option<&'static str>,
    pub max_idle_time: Option<&'static str>,
    pub max_lifetime: Option<&'static str>,
    pub acquire_timeout: Option<&'static str>,
    pub query_timeout: Option<&'static str>,
    pub keepalive: Option<&'static str>,
}

/// The pool size where nobody sets one.
#[derive(Clone, Copy, Debug)]
pub enum DefaultPoolSize {
    /// That of the library's `defaults`.
    Fixed,
    /// It follows from another setting.
    Follows(SettingKey, fn(&Settings) -> Option<u32>),
    /// That of the `defaults`, or the machine's count of CPUs where that is more.
    CpuCount,
    /// Each thread keeps a connection of its own. `names.max_open` then names the count of workers.
    NoPool {
        /// What to know about keeping connections between requests.
        caveat: &'static str,
    },
}

/// The shortest timers that a library honours.
#[derive(Clone, Copy, Debug)]
pub struct ShortestTimers {
    pub idle_time: Seconds,
    pub lifetime: Seconds,
    pub keepalive: Seconds,
    pub acquire_timeout: Seconds,
}

#[derive(Clone, Copy, Debug)]
pub struct OnLambda {
    /// What closes the connection after each request.
    pub release: &'static str,
    /// A usual way to release that does harm.
    pub release_trap: Option<&'static str>,
    /// Its config registers an extension and a handler, without which no SIGTERM closes the pool.
    pub closes_on_sigterm: bool,
}

/// Something that the library sends, after which a proxy cannot share that client's connection.
#[derive(Clone, Copy, Debug)]
pub struct Pinning {
    /// To stand before "which pins every client".
    pub cause: &'static str,
    /// The setting that stops it, which the config has.
    pub cure: Option<&'static str>,
    /// It is prepared statements, so a service that sends only text is not pinned.
    pub is_by_statements: bool,
}

impl Library {
    /// The description that holds on an engine, and for a version.
    pub fn on(&'static self, engine: Engine, version: Option<HikariVersion>) -> &'static Self {
        (self.variant)(engine, version).unwrap_or(self)
    }

    pub fn has_pool(&self) -> bool {
        !matches!(self.default_pool_size, DefaultPoolSize::NoPool { .. })
    }

    /// `None` where it has no such setting.
    pub fn setting_name(&self, key: SettingKey) -> Option<&'static str> {
        self.names.of(key).filter(|_| self.has_pool() || key != SettingKey::MaxOpen)
    }

    /// The pool size where nobody sets one, given the other settings.
    pub fn pool_size_by_default(&self, others: &Settings) -> Option<u32> {
        match self.default_pool_size {
            DefaultPoolSize::Follows(_, size) => size(others),
            DefaultPoolSize::Fixed | DefaultPoolSize::CpuCount => self.defaults.max_open,
            DefaultPoolSize::NoPool { .. } => None,
        }
    }
}

impl ShortestTimers {
    pub const ANY: Self =
        Self { idle_time: 1.0, lifetime: 1.0, keepalive: 1.0, acquire_timeout: 0.1 };
}

impl OnLambda {
    const fn released_by(release: &'static str) -> Self {
        Self { release, release_trap: None, closes_on_sigterm: false }
    }
}

impl SettingNames {
    fn of(&self, key: SettingKey) -> Option<&'static str> {
        match key {
            SettingKey::MaxOpen => Some(self.max_open),
            SettingKey::MaxIdle => self.max_idle,
            SettingKey::MinIdle => self.min_idle,
            SettingKey::MaxIdleTime => self.max_idle_time,
            SettingKey::MaxLifetime => self.max_lifetime,
            SettingKey::AcquireTimeout => self.acquire_timeout,
            SettingKey::QueryTimeout => self.query_timeout,
            SettingKey::Keepalive => self.keepalive,
        }
    }

    /// Drops the settings that the library lacks.
    fn keep(&self, settings: Settings) -> Settings {
        Settings {
            max_open: settings.max_open,
            max_idle: self.max_idle.and(settings.max_idle),
            min_idle: self.min_idle.and(settings.min_idle),
            max_idle_time_s: self.max_idle_time.and(settings.max_idle_time_s),
            max_lifetime_s: self.max_lifetime.and(settings.max_lifetime_s),
            acquire_timeout_s: self.acquire_timeout.and(settings.acquire_timeout_s),
            query_timeout_s: self.query_timeout.and(settings.query_timeout_s),
            keepalive_s: self.keepalive.and(settings.keepalive_s),
        }
        .within_pool_size()
    }
}

pub fn find(id: &str) -> Option<&'static Library> {
    LIBRARIES.iter().copied().find(|library| library.id.as_str() == id)
}

pub fn choices() -> Vec<Choice> {
    let choice = |library: &&Library| Choice { id: library.id.as_str(), label: library.name };
    LIBRARIES.iter().map(choice).collect()
}
