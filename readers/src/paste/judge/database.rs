//! What the database's own counts say.

use super::errors::LOCK_ADVICE;
use super::leak::LEAK_ADVICE;
use super::{Step, Verdict};
use crate::paste::evidence::{Evidence, Sessions};
use crate::paste::scan::Symptom;
use model::Seconds;
use model::library::Engine;
use model::plan::Severity;
use model::words::{counted, duration, number};

/// No request's transaction pauses this long.
const ABANDONED: Seconds = 60.0;
const LONG_PAUSE: Seconds = 1.0;
const LONG_STATEMENT: Seconds = 10.0;
const NEARLY_FULL: f64 = 0.9;

pub fn judge(evidence: &Evidence, is_found: &dyn Fn(&str) -> bool, verdict: &mut Verdict) {
    if !evidence.has(Symptom::DatabaseFull) {
        judge_slots(evidence, verdict);
    }
    if let Some(sessions) = evidence.database.sessions {
        judge_sessions(sessions, evidence.engine(), is_found, verdict);
    }
}

/// How many of the database's connections do nothing, as a sentence with a space before it.
pub fn idle_share(evidence: &Evidence) -> String {
    let mostly_idle =
        evidence.database.sessions.filter(|sessions| sessions.idle.count > sessions.total() / 2.0);
    mostly_idle.map_or_else(String::new, |sessions| {
        format!(
            " Of its {} sessions, {} are idle: the pools keep more than they use.",
            number(sessions.total()),
            number(sessions.idle.count)
        )
    })
}

fn judge_slots(evidence: &Evidence, verdict: &mut Verdict) {
    let load = &evidence.database;
    let connected = load.connected.or(load.sessions.map(|sessions| sessions.total()));
    let Some(limit) = evidence
        .fact("max_connections")
        .and_then(|limit| limit.number())
        .filter(|limit| *limit > 0.0)
    else {
        return verdict.steps.extend(connected.or(load.high_water).map(|_| Step::Limit));
    };
    let reserved = evidence.fact("reserved").and_then(|reserved| reserved.number()).unwrap_or(3.0);
    let of_limit = |count| format!("{} of its {} connections", number(count), number(limit));
    let (severity, message) = match (connected, load.high_water) {
        (Some(now), _) if now >= limit - reserved => {
            (Severity::Error, format!("The database is full. It has {} in use.", of_limit(now)))
        }
        (Some(now), _) if now >= NEARLY_FULL * limit => (
            Severity::Warning,
            format!("The database is nearly full. It has {} in use.", of_limit(now)),
        ),
        (_, Some(most)) if most >= NEARLY_FULL * limit => {
            let state = if most >= limit { "full" } else { "nearly full" };
            (
                Severity::Warning,
                format!(
                    "The database has been {state} since it started. At its peak it had {} in use.",
                    of_limit(most)
                ),
            )
        }
        _ => return,
    };
    let message = format!(
        "{message}{} A deploy or a scale-out needs more: lower each pool's pool size.",
        idle_share(evidence)
    );
    verdict.add("over-limit", severity, message, &[Step::Plan]);
}

fn judge_sessions(
    sessions: Sessions,
    engine: Engine,
    is_found: &dyn Fn(&str) -> bool,
    verdict: &mut Verdict,
) {
    let Sessions { active, idle, in_transaction, locked, .. } = sessions;
    if locked.count > 0.0 && (locked.count > 1.0 || locked.longest >= Some(LONG_PAUSE)) {
        let wait = locked
            .longest
            .map(|wait| format!(", for up to {}", duration(wait)))
            .unwrap_or_default();
        // MySQL shows a session that has an open transaction as asleep.
        let pause = if in_transaction.count > 0.0 {
            in_transaction.longest
        } else {
            idle.longest.filter(|_| engine == Engine::MySql)
        };
        let suspect = pause.filter(|pause| Some(*pause) >= locked.longest).map(|pause| format!(" Suspect the session that has been sleeping for {}: it may have left a transaction open.", duration(pause)));
        let message = format!(
            "Statements are waiting for a lock. The database has {} waiting{wait}.{} {LOCK_ADVICE}",
            counted(locked.count as u64, "session"),
            suspect.unwrap_or_default()
        );
        let severity = if locked.longest >= Some(LONG_STATEMENT) {
            Severity::Error
        } else {
            Severity::Warning
        };
        return verdict.add(
            "lock-waits",
            severity,
            message,
            &[Step::OpenTransactions, Step::Drill("stall")],
        );
    }
    let open = format!(
        "The database has {} idle in a transaction",
        counted(in_transaction.count as u64, "session")
    );
    let are_many = in_transaction.count >= 5.0 && in_transaction.count > active.count;
    match in_transaction.longest {
        Some(pause) if pause >= ABANDONED => {
            let message = format!(
                "Transactions are being left open. {open}, for up to {}. {LEAK_ADVICE}",
                duration(pause)
            );
            verdict.add(
                "possible-leak",
                if are_many { Severity::Error } else { Severity::Warning },
                message,
                &[Step::OpenTransactions],
            );
        }
        _ if is_found("possible-leak") || is_found("long-holds") => {}
        Some(pause) if are_many || pause >= LONG_PAUSE => {
            let message = format!(
                "Transactions stay open while the application does other work. {open}, for up to {}. Move remote calls and computing out of transactions.",
                duration(pause)
            );
            verdict.add("long-holds", Severity::Warning, message, &[Step::OpenTransactions]);
        }
        None if are_many => {
            let message = format!(
                "More sessions sit in an open transaction than are working. {open} and {} active. Without their ages, this cannot tell long holds from a leak.",
                number(active.count)
            );
            verdict.add("long-holds", Severity::Warning, message, &[Step::Sessions]);
        }
        _ => {}
    }
    if let Some(longest) = active.longest.filter(|longest| *longest >= LONG_STATEMENT) {
        let message = format!(
            "Slow statements are holding connections. Of {} running, the oldest has taken {}. Look for lock waits and missing indexes.",
            number(active.count),
            duration(longest)
        );
        verdict.add("long-holds", Severity::Warning, message, &[]);
    }
}
