//! Connections that frozen environments keep.

use super::{database_limit, error_if, is_latency_known, is_limit_known};
use crate::advice::case::Case;
use crate::advice::lambda::{lingering, outcome, releases, releases_today, todays_strategy};
use crate::plan::{Finding, Severity, Strategy};
use crate::words::{count, duration};

pub fn find(case: &Case) -> Vec<Finding> {
    [frozen(case), close_per_request(case)].into_iter().flatten().collect()
}

fn frozen(case: &Case) -> Option<Finding> {
    let (service, advice) = (&case.demand.service, case.sizing.lambda.as_ref()?);
    let strategy =
        Some(todays_strategy(service)).filter(|today| *today != Strategy::ReleaseEachRequest)?;
    let (held, how_many) = match &case.demand.load {
        Some(load) => (outcome(service, &load.all, strategy).lingering_connections, "About"),
        None => (service.concurrency.saturating_mul(case.sizing.cap), "Up to"),
    };
    let against = match (case.sizing.client_slots, &case.demand.proxy) {
        (None, _) => String::new(),
        (Some(slots), None) => {
            format!(", and {}", database_limit(service, slots))
        }
        (Some(slots), Some(_)) => {
            format!(", and {} has room for {}", service.proxy.label(), count(slots))
        }
    };
    let remedy = match (releases(advice), strategy) {
        (true, _) => "To be safe on a bad day too, release the connection after each request",
        (false, Strategy::NeverClose) => "Close the pool on SIGTERM",
        (false, _) => "They fit, so keeping them saves a dial per request",
    };
    let message = format!(
        "{how_many} {} connections stay open in frozen environments for {} after the load has gone{against}. A deploy can double that. No idle timer runs while an environment is frozen, and SIGTERM comes only when it is discarded. {remedy}.",
        count(held),
        duration(lingering(service, strategy)),
    );
    let is_known = is_limit_known(service)
        && (is_latency_known(service)
            || service.request_time.is_some()
            || case.demand.load.is_none());
    let severity = match case.sizing.client_slots {
        Some(slots) if held > slots => error_if(is_known),
        Some(slots) if held.saturating_mul(2) > slots => Severity::Warning,
        _ => Severity::Note,
    };
    Some(Finding::new("frozen-connections", severity, message))
}

fn close_per_request(case: &Case) -> Option<Finding> {
    let service = &case.demand.service;
    let is_released = releases(case.sizing.lambda.as_ref()?) || releases_today(service);
    (is_released && service.library.id == crate::library::LibraryId::Go).then(|| {
        let message = "Release with SetMaxIdleConns(0), never with db.Close(). A widely copied middleware closes the pool after each request, and every later query in that environment fails with \"sql: database is closed\".";
        Finding::new("close-per-request", Severity::Note, message)
    })
}
