//! How much callers waited, from whichever counters a pool has.

use super::trend::Trend;
use crate::paste::measure::Measure::*;
use model::Seconds;
use model::words::{counted, duration, number, percent};

/// The default wait target.
pub const HARMFUL_WAIT: Seconds = 0.02;
/// With fewer callers waiting than this on average, a queue is chance.
pub const HARMFUL_QUEUE: f64 = 0.05;

/// Waiting that is more than chance.
pub struct Queue {
    pub sentence: String,
    pub mean_wait: Option<Seconds>,
}

/// pgx and psycopg count a borrow that opens a connection as a wait.
pub fn queued(trend: Trend) -> Option<f64> {
    Some((trend.increase(Waits)? - trend.increase(Dials).unwrap_or(0.0)).max(0.0))
}

pub fn queue(trend: Trend) -> Option<Queue> {
    let stretch = trend.stretch();
    let is_long = trend.rate(WaitTime).map(|waiting| waiting >= HARMFUL_QUEUE);
    let timeouts = trend.increase(Timeouts).filter(|count| *count > 0.0);
    let gave_up =
        timeouts.map(|count| format!(", and {} gave up", number(count))).unwrap_or_default();
    if let Some(waits) = queued(trend) {
        let (mean_wait, share) = (
            trend.per(WaitTime, Waits),
            trend.increase(Borrows).map(|borrows| (waits / borrows.max(1.0)).min(1.0)),
        );
        let is_slow = mean_wait.is_none_or(|wait| wait >= HARMFUL_WAIT / 4.0) && waits >= 10.0;
        let is_harmful =
            waits > 0.0 && is_long.unwrap_or(is_slow) && share.is_none_or(|share| share >= 0.01);
        let share = share.map(|share| format!(" ({})", percent(share))).unwrap_or_default();
        let mean = mean_wait
            .map(|wait| format!(", for {} on average", duration(wait)))
            .unwrap_or_default();
        let sentence =
            format!("{}{share} waited {stretch}{mean}{gave_up}.", counted(waits as u64, "borrow"));
        return (is_harmful
            || (timeouts.is_some() && trend.highest(InUse) >= trend.cap().unwrap_or(0.0)))
        .then_some(Queue { sentence, mean_wait });
    }
    let connecting = trend.per(DialTime, Borrows).unwrap_or(0.0);
    if let Some(wait) = trend
        .per(WaitTime, Borrows)
        .filter(|wait| wait - connecting >= HARMFUL_WAIT / 4.0 || timeouts.is_some())
    {
        return Some(Queue {
            sentence: format!("The average borrow waited {} {stretch}{gave_up}.", duration(wait)),
            mean_wait: None,
        });
    }
    if let Some(waiting) = trend
        .rate(WaitTime)
        .filter(|waiting| *waiting >= HARMFUL_QUEUE && trend.last().get(Borrows).is_none())
    {
        let sentence =
            format!("On average {} callers were waiting {stretch}{gave_up}.", number(waiting));
        return Some(Queue { sentence, mean_wait: None });
    }
    let most = trend
        .samples
        .iter()
        .filter(|sample| trend.is_full(sample))
        .filter_map(|sample| sample.get(Waiting))
        .fold(0.0, f64::max);
    (most > 0.0).then(|| Queue {
        sentence: format!("Up to {} waited {stretch}{gave_up}.", counted(most as u64, "caller")),
        mean_wait: None,
    })
}
