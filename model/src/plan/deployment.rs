//! Advice beyond the pool: shutdown, rollout, Lambda and the proxy.

use super::{Forecast, Strategy, StrategyOutcome};

contract! {
    /// Whole seconds that agree with each other: the drain and the close end inside the grace period.
    pub struct ShutdownAdvice {
        /// The preStop sleep, or on ECS the deregistration delay. 0 on other platforms.
        pub pre_stop_s: u32,
        /// How long the server waits for requests in flight.
        pub drain_s: u32,
        pub grace_period_s: u32,
        /// Requests that today's shutdown fails in one rollout. Null if that is unknown.
        pub failed_per_rollout: Option<f64>,
        /// Replicas that hold connections at a rollout's worst moment.
        pub peak_replicas: u32,
    }

    /// The rollout that the budget relies on, in replicas at `max_replicas`.
    pub struct RolloutAdvice {
        pub max_surge: u32,
        pub max_unavailable: u32,
        /// Waves must be at least this far apart: `minReadySeconds` guarantees it.
        pub wave_s: u32,
    }

    pub struct LambdaAdvice {
        pub strategy: Strategy,
        pub reserved_concurrency: u32,
        /// Environments that the traffic's peak starts. Null without traffic.
        pub environments: Option<u32>,
        /// Empty without traffic.
        pub strategies: Vec<StrategyOutcome>,
    }

    pub struct ProxyAdvice {
        pub recommended: ProxyOutcome,
        /// Null unless `proxy_pool` is given.
        pub current: Option<ProxyOutcome>,
    }

    pub struct ProxyOutcome {
        pub settings: ProxySettings,
        /// The most that the proxy opens to the database, over all its pools and processes.
        pub database_connections: u64,
        /// The wait inside the proxy, which comes on top of the pool's own.
        pub forecast: Option<Forecast>,
    }

    pub struct ProxySettings {
        /// Server connections of one pool of one process.
        pub pool_size: u32,
        /// Clients of one process. Null where nothing limits them.
        pub max_clients: Option<u32>,
        /// For RDS Proxy: the pool size, and its idle part, as percentages of the database's limit.
        pub connections_percent: u32,
        pub idle_connections_percent: u32,
        pub borrow_timeout_s: f64,
        /// 0 is off.
        pub idle_client_timeout_s: f64,
        pub server_lifetime_s: f64,
    }
}
