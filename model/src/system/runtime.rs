//! What a service runs on: long-lived servers, or functions that freeze between requests.

use crate::base::Seconds;
use crate::library::HttpServer;

#[derive(Clone, Debug)]
pub enum Runtime {
    Servers(Servers),
    Functions(Functions),
}

#[derive(Clone, Debug)]
pub struct Servers {
    pub platform: ServerPlatform,
    /// Those that carry the traffic, and the most that autoscaling may start.
    pub replicas: u32,
    pub max_replicas: u32,
    /// Each process has a pool of its own.
    pub processes: u32,
    pub threads: Option<u32>,
    /// Without a pool. They share one queue of requests, so they count above as one process's threads.
    pub workers: Option<Workers>,
    /// The busiest replica's traffic, as a multiple of an even share.
    pub imbalance: f64,
    /// What the platform lets one replica open, whatever the database allows.
    pub connection_limit_per_replica: Option<u32>,
    pub max_surge: Option<Portion>,
    pub max_unavailable: Option<Portion>,
    pub startup_time: Option<Seconds>,
    pub pre_stop: Option<Seconds>,
    pub drain_time: Option<Seconds>,
    pub grace_period: Option<Seconds>,
    pub pool_close: Option<PoolClose>,
    pub http_server: HttpServer,
    pub spring_boot: Option<SpringBoot>,
}

/// The processes of one replica, of which each thread keeps a connection.
#[derive(Clone, Copy, Debug)]
pub struct Workers {
    pub count: u32,
    pub threads_each: u32,
}

/// AWS Lambda: each environment serves one request at a time.
#[derive(Clone, Debug)]
pub struct Functions {
    /// The function's reserved concurrency, or else the account's limit.
    pub concurrency: u32,
    pub is_concurrency_given: bool,
    /// How long an unused environment stays frozen.
    pub warm_time: Seconds,
    pub todays_strategy: Strategy,
}

/// Replicas, as a count or a percentage of the fleet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Portion {
    Count(u32),
    Percent(u32),
}

choices! {
    ServerPlatform {
        Kubernetes = "kubernetes", "Kubernetes";
        Ecs = "ecs", "Amazon ECS";
        CloudRun = "cloud-run", "Cloud Run";
        Static = "static", "Static hosts";
    }
    PoolClose {
        AfterDrain = "after-drain", "After requests drain";
        OnSignal = "on-signal", "On SIGTERM";
        Never = "never", "Never";
        EachRequest = "each-request", "After each request (Lambda)";
    }
    SpringBoot {
        V2_7 = "2.7", "2.3 to 2.7";
        V3_0 = "3.0", "3.0";
        V3_1 = "3.1", "3.1";
        V3_2 = "3.2", "3.2";
        V3_3 = "3.3", "3.3";
        V3_4 = "3.4", "3.4";
        V3_5 = "3.5", "3.5";
        V4_0 = "4.0", "4.0 or later";
    }
}

contract! {
    /// What a function does with its connections.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum Strategy {
        NeverClose,
        CloseOnSigterm,
        ReleaseEachRequest,
    }
}

/// Cloud Run's default concurrency, in requests per instance.
const CLOUD_RUN_REQUESTS: u32 = 80;

impl Runtime {
    pub fn servers(&self) -> Option<&Servers> {
        match self {
            Runtime::Servers(servers) => Some(servers),
            Runtime::Functions(_) => None,
        }
    }

    pub fn functions(&self) -> Option<&Functions> {
        match self {
            Runtime::Servers(_) => None,
            Runtime::Functions(functions) => Some(functions),
        }
    }

    /// The most requests that one pool's process is known to run at once.
    pub fn threads(&self) -> Option<u32> {
        self.servers().map_or(Some(1), |servers| servers.threads)
    }

    /// Whether the pool's timers run between requests.
    pub fn runs_timers(&self) -> bool {
        self.servers().is_some()
    }
}

impl Servers {
    /// The most requests that a process is likely to run at once. Unlike `threads`, this can rest
    /// on a platform's default, so it may slow a forecast but never shrinks a budget.
    pub fn requests_at_once(&self) -> Option<u32> {
        let by_platform = (self.platform == ServerPlatform::CloudRun)
            .then(|| CLOUD_RUN_REQUESTS.div_ceil(self.processes));
        self.threads.or(by_platform)
    }

    pub fn is_shutdown_described(&self) -> bool {
        self.pre_stop.or(self.drain_time).or(self.grace_period).is_some()
            || self.pool_close.is_some()
            || self.stops_without_draining()
    }

    /// Before 3.4, Spring Boot stops its server at once unless told otherwise.
    pub fn stops_without_draining(&self) -> bool {
        self.spring_boot.is_some_and(|version| version < SpringBoot::V3_4)
            && self.pool_close.is_none()
    }
}

impl Portion {
    /// The least whole percentage of a fleet that, rounded down as on ECS, allows so many tasks.
    pub(crate) fn least_percent(tasks: u32, fleet: u32) -> u32 {
        (100 * tasks).div_ceil(fleet)
    }
}

impl std::fmt::Display for Portion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Portion::Count(count) => write!(f, "{count}"),
            Portion::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl Strategy {
    pub const ALL: [Self; 3] = [Self::NeverClose, Self::CloseOnSigterm, Self::ReleaseEachRequest];

    pub fn label(self) -> &'static str {
        match self {
            Strategy::NeverClose => "Never close",
            Strategy::CloseOnSigterm => "Close on SIGTERM",
            Strategy::ReleaseEachRequest => "Release after each request",
        }
    }

    pub fn releases(self) -> bool {
        self == Strategy::ReleaseEachRequest
    }
}
