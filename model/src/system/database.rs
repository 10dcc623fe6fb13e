//! A database server, or several alike that share the reads.

use super::presets::DatabasePreset;
use crate::base::Seconds;
use crate::library::Engine;

#[derive(Clone, Debug)]
pub struct Database {
    /// `None` for the one that the scenario's shared keys describe.
    pub name: Option<String>,
    pub engine: Engine,
    pub preset: Option<&'static DatabasePreset>,
    /// Like the slots and cores below, of one server.
    pub connection_limit: u32,
    pub is_limit_known: bool,
    pub reserved_slots: u32,
    pub slots_used_by_others: u32,
    pub cores: Option<f64>,
    pub connect_cpu_time: Option<Seconds>,
    /// Read replicas over which connections spread evenly; 1 for a lone server.
    pub servers: u32,
}

impl Database {
    pub fn usable_slots_per_server(&self) -> u32 {
        self.connection_limit.saturating_sub(self.reserved_slots + self.slots_used_by_others)
    }

    pub fn usable_slots(&self) -> u32 {
        self.usable_slots_per_server() * self.servers
    }

    /// A bad day loses one of several servers.
    pub fn servers_on_a_bad_day(&self) -> u32 {
        (self.servers - 1).max(1)
    }

    pub fn usable_slots_on_a_bad_day(&self) -> u32 {
        self.usable_slots_per_server() * self.servers_on_a_bad_day()
    }

    pub fn all_cores(&self) -> Option<f64> {
        Some(self.cores? * f64::from(self.servers))
    }
}
