//! Pools under load.
//!
//! A `pool::Pool` is a state machine with no clock. A `world::World` steps any number of them through
//! time, with their callers, a proxy, the database and a fault. Three kinds of question use it:
//!
//! - [`queueing`]: the waits in a warm pool at the traffic's peak, which is what sizing needs. Where
//!   acquires are independent, a replay without events answers several times sooner.
//! - [`life_cycle`]: the waits in a pool as its library really runs it, on an ordinary day.
//! - [`Drill`]: a whole fleet through a fault.

mod agenda;
mod congestion;
mod drill;
mod effort;
mod formula;
mod life_cycle;
mod metrics;
mod pool;
mod queueing;
mod random;
mod recorder;
mod replay;
mod run;
mod schedule;
mod slab;
mod tally;
mod waits;
mod workload;
mod world;

#[cfg(test)]
mod tests;

pub use congestion::{Congestion, Processor};
pub use drill::{Drill, DrillOutcome, DrillSecond, RECOVERY_HORIZON};
pub use effort::Effort;
pub use life_cycle::{first_minutes, life_cycle};
pub use metrics::{Moment, PoolMetrics};
pub use pool::PoolConfig;
pub use queueing::{MAX_POOL_SIZE, queueing, share_beyond_by_formula};
pub use run::{ProxiedFleet, ProxiedWaits};
pub use tally::Until;
pub use waits::{TAIL, Waits};
pub use workload::{SharedLimit, Workload};
pub use world::{Cores, Fault, FaultKind};
