//! What the workers have worked out, in stages: the settings, then the drills, then the charts.

use std::sync::Arc;

use leptos::prelude::*;
use model::plan::{Chart, Tried};
use model::{Plan, Trial};

use crate::browser::{self, Reply};

/// The latest result of a task, and the link that it is for.
#[derive(Clone, PartialEq)]
pub struct Planned<T> {
    pub link: String,
    pub value: T,
}

#[derive(Clone)]
pub struct TrialResult {
    pub trial: Trial,
    /// Absent where the scenario has nothing to try, or the worker failed.
    pub tried: Option<Arc<Tried>>,
}

type PlanSlot = RwSignal<Option<Planned<Arc<Plan>>>>;

#[derive(Clone, Copy)]
pub struct Results {
    /// The newest plan, which may lack its drills and capacity.
    pub plan: PlanSlot,
    /// The newest plan that has them.
    pub report: PlanSlot,
    pub charts: RwSignal<Planned<Vec<Chart>>>,
    /// The link that a worker could not plan.
    pub failed: RwSignal<Option<String>>,
    pub tried: RwSignal<Option<Planned<TrialResult>>>,
    pub pinned: PlanSlot,
}

impl Results {
    pub fn new(link: String, mut plan: Option<Plan>) -> Self {
        let charts = plan.as_mut().map(|plan| std::mem::take(&mut plan.charts)).unwrap_or_default();
        let plan = plan.map(|plan| Planned { link: link.clone(), value: Arc::new(plan) });
        Self {
            charts: RwSignal::new(Planned {
                link: plan.as_ref().map_or_else(String::new, |_| link),
                value: charts,
            }),
            plan: RwSignal::new(plan.clone()),
            report: RwSignal::new(plan),
            failed: RwSignal::new(None),
            tried: RwSignal::new(None),
            pinned: RwSignal::new(None),
        }
    }

    /// Stops all work on earlier links. Each stage is shown as it arrives.
    pub async fn plan(self, link: String) {
        browser::cancel_planning();
        for (lane, task) in [("settings", "settings"), ("details", "report")] {
            let planned = match browser::ask(lane, task, &link, None).await {
                Reply::Done(plan) => Planned { link: link.clone(), value: Arc::new(plan) },
                Reply::Superseded => return,
                Reply::Failed => return self.failed.set(Some(link)),
            };
            self.failed.set(None);
            if task == "report" {
                self.report.set(Some(planned.clone()));
            }
            self.plan.set(Some(planned));
        }
        match browser::ask("details", "charts", &link, None).await {
            Reply::Done(value) => self.charts.set(Planned { link, value }),
            Reply::Superseded => {}
            Reply::Failed => self.charts.set(Planned { link, value: Vec::new() }),
        }
    }

    /// During a drag, the trial under way finishes and then only the newest is run.
    pub async fn try_out(self, link: String, trial: Trial) {
        let request = browser::json(&(&link, trial));
        let tried = match browser::ask::<Option<Tried>>("trial", "trial", &request, None).await {
            Reply::Done(tried) => tried.map(Arc::new),
            Reply::Superseded => return,
            Reply::Failed => None,
        };
        self.tried.set(Some(Planned { link, value: TrialResult { trial, tried } }));
    }

    pub async fn plan_pin(self, link: String) {
        if let Reply::Done(plan) = browser::ask("pin", "report", &link, None).await {
            self.pinned.set(Some(Planned { link, value: Arc::new(plan) }));
        }
    }
}
