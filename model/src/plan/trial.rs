//! The answer to a trial. Only the page asks for one, so it is no part of the API.

use serde::{Deserialize, Serialize};

use super::{DrillResult, Outcome, Series};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tried {
    pub outcome: Outcome,
    /// Whether its connections fit the database, or the proxy where there is one.
    pub fits: bool,
    /// In the order of a plan's drills.
    pub drills: Vec<DrillResult>,
    /// A further series for each of the drills' charts, by the chart's id.
    pub timelines: Vec<(String, Series)>,
}
