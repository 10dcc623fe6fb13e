//! One replica's last seconds: pre-stop, SIGTERM, drain, close, SIGKILL.

use crate::base::{NEVER, Seconds};
use crate::sim::Workload;
use crate::system::{PoolClose, ServerPlatform, Servers, Service};

/// Long enough for load balancers and proxies to stop sending requests.
const PRE_STOP: Seconds = 10.0;
const USUAL_DRAIN: Seconds = 10.0;
/// Left after the drain for closing the pool and exiting: the least that is safe, and what is advised.
const LEAST_MARGIN: Seconds = 2.0;
const MARGIN: Seconds = 5.0;
/// No setting changes it.
const CLOUD_RUN_GRACE: Seconds = 10.0;
const FARGATE_LONGEST_GRACE: Seconds = 120.0;
const LONGEST_DEREGISTRATION_DELAY: Seconds = 3600.0;

#[derive(Clone, Copy, Debug)]
pub struct Shutdown {
    pub platform: ServerPlatform,
    pub pre_stop: Seconds,
    pub drain: Option<Seconds>,
    pub grace: Seconds,
    pub close: PoolClose,
}

impl Shutdown {
    pub fn today(servers: &Servers) -> Self {
        let Servers { platform, pre_stop, grace_period, .. } = *servers;
        let (pre_stop, grace) = match platform {
            ServerPlatform::Kubernetes => (pre_stop.unwrap_or(0.0), grace_period.unwrap_or(30.0)),
            ServerPlatform::Ecs => (
                pre_stop.unwrap_or(300.0).min(LONGEST_DEREGISTRATION_DELAY),
                grace_period.unwrap_or(30.0),
            ),
            ServerPlatform::CloudRun => (0.0, CLOUD_RUN_GRACE),
            // systemd's TimeoutStopSec.
            ServerPlatform::Static => (pre_stop.unwrap_or(0.0), grace_period.unwrap_or(90.0)),
        };
        let close = match servers.stops_without_draining() {
            true => PoolClose::OnSignal,
            false => servers.pool_close.unwrap_or(PoolClose::AfterDrain),
        };
        Self { platform, pre_stop, drain: servers.drain_time, grace, close }
    }

    pub fn recommended(service: &Service, servers: &Servers) -> Self {
        let today = Self::today(servers);
        let longest_grace = match servers.platform {
            ServerPlatform::CloudRun => today.grace,
            ServerPlatform::Ecs => today.grace.max(FARGATE_LONGEST_GRACE),
            _ => NEVER,
        };
        let pre_stop = match servers.platform {
            ServerPlatform::Kubernetes if today.pre_stop == 0.0 => PRE_STOP,
            _ => today.pre_stop.ceil(),
        };
        let requests = &service.requests;
        let slowest = 1.0 + 2.0 * (requests.longest_hold() + requests.duration.unwrap_or(0.0));
        let drain = today.drain.map_or(slowest.max(USUAL_DRAIN), |drain| drain + 1.0);
        let drain = drain.ceil().min(longest_grace.floor() - LEAST_MARGIN).max(1.0);
        let advised = Self { pre_stop, drain: Some(drain), close: PoolClose::AfterDrain, ..today };
        let needed = advised.pre_stop_in_grace() + drain;
        let grace =
            if today.grace >= needed + LEAST_MARGIN { today.grace } else { needed + MARGIN };
        Self { grace: grace.min(longest_grace).ceil(), ..advised }
    }

    /// Only Kubernetes starts the grace period before SIGTERM.
    pub fn pre_stop_in_grace(&self) -> Seconds {
        if self.platform == ServerPlatform::Kubernetes { self.pre_stop } else { 0.0 }
    }

    /// From the start of the pre-stop to SIGKILL.
    pub fn kill_time(&self) -> Seconds {
        self.pre_stop - self.pre_stop_in_grace() + self.grace
    }

    pub fn is_killed_early(&self) -> bool {
        self.pre_stop + self.drain.unwrap_or(0.0) >= self.kill_time()
    }

    /// How long a stopping replica keeps its connections. An open pool can keep a process alive.
    pub fn lingering(&self) -> Seconds {
        let drain = self.drain.filter(|_| self.close != PoolClose::Never);
        drain.map_or(NEVER, |drain| self.pre_stop + drain).min(self.kill_time())
    }
}

/// Whether the platform kills a replica before its requests end, whatever is set.
pub fn cannot_drain(service: &Service, servers: &Servers) -> bool {
    Shutdown { drain: servers.drain_time, ..Shutdown::recommended(service, servers) }
        .is_killed_early()
}

/// The requests that today's shutdown fails in one rollout; `None` if that cannot be told.
///
/// They are those in flight that still need the pool when it closes under them. Later arrivals never
/// reach it, because the server has stopped accepting. A request is taken to end with a hold, and to
/// last as long as the drain where nothing says otherwise.
pub fn failed_per_rollout(
    service: &Service,
    servers: &Servers,
    all: Option<&Workload>,
) -> Option<f64> {
    let today = Shutdown::today(servers);
    if today.close != PoolClose::OnSignal {
        return (!today.is_killed_early()).then_some(0.0);
    }
    let all = all?;
    let by_drain = servers.drain_time.filter(|_| service.requests.duration.is_none());
    let request = all.request_time().max(by_drain.unwrap_or(0.0));
    let survives = !service.pool.library.close_aborts_borrowed && !servers.stops_without_draining();
    let last_hold = if survives { all.mean_hold() } else { 0.0 };
    Some(all.mean_rate() * (request - last_hold).max(0.0))
}
