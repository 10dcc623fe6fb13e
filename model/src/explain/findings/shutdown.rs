//! Requests lost when a replica stops. None of this is judged without a given timing or `pool_close`.

use super::{Code, Draft};
use crate::analysis::{Shortfall, Shutdown, failed_per_rollout};
use crate::base::words::{counted, duration};
use crate::explain::subject::Subject;
use crate::library::HttpServer;
use crate::plan::Severity;
use crate::system::{PoolClose, ServerPlatform, Servers};

/// Spring Boot's `timeout-per-shutdown-phase`.
const SPRING_PHASE_TIMEOUT: f64 = 30.0;

pub fn find(subject: &Subject) -> Vec<Draft> {
    let Some(servers) = subject.servers() else { return Vec::new() };
    let today = Shutdown::today(servers);
    let drafts = [
        closed_early(subject, servers).filter(|_| today.close == PoolClose::OnSignal),
        killed_early(subject, servers, &today),
        never_closed(&today),
        phase_timeout(servers),
        no_pre_stop(servers, &today),
    ];
    drafts.into_iter().flatten().collect()
}

fn closed_early(subject: &Subject, servers: &Servers) -> Option<Draft> {
    let (service, all) = (subject.service(), subject.demand.load.as_ref().map(|load| &load.all));
    let failed = match failed_per_rollout(service, servers, all) {
        None => "requests in flight fail in every rollout".to_owned(),
        Some(..1.0) => "a request in flight can fail in any rollout".to_owned(),
        Some(count) if service.requests.duration.is_none() && servers.drain_time.is_some() => {
            format!(
                "up to {} fail per rollout, if they last as long as the drain",
                counted(count as u64, "request")
            )
        }
        Some(count) => {
            format!("about {} fail per rollout", counted(count.round() as u64, "request"))
        }
    };
    Some(match servers.stops_without_draining() {
        true => Draft::new(
            Code::ClosedBeforeDrain,
            Severity::Warning,
            format!("Spring Boot before 3.4 does not drain unless told to, so {failed}."),
            "Set server.shutdown=graceful, if you have not.",
        ),
        false => Draft::new(
            Code::ClosedBeforeDrain,
            Severity::Error,
            format!("The pool is closed on SIGTERM while requests still need it, so {failed}."),
            "Size is not the problem: stop accepting, drain, and only then close the pool.",
        ),
    })
}

fn killed_early(subject: &Subject, servers: &Servers, today: &Shutdown) -> Option<Draft> {
    let is_known = servers.platform != ServerPlatform::Static || servers.grace_period.is_some();
    let (drain, grace) = (duration(today.drain.unwrap_or(0.0)), duration(today.grace));
    let sum = match today.pre_stop_in_grace() {
        0.0 => format!("the drain takes {drain}, and the grace period is {grace}"),
        pre_stop => format!(
            "the pre-stop counts inside the grace period, so it needs {} + {drain} and has {grace}",
            duration(pre_stop)
        ),
    };
    let rest = match subject.shortfalls.contains(&Shortfall::KilledBeforeDrain) {
        true => format!(
            "{} allows no more, so move long work out of requests.",
            servers.platform.label()
        ),
        false => format!(
            "Raise the grace period to {}.",
            duration(Shutdown::recommended(subject.service(), servers).grace)
        ),
    };
    let lead = format!("Replicas are killed before their requests drain: {sum}.");
    (is_known && today.is_killed_early())
        .then(|| Draft::new(Code::KilledBeforeDrain, Severity::Error, lead, rest))
}

fn never_closed(today: &Shutdown) -> Option<Draft> {
    let lead = format!(
        "The pool is never closed, so its connections last until the process dies, which can be SIGKILL at {}.",
        duration(today.kill_time())
    );
    let rest = "The database logs each as aborted, and if the host vanishes first it keeps the slots until TCP gives up, two hours by default. Close the pool after the drain.";
    (today.close == PoolClose::Never)
        .then(|| Draft::new(Code::PoolNeverClosed, Severity::Warning, lead, rest))
}

fn phase_timeout(servers: &Servers) -> Option<Draft> {
    let is_spring = !matches!(servers.http_server, HttpServer::Go | HttpServer::Other);
    let drain = servers.drain_time.filter(|drain| is_spring && *drain > SPRING_PHASE_TIMEOUT)?;
    let lead = format!(
        "Spring Boot waits {} for requests by default, and the drain takes {}.",
        duration(SPRING_PHASE_TIMEOUT),
        duration(drain)
    );
    Some(Draft::new(
        Code::DrainCutShort,
        Severity::Note,
        lead,
        "Set spring.lifecycle.timeout-per-shutdown-phase as in the config.",
    ))
}

fn no_pre_stop(servers: &Servers, today: &Shutdown) -> Option<Draft> {
    let fate = match servers.http_server {
        HttpServer::Undertow => "Undertow answers them with 503".to_owned(),
        HttpServer::Jetty => "Jetty refuses those on new connections".to_owned(),
        HttpServer::Other => "most servers refuse them".to_owned(),
        server => format!("{} refuses them", server.label()),
    };
    let lead = format!(
        "With no pre-stop sleep, requests are still routed to a pod after its drain has begun, and {fate}."
    );
    (servers.platform == ServerPlatform::Kubernetes
        && today.pre_stop == 0.0
        && servers.is_shutdown_described())
    .then(|| Draft::new(Code::RefusedDuringDrain, Severity::Note, lead, "The config adds a sleep."))
}
