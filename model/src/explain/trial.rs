//! What comes of a trial, as the page shows it beside today's settings and the advice.

use super::{charts, drills, forecast};
use crate::analysis::{Bench, Trial};
use crate::plan::{Role, Series, Tried};

pub fn try_out(bench: &Bench, trial: Trial) -> Tried {
    let found = bench.run(trial);
    let timelines = found.drills.iter().flat_map(|(id, outcome)| charts::timelines(*id, outcome));
    let series = |points| Series { name: "Trying".to_owned(), role: Role::Trial, points };
    Tried {
        outcome: forecast::outcome(&found.evaluation, found.peak_connections),
        fits: found.fits,
        drills: found.drills.iter().map(|(_, outcome)| drills::result(outcome)).collect(),
        timelines: timelines.map(|(chart, points)| (chart, series(points))).collect(),
    }
}
