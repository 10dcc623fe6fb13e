//! Lambda's concurrency limit, and the connections that frozen environments keep.

use super::{Code, Draft, error_if};
use crate::analysis::{BEARABLE_THROTTLING, Environments, Shortfall, reservable};
use crate::base::words::{count, duration, number, percent};
use crate::explain::subject::{Subject, need};
use crate::plan::Severity;
use crate::system::Strategy;

pub fn find(subject: &Subject) -> Vec<Draft> {
    let Some((today, advised)) =
        Environments::today(&subject.demand).zip(subject.advised_environments())
    else {
        return Vec::new();
    };
    let releases = today.strategy.releases() || advised.strategy.releases();
    let trap = subject.library().on_lambda.release_trap.filter(|_| releases);
    let trap = trap.map(|text| Draft::new(Code::ClosePerRequest, Severity::Note, text, ""));
    [throttled(subject, &today, &advised), frozen(subject, &today, &advised), trap]
        .into_iter()
        .flatten()
        .collect()
}

fn throttled(subject: &Subject, today: &Environments, advised: &Environments) -> Option<Draft> {
    let all = &subject.demand.load.as_ref()?.all;
    // Releasing makes requests longer, and an account's limit cannot all be counted on.
    let at_best = Environments { concurrency: reservable(today.functions), ..*advised };
    let is_today = today.throttled_share(all) > BEARABLE_THROTTLING;
    let judged = if is_today {
        today
    } else {
        Some(&at_best).filter(|_| subject.shortfalls.contains(&Shortfall::Throttled))?
    };
    let lead = format!(
        "The peak keeps {} environments busy against a limit of {}, so {} of its requests are throttled.",
        number(judged.busy(all)),
        count(judged.concurrency),
        percent(judged.throttled_share(all)),
    );
    let rest =
        format!("It takes a concurrency of at least {}.", need(judged.least_concurrency(all)));
    Some(Draft::new(
        Code::Throttled,
        error_if(subject.is_work_known() && today.functions.is_concurrency_given),
        lead,
        rest,
    ))
}

fn frozen(subject: &Subject, today: &Environments, advised: &Environments) -> Option<Draft> {
    let (demand, sizing) = (&subject.demand, &subject.sizing);
    let (held, how_many) = match &demand.load {
        _ if today.strategy.releases() => return None,
        Some(load) => (today.outcome(&load.all).lingering_connections, "About"),
        None => (today.concurrency.saturating_mul(sizing.pool_size()), "Up to"),
    };
    // Where the advice releases them, its own room says nothing of clients that stay pinned.
    let for_pinned = subject.proxy.filter(|_| sizing.room.is_none()).and_then(|proxy| {
        let servers = proxy
            .today
            .as_ref()
            .map_or(sizing.slots.into(), |(today, _)| proxy.database_connections(today));
        let share = demand.service.pool.pinned_share;
        (share > 0.0).then(|| (servers as f64 / share) as u32)
    });
    let against = match for_pinned {
        Some(room) => format!(", against the {} clients that the proxy can pin", count(room)),
        None => sizing.room.map(|_| format!(", against {}", subject.room())).unwrap_or_default(),
    };
    let lead = format!(
        "{how_many} {} connections stay open in frozen environments for up to {} after the load has gone{against}.",
        count(held),
        duration(today.lingering()),
    );
    let remedy = match advised.strategy {
        Strategy::ReleaseEachRequest => {
            "To be safe on a bad day too, release the connection after each request"
        }
        Strategy::CloseOnSigterm if today.strategy == Strategy::NeverClose => {
            "Close the pool on SIGTERM, as the config does"
        }
        _ => {
            "At the advised concurrency they fit, and keeping them saves a connect for each request"
        }
    };
    let rest = format!(
        "A deploy can double that. No idle timer runs while an environment is frozen, and SIGTERM comes only when it is discarded, and only with an extension. {remedy}."
    );
    let is_known =
        demand.database.is_limit_known && (subject.is_work_known() || demand.load.is_none());
    let severity = match sizing.room.or(for_pinned) {
        // A share of the slots follows the advice, so only the sum for all services can be an error.
        Some(room) if held > room => error_if(is_known && !subject.shares_database()),
        Some(room) if held.saturating_mul(2) > room => Severity::Warning,
        _ => Severity::Note,
    };
    Some(Draft::new(Code::FrozenConnections, severity, lead, rest))
}
