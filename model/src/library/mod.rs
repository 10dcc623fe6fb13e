//! The pool libraries. Each has one file: its mechanics, defaults, valid settings and config.

mod go;
mod hikari;
mod mechanics;
mod mysql2;
mod node_pg;
mod npgsql;
mod pgx;
mod prisma;
mod psycopg;
mod rails;
mod sqlalchemy;
mod sqlx;

pub use mechanics::*;

use crate::Seconds;
use crate::config::{Form, Metrics};
use crate::plan::Settings;
use crate::scenario::{Choice, Engine, HttpServer};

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
}

impl std::fmt::Display for LibraryId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Debug)]
pub struct Library {
    pub id: LibraryId,
    pub name: &'static str,
    /// The only engine that it talks to, if it has just one.
    pub engine: Option<Engine>,
    pub http_server: HttpServer,
    pub mechanics: Mechanics,
    pub names: Names,
    pub defaults: Settings,
    /// What the library really runs with, after its silent corrections. Advice must pass unchanged.
    pub effective: fn(Settings) -> Settings,
    pub limits: Limits,
    /// A thread keeps its connection for a whole request, so the cap should equal the threads.
    pub connection_per_thread: bool,
    /// Closing the pool breaks connections that are in use.
    pub close_aborts_borrowed: bool,
    /// By default it tests a connection that has been idle, so a dead one costs time and no error.
    pub checks_on_borrow: bool,
    /// What closes the connection after each request, on Lambda.
    pub release: &'static str,
    /// The lifetime's jitter under the advised config. `mechanics` has that of the defaults.
    pub advised_jitter: f64,
    /// The pool that it uses on MySQL, where that is another one.
    pub on_mysql: Option<&'static Library>,
    pub metrics: Metrics,
}

/// The library's own name for each setting, or `None` where it has no such setting.
#[derive(Clone, Copy, Debug)]
pub struct Names {
    pub max_open: &'static str,
    pub max_idle: Option<&'static str>,
    pub min_idle: Option<&'static str>,
    pub max_idle_time: Option<&'static str>,
    pub max_lifetime: Option<&'static str>,
    pub acquire_timeout: Option<&'static str>,
    pub keepalive: Option<&'static str>,
}

/// The shortest timers that a library honours. Advice is in whole seconds.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub idle_time: Seconds,
    pub lifetime: Seconds,
    pub keepalive: Seconds,
}

impl Library {
    /// The description that holds on an engine.
    pub fn on(&'static self, engine: Engine) -> &'static Self {
        self.on_mysql.filter(|_| engine == Engine::MySql).unwrap_or(self)
    }

    /// The config to paste, in the most usual form first. As a field, all that text would be in
    /// the page's first download.
    pub(crate) fn forms(&self, engine: Engine) -> &'static [Form] {
        match self.id {
            LibraryId::Go => go::FORMS,
            LibraryId::Hikari => hikari::FORMS,
            LibraryId::Pgx => pgx::FORMS,
            LibraryId::Sqlx => sqlx::FORMS,
            LibraryId::NodePg => node_pg::FORMS,
            LibraryId::SqlAlchemy => sqlalchemy::FORMS,
            LibraryId::Rails => rails::FORMS,
            LibraryId::Npgsql => npgsql::FORMS,
            LibraryId::Psycopg => psycopg::FORMS,
            LibraryId::Prisma if engine == Engine::MySql => prisma::MYSQL_FORMS,
            LibraryId::Prisma => prisma::FORMS,
            LibraryId::Mysql2 => mysql2::FORMS,
        }
    }

    /// The description of the version that pauses this long after a dial.
    pub fn pausing(&'static self, dial_pause: Seconds) -> &'static Self {
        if self.id == hikari::HIKARI.id && dial_pause == 0.0 { &hikari::EARLY_HIKARI } else { self }
    }
}

impl Limits {
    pub const ANY: Self = Self { idle_time: 1.0, lifetime: 1.0, keepalive: 1.0 };
}

impl Names {
    /// The name for a scenario's key.
    pub fn of(&self, key: &str) -> Option<&'static str> {
        match key {
            "max_open" => Some(self.max_open),
            "max_idle" => self.max_idle,
            "min_idle" => self.min_idle,
            "max_idle_time" => self.max_idle_time,
            "max_lifetime" => self.max_lifetime,
            "acquire_timeout" => self.acquire_timeout,
            "keepalive" => self.keepalive,
            _ => None,
        }
    }

    /// Drops the settings that the library lacks. Any pool can be made to keep nothing idle.
    fn keep(&self, settings: Settings) -> Settings {
        Settings {
            max_open: settings.max_open,
            max_idle: settings.max_idle.filter(|count| self.max_idle.is_some() || *count == 0),
            min_idle: self.min_idle.and(settings.min_idle),
            max_idle_time_s: self.max_idle_time.and(settings.max_idle_time_s),
            max_lifetime_s: self.max_lifetime.and(settings.max_lifetime_s),
            acquire_timeout_s: self.acquire_timeout.and(settings.acquire_timeout_s),
            keepalive_s: self.keepalive.and(settings.keepalive_s),
        }
        .within_cap()
    }
}

pub fn find(id: &str) -> Option<&'static Library> {
    LIBRARIES.iter().copied().find(|library| library.id.as_str() == id)
}

pub fn choices() -> Vec<Choice> {
    LIBRARIES
        .iter()
        .map(|library| Choice { id: library.id.as_str(), label: library.name })
        .collect()
}
