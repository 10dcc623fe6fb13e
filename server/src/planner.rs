//! Planning for many clients at once, in bounded time and memory.

use std::sync::Arc;
use std::time::{Duration, Instant};

use model::{Plan, Scenario};
use moka::future::Cache;
use moka::policy::EvictionPolicy;

use crate::queue::{Busy, Queue};

/// Short enough that a drain can wait for it.
pub const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// Room for everyone who opens an incident's link at the same moment.
const WAITING_TO_RENDER: u16 = 1024;

/// Clones share their queues and cache.
#[derive(Clone)]
pub struct Planner {
    cache: Cache<String, Arc<Plan>>,
    planning: Queue,
    /// For writing a plan out. It is apart so that a cached plan never waits behind new ones.
    pub rendering: Queue,
}

pub struct Capacity {
    pub workers: u16,
    pub queue: u16,
    /// Counted as the size of the plans' JSON.
    pub cache_bytes: u64,
}

impl Planner {
    pub fn new(&Capacity { workers, queue, cache_bytes }: &Capacity) -> Self {
        let cache = Cache::builder()
            .max_capacity(cache_bytes)
            .weigher(|link: &String, plan: &Arc<Plan>| weight(link, plan))
            // The default policy would keep a new link out of a full cache just when a team opens it.
            .eviction_policy(EvictionPolicy::lru())
            .build();
        let rendering = Queue::new(workers, WAITING_TO_RENDER);
        Self { cache, planning: Queue::new(workers, queue), rendering }
    }

    /// Callers who ask for equal scenarios at the same time share one planning and one place.
    pub async fn plan(&self, scenario: Scenario) -> Result<Arc<Plan>, Busy> {
        let link = scenario.link();
        let planning = self.planning.run(LONGEST_WAIT, move || {
            let start = Instant::now();
            let plan = model::plan(&scenario);
            tracing::info!(ms = milliseconds_since(start), "planned");
            Arc::new(plan)
        });
        self.cache.try_get_with(link, planning).await.map_err(|busy| *busy)
    }

    /// Returns when no answer is being planned or written out.
    pub async fn idle(&self) {
        while !(self.planning.is_idle() && self.rendering.is_idle()) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}

fn weight(link: &str, plan: &Plan) -> u32 {
    let json = serde_json::to_vec(plan).unwrap_or_default();
    (link.len() + json.len()).try_into().unwrap_or(u32::MAX)
}

pub fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1000.0
}
