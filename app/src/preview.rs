//! The answer in a line, for the browser's tab and for a chat's preview of the link.

use model::Plan;
use model::plan::{Standing, Verdict};

pub fn verdict_label(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Ok => "OK",
        Verdict::Tight => "Tight",
        Verdict::Infeasible => "Infeasible",
    }
}

/// The verdict judges the advice, so it must not seem to excuse an error in today's settings.
pub fn status(plan: &Plan) -> String {
    match plan.standing {
        Standing::Error => "Fix needed".to_owned(),
        Standing::Unchecked => "Limit not checked".to_owned(),
        Standing::Ok | Standing::Tight | Standing::Infeasible => {
            verdict_label(plan.verdict).to_owned()
        }
    }
}

pub fn title(plan: Option<&Plan>) -> String {
    plan.map_or_else(
        || "Check the inputs · pooltune".to_owned(),
        |plan| format!("{}: {} · pooltune", status(plan), plan.headline),
    )
}
