//! A connection pooler between services and a database.

use crate::base::Seconds;

choices! {
    ProxyKind {
        PgBouncer = "pgbouncer", "PgBouncer";
        Rds = "rds-proxy", "RDS Proxy";
    }
    ProxyMode {
        Transaction = "transaction", "Transaction";
        Session = "session", "Session";
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Proxy {
    pub kind: ProxyKind,
    pub database: usize,
    pub mode: ProxyMode,
    pub processes: u32,
    /// Pairs of database and user, each of which has a full pool in each process.
    pub pairs: u32,
    /// Server connections of one pool.
    pub todays_pool_size: Option<u32>,
    /// Of one process.
    pub max_clients: Option<u32>,
    /// 0 is for ever.
    pub borrow_timeout: Seconds,
    pub is_borrow_timeout_given: bool,
    /// 0 is off.
    pub idle_client_timeout: Seconds,
}

impl Proxy {
    /// The pools that all draw on the database.
    pub fn pools(&self) -> u32 {
        self.processes * self.pairs
    }

    /// RDS Proxy has no such limit.
    pub fn is_client_limit_unknown(&self) -> bool {
        self.kind == ProxyKind::PgBouncer && self.max_clients.is_none()
    }

    /// Over all processes.
    pub fn client_limit(&self) -> Option<u32> {
        self.max_clients.map(|clients| clients.saturating_mul(self.processes))
    }

    /// The age at which it cuts a client, busy or not.
    pub fn age_cutoff(&self) -> Option<Seconds> {
        (self.kind == ProxyKind::Rds).then_some(86_400.0)
    }
}
