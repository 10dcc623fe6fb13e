//! What PgBouncer's own figures say.

use super::load::{derived, mean};
use super::queue::{HARMFUL_QUEUE, HARMFUL_WAIT};
use super::trend::Trend;
use super::{Step, Verdict};
use crate::config::Amount;
use crate::input::Remarks;
use crate::paste::evidence::Evidence;
use crate::paste::measure::Measure::*;
use model::Seconds;
use model::plan::Severity;
use model::words::{counted, duration, number, percent};

const LONG_WAIT: Seconds = 1.0;
/// The network alone may put this much between a transaction's statements.
const ROUND_TRIP: Seconds = 0.003;

pub fn judge_pool(trend: Trend, evidence: &Evidence, verdict: &mut Verdict) {
    let waiting = |index: &usize| trend.samples[*index].get(Waiting).unwrap_or(0.0);
    let Some(worst) = (0..trend.samples.len())
        .max_by(|a, b| waiting(a).total_cmp(&waiting(b)))
        .filter(|index| waiting(index) > 0.0)
    else {
        return;
    };
    let (sample, clients) = (&trend.samples[worst], counted(waiting(&worst) as u64, "client"));
    let (busy, idle) = (sample.get(InUse).unwrap_or(0.0), sample.get(Idle).unwrap_or(0.0));
    let oldest = sample
        .get(LongestWait)
        .filter(|wait| *wait > 0.0)
        .map(|wait| format!(", the oldest for {}", duration(wait)))
        .unwrap_or_default();
    let severity = if sample.get(LongestWait) >= Some(LONG_WAIT) {
        Severity::Error
    } else {
        Severity::Warning
    };
    let size = evidence.fact("proxy_pool").and_then(|size| size.number());
    let is_session =
        evidence.fact("proxy_mode").is_some_and(|mode| mode.amount == Amount::Choice("session"));
    let state = format!(
        "It has {clients} waiting{oldest}, with {} busy and {} idle.",
        counted(busy as u64, "server connection"),
        number(idle)
    );
    if sample.get(InUse).is_some()
        && (busy + idle == 0.0 || size.is_some_and(|size| busy + idle < size / 2.0))
    {
        let message = format!(
            "PgBouncer is not getting connections from the database. {state} Check its log for failed logins, and max_db_connections."
        );
        verdict.add("connects-failing", severity, message, &[Step::Limit, Step::Drill("outage")]);
    } else if idle > busy {
        let message = format!(
            "Clients wait at PgBouncer although it has idle connections. {state} If that lasts, check whether its one thread has used up a CPU."
        );
        verdict.add("proxy-busy", Severity::Note, message, &[Step::SecondSample]);
    } else if is_session {
        let message = format!(
            "In session mode, each client keeps a server connection even when idle. {state} Use transaction mode, or a pool as large as all clients together."
        );
        verdict.add("pinned", severity, message, &[]);
    } else {
        let message = format!(
            "PgBouncer's pool is too small for its load. {state} Larger application pools would only lengthen this queue: raise default_pool_size if the database has room, or shorten transactions."
        );
        verdict.add("pool-too-small", severity, message, &[Step::ProxyStats, Step::Sessions]);
    }
}

pub fn judge_totals(trend: Trend, verdict: &mut Verdict, remarks: &mut Remarks) {
    let busy = |index: &usize| {
        trend.samples[*index].get(BorrowRate).unwrap_or(0.0)
            * trend.samples[*index].get(MeanHold).unwrap_or(1.0)
    };
    let sample = &trend.samples
        [(0..trend.samples.len()).max_by(|a, b| busy(a).total_cmp(&busy(b))).unwrap_or(0)];
    let rate = sample.get(BorrowRate).or(trend.rate(Returns));
    let Some(whole) =
        sample.get(MeanHold).or(mean(trend, HoldTime, Returns)).filter(|whole| *whole > 0.0)
    else {
        return;
    };
    // Before 1.23, which also counts assignments, the wait is per second and not per transaction.
    let waits_per_report =
        rate.filter(|_| sample.get(AssignmentRate).is_none()).unwrap_or(1.0).max(1.0);
    let wait = sample.get(MeanWait).unwrap_or(0.0) / waits_per_report;
    // The clocks of a transaction and its first query start before it has a connection.
    let included_wait = if wait < whole { wait } else { 0.0 };
    let hold = whole - included_wait;
    verdict.load.rate = derived(rate, "PgBouncer's transactions a second, for all its clients");
    verdict.load.hold = derived(Some(hold), "PgBouncer's mean transaction time, less its wait");
    if trend.samples.len() > 1 && sample.get(BorrowRate).is_some() {
        remarks.note(format!(
            "Of PgBouncer's {} periods, the busiest was used: line {}.",
            number(trend.samples.len() as f64),
            sample.line
        ));
    }
    if wait * rate.unwrap_or(0.0) >= HARMFUL_QUEUE
        && sample.get(MeanWait) >= Some(HARMFUL_WAIT / 4.0)
    {
        let message = format!(
            "Clients queue at PgBouncer. A transaction waits about {} for a server connection. Raise default_pool_size if the database has room, or shorten transactions.",
            duration(wait)
        );
        verdict.add("pool-too-small", Severity::Warning, message, &[Step::ProxyPools]);
    }
    let statements =
        sample.get(QueryRate).zip(rate).map(|(queries, rate)| (queries / rate.max(1.0)).max(1.0));
    let working = statements
        .zip(sample.get(MeanQuery))
        .map(|(statements, each)| (statements * each - included_wait).max(0.0));
    if let Some(working) = working.filter(|working| {
        hold >= 3.0 * working && hold - working >= ROUND_TRIP * statements.unwrap_or(1.0).max(3.0)
    }) {
        let message = format!(
            "Transactions hold their connections mostly without using them. One lasts {}, of which {} ({}) is queries. Move remote calls and computing out of transactions.",
            duration(hold),
            duration(working),
            percent(working / hold)
        );
        verdict.add("long-holds", Severity::Warning, message, &[Step::Sessions]);
    } else if hold >= LONG_WAIT {
        let message = format!(
            "Transactions hold their connections for too long. One lasts {} on average. Look for slow queries and lock waits.",
            duration(hold)
        );
        verdict.add("long-holds", Severity::Warning, message, &[Step::Sessions]);
    }
}
