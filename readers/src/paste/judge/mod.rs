//! From evidence to findings, each with the step that would confirm it.

mod churn;
mod database;
mod errors;
mod exhaustion;
mod leak;
mod load;
mod proxy;
mod queue;
mod steps;
mod transactions;
mod trend;

pub use errors::FAILOVER_GOAL;
pub use load::Load;
pub use steps::Step;

use super::evidence::{Evidence, Layer, Pool};
use crate::Fill;
use crate::input::Remarks;
use model::plan::{Finding, Severity};
use model::{Inputs, Scenario, plan_without_charts};
use trend::Trend;

/// Findings whose cause explains a timeout.
const CAUSES: [&str; 7] = [
    "possible-leak",
    "pool-too-small",
    "long-holds",
    "connects-failing",
    "pool-exhausted",
    "hung-connections",
    "lock-waits",
];

#[derive(Default)]
pub struct Verdict {
    /// Each message opens with a sentence that can stand as the headline.
    pub findings: Vec<Finding>,
    pub steps: Vec<Step>,
    pub load: Load,
}

impl Verdict {
    fn add(&mut self, code: &str, severity: Severity, message: String, steps: &[Step]) {
        self.findings.push(Finding::new(code, severity, message));
        self.steps.extend(steps);
    }

    fn has(&self, code: &str) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.code == code && finding.severity < Severity::Note)
    }

    pub fn worst(&self) -> Option<Severity> {
        self.findings.iter().map(|finding| finding.severity).min()
    }
}

/// `is_alone` says that the paste's errors and sessions can only be about this pool.
pub fn pool(pool: &Pool, evidence: &Evidence, is_alone: bool, remarks: &mut Remarks) -> Verdict {
    let mut verdict = Verdict::default();
    if pool.layer == Layer::Database {
        transactions::measure(pool, evidence.engine(), &mut verdict, remarks);
        return verdict;
    }
    let Some(trend) = Trend::new(pool, &mut verdict, remarks) else { return verdict };
    match pool.layer {
        Layer::Application => {
            verdict.load = load::measured(trend);
            exhaustion::judge(trend, is_alone.then_some(evidence), &mut verdict);
            churn::judge(trend, &mut verdict);
            // Leaked connections would pass for load.
            if !["possible-leak", "connects-failing", "hung-connections"]
                .iter()
                .any(|code| verdict.has(code))
            {
                verdict.load.estimate(trend, evidence.request_rate.filter(|_| is_alone));
            }
            exhaustion::judge_holds(trend, &mut verdict);
            trend.ask_for_more(&mut verdict);
        }
        Layer::Database => {}
        Layer::ProxyPool => proxy::judge_pool(trend, evidence, &mut verdict),
        Layer::ProxyTotals => proxy::judge_totals(trend, &mut verdict, remarks),
    }
    verdict
}

/// What the paste shows apart from any one pool's statistics.
pub fn rest(evidence: &Evidence, pools: &[Verdict]) -> Verdict {
    let mut verdict = Verdict::default();
    let is_found = |code: &str| pools.iter().any(|pool| pool.has(code));
    database::judge(evidence, &is_found, &mut verdict);
    errors::judge(evidence, &is_found, &mut verdict);
    if let Some(line) = evidence.persistent_under_asgi {
        let message = format!(
            "Under ASGI, Django leaks a connection for each request. Line {line} keeps connections open, but each request runs on a new thread and opens its own. Set CONN_MAX_AGE to 0, and use a pool."
        );
        verdict.add("possible-leak", Severity::Warning, message, &[Step::Sessions]);
    }
    verdict
}

/// What the plan finds in the pasted settings, as far as that rests on no default.
pub fn of_settings(fills: &[Fill]) -> Vec<Finding> {
    let has = |key: &str| fills.iter().any(|fill| fill.key == key);
    let has_cap =
        fills.iter().any(|fill| fill.key == "max_open" && (fill.value != "0" || has("library")));
    let has_budget = has_cap && (has("max_connections") || has("database"));
    let rests_on_paste = |code: &str| match code {
        "over-limit" => has_budget,
        "over-limit-in-rollout" => has_budget && has("replicas") && has("platform"),
        "stale-connections" => has("library") && has("idle_cutoff") && has("max_lifetime"),
        "killed-before-drain" => has("pre_stop"),
        _ => false,
    };
    if !(has_budget || has("idle_cutoff") || has("pre_stop")) {
        return Vec::new();
    }
    // Without a rate there is nothing to simulate.
    let inputs: Inputs = fills
        .iter()
        .filter(|fill| fill.key != "rps")
        .map(|fill| (&fill.key, &fill.value))
        .collect();
    let findings = Scenario::parse(&inputs)
        .map(|scenario| plan_without_charts(&scenario).findings)
        .unwrap_or_default();
    findings
        .into_iter()
        .filter(|finding| finding.severity < Severity::Note && rests_on_paste(&finding.code))
        .collect()
}
