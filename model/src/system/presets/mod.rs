//! Databases and network hops that people know by name.
//!
//! Links hold the ids and leave the values out, so an id stays for ever.

mod databases;
mod hops;

pub use hops::HOPS;

use std::sync::LazyLock;

use crate::base::{Choice, Seconds};
use crate::library::Engine;

#[derive(Clone, Copy, Debug)]
pub struct DatabasePreset {
    pub id: &'static str,
    pub label: &'static str,
    pub engine: Engine,
    pub max_connections: u32,
    /// The limit is worked out or reported second-hand, not stated by the vendor.
    pub is_estimate: bool,
    pub reserved: u32,
    pub cores: Option<f64>,
    /// When the server itself closes an idle connection.
    pub idle_cutoff: Option<Seconds>,
    /// How long the first connect can take, where the database pauses while unused.
    pub wake_time: Option<Seconds>,
    pub vendor: Vendor,
    /// The same for the sizes of one product and class.
    pub family: &'static str,
    pub source: &'static str,
}

/// Who runs the database, where that changes the advice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Aws,
    GoogleCloud,
    Other,
}

/// Something between the pool and the database that drops idle connections.
#[derive(Debug)]
pub struct Hop {
    pub id: &'static str,
    pub label: &'static str,
    pub idle_cutoff: Seconds,
    /// It counts packets, so TCP keepalive holds a connection open. A proxy sees only queries.
    pub heeds_tcp_keepalive: bool,
    pub source: &'static str,
}

/// Built on first use: families of sizes are far smaller to download than their rows.
pub static DATABASES: LazyLock<Vec<DatabasePreset>> = LazyLock::new(databases::all);

pub fn database(id: &str) -> Option<&'static DatabasePreset> {
    DATABASES.iter().find(|database| database.id == id)
}

pub fn database_choices() -> Vec<Choice> {
    DATABASES.iter().map(|database| Choice { id: database.id, label: database.label }).collect()
}

pub fn hop(id: &str) -> Option<&'static Hop> {
    HOPS.iter().find(|hop| hop.id == id)
}

pub fn hop_choices() -> Vec<Choice> {
    HOPS.iter().map(|hop| Choice { id: hop.id, label: hop.label }).collect()
}

/// The query that gives a database's true connection limit.
pub fn limit_query(engine: Engine) -> &'static str {
    match engine {
        Engine::Postgres => "SHOW max_connections",
        Engine::MySql => "SELECT @@max_connections",
    }
}
