//! The rate and the hold time, from the database's own count of transactions.

use model::library::Engine;

use super::load::derived;
use super::{Step, Verdict};
use crate::input::Remarks;
use crate::paste::evidence::Pool;
use crate::paste::measure::Measure::{self, HoldTime, Transactions};

/// With fewer, monitoring and maintenance are much of what is counted.
const ENOUGH: f64 = 100.0;

pub fn measure(pool: &Pool, engine: Engine, verdict: &mut Verdict, remarks: &mut Remarks) {
    let [first, .., last] = &pool.samples[..] else {
        verdict.steps.push(Step::Probe);
        return remarks.note("One sample of the database's counters gives no rate and no hold time. Paste a second, taken half a minute later.");
    };
    if pool.samples.windows(2).any(|pair| pair[1].fell_since(&pair[0])) {
        return remarks.note("The database's counters fall between the samples, as after a restart, so they give no rate and no hold time.");
    }
    let increase = |counter: Measure| Some(last.get(counter)? - first.get(counter)?);
    let Some(transactions) = increase(Transactions).filter(|count| *count >= ENOUGH) else {
        return remarks.note(match last.get(Transactions).unwrap_or(0.0) {
            0.0 if engine == Engine::MySql => "This server does not time its transactions, so the rate and the hold time are unknown. MySQL 8 does by default. On MariaDB, set performance_schema=ON, performance_schema_instrument='transaction=ON' and performance_schema_consumer_events_transactions_current=ON, and restart.",
            _ => "Under 100 transactions ended between the samples, which is too few to measure. Sample the service's own database, while it is busy.",
        });
    };
    let elapsed = last.time.zip(first.time).map(|(to, from)| to - from);
    verdict.steps.extend(elapsed.is_none().then_some(Step::Interval));
    verdict.load.rate = derived(
        elapsed.map(|elapsed| transactions / elapsed),
        "the database's transactions a second, from all its clients",
    );
    verdict.load.hold = derived(
        increase(HoldTime).map(|held| held / transactions),
        "the database's time in transactions, over their number",
    );
    remarks.note(match verdict.load.hold {
        Some(_) => "The database cannot see a connection that is held outside a transaction, nor the network's round trip. Rails, Django and Hibernate's open session in view keep one for a whole request: there the hold is longer, and the request's time is the better figure. Other clients' transactions are counted too.",
        None => "These samples lack the time active or idle in a transaction, so the hold time is unknown. PostgreSQL has both from version 14, but not every exporter reports them: use the probe.",
    });
}
