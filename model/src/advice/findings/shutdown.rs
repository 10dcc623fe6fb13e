//! Requests lost when a replica stops. None of this is judged without a given timing or `pool_close`.

use crate::advice::case::Case;
use crate::advice::shutdown::{Shutdown, is_described, stops_without_draining};
use crate::plan::{Finding, Severity};
use crate::scenario::{HttpServer, Platform, PoolClose, Service};
use crate::words::{counted, duration};

/// Spring Boot's `timeout-per-shutdown-phase`.
const SPRING_PHASE_TIMEOUT: f64 = 30.0;

pub fn find(case: &Case) -> Vec<Finding> {
    let service = &case.demand.service;
    if service.is_on_lambda() {
        return Vec::new();
    }
    let today = Shutdown::today(service);
    let findings = [
        closed_early(case),
        killed_early(case, &today),
        never_closed(service, &today),
        phase_timeout(service),
        no_pre_stop(service, &today),
    ];
    findings.into_iter().flatten().collect()
}

fn closed_early(case: &Case) -> Option<Finding> {
    let service = &case.demand.service;
    let failed = match case.shutdown.as_ref()?.failed_per_rollout {
        None => "requests in flight fail in every rollout".to_owned(),
        Some(..1.0) => "a request in flight can fail in any rollout".to_owned(),
        Some(count) if service.request_time.is_none() && service.drain_time.is_some() => {
            format!(
                "up to {} fail per rollout, if they last as long as the drain",
                counted(count as u64, "request")
            )
        }
        Some(count) => {
            format!("about {} fail per rollout", counted(count.round() as u64, "request"))
        }
    };
    if stops_without_draining(service) {
        let message = format!(
            "Spring Boot before 3.4 does not drain unless told to, so {failed}. Set server.shutdown=graceful, if you have not."
        );
        return Some(Finding::new("closed-before-drain", Severity::Warning, message));
    }
    (service.pool_close == PoolClose::OnSignal).then(|| {
        let message = format!(
            "The pool is closed on SIGTERM while requests still need it, so {failed}. Size is not the problem: stop accepting, drain, and only then close the pool."
        );
        Finding::new("closed-before-drain", Severity::Error, message)
    })
}

fn killed_early(case: &Case, today: &Shutdown) -> Option<Finding> {
    let service = &case.demand.service;
    let is_known = service.platform != Platform::Static || service.grace_period.is_some();
    if !is_known || !today.is_killed_early() {
        return None;
    }
    let (drain, grace) = (duration(today.drain.unwrap_or(0.0)), duration(today.grace));
    let sum = match today.pre_stop_in_grace() {
        0.0 => format!("the drain takes {drain}, and the grace period is {grace}"),
        pre_stop => format!(
            "the pre-stop counts inside the grace period, so it needs {} + {drain} and has {grace}",
            duration(pre_stop)
        ),
    };
    let advised = case.advised_shutdown();
    let remedy = match advised.drain > today.drain {
        true => format!("Raise the grace period to {}", duration(advised.grace)),
        false => format!(
            "{} allows no more, so move long work out of requests",
            service.platform.label()
        ),
    };
    let message = format!("Replicas are killed before their requests drain: {sum}. {remedy}.");
    Some(Finding::new("killed-before-drain", Severity::Error, message))
}

fn never_closed(service: &Service, today: &Shutdown) -> Option<Finding> {
    (service.pool_close == PoolClose::Never).then(|| {
        let message = format!(
            "The pool is never closed, so its connections last until the process dies, which can be SIGKILL at {}. The database logs each as aborted, and if the host vanishes first it keeps the slots until TCP gives up, two hours by default. Close the pool after the drain.",
            duration(today.kill_time())
        );
        Finding::new("pool-never-closed", Severity::Warning, message)
    })
}

fn phase_timeout(service: &Service) -> Option<Finding> {
    let is_spring = service.library.id == crate::library::LibraryId::Hikari
        && service.http_server != HttpServer::Other;
    let drain = service.drain_time.filter(|drain| is_spring && *drain > SPRING_PHASE_TIMEOUT)?;
    let message = format!(
        "Spring Boot waits {} for requests by default, and the drain takes {}. Set spring.lifecycle.timeout-per-shutdown-phase as in the config.",
        duration(SPRING_PHASE_TIMEOUT),
        duration(drain),
    );
    Some(Finding::new("drain-cut-short", Severity::Note, message))
}

fn no_pre_stop(service: &Service, today: &Shutdown) -> Option<Finding> {
    let fate = match service.http_server {
        HttpServer::Undertow => "Undertow answers them with 503".to_owned(),
        HttpServer::Jetty => "Jetty refuses those on new connections".to_owned(),
        HttpServer::Other => "most servers refuse them".to_owned(),
        server => format!("{} refuses them", server.label()),
    };
    (service.platform == Platform::Kubernetes && today.pre_stop == 0.0 && is_described(service)).then(|| {
        let message = format!(
            "With no pre-stop sleep, requests are still routed to a pod after its drain has begun, and {fate}. The config adds a sleep."
        );
        Finding::new("refused-during-drain", Severity::Note, message)
    })
}
