//! What a scenario describes, typed and nested: databases, proxies, and the services that use them.

mod database;
pub mod presets;
mod proxy;
mod runtime;
mod service;
mod traffic;

pub use database::Database;
pub use proxy::{Proxy, ProxyKind, ProxyMode};
pub use runtime::*;
pub use service::*;
pub use traffic::{Burst, Traffic, TrafficShape};

/// Services and proxies point into these lists by position.
#[derive(Clone, Debug)]
pub struct System {
    pub databases: Vec<Database>,
    pub proxies: Vec<Proxy>,
    /// At least one. A service with several pools has an entry for each.
    pub services: Vec<Service>,
}

impl System {
    pub fn database_of(&self, service: &Service) -> &Database {
        &self.databases[service.pool.database]
    }

    pub fn proxy_of(&self, service: &Service) -> Option<&Proxy> {
        service.pool.proxy.map(|proxy| &self.proxies[proxy])
    }
}
