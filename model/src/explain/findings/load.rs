//! The traffic against the pool, the threads and the database's cores.

use super::{Code, Draft, error_if};
use crate::analysis::{BUSY_CPU, BUSY_THREADS, Day, Evaluation};
use crate::base::words::{count, counted, duration, number, percent};
use crate::explain::forecast::shown_wait;
use crate::explain::subject::{Subject, database_name};
use crate::explain::summary::thread_work;
use crate::plan::Severity;

/// Slow holders are worth a note from this share of the load.
const NOTABLE_SLOW_LOAD: f64 = 0.25;

pub fn find(subject: &Subject) -> Vec<Draft> {
    [deadlock(subject), threads(subject), too_small(subject), slow_holders(subject)]
        .into_iter()
        .flatten()
        .collect()
}

pub fn of_databases(subjects: &[Subject]) -> Vec<Draft> {
    let saturated = |at: usize| {
        let user = subjects
            .iter()
            .find(|it| it.service().pool.database == at && it.demand.cpu().is_some())?;
        let cpu = user.demand.cpu().filter(|cpu| cpu.utilisation > BUSY_CPU)?;
        let lead = format!(
            "The CPU of {} is {}: the work needs {} cores of {}.",
            database_name(&user.demand.database),
            if cpu.is_overloaded() { "the limit" } else { "nearly the limit" },
            number(cpu.utilisation * cpu.cores),
            number(cpu.cores),
        );
        let rest = "Free slots do not help, and a larger pool only moves the queue into the database, where it slows every query. Make queries cheaper or fewer, or add cores.";
        Some(Draft::new(Code::DatabaseSaturated, error_if(cpu.is_overloaded()), lead, rest))
    };
    (0..subjects[0].scenario.system().databases.len()).filter_map(saturated).collect()
}

fn deadlock(subject: &Subject) -> Option<Draft> {
    let service = Some(subject.service()).filter(|service| service.requests.nested > 1)?;
    let (nested, least) = (service.requests.nested, subject.demand.deadlock_free_size());
    if let Some(size) =
        subject.todays().and_then(|it| it.settings().max_open).filter(|size| *size < least)
    {
        let lead = format!(
            "Today's pool size of {} can deadlock: every connection can be held by a request that waits for another.",
            count(size)
        );
        let rest = format!(
            "Remove the nesting, or use at least {} × ({nested} − 1) + 1 = {}.",
            count((least - 1) / (nested - 1)),
            count(least)
        );
        return Some(Draft::new(Code::DeadlockRisk, Severity::Error, lead, rest));
    }
    let lead = format!(
        "No pool size rules out deadlock: each request holds {nested} connections at once, and nothing limits how many run."
    );
    let rest = "If every connection is held by a request that waits for another, all stall until they time out. The advice is sized by load alone; remove the nesting, or limit the threads and give that limit.";
    service
        .runtime
        .threads()
        .is_none()
        .then(|| Draft::new(Code::DeadlockRisk, Severity::Warning, lead, rest))
}

fn threads(subject: &Subject) -> Option<Draft> {
    let utilisation = Some(subject.demand.thread_utilisation()).filter(|it| *it >= BUSY_THREADS)?;
    let (work, threads) = thread_work(subject);
    let lead = format!(
        "Requests queue for a thread, not for a connection: there is {work} threads' worth of work on {threads}."
    );
    let rest = "The pool's own wait does not show this, and a larger pool does not help. Add threads, processes or replicas, and size the pool again.";
    Some(Draft::new(
        Code::ThreadsSaturated,
        error_if(utilisation >= 1.0 && subject.is_work_known()),
        lead,
        rest,
    ))
}

fn too_small(subject: &Subject) -> Option<Draft> {
    let today = subject.todays().filter(|_| subject.servers().is_some())?;
    let (size, least) = (today.settings().max_open?, subject.needs.least_that_works);
    // Past what keeps a busy database's cores full, more would not help.
    let gains_from_more = subject.demand.enough_for_cpu().is_none() || size < subject.sizing.size;
    let harm = harm_of_size(subject, today, today.day.as_ref()?).filter(|_| gains_from_more)?;
    let is_size_known = subject.service().pool.today?.is_pool_size_known;
    Some(Draft::new(
        Code::PoolTooSmall,
        error_if(subject.service().requests.are_holds_known && is_size_known),
        format!("Today's pool size of {} {harm}.", count(size)),
        format!("It takes at least {}.", counted(least.max(size + 1), "connection")),
    ))
}

fn harm_of_size(subject: &Subject, today: &Evaluation, day: &Day) -> Option<String> {
    let (workload, waits, target) =
        (&day.workload, &day.metrics.waits, subject.service().goals.wait_target);
    let (work, against) =
        (number(workload.load_at(workload.sustained_peak_rate())), duration(target));
    let is_under_need = day.pool.size < subject.needs.least_that_works;
    let at_peak = subject.peak_queueing.get(1).and_then(Option::as_ref);
    // Behind a proxy or at the database's limit, a queue can have another cause.
    let is_by_queueing = today.misses_by_queueing(target)
        && today.setup.proxy.is_none()
        && workload.shared_limit.is_none();
    match at_peak {
        _ if is_under_need && day.is_saturated() && workload.threads.is_none() => {
            let fate = if day.pool.acquire_timeout.is_some() { "fail" } else { "are never served" };
            Some(format!(
                "is saturated: each pool has {work} connections' worth of work, so {} of acquires {fate}",
                percent(waits.timeout_share)
            ))
        }
        Some(peak) if is_under_need && !peak.is_bounded() => Some(format!(
            "cannot keep up: at the peak each pool has {work} connections' worth of work"
        )),
        Some(peak) if is_under_need && !peak.meets(target) => Some(format!(
            "is too small: at the peak, queueing puts the p99 wait at up to {}, against a target of {against}",
            shown_wait(peak.p99_interval().1)
        )),
        None if (is_under_need || is_by_queueing) && waits.p99() > target => Some(format!(
            "is too small: the p99 wait is {}, against a target of {against}",
            shown_wait(waits.p99())
        )),
        // A short timeout keeps the waits down by failing callers.
        None if is_under_need && !day.meets(target) => {
            Some(format!("is too small: {} of acquires fail", percent(waits.timeout_share)))
        }
        _ => None,
    }
}

fn slow_holders(subject: &Subject) -> Option<Draft> {
    let holds = subject.demand.load.as_ref()?.all.holds();
    let share_of_load = holds.slow_share * holds.slow_time / holds.mean();
    let lead = format!(
        "The {} of acquires that hold for {} are {} of the load, and when several meet, everyone else waits.",
        percent(holds.slow_share),
        duration(holds.slow_time),
        percent(share_of_load),
    );
    (share_of_load >= NOTABLE_SLOW_LOAD && holds.slow_share < share_of_load / 2.0).then(|| {
        Draft::new(
            Code::LongHolds,
            Severity::Note,
            lead,
            "A small pool of their own would shield the rest.",
        )
    })
}
