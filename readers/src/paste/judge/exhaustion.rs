//! Why callers wait: too few connections, connections that never come back, or none to be had.
//!
//! All three end with a queue. What tells them apart is whether connections are still returned.

use super::errors::HUNG_ADVICE;
use super::leak::{self, LEAK_ADVICE, Returning, returning};
use super::queue::{HARMFUL_WAIT, Queue, queue, queued};
use super::trend::Trend;
use super::{Step, Verdict};
use crate::paste::evidence::{Evidence, Sessions};
use crate::paste::measure::Measure::*;
use crate::paste::measure::Sample;
use crate::paste::scan::Symptom;
use model::Seconds;
use model::plan::Severity;
use model::words::{counted, duration, number};

const LONG_HOLD: Seconds = 1.0;
/// Long enough to be the cause, where there is a queue.
const LONG_HOLD_IN_A_QUEUE: Seconds = 0.25;
const STUCK_HOLD: Seconds = 30.0;

/// `context` is the rest of the paste, if it can only be about this pool.
pub fn judge(trend: Trend, context: Option<&Evidence>, verdict: &mut Verdict) {
    if trend.last().get(Cap) == Some(0.0) {
        let message = "This pool has no size limit. It never queues, so its wait counters say nothing, and one slow moment can take every connection that the database has.";
        verdict.add("no-cap", Severity::Note, message.to_owned(), &[Step::Plan]);
    }
    let has_timeouts = trend.increase(Timeouts) > Some(0.0)
        || context.is_some_and(|paste| paste.has(Symptom::PoolTimeout));
    let severity = if has_timeouts || trend.is_full(trend.last()) {
        Severity::Error
    } else {
        Severity::Warning
    };
    if let Some(sign) = context.and_then(|paste| unknown_to_database(trend, paste)) {
        let message =
            format!("Connections are hanging on a server that is gone. {sign} {HUNG_ADVICE}");
        return verdict.add(
            "hung-connections",
            Severity::Error,
            message,
            &[Step::Drill("blackhole")],
        );
    }
    // The database's own finding says why the pool is full.
    let locked = context
        .and_then(|paste| paste.database.sessions)
        .map_or(0.0, |sessions| sessions.locked.count);
    if locked > 0.0 && Some(2.0 * locked) >= trend.last().get(InUse) {
        return;
    }
    if let Some(sign) = leak::sign(trend) {
        return verdict.add(
            "possible-leak",
            severity,
            format!("{sign} {LEAK_ADVICE}"),
            &[Step::Sessions, Step::FindLeak],
        );
    }
    if let Some(message) = starved(trend, has_timeouts) {
        let severity = if has_timeouts { Severity::Error } else { Severity::Warning };
        return verdict.add(
            "connects-failing",
            severity,
            message,
            &[Step::ConnectError, Step::Limit, Step::Drill("outage")],
        );
    }
    let full = trend.ending(|sample| trend.is_full(sample));
    let was_full = trend.samples.iter().any(|sample| trend.is_full(sample));
    let use_at_database = context
        .zip(full)
        .and_then(|(paste, full)| Some((paste.database.sessions?, full.last().get(InUse)?)));
    let is_working = use_at_database.is_some_and(|(sessions, in_use)| {
        sessions.active.count >= 0.75 * in_use
            && sessions.active.longest.is_some_and(|longest| longest < STUCK_HOLD)
    });
    let is_returning = is_working || (trend.lasts() && returning(trend) > Returning::Unknown);
    let unused =
        use_at_database.and_then(|(sessions, in_use)| unused_at_database(sessions, in_use));
    match (queue(trend), unused) {
        (_, Some(sign)) if !is_returning => {
            let message = format!(
                "Connections are borrowed but not used, which points to a leak. {sign} {LEAK_ADVICE}"
            );
            verdict.add("possible-leak", severity, message, &[Step::FindLeak]);
        }
        (Some(_), Some(sign)) => {
            let message = format!(
                "Connections are held while the application does other work. {sign} Move remote calls and computing out of transactions."
            );
            verdict.add("long-holds", severity, message, &[]);
        }
        (Some(queue), None)
            if is_returning
                && (was_full || trend.increase(Waits).is_some() || trend.cap().is_some()) =>
        {
            too_small(trend, &queue, has_timeouts, verdict);
        }
        (queue, _) if full.is_some() && !is_returning => {
            undecided(trend, queue, has_timeouts, verdict)
        }
        _ => brief_waits(trend, verdict),
    }
}

/// The pool holds connections that the database does not have. A proxy between them would explain that too.
fn unknown_to_database(trend: Trend, paste: &Evidence) -> Option<String> {
    let seen =
        paste.database.sessions.map(|sessions| sessions.total()).or(paste.database.connected)?;
    let in_use = trend.last().get(InUse).filter(|_| trend.is_full(trend.last()))?;
    let is_direct = paste.fact("proxy").is_none();
    (is_direct && 2.0 * seen < in_use && (!trend.lasts() || returning(trend) == Returning::Unknown)).then(|| {
        format!("The pool holds {}, and the database sees only {}. Unless a proxy lies between them, the rest are dead.", number(in_use), number(seen))
    })
}

/// Callers wait although the pool has room to grow.
fn starved(trend: Trend, has_timeouts: bool) -> Option<String> {
    let room = trend.cap().unwrap_or(trend.highest(Open).max(1.0));
    let is_short = |sample: &Sample| {
        let is_wanted =
            sample.get(Waiting) > Some(0.0) || (has_timeouts && sample.get(Open) == Some(0.0));
        is_wanted
            && sample.get(Idle).unwrap_or(0.0) == 0.0
            && sample.get(Open).is_some_and(|open| open < room)
    };
    let short = trend.ending(is_short).filter(|short| has_timeouts || short.lasts())?;
    let open = counted(short.last().get(Open)? as u64, "connection");
    let of =
        trend.cap().map(|cap| format!(" of the {} that it may", number(cap))).unwrap_or_default();
    Some(format!(
        "The pool cannot open connections, so its size is not the problem. Callers wait while it has {open}{of} open: the database is full, unreachable or slow to accept them."
    ))
}

fn unused_at_database(sessions: Sessions, in_use: f64) -> Option<String> {
    (sessions.active.count * 3.0 < in_use && sessions.total() >= in_use).then(|| {
        format!(
            "The pool has {} in use, but the database is running only {}.",
            number(in_use),
            counted(sessions.active.count as u64, "statement")
        )
    })
}

fn too_small(trend: Trend, queue: &Queue, has_timeouts: bool, verdict: &mut Verdict) {
    let is_always_full = trend
        .samples
        .iter()
        .filter(|sample| sample.get(InUse).is_some())
        .all(|sample| trend.is_full(sample));
    let size = trend.cap().map(|cap| format!(" of {}", number(cap))).unwrap_or_default();
    let has_stopped =
        trend.samples.len() > 2 && trend.from(trend.samples.len() - 2).increase(Waits) == Some(0.0);
    let when = if is_always_full { "its load" } else { "its peaks" };
    let proof =
        match queue.mean_wait.filter(|_| is_always_full && trend.last().get(Borrows).is_none()) {
            Some(wait) if trend.increase(LifetimeClosed) <= Some(0.0) => {
                format!(
                    "Waits are ending, so this is no leak, unless callers give up after about {}.",
                    duration(wait)
                )
            }
            _ if has_stopped => {
                "The waiting had stopped by the last sample, so this is no leak.".to_owned()
            }
            _ => "Connections do come back, so this is no leak.".to_owned(),
        };
    let is_severe = has_timeouts || (is_always_full && queue.mean_wait >= Some(HARMFUL_WAIT));
    let message = format!(
        "The pool{size} is too small for {when}. {} {proof} Raise it if the database has room, or shorten the holds.",
        queue.sentence
    );
    verdict.add(
        "pool-too-small",
        if is_severe { Severity::Error } else { Severity::Warning },
        message,
        &[Step::Plan, Step::Sessions],
    );
}

/// The pool is full, and nothing shows whether connections come back.
fn undecided(trend: Trend, queue: Option<Queue>, has_timeouts: bool, verdict: &mut Verdict) {
    let in_use = number(trend.last().get(InUse).unwrap_or(0.0));
    let Some(Queue { sentence, mean_wait }) = queue else {
        let severity = if has_timeouts { Severity::Error } else { Severity::Warning };
        let message = format!(
            "All {in_use} connections are in use, and this paste cannot tell why. A pool that is too small, long holds and a leak all look like this."
        );
        return verdict.add("pool-exhausted", severity, message, &[Step::Sessions]);
    };
    if mean_wait.is_some() {
        let message = format!(
            "All {in_use} connections stay in use, and may have leaked. {sentence} Those waits may all be deadlines running out, so these statistics cannot tell a leak from long holds or overload. If it is a leak, a larger pool only delays the outage."
        );
        return verdict.add(
            "possible-leak",
            Severity::Error,
            message,
            &[Step::Sessions, Step::FindLeak],
        );
    }
    let message = format!(
        "All {in_use} connections are in use and callers queue, but this paste cannot tell why. {sentence} A pool that is too small, long holds and a leak all look like this, and only the first is cured by a larger pool."
    );
    let severity = if has_timeouts || trend.lasts() { Severity::Error } else { Severity::Warning };
    verdict.add("pool-exhausted", severity, message, &[Step::Sessions]);
}

fn brief_waits(trend: Trend, verdict: &mut Verdict) {
    if let Some(waits) = queued(trend).filter(|waits| *waits > 0.0) {
        let mean = trend
            .per(WaitTime, Waits)
            .map(|wait| format!(", for {} on average", duration(wait)))
            .unwrap_or_default();
        let message = format!(
            "The pool keeps up. {} waited {}{mean}, which is too little to matter.",
            counted(waits as u64, "borrow"),
            trend.stretch()
        );
        verdict.add("brief-waits", Severity::Note, message, &[]);
    }
}

/// Where holds are long, they and not the cap are the thing to fix.
pub fn judge_holds(trend: Trend, verdict: &mut Verdict) {
    const ADVICE: &str = "Look for slow queries, lock waits, and remote calls inside transactions. Shorter holds free more than a larger pool adds.";
    let queue = verdict
        .findings
        .iter()
        .position(|finding| ["pool-too-small", "pool-exhausted"].contains(&finding.code.as_str()));
    let is_long =
        |hold: &Seconds| *hold >= if queue.is_some() { LONG_HOLD_IN_A_QUEUE } else { LONG_HOLD };
    if verdict.has("long-holds") || verdict.has("possible-leak") {
        return;
    }
    if let Some(hold) = verdict.load.hold.as_ref().filter(|hold| is_long(&hold.value)) {
        let replaced = queue.map(|index| verdict.findings.remove(index));
        let served = trend
            .cap()
            .map(|cap| {
                format!(
                    ", so {} serve at most {} borrows a second",
                    number(cap),
                    number(cap / hold.value)
                )
            })
            .unwrap_or_default();
        let waiting = replaced
            .as_ref()
            .and(self::queue(trend))
            .map(|queue| format!(" {}", queue.sentence))
            .unwrap_or_default();
        let message = format!(
            "Connections are held for too long. The average hold is about {}{served}.{waiting} {ADVICE}",
            duration(hold.value)
        );
        verdict.add(
            "long-holds",
            replaced.map_or(Severity::Warning, |finding| finding.severity),
            message,
            &[Step::Sessions],
        );
    } else if trend.highest(LongestHold) >= STUCK_HOLD {
        let message = format!(
            "Some connections are held for very long. The longest recent hold was {}. {ADVICE}",
            duration(trend.highest(LongestHold))
        );
        verdict.add(
            "long-holds",
            if queue.is_some() { Severity::Warning } else { Severity::Note },
            message,
            &[Step::Sessions],
        );
    }
}
